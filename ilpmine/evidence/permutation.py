"""A permutation test of the largest statistic over every candidate rule."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence import kernels
from ilpmine.evidence.design import Coverage
from ilpmine.evidence.swaps import Swaps

ALPHA = 0.05

_TIE = 1e-4
_PAIRS_PER_CALL = 40_000_000


class SearchTest:
    """Every rule's statistic under one way of swapping labels, and the null of their maximum.

    The statistic is (errors covered - mean) / sqrt(variance + 1). Without the 1, tiny rules would
    dominate the maximum and hide real patterns.
    """

    def __init__(
        self, coverage: Coverage, swaps: Swaps, permutations: int, seed: tuple[int, ...]
    ) -> None:
        self.swaps, self.permutations = swaps, permutations
        self._coverage, self._seed = coverage, seed
        self._maxima: Floats | None = None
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

    def _blocks(self, floor: float) -> Iterator[Floats]:
        """Yield the draws' maxima, with any that lie under `floor` raised to it."""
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
