"""Tell a signal that wanders, with no level to return to, from noise around a level.

In such a signal no test can separate a change of trend from chance. Its large turns are worth
reporting all the same, provided that it is more than a plain random walk.
"""

from collections.abc import Sequence

import numpy as np

from ilpmine.changes.fits import STEP
from ilpmine.changes.search import Track
from ilpmine.changes.tracks import residual
from ilpmine.core.types import Bools, Floats, Ints

_POINTS = 512
_FEWEST_POINTS = 12
#: The least `_memory` of a wandering signal, and of its residual.
_MEMORY, _RESIDUAL_MEMORY = 0.6, 0.3
_Z_LIMIT = 2.8
_SMOOTH = 0.9
#: On a smooth curve, a change must move the line by this share of the signal's standard deviation.
VISIBLE = 0.05


def wanders(track: Track, changes: Ints, has_changed: bool, n_tracks: int) -> bool:
    """Tell whether a track wanders even within its regimes, and not as a random walk does."""
    stride = 1 + len(track.values) // _POINTS
    points = track.values[::stride].copy()
    if len(points) < _FEWEST_POINTS or _memory(points) < _MEMORY:
        return False
    places = -(-track.places(changes) // stride)
    if _memory(residual(Track(points), places).values) < _RESIDUAL_MEMORY:
        return False
    return has_changed or _departure(np.diff(points)) ** 2 > _Z_LIMIT**2 + 2 * np.log(n_tracks)


def is_negligible(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark the changes that are too slight to see in a curve that has next to no noise."""
    negligible = np.zeros(len(edges), dtype=np.bool_)
    rows = np.concatenate([[0], edges["row"], [n_rows]])
    sloped = edges["model"] != STEP
    for number in np.unique(edges["track"][sloped]):
        track = tracks[number]
        if is_smooth(residual(track, edges["row"])):
            places = track.places(rows)
            for i in np.flatnonzero(sloped & (edges["track"] == number)):
                stretch = Track(track.values[places[i] : places[i + 2]])
                negligible[i] = residual(stretch, rows[:0]).values.std() < VISIBLE
    return negligible


def is_smooth(rest: Track) -> bool:
    """Tell whether even what the regimes leave unexplained is a smooth curve."""
    return _correlation(rest.values, 1) > _SMOOTH


def _memory(points: Floats) -> float:
    """Return the least autocorrelation over lags up to a twentieth of the length."""
    return min(_correlation(points, lag) for lag in range(1, 1 + max(2, len(points) // 20)))


def _correlation(values: Floats, lag: int) -> float:
    centred = values - values.mean()
    return float(centred[lag:] @ centred[:-lag] / (centred @ centred + 1e-12))


def _departure(steps: Floats) -> float:
    """Return the largest z-score of drift, momentum and calm or stormy spells in the steps."""
    count = len(steps)
    drift = abs(steps.sum()) / np.sqrt(steps @ steps)
    pairs = steps[1:] * steps[:-1]
    momentum = pairs.sum() / np.sqrt(pairs @ pairs + 1e-300)
    sizes, lags = np.sqrt(np.abs(steps)), range(1, 2 + count // 20)
    spells = sum(_correlation(sizes, lag) for lag in lags) * np.sqrt(count / len(lags))
    return float(max(drift, momentum, spells / 1.2))
