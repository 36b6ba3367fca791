"""The predictive model: duration and subtask, plus a few weighted rules.

Picking rules straight from the labels mostly picks luck. So a steadier model, too large to read,
is fitted first, and the few rules are those that best reproduce its probabilities.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import Design, RuleCoverage, covered_by, curve
from ilpmine.evidence.folds import balanced, training_error_rate
from ilpmine.evidence.logistic import fit_logistic, logistic
from ilpmine.evidence.sums import largest, rough_statistics

# Prior standard deviations, in log odds.
INTERCEPT_SD = 10.0
DURATION_SD = 1.0
SQUARE_SD = 0.25
SUBTASK_SD = 1.0
SINGLE_CONDITION_SD = 0.15
RULE_SD = 1.5

MOST_SINGLE_CONDITIONS = 400
SHORTLIST = 60
ADAPTING_ROUNDS = 3
# The starting prior counts for as much as this many well-measured weights.
STARTING_PRIOR_WEIGHT = 2.0
# The large model's probabilities are already shrunk and free of noise, so copying them needs
# little of either the prior or the charge for choosing among many rules.
COPYING_PRIOR_SCALE = 3.0
COPYING_COST_SHARE = 0.02


@dataclass(frozen=True)
class RuleModel:
    """Log odds of an error as a sum, for a participant that training never saw.

    Duration enters as its logarithm, standardised and held within the training range, and that
    value's square. `rules` are places in the coverage that the model was fitted on. A score of
    `threshold` is the training error rate, where sensitivity plus specificity is expected to peak.
    """

    intercept: float
    log_duration_mean: float
    log_duration_sd: float
    duration_range_s: list[float]
    duration_weights: list[float]
    subtask_weights: dict[str, float]
    rules: list[int]
    weights: list[float]
    error_rate: float
    threshold: float = 0.5

    def score(self, design: Design, hits: Bools | None = None) -> Floats:
        """Return each segment's `balanced` probability. `hits` has a column for each of `rules`."""
        subtask = [self.subtask_weights.get(name, 0.0) for name in design.subtask]
        log_odds = self.intercept + self.duration_terms(design) @ self.duration_weights + subtask
        if self.rules:
            log_odds = log_odds + np.asarray(hits) @ self.weights
        return balanced(logistic(log_odds), self.error_rate)

    def unseen_subtasks(self, design: Design) -> list[str]:
        """List the subtasks that training never saw; they are scored as an average one."""
        return sorted(set(design.subtask.tolist()) - set(self.subtask_weights))

    def duration_terms(self, design: Design) -> Floats:
        """Return the two columns that `duration_weights` multiply."""
        low, high = self.duration_range_s
        log_duration = np.log(np.clip(design.duration_s, low, high))
        return curve((log_duration - self.log_duration_mean) / self.log_duration_sd)


def fit_baseline_model(labels: ArrayLike, design: Design) -> RuleModel:
    """Fit duration and subtask alone."""
    errors = np.asarray(labels, dtype=float)
    terms = _BaselineTerms(errors, design)
    return terms.model(_Stepwise(terms.features, errors, terms.prior_sd))


def fit_model(
    coverage: RuleCoverage, labels: ArrayLike, design: Design, *, lengths: Ints, max_rules: int = 8
) -> RuleModel:
    """Fit the baseline and at most `max_rules` rules. `lengths` counts each rule's conditions."""
    errors = np.asarray(labels, dtype=float)
    terms = _BaselineTerms(errors, design)
    # The best of n rules gains about log(n) in log likelihood by luck alone.
    cost = np.log(np.maximum(np.cumsum(np.bincount(lengths)), 1)).astype(np.float32)[lengths]
    short = single_conditions(np.diff(coverage.indptr), lengths, coverage.n_examples)
    singles = [covered_by(coverage, rule) for rule in short]
    large = _Stepwise(
        np.column_stack([terms.features, *singles]),
        errors,
        np.r_[terms.prior_sd, [SINGLE_CONDITION_SD] * len(singles)],
    )
    large.adapt_prior(slice(len(terms.prior_sd), None))
    large.add_rules(coverage, cost, max_rules)
    small = _Stepwise(terms.features, large.fit.chance, COPYING_PRIOR_SCALE * terms.prior_sd)
    small.add_rules(coverage, COPYING_COST_SHARE * cost, max_rules)
    return terms.model(small)


