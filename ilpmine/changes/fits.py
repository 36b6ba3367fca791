"""Fit a stretch of samples that is split in two, and compare that with noise that could mimic it.

The evidence is a likelihood ratio on window means. Each rival model gets its own autoregressive
noise, so slow noise is explained as noise; the averaging makes that a fair model of most noise,
whatever it is like from one sample to the next.
"""

from typing import Any

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats

# What a stretch may look like. The first two have no change in them.
FLAT, LINE, STEP, SLOPED_STEP, BEND, TWO_LINES = range(6)

_CHUNK = 128

# Sums may be reordered, so that they compile to vector code.
compiled = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})
#: Differences under this share of the signal's variance are rounding error.
ROUNDING = 1e-16
#: A plain step that is otherwise convincing has to beat a straight line by only this much.
_LEAD_OVER_LINE = 6.0
_TWO_LINES_PRICE = 6.0
_HIGHEST_DEGREE, _HIGHEST_ORDER = 20, 6
#: Noise is smooth if its partial correlation at lag 2 is under this.
_SMOOTH = -0.5
#: A bend is much like a smooth curve, so it must beat the best of them by this as well.
_LEAD_OVER_CURVE = 7.0


@compiled
def running_sums(values: Floats, sums: Floats) -> Floats:
    """Fill in the sum before each value, and after the last. NumPy gets long arrays fastest."""
    sums[0] = total = 0.0
    for position in range(len(values)):
        sums[position + 1] = total = total + values[position]
    return sums


@compiled
def moments(values: Floats) -> tuple[float, float]:
    """Return the sum of the values, and their sum weighted by position."""
    total = weighted = 0.0
    for position in range(len(values)):
        total += values[position]
        weighted += position * values[position]
    return total, weighted


@compiled
def line(size: Any, total: Any, weighted: Any) -> tuple[Any, Any, Any]:
    """Return the mean, slope and explained squares of one line or many, given their `moments`."""
    cross = weighted - total * (size - 1) / 2
    slope = cross / np.maximum(size * (size**2 - 1.0) / 12, 0.5)
    return total / size, slope, slope * cross


@compiled
def fit(
    model: int, size: int, split: int, whole: tuple[float, float], before: tuple[float, float]
) -> tuple[float, float, float, float, float]:
    """Fit a model, given the `moments` of the whole stretch and of the part before the split.

    Returns the sum of squares explained beyond `FLAT`, then the mean and slope of either side.
    """
    n_left, n_right = float(split), float(size - split)
    left, right = before[0] / n_left, (whole[0] - before[0]) / n_right
    cross_left = before[1] - before[0] * (n_left - 1) / 2
    cross_right = whole[1] - before[1] - (whole[0] - before[0]) * (n_left + size - 1) / 2
    span_left, span_right = n_left * (n_left**2 - 1) / 12, n_right * (n_right**2 - 1) / 12
    if model <= LINE:
        mean, slope, gain = line(size, *whole) if model == LINE else (whole[0] / size, 0.0, 0.0)
        return gain, mean - slope * n_right / 2, slope, mean + slope * n_left / 2, slope
    gain = (right - left) ** 2 * n_left * n_right / size
    if model <= SLOPED_STEP:
        span = span_left + span_right
        slope = (cross_left + cross_right) / span if model == SLOPED_STEP else 0.0
        return gain + slope**2 * span, left, slope, right, slope
    slope_left, slope_right = cross_left / span_left, cross_right / span_right
    gain += slope_left * cross_left + slope_right * cross_right
    if model == BEND:
        # Pull the two lines together until they meet at the first sample after the split.
        arm_left, arm_right = (n_left + 1) / 2, (n_right - 1) / 2
        gap = right - slope_right * arm_right - left - slope_left * arm_left
        pull = gap / (
            1 / n_left + 1 / n_right + arm_left**2 / span_left + arm_right**2 / span_right
        )
        gain -= pull * gap
        left, right = left + pull / n_left, right - pull / n_right
        slope_left += pull * arm_left / span_left
        slope_right += pull * arm_right / span_right
    return gain, left, slope_left, right, slope_right


@compiled
def best_step(sums: Floats, shortest: int) -> tuple[int, float]:
    """Return `best_split` for a `STEP`, from the running sums at a stretch's size + 1 edges."""
    size = len(sums) - 1
    mean = (sums[size] - sums[0]) / size
    best, best_gain, gains = shortest, -1.0, np.empty(_CHUNK)
    for first in range(shortest, size - shortest + 1, _CHUNK):
        chunk, better = sums[first : min(first + _CHUNK, size - shortest + 1)], 0
        for k in range(len(chunk)):  # This loop has no branch, so it compiles to vector code.
            split = float(np.int32(first + k))
            gains[k] = (chunk[k] - sums[0] - split * mean) ** 2 / (split * (size - split))
            better += gains[k] > best_gain
        for k in range(len(chunk) if better else 0):
            if gains[k] > best_gain:
                best, best_gain = first + k, gains[k]
    return best, best_gain * size


