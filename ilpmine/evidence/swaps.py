"""The distribution of labels when they are swapped within groups, with given odds."""

from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import codes

_LARGEST_LOG_ODDS = 20.0


@dataclass(frozen=True)
class Groups:
    """The groups that hold both errors and other segments; no other label can move.

    `rows` lists their segments group after group, and `labels` and `member` (the group's number)
    follow that order. So does `crossed`, a second grouping whose totals are kept on average.
    """

    rows: Ints
    member: Ints
    bounds: Ints
    labels: Floats
    totals: Ints
    crossed: Ints | None

    @classmethod
    def find(
        cls, group: Ints, labels: Bools, among: Bools | None = None, crossed: Ints | None = None
    ) -> "Groups":
        """Group the segments marked in `among`, by default all."""
        kept = _mixed(group, labels, np.ones(len(group), dtype=bool) if among is None else among)
        while crossed is not None and (fewer := _mixed(crossed, labels, kept)).sum() < kept.sum():
            kept = _mixed(group, labels, fewer)
        rows = np.flatnonzero(kept)
        rows = rows[np.argsort(group[rows], kind="stable")]
        member = codes(group[rows])
        totals = np.bincount(member, labels[rows]).astype(np.int64)
        bounds = np.r_[0, np.cumsum(np.bincount(member))].astype(np.int64)
        second = None if crossed is None else codes(crossed[rows])
        return cls(rows, member, bounds, labels[rows].astype(float), totals, second)

    def sums(self, values: Floats) -> Floats:
        """Add up rows within each group."""
        return np.add.reduceat(values, self.bounds[:-1], axis=0)


def _mixed(group: Ints, labels: Bools, among: Bools) -> Bools:
    errors, others = np.bincount(group, labels & among), np.bincount(group, ~labels & among)
    return among & ((errors > 0) & (others > 0))[group]


class Swaps:
    """Labels with the given log odds, one for each of `groups.rows`, and fixed group totals.

    An arrangement is as likely as the product of its errors' odds, so equal odds give ordinary
    permutation. `chance` is each row's probability of holding an error. If the odds were fitted
    to the labels, each column of `spent` is a pattern of labels that the fit has already taken up.
    """

    def __init__(self, groups: Groups, log_odds: Floats | None = None) -> None:
        self.groups = groups
        log_odds = np.zeros(len(groups.rows)) if log_odds is None else log_odds
        centre = (groups.sums(log_odds) / np.diff(groups.bounds))[groups.member]
        log_odds = np.clip(log_odds - centre, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        width = groups.totals.max(initial=0) + 1
        self._take = np.zeros((len(log_odds), width), dtype=np.float32)
        self.chance, self.spent = np.zeros(len(log_odds)), np.zeros((len(log_odds), 0))
        log_constant = kernels.condition_on_totals(
            np.exp(log_odds), groups.bounds, groups.totals, self._take, self.chance, np.zeros(width)
        )
        self.log_likelihood = float(groups.labels @ log_odds - log_constant)

    @property
    def spread(self) -> float:
        """The labels' total variance."""
        return float(self.chance @ (1 - self.chance))

    @property
    def share_spent(self) -> float:
        """The share of a random rule's variance that the fit has taken up."""
        return float((self.spent**2).sum() / max(self.spread, 1e-9))

    @property
    def dispersion(self) -> float:
        """How much more the real labels stray from their chances than drawn ones; at least 1."""
        stray = ((self.groups.labels - self.chance) ** 2).sum()
        return max(1.0, float(stray / max(self.spread, 1e-9)))

    def variances(self) -> tuple[Floats, Floats]:
        """Return each row's share of its group's variance, and that variance.

        This is Hájek's approximation, scaled so that it is exact for equal odds and for pairs.
        """
        spread = np.maximum(self.chance * (1 - self.chance), 1e-12)
        total = self.groups.sums(spread)[self.groups.member]
        share = spread / total
        return share, total / (1 - self.groups.sums(share**2)[self.groups.member])

    def draw(self, rng: np.random.Generator, n_segments: int) -> kernels.Bytes:
        """Return a block of draws, one row a segment. Segments outside the groups are 0."""
        groups, block = self.groups, kernels.BLOCK
        labels = np.zeros((n_segments, block), dtype=np.uint8)
        uniform = rng.random((len(groups.rows), block), dtype=np.float32)
        left = np.zeros(block, dtype=np.uint32)
        kernels.draw_labels(
            self._take, groups.bounds, groups.totals, groups.rows, uniform, left, labels
        )
        return labels
