"""How many more errors a rule's segments hold than the null expects, and their odds ratio."""

from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import codes, group_means
from ilpmine.evidence.intervals import Estimate, critical_t, grouped_rate
from ilpmine.evidence.logistic import Curvature
from ilpmine.evidence.null import HABITS, Null
from ilpmine.evidence.swaps import Swaps
from ilpmine.evidence.terms import Term

WIDENING_FOR_SEARCH = 1.5
FEWEST_ERRORS_FOR_A_RATIO = 5

_MOST_STEPS = 60
_SETTLED = 1e-3
_FLAT_SD = 1e3
_HABIT_SD = 10.0
# The baseline's priors are loosened until they hardly move the ratio.
_LOOSENING = 2.0


@dataclass(frozen=True)
class Effect:
    """What a rule's segments hold, beside the other segments and beside a null.

    Attributes:
        odds_ratio: Adjusted for all that the null allows for, so it need not match the two rates.
        risk_covered: The plain error rate of the rule's segments.
        risk_uncovered: That of the rest.
        observed: The errors in the rule's segments.
        expected: How many the null puts there on average.
        standard_error: Of the logarithm of the odds ratio.
    """

    odds_ratio: Estimate
    risk_covered: Estimate
    risk_uncovered: Estimate
    observed: int | None = None
    expected: float = np.nan
    standard_error: float = np.nan


def effect_size(covered: Bools, null: Null, widening: float = 1.0) -> Effect:
    """Measure a rule's effect. The intervals are `widening` times as wide."""
    labels, person = null.labels, null.design.person
    log_ratio, error, n_people = _log_odds_ratio(covered, null)
    reach = widening * critical_t(n_people) * error
    return Effect(
        Estimate(*np.exp([log_ratio, log_ratio - reach, log_ratio + reach]).tolist()),
        grouped_rate(labels[covered], person[covered], widening),
        grouped_rate(labels[~covered], person[~covered], widening),
        int(labels[covered].sum()),
        null.expected(covered),
        error,
    )


def chosen_effect(covered: Bools, null: Null, supported: bool) -> Effect:
    """Measure a rule that a search chose for fitting these very labels.

    Ordinary intervals would miss the truth far too often. Wider ones hold for a rule that stands
    well clear of chance, and any other gets none.
    """
    effect = effect_size(covered, null, WIDENING_FOR_SEARCH)
    if supported and effect.odds_ratio.low > 1:
        return effect
    bare = {name: Estimate(x.value) for name, x in vars(effect).items() if isinstance(x, Estimate)}
    return replace(effect, **bare)  # type: ignore[arg-type]


def _log_odds_ratio(covered: Bools, null: Null) -> tuple[float, float, int]:
    """Fit the rule beside the baseline; also return its standard error and the people behind it.

    The rule has no prior. Firth's correction removes the bias of small samples, and with it the
    infinite ratio of a rule that covers only errors. The variance is the larger of the model's own
    and the one clustered by participant.
    """
    if (habitual := null.habitual).any():
        # Too few labels are left to fit a ratio once habits and sessions both keep their totals.
        # How often each person's subtask has the rule takes up whatever is habit instead.
        habit = group_means(covered.astype(float), codes(null.design.person, null.design.subtask))
        null = null.without(HABITS)
        null = replace(null, terms=(*null.terms, Term.of(HABITS, (habit * habitual, _HABIT_SD))))
    baseline, groups, prior_sd, bias = null.regression()
    if groups.totals.sum() < FEWEST_ERRORS_FOR_A_RATIO:
        return np.nan, np.nan, 0
    rule = covered[groups.rows].astype(float)
    features, prior_sd = np.c_[baseline, rule], np.r_[prior_sd * _LOOSENING, _FLAT_SD]
    weights, log_odds, swaps = np.zeros(len(prior_sd)), np.zeros(len(rule)), Swaps(groups)
    for _ in range(_MOST_STEPS):
        curvature = Curvature(swaps, features, prior_sd)
        if curvature.weight @ curvature.features[:, -1] ** 2 < _SETTLED:
            return np.nan, np.nan, 0
        residual = groups.labels - swaps.chance + curvature.leverage() * (0.5 - swaps.chance)
        step, shift = curvature.step(residual, np.r_[bias, 0] - weights / prior_sd**2)
        if np.abs(shift).max() < 10 * _SETTLED:
            break
        weights, log_odds = weights + 0.7 * step, log_odds + 0.7 * shift
        swaps = Swaps(groups, log_odds)
    else:
        return np.nan, np.nan, 0
    person = codes(null.design.person[groups.rows])
    return weights[-1], *_standard_error(curvature, groups.labels - swaps.chance, person)


def _standard_error(curvature: Curvature, residual: Floats, person: Ints) -> tuple[float, int]:
    sensitivity = np.linalg.inv(curvature.precision)[-1]
    pulls = np.bincount(person, residual * (curvature.features @ sensitivity))
    clustered = len(pulls) * pulls.var(ddof=1) if len(pulls) > 1 else 0.0
    return float(np.sqrt(max(sensitivity[-1], clustered))), len(pulls)
