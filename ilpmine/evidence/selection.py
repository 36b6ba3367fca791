"""Pick rules one by one, with both tests refitted to the segments that the earlier ones leave."""

from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.design import RuleCoverage, covered_by
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA, SwapTest
from ilpmine.evidence.sums import largest

# Below this statistic a rule would not stand out even if it had been the only one tried.
WEAKEST_LISTED = 1.5
# A rule of context alone that is this strong joins the baseline.
CONTEXT_STATISTIC = 2.5
MOST_CONTEXT_RULES = 5
# The evidence cannot tell two rules apart if their statistics, which are in standard errors, are
# this close, and the second has these shares of the first one's errors and of its precision.
SAME_EVIDENCE = 1.0
SAME_ERRORS = 2 / 3
SAME_PRECISION = 0.85
MOST_RIVALS = 50


@dataclass
class Selection:
    """The state of the search for findings. Each test is set up when it is first asked for.

    `timed` marks the rules that say when an error happens, which are preferred to their equals.
    """

    coverage: RuleCoverage
    null: Null
    context_only: Bools
    lengths: Ints
    permutations: int = 0
    seed: int = 0
    timed: Bools | None = None

    def __post_init__(self) -> None:
        self._step = 0
        self._plain: SwapTest | None = None
        self._adjusted: SwapTest | None = None

    @property
    def plain(self) -> SwapTest:
        """The test that shuffles labels within participants."""
        if self._plain is None:
            self._plain = self._test(self.null.only(), stream=0)
        return self._plain

    @property
    def adjusted(self) -> SwapTest:
        """The test under the null, which takes in any strong rules of context."""
        if self._adjusted is None:
            test = self._test(self.null, stream=1)
            # Otherwise "after a task switch" plus any common movement would pass as a finding.
            for _ in range(MOST_CONTEXT_RULES):
                rule = self.strongest(test, self.context_only, CONTEXT_STATISTIC)
                if rule is None:
                    break
                self.null = self.null.plus(covered_by(self.coverage, rule))
                test = self._test(self.null, stream=1)
            self._adjusted = test
        return self._adjusted

    def next_rule(self, test: SwapTest) -> int | None:
        """Return the movement rule that a test ranks first, if it is worth listing."""
        weakest = WEAKEST_LISTED if self._step else 1e-3
        best = self.strongest(test, ~self.context_only, weakest)
        if best is None or self.timed is None or self.timed[best]:
            return best
        rival = self._timed_rival(test, best, self.timed, weakest)
        if rival is None or (
            self.permutations and test.p_value(rival) > ALPHA >= test.p_value(best)
        ):
            return best
        return rival

    def _timed_rival(self, test: SwapTest, best: int, timed: Bools, weakest: float) -> int | None:
        leading = float(test.moments.statistics(np.array([best]))[0])
        close, statistics = test.moments.reaching(timed, max(leading - SAME_EVIDENCE, 1e-3))
        close = close[largest(statistics, MOST_RIVALS)]
        covered, is_error = covered_by(self.coverage, best) & self.null.left, self.null.labels == 1
        alike = np.zeros_like(timed)
        for rule in close.tolist():
            own = covered_by(self.coverage, rule) & self.null.left
            is_as_exact = is_error[own].mean() >= SAME_PRECISION * is_error[covered].mean()
            alike[rule] = is_as_exact and own[covered & is_error].mean() >= SAME_ERRORS
        return self.strongest(test, alike, weakest) if alike.any() else None

    def strongest(self, test: SwapTest, among: Bools, at_least: float) -> int | None:
        """Return the marked rule with the largest statistic; of equals, the shortest."""
        tied = test.leaders(among)
        if not len(tied) or test.statistic(tied[0]) < at_least:
            return None
        return int(tied[np.argmin(self.lengths[tied])])

    def set_aside(self, rule: int) -> None:
        """Leave a rule's segments out of every later test."""
        self.null = self.null.leaving(covered_by(self.coverage, rule))
        self._step, self._plain, self._adjusted = self._step + 1, None, None

    def take(self, count: int) -> list[int]:
        """Select up to `count` further rules without testing them."""
        rules: list[int] = []
        while len(rules) < count and (rule := self.next_rule(self.adjusted)) is not None:
            rules.append(rule)
            self.set_aside(rule)
        return rules

    def _test(self, null: Null, stream: int) -> SwapTest:
        return null.test(self.coverage, self.permutations, (self.seed, stream, self._step))
