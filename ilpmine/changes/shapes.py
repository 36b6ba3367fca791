"""Changes of spread and of repeating shape, in what level and trend leave over."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.changes.judge import Criterion
from ilpmine.changes.search import Track, propose, settle
from ilpmine.changes.tracks import VISIBLE, is_smooth, residual, textures
from ilpmine.changes.waves import without_waves
from ilpmine.core.types import Floats, Ints

Kind = Literal["spread", "shape"]

#: A spread takes more samples to measure than a level does.
_WINDOW_FACTOR = 4
_SHORTEST = 10
_LONGEST_SIDE = 3000
_ORDERS = (0, 2, 8, 32)
#: Two places whose likelihood ratio is under this cannot be told apart.
_SAME_PLACE = 12.0
_SPREAD_RATIO = 2.0
_ROUNDING = 1e-12


def shape_changes(
    tracks: Sequence[Track], n_rows: int, known: Ints, window: int, threshold: float
) -> Iterator[tuple[int, Kind, int, float]]:
    """Yield the row, kind, column and strength of each change that is not `known` already."""
    rests = {track.column: residual(track, known) for track in tracks}
    bands = [band for rest in rests.values() for band in textures(rest)]
    test = Criterion(threshold + 2 * np.log(2 * len(bands) / len(tracks)), _SHORTEST)
    # Neighbouring scales overlap, so every other one gives candidates enough.
    candidates = propose(bands[::2], n_rows, _WINDOW_FACTOR * window, test)
    edges = settle(bands, np.array([0, n_rows]), candidates, test)
    edges, previous = without_waves(bands, edges, n_rows, test), 0
    smooth = {column: len(edges) and is_smooth(rest) for column, rest in rests.items()}
    for edge, following in zip(edges, [*edges["row"][1:], n_rows], strict=False):
        rest = rests[bands[edge["track"]].column]
        start, split, stop = rest.places(np.array([previous, edge["row"], following]))
        start, stop = max(start, split - _LONGEST_SIDE), min(stop, split + _LONGEST_SIDE)
        stretch = rest.values[start:stop]
        faint = smooth[rest.column] and stretch.std() < VISIBLE
        if faint or min(split - start, stop - split) < _SHORTEST:
            continue
        costs, kind = _split_costs(stretch, split - start)
        previous = int(rest.rows_at(start + costs.argmin()))
        rivals = rest.places(known) - start
        rivals = rivals[(rivals >= 0) & (rivals < len(costs))]
        crowded = np.abs(rivals - costs.argmin()) < _SHORTEST
        if not np.any(crowded | (costs[rivals] < costs.min() + _SAME_PLACE)):
            yield previous, kind, rest.column, float(edge["strength"])


def _split_costs(values: Floats, guess: int) -> tuple[Floats, Kind]:
    """Return the cost of passing, at each sample, from one side's autoregression to the other's."""
    order = _best_order(values, guess)
    frames = sliding_window_view(values, order + 1)
    allowed = slice((guess + 1) // 2, (guess + len(values)) // 2 + 1)
    costs = np.full(len(values), np.inf)
    for _ in range(2):
        # Each side predicts towards the change, so that neither looks across it.
        left = _surprise(frames, frames[: guess - order])[: len(frames) - order]
        right = _surprise(frames[:, ::-1], frames[guess:, ::-1])[order:]
        running = np.concatenate([np.zeros(order + 1), np.cumsum(left - right)])
        costs[allowed] = running[allowed]
        guess = int(costs.argmin())
    return costs, _kind(values[:guess], values[guess:], order)


def _autoregression(frames: Floats) -> tuple[Floats, float]:
    """Return the weights that turn a frame into its last sample's error, and its variance."""
    gram = frames.T @ frames / len(frames)
    gram += (_ROUNDING + 1e-6 * gram[0, 0]) * np.eye(len(gram))
    last = np.linalg.solve(gram, np.eye(len(gram))[-1])
    return last / last[-1], float(1 / last[-1])


def _surprise(frames: Floats, training: Floats) -> Floats:
    """Return twice the negative log likelihood of each frame, with the tails of Student's t."""
    weights, variance = _autoregression(training)
    return np.asarray(np.log(variance) + 21 * np.log1p((frames @ weights) ** 2 / (20 * variance)))


def _misfit(sides: Sequence[Floats], order: int) -> float:
    """Return the cost of one autoregression for all the sides together."""
    frames = np.concatenate([sliding_window_view(side, order + 1) for side in sides])
    return float(sum(map(len, sides)) * np.log(_autoregression(frames)[1]))


def _best_order(values: Floats, split: int) -> int:
    sides = values[:split], values[split:]
    return min(
        (order for order in _ORDERS if 8 * order <= min(map(len, sides))),
        key=lambda order: sum(_misfit([side], order) + order * np.log(len(side)) for side in sides),
    )


def _kind(before: Floats, after: Floats, order: int) -> Kind:
    """Call it spread if the size changes a lot, or if nothing else does."""
    spreads = [np.sqrt(np.mean(side**2) + _ROUNDING) for side in (before, after)]
    if max(spreads) > _SPREAD_RATIO * min(spreads):
        return "spread"
    sides = before / spreads[0], after / spreads[1]
    apart = _misfit(sides, order) - sum(_misfit([side], order) for side in sides)
    return "shape" if order and apart > 2 * order + 12 else "spread"
