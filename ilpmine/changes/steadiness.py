"""What a series' own past predicts of it, and so which apparent changes are only its usual course.

Filtered noise and sums of tones swell, fade and beat by chance. But one autoregression predicts
them equally well throughout, and its errors have no shocks. The edges of a wave keep coming back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.changes.fits import STEP
from ilpmine.changes.tracks import Track
from ilpmine.core.types import Bools, Floats

#: Detail under this share of the standard deviation is too faint to count.
FAINT = 1e-3
_MOST_ROWS = 2500
_PLACING_ORDER, _TESTING_ORDER, _WANDERING_ORDER = 8, 24, 6
_FLOOR = 0.03
#: Steady noise stays under this likelihood ratio, and this z-score for shocks.
_LEAD, _SHOCKS = 12.0, 4.0
#: Flat steps further apart than this are regimes, however regularly they alternate.
_LONGEST_HALF_WAVE = 40
#: How far to look to either side, in lengths of the shorter regime beside the change.
_VIEW = 12
_MEANS_PER_REGIME = 8
_LEAST_CORRELATION = 0.25
_UNEVEN_PERIODS, _FEWEST_EDGES = 3, 2


def parting_odds(values: Floats, first: int, last: int) -> Floats:
    """Return the log odds that each value from `first` to `last` belongs with those before it."""
    as_later = _surprise(values[::-1], len(values) - last, len(values) - first)[::-1]
    return as_later - _surprise(values, first, last)


def _surprise(values: Floats, first: int, last: int) -> Floats:
    """Return how ill the autoregression of earlier values predicts these, with Student's tails."""
    order, start = min(_PLACING_ORDER, first // 8), max(0, first - _MOST_ROWS)
    frames = sliding_window_view(values[start:last] - values[start:first].mean(), order + 1)
    earlier, asked = np.split(frames, [first - start - order])
    weights = np.linalg.inv(_covariances(earlier, 1e-6 + FAINT * earlier[:, 0].std()))[-1]
    squares = (asked @ weights) ** 2 / weights[-1]
    return np.asarray(3 * np.log1p(squares / 5) - np.log(weights[-1]) / 2)


def is_steady(before: Floats, after: Floats) -> bool:
    """Tell whether one autoregression with Gaussian errors does as well as one for each side."""
    values = _blurred(np.append(before[-_MOST_ROWS:], after[:_MOST_ROWS]), _FLOOR)
    order = min(_TESTING_ORDER, len(before) // 4, len(after) // 4)
    frames, costs = sliding_window_view(values, order + 1), []
    for part in (frames, *np.split(frames, [min(len(before), _MOST_ROWS) - order])):
        # The diagonal holds the size of the errors at each order, from 0 upward.
        errors = np.linalg.cholesky(_covariances(part, 1e-6)).diagonal()
        costs.append(np.min(2 * len(part) * np.log(errors) + 2 * np.arange(order + 1)))
    return costs[0] - sum(costs[1:]) < _LEAD and _shocks(_errors(values, _TESTING_ORDER)) < _SHOCKS


def _covariances(frames: Floats, noise: float) -> Floats:
    frames = np.ascontiguousarray(frames)
    return frames.T @ frames / len(frames) + noise**2 * np.eye(frames.shape[1])


def unsteadiness(points: Floats) -> float:
    """Return a z-score for shocks, or calm and stormy spells, in what the past does not predict."""
    errors = _errors(_blurred(points, FAINT), _WANDERING_ORDER)
    ranks, fade = np.searchsorted(np.sort(errors), errors), np.arange(1 + len(errors) // 10, 0, -1)
    spells = fade @ (correlations(ranks)[1 : 1 + len(fade)] + 1 / len(errors))
    return max(_shocks(errors), float(spells / np.linalg.norm(fade) * np.sqrt(len(errors))))


def _blurred(values: Floats, share: float) -> Floats:
    """Add noise to hide the errors of a filtered signal, which are minute and not independent."""
    noise = np.random.default_rng(0).normal(size=len(values))
    return (values - values.mean()) / (values.std() or 1.0) + share * noise


def _errors(values: Floats, order: int) -> Floats:
    frames = sliding_window_view(values, min(order, len(values) // 10) + 1)
    return np.abs(frames @ np.linalg.inv(_covariances(frames, 1e-6))[-1])


def _shocks(errors: Floats) -> float:
    # For Gaussian errors this log ratio has mean 0.226 and deviation 0.21 over the root of n.
    ratio = np.log(np.mean(errors**2) ** 0.5 / errors.mean())
    return float((ratio - 0.226) / 0.21 * np.sqrt(len(errors)))


def coarseness(values: Floats) -> float:
    """Return the usual fourth difference over the usual step: near 0 if smoothed, 6 if white."""
    fourth, first = (np.median(np.abs(np.diff(values, order))) + 1e-12 for order in (4, 1))
    return float(fourth / first)


def correlations(values: np.ndarray) -> Floats:
    """Return the autocorrelation at every lag, from 0."""
    centred = values - values.mean()
    products = np.correlate(centred, centred, "full")[len(values) - 1 :]
    return np.asarray(products / (products[0] + 1e-12))


def inside_waves(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark the changes that are only one edge of something that keeps happening."""
    gaps = np.diff(edges["row"], prepend=0, append=n_rows)
    nearest, cycles = np.minimum(gaps[:-1], gaps[1:]), gaps[:-1] + gaps[1:]
    sloped_around = np.convolve(np.pad(edges["model"] != STEP, 3), np.ones(5), "same")[3:-3]
    short, periods = nearest <= _LONGEST_HALF_WAVE, np.zeros(len(edges))
    for i in np.flatnonzero((short | (sloped_around >= 3)) & (4 * nearest < n_rows)):
        track = tracks[edges["track"][i]]
        density = len(track.values) / n_rows
        length, cycle = (max(int(rows[i] * density), 2) for rows in (nearest, cycles))
        periods[i] = _period(track, int(track.places(edges["row"][i])), length, cycle) / density
    # A change within a few periods of several edges of a wave is one of its uneven edges.
    rows, reach = edges["row"][periods > 0], _UNEVEN_PERIODS * periods[periods > 0]
    begun, ended = (np.searchsorted(np.sort(rows + way * reach), edges["row"]) for way in (-1, 1))
    return np.asarray((periods > 0) | (begun - ended >= _FEWEST_EDGES))


def _period(track: Track, place: int, length: int, cycle: int) -> int:
    """Return the period beside a change, or 0 unless it swings as far, at the regimes' own pace.

    `length` is that of the shorter regime and `cycle` of both. Pulses need a view that follows
    the cycle, and an uneven rhythm, like a person's, needs a longer one still.
    """
    width = max(1, length // _MEANS_PER_REGIME, cycle // 80)
    near = track.means(place - max(length, width), place + max(length, width), width)
    for view in (_VIEW * length, _VIEW * cycle // 2, _VIEW * 2 * cycle):
        sides = track.means(place - view, place, width), track.means(place, place + view, width)
        whole = [side for side in sides if 2 * len(side) * width >= view]
        for means in whole or [np.append(*sides)]:
            far = means[len(means) // 4 : -len(means) // 4]
            swings = len(far) > 1 and len(near) > 0 and 2 * np.ptp(far) > np.ptp(near)
            if swings and (period := _return_lag(means, length / width / 6, 3 * cycle // width)):
                return period * width
    return 0


def only_slips(values: Floats) -> bool:
    """Tell whether a wave repeats but for rare edges that come a sample early or late.

    A period just off a whole number is sampled in one pattern for many cycles, and then in another.
    """
    period = 3 + int(correlations(values)[3 : 4 + len(values) // 3].argmax())
    misses = np.abs(sliding_window_view(values[:-period], 3) - values[period + 1 : -1, None])
    slips = np.sum(misses[:, 1] > values.std())
    return bool(0 < slips < len(values) / period / 2 and misses.min(1).max() < values.std() / 2)


def _return_lag(means: Floats, earliest_dip: float, longest: int) -> int:
    """Return the first lag, after a dip, at which and at twice which the means are alike again."""
    count, lags = len(means), np.arange(min(len(means) // 4, longest) + 1)
    alike = correlations(means) * count / np.arange(count, 0, -1)
    after_dip = np.logical_or.accumulate(alike[lags] < 0)
    needed = np.maximum(1.1 * np.sqrt(lags / count), _LEAST_CORRELATION)
    back = after_dip & (np.minimum(alike[lags], alike[2 * lags]) > needed)
    return int(back.argmax()) if after_dip.argmax() >= earliest_dip else 0
