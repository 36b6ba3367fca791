"""One scan over every candidate rule, testing its largest statistic under a choice of null."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import RuleCoverage, unsigned
from ilpmine.evidence.moments import RuleMoments
from ilpmine.evidence.swaps import Swaps

ALPHA = 0.05
MOST_PERMUTATIONS = 100_000

# The most of a rule's variance that is credited to the fitted baseline; it is also at most twice
# a random rule's. One that is the baseline in other words must not have any misfit blown up.
MOST_SPENT = 0.25
# The draws of fewer rules take few values. Half an error then comes off each credit, or the least
# of them would lift a rule above all the draws that merely equal it.
FEW_RULES = 3000

_CLOSE_SHARE = 0.8
_TIE = 1e-4
_PAIRS_PER_CALL = 40_000_000
_RULES_AT_ONCE = 4096


def check_permutations(permutations: int) -> None:
    """Refuse a number of permutations that is negative or would take too long."""
    if not 0 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(f"permutations is {permutations}. Give 0 to {MOST_PERMUTATIONS:,}.")


class SearchTest(ABC):
    """Every rule's statistic, and the null of their maximum.

    The statistic is excess / sqrt(variance + 1). Without the 1, tiny rules would dominate the
    maximum and hide real patterns.
    """

    statistics: kernels.Singles
    permutations: int
    _maxima: Floats | None = None

    def statistic(self, rule: int) -> float:
        """Return the statistic by which one rule is tested."""
        return float(self.statistics[rule])

    def null_maxima(self) -> Floats:
        """Return the largest statistic of every draw."""
        if self._maxima is None:
            self._maxima = np.concatenate([np.zeros(0), *self._blocks(0.0, np.inf)])
        return self._maxima

    def p_value(self, rule: int) -> float:
        """Return the chance that the whole search finds as strong a rule in swapped labels.

        Unless all maxima are already known, drawing stops once so many draws have matched the rule
        that it can no longer pass. The p-value then rests on the draws made so far.
        """
        bar = self.statistic(rule) - _TIE
        matched = drawn = 1
        for maxima in self._blocks(bar - _TIE, bar) if self._maxima is None else [self._maxima]:
            matched += int((maxima >= bar).sum())
            drawn += len(maxima)
            if matched > ALPHA * (self.permutations + 1):
                break
        return matched / drawn

    @abstractmethod
    def _blocks(self, floor: float, enough: float) -> Iterator[Floats]:
        """Yield the draws' maxima. They need only be exact from `floor` to `enough`."""


class DrawnTest(SearchTest):
    """The null of any outcomes that the caller has drawn, such as rotated marks.

    `values` is a dense or sparse (rules, examples) matrix. `draws` is (examples, 1 + permutations),
    centred, with the truth first. Each rule's `price` is taken off its statistic.
    """

    def __init__(self, values: Any, draws: kernels.Singles, price: Floats) -> None:
        self.permutations = draws.shape[1] - 1
        self.statistics = np.empty(len(price), dtype=np.float32)
        self._drawn = np.full(self.permutations, -np.inf)
        for first in range(0, len(price), _RULES_AT_ONCE):
            rules = slice(first, first + _RULES_AT_ONCE)
            excess = values[rules] @ draws
            excess /= np.sqrt(np.mean(excess**2, axis=1, keepdims=True) + 1)
            excess -= price[rules, None]
            self.statistics[rules] = excess[:, 0]
            self._drawn = np.maximum(self._drawn, excess[:, 1:].max(axis=0))

    def _blocks(self, floor: float, enough: float) -> Iterator[Floats]:
        yield self._drawn


