"""Each rule's count of errors beside what swapped labels give, worked out only when it matters."""

from functools import cached_property

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import RuleCoverage, unsigned
from ilpmine.evidence.sums import largest, rough_statistics
from ilpmine.evidence.swaps import Swaps

# Any weight gives a valid test. This one lets the narrow score matter only if it is far lower.
NARROW_WEIGHT = 1.6

_LIKELY_LEADERS = 100
_ROUNDING = 0.01


class RuleMoments:
    """Rules' statistics under narrow swaps and, if there are any, under `wider` ones.

    The narrow are multiplied by `stretch`, which puts both on one scale. A rule scores the lesser.
    """

    def __init__(self, coverage: RuleCoverage, swaps: Swaps, wider: Swaps | None) -> None:
        self._coverage, self._moving = coverage, swaps.groups.rows
        self._tables = [self._table(each) for each in (swaps, wider) if each is not None]
        self.stretch = 1.0
        if wider is not None:
            self.stretch = NARROW_WEIGHT * np.sqrt((wider.spread + 1) / (swaps.spread + 1))
        n_rules = len(coverage.indptr) - 1
        self._found = np.empty((len(self._tables), 4, n_rules), dtype=np.float32)
        self._is_known = np.zeros(n_rules, dtype=bool)

    def of(self, rules: Ints) -> tuple[kernels.Singles, kernels.Singles]:
        """Return rows of statistic, mean, scale and ceiling: the narrow, then the wide."""
        self._work_out(rules[~self._is_known[rules]])
        found = self._found.take(rules, axis=2)
        return found[0], found[-1]

    @cached_property
    def of_all(self) -> tuple[kernels.Singles, kernels.Singles]:
        """The same for every rule."""
        self._work_out(np.flatnonzero(~self._is_known))
        return self._found[0], self._found[-1]

    def statistics(self, rules: Ints) -> kernels.Singles:
        """Return what these rules score."""
        self._work_out(rules[~self._is_known[rules]])
        return np.minimum(self._found[0, 0].take(rules), self._found[-1, 0].take(rules))

    def reaching(self, among: Bools, least: float) -> tuple[Ints, kernels.Singles]:
        """Return the marked rules that score at least `least`, and what they score.

        No statistic is above its excess of errors, so most need not be worked out.
        """
        if least > 0 and not _are_few(among):
            among = among & (self._rough[0] >= least * (1 - _ROUNDING) - _ROUNDING)
        found = self.statistics(rules := np.flatnonzero(among))
        return rules[found >= least], found[found >= least]

    def highest(self, among: Bools) -> float:
        """Return the best score of the marked rules."""
        least = -np.inf
        if not _are_few(among):
            likely = largest(np.where(among, self._rough[1], -1), _LIKELY_LEADERS)
            least = self.statistics(likely[among[likely]]).max(initial=least)
        return float(self.reaching(among, least)[1].max(initial=-np.inf))

    @cached_property
    def _rough(self) -> tuple[kernels.Singles, kernels.Singles]:
        errors, chance, share, variance = self._tables[-1][0].T
        return rough_statistics(self._coverage, errors - chance, share * variance, 1.0)

    def _work_out(self, rules: Ints) -> None:
        indptr, indices = self._coverage.indptr, unsigned(self._coverage)
        for (table, member), moments in zip(self._tables, self._found, strict=True):
            seen = np.zeros((member.max(initial=0) + 1, 2))
            kernels.standardise(indptr, indices, rules, table, member, seen, moments)
        if len(self._tables) > 1:
            narrow, wide = self._found
            for row in (0, 2, 3):
                narrow[row, rules] *= np.float32(self.stretch)
            narrow[3, rules] = np.minimum(narrow[3, rules], wide[3, rules])
        self._is_known[rules] = True

    def _table(self, swaps: Swaps) -> tuple[Floats, kernels.Rows]:
        """What `standardise` needs of each segment, counting only the errors that draws move."""
        groups, n_examples = swaps.groups, self._coverage.n_examples
        fixed = groups.labels * ~np.isin(groups.rows, self._moving)
        table, member = np.zeros((n_examples, 4)), np.zeros(n_examples, dtype=np.uint32)
        table[groups.rows] = np.c_[groups.labels - fixed, swaps.chance - fixed, *swaps.variances()]
        member[groups.rows] = groups.member
        return table, member


def _are_few(among: Bools) -> bool:
    """Whether scoring them all takes less than the rough pass over every rule."""
    return int(np.count_nonzero(among)) <= max(len(among) // 30, _LIKELY_LEADERS)
