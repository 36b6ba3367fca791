"""Recognise the edges of a square wave, a sawtooth or the like: the signal does not change there."""

from collections.abc import Sequence

import numpy as np

from ilpmine.changes.fits import BEND, STEP
from ilpmine.changes.search import Track
from ilpmine.changes.tracks import residual
from ilpmine.core.types import Bools, Floats

#: Flat steps further apart than this are regimes, however regularly they alternate.
_LONGEST_HALF_WAVE = 40
#: How far to look to either side, in lengths of the shorter regime beside the change.
_VIEW = 12
_MEANS_PER_REGIME = 8
_CORRELATION = 0.6
_ORDINARY_DEVIATIONS = 5.0


def inside_waves(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark the changes that are only one edge of something that keeps happening."""
    gaps = np.diff(edges["row"], prepend=0, append=n_rows)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    sloped_around = np.convolve(np.pad(edges["model"] != STEP, 3), np.ones(5), "same")[3:-3]
    short = nearest <= _LONGEST_HALF_WAVE
    suspect = (short | (sloped_around >= 3)) & (_VIEW * nearest < 2 * n_rows)
    waves = np.zeros(len(edges), dtype=np.bool_)
    for number in np.unique(edges["track"][suspect]):
        track = tracks[number]
        rest, places = residual(track, edges["row"]), track.places(edges["row"])
        for i in np.flatnonzero(suspect & (edges["track"] == number)):
            length = max(1, int(nearest[i]) * len(track.values) // n_rows)
            waves[i] = _repeats(track, int(places[i]), length) or (
                short[i]
                and edges["model"][i] != BEND
                and _is_ordinary(track, rest, int(places[i]), length)
            )
    return waves


def _sides(track: Track, place: int, length: int, width: int) -> list[Floats]:
    """Return window means of the view on each side, where at least half of it exists."""
    view = _VIEW * length
    sides = (max(0, place - view), place), (place, min(len(track.values), place + view))
    return [track.means(start, stop, width) for start, stop in sides if 2 * (stop - start) >= view]


def _repeats(track: Track, place: int, length: int) -> bool:
    """Tell whether the autocorrelation turns negative and comes back, at the regimes' own pace."""
    width = max(1, length // _MEANS_PER_REGIME)
    for means in _sides(track, place, length, width):
        centred, lags = means - means.mean(), np.arange(len(means) // 4 + 1)
        products = np.correlate(centred, centred, "full")[len(means) - 1 + lags] / (
            len(means) - lags
        )
        after_dip = np.logical_or.accumulate(products < 0)
        slow_enough = 6 * width * after_dip.argmax() >= length
        if slow_enough and (products[after_dip] > _CORRELATION * products[0]).any():
            return True
    return False


def _is_ordinary(track: Track, rest: Track, place: int, length: int) -> bool:
    """Tell whether a step is no larger than the swings that are left unexplained around it."""
    before, after = track.values[max(0, place - length) : place], track.values[place:][:length]
    swings = [float(means.std()) for means in _sides(rest, place, length, length)]
    step = abs(after.mean() - before.mean()) if len(before) and len(after) else np.inf
    return bool(step < _ORDINARY_DEVIATIONS * min(swings, default=0.0))
