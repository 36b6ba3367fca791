"""Estimates with 95% intervals that treat a participant, not a segment, as the unit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
# With fewer, no interval that was tried holds the truth often enough.
FEWEST_GROUPS = 5
FEWEST_EVENTS = 10
TOO_FEW = (
    f"A figure has no interval where it rests on fewer than {FEWEST_GROUPS} participants or, for "
    f"an area or kappa, {FEWEST_EVENTS} errors: none would be honest."
)

Statistic = Callable[[NDArray[np.float64]], float]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What the data cannot tell is NaN."""

    value: float
    low: float = np.nan
    high: float = np.nan


def critical_t(n_groups: int) -> float:
    """Return the Student multiplier of a 95% interval that rests on so many groups."""
    from scipy.special import stdtrit

    return float(stdtrit(n_groups - 1, (1 + CONFIDENCE) / 2))


def group_bootstrap(
    statistic: Statistic, groups: ArrayLike, seed: int = 0, draws: int = 500, widening: float = 1.0
) -> Estimate:
    """Resample whole groups and return the statistic with a percentile interval.

    `statistic` receives one weight a row: how often the row's group was drawn. Plain percentiles
    are too narrow for a dozen groups, so they are expanded to match a Student interval.
    """
    from scipy.special import ndtr

    value, values, n_groups = _resampled(statistic, groups, seed, draws)
    if not len(values):
        return Estimate(value)
    tail = ndtr(-critical_t(n_groups) * np.sqrt(n_groups / (n_groups - 1)))
    low, high = value + widening * (np.quantile(values, [tail, 1 - tail]) - value)
    return Estimate(value, min(float(low), value), max(float(high), value))


def share_bootstrap(
    statistic: Statistic, groups: ArrayLike, trials: float, seed: int = 0, widening: float = 1.0
) -> Estimate:
    """Like `group_bootstrap`, for a statistic from 0 to 1 that is worth at most so many `trials`.

    Percentiles miss whatever the few groups did not happen to show, and have no width at all at 1.
    So the resamples only say how many trials the statistic is worth, and the interval is Wilson's.
    """
    value, values, n_groups = _resampled(statistic, groups, seed, 500)
    if not len(values) or not trials:
        return Estimate(value)
    variance = values.var() * n_groups / (n_groups - 1)
    return _wilson(value, variance, trials, widening * critical_t(n_groups))


def grouped_rate(hits: ArrayLike, groups: ArrayLike, widening: float = 1.0) -> Estimate:
    """Return the share of hits with a Wilson interval, widened where groups differ."""
    flags = np.asarray(hits, dtype=np.float64)
    if not len(flags):
        return Estimate(np.nan)
    rate = float(flags.mean())
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < FEWEST_GROUPS:
        return Estimate(rate)
    deviations = np.bincount(codes, flags - rate) / len(flags)
    variance = float(deviations @ deviations) * len(names) / (len(names) - 1)
    return _wilson(rate, variance, len(flags), widening * critical_t(len(names)))


def _resampled(
    statistic: Statistic, groups: ArrayLike, seed: int, draws: int
) -> tuple[float, NDArray[np.float64], int]:
    """Return the statistic, its resamples unless they would mislead, and the number of groups."""
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    n_groups, value = len(names), float(statistic(np.ones(len(codes))))
    if n_groups < FEWEST_GROUPS or np.isnan(value):
        return value, np.zeros(0), n_groups
    drawn = np.random.default_rng(seed).multinomial(n_groups, [1 / n_groups] * n_groups, draws)
    values = np.array([statistic(times[codes]) for times in drawn.astype(np.float64)])
    return value, values[~np.isnan(values)], n_groups


def _wilson(rate: float, variance: float, trials: float, multiplier: float) -> Estimate:
    """The number of trials is divided by the design effect, which `variance` shows."""
    spread = rate * (1 - rate)
    size = min(trials, spread / variance) if min(spread, variance) > 1e-12 else trials
    pull = multiplier**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * max(spread, 0) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], [0, rate], [rate, 1])
    return Estimate(rate, float(low), float(high))
