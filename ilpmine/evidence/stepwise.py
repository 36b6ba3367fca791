"""Grow a logistic regression by the candidate rules that raise the odds most usefully."""

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import Coverage, covered_by
from ilpmine.evidence.logistic import fit_logistic

RULE_SD = 1.5
SHORTLIST = 60
ADAPTING_ROUNDS = 3
# The starting prior counts for as much as this many well-measured weights.
STARTING_PRIOR_WEIGHT = 2.0


class Stepwise:
    """A regression whose weights are those of its first features, then those of `rules`."""

    def __init__(self, features: Floats, targets: Floats, prior_sd: Floats) -> None:
        self._features, self._targets, self._prior_sd = features, targets, prior_sd
        self.rules: list[int] = []
        self.fit = fit_logistic(features, targets, prior_sd)

    def adapt_prior(self, block: slice) -> None:
        """Let the data say how large these weights tend to be (empirical Bayes)."""
        prior_sd = self._prior_sd = self._prior_sd.copy()
        if not len(prior_sd[block]):
            return
        anchor = STARTING_PRIOR_WEIGHT * prior_sd[block][0] ** 2
        for _ in range(ADAPTING_ROUNDS):
            measured = 1 - np.diag(np.linalg.inv(self.fit.precision))[block] / prior_sd[block] ** 2
            squares = (self.fit.weights[block] ** 2).sum()
            prior_sd[block] = np.sqrt((squares + anchor) / (measured.sum() + STARTING_PRIOR_WEIGHT))
            self.fit = fit_logistic(self._features, self._targets, prior_sd, self.fit.weights)

    def add_rules(self, coverage: Coverage, cost: kernels.Singles, max_rules: int) -> None:
        """Add rules one by one, while one gains more log posterior than it costs."""
        while len(self.rules) < min(max_rules, len(cost)):
            shortlist = self._shortlist(coverage, cost)
            columns = np.array([covered_by(coverage, rule) for rule in shortlist]).T
            worth = np.round(self._gains(columns) - cost[shortlist], 6)
            best = int(worth.argmax())
            if worth[best] <= 0:
                return
            self.rules.append(int(shortlist[best]))
            self._features = np.c_[self._features, columns[:, best]]
            self._prior_sd = np.r_[self._prior_sd, RULE_SD]
            start = np.r_[self.fit.weights, 0.0]
            self.fit = fit_logistic(self._features, self._targets, self._prior_sd, start)

    def _shortlist(self, coverage: Coverage, cost: kernels.Singles) -> Ints:
        """Rank every rule roughly, as if only the intercept adapted to it."""
        chance = self.fit.chance
        values = np.array([self._targets - chance, chance * (1 - chance)])
        sums = np.empty((2, len(cost)), dtype=np.float32)
        kernels.sum_covered(coverage.indptr, coverage.indices.view(np.uint32), values, sums)
        slope, variance = sums
        variance = variance * (1 - variance / np.float32(values[1].sum() + 1e-9)) + RULE_SD**-2
        worth = np.maximum(slope, 0) ** 2 / (2 * variance) - cost
        worth[self.rules] = -np.inf
        size = min(SHORTLIST, len(worth) - len(self.rules))
        return np.sort(np.argpartition(worth, -size)[-size:])

    def _gains(self, columns: Bools) -> Floats:
        """Estimate what each column would add to the log posterior, with every weight adapting."""
        chance = self.fit.chance
        weighted = columns * (chance * (1 - chance))[:, None]
        shared = self._features.T @ weighted
        explained = (shared * np.linalg.solve(self.fit.precision, shared)).sum(axis=0)
        slope = np.maximum((self._targets - chance) @ columns, 0)
        return slope**2 / (2 * (weighted.sum(axis=0) - explained + RULE_SD**-2))
