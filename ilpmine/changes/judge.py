"""Place one change between its neighbours, and weigh the evidence for it.

The evidence is a likelihood ratio on window means. Each rival model gets its own second-order
autoregressive noise, so slow noise is explained as noise; the averaging makes that a fair model
of most noise, whatever it is like from one sample to the next.
"""

import numpy as np

from ilpmine.changes.fits import (
    BEND,
    FLAT,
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
from ilpmine.core.types import Floats, Ints

# What a change is measured against: noise of any memory, white noise, or nothing (its size).
ANY_NOISE, WHITE_NOISE, SIZE = range(3)

_MEANS = 128
_MEANS_ON_SHORT_SIDE = 6
#: Differences under this share of the signal's variance are rounding error.
_ROUNDING = 1e-16
#: A plain step that is otherwise convincing has to beat a straight line by only this much.
_LEAD_OVER_LINE = 6.0
_TWO_LINES_PRICE = 6.0


@compiled
def judge(
    values: Floats,
    sums: Floats,
    starts: Ints,
    stops: Ints,
    shortest: int,
    trends: bool,
    threshold: float,
    against: int,
) -> tuple[Ints, Floats, Ints]:
    """Find the best change in each stretch: its place, its strength (1 just passes), its model.

    `threshold` is for the likelihood ratio or, against `SIZE`, for the sum of squares explained.
    """
    places, models = starts.copy(), starts.copy()
    strengths = np.empty(len(starts))
    means, work = np.empty(2 * _MEANS + 1), np.empty(2 * _MEANS + 1)
    for i in range(len(starts)):
        size, strengths[i] = stops[i] - starts[i], -np.inf
        if size < 2 * shortest:
            continue
        stretch, edges = values[starts[i] : stops[i]], sums[starts[i] : stops[i] + 1]
        split, models[i] = best_step(edges, shortest), STEP
        if trends:
            models[i] = _likeliest_model(edges, split, shortest, means)
        if models[i] != STEP:
            split = best_split(stretch, models[i], shortest)[0]
        places[i] = starts[i] + split
        if against == SIZE:
            whole, before = moments(stretch), moments(stretch[:split])
            gain = fit(models[i], size, split, whole, before)[0]
            rival = fit(np.int64(LINE), size, split, whole, before)[0] if trends else 0.0
            strengths[i] = (gain - rival) / threshold
        else:
            # A long change has fewer places to turn up by chance than a short one.
            needed = threshold - 2 * np.log(split * (size - split) / size)
            count, left = _average(edges, split, means)
            lead, white_lead = _evidence(means[:count], left, trends, needed, work[:count])
            strengths[i] = (
                min(lead, 2 * white_lead) if against == ANY_NOISE else white_lead
            ) / needed
        if models[i] == TWO_LINES:
            models[i] = _larger_part(stretch, split)
    return places, strengths, models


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
    coarse, squares = means[:count], count * _ROUNDING
    for mean in coarse:
        squares += mean * mean
    gain = fit(np.int64(STEP), count, left, moments(coarse), moments(coarse[:left]))[0]
    best, least = STEP, max(squares - gain, count * _ROUNDING)
    for model in range(TWO_LINES, STEP, -1):
        gain = best_split(coarse, model, min(shortest, count // 2))[1]
        price = np.log(count) * (2 if model == TWO_LINES else 1) + 2
        cost = max(squares - gain, count * _ROUNDING) * np.exp(price / count)
        if cost < least:
            best, least = model, cost
        elif model == TWO_LINES and cost > least * np.exp(np.log(count) / count):
            break  # the simpler models are special cases of this one, so they cannot win
    return best


@compiled
def _evidence(
    means: Floats, split: int, trends: bool, needed: float, rest: Floats
) -> tuple[float, float]:
    """Return the lead of the best model with a change over the best without one.

    The first result assumes autoregressive noise, the second white noise.
    """
    whole, before = moments(means), moments(means[:split])
    slope_price = needed - _LEAD_OVER_LINE
    steady = steady_white = changed = changed_white = np.inf
    imbalance = 1.0
    for model in range(FLAT, (TWO_LINES if trends else STEP) + 1):
        _, left, slope_left, right, slope_right = fit(model, len(means), split, whole, before)
        for k in range(split):
            rest[k] = means[k] - left - slope_left * (k - (split - 1) / 2)
        for k in range(split, len(means)):
            rest[k] = means[k] - right - slope_right * (k - (split + len(means) - 1) / 2)
        price = 0.0 if model in (FLAT, STEP) else slope_price
        price += _TWO_LINES_PRICE if model == TWO_LINES else 0.0
        cost, white, memory = noise_costs(rest)
        if model <= LINE:
            steady, steady_white = min(steady, cost + price), min(steady_white, white + price)
        else:
            changed_white = min(changed_white, white + price)
            if cost + price < changed:
                changed, imbalance = cost + price, _imbalance(rest, split, memory)
        if model == LINE and trends:
            # A smooth curve is no change either, if it fits as well as a corner does.
            _remove_curve(rest)
            cost, white, _ = noise_costs(rest)
            steady = min(steady, cost + price + needed)
    return (steady - changed) / imbalance, (steady_white - changed_white) / imbalance


@compiled
def noise_costs(rest: Floats) -> tuple[float, float, float]:
    """Return twice the negative log likelihood as AR(2) noise (by Burg's method) and as white.

    The third result is the correlation of neighbours.
    """
    count = len(rest)
    squares, lagged = rest[0] ** 2 + count * _ROUNDING, 0.0
    for k in range(1, count):
        squares += rest[k] ** 2
        lagged += rest[k] * rest[k - 1]
    first = lagged / (squares - (rest[0] ** 2 + rest[count - 1] ** 2) / 2)
    energy, shared = count * _ROUNDING, 0.0
    for k in range(2, count):
        forward, backward = rest[k] - first * rest[k - 1], rest[k - 2] - first * rest[k - 1]
        energy += forward**2 + backward**2
        shared += 2 * forward * backward
    unexplained = squares * (1 - first**2) * (1 - (shared / energy) ** 2)
    freedom = max(count - 4, 1)
    cost = freedom * np.log(max(unexplained, count * _ROUNDING))
    return cost, freedom * np.log(squares), first


@compiled
def _imbalance(rest: Floats, split: int, memory: float) -> float:
    """Return by how much pooling the sides understates the noise, as in Welch's t-test."""
    count, left, right = len(rest), _ROUNDING, _ROUNDING
    for k in range(1, split):
        left += (rest[k] - memory * rest[k - 1]) ** 2 / (split - 1)
    for k in range(split + 1, count):
        right += (rest[k] - memory * rest[k - 1]) ** 2 / (count - split - 1)
    share = split / count
    return max(1.0, ((1 - share) * left + share * right) / (share * left + (1 - share) * right))


@compiled
def _remove_curve(rest: Floats) -> None:
    """Subtract the quadratic and cubic parts, by discrete orthogonal polynomials."""
    count = len(rest)
    for degree in range(2, 4):
        offset = (count**2 - 1) / 12 if degree == 2 else (3 * count**2 - 7) / 20
        along = norm = 0.0
        for k in range(count):
            u = k - (count - 1) / 2
            term = (u * u - offset) * (u if degree == 3 else 1.0)
            along += term * rest[k]
            norm += term * term
        for k in range(count):
            u = k - (count - 1) / 2
            rest[k] -= along / norm * (u * u - offset) * (u if degree == 3 else 1.0)
