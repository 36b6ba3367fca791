"""Predict the outcome from covariates and the rates of a few weighted rules.

As for errors, a steadier model that is too large to read is fitted first: a ridge regression on
every one-condition rule. The few rules are those that best reproduce it.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.model import single_conditions
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.variables import orthonormal, standardised

# Prior standard deviations of standardised weights, as multiples of the unexplained spread.
LONG_RULE_SD = 1.0
COPYING_SD = 0.7
# The data choose among these: for each covariate, and for the sum of all one-condition rules.
COVARIATE_SDS = (0.15, 0.5, 1.5)
POOLED_SDS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)

SHORTLIST = 100
# The best of n rules gains about log(n) in log likelihood by luck alone, and more among few people.
LUCK = 1.5
MOST_LONG_RULES = 3
# A further rule must copy this share of what the large model adds to the covariates.
LEAST_COPIED = 0.01


@dataclass(frozen=True, eq=False)
class PersonRegression:
    """Weights as (features, outputs). A prediction is the distance from the training mean.

    Without the mean, the score of someone who was left out does not fall because they were.
    """

    centre: Floats
    lowest: Floats
    highest: Floats
    weights: Floats

    @classmethod
    def fit(cls, features: Floats, targets: Floats, prior_sd: float | None = None) -> Self:
        """Fit a ridge regression, by default with the likeliest prior for standardised weights."""
        scaled, spread = standardised(features), features.std(axis=0)
        centred, nothing = targets - targets.mean(axis=0), np.zeros((len(targets), 1))
        prior_sd = prior_sd or max(
            (0.0, *COVARIATE_SDS), key=lambda sd: _Ridge(sd * scaled, centred).evidence(nothing)[0]
        )
        scaled = scaled * prior_sd
        weights = np.linalg.solve(scaled.T @ scaled + np.eye(scaled.shape[1]), scaled.T @ targets)
        weights *= np.divide(prior_sd, spread, np.zeros_like(spread), where=spread > 0)[:, None]
        room: list[Floats] = [features.min(axis=0) - spread, features.max(axis=0) + spread]
        return cls(features.mean(axis=0), room[0], room[1], weights.astype(float))

    def predict(self, features: Floats) -> Floats:
        """Return (people, outputs). Features are held near the range that training saw."""
        return (np.clip(features, self.lowest, self.highest) - self.centre) @ self.weights


class PeopleModel(NamedTuple):
    """A regression on the covariates and then the root of each rule's rate, by its position."""

    positions: list[int]
    regression: PersonRegression

    def predict(self, covariates: Floats, shares: Floats) -> Floats:
        """Score people from their covariates and their rates, given as (people, rules)."""
        return self.regression.predict(np.c_[covariates, np.sqrt(shares)])


def fit_people_model(
    rates: PersonRates, targets: Floats, covariates: Floats, max_rules: int
) -> PeopleModel:
    """Fit (people, outputs) `targets`."""
    centred, base = targets - targets.mean(axis=0), standardised(covariates)
    singles = _single_conditions(rates)
    shortlist = _shortlist(rates, centred, covariates)
    cost = LUCK * np.log(rates.as_short[shortlist])
    fitted, added = _large_model(
        centred, base, _features(rates, singles), _features(rates, shortlist), cost
    )
    pool = np.union1d(singles, shortlist[added])
    positions = pool[_copy(fitted, base, _features(rates, pool), max_rules)].tolist()
    if not positions:
        return PeopleModel([], PersonRegression.fit(covariates, targets))
    features = np.c_[covariates, np.sqrt(rates.shares(positions)).T]
    return PeopleModel(positions, PersonRegression.fit(features, fitted, COPYING_SD))


def _features(rates: PersonRates, positions: Ints) -> Floats:
    """The root evens out the spread of rare and common rules."""
    return standardised(np.sqrt(rates.shares(positions), dtype=float).T)


def _single_conditions(rates: PersonRates) -> Ints:
    sizes = np.diff(rates.coverage.indptr)[rates.rules]
    return np.sort(single_conditions(sizes, rates.lengths, rates.coverage.n_examples))


