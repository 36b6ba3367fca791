"""Logistic regression with a normal prior on each weight: ordinary, or within groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.swaps import Groups, Swaps

_MOST_STEPS = 100
_SMALLEST_GAIN = 1e-5


@dataclass(frozen=True)
class Fit:
    """Weights, each row's fitted chance of an error, and the weights' precision matrix."""

    weights: Floats
    chance: Floats
    precision: Floats


def logistic(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_logistic(
    features: Floats, labels: Floats, prior_sd: Floats, start: Floats | None = None
) -> Fit:
    """Fit an ordinary logistic regression. The intercept is a feature; labels may be fractions."""

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        log_odds = features @ weights
        chance = logistic(log_odds)
        rooted = features * np.sqrt(chance * (1 - chance))[:, None]
        return labels @ log_odds - np.logaddexp(0, log_odds).sum(), chance, rooted.T @ rooted

    return _newton(evaluate, features, labels, prior_sd, start)


def fit_within_groups(features: Floats, groups: Groups, prior_sd: Floats) -> Fit:
    """Fit a conditional logistic regression to `groups.rows`, of which these are the features.

    Conditioning on each group's total stands in for one intercept a group, which would be too many
    to estimate from so few segments each.
    """

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        swaps = Swaps(groups, features @ weights)
        share, variance = swaps.variances()
        rooted = features - groups.sums(features * share[:, None])[groups.member]
        rooted *= np.sqrt(share * variance)[:, None]
        return swaps.log_likelihood, swaps.chance, rooted.T @ rooted

    return _newton(evaluate, features, groups.labels, prior_sd, None)


def _newton(
    evaluate: Callable[[Floats], tuple[float, Floats, Floats]],
    features: Floats,
    labels: Floats,
    prior_sd: Floats,
    start: Floats | None,
) -> Fit:
    """Climb the log posterior, halving any step that overshoots."""
    penalty = prior_sd**-2.0
    trial = np.zeros(len(penalty)) if start is None else start
    best, step = -np.inf, trial
    for _ in range(_MOST_STEPS):
        log_likelihood, chance, information = evaluate(trial)
        log_posterior = log_likelihood - float(penalty @ trial**2) / 2
        if log_posterior >= best:
            best, fit = log_posterior, Fit(trial, chance, information + np.diag(penalty))
            slope = (labels - chance) @ features - penalty * trial
            step = np.linalg.solve(fit.precision, slope).astype(np.float64)
        else:
            step = step / 2
        if step @ slope < _SMALLEST_GAIN:
            break
        trial = fit.weights + step
    return fit
