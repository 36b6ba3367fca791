"""Rank candidate rules, test each against the whole search, and give verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Design, RuleCoverage, covered_by
from ilpmine.evidence.effects import Effect, effect_size
from ilpmine.evidence.permutation import ALPHA, check_permutations
from ilpmine.evidence.selection import WEAKEST_LISTED, Selection
from ilpmine.evidence.swaps import Swaps

FEWEST_ERRORS = 10
MOST_SUBTASK_FINDINGS = 3
MOST_EXPLORATORY = 3
LEAD_OVER_SUBTASKS = 1.0


@dataclass(frozen=True)
class Finding:
    """A selected rule: its place in the coverage, and its evidence.

    `statistic` and `p_adjusted` come from the conditional test, `statistic_search` and `p_search`
    from the plain one. They, `new_errors` and `new_segments` refer to the segments that no earlier
    finding covers; `effect` refers to all segments.
    """

    rule: int
    statistic: float
    statistic_search: float
    p_search: float | None
    p_adjusted: float | None
    verdict: str
    new_errors: int
    new_segments: int
    effect: Effect


@dataclass(frozen=True)
class Assessment:
    """Movement rules and rules about subtasks alone, best first.

    The null arrays hold each draw's largest statistic, against which the first rule was tested.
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

    def summary(self) -> str:
        """Say in one plain sentence what the study shows."""
        verdicts = [finding.verdict for finding in self.findings]
        if supported := verdicts.count("supported"):
            subject = "One rule is" if supported == 1 else f"{supported} rules are"
            return (
                f"{subject} supported: errors go with movement more than chance, participant, "
                "subtask and segment length explain."
            )
        if not self.n_candidates:
            return (
                "No rule is supported, but the study is too small to tell: no rule covers enough "
                "segments and participants to be tried."
            )
        if not self.permutations:
            return "No rule was tested, since permutations were off, so none is a finding."
        if self.too_small:
            return (
                f"No rule is supported, but the study is too small to tell: {self.too_small_reason}"
            )
        if not verdicts:
            return "No rule is supported: no movement rule covers more errors than chance gives."
        if associated := verdicts.count("associated"):
            subject = "one is" if associated == 1 else f"{associated} are"
            return (
                f"No rule is supported: {subject} associated with errors, but segment length or "
                "subtask may explain that."
            )
        return "No rule is supported: the same search finds rules as strong in shuffled labels."


def assess(
    coverage: RuleCoverage,
    labels: ArrayLike,
    design: Design,
    *,
    subtask_only: Bools | None = None,
    lengths: Ints | None = None,
    permutations: int = 999,
    seed: int = 0,
    max_rules: int = 8,
) -> Assessment:
    """Select rules one by one, each tested on the segments that the earlier ones leave.

    The coverage must have been listed without looking at labels. `subtask_only` marks the rules
    that say nothing about movement, and ties go to the rule with the smallest of `lengths`.
    """
    check_permutations(permutations)
    n_rules = len(coverage.indptr) - 1
    selection = Selection(
        coverage,
        np.asarray(labels).astype(bool),
        design,
        np.zeros(n_rules, dtype=bool) if subtask_only is None else subtask_only,
        np.zeros(n_rules, dtype=np.int64) if lengths is None else lengths,
        permutations,
        seed,
    )
    findings: list[Finding] = []
    with stage("Testing rules against the whole search", max_rules + 2) as advance:
        null_adjusted = selection.adjusted.null_maxima()
        advance()
        null_search = selection.plain.null_maxima()
        advance()
        reason = _why_too_small(selection.adjusted.swaps, null_adjusted)
        subtask_findings = _subtask_findings(selection)
        while len(findings) < max_rules and (finding := _next_finding(selection, findings)):
            findings.append(finding)
            selection.set_aside(finding.rule)
            advance()
    if findings and findings[0].verdict == "supported":
        reason = None
    within = "participant and subtask" if design.repeating.any() else "participant"
    return Assessment(
        findings=findings,
        subtask_findings=subtask_findings,
        null_search=null_search,
        null_adjusted=null_adjusted,
        permutations=permutations,
        n_candidates=n_rules,
        swapped_within=within,
        too_small=reason is not None,
        too_small_reason=reason,
    )


