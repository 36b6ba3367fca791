"""Steps that are too weak in each column, but that several columns take together."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from ilpmine.changes.fits import STEP
from ilpmine.changes.judge import Criterion, pooled_lead
from ilpmine.changes.search import EDGE, Track, settle
from ilpmine.core.types import Floats, Ints

_SHORTEST = 20
#: A mix of columns with less than this share of the noise is a copy of the others.
_COPY = 1e-6


def pooled_steps(tracks: Sequence[Track], walls: Ints, test: Criterion) -> np.ndarray:
    """Return the `EDGE` records of further steps between `walls`, on the rows that all share."""
    sparse = [track.rows for track in tracks if track.rows is not None]
    rows = reduce(np.intersect1d, sparse) if sparse else np.arange(walls[-1])
    if len(tracks) < 2 or len(rows) < 2 * _SHORTEST:
        return np.zeros(0, dtype=EDGE)
    table = np.array([track.values[track.places(rows)] for track in tracks])
    # Columns that share their noise must not count twice, so they are first made independent.
    sizes, axes = np.linalg.eigh(np.cov(np.diff(table)))
    mixes = axes[:, sizes > _COPY * sizes[-1]].T @ table
    sums = np.pad(np.cumsum(mixes, axis=1), ((0, 0), (1, 0)))
    return settle(partial(_strongest, table, sums, rows, test.threshold), walls, walls[:0])


def _strongest(
    table: Floats, sums: Floats, rows: Ints, threshold: float, starts: Ints, stops: Ints
) -> np.ndarray:
    from scipy.special import chdtrc, chdtri

    edges = np.zeros(len(starts), dtype=EDGE)
    edges["strength"], edges["model"] = -np.inf, STEP
    for i, (start, stop) in enumerate(np.searchsorted(rows, [starts, stops]).T):
        size, edge_sums = stop - start, sums[:, start : stop + 1]
        if size < 2 * _SHORTEST or not len(sums):
            continue
        splits = np.arange(_SHORTEST, size - _SHORTEST + 1)
        split = splits[_shares(edge_sums, splits).sum(axis=0).argmax()]
        # The same chance of a false alarm as for one column, with a degree of freedom for each.
        needed = chdtri(len(sums), chdtrc(1, threshold - 2 * np.log(split * (1 - split / size))))
        own_sums = np.pad(np.cumsum(table[:, start:stop], axis=1), ((0, 0), (1, 0)))
        edges["row"][i], edges["track"][i] = (
            rows[start + split],
            _shares(own_sums, split[None]).argmax(),
        )
        edges["strength"][i] = pooled_lead(np.ascontiguousarray(edge_sums), split) / needed
    return edges


def _shares(sums: Floats, splits: Ints) -> Floats:
    """Return the share of each series' variance that a step at each split explains."""
    size = sums.shape[1] - 1
    excess = sums[:, splits] - sums[:, :1] - (sums[:, -1:] - sums[:, :1]) * splits / size
    return (
        excess**2 / (splits * (size - splits)) / (np.diff(sums).var(axis=1, keepdims=True) + 1e-12)
    )
