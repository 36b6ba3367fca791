"""The series in which changes are sought: each column, and its roughness at every scale."""

import numpy as np

from ilpmine.changes.fits import compiled, moments
from ilpmine.changes.search import Track
from ilpmine.core.types import Floats, Ints

_SPIKE_DEVIATIONS = 6.0
_LONGEST_SCALE = 64
_SCALES_IN_SIGNAL = 32
_LONGEST_TEXTURE = 1 << 16
#: Detail under this share of the signal's standard deviation is rounding error.
_ROUNDING = 1e-6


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
        size, middle = float(len(regime)), (len(regime) - 1) / 2
        total, weighted = moments(regime)
        mean, slope = (
            total / size,
            (weighted - total * middle) / max(size * (size**2 - 1) / 12, 0.5),
        )
        for k in range(len(regime)):
            left[k] = regime[k] - mean - slope * (k - middle)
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
