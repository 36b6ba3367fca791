"""From log likelihoods to numbers that can be compared across models."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints

_KNOTS_PER_SIDE = 64


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """The paper's map from log likelihood to 0..1, with the equal-error threshold at 0.5.

    The lower half is the cumulative histogram of the log likelihoods under the threshold and the
    upper half that of those over it.
    """

    log_likelihoods: Floats
    scores: Floats

    def __post_init__(self) -> None:
        if self.log_likelihoods.shape != self.scores.shape:
            raise ValueError("a score map's arrays disagree in shape")

    @classmethod
    def fit(cls, log_likelihoods: Floats, is_member: Bools) -> Self:
        """Learn the map from windows inside and outside the situation."""
        threshold = equal_error_threshold(log_likelihoods, is_member)
        levels = np.linspace(0, 1, _KNOTS_PER_SIDE, endpoint=False)
        below = log_likelihoods[log_likelihoods < threshold]
        above = log_likelihoods[log_likelihoods > threshold]
        lower = np.quantile(below if len(below) else [threshold - 1], levels)
        upper = np.quantile(above if len(above) else [threshold + 1], 1 - levels[::-1])
        knots = np.concatenate([lower, [threshold], upper])
        distinct, which = np.unique(knots, return_inverse=True)
        scores = np.bincount(which, np.linspace(0, 1, len(knots))) / np.bincount(which)
        return cls(distinct, scores)

    def __call__(self, log_likelihoods: Floats) -> Floats:
        """The score of each log likelihood."""
        return np.interp(log_likelihoods, self.log_likelihoods, self.scores)


def equal_error_threshold(values: Floats, is_member: Bools) -> float:
    """The threshold at which members are rejected as often as the others are accepted.

    Where a wide gap parts the two, any point in it will do. One near the members is taken, so
    that a situation which nobody labelled is not accepted just for being less strange.
    """
    inside, outside = np.sort(values[is_member]), np.sort(values[~is_member])
    distinct = np.unique(values)
    cuts = (distinct[:-1] + distinct[1:]) / 2 if len(distinct) > 1 else distinct
    rejected = np.searchsorted(inside, cuts) / len(inside)
    accepted = 1 - np.searchsorted(outside, cuts) / len(outside)
    threshold = cuts[np.argmin(np.abs(rejected - accepted))]
    just_below = inside[0] - (np.median(inside) - inside[0])
    return float(max(threshold, just_below) if just_below < inside[0] else threshold)


def log_posteriors(log_likelihoods: Floats, temperature: float) -> Floats:
    """Log probability of each model (last axis) given a window, with equal priors."""
    tempered = (log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)) / temperature
    return tempered - np.log(np.exp(tempered).sum(axis=1, keepdims=True))


def fit_temperature(log_likelihoods: Floats, labels: Ints, length: int) -> float:
    """The divisor that makes posteriors best predict held-out labels.

    Neighbouring frames are far from independent, so raw likelihoods are overconfident. The
    search starts where a window of `length` frames counts as two independent ones.
    """
    temperatures = length / 2 * 2 ** np.arange(0, 6, 0.25)
    rows = np.arange(len(labels))
    fits = [
        # The floor keeps a few mislabelled windows from deciding the matter.
        np.logaddexp(log_posteriors(log_likelihoods, temperature)[rows, labels], np.log(1e-3)).sum()
        for temperature in temperatures
    ]
    return float(temperatures[np.argmax(fits)])
