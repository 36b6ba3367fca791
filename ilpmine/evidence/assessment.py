"""Rank candidate rules, test each against the whole search, and give verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.baseline import Confounders
from ilpmine.evidence.design import Coverage, Design, codes, covered_by
from ilpmine.evidence.effects import Effect, effect_size
from ilpmine.evidence.permutation import ALPHA, SearchTest
from ilpmine.evidence.swaps import Groups, Swaps

MOST_PERMUTATIONS = 1_000_000
FEWEST_ERRORS = 10
MOST_SUBTASK_FINDINGS = 3
MOST_EXPLORATORY = 3
# Below this statistic a rule would not stand out even if it had been the only one tried.
WEAKEST_LISTED = 1.5
# A rule about subtasks alone that is this strong joins the baseline.
CONTEXT_STATISTIC = 2.5
MOST_CONTEXT_RULES = 5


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
        if not self.permutations:
            return "No rule was tested, since permutations were off, so none is a finding."
        if self.too_small:
            return f"No rule is supported, but this is too small to tell: {self.too_small_reason}"
        if associated := verdicts.count("associated"):
            subject = "one is" if associated == 1 else f"{associated} are"
            return (
                f"No rule is supported: {subject} associated with errors, but segment length or "
                "subtask may explain that."
            )
        return "No rule is supported: the same search finds rules as strong in shuffled labels."


def assess(
    coverage: Coverage,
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
    if not 0 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(
            f"Cannot run {permutations:,} permutations. Use 0 to {MOST_PERMUTATIONS:,}; "
            "999 is enough for most studies."
        )
    n_rules = len(coverage.indptr) - 1
    search = _Search(
        coverage,
        np.asarray(labels).astype(bool),
        design,
        np.zeros(n_rules, dtype=bool) if subtask_only is None else subtask_only,
        np.zeros(n_rules, dtype=np.int64) if lengths is None else lengths,
        permutations,
        seed,
    )
    with stage("Testing rules against the whole search", max_rules + 2) as advance:
        null_adjusted = search.adjusted.null_maxima()
        advance()
        null_search = search.plain.null_maxima()
        advance()
        reason = _why_too_small(search.adjusted.swaps, null_adjusted)
        subtask_findings = search.subtask_findings()
        while len(search.findings) < max_rules and search.add_finding():
            advance()
    if search.findings and search.findings[0].verdict == "supported":
        reason = None
    within = "participant and subtask" if design.repeating().any() else "participant"
    return Assessment(
        findings=search.findings,
        subtask_findings=subtask_findings,
        null_search=null_search,
        null_adjusted=null_adjusted,
        permutations=permutations,
        n_candidates=n_rules,
        swapped_within=within,
        too_small=reason is not None,
        too_small_reason=reason,
    )


def best_rule(coverage: Coverage, labels: Bools, design: Design, among: Bools) -> int | None:
    """Return the rule with the largest conditional statistic, without testing it."""
    confounders = Confounders.of(design, int(labels.sum()))
    swaps = confounders.swaps(Groups.find(design.swap_groups(), labels))
    statistics = np.where(among, SearchTest(coverage, swaps, 0, ()).statistics, 0)
    return int(statistics.argmax()) if statistics.any() else None


@dataclass
class _Search:
    """The findings so far, and both tests on the segments that they leave."""

    coverage: Coverage
    labels: Bools
    design: Design
    subtask_only: Bools
    lengths: Ints
    permutations: int
    seed: int

    def __post_init__(self) -> None:
        self.findings: list[Finding] = []
        self._left = np.ones(len(self.labels), dtype=bool)
        self._person, self._group = codes(self.design.participant), self.design.swap_groups()
        self._confounders = Confounders.of(self.design, int(self.labels.sum()))
        self._refit()

    def _refit(self) -> None:
        people = Groups.find(self._person, self.labels, self._left)
        self.plain = self._test(Swaps(people, np.zeros(len(people.rows))), 0)
        groups = Groups.find(self._group, self.labels, self._left)
        self.adjusted = self._test(self._confounders.swaps(groups), 1)
        # Otherwise "after a task switch" plus any common movement could pass as a movement rule.
        for _ in range(MOST_CONTEXT_RULES):
            rule = self._best(self.adjusted, self.subtask_only, CONTEXT_STATISTIC)
            if rule is None:
                break
            self._confounders = self._confounders.plus(covered_by(self.coverage, rule))
            self.adjusted = self._test(self._confounders.swaps(groups), 1)

    def _test(self, swaps: Swaps, stream: int) -> SearchTest:
        seed = (self.seed, stream, len(self.findings))
        return SearchTest(self.coverage, swaps, self.permutations, seed)

    def _best(self, test: SearchTest, among: Bools, at_least: float) -> int | None:
        top = test.statistics.max(where=among, initial=-np.inf)
        if top < at_least:
            return None
        tied = np.flatnonzero(among & (test.statistics >= top - 1e-5))
        return int(tied[np.argmin(self.lengths[tied])])

    def add_finding(self) -> bool:
        """Select and test the next rule, if any is worth listing."""
        if sum(finding.verdict == "exploratory" for finding in self.findings) == MOST_EXPLORATORY:
            return False
        if self.findings:
            self._refit()
        weakest = WEAKEST_LISTED if self.findings else 1e-6
        rule = self._best(self.adjusted, ~self.subtask_only, weakest)
        p_search, p_adjusted = self._p_values(rule)
        earlier = self.findings[-1].verdict if self.findings else "supported"
        if _verdict(p_search, p_adjusted) == "exploratory" and earlier != "exploratory":
            # Show what an analysis without adjustment would have reported, if anything.
            unadjusted = self._best(self.plain, ~self.subtask_only, weakest)
            if _verdict(*(p_values := self._p_values(unadjusted))) == "associated":
                rule, (p_search, p_adjusted) = unadjusted, p_values
        if rule is None:
            return False
        self.findings.append(self._finding(rule, self._left, p_search, p_adjusted))
        self._left &= ~covered_by(self.coverage, rule)
        return True

    def _p_values(self, rule: int | None) -> tuple[float | None, float | None]:
        """Both p-values, never below the previous rule's: after a failure, nothing passes."""
        if not self.permutations:
            return None, None
        search = max((finding.p_search or 0 for finding in self.findings), default=0.0)
        adjusted = max((finding.p_adjusted or 0 for finding in self.findings), default=0.0)
        p_search, p_adjusted = (
            1.0 if rule is None or earlier == 1 else max(earlier, test.p_value(rule))
            for test, earlier in ((self.plain, search), (self.adjusted, adjusted))
        )
        return p_search, p_adjusted

    def subtask_findings(self) -> list[Finding]:
        """The strongest rules about subtasks alone that are mostly about different segments."""
        findings: list[Finding] = []
        among, left = self.subtask_only.copy(), self._left.copy()
        while len(findings) < MOST_SUBTASK_FINDINGS:
            rule = self._best(self.plain, among, WEAKEST_LISTED)
            if rule is None:
                break
            among[rule], covered = False, covered_by(self.coverage, rule)
            if 2 * (covered & left & self.labels).sum() > (covered & self.labels).sum():
                p_search = self.plain.p_value(rule) if self.permutations else None
                findings.append(self._finding(rule, left, p_search, None))
                left &= ~covered
        return findings

    def _finding(
        self, rule: int, left: Bools, p_search: float | None, p_adjusted: float | None
    ) -> Finding:
        covered = covered_by(self.coverage, rule)
        return Finding(
            rule=rule,
            statistic=float(self.adjusted.statistics[rule]),
            statistic_search=float(self.plain.statistics[rule]),
            p_search=p_search,
            p_adjusted=p_adjusted,
            verdict=_verdict(p_search, p_adjusted),
            new_errors=int((covered & left & self.labels).sum()),
            new_segments=int((covered & left).sum()),
            effect=effect_size(covered, self.labels, self.design, not self.subtask_only[rule]),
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
        return (
            f"only {len(chance)} of the errors can be compared with similar segments of the same "
            "participant that have none."
        )
    ideal = (1 - chance).sum() / 2 / np.sqrt(chance @ (1 - chance) / 2 + 1)
    if len(null_maxima) and ideal < np.quantile(null_maxima, 1 - ALPHA):
        return "even a pattern in half of the errors and nowhere else would not have passed."
    return None