@compiled
def best_split(values: Floats, model: int, shortest: int) -> tuple[int, float]:
    """Return the split at which any model explains most, and how much it explains."""
    whole, (total, weighted) = moments(values), moments(values[:shortest])
    best, best_gain = shortest, -np.inf
    for split in range(shortest, len(values) - shortest + 1):
        gain = fit(model, len(values), split, whole, (total, weighted))[0]
        if gain > best_gain:
            best, best_gain = split, gain
        total += values[split]
        weighted += split * values[split]
    return best, best_gain


@compiled
def evidence(means: Floats, split: int, trends: bool, needed: float) -> tuple[float, float]:
    """Return the lead of the best model with a change over the best without one.

    The first result assumes autoregressive noise, the second white noise.
    """
    whole, before, rest = moments(means), moments(means[:split]), np.empty(len(means))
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
        if model == STEP and steady - changed > 2 * needed * imbalance:
            break  # Neither a slope nor a curve could undo so ample a lead.
    if model == TWO_LINES and steady - changed > needed:
        # However strong against autoregression, a change must also fit better than a smooth curve.
        steady = min(steady, _curve_cost(means) + needed - _LEAD_OVER_CURVE)
    return (steady - changed) / imbalance, (steady_white - changed_white) / imbalance


@compiled
def noise_costs(rest: Floats) -> tuple[float, float, float]:
    """Return twice the negative log likelihood as autoregressive noise, and as white.

    Burg's method goes past order 2 only for smooth noise. The correlation of neighbours comes last.
    """
    count, forward, backward = len(rest), rest.copy(), rest.copy()
    squares = (rest * rest).sum() + count * ROUNDING
    unexplained, memory = squares, 0.0
    for order in range(1, max(2, min(count // 8, _HIGHEST_ORDER)) + 1):
        later, energy, shared = forward[order:], count * ROUNDING, 0.0
        for k in range(len(later)):
            energy += later[k] ** 2 + backward[k] ** 2
            shared += 2 * later[k] * backward[k]
        mirror = shared / energy
        unexplained, memory = unexplained * (1 - mirror**2), mirror if order == 1 else memory
        if order == 2 and mirror > _SMOOTH:
            break
        for k in range(len(later)):
            later[k], backward[k] = later[k] - mirror * backward[k], backward[k] - mirror * later[k]
    freedom = max(count - 4, 1)
    return freedom * np.log(max(unexplained, count * ROUNDING)), freedom * np.log(squares), memory


@compiled
def _imbalance(rest: Floats, split: int, memory: float) -> float:
    """Return by how much pooling the sides understates the noise, as in Welch's t-test."""
    count, left, right = len(rest), ROUNDING, ROUNDING
    for k in range(1, split):
        left += (rest[k] - memory * rest[k - 1]) ** 2 / (split - 1)
    for k in range(split + 1, count):
        right += (rest[k] - memory * rest[k - 1]) ** 2 / (count - split - 1)
    share = split / count
    return max(1.0, ((1 - share) * left + share * right) / (share * left + (1 - share) * right))


@compiled
def _curve_cost(means: Floats) -> float:
    """Return the cost of the best polynomial under white noise, by discrete orthogonal ones.

    Each term pays what it would as a random draw of its own size, so this is smooth noise.
    """
    count, middle = len(means), (len(means) - 1) / 2
    older, term = np.zeros(count), np.full(count, count**-0.5)
    squares, least, paid, back = (means * means).sum() + count * ROUNDING, np.inf, 0.0, 0.0
    for degree in range(1, min(count // 4, _HIGHEST_DEGREE) + 1):
        norm, along = degree / 2 * np.sqrt((count**2 - degree**2) / (4.0 * degree**2 - 1)), 0.0
        for k in range(count):
            older[k], term[k] = term[k], ((k - middle) * term[k] - back * older[k]) / norm
            along += term[k] * means[k]
        squares, back = max(squares - along**2, count * ROUNDING), norm
        paid += np.log(along**2 + squares / count)
        price = paid - degree * (np.log(squares / count) - 1)
        least = min(least, max(count - 4, 1) * np.log(squares) + price)
    return least