def single_conditions(sizes: Ints, lengths: Ints, n_examples: int) -> Ints:
    """The rules of one condition; of very many, those that split the segments most evenly."""
    rules = np.flatnonzero(lengths == 1)
    imbalance = np.abs(2 * sizes[rules] - n_examples)
    return rules[np.argsort(imbalance, kind="stable")[:MOST_SINGLE_CONDITIONS]]


class _Stepwise:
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
            measured = 1 - (self.fit.whitener**2).sum(axis=0)[block] / prior_sd[block] ** 2
            squares = (self.fit.weights[block] ** 2).sum()
            prior_sd[block] = np.sqrt((squares + anchor) / (measured.sum() + STARTING_PRIOR_WEIGHT))
            self.fit = fit_logistic(self._features, self._targets, prior_sd, self.fit.weights)

    def add_rules(self, coverage: RuleCoverage, cost: kernels.Singles, max_rules: int) -> None:
        """Add rules one by one, while one gains more log posterior than it costs."""
        while len(self.rules) < min(max_rules, len(cost)):
            shortlist = self._shortlist(coverage, cost)
            columns = np.array([covered_by(coverage, rule) for rule in shortlist]).T
            gains, steps = self._gains(columns)
            worth = np.round(gains - cost[shortlist], 6)
            best = int(worth.argmax())
            if worth[best] <= 0:
                return
            self.rules.append(int(shortlist[best]))
            self._features = np.c_[self._features, columns[:, best]]
            self._prior_sd = np.r_[self._prior_sd, RULE_SD]
            start = np.r_[self.fit.weights, 0.0] + steps[:, best]
            self.fit = fit_logistic(self._features, self._targets, self._prior_sd, start)

    def _shortlist(self, coverage: RuleCoverage, cost: kernels.Singles) -> Ints:
        """Rank every rule roughly, as if only the intercept adapted to it."""
        chance = self.fit.chance
        residual, variance = self._targets - chance, chance * (1 - chance)
        worth = rough_statistics(coverage, residual, variance, RULE_SD**-2)[1] / 2 - cost
        worth[self.rules] = -np.inf
        return largest(worth, min(SHORTLIST, len(worth) - len(self.rules)))

    def _gains(self, columns: Bools) -> tuple[Floats, Floats]:
        """Estimate what each column would add to the log posterior, with every weight adapting.

        Also return how far the weights would move for each, its own last.
        """
        chance, whitener = self.fit.chance, self.fit.whitener
        weighted = columns * (chance * (1 - chance))[:, None]
        shared = whitener @ (self._features.T @ weighted)
        slope = np.maximum((self._targets - chance) @ columns, 0)
        own = slope / (weighted.sum(axis=0) - (shared**2).sum(axis=0) + RULE_SD**-2)
        return slope * own / 2, np.vstack([-whitener.T @ shared * own, own])


class _BaselineTerms:
    """The columns that every model starts from, and the naming of their weights."""

    def __init__(self, errors: Floats, design: Design) -> None:
        log_duration = np.log(design.duration_s)
        self._subtasks = design.common_subtasks
        self._blank = RuleModel(
            intercept=0.0,
            log_duration_mean=float(log_duration.mean()),
            log_duration_sd=max(float(log_duration.std()), 0.01),
            duration_range_s=np.quantile(design.duration_s, [0.01, 0.99]).tolist(),
            duration_weights=[],
            subtask_weights=dict.fromkeys(np.unique(design.subtask).tolist(), 0.0),
            rules=[],
            weights=[],
            error_rate=training_error_rate(errors),
        )
        subtask = design.subtask[:, None] == self._subtasks
        self.features = np.c_[np.ones(len(errors)), self._blank.duration_terms(design), subtask]
        self.prior_sd = np.r_[INTERCEPT_SD, DURATION_SD, SQUARE_SD, [SUBTASK_SD] * subtask.shape[1]]

    def model(self, fitted: _Stepwise) -> RuleModel:
        cuts = np.cumsum([1, 2, len(self._subtasks)])
        intercept, duration, subtask, rules = np.split(fitted.fit.weights, cuts)
        subtask_weights = dict(zip(self._subtasks.tolist(), subtask.tolist(), strict=True))
        return replace(
            self._blank,
            intercept=float(intercept[0]),
            duration_weights=duration.tolist(),
            subtask_weights=self._blank.subtask_weights | subtask_weights,
            rules=fitted.rules,
            weights=rules.tolist(),
        )
