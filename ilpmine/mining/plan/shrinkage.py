"""What a pilot says of where errors fall, once the luck of its search is allowed for.

Any candidate rule may be the true one, or none. Each is weighed by how well it explains the pilot's
errors and by how many rules like it there were to choose from.
"""

from typing import NamedTuple

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import RuleCoverage, covered_by
from ilpmine.evidence.logistic import fit_logistic
from ilpmine.evidence.null import Null
from ilpmine.evidence.terms import LENGTH, SUBTASK
from ilpmine.mining.plan.population import PERSON_LOG_ODDS_SD

# Prior standard deviations, in log odds.
EFFECT_SD = 3.0
_INTERCEPT_SD = 5.0
# The tests' own priors are wide. Planting what they would fit would plant the pilot's luck.
_PRIOR_SHARE = 0.4
_MOST_RULES = 150


class Explanations(NamedTuple):
    """Each segment's chance of an error under each explanation, and their probabilities."""

    chances: Floats
    weights: Floats


class ErrorModel:
    """The pilot's errors, by person, segment length, subtask and at most one rule."""

    def __init__(self, null: Null) -> None:
        terms, person = null.only(LENGTH, SUBTASK).terms, null.design.person
        people = person[:, None] == np.arange(person.max() + 1)
        self._null, self._labels = null, null.labels.astype(float)
        self._features = np.column_stack([person * 0 + 1.0, people, *(t.features for t in terms)])
        own = [[_INTERCEPT_SD], [PERSON_LOG_ODDS_SD] * people.shape[1]]
        self._prior_sd: Floats = np.concatenate([*own, *(_PRIOR_SHARE * t.prior_sd for t in terms)])

    def odds_ratio(self, covered: Bools, chance: Floats | None = None) -> float:
        """A rule's, on the pilot's labels or on errors that fall with these chances."""
        labels = self._labels if chance is None else chance
        fit = fit_logistic(np.c_[self._features, covered], labels, np.r_[self._prior_sd, EFFECT_SD])
        return float(np.exp(fit.weights[-1]))

    def explanations(self, rules: RuleCoverage, lengths: Ints, among: Bools) -> Explanations:
        """No rule is as likely beforehand as all of `among`, and each length as likely as any."""
        strength = np.where(among, self._null.test(rules, 0, (0,)).statistics, -np.inf)
        best = np.argsort(-strength)[: min(_MOST_RULES, int((strength > 0).sum()))]
        of_length = np.bincount(lengths[among], minlength=lengths.max() + 1)
        # Twice the share, since only effects that raise the odds are looked for.
        prior = np.r_[1, 2 / (np.count_nonzero(of_length) * of_length[lengths[best]])]
        columns = [
            np.zeros(len(self._labels), dtype=bool),
            *(covered_by(rules, rule) for rule in best),
        ]
        chances, evidence = zip(*map(self._evidence, columns), strict=True)
        weights = prior * np.exp(evidence - np.max(evidence))
        return Explanations(np.array(chances), weights / weights.sum())

    def _evidence(self, covered: Bools) -> tuple[Floats, float]:
        """The fitted chances, and the log marginal likelihood by Laplace's method."""
        prior_sd = np.r_[self._prior_sd, EFFECT_SD]
        fit = fit_logistic(np.c_[self._features, covered], self._labels, prior_sd)
        likelihood = np.log(np.where(self._labels, fit.chance, 1 - fit.chance) + 1e-300).sum()
        penalty = ((fit.weights / prior_sd) ** 2).sum() + np.linalg.slogdet(fit.precision)[1]
        return fit.chance, float(likelihood - penalty / 2)
