"""Place one change between its neighbours, and weigh the evidence for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ilpmine.changes import fits
from ilpmine.changes.fits import BEND, SLOPED_STEP, STEP, TWO_LINES, compiled, fit, moments
from ilpmine.changes.tracks import Track
from ilpmine.core.types import Floats, Ints

#: One record an edge between regimes. Walls are the ends of the data, and never move.
EDGE = np.dtype(
    [("row", "i8"), ("strength", "f8"), ("model", "i8"), ("track", "i8"), ("wall", "?")], align=True
)
# What a change is measured against: noise of any memory, white noise, or nothing (its size).
ANY_NOISE, WHITE_NOISE, SIZE = range(3)

_MEANS = 128
_MEANS_ON_SHORT_SIDE = 6
_NEAR_VIEW = 20
_SECOND_TRY_PRICE = 4.0
_PLATEAU_VALUES = 3


@dataclass(frozen=True)
class Criterion:
    """What a change must pass.

    Attributes:
        threshold: For the likelihood ratio or, against `SIZE`, for the sum of squares explained.
        shortest: The fewest values in a regime.
        trends: Whether regimes may slope.
        against: `ANY_NOISE`, `WHITE_NOISE` or `SIZE`.
    """

    threshold: float
    shortest: int
    trends: bool = False
    against: int = ANY_NOISE


def weigh(track: Track, spans: Ints, test: Criterion) -> np.ndarray:
    """Return the `EDGE` of the best change in each span of places; a strength of 1 just passes.

    Every span must hold two regimes. Each stage compiles only when a test first needs it.
    """
    edges = np.zeros(len(spans), dtype=EDGE)
    _place_steps(track.sums, spans, test.shortest, edges)
    if test.trends:
        _place_trends(track.values, track.sums, spans, test.shortest, edges)
    if test.against == SIZE:
        edges["strength"] /= test.threshold
    else:
        _test(track.sums, spans, test.threshold, test.trends, test.against, edges)
    edges["row"] = track.rows_at(spans[:, 0] + edges["row"])
    return edges


@compiled
def _place_steps(sums: Floats, spans: Ints, shortest: int, edges: Any) -> None:
    for edge, (start, stop) in zip(edges, spans):  # noqa: B905
        edge.row, edge.strength = fits.best_step(sums[start : stop + 1], shortest)
        edge.model = STEP


@compiled
def _place_trends(values: Floats, sums: Floats, spans: Ints, shortest: int, edges: Any) -> None:
    """Replace the steps where a sloping model fits better, and count gains from a straight line."""
    for edge, (start, stop) in zip(edges, spans):  # noqa: B905
        stretch, size = values[start:stop], stop - start
        edge.model = _likeliest_model(sums[start : stop + 1], edge.row, shortest)
        if edge.model != STEP:
            edge.row, edge.strength = fits.best_split(stretch, edge.model, shortest)
        whole = moments(stretch)
        if edge.model == TWO_LINES:  # It is named after the part that explains more.
            parts = size, edge.row, whole, moments(stretch[: edge.row])
            edge.model = BEND if fit(BEND, *parts)[0] > fit(SLOPED_STEP, *parts)[0] else SLOPED_STEP
        edge.strength -= fits.line(size, *whole)[2]


@compiled
def _test(sums: Floats, spans: Ints, bar: float, trends: bool, noise: int, edges: Any) -> None:
    """Give each change its strength against the noise. One that fails may move and try again."""
    for edge, (start, stop) in zip(edges, spans):  # noqa: B905
        own, shorter = sums[start : stop + 1], min(edge.row, stop - start - edge.row)
        # A change between long regimes has fewer places to turn up by chance than between short.
        needed = bar - 2 * np.log(shorter * (1 - shorter / (stop - start)))
        edge.strength = _lead(own, edge.row, trends, noise, needed) / needed
        if edge.strength > 1 or not trends:
            continue
        # On a drifting signal, least squares can overlook even a huge jump.
        step, lead = _lone_jump(own), 0.0
        if step > 0 and step != edge.row:
            lead = _lead(own, step, trends, noise, needed) - _SECOND_TRY_PRICE
        if lead <= needed:
            shortest = min(shorter, _NEAR_VIEW)
            step = edge.row if edge.model == STEP else fits.best_step(own, shortest)[0]
            lead = _plateau_lead(own, step)
        if lead > needed:
            edge.row, edge.strength, edge.model = step, lead / needed, STEP


@compiled
def _lead(sums: Floats, split: int, trends: bool, noise: int, needed: float) -> float:
    means, left = window_means(sums, split)
    lead, white_lead = fits.evidence(means, left, trends, needed)
    # Autoregression predicts a clean wave so well that any trifle would stand out against it.
    return min(lead, 2 * white_lead) if noise == ANY_NOISE else white_lead


@compiled
def _plateau_lead(sums: Floats, split: int) -> float:
    """Weigh a gradual step, which autoregression would follow, by the flatness of its two sides.

    Whatever their length, the sides count as only a few independent values.
    """
    near = min(split, len(sums) - 1 - split)
    if near < 2 * _NEAR_VIEW:
        return 0.0
    values, size, flank = sums[1:] - sums[:-1], near // 2, near // 3
    before, after = values[: split - flank][-size:], values[split + flank :][:size]
    variance = max(before.var(), after.var(), fits.ROUNDING)
    return _PLATEAU_VALUES * np.log1p((after.mean() - before.mean()) ** 2 / (4 * variance))


@compiled
def _lone_jump(sums: Floats) -> int:
    """Return where one step between neighbouring samples dwarfs all the others, or else 0."""
    place, largest, second = 0, 0.0, 0.0
    for k in range(_NEAR_VIEW, len(sums) - _NEAR_VIEW):
        step = abs(sums[k + 1] - 2 * sums[k] + sums[k - 1])
        place = k if step > largest else place
        largest, second = max(step, largest), max(second, min(step, largest))
    return place if largest > 2 * second else 0


@compiled
def window_means(sums: Floats, split: int) -> tuple[Floats, int]:
    """Return centred window means outward from the split, and how many lie before it."""
    size = len(sums) - 1
    width = max(1, min(-(-size // _MEANS), min(split, size - split) // _MEANS_ON_SHORT_SIDE))
    left = min(split // width, _MEANS)
    means, first = np.empty(left + min((size - split) // width, _MEANS)), split - left * width
    centre = (sums[first + len(means) * width] - sums[first]) / len(means)
    for k in range(len(means)):
        means[k] = (sums[first + (k + 1) * width] - sums[first + k * width] - centre) / width
    return means, left


@compiled
def _likeliest_model(sums: Floats, step: int, shortest: int) -> int:
    """Choose, on window means, the model by which to place the change."""
    size = len(sums) - 1
    if min(step, size - step) * _MEANS < 2 * size:
        return STEP
    means, left = window_means(sums, step)
    count, squares = len(means), (means * means).sum() + len(means) * fits.ROUNDING
    gain = moments(means[:left])[0] ** 2 * count / (left * (count - left))
    best, least = STEP, max(squares - gain, count * fits.ROUNDING)
    for model in range(TWO_LINES, STEP, -1):
        gain = fits.best_split(means, model, min(shortest, count // 2))[1]
        price = np.log(count) * (2 if model == TWO_LINES else 1) + 2
        cost = max(squares - gain, count * fits.ROUNDING) * np.exp(price / count)
        if cost < least:
            best, least = model, cost
        elif model == TWO_LINES and cost > least * np.exp(np.log(count) / count):
            break  # the simpler models are special cases of this one, so they cannot win
    return best
