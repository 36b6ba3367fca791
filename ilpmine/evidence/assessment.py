"""Rank candidate rules, test each against the whole search, and give verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.answerable import why_unanswerable
from ilpmine.evidence.design import Design, RuleCoverage, covered_by
from ilpmine.evidence.effects import Effect, chosen_effect
from ilpmine.evidence.explanation import Explainer, but_explained
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA, check_permutations
from ilpmine.evidence.selection import WEAKEST_LISTED, Selection
from ilpmine.evidence.sums import rough_statistics
from ilpmine.evidence.too_small import why_too_small

TEST_VERSION = 2
MOST_SUBTASK_FINDINGS = 3
MOST_EXPLORATORY = 3
LEAD_OVER_SUBTASKS = 1.0


@dataclass(frozen=True)
class Finding:
    """A selected rule: its place in the coverage, and its evidence.

    `statistic` and `p_adjusted` come from the conditional test, `statistic_search` and `p_search`
    from the plain one. They and the three `new_` counts refer to the segments that no earlier
    finding covers; `effect` refers to all segments. `explained_by` names the terms that cost an
    associated rule the verdict supported.
    """

    rule: int
    statistic: float
    statistic_search: float
    p_search: float | None
    p_adjusted: float | None
    verdict: str
    new_errors: int
    new_segments: int
    new_expected: float
    effect: Effect
    explained_by: list[str]


@dataclass(frozen=True)
class Assessment:
    """Movement rules and rules of context alone, best first.

    The null arrays hold each draw's largest statistic, against which the first rule was tested.
    `allowed_for` lists what the conditional test allowed for besides the participant, and
    `test_version` is 1 for results from before it knew of sessions. `unanswerable` says why no
    number of such participants could answer the question.
    """

    findings: list[Finding]
    subtask_findings: list[Finding]
    null_search: Floats
    null_adjusted: Floats
    permutations: int
    n_candidates: int
    swapped_within: str
    too_small: bool
    too_small_reason: str | None
    allowed_for: list[str]
    columns_left_out: dict[str, str]
    unanswerable: str | None
    test_version: int

    def summary(self) -> str:
        """Say in one plain sentence what the study shows."""
        verdicts = [finding.verdict for finding in self.findings]
        if supported := verdicts.count("supported"):
            subject = "One rule is" if supported == 1 else f"{supported} rules are"
            return (
                f"{subject} supported: errors go with movement more than chance and the "
                "circumstances of each segment explain."
            )
        if self.unanswerable:
            return f"No rule can be tested: {self.unanswerable}"
        if not self.n_candidates:
            return (
                "No rule is supported, but the study is too small to tell: no rule covers enough "
                "segments and participants to be tried."
            )
        if not self.permutations:
            return "No rule was tested, since permutations were off, so none is a finding."
        if associated := [each for each in self.findings if each.verdict == "associated"]:
            subject = "one is" if len(associated) == 1 else f"{len(associated)} are"
            names = list(dict.fromkeys(name for each in associated for name in each.explained_by))
            said = f"No rule is supported: {subject} associated with errors, "
            small = f" The study is too small to tell more: {self.too_small_reason}"
            return f"{said}{but_explained(names[:3], 'that')}.{small * self.too_small}"
        if self.too_small:
            return (
                f"No rule is supported, but the study is too small to tell: {self.too_small_reason}"
            )
        if not verdicts:
            return "No rule is supported: no movement rule covers more errors than chance gives."
        return "No rule is supported: the same search finds rules as strong in shuffled labels."


def assess(
    coverage: RuleCoverage,
    labels: ArrayLike,
    design: Design,
    *,
    subtask_only: Bools | None = None,
    lengths: Ints | None = None,
    timed: Bools | None = None,
    permutations: int = 999,
    seed: int = 0,
    max_rules: int = 8,
) -> Assessment:
    """Select rules one by one, each tested on the segments that the earlier ones leave.

    The coverage must have been listed without looking at labels. `subtask_only` marks the rules
    of context alone, and ties go to the rule with the smallest of `lengths`. For `timed`, see
    `Selection`.
    """
    check_permutations(permutations)
    n_rules = len(coverage.indptr) - 1
    selection = Selection(
        coverage,
        Null.of(design, np.asarray(labels)),
        np.zeros(n_rules, dtype=bool) if subtask_only is None else subtask_only,
        np.zeros(n_rules, dtype=np.int64) if lengths is None else lengths,
        permutations,
        seed,
        timed,
    )
    with stage("Testing rules against the whole search", max_rules + 2) as advance:
        null_adjusted = selection.adjusted.null_maxima()
        advance()
        null_search = selection.plain.null_maxima()
        advance()
        judge = _Judge(selection, float(np.quantile(np.r_[0, null_adjusted], 1 - ALPHA)))
        subtask_findings = judge.context_findings()
        while len(judge.findings) < max_rules and judge.take_next():
            advance()
    null, findings = judge.null, judge.findings
    unanswerable = why_unanswerable(design, null.labels)
    settled = unanswerable or (findings and findings[0].verdict == "supported")
    reason = None if settled else why_too_small(null, null_adjusted)
    return Assessment(
        findings=findings,
        subtask_findings=subtask_findings,
        null_search=null_search,
        null_adjusted=null_adjusted,
        permutations=permutations,
        n_candidates=n_rules,
        swapped_within="participant and subtask" if null.habitual.any() else "session",
        too_small=reason is not None,
        too_small_reason=reason,
        allowed_for=null.names,
        columns_left_out=dict(design.columns_left_out),
        unanswerable=unanswerable,
        test_version=TEST_VERSION,
    )


class _Judge:
    """Turns a selection's rules into findings. `bar` is about what a rule must score to pass."""

    def __init__(self, selection: Selection, bar: float) -> None:
        self._selection, self._bar = selection, bar
        self._explainer: Explainer | None = None
        self.null, self._plain_null = selection.null, selection.null.only()
        self.findings: list[Finding] = []

    def take_next(self) -> bool:
        """Add the next movement rule, if there is one worth listing."""
        selection = self._selection
        exploratory = sum(finding.verdict == "exploratory" for finding in self.findings)
        if exploratory == MOST_EXPLORATORY:
            return False
        rule = selection.next_rule(selection.adjusted)
        p_values = self._p_values(rule)
        if _verdict(*p_values) == "exploratory" and not exploratory:
            # Show what an analysis without adjustment would have reported, if anything.
            unadjusted = self._unadjusted_best()
            if _verdict(*(others := self._p_values(unadjusted))) == "associated":
                rule, p_values = unadjusted, others
        if rule is not None:
            self.findings.append(self._finding(rule, selection.null, *p_values))
            selection.set_aside(rule)
        return rule is not None

    def context_findings(self) -> list[Finding]:
        """The strongest rules of context alone that are mostly about different errors."""
        selection, null, findings = self._selection, self._plain_null, list[Finding]()
        among = selection.context_only.copy()
        while len(findings) < MOST_SUBTASK_FINDINGS:
            rule = selection.strongest(selection.plain, among, WEAKEST_LISTED)
            if rule is None:
                break
            p_search = selection.plain.p_value(rule) if selection.permutations else None
            findings.append(self._finding(rule, null, p_search, None))
            null = null.leaving(covered_by(selection.coverage, rule))
            lead = np.where(null.left, 1.0, -1.0) * null.labels  # of new errors over old ones
            among &= rough_statistics(selection.coverage, lead, 0 * lead, 1)[0] > 0.5
        return findings

    def _unadjusted_best(self) -> int | None:
        """The plain test's best movement rule, unless context alone does nearly as well."""
        selection, context = self._selection, self._selection.context_only
        by_context = max(selection.plain.moments.highest(context), 0)
        return selection.strongest(selection.plain, ~context, by_context + LEAD_OVER_SUBTASKS)

    def _p_values(self, rule: int | None) -> tuple[float | None, float | None]:
        """Both p-values, never below the previous rule's: after a failure, nothing passes."""
        selection, earlier = self._selection, self.findings
        if not selection.permutations:
            return None, None
        floors = (earlier[-1].p_search, earlier[-1].p_adjusted) if earlier else (0.0, 0.0)
        p_search, p_adjusted = (
            1.0 if rule is None or floor == 1 else max(floor or 0.0, test.p_value(rule))
            for test, floor in zip((selection.plain, selection.adjusted), floors, strict=True)
        )
        return p_search, p_adjusted

    def _finding(
        self, rule: int, null: Null, p_search: float | None, p_adjusted: float | None
    ) -> Finding:
        selection, verdict, explained_by = self._selection, _verdict(p_search, p_adjusted), []
        covered, of_context = covered_by(selection.coverage, rule), selection.context_only[rule]
        if verdict == "associated" and not of_context:
            self._explainer = self._explainer or Explainer(null)
            explained_by = self._explainer.explain(covered, self._bar)
        whole = self._plain_null if of_context else self.null
        return Finding(
            rule=rule,
            statistic=selection.adjusted.statistic(rule),
            statistic_search=selection.plain.statistic(rule),
            p_search=p_search,
            p_adjusted=p_adjusted,
            verdict=verdict,
            new_errors=int((covered & null.left & null.labels).sum()),
            new_segments=int((covered & null.left).sum()),
            new_expected=null.expected(covered & null.left),
            effect=chosen_effect(covered, whole, verdict == "supported"),
            explained_by=explained_by,
        )


def _verdict(p_search: float | None, p_adjusted: float | None) -> str:
    if p_search is None:
        return "untested"
    if p_adjusted is not None and p_adjusted <= ALPHA:
        return "supported"
    return "associated" if p_search <= ALPHA else "exploratory"
