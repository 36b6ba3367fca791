"""Place one change between its neighbours, and weigh the evidence for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ilpmine.changes.fits import (
    BEND,
    LINE,
    SLOPED_STEP,
    STEP,
    TWO_LINES,
    best_split,
    best_step,
    compiled,
    fit,
    moments,
)
from ilpmine.changes.noise import ROUNDING, evidence
from ilpmine.core.types import Floats, Ints

# What a change is measured against: noise of any memory, white noise, or nothing (its size).
ANY_NOISE, WHITE_NOISE, SIZE = range(3)

# numba would compile `fit` anew for a plain constant.
_LINE: Any = np.int64(LINE)
_STEP: Any = np.int64(STEP)
_NO_TRENDS: Any = np.bool_(False)

_MEANS = 128
_MEANS_ON_SHORT_SIDE = 6
_NEAR_VIEW = 20
_SECOND_TRY_PRICE = 4.0
_PLATEAU_VALUES = 3
_POOLED_NEEDED = 9.0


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


def weigh(
    values: Floats, sums: Floats, starts: Ints, stops: Ints, test: Criterion
) -> tuple[Ints, Floats, Ints]:
    """Find the best change in each stretch: its place, its strength (1 just passes), its model.

    Every stretch must hold two regimes. Each stage compiles only when a test first needs it.
    """
    splits, gains = np.empty_like(starts), np.empty(len(starts))
    models = np.full(len(starts), STEP)
    _place_steps(sums, starts, stops, test.shortest, splits, gains)
    if test.trends:
        _place_trends(values, sums, starts, stops, test.shortest, splits, gains, models)
    if test.against == SIZE:
        return starts + splits, gains / test.threshold, models
    # A change between long regimes has fewer places to turn up by chance than one between short.
    needed = test.threshold - 2 * np.log(splits * (1 - splits / (stops - starts)))
    leads = _leads(sums, starts, stops, splits, models, needed, test.trends, test.against)
    return starts + splits, leads / needed, models


@compiled
def _place_steps(
    sums: Floats, starts: Ints, stops: Ints, shortest: int, splits: Ints, gains: Floats
) -> None:
    for i in range(len(starts)):
        splits[i], gains[i] = best_step(sums[starts[i] : stops[i] + 1], shortest)


@compiled
def _place_trends(
    values: Floats,
    sums: Floats,
    starts: Ints,
    stops: Ints,
    shortest: int,
    splits: Ints,
    gains: Floats,
    models: Ints,
) -> None:
    """Replace the steps where a sloping model fits better, and count gains from a straight line."""
    means = np.empty(2 * _MEANS + 1)
    for i in range(len(starts)):
        stretch = values[starts[i] : stops[i]]
        models[i] = _likeliest_model(sums[starts[i] : stops[i] + 1], splits[i], shortest, means)
        if models[i] != STEP:
            splits[i], gains[i] = best_split(stretch, models[i], shortest)
        if models[i] == TWO_LINES:
            models[i] = _larger_part(stretch, splits[i])
        whole = moments(stretch)
        gains[i] -= fit(_LINE, len(stretch), splits[i], whole, whole)[0]


@compiled
def _leads(
    sums: Floats,
    starts: Ints,
    stops: Ints,
    splits: Ints,
    models: Ints,
    needed: Floats,
    trends: bool,
    against: int,
) -> Floats:
    """Return the lead of each change over noise. A change that fails may move, in place."""
    leads, means, work = np.empty(len(starts)), np.empty(2 * _MEANS + 1), np.empty(2 * _MEANS + 1)
    for i in range(len(starts)):
        edges, split = sums[starts[i] : stops[i] + 1], splits[i]
        leads[i] = _lead(edges, split, trends, against, needed[i], means, work)
        if leads[i] < needed[i] and trends and against == ANY_NOISE:
            # On a drifting signal, least squares can overlook even a huge jump.
            jump = _lone_jump(edges)
            if jump > 0 and jump != split:
                lead = _lead(edges, jump, trends, against, needed[i], means, work)
                if lead - _SECOND_TRY_PRICE > needed[i]:
                    leads[i], splits[i], models[i] = lead - _SECOND_TRY_PRICE, jump, STEP
                    continue
            step = (
                split
                if models[i] == STEP
                else best_step(edges, min(split, len(edges) - 1 - split, _NEAR_VIEW))[0]
            )
            lead = _plateau_lead(edges, step)
            if lead > needed[i]:
                leads[i], splits[i], models[i] = lead, step, STEP
    return leads


@compiled
def pooled_lead(sums: Floats, split: int) -> float:
    """Add up the leads of one step over independent series, given as rows of running sums."""
    total, means, work = 0.0, np.empty(2 * _MEANS + 1), np.empty(2 * _MEANS + 1)
    for edges in sums:
        count, left = _average(edges, split, means)
        # A straight line is cheap here, or a slight drift in every series would add up to a step.
        total += min(evidence(means[:count], left, _NO_TRENDS, _POOLED_NEEDED, work[:count]))
    return total


@compiled
def _plateau_lead(edges: Floats, split: int) -> float:
    """Weigh a gradual step, which autoregression would follow, by the flatness of its two sides.

    Whatever their length, the sides count as only a few independent values.
    """
    near = min(split, len(edges) - 1 - split)
    if near < 2 * _NEAR_VIEW:
        return 0.0
    size, difference, variance = near // 2, 0.0, ROUNDING
    for start in (split - near // 3 - size, split + near // 3):
        mean, squares = (edges[start + size] - edges[start]) / size, 0.0
        for k in range(start, start + size):
            squares += (edges[k + 1] - edges[k] - mean) ** 2
        difference, variance = mean - difference, max(variance, squares / size)
    return _PLATEAU_VALUES * np.log1p(difference**2 / (4 * variance))


@compiled
def _lone_jump(edges: Floats) -> int:
    """Return where one step between neighbouring samples dwarfs all the others, or else 0."""
    place, largest, second = 0, 0.0, 0.0
    for k in range(_NEAR_VIEW, len(edges) - _NEAR_VIEW):
        step = abs(edges[k + 1] - 2 * edges[k] + edges[k - 1])
        if step > largest:
            place, largest, second = k, step, largest
        elif step > second:
            second = step
    return place if largest > 2 * second else 0


@compiled
def _lead(
    edges: Floats,
    split: int,
    trends: bool,
    against: int,
    needed: float,
    means: Floats,
    work: Floats,
) -> float:
    count, left = _average(edges, split, means)
    lead, white_lead = evidence(means[:count], left, trends, needed, work[:count])
    # Autoregression predicts a clean wave so well that any trifle would stand out against it.
    return min(lead, 2 * white_lead) if against == ANY_NOISE else white_lead


@compiled
def _larger_part(stretch: Floats, split: int) -> int:
    """Name a change of both level and trend after the one that explains more."""
    whole, before = moments(stretch), moments(stretch[:split])
    best, most = SLOPED_STEP, -np.inf
    for model in range(SLOPED_STEP, BEND + 1):
        gain = fit(model, len(stretch), split, whole, before)[0]
        if gain > most:
            best, most = model, gain
    return best


@compiled
def _average(edges: Floats, split: int, means: Floats) -> tuple[int, int]:
    """Fill in centred window means outward from the split; return how many, and how many left."""
    size = len(edges) - 1
    width = max(1, min(-(-size // _MEANS), min(split, size - split) // _MEANS_ON_SHORT_SIDE))
    left = min(split // width, _MEANS)
    count = left + min((size - split) // width, _MEANS)
    first = split - left * width
    centre = (edges[first + count * width] - edges[first]) / count
    for k in range(count):
        means[k] = (edges[first + (k + 1) * width] - edges[first + k * width] - centre) / width
    return count, left


@compiled
def _likeliest_model(edges: Floats, step: int, shortest: int, means: Floats) -> int:
    """Choose, on window means, the model by which to place the change."""
    size = len(edges) - 1
    if min(step, size - step) * _MEANS < 2 * size:
        return STEP
    count, left = _average(edges, step, means)
    coarse, squares = means[:count], count * ROUNDING
    for mean in coarse:
        squares += mean * mean
    gain = fit(_STEP, count, left, moments(coarse), moments(coarse[:left]))[0]
    best, least = STEP, max(squares - gain, count * ROUNDING)
    for model in range(TWO_LINES, STEP, -1):
        gain = best_split(coarse, model, min(shortest, count // 2))[1]
        price = np.log(count) * (2 if model == TWO_LINES else 1) + 2
        cost = max(squares - gain, count * ROUNDING) * np.exp(price / count)
        if cost < least:
            best, least = model, cost
        elif model == TWO_LINES and cost > least * np.exp(np.log(count) / count):
            break  # the simpler models are special cases of this one, so they cannot win
    return best
