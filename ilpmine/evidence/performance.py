"""How well held-out scores find errors, with intervals from resampling participants."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.intervals import (
    FEWEST_EVENTS,
    FEWEST_GROUPS,
    Estimate,
    group_bootstrap,
    grouped_rate,
    share_bootstrap,
)
from ilpmine.evidence.metrics import Ranking, drawn_points, precision_recall_curve, roc_curve

# Resampling held-out scores misses the luck of the fits, which all folds share.
WIDENING_FOR_REFITTING = 1.3
# The variance of an AUC is at least about A(1 - A)(1/m + 1/n) over this.
_TRIALS_A_PAIR = 2.5


@dataclass(frozen=True)
class Performance:
    """Pooled measures. Each curve is (x, y): false positive rate or recall comes first."""

    auc: Estimate
    average_precision: Estimate
    sensitivity: Estimate
    specificity: Estimate
    roc: tuple[Floats, Floats]
    precision_recall: tuple[Floats, Floats]


def measure_performance(
    labels: ArrayLike,
    scores: Floats,
    flagged: Bools,
    participants: ArrayLike,
    seed: int = 0,
    widening: float = 1.0,
) -> Performance:
    """Measure scores, and the flags that a threshold chosen in training gave them."""
    errors = np.asarray(labels).astype(bool)
    person = np.unique(np.asarray(participants), return_inverse=True)[1]
    ranking, trials = Ranking(errors, scores), auc_trials(errors, person)
    found = errors.sum() if trials else 0
    return Performance(
        auc=share_bootstrap(ranking.auc, person, trials, seed, widening),
        average_precision=share_bootstrap(ranking.average_precision, person, found, seed, widening),
        sensitivity=grouped_rate(flagged[errors], person[errors], widening),
        specificity=grouped_rate(~flagged[~errors], person[~errors], widening),
        roc=drawn_points(*roc_curve(errors, scores)),
        precision_recall=drawn_points(*precision_recall_curve(errors, scores)),
    )


def auc_gain(
    labels: ArrayLike,
    scores: Floats,
    rival: Floats,
    participants: ArrayLike,
    seed: int = 0,
    widening: float = 1.0,
) -> Estimate:
    """Return the AUC of `scores` less that of `rival`, resampling both together."""
    ours, theirs = Ranking(labels, scores), Ranking(labels, rival)
    if not auc_trials(np.asarray(labels).astype(bool), np.asarray(participants)):
        return Estimate(ours.auc() - theirs.auc())
    return group_bootstrap(
        lambda times: ours.auc(times) - theirs.auc(times), participants, seed, widening=widening
    )


def auc_trials(labels: Bools, groups: NDArray[Any]) -> float:
    """Return the most trials that an AUC is worth, or 0 if either class is too thin to tell."""
    classes = groups[labels], groups[~labels]
    if any(len(each) < FEWEST_EVENTS or len(set(each)) < FEWEST_GROUPS for each in classes):
        return 0.0
    return _TRIALS_A_PAIR / sum(1 / len(each) for each in classes)
