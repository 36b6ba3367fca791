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
    follow that order.
    """

    rows: Ints
    member: Ints
    bounds: Ints
    labels: Floats
    totals: Ints

    @classmethod
    def find(cls, group: Ints, labels: Bools, among: Bools | None = None) -> "Groups":
        """Group the segments marked in `among`, by default all."""
        among = np.ones(len(group), dtype=bool) if among is None else among
        mixed = (np.bincount(group, labels & among) > 0) & (np.bincount(group, ~labels & among) > 0)
        rows = np.flatnonzero(among & mixed[group])
        rows = rows[np.argsort(group[rows], kind="stable")]
        member = codes(group[rows])
        totals = np.bincount(member, labels[rows]).astype(np.int64)
        bounds = np.r_[0, np.cumsum(np.bincount(member))].astype(np.int64)
        return cls(rows, member, bounds, labels[rows].astype(float), totals)

    def sums(self, values: Floats) -> Floats:
        """Add up rows within each group."""
        return np.add.reduceat(values, self.bounds[:-1], axis=0)


class Swaps:
    """Labels with the given log odds, one for each of `groups.rows`, and fixed group totals.

    An arrangement is as likely as the product of its errors' odds, so equal odds give ordinary
    permutation. `chance` is each row's probability of holding an error.
    """

    def __init__(self, groups: Groups, log_odds: Floats | None = None) -> None:
        self.groups = groups
        log_odds = np.zeros(len(groups.rows)) if log_odds is None else log_odds
        log_odds = np.clip(log_odds, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        width = groups.totals.max(initial=0) + 1
        self._take = np.zeros((len(log_odds), width), dtype=np.float32)
        self.chance = np.zeros(len(log_odds))
        log_constant = kernels.condition_on_totals(
            np.exp(log_odds), groups.bounds, groups.totals, self._take, self.chance, np.zeros(width)
        )
        self.log_likelihood = float(groups.labels @ log_odds - log_constant)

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
