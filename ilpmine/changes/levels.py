"""Changes of level and trend.

Most pass the test on their own. Three cases need a wider view than the two regimes beside a
change: many small steps in a row, the edges of a repeating wave, and signals that wander.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ilpmine.changes.fits import STEP, compiled
from ilpmine.changes.judge import SIZE, WHITE_NOISE, Criterion
from ilpmine.changes.noise import curve_cost, noise_costs
from ilpmine.changes.pooling import pooled_steps
from ilpmine.changes.search import Track, apart, joined, propose, settle, track_judge
from ilpmine.changes.tracks import is_negligible, residual, wanders
from ilpmine.changes.waves import inside_waves
from ilpmine.core.types import Floats, Ints

#: A turn of a wandering signal must explain these shares of its variance about its mean and line.
_TURN_SHARE, _TURN_SHARE_OFF_LINE = 0.005, 0.05
#: A run of steps need not beat a smooth curve by as much as it must beat slow noise.
_CURVE_PRICE = 20.0
_SHORTEST_RUN = 3
_MEANS_PER_REGIME = 16
_REACH = 200
#: Under this correlation of neighbours, least squares is as good.
_LEAST_MEMORY = 0.4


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
    edges = edges[~is_negligible(tracks, edges, n_rows)]
    for number, track in enumerate(tracks):
        if wanders(track, edges["row"], len(tracks)):
            share = _TURN_SHARE + _TURN_SHARE_OFF_LINE * residual(track, ends[:0]).values.var()
            prominent = replace(test, threshold=share * len(track.values), against=SIZE)
            turns = settle(track_judge([track], prominent), walls(), candidates)
            turns["track"] = number
            edges = joined(edges, turns)
    return joined(edges, pooled_steps(tracks, walls(), test))


def _step_runs(
    tracks: Sequence[Track], walls: Ints, candidates: Ints, test: Criterion
) -> np.ndarray:
    """Find steps that each could be slow noise, but that together leave the noise white."""
    steps = settle(
        track_judge(tracks, replace(test, trends=False, against=WHITE_NOISE)), walls, candidates
    )
    regime = np.searchsorted(walls, steps["row"])
    kept = np.zeros(len(steps), dtype=np.bool_)
    for index, first, count in zip(
        *np.unique(regime, return_index=True, return_counts=True), strict=True
    ):
        run = steps[first : first + count]
        for number in np.unique(run["track"]) if count >= _SHORTEST_RUN else ():
            own, track = run["track"] == number, tracks[number]
            rows = np.concatenate([walls[index - 1 : index], run["row"][own], [walls[index]]])
            if _run_evidence(track, track.places(rows)) > test.threshold:
                kept[first : first + count] |= own
    return steps[kept]


def _run_evidence(track: Track, places: Ints) -> float:
    """Return the lead of these steps over none, after paying for the choice of their places."""
    # The noise may be of another kind far from the steps, so the outer regimes are cut short.
    usual = 2 * (places[-2] - places[1]) // max(1, len(places) - 3) + _MEANS_PER_REGIME
    places = places.clip(places[1] - usual, places[-2] + usual)
    lengths, size = np.diff(places), int(places[-1] - places[0])
    width = max(1, size // (len(lengths) * _MEANS_PER_REGIME))
    means = track.means(places[0], places[-1], width)

    def costs(levels: Floats) -> tuple[float, float, float]:
        rest = means - Track(np.repeat(levels, lengths)).means(0, size, width)
        return noise_costs(rest - rest.mean())

    levels = np.diff(track.sums[places]) / np.maximum(lengths, 1)
    # One large jump must not pay for all the others, so slow noise may have that one for free.
    largest = int(np.abs(np.diff(levels)).argmax())
    one_jump = (np.arange(len(levels)) > largest) * np.diff(levels)[largest]
    as_slow_noise, as_white_steps = min(costs(0 * levels)[0], costs(one_jump)[0]), costs(levels)[1]
    price = (len(lengths) - 1) * 2 * (np.log(size / len(lengths)) - 1)
    as_curve = curve_cost(means - means.mean()) + _CURVE_PRICE
    return float(min(as_slow_noise, as_curve) - as_white_steps - price)


def sharpen_steps(whole: Sequence[Track], searched: Sequence[Track], edges: np.ndarray) -> None:
    """Move steps, in place, to the exact row where the noise has memory or rows were left out."""
    bounds = np.concatenate([[0], edges["row"], [np.iinfo(np.int64).max]])
    for number, track in enumerate(whole):
        own = np.flatnonzero((edges["track"] == number) & (edges["model"] == STEP))
        starts, splits, stops = (track.places(bounds[own + k]) for k in range(3))
        least = _LEAST_MEMORY if searched[number] is track else -1.0
        _sharpen(track.values, starts, splits, np.minimum(stops, len(track.values)), least)
        edges["row"][own] = track.rows_at(splits)


@compiled
def _sharpen(values: Floats, starts: Ints, splits: Ints, stops: Ints, least_memory: float) -> None:
    """Place each step under AR(1) noise, less than halfway to either neighbour."""
    for i, guess in enumerate(splits):
        left, right = min(guess - starts[i], _REACH), min(stops[i] - guess, _REACH)
        before, after = (
            values[guess - left : guess].sum() / left,
            values[guess:][:right].sum() / right,
        )
        squares, lagged, previous = 1e-300, 0.0, 0.0
        for k in range(guess - left, guess + right):
            rest = values[k] - (before if k < guess else after)
            squares, lagged, previous = squares + rest * rest, lagged + rest * previous, rest
        memory, least, so_far = lagged / squares, np.inf, 0.0
        if memory < least_memory or min(left, right) < 10:
            continue
        for k in range(guess - left // 2 + 2, guess + right // 2 - 1):
            news = values[k] - memory * values[k - 1]
            as_after = (news - after * (1 - memory)) ** 2
            cost = so_far + (news - after + memory * before) ** 2 - as_after
            if cost < least:
                splits[i], least = k, cost
            so_far += (news - before * (1 - memory)) ** 2 - as_after
