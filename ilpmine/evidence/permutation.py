"""One scan over every candidate rule, testing its largest statistic under a choice of null."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.evidence import kernels
from ilpmine.evidence.design import RuleCoverage
from ilpmine.evidence.swaps import Swaps

ALPHA = 0.05
MOST_PERMUTATIONS = 100_000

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

    def null_maxima(self) -> Floats:
        """Return the largest statistic of every draw."""
        if self._maxima is None:
            self._maxima = np.concatenate([np.zeros(0), *self._blocks(floor=0.0)])
        return self._maxima

    def p_value(self, rule: int) -> float:
        """Return the chance that the whole search finds as strong a rule in swapped labels.

        Unless all maxima are already known, drawing stops once so many draws have matched the rule
        that it can no longer pass. The p-value then rests on the draws made so far.
        """
        bar = float(self.statistics[rule]) - _TIE
        matched = drawn = 1
        for maxima in self._blocks(bar - _TIE) if self._maxima is None else [self._maxima]:
            matched += int((maxima >= bar).sum())
            drawn += len(maxima)
            if matched > ALPHA * (self.permutations + 1):
                break
        return matched / drawn

    @abstractmethod
    def _blocks(self, floor: float) -> Iterator[Floats]:
        """Yield the draws' maxima. Any that lie under `floor` may be raised to it."""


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

    def _blocks(self, floor: float) -> Iterator[Floats]:
        yield self._drawn


class SwapTest(SearchTest):
    """The null of labels that are swapped within groups."""

    def __init__(
        self, coverage: RuleCoverage, swaps: Swaps, permutations: int, seed: tuple[int, ...]
    ) -> None:
        self.swaps, self.permutations = swaps, permutations
        self._coverage, self._seed = coverage, seed
        groups, n_rules = swaps.groups, len(coverage.indptr) - 1
        table = np.zeros((coverage.n_examples, 4))
        table[groups.rows] = np.column_stack([groups.labels, swaps.chance, *swaps.variances()])
        member = np.zeros(coverage.n_examples, dtype=np.uint32)
        member[groups.rows] = groups.member
        self._indices = coverage.indices.view(np.uint32)
        self._moments = np.empty((4, n_rules), dtype=np.float32)
        seen = np.zeros((len(groups.totals) + 1, 2))
        kernels.standardise(coverage.indptr, self._indices, table, member, seen, self._moments)
        self.statistics = self._moments[0]

    def _blocks(self, floor: float) -> Iterator[Floats]:
        rng, block = np.random.default_rng(self._seed), kernels.BLOCK
        indptr = self._coverage.indptr
        # Short calls let Ctrl-C through.
        cuts = np.searchsorted(indptr, np.arange(_PAIRS_PER_CALL, indptr[-1], _PAIRS_PER_CALL))
        count, carried = np.zeros(block, dtype=np.uint8), np.zeros(block, dtype=np.float32)
        for done in range(0, self.permutations, block):
            labels = self.swaps.draw(rng, self._coverage.n_examples).ravel()
            maxima = np.full(block, floor, dtype=np.float32)
            for first, last in pairwise([0, *cuts, len(indptr) - 1]):
                mean, scale, ceiling = (row[first:last] for row in self._moments[1:])
                rules = indptr[first : last + 1]
                kernels.raise_maxima(
                    rules, self._indices, labels, mean, scale, ceiling, maxima, count, carried
                )
            yield maxima[: self.permutations - done].astype(float)