def _next_finding(selection: Selection, earlier: list[Finding]) -> Finding | None:
    exploratory = sum(finding.verdict == "exploratory" for finding in earlier)
    if exploratory == MOST_EXPLORATORY:
        return None
    rule = selection.next_rule(selection.adjusted)
    p_values = _p_values(selection, rule, earlier)
    if _verdict(*p_values) == "exploratory" and not exploratory:
        # Show what an analysis without adjustment would have reported, if anything.
        unadjusted = _unadjusted_best(selection)
        if _verdict(*(others := _p_values(selection, unadjusted, earlier))) == "associated":
            rule, p_values = unadjusted, others
    return None if rule is None else _finding(selection, rule, selection.left, *p_values)


def _unadjusted_best(selection: Selection) -> int | None:
    """The plain test's best movement rule, unless a subtask alone does nearly as well."""
    plain = selection.plain
    by_subtask = plain.statistics.max(where=selection.subtask_only, initial=0)
    return selection.strongest(plain, ~selection.subtask_only, by_subtask + LEAD_OVER_SUBTASKS)


def _p_values(
    selection: Selection, rule: int | None, earlier: list[Finding]
) -> tuple[float | None, float | None]:
    """Both p-values, never below the previous rule's: after a failure, nothing passes."""
    if not selection.permutations:
        return None, None
    floors = (earlier[-1].p_search, earlier[-1].p_adjusted) if earlier else (0.0, 0.0)
    p_search, p_adjusted = (
        1.0 if rule is None or floor == 1 else max(floor or 0.0, test.p_value(rule))
        for test, floor in zip((selection.plain, selection.adjusted), floors, strict=True)
    )
    return p_search, p_adjusted


def _subtask_findings(selection: Selection) -> list[Finding]:
    """The strongest rules about subtasks alone that are mostly about different errors."""
    findings: list[Finding] = []
    among, left = selection.subtask_only.copy(), selection.left.copy()
    while len(findings) < MOST_SUBTASK_FINDINGS:
        rule = selection.strongest(selection.plain, among, WEAKEST_LISTED)
        if rule is None:
            break
        among[rule], covered = False, covered_by(selection.coverage, rule)
        if left[covered & selection.labels].mean() > 0.5:
            p_search = selection.plain.p_value(rule) if selection.permutations else None
            findings.append(_finding(selection, rule, left, p_search, None))
            left &= ~covered
    return findings


def _finding(
    selection: Selection, rule: int, left: Bools, p_search: float | None, p_adjusted: float | None
) -> Finding:
    covered, labels = covered_by(selection.coverage, rule), selection.labels
    return Finding(
        rule=rule,
        statistic=float(selection.adjusted.statistics[rule]),
        statistic_search=float(selection.plain.statistics[rule]),
        p_search=p_search,
        p_adjusted=p_adjusted,
        verdict=_verdict(p_search, p_adjusted),
        new_errors=int((covered & left & labels).sum()),
        new_segments=int((covered & left).sum()),
        effect=effect_size(
            covered,
            labels,
            selection.design,
            not selection.subtask_only[rule],
            selection.confounders,
        ),
    )


def _verdict(p_search: float | None, p_adjusted: float | None) -> str:
    if p_search is None:
        return "untested"
    if p_adjusted is not None and p_adjusted <= ALPHA:
        return "supported"
    return "associated" if p_search <= ALPHA else "exploratory"


def _why_too_small(swaps: Swaps, null_maxima: Floats) -> str | None:
    """Ask whether even a rule that covered half of the errors, and nothing else, would fail."""
    if 0 < len(null_maxima) < 1 / ALPHA - 1:
        return f"{len(null_maxima)} permutations cannot give a p-value of {ALPHA} or less."
    chance = swaps.chance[swaps.groups.labels == 1]
    if len(chance) < FEWEST_ERRORS:
        few = f"only {len(chance)}" if len(chance) else "none"
        return f"{few} of the errors can be compared with the same person's error-free segments."
    ideal = (1 - chance).sum() / 2 / np.sqrt(chance @ (1 - chance) / 2 + 1)
    if len(null_maxima) and ideal < np.quantile(null_maxima, 1 - ALPHA):
        return "even a pattern in half of the errors and nowhere else would not have passed."
    return None
