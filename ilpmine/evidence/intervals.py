"""Estimates with 95% intervals that treat a participant, not a segment, as the unit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95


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
    statistic: Callable[[NDArray[np.float64]], float],
    groups: ArrayLike,
    seed: int = 0,
    draws: int = 500,
) -> Estimate:
    """Resample whole groups and return the statistic with a percentile interval.

    `statistic` receives one weight a row: how often the row's group was drawn. Plain percentiles
    are too narrow for a dozen groups, so they are expanded to match a Student interval.
    """
    from scipy.special import ndtr

    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    n_groups = len(names)
    value = float(statistic(np.ones(len(codes))))
    if n_groups < 2 or np.isnan(value):
        return Estimate(value)
    drawn = np.random.default_rng(seed).multinomial(n_groups, [1 / n_groups] * n_groups, draws)
    values = np.array([statistic(times[codes]) for times in drawn.astype(np.float64)])
    tail = ndtr(-critical_t(n_groups) * np.sqrt(n_groups / (n_groups - 1)))
    low, high = np.nanquantile(values, [tail, 1 - tail])
    return Estimate(value, min(float(low), value), max(float(high), value))


def grouped_rate(hits: ArrayLike, groups: ArrayLike, widening: float = 1.0) -> Estimate:
    """Return the share of hits with a Wilson interval, widened where groups differ.

    The sample size is divided by the design effect, so the interval
    keeps a sensible width at 0% and 100%, where a bootstrap has none.
    """
    flags = np.asarray(hits, dtype=np.float64)
    if not len(flags):
        return Estimate(np.nan)
    rate = float(flags.mean())
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < 2:
        return Estimate(rate)
    deviations = np.bincount(codes, flags - rate) / len(flags)
    variance = float(deviations @ deviations) * len(names) / (len(names) - 1)
    size = min(len(flags), rate * (1 - rate) / variance) if variance > 0 else len(flags)
    pull = (widening * critical_t(len(names))) ** 2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], [0, rate], [rate, 1])
    return Estimate(rate, float(low), float(high))
