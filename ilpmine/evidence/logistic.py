"""Logistic regression with a normal prior on each weight: ordinary, or within groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotrs, dtrtri

from ilpmine.core.types import Floats
from ilpmine.evidence.kernels import centre_within
from ilpmine.evidence.swaps import Groups, Swaps

_MOST_STEPS = 100
_SMALLEST_GAIN = 1e-5
_CLOSE_ENOUGH = 1e-3
# Keeps the step finite for a stretch whose errors the groups already settle.
_DAMPING = 1e-4
_LONGEST_STEP = 4.0


@dataclass(frozen=True)
class Fit:
    """Weights, each row's fitted chance of an error, and the weights' precision matrix."""

    weights: Floats
    chance: Floats
    precision: Floats

    @cached_property
    def root(self) -> Floats:
        """The precision's lower Cholesky factor."""
        return _root(self.precision)

    @cached_property
    def whitener(self) -> Floats:
        """The inverse of `root`: `whitener.T @ whitener` is the weights' covariance."""
        return _inverse(self.root)


def _root(precision: Floats) -> Floats:
    return np.asarray(cholesky(precision.T, lower=True, check_finite=False))


def _inverse(root: Floats) -> Floats:
    return np.asarray(dtrtri(root, lower=True)[0]) if len(root) else root


def _solved(root: Floats, slope: Floats) -> Floats:
    return np.asarray(dpotrs(root, slope, lower=True)[0]) if len(root) else slope


def logistic(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_logistic(
    features: Floats, labels: Floats, prior_sd: Floats, start: Floats | None = None
) -> Fit:
    """Fit an ordinary logistic regression. The intercept is a feature; labels may be fractions.

    It climbs the log posterior, halving any step that overshoots.
    """
    penalty = prior_sd**-2.0
    trial = np.zeros(len(penalty)) if start is None else start
    best, step = -np.inf, trial
    rough = features.astype(np.float32)  # The curvature only steers, and is most of the work.
    for _ in range(_MOST_STEPS):
        log_odds = features @ trial
        height = labels @ log_odds - np.logaddexp(0, log_odds).sum() - penalty @ trial**2 / 2
        if height >= best:
            chance = logistic(log_odds)
            rooted = rough * np.sqrt(chance * (1 - chance)).astype(np.float32)[:, None]
            best, fit = height, Fit(trial, chance, rooted.T @ rooted + np.diag(penalty))
            slope = (labels - chance) @ features - penalty * trial
            step = _solved(fit.root, slope)
        else:
            step = step / 2
        if step @ slope < _SMALLEST_GAIN:
            break
        trial = fit.weights + step
    return fit


class Curvature:
    """The conditional likelihood of some swaps as weighted least squares.

    `features` have lost their means within the groups, and within the crossed groups too.
    """

    def __init__(self, swaps: Swaps, features: Floats, prior_sd: Floats) -> None:
        self._groups, (self._share, self._variance) = swaps.groups, swaps.variances()
        self.weight = self._share * self._variance
        self._solve_crossed = None if swaps.groups.crossed is None else self._crossed_solver()
        self.features = self._centred(features)
        if self._solve_crossed:
            self.features -= self._crossed_fit(self.features * self.weight[:, None])
        rooted = self.features * np.sqrt(self.weight)[:, None]
        self.precision = rooted.T @ rooted + np.diag(prior_sd**-2.0)
        self._root = _root(self.precision)

    def step(self, residual: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """Return Newton's step in the weights and in each row's log odds.

        `pull` is the slope in the weights that does not come from the residuals.
        """
        weights = _solved(self._root, residual @ self.features + pull)
        log_odds = self.features @ weights
        if self._solve_crossed:
            balanced = residual - self._share * self._groups.sums(residual)[self._groups.member]
            log_odds += self._crossed_fit(balanced[:, None])[:, 0]
        scale = _LONGEST_STEP / np.abs(log_odds).max(initial=_LONGEST_STEP)
        return scale * weights, scale * log_odds

    def whitened(self) -> Floats:
        """Return the features in units of what the fit knows about them."""
        return self.features @ _inverse(self._root).T

    def leverage(self) -> Floats:
        """Return how far each row draws the fit to itself."""
        freedom = 1 - self._groups.sums(self._share**2)[self._groups.member]
        return self.weight * (self.whitened() ** 2).sum(axis=1) / np.maximum(freedom, 0.5)

    def _centred(self, values: Floats) -> Floats:
        values, mean = np.ascontiguousarray(values), np.empty(values.shape[1])
        centre_within(values, self._share, self._groups.bounds, mean, out := np.empty_like(values))
        return out

    def _crossed_fit(self, weighted: Floats) -> Floats:
        assert self._solve_crossed
        return self._centred(self._solve_crossed(weighted)[self._groups.crossed])

    def _crossed_solver(self) -> Callable[[Floats], Floats] | None:
        """There is an intercept for every crossed group, but few of them share any group."""
        from scipy.sparse import csc_array, diags_array
        from scipy.sparse.linalg import splu

        groups, rows = self._groups, np.arange(len(self.weight))
        if not len(rows):
            return None
        member = csc_array((np.ones(len(rows)), (groups.crossed, rows)))
        shared = csc_array((self._share * np.sqrt(self._variance), (groups.member, groups.crossed)))
        information = diags_array(member @ self.weight + _DAMPING) - shared.T @ shared
        factors = splu(information.tocsc())
        return lambda values: factors.solve(member @ values)


class GroupedFit(NamedTuple):
    """A conditional logistic regression's weights, its rows' log odds, and their swaps."""

    weights: Floats
    log_odds: Floats
    swaps: Swaps


def fit_within_groups(
    features: Floats,
    groups: Groups,
    prior_sd: Floats,
    bias: Floats | None = None,
    start: Floats | None = None,
) -> GroupedFit:
    """Fit a conditional logistic regression to `groups.rows`, of which these are the features.

    Conditioning on each group's total stands in for one intercept a group, which would be too many
    to estimate from so few segments each. Crossed groups do get an intercept each, with no prior.
    """
    penalty, bias = prior_sd**-2.0, np.zeros(len(prior_sd)) if bias is None else bias

    def height(fit: GroupedFit) -> float:
        return fit.swaps.log_likelihood + float((bias - penalty * fit.weights / 2) @ fit.weights)

    weights = np.zeros(len(penalty)) if start is None else start
    fit = GroupedFit(weights, log_odds := features @ weights, Swaps(groups, log_odds))
    for _ in range(_MOST_STEPS):
        residual, pull = groups.labels - fit.swaps.chance, bias - penalty * fit.weights
        curvature = Curvature(fit.swaps, features, prior_sd)
        step, shift = curvature.step(residual, pull)
        while (gain := residual @ shift + pull @ step) > _CLOSE_ENOUGH:
            log_odds = fit.log_odds + shift
            trial = GroupedFit(fit.weights + step, log_odds, Swaps(groups, log_odds))
            if height(trial) > height(fit):
                break
            step, shift = step / 2, shift / 2
        if gain <= _CLOSE_ENOUGH:
            fit.swaps.spent = curvature.whitened() * curvature.weight[:, None]
            break
        fit = trial
    return fit
