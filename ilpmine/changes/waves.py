"""Recognise the edges of a square wave, a sawtooth or the like, which are not changes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ilpmine.changes.fits import BEND, STEP
from ilpmine.changes.judge import Criterion
from ilpmine.changes.search import Track, joined, settle
from ilpmine.changes.tracks import residual
from ilpmine.core.types import Bools, Floats, Ints

#: Flat steps further apart than this are regimes, however regularly they alternate.
_LONGEST_HALF_WAVE = 40
#: How far to look to either side, in lengths of the shorter regime beside the change.
_VIEW = 12
_CROWD_GAP = 3 * _LONGEST_HALF_WAVE
_MEANS_PER_REGIME = 8
_LEAST_CORRELATION = 0.25
_ORDINARY_DEVIATIONS = 5.0


def without_waves(
    tracks: Sequence[Track], edges: np.ndarray, n_rows: int, test: Criterion
) -> np.ndarray:
    """Drop the edges of waves, and look again for changes that last longer than a wave does."""
    gaps = np.diff(edges["row"], prepend=0, append=n_rows)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    waves = _inside_waves(tracks, edges, nearest, n_rows)
    if not waves.any():
        return edges
    slow = replace(
        test, trends=False, shortest=max(4 * int(np.median(nearest[waves])), test.shortest)
    )
    walls = np.union1d([0, n_rows], edges["row"][~waves])
    return joined(edges[~waves], settle(tracks, walls, walls[:0], slow))


def _inside_waves(tracks: Sequence[Track], edges: np.ndarray, nearest: Ints, n_rows: int) -> Bools:
    """Mark the changes that are only one edge of something that keeps happening."""
    sloped_around = np.convolve(np.pad(edges["model"] != STEP, 3), np.ones(5), "same")[3:-3]
    cycles = np.diff(edges["row"], prepend=0) + np.diff(edges["row"], append=n_rows)
    short = nearest <= _LONGEST_HALF_WAVE
    short &= ~(gradual := _gradual_steps(tracks, edges, n_rows))
    suspect = (short | (sloped_around >= 3) & ~gradual) & (_VIEW * nearest < 2 * n_rows)
    waves = np.zeros(len(edges), dtype=np.bool_)
    for number in np.unique(edges["track"][suspect]):
        track, own = tracks[number], suspect & (edges["track"] == number)
        places = track.places(edges["row"]).tolist()
        lengths, cycle = (
            np.maximum(rows * len(track.values) // n_rows, 2).tolist() for rows in (nearest, cycles)
        )
        rest = residual(track, edges["row"])
        for i in np.flatnonzero(own):
            is_jump = short[i] and edges["model"][i] != BEND
            ordinary = is_jump and _is_ordinary(track, rest, places[i], lengths[i])
            waves[i] = ordinary or _repeats(track, places[i], lengths[i], cycle[i])
    # In a crowd of changes that are mostly edges of a wave, the others are its uneven edges.
    crowd = np.cumsum(np.diff(edges["row"], prepend=0) > _CROWD_GAP)
    mostly = np.bincount(crowd, waves) > np.maximum(np.bincount(crowd) / 2, 3)
    return np.asarray(waves | (short & mostly[crowd]))


def _gradual_steps(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark close changes that all go one way: a single transition between two long regimes."""
    bounds, rises = np.concatenate([[0], edges["row"], [n_rows]]), np.zeros(len(edges))
    for number in np.unique(edges["track"]):
        places, own = tracks[number].places(bounds), edges["track"] == number
        means = np.diff(tracks[number].sums[places]) / np.maximum(np.diff(places), 1)
        rises[own] = np.sign(np.diff(means))[own]
    group = np.cumsum(np.diff(bounds[:-1]) > _LONGEST_HALF_WAVE)
    counts = np.bincount(group)
    return np.asarray(((counts > 1) & (np.abs(np.bincount(group, rises)) == counts))[group])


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


def _is_ordinary(track: Track, rest: Track, place: int, length: int) -> bool:
    """Tell whether a step is no larger than the swings that are left unexplained around it."""
    before, after = track.values[max(0, place - length) : place], track.values[place:][:length]
    swings = [float(means.std()) for means in _sides(rest, place, length, length)]
    step = abs(after.mean() - before.mean()) if len(before) and len(after) else np.inf
    return bool(step < _ORDINARY_DEVIATIONS * min(swings))
