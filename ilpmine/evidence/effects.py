"""How much more often a rule's segments hold an error, with intervals that respect participants."""

from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Bools
from ilpmine.evidence.baseline import Confounders
from ilpmine.evidence.design import Design, codes
from ilpmine.evidence.intervals import Estimate, critical_t, grouped_rate
from ilpmine.evidence.logistic import fit_within_groups
from ilpmine.evidence.swaps import Groups


@dataclass(frozen=True)
class Effect:
    """The error rates of covered and other segments, and their odds ratio within participants.

    For a rule that a search selected, all three are optimistic.
    """

    odds_ratio: Estimate
    risk_covered: Estimate
    risk_uncovered: Estimate


def effect_size(
    covered: Bools,
    labels: Bools,
    design: Design,
    adjusted: bool = True,
    confounders: Confounders | None = None,
) -> Effect:
    """Measure a rule's effect. If `adjusted`, the odds ratio allows for duration and subtask.

    Passing the design's `confounders` saves describing them again for each rule.
    """
    labels, person = np.asarray(labels, dtype=bool), design.person
    if adjusted:
        confounders = confounders or Confounders.of(design, int(labels.sum()))
        group = design.swap_groups
    else:
        confounders, group = Confounders.none(len(design)), person
    groups = Groups.find(group, labels)
    inside = groups.sums(covered[groups.rows].astype(float))
    comparable = ((inside > 0) & (inside < np.diff(groups.bounds))).any()
    return Effect(
        _odds_ratio(confounders.plus(covered), groups, design) if comparable else Estimate(np.nan),
        grouped_rate(labels[covered], person[covered]),
        grouped_rate(labels[~covered], person[~covered]),
    )


def _odds_ratio(columns: Confounders, groups: Groups, design: Design) -> Estimate:
    """Estimate the last column's odds ratio; its prior keeps that of a perfect rule finite.

    The variance is the larger of the model's own and the one clustered by participant.
    """
    features, person = columns.features[groups.rows], codes(design.person[groups.rows])
    fit = fit_within_groups(features, groups, columns.prior_sd)
    value, n_people = fit.weights[-1], int(person.max()) + 1
    if n_people < 2:
        return Estimate(float(np.exp(value)))
    sensitivity = np.linalg.inv(fit.precision)[-1]
    pulls = np.bincount(person, (groups.labels - fit.chance) * (features @ sensitivity))
    variance = max(sensitivity[-1], n_people * pulls.var(ddof=1))
    reach = critical_t(n_people) * np.sqrt(variance)
    return Estimate(*np.exp([value, value - reach, value + reach]).tolist())
