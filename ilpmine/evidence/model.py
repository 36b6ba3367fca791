"""The predictive model: duration and subtask, plus a few weighted rules."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import Coverage, Design, covered_by
from ilpmine.evidence.logistic import Fit, fit_logistic, logistic

# Prior standard deviations, in log odds.
INTERCEPT_SD = 10.0
DURATION_SD = 1.0
SQUARE_SD = 0.25
SUBTASK_SD = 1.0
RULE_SD = 1.5

SHORTLIST = 40


@dataclass(frozen=True)
class RuleModel:
    """Log odds of an error as a sum, for a participant that training never saw.

    Duration enters as its logarithm, standardised and held within the training range, and that
    value's square. `rules` are places in the coverage that the model was fitted on. `threshold`
    is the training error rate, where sensitivity plus specificity is expected to peak.
    """

    intercept: float
    log_duration_mean: float
    log_duration_sd: float
    duration_range_s: list[float]
    duration_weights: list[float]
    subtask_weights: dict[str, float]
    rules: list[int]
    weights: list[float]
    threshold: float

    def score(self, design: Design, hits: Bools | None = None) -> Floats:
        """Return each segment's probability. `hits` has one column for each of `rules`."""
        subtask = [self.subtask_weights.get(name, 0.0) for name in design.subtask]
        log_odds = self.intercept + self.duration_terms(design) @ self.duration_weights + subtask
        return logistic(log_odds + np.asarray(hits) @ self.weights if self.rules else log_odds)

    def unseen_subtasks(self, design: Design) -> list[str]:
        """List the subtasks that training never saw; they are scored as an average one."""
        return sorted(set(design.subtask.tolist()) - set(self.subtask_weights))

    def duration_terms(self, design: Design) -> Floats:
        """Return the two columns that `duration_weights` multiply."""
        low, high = self.duration_range_s
        log_duration = np.log(np.clip(design.duration_s, low, high))
        standard = (log_duration - self.log_duration_mean) / self.log_duration_sd
        return np.c_[standard, standard**2]


def fit_baseline_model(labels: ArrayLike, design: Design) -> RuleModel:
    """Fit duration and subtask alone."""
    return _Builder(np.asarray(labels).astype(bool), design).model()


def fit_model(
    coverage: Coverage,
    labels: ArrayLike,
    design: Design,
    *,
    lengths: Ints | None = None,
    max_rules: int = 8,
) -> RuleModel:
    """Add rules to the baseline one by one, while a rule earns more than it costs to name."""
    builder = _Builder(np.asarray(labels).astype(bool), design)
    n_rules = len(coverage.indptr) - 1
    lengths = np.zeros(n_rules, dtype=np.int64) if lengths is None else lengths
    cost = np.log(np.maximum(np.cumsum(np.bincount(lengths)), 1)).astype(np.float32)[lengths]
    while n_rules and len(builder.rules) < max_rules:
        shortlist = _shortlist(coverage, builder.labels, builder.fit, cost)
        columns = np.column_stack([covered_by(coverage, rule) for rule in shortlist])
        worth = builder.gains(columns) - cost[shortlist]
        if worth.max() <= 0:
            break
        builder.add(int(shortlist[worth.argmax()]), columns[:, worth.argmax()])
    return builder.model()


def _shortlist(coverage: Coverage, labels: Bools, fit: Fit, cost: Floats) -> Ints:
    sums = np.empty((2, len(cost)), dtype=np.float32)
    values = np.array([labels - fit.chance, fit.chance * (1 - fit.chance)])
    kernels.sum_covered(coverage.indptr, coverage.indices.view(np.uint32), values, sums)
    slope, variance = sums
    variance = variance * (1 - variance / np.float32(values[1].sum() + 1e-9)) + RULE_SD**-2
    worth = np.maximum(slope, 0) ** 2 / (2 * variance) - cost
    size = min(SHORTLIST, len(worth))
    return np.sort(np.argpartition(worth, -size)[-size:])


class _Builder:
    """A model's columns and its fit, as rules are added."""

    def __init__(self, labels: Bools, design: Design) -> None:
        self.labels = labels
        self.rules: list[int] = []
        log_duration = np.log(design.duration_s)
        self._weighted = design.common_subtasks()
        self._blank = RuleModel(
            intercept=0.0,
            log_duration_mean=float(log_duration.mean()),
            log_duration_sd=max(float(log_duration.std()), 0.01),
            duration_range_s=np.quantile(design.duration_s, [0.01, 0.99]).tolist(),
            duration_weights=[],
            subtask_weights=dict.fromkeys(np.unique(design.subtask).tolist(), 0.0),
            rules=[],
            weights=[],
            threshold=float((labels.sum() + 0.5) / (len(labels) + 1)),
        )
        duration = self._blank.duration_terms(design)
        self._features = np.c_[
            np.ones(len(labels)), duration, design.subtask[:, None] == self._weighted
        ]
        self._prior_sd = np.r_[
            INTERCEPT_SD, DURATION_SD, SQUARE_SD, [SUBTASK_SD] * len(self._weighted)
        ]
        self.fit = fit_logistic(self._features, labels, self._prior_sd)

    def gains(self, columns: Bools) -> Floats:
        """Estimate what each column would add to the log posterior, the others adapting."""
        weighted = columns * (self.fit.chance * (1 - self.fit.chance))[:, None]
        shared = self._features.T @ weighted
        explained = (shared * np.linalg.solve(self.fit.precision, shared)).sum(axis=0)
        slope = np.maximum((self.labels - self.fit.chance) @ columns, 0)
        return slope**2 / (2 * (weighted.sum(axis=0) - explained + RULE_SD**-2))

    def add(self, rule: int, covered: Bools) -> None:
        """Add a rule and refit every weight."""
        self.rules.append(rule)
        self._features = np.c_[self._features, covered]
        self._prior_sd = np.r_[self._prior_sd, RULE_SD]
        start = np.r_[self.fit.weights, 0.0]
        self.fit = fit_logistic(self._features, self.labels, self._prior_sd, start)

    def model(self) -> RuleModel:
        """Name the weights."""
        cuts = np.cumsum([1, 2, len(self._weighted)])
        intercept, duration, weighted, rules = np.split(self.fit.weights, cuts)
        subtasks = dict(zip(self._weighted.tolist(), weighted.tolist(), strict=True))
        return replace(
            self._blank,
            intercept=float(intercept[0]),
            duration_weights=duration.tolist(),
            subtask_weights=self._blank.subtask_weights | subtasks,
            rules=list(self.rules),
            weights=rules.tolist(),
        )