def _shortlist(rates: PersonRates, targets: Floats, covariates: Floats) -> Ints:
    """The rules that go best with what the covariates leave, for their length."""
    basis, n_people = orthonormal(covariates), len(targets)
    left = targets - basis @ (basis.T @ targets)
    directions = np.c_[basis, left / (np.linalg.norm(left) + 1e-12)].astype(np.float32)
    explained = np.zeros(len(rates))
    for block in rates.blocks():
        shares = rates.shares(block)
        parts, total = np.square(np.sqrt(shares) @ directions), shares.sum(axis=1)
        unexplained = total - parts[:, : basis.shape[1]].sum(axis=1)
        explained[block] = parts[:, basis.shape[1] :].sum(axis=1) / (
            unexplained + 1e-4 * total + 1e-12
        )
    worth = -n_people / 2 * np.log1p(-explained.clip(0, 1 - 1e-6)) - np.log(rates.as_short)
    return np.sort(np.argsort(-worth.round(4), kind="stable")[:SHORTLIST])


class _Ridge:
    """The marginal likelihood of a regression whose features are scaled to a prior spread of 1."""

    def __init__(self, features: Floats, targets: Floats) -> None:
        from scipy.linalg import solve_triangular

        root = np.linalg.cholesky(features.T @ features + np.eye(features.shape[1]))
        self._smoother = solve_triangular(root, features.T, lower=True).T if root.size else features
        self._targets, self._penalty = targets, targets.shape[1] * np.log(np.diag(root)).sum()
        self.fitted = self.smoothed(targets)

    def smoothed(self, columns: Floats) -> Floats:
        return self._smoother @ (self._smoother.T @ columns)

    def evidence(self, columns: Floats) -> Floats:
        """The log likelihood with each column added in turn. A column of zeros adds nothing."""
        errors = self._targets - self.fitted
        room = 1 + (columns * (columns - self.smoothed(columns))).sum(axis=0)
        misfit = (errors * self._targets).sum() - ((errors.T @ columns) ** 2).sum(axis=0) / room
        fit = -errors.size / 2 * np.log(np.maximum(misfit, 1e-12))
        return fit - self._penalty - errors.shape[1] * np.log(room) / 2


def _large_model(
    targets: Floats, base: Floats, singles: Floats, longer: Floats, cost: Floats
) -> tuple[Floats, list[int]]:
    """Return the fit, averaged over the priors, and the longer rules that earned a place."""
    pooled = singles / np.sqrt(max(singles.shape[1], 1))
    offers, prices = np.c_[np.zeros(len(targets)), LONG_RULE_SD * longer], np.r_[0, cost]
    added: list[int] = []
    while True:
        fits = [
            _Ridge(np.c_[covariate_sd * base, offers[:, added], pooled_sd * pooled], targets)
            for covariate_sd, pooled_sd in product(COVARIATE_SDS, POOLED_SDS)
        ]
        evidence = np.array([fit.evidence(offers) for fit in fits])
        best = int((evidence.max(axis=0) - prices).round(6).argmax())
        if not best or len(added) == MOST_LONG_RULES:
            break
        added.append(best)
    weights = np.exp(evidence[:, 0] - evidence[:, 0].max())
    fitted = np.average([fit.fitted for fit in fits], axis=0, weights=weights)
    return fitted, [offer - 1 for offer in added]


def _copy(fitted: Floats, base: Floats, pool: Floats, max_rules: int) -> list[int]:
    """Choose columns of the pool one by one, each to reproduce most of what is left."""
    basis = orthonormal(base)
    left, pool = (each - basis @ (basis.T @ each) for each in (fitted, pool))
    least, chosen = LEAST_COPIED * (left**2).sum() + 1e-9, list[int]()
    while len(chosen) < min(max_rules, pool.shape[1]):
        sizes = (pool**2).sum(axis=0) + COPYING_SD**-2
        gains = ((left.T @ pool) ** 2).sum(axis=0) / sizes
        gains[chosen] = 0
        best = int(gains.round(9).argmax())
        if gains[best] <= least:
            break
        chosen.append(best)
        unit = pool[:, [best]] / np.sqrt(sizes[best])
        left, pool = (each - unit @ (unit.T @ each) for each in (left, pool))
    return chosen
