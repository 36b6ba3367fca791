"""Compare a change with the noise that could mimic it.

The evidence is a likelihood ratio on window means. Each rival model gets its own second-order
autoregressive noise, so slow noise is explained as noise; the averaging makes that a fair model
of most noise, whatever it is like from one sample to the next.
"""

import numpy as np

from ilpmine.changes.fits import FLAT, LINE, STEP, TWO_LINES, compiled, fit, moments
from ilpmine.core.types import Floats

#: Differences under this share of the signal's variance are rounding error.
ROUNDING = 1e-16
#: A plain step that is otherwise convincing has to beat a straight line by only this much.
_LEAD_OVER_LINE = 6.0
_TWO_LINES_PRICE = 6.0
_HIGHEST_DEGREE = 20
#: A bend is much like a smooth curve, so it must beat the best of them by this as well.
_LEAD_OVER_CURVE = 7.0


@compiled
def evidence(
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
        if model == STEP and steady - changed > 2 * needed * imbalance:
            break  # A sloping model could only add to a lead that is already ample.
    if trends and steady - changed > needed:
        # However strong against autoregression, a change must also fit better than a smooth curve.
        steady = min(steady, curve_cost(means) + needed - _LEAD_OVER_CURVE)
    return (steady - changed) / imbalance, (steady_white - changed_white) / imbalance


@compiled
def noise_costs(rest: Floats) -> tuple[float, float, float]:
    """Return twice the negative log likelihood as AR(2) noise (by Burg's method) and as white.

    The third result is the correlation of neighbours.
    """
    count = len(rest)
    squares, lagged = rest[0] ** 2 + count * ROUNDING, 0.0
    for k in range(1, count):
        squares += rest[k] ** 2
        lagged += rest[k] * rest[k - 1]
    first = lagged / (squares - (rest[0] ** 2 + rest[count - 1] ** 2) / 2)
    energy, shared = count * ROUNDING, 0.0
    for k in range(2, count):
        forward, backward = rest[k] - first * rest[k - 1], rest[k - 2] - first * rest[k - 1]
        energy += forward**2 + backward**2
        shared += 2 * forward * backward
    unexplained = squares * (1 - first**2) * (1 - (shared / energy) ** 2)
    freedom = max(count - 4, 1)
    cost = freedom * np.log(max(unexplained, count * ROUNDING))
    return cost, freedom * np.log(squares), first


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
def curve_cost(means: Floats) -> float:
    """Return the cost of the best polynomial under white noise, by discrete orthogonal ones.

    Each term pays what it would as a random draw of its own size, so this is smooth noise.
    """
    count, middle = len(means), (len(means) - 1) / 2
    older, term, squares = np.zeros(count), np.full(count, count**-0.5), count * ROUNDING
    for mean in means:
        squares += mean * mean
    least, paid, back = np.inf, 0.0, 0.0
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
