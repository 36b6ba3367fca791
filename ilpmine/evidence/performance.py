"""How well held-out scores find errors, with intervals from resampling participants."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.intervals import Estimate, group_bootstrap, grouped_rate
from ilpmine.evidence.metrics import Ranking, precision_recall_curve, roc_curve, thinned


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
    labels: ArrayLike, scores: Floats, flagged: Bools, participants: ArrayLike, seed: int = 0
) -> Performance:
    """Measure scores, and the flags that a threshold chosen in training gave them."""
    errors = np.asarray(labels).astype(bool)
    person = np.unique(np.asarray(participants), return_inverse=True)[1]
    ranking = Ranking(errors, scores)
    return Performance(
        auc=group_bootstrap(ranking.auc, person, seed),
        average_precision=group_bootstrap(ranking.average_precision, person, seed),
        sensitivity=grouped_rate(flagged[errors], person[errors]),
        specificity=grouped_rate(~flagged[~errors], person[~errors]),
        roc=thinned(*roc_curve(errors, scores)),
        precision_recall=thinned(*precision_recall_curve(errors, scores)),
    )


def auc_gain(
    labels: ArrayLike, scores: Floats, rival: Floats, participants: ArrayLike, seed: int = 0
) -> Estimate:
    """Return the AUC of `scores` less that of `rival`, resampling both together."""
    ours, theirs = Ranking(labels, scores), Ranking(labels, rival)
    return group_bootstrap(lambda times: ours.auc(times) - theirs.auc(times), participants, seed)
