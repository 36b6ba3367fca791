"""What a pilot says of where errors fall, once the luck of its search is allowed for.

Any candidate rule may be the true one. Each is weighed by how well it explains the pilot's errors
and by how many rules like it there were to choose from. Whether there is any is a separate figure.
"""

from typing import NamedTuple

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import RuleCoverage, covered_by
from ilpmine.evidence.logistic import Fit, fit_logistic, logistic
from ilpmine.evidence.null import Null
from ilpmine.evidence.terms import DRIFT, RUNS
from ilpmine.mining.plan.population import PERSON_LOG_ODDS_SD, PilotPattern

# Prior standard deviations, in log odds.
EFFECT_SD = 3.0
_INTERCEPT_SD = 5.0
# The pilot chooses. Too narrow a spread would let a rule take credit for who is error-prone.
_PERSON_SDS = PERSON_LOG_ODDS_SD * np.array([1, 2, 4, 8])
# The tests' own priors are wide. Planting what they would fit would plant the pilot's luck.
_PRIOR_SHARE = 0.4
# The strongest rules are all weighed, and a sample stands for the others.
_STRONGEST_RULES, _OTHER_RULES = 120, 60
_TRUTHS = 200


class Explanations(NamedTuple):
    """Truths that the pilot leaves open if there is a pattern, and the probability of one."""

    pattern: PilotPattern
    probability: float


class ErrorModel:
    """The pilot's errors, by person, the circumstances of each segment and at most one rule."""

    def __init__(self, null: Null) -> None:
        # These two are made from the pilot's own labels and movement, so they cannot be planted.
        terms, person = null.without(RUNS, DRIFT).terms, null.design.person
        people = person[:, None] == np.arange(person.max() + 1)
        self._null, self._labels = null, null.labels.astype(float)
        self._features = np.column_stack([person * 0 + 1.0, people, *(t.features for t in terms)])
        others = [*(_PRIOR_SHARE * term.prior_sd for term in terms), [EFFECT_SD]]
        priors = [
            np.concatenate([[_INTERCEPT_SD], [sd] * people.shape[1], *others]) for sd in _PERSON_SDS
        ]
        fits = [
            (fit_logistic(np.c_[self._features, person * 0], self._labels, p), p) for p in priors
        ]
        self._no_rule, self._prior_sd = max(fits, key=lambda each: self._evidence(*each))

    def odds_ratio(self, covered: Bools, chance: Floats | None = None) -> float:
        """A rule's, on the pilot's labels or on errors that fall with these chances."""
        return float(np.exp(self._fit(covered, chance).weights[-1]))

    def explanations(
        self, rules: RuleCoverage, lengths: Ints, among: Bools, stated: Bools
    ) -> Explanations:
        """No rule is as likely beforehand as all of `among`, and each length as likely as any.

        `stated` marks the segments of the rule that is to be confirmed.
        """
        from scipy.special import log_ndtr, logsumexp, softmax

        chosen, prior = _weighed(self._null.test(rules, 0, (0,)).statistics, lengths, among)
        masks = [covered_by(rules, rule) for rule in chosen]
        effects = [self._effect(covered) for covered in masks]
        # Only effects that raise the odds are looked for, so the prior is half of a normal.
        evidence = np.log(2 * prior) + [e.evidence + log_ndtr(e.mean / e.sd) for e in effects]
        which = _spread_over(softmax(evidence), _TRUTHS)
        quantiles = (np.random.default_rng(0).permutation(_TRUTHS) + 0.5) / _TRUTHS
        chances, strengths = [], []
        for rule, quantile in zip(which, quantiles, strict=True):
            chance, lift = effects[rule].at(quantile, masks[rule])
            chances.append(chance)
            strengths.append([self._strength(each, lift) for each in (masks[rule], stated)])
        pattern = PilotPattern(stated, np.array(chances), np.array(strengths))
        return Explanations(pattern, float(logistic(logsumexp(evidence))))

    def _fit(self, covered: Bools, chance: Floats | None = None) -> Fit:
        labels, start = self._labels if chance is None else chance, self._no_rule.weights
        return fit_logistic(np.c_[self._features, covered], labels, self._prior_sd, start)

    def _effect(self, covered: Bools) -> "_RuleEffect":
        fit, features = self._fit(covered), np.c_[self._features, covered]
        spread = np.linalg.solve(fit.precision, np.eye(len(fit.weights))[-1])
        return _RuleEffect(
            self._evidence(fit, self._prior_sd) - self._evidence(self._no_rule, self._prior_sd),
            float(fit.weights[-1]),
            float(np.sqrt(spread[-1])),
            features @ fit.weights,
            features @ spread / spread[-1],
        )

    def _evidence(self, fit: Fit, prior_sd: Floats) -> float:
        """The log marginal likelihood, by Laplace's method."""
        likelihood = np.log(np.where(self._labels, fit.chance, 1 - fit.chance) + 1e-300).sum()
        penalty = ((fit.weights / prior_sd) ** 2).sum() + np.linalg.slogdet(fit.precision)[1]
        return float(likelihood - penalty / 2 - np.log(prior_sd).sum())

    def _strength(self, covered: Bools, lift: Floats) -> float:
        """About the statistic that a rule can expect when the chances of errors rise by `lift`."""
        centred = covered - covered.mean()
        return float(centred @ lift / np.sqrt(centred @ centred * self._labels.var() + 1))


class _RuleEffect(NamedTuple):
    """The log Bayes factor of one rule, and the posterior of its log odds ratio.

    Each segment has `log_odds` at the mean, which move by `slope` with the ratio.
    """

    evidence: float
    mean: float
    sd: float
    log_odds: Floats
    slope: Floats

    def at(self, quantile: float, covered: Bools) -> tuple[Floats, Floats]:
        """The chances of errors at a quantile of the positive effects, and what the rule adds."""
        from scipy.special import ndtr, ndtri

        shift = -self.sd * ndtri((1 - quantile) * ndtr(self.mean / self.sd))
        log_odds = self.log_odds + shift * self.slope
        chance = logistic(log_odds)
        return chance, chance - logistic(log_odds - (self.mean + shift) * covered)


def _weighed(statistics: np.ndarray, lengths: Ints, among: Bools) -> tuple[Ints, Floats]:
    """Choose the rules to fit, each with the prior probability of all that it stands for."""
    order = np.flatnonzero(among)[np.argsort(-statistics[among], kind="stable")]
    of_length = np.bincount(lengths[among])
    prior = 1 / (np.count_nonzero(of_length) * of_length[lengths[order]])
    best, others = order[:_STRONGEST_RULES], order[_STRONGEST_RULES:]
    if not len(others):
        return best, prior
    promise = np.maximum(statistics[others], 0).astype(float) ** 2 / 2
    share = prior[len(best) :] * np.exp(promise - promise.max())
    share /= share.sum()
    drawn, times = np.unique(_spread_over(share, _OTHER_RULES), return_counts=True)
    stands_for = times / _OTHER_RULES * prior[len(best) + drawn] / share[drawn]
    return np.r_[best, others[drawn]], np.r_[prior[: len(best)], stands_for]


def _spread_over(shares: Floats, count: int) -> Ints:
    """Draw places by their shares. Steps of the golden ratio keep every first few even too."""
    points = (0.5 + np.arange(count) * (np.sqrt(5) - 1) / 2) % 1
    return np.searchsorted(np.cumsum(shares), points * shares.sum())
