"""Move a step to its exact sample where the noise has memory, which misleads least squares."""

from collections.abc import Sequence

import numpy as np

from ilpmine.changes.fits import STEP, compiled, moments
from ilpmine.changes.search import Track
from ilpmine.core.types import Floats, Ints

_REACH = 200
#: Under this correlation of neighbours, least squares is as good.
_LEAST_MEMORY = 0.4


def sharpen_steps(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> None:
    """Change the rows of the plain steps among `edges`, in place."""
    bounds = np.concatenate([[0], edges["row"], [n_rows]])
    for number, track in enumerate(tracks):
        own = np.flatnonzero((edges["track"] == number) & (edges["model"] == STEP))
        starts, splits, stops = (track.places(bounds[own + k]) for k in range(3))
        _sharpen(track.values, starts, splits, stops)
        edges["row"][own] = track.rows_at(splits)


@compiled
def _sharpen(values: Floats, starts: Ints, splits: Ints, stops: Ints) -> None:
    for i in range(len(splits)):
        left, right = min(splits[i] - starts[i], _REACH), min(stops[i] - splits[i], _REACH)
        if min(left, right) >= 10:
            splits[i] += _likeliest_split(values[splits[i] - left : splits[i] + right], left) - left


@compiled
def _likeliest_split(values: Floats, guess: int) -> int:
    """Place the step under AR(1) noise, less than halfway to either end."""
    before = moments(values[:guess])[0] / guess
    after = moments(values[guess:])[0] / (len(values) - guess)
    squares, lagged, previous = 1e-300, 0.0, 0.0
    for k in range(len(values)):
        rest = values[k] - (before if k < guess else after)
        squares, lagged, previous = squares + rest * rest, lagged + rest * previous, rest
    memory = lagged / squares
    if memory < _LEAST_MEMORY:
        return guess
    best, least, so_far = guess, np.inf, 0.0
    for k in range(guess // 2 + 2, (guess + len(values)) // 2 - 1):
        news = values[k] - memory * values[k - 1]
        as_after = (news - after * (1 - memory)) ** 2
        cost = so_far + (news - after + memory * before) ** 2 - as_after
        if cost < least:
            best, least = k, cost
        so_far += (news - before * (1 - memory)) ** 2 - as_after
    return best
