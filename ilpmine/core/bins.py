"""Equal-frequency bins, fitted on training data and stored with a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.types import Floats, Ints

# Values this close, as a share of the data's size, differ by rounding alone.
_TIE_SHARE = 1e-7
_CANDIDATE_CUTS_PER_BIN = 12


@dataclass(frozen=True)
class Bins:
    """Named, ordered bins. Bin `i` runs from `edges[i - 1]` up to, but not including, `edges[i]`.

    The outer bins are open; `lowest` and `highest` are the extremes that training saw.
    """

    names: tuple[str, ...]
    edges: tuple[float, ...]
    lowest: float
    highest: float

    @classmethod
    def fit(cls, values: np.ndarray, names: Sequence[str]) -> Self:
        """Cut `values` into bins as equally filled as ties allow, ignoring NaN.

        Equal values share a bin and no bin is empty. With too few distinct values there are
        fewer bins, and they keep the outer names: two of low, middle, high are low and high.
        """
        ordered = np.sort(np.asarray(values, dtype=float)[np.isfinite(values)])
        if not len(ordered):
            return cls((names[len(names) // 2],), (), 0.0, 0.0)
        size = np.abs(ordered[[len(ordered) // 100, -1 - len(ordered) // 100]]).max()
        breaks = np.flatnonzero(np.diff(ordered) > _TIE_SHARE * size) + 1
        cuts = _even_cuts(breaks, len(ordered), min(len(names), len(breaks) + 1))
        edges = (ordered[cuts - 1] + ordered[cuts]) / 2
        ranks = np.linspace(0, len(names) - 1, len(cuts) + 1) if len(cuts) else [len(names) // 2]
        kept = tuple(names[round(rank)] for rank in ranks)
        return cls(kept, tuple(edges.tolist()), float(ordered[0]), float(ordered[-1]))

    def assign(self, values: np.ndarray) -> Ints:
        """Each value's bin as an index into `names`, or -1 for NaN."""
        # Whole-numbered data can land exactly on an edge, where rounding must not decide.
        edges = np.array(self.edges) - 1e-9 * np.abs(self.edges)
        return np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))

    def bounds(self, name: str) -> tuple[float | None, float | None]:
        """A bin's lower and upper edge; None on an open side."""
        edges = (None, *self.edges, None)
        index = self.names.index(name)
        return edges[index], edges[index + 1]


def _even_cuts(breaks: Ints, n_values: int, n_bins: int) -> Ints:
    """Choose among `breaks` the cuts that minimise the sum of squared bin sizes."""
    n_targets = n_bins * _CANDIDATE_CUTS_PER_BIN
    if len(breaks) > n_targets:
        # Try cuts spread evenly over the values and, for when ties dominate, over the breaks.
        by_value = np.searchsorted(breaks, np.linspace(0, n_values, n_targets + 1))
        by_break = np.linspace(0, len(breaks), n_targets + 1).astype(np.int64)
        near = (np.append(by_value, by_break)[:, None] + np.arange(-1, 2)).clip(0, len(breaks) - 1)
        breaks = breaks[np.unique(near)]
    stops = np.append(breaks, n_values)
    size = (stops[None, :] - stops[:, None]).astype(float)
    bin_cost = np.where(size > 0, size**2, np.inf)
    cost: Floats = stops.astype(float) ** 2
    previous = []
    for _ in range(n_bins - 1):
        extended = cost[:, None] + bin_cost
        previous.append(extended.argmin(axis=0))
        cost = extended.min(axis=0)
    path = [len(stops) - 1]
    for choice in reversed(previous):
        path.append(choice[path[-1]])
    return stops[path[:0:-1]]
