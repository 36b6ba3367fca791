"""Changes of level and trend.

Most pass the test on their own. Three cases need a wider view: many small steps in a row, steps
shared by columns, and signals that wander. With no level to return to, no test can tell a change of
trend from chance, but large turns are worth reporting if the signal is more than steady noise.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from ilpmine.changes.fits import STEP, evidence, noise_costs
from ilpmine.changes.judge import EDGE, SIZE, WHITE_NOISE, Criterion, window_means
from ilpmine.changes.search import apart, joined, propose, settle, track_judge
from ilpmine.changes.steadiness import coarseness, correlations, inside_waves, unsteadiness
from ilpmine.changes.tracks import Track
from ilpmine.core.types import Floats, Ints

#: A turn of a wandering signal must explain these shares of its variance about its mean and line.
_TURN_SHARE, _TURN_SHARE_OFF_LINE = 0.005, 0.05
_POINTS, _FEWEST_POINTS = 512, 12
#: The least `_memory` of a wandering signal, and of its residual.
_MEMORY, _REST_MEMORY = 0.6, 0.3
_Z_LIMIT, _SMOOTHED = 3.1, 0.6
#: In slow noise the test has heavier tails, so one change must be this strong, or so many found.
_SURE, _SURE_COUNT = 1.4, 4
_SHORTEST_RUN = 3
_MEANS_PER_REGIME = 16
_REACH = 200
_SHORTEST_POOLED = 20
#: A mix of columns with less than this share of the noise is a copy of the others.
_COPY = 1e-6
#: This makes a straight line cheap, or a slight drift in every column would add up to a step.
_POOLED_NEEDED = 9.0


def level_changes(tracks: Sequence[Track], n_rows: int, window: int, test: Criterion) -> np.ndarray:
    """Return the `EDGE` records of the changes of level and trend, in order."""
    ends = np.array([0, n_rows])
    candidates = propose(tracks, n_rows, window, test)

    def walls() -> Ints:
        return np.union1d(ends, edges["row"])

    edges = settle(track_judge(tracks, test), ends, candidates)
    if len(spare := apart(candidates, walls(), window)) >= _SHORTEST_RUN:
        edges = joined(edges, _step_runs(tracks, walls(), spare, test))
    edges = edges[~inside_waves(tracks, edges, n_rows)]
    for number, track in enumerate(tracks):
        if _wanders(track, edges["row"], len(tracks)):
            share = _TURN_SHARE + _TURN_SHARE_OFF_LINE * track.residual(ends[:0]).values.var()
            prominent = replace(test, threshold=share * len(track.values), against=SIZE)
            turns = settle(track_judge([track], prominent), walls(), candidates)
            turns["track"] = number
            edges = joined(edges, turns)
        own = edges["track"] == number
        if 0 < own.sum() < _SURE_COUNT and edges["strength"][own].max() < _SURE:
            edges = edges[~own] if track.memory > _MEMORY else edges
    return joined(edges, _pooled_steps(tracks, walls(), test.threshold)) if tracks[1:] else edges


def _wanders(track: Track, changes: Ints, n_tracks: int) -> bool:
    """Tell whether a track wanders even within its regimes, and not as steady noise does."""
    stride = 1 + len(track.values) // _POINTS
    points = track.values[::stride].copy()
    rest = Track(points).residual(-(-track.places(changes) // stride)).values
    if len(points) < _FEWEST_POINTS or _memory(points) < _MEMORY or _memory(rest) < _REST_MEMORY:
        return False
    # The corners of a smoothed speed that touches zero would pass for shocks.
    limit = _Z_LIMIT**2 + 2 * np.log(n_tracks)
    return coarseness(points) > _SMOOTHED and unsteadiness(points) ** 2 > limit


def _memory(points: Floats) -> float:
    """Return the least autocorrelation over lags up to a twentieth of the length."""
    return float(correlations(points)[: 1 + max(2, len(points) // 20)].min())


def _step_runs(tracks: Sequence[Track], walls: Ints, spare: Ints, test: Criterion) -> np.ndarray:
    """Find steps that each could be slow noise, but that together leave the noise white."""
    lenient = replace(test, trends=False, against=WHITE_NOISE)
    steps = settle(track_judge(tracks, lenient), walls, spare)
    runs = np.searchsorted(walls, steps["row"]) * len(tracks) + steps["track"]
    kept = np.zeros(len(steps), dtype=np.bool_)
    for run in np.flatnonzero(np.bincount(runs) >= _SHORTEST_RUN):
        after, number = divmod(int(run), len(tracks))
        rows = np.concatenate([walls[after - 1 : after], steps["row"][runs == run], [walls[after]]])
        kept[runs == run] = _run_lead(tracks[number], tracks[number].places(rows)) > test.threshold
    return steps[kept]


def _run_lead(track: Track, places: Ints) -> float:
    """Return the lead of these steps over none, after paying for the choice of their places."""
    # The noise may be of another kind far from the steps, so the outer regimes are cut short.
    usual = 2 * (places[-2] - places[1]) // (len(places) - 3) + _MEANS_PER_REGIME
    places = places.clip(places[1] - usual, places[-2] + usual)
    lengths, size = np.diff(places), int(places[-1] - places[0])
    width = max(1, size // (len(lengths) * _MEANS_PER_REGIME))
    means = track.means(places[0], places[-1], width)
    levels = np.diff(track.sums[places]) / np.maximum(lengths, 1)
    # One large jump must not pay for all the others, so slow noise may have that one for free.
    largest = np.abs(jumps := np.diff(levels)).argmax()
    rivals = 0 * levels, (np.arange(len(levels)) > largest) * jumps[largest], levels
    rests = (means - Track(np.repeat(rival, lengths)).means(0, size, width) for rival in rivals)
    flat, one_jump, steps = (noise_costs(rest - rest.mean()) for rest in rests)
    price = (len(lengths) - 1) * 2 * (np.log(size / len(lengths)) - 1)
    return float(min(flat[0], one_jump[0]) - steps[1] - price)


def sharpen_steps(track: Track, steps: Ints, walls: Ints, memory: float) -> None:
    """Move these walls to their likeliest row under AR(1) noise, under halfway to a neighbour."""
    for at in steps:
        before, after = track.sides(walls[at - 1 : at + 2])
        before, after = before[-_REACH:], after[:_REACH]
        if min(len(before), len(after)) >= 10:
            rise, left = after.mean() - before.mean(), len(before) // 2
            near = np.append(before[-left:], after[: len(after) // 2]) - before.mean() - rise / 2
            news = (near[1:] - memory * near[:-1]) * rise
            shift = np.argmax(news - (1 - memory) * np.cumsum(news)) + 1 - left
            walls[at] = track.rows_at(track.places(walls[at]) + shift)


def _pooled_steps(tracks: Sequence[Track], walls: Ints, threshold: float) -> np.ndarray:
    """Find steps that are too weak in each column, but that several take on their shared rows."""
    sparse = [track.rows for track in tracks if track.rows is not None]
    rows = reduce(np.intersect1d, sparse) if sparse else np.arange(walls[-1])
    if len(rows) < 2 * _SHORTEST_POOLED:
        return np.zeros(0, dtype=EDGE)
    table = np.array([track.values[track.places(rows)] for track in tracks])
    # Columns that share their noise must not count twice, so they are first made independent.
    sizes, axes = np.linalg.eigh(np.cov(np.diff(table)))
    mixes = axes[:, sizes > _COPY * sizes[-1]].T @ table
    return settle(partial(_best_pooled, table, mixes, rows, threshold), walls, walls[:0])


def _best_pooled(
    table: Floats, mixes: Floats, rows: Ints, threshold: float, starts: Ints, stops: Ints
) -> np.ndarray:
    from scipy.special import chdtrc, chdtri

    edges = np.zeros(len(starts), dtype=EDGE)
    edges["strength"] = -np.inf
    for i, (start, stop) in enumerate(np.searchsorted(rows, [starts, stops]).T):
        if (size := stop - start) < 2 * _SHORTEST_POOLED or not len(mixes):
            continue
        best = int(_shares(mixes[:, start:stop]).sum(axis=0).argmax())
        split, track = best + _SHORTEST_POOLED, _shares(table[:, start:stop])[:, best].argmax()
        views = (window_means(Track(mix[start:stop]).sums, split) for mix in mixes)
        lead = sum(min(evidence(*view, False, _POOLED_NEEDED)) for view in views)
        # The same chance of a false alarm as for one column, with a degree of freedom for each.
        needed = chdtri(len(mixes), chdtrc(1, threshold - 2 * np.log(split * (1 - split / size))))
        edges[i] = rows[start + split], lead / needed, STEP, track, False
    return edges


def _shares(table: Floats) -> Floats:
    """Return the share of each series' variance that a step explains, at each allowed split."""
    splits = np.arange(_SHORTEST_POOLED, table.shape[1] - _SHORTEST_POOLED + 1)
    excess = np.cumsum(table - table.mean(axis=1, keepdims=True), axis=1)[:, splits - 1]
    return excess**2 / (splits * splits[::-1]) / (table.var(axis=1, keepdims=True) + 1e-12)
