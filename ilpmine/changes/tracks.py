"""The series in which changes are sought: each column, its roughness, and whether it wanders.

In a signal that wanders, with no level to return to, no test can separate a change of trend from
chance. Its large turns are worth reporting all the same, if it is more than a plain random walk.
"""

from collections.abc import Sequence

import numpy as np

from ilpmine.changes.fits import STEP, compiled, line, moments
from ilpmine.changes.search import Track
from ilpmine.core.types import Bools, Floats, Ints

_SPIKE_DEVIATIONS = 6.0
_LONGEST_SCALE = 64
_SCALES_IN_SIGNAL = 32
_LONGEST_TEXTURE = 1 << 16
#: Detail under this share of the signal's standard deviation is rounding error.
_ROUNDING = 1e-6
_POINTS = 512
_FEWEST_POINTS = 12
#: The least `_memory` of a wandering signal, and of its residual.
_MEMORY, _RESIDUAL_MEMORY = 0.6, 0.3
_Z_LIMIT = 2.8
_SMOOTH = 0.9
#: On a smooth curve, a change must move the line by this share of the signal's standard deviation.
VISIBLE = 0.05


def column_tracks(table: Floats) -> list[Track]:
    """Return the known values of each column that varies, scaled to unit variance."""
    tracks = []
    for column, series in enumerate(table.T):
        missing = np.isnan(series)
        rows = np.flatnonzero(~missing) if missing.any() else None
        known = series if rows is None else series[rows]
        if len(known) < 2:
            continue
        low, high = known.min(), known.max()
        if high - low > 1e-14 * max(abs(low), abs(high)):
            scaled = known - known.mean()
            scaled /= high - low  # first, so that the squares cannot overflow
            scaled /= np.sqrt(np.einsum("i,i", scaled, scaled) / len(scaled))
            tracks.append(Track(scaled, rows, column))
    return tracks


def without_spikes(track: Track) -> Track:
    """Replace far outliers of up to three samples by the local median: they are not regimes."""
    stride = 1 + len(track.values) // 4096
    steps = np.abs(track.values[1::stride] - track.values[:-1:stride])
    limit = _SPIKE_DEVIATIONS * float(np.quantile(steps, 0.9)) / 2.33  # as for Gaussian noise
    return Track(_despike(track.values, limit, track.values.copy()), track.rows, track.column)


@compiled
def _despike(values: Floats, limit: float, calm: Floats) -> Floats:
    last_jump = -4
    for i in range(len(values)):
        if i + 3 < len(values) and abs(values[i + 3] - values[i + 2]) > limit:
            last_jump = i + 3
        if i > last_jump + 2 or len(values) < 30:
            continue
        near = values[min(max(i - 3, 0), len(values) - 7) :][:7]
        for candidate in near:
            below = above = 0
            for other in near:
                below += other < candidate
                above += other > candidate
            if max(below, above) <= 3 and abs(values[i] - candidate) > limit:
                calm[i] = candidate
    return calm


def residual(track: Track, changes: Ints) -> Track:
    """Return what is left after taking a straight line out of every regime."""
    edges = np.concatenate([[0], track.places(changes), [len(track.values)]])
    rest = _detrend(track.values, edges, np.empty(len(track.values)))
    return Track(rest, track.rows, track.column)


@compiled
def _detrend(values: Floats, edges: Ints, rest: Floats) -> Floats:
    for i in range(len(edges) - 1):
        regime, left = values[edges[i] : edges[i + 1]], rest[edges[i] : edges[i + 1]]
        mean, slope, _ = line(len(regime), *moments(regime))
        for k in range(len(regime)):
            left[k] = regime[k] - mean - slope * (k - (len(regime) - 1) / 2)
    return rest


def textures(rest: Track) -> list[Track]:
    """Return the size of a residual, and of its Haar wavelet details at scales 1, 2, 4, ...

    A change of spread moves all of them alike; a new period or waveform moves some and not others.
    """
    size = len(rest.values)
    scales = [0] + [1 << k for k in range(_LONGEST_SCALE.bit_length())]
    tracks = []
    for scale in (scale for scale in scales if scale * _SCALES_IN_SIGNAL <= size):
        width = max(1, scale // 2, size // _LONGEST_TEXTURE)
        starts = np.arange(scale, size - scale - width + 1, width)
        sizes = _detail_sizes(rest.sums, starts, width, scale)
        tracks.append(Track(sizes, rest.rows_at(starts), rest.column))
    return tracks


@compiled
def _detail_sizes(sums: Floats, starts: Ints, width: int, scale: int) -> Floats:
    """Average the details in each window, and take the root to tame heavy tails."""
    sizes, stride = np.empty(len(starts)), max(1, scale // 2)
    for i in range(len(starts)):
        total = 0.0
        for at in range(starts[i], starts[i] + width, stride):
            if scale:
                total += abs(sums[at + scale] - 2 * sums[at] + sums[at - scale]) / scale
            else:
                total += abs(sums[at + 1] - sums[at])
        sizes[i] = np.sqrt(max(total * stride / width, _ROUNDING))
    return sizes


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
