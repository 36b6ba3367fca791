"""Recognise the edges of a square wave, a sawtooth or the like, which are not changes."""

from collections.abc import Sequence

import numpy as np

from ilpmine.changes.fits import STEP
from ilpmine.changes.search import Track
from ilpmine.core.types import Bools, Floats

#: Flat steps further apart than this are regimes, however regularly they alternate.
_LONGEST_HALF_WAVE = 40
#: How far to look to either side, in lengths of the shorter regime beside the change.
_VIEW = 12
_MEANS_PER_REGIME = 8
_LEAST_CORRELATION = 0.25


def inside_waves(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark the changes that are only one edge of something that keeps happening."""
    gaps = np.diff(edges["row"], prepend=0, append=n_rows)
    nearest, cycles = np.minimum(gaps[:-1], gaps[1:]), gaps[:-1] + gaps[1:]
    sloped_around = np.convolve(np.pad(edges["model"] != STEP, 3), np.ones(5), "same")[3:-3]
    short = nearest <= _LONGEST_HALF_WAVE
    waves = np.zeros(len(edges), dtype=np.bool_)
    for i in np.flatnonzero((short | (sloped_around >= 3)) & (_VIEW * nearest < 2 * n_rows)):
        track = tracks[edges["track"][i]]
        length, cycle = (
            max(rows[i] * len(track.values) // n_rows, 2) for rows in (nearest, cycles)
        )
        waves[i] = _repeats(track, int(track.places(edges["row"][i])), length, cycle)
    # In a crowd of changes of which a third are edges of a wave, the others are its uneven edges.
    crowd = np.cumsum(gaps[:-1] > 3 * _LONGEST_HALF_WAVE)
    wavy = np.bincount(crowd, waves) > np.maximum(np.bincount(crowd) / 3, 3)
    return np.asarray(waves | (short & wavy[crowd]))


def _sides(track: Track, place: int, length: int, width: int) -> list[Floats]:
    """Return window means of each side that has half its view, or else of both together."""
    view = _VIEW * length
    sides = (max(0, place - view), place), (place, min(len(track.values), place + view))
    whole = [(start, stop) for start, stop in sides if 2 * (stop - start) >= view]
    return [track.means(*side, width) for side in whole or [(sides[0][0], sides[1][1])]]


def _repeats(track: Track, place: int, length: int, cycle: int) -> bool:
    """Tell whether the signal beside a change swings as far, and repeats at the regimes' own pace.

    `length` is that of the shorter regime and `cycle` of both. Pulses need a view that follows
    the cycle, and an uneven rhythm, like a person's, needs a longer one still.
    """
    for pace in (length, cycle // 2, 2 * cycle):
        width = max(1, length // _MEANS_PER_REGIME, cycle // 80)
        reach = max(length, width)
        near = track.means(max(0, place - reach), min(len(track.values), place + reach), width)
        for means in _sides(track, place, pace, width):
            far = means[len(means) // 4 : -len(means) // 4]
            swings = len(far) > 1 and len(near) > 0 and 2 * np.ptp(far) > np.ptp(near)
            if swings and _is_periodic(means, length / width / 6, 3 * cycle // width):
                return True
    return False


def _is_periodic(means: Floats, earliest_dip: float, longest_period: int) -> bool:
    """Tell whether the autocorrelation turns negative, and is back after one period and two."""
    centred, count = means - means.mean(), len(means)
    products = np.correlate(centred, centred, "full")[count - 1 :] / np.arange(count, 0, -1)
    periods = np.arange(min(count // 4, longest_period) + 1)
    after_dip = np.logical_or.accumulate(products[periods] < 0)
    needed = np.maximum(1.1 * np.sqrt(periods / count), _LEAST_CORRELATION) * products[0]
    back = np.minimum(products[periods], products[2 * periods]) > needed
    return bool(after_dip.argmax() >= earliest_dip and (back & after_dip).any())