class SwapTest(SearchTest):
    """The null of labels that are swapped within groups.

    With `wider` swaps, whose groups contain these, a rule scores the lesser of its statistics under
    both, put on one scale. The draws stay the narrow ones, so the test holds whatever they allow
    for, yet a rule is helped by the evidence between their groups. `doubt` gives the factor by
    which some rules vary more in the real labels than in the draws.
    """

    def __init__(
        self,
        coverage: RuleCoverage,
        swaps: Swaps,
        permutations: int,
        seed: tuple[int, ...],
        wider: Swaps | None = None,
        doubt: Callable[[Ints], Floats] | None = None,
    ) -> None:
        self.swaps, self.permutations = swaps, permutations
        self._coverage, self._seed, self._doubt = coverage, seed, doubt
        self._indices = unsigned(coverage)
        self._p_values: dict[int, float] = {}
        self.moments = RuleMoments(coverage, swaps, wider)
        # Narrow groups leave so few labels that the fit narrows the draws as well.
        self._most_spent = min(MOST_SPENT, 2 * swaps.share_spent) / (1 if wider is None else 2)

    @cached_property
    def statistics(self) -> kernels.Singles:  # type: ignore[override]
        """Every rule's statistic, before `_corrected`."""
        narrow, wide = self.moments.of_all
        return np.minimum(narrow[0], wide[0])

    def statistic(self, rule: int) -> float:
        return float(self._corrected(np.array([rule]))[0])

    def p_value(self, rule: int) -> float:
        if rule not in self._p_values:
            self._p_values[rule] = super().p_value(rule)
        return self._p_values[rule]

    def leaders(self, among: Bools) -> Ints:
        """Return the marked rules that share the largest statistic."""
        top = self.moments.highest(among)
        close = self.moments.reaching(among, min(top, top * _CLOSE_SHARE))[0]
        corrected = self._corrected(close)
        return close[corrected >= corrected.max(initial=-np.inf) - _TIE / 10]

    def _corrected(self, rules: Ints) -> Floats:
        """Allow for the baseline having been fitted to the real labels, and not to the drawn ones.

        The fit takes up a part of each rule's excess, luck included, so what is left varies less
        than in a draw. That part is dear to work out, so `statistics` does without.
        """
        values = self._spent
        sums, taken = np.zeros(values.shape[1], dtype=np.float32), np.zeros(len(rules))
        kernels.squared_sums(self._coverage.indptr, self._indices, rules, values, sums, taken)
        narrow, wide = self.moments.of(rules)
        variance = np.maximum((self.moments.stretch / narrow[2]) ** 2 - 1, 1e-6)
        growth = 1 / np.sqrt(1 - np.minimum(taken / variance, self._most_spent)) - 1
        # In errors, since the wide score has a part that no draw moves, which must not grow.
        credit = growth * narrow[0] / narrow[2]
        if len(self._coverage.indptr) <= FEW_RULES:
            credit = np.maximum(credit - 0.5, 0)
        if self._doubt:
            excess = np.maximum(narrow[0] / narrow[2] + credit, 0)
            credit = credit - excess * (1 - self._doubt(rules) ** -0.5)
        return np.minimum(narrow[0] + credit * narrow[2], wide[0] + credit * wide[2])

    @cached_property
    def _spent(self) -> kernels.Singles:
        values = np.zeros((self._coverage.n_examples, self.swaps.spent.shape[1]), dtype=np.float32)
        values[self.swaps.groups.rows] = self.swaps.spent
        return values

    def _blocks(self, floor: float, enough: float) -> Iterator[Floats]:
        rng, block = np.random.default_rng(self._seed), kernels.BLOCK
        indptr = self._coverage.indptr
        # Short calls let Ctrl-C through.
        cuts = np.searchsorted(indptr, np.arange(_PAIRS_PER_CALL, indptr[-1], _PAIRS_PER_CALL))
        count, carried = np.zeros(block, dtype=np.uint8), np.zeros(block, dtype=np.float32)
        places = np.zeros(self._coverage.n_examples + block, dtype=np.uint64)
        for done in range(0, self.permutations, block):
            labels = kernels.two_to_a_byte(self.swaps.draw(rng, self._coverage.n_examples))
            maxima = np.full(block, floor, dtype=np.float32)
            for first, last in pairwise([0, *cuts, len(indptr) - 1]):
                narrow, wide = (each[:, first:last] for each in self.moments.of_all)
                kernels.raise_maxima(
                    indptr[first : last + 1], self._indices, *labels, *narrow[1:], *wide[1:3],
                    maxima, count, carried, places, enough,
                )  # fmt: skip
            yield maxima[: self.permutations - done].astype(float)
