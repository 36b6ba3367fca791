"""The series in which changes are sought: each column, its roughness, and whether it wanders.

In a signal that wanders, with no level to return to, no test can separate a change of trend from
chance. Its large turns are worth reporting all the same, if it is more than a plain random walk.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.changes.fits import STEP, compiled, line, moments
from ilpmine.changes.search import Track
from ilpmine.core.types import Bools, Floats, Ints

_SPIKE_DEVIATIONS = 6.0
_LONG, _BLOCK = 32_768, 1024
#: Detail under this share of the signal's standard deviation is rounding error.
_ROUNDING = 1e-6
_POINTS = 512
_FEWEST_POINTS = 12
#: The least `_memory` of a wandering signal, and of its residual.
_MEMORY, _RESIDUAL_MEMORY = 0.6, 0.3
_Z_LIMIT = 3.1
_SWINGS = 300
_ORDER = 6
#: Detail under this share of the standard deviation is too faint to count.
_FAINT = 1e-3
_SMOOTH = 0.9
#: On a smooth curve, a change must move the line by this share of the signal's standard deviation.
VISIBLE = 0.05


def column_tracks(table: Floats, fewest: int) -> list[Track]:
    """Return the known values of each column that varies, scaled to unit variance."""
    tracks = []
    for column, series in enumerate(table.T):
        missing = np.isnan(series)
        rows = np.flatnonzero(~missing) if missing.any() else None
        known = series if rows is None else series[rows]
        if len(known) < fewest:
            continue
        low, high = known.min(), known.max()
        if high - low > 1e-14 * max(abs(low), abs(high)):
            scaled = known - known.mean()
            scaled /= high - low  # first, so that the squares cannot overflow
            scaled /= np.sqrt(np.einsum("i,i", scaled, scaled) / len(scaled))
            tracks.append(Track(_without_spikes(scaled), rows, column))
    return tracks


def _without_spikes(values: Floats) -> Floats:
    """Replace far outliers of up to three samples by the local median: they are not regimes."""
    stride = 1 + len(values) // 4096
    steps = np.abs(values[1::stride] - values[:-1:stride])
    limit = _SPIKE_DEVIATIONS * float(np.quantile(steps, 0.9)) / 2.33  # as for Gaussian noise
    calm = _despike(values, limit, values.copy())
    return calm if calm @ calm > len(calm) / 2 else (calm - calm.mean()) / (calm.std() or 1.0)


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


def roughness(rest: Track) -> Track:
    """Return the size of each step of a residual; the root tames heavy tails."""
    sizes = np.sqrt(np.maximum(np.abs(np.diff(rest.values)), _FAINT))
    return Track(np.insert(sizes, 0, sizes[0]), rest.rows, rest.column)


def is_long_white_noise(rest: Track) -> bool:
    """Tell, far quicker than words could, that a long residual has one spread and no shape.

    At each scale, every block must have the variance that white noise would give it.
    """
    if len(rest.values) < _LONG:
        return False
    energies = _block_energies(rest.values)
    freedom = _BLOCK / 4.0 ** np.arange(energies.shape[1])
    z = (
        np.cbrt(energies / (energies[:, 0].mean() + _ROUNDING**2)) - 1 + 2 / (9 * freedom)
    ) * np.sqrt(4.5 * freedom)
    limit = np.sqrt(2 * np.log(z.size)) + 1.5
    return bool(
        energies.max() < _ROUNDING**2
        or max(np.abs(z).max(), z.mean(axis=0).max() * len(z) ** 0.5) < limit
    )


@compiled
def _block_energies(values: Floats) -> Floats:
    """Return each block's mean square of sums of 1, 4, 16 and 64 values, over their number."""
    energies, sums = np.zeros((-(-len(values) // _BLOCK), 4)), np.empty(_BLOCK // 4)
    for block in range(len(energies)):
        part = values[min(block * _BLOCK, len(values) - _BLOCK) :][:_BLOCK]
        for scale in range(4):
            squares = 0.0
            for k in range(len(part)):
                squares += part[k] ** 2
            for k in range(len(part) // 4):
                sums[k] = part[4 * k] + part[4 * k + 1] + part[4 * k + 2] + part[4 * k + 3]
            energies[block, scale], part = squares / _BLOCK, sums[: len(part) // 4]
    return energies


def wanders(track: Track, changes: Ints, n_tracks: int) -> bool:
    """Tell whether a track wanders even within its regimes, and not as steady noise does."""
    stride = 1 + len(track.values) // _POINTS
    points = track.values[::stride].copy()
    if len(points) < _FEWEST_POINTS or _memory(points) < _MEMORY:
        return False
    places = -(-track.places(changes) // stride)
    if _memory(residual(Track(points), places).values) < _RESIDUAL_MEMORY:
        return False
    return _unsteadiness(points) ** 2 > _Z_LIMIT**2 + 2 * np.log(n_tracks)


def may_be_slow_noise(track: Track) -> bool:
    """Tell whether a track swings only some tens of times, with no period and nothing unsteady."""
    points = track.values[:: 1 + len(track.values) // _POINTS].copy()
    if len(points) < _FEWEST_POINTS or _correlation(points, 1 + len(points) // _SWINGS) < _MEMORY:
        return False
    later = np.array([_correlation(points, lag) for lag in range(1, len(points) // 3)])
    repeats = (later[np.logical_or.accumulate(later < 0)] > _MEMORY).any()
    return not repeats and _unsteadiness(points) < _Z_LIMIT


def is_negligible(tracks: Sequence[Track], edges: np.ndarray, n_rows: int) -> Bools:
    """Mark the changes that are too slight to see in a curve that has next to no noise."""
    negligible = np.zeros(len(edges), dtype=np.bool_)
    rows = np.concatenate([[0], edges["row"], [n_rows]])
    for i in np.flatnonzero(edges["model"] != STEP):
        track = tracks[edges["track"][i]]
        start, split, stop = track.places(rows[i : i + 3])
        stretch = Track(track.values[start:stop])
        if residual(stretch, rows[:0]).values.std() < VISIBLE:
            rest = residual(stretch, np.array([split - start]))
            negligible[i] = _correlation(rest.values, 1) > _SMOOTH
    return negligible


def _memory(points: Floats) -> float:
    """Return the least autocorrelation over lags up to a twentieth of the length."""
    return min(_correlation(points, lag) for lag in range(1, 1 + max(2, len(points) // 20)))


def _correlation(values: Floats, lag: int) -> float:
    centred = values - values.mean()
    return float(centred[lag:] @ centred[:-lag] / (centred @ centred + 1e-12))


def _unsteadiness(points: Floats) -> float:
    """Return a z-score for shocks, or calm and stormy spells, in what the past does not predict.

    Steady noise has neither, however slow or smooth it is.
    """
    # A trace of noise hides the errors of a filtered signal, which are minute and not independent.
    points = points + _FAINT * np.random.default_rng(0).normal(size=len(points))
    frames = sliding_window_view(points, min(_ORDER, len(points) // 10) + 1)
    past = np.column_stack([frames[:, :-1], np.ones(len(frames))])
    errors = np.abs(frames[:, -1] - past @ np.linalg.lstsq(past, frames[:, -1])[0])
    # For Gaussian errors this log ratio has mean 0.226 and deviation 0.21 over the root of n.
    shocks = (np.log(np.mean(errors**2) ** 0.5 / errors.mean()) - 0.226) / 0.21
    ranks, fade = np.searchsorted(np.sort(errors), errors), np.arange(1 + len(errors) // 10, 0, -1)
    spells = fade @ [_correlation(ranks, 1 + lag) + 1 / len(errors) for lag in range(len(fade))]
    return float(max(shocks, spells / np.linalg.norm(fade)) * np.sqrt(len(errors)))
