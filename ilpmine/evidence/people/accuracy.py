"""How well held-out predictions follow the outcome: AUC for groups, a correlation for a number."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import Estimate, critical_t, group_bootstrap, share_bootstrap
from ilpmine.evidence.metrics import Ranking
from ilpmine.evidence.people.variables import PersonOutcome
from ilpmine.evidence.performance import WIDENING_FOR_REFITTING as WIDENING
from ilpmine.evidence.performance import auc_trials


class HeldOutAccuracy:
    """Predictions as (people, outputs): one for a number or two groups, else one a group."""

    def __init__(self, outcome: PersonOutcome, predictions: Floats) -> None:
        self._outcome, self._predictions = outcome, predictions.round(9)
        members = outcome.targets.T[: len(outcome.groups)]
        self._rankings = [Ranking(own, self._predictions[:, k]) for k, own in enumerate(members)]

    def value(self, weights: Floats | None = None) -> float:
        """The mean AUC of each group against the rest, or Pearson's correlation."""
        if self._rankings:
            return float(np.mean([ranking.auc(weights) for ranking in self._rankings]))
        spread = np.cov(self._outcome.values, self._predictions[:, 0], aweights=weights, ddof=0)
        scale = np.sqrt(spread[0, 0] * spread[1, 1])
        return float(spread[0, 1] / scale) if scale > 1e-12 * spread[0, 0] else 0.0

    def estimate(self, seed: int = 0) -> Estimate:
        """The value with its interval: Fisher's for a correlation, none for too small a group."""
        n = len(self._outcome)
        if self._rankings:
            return share_bootstrap(self.value, np.arange(n), self._trials(), seed, WIDENING)
        value, step = self.value(), WIDENING * critical_t(n) / np.sqrt(n - 3)
        middle = np.arctanh(np.clip(value, -0.999999, 0.999999))
        return Estimate(value, float(np.tanh(middle - step)), float(np.tanh(middle + step)))

    def gain_over(self, rival: "HeldOutAccuracy", seed: int) -> Estimate:
        """The difference from a rival on the same people, resampling both together."""

        def gain(times: Floats) -> float:
            return self.value(times) - rival.value(times)

        found = group_bootstrap(gain, np.arange(len(self._outcome)), seed, widening=WIDENING)
        return found if self._trials() and found.high > found.low else Estimate(found.value)

    def _trials(self) -> float:
        if not self._rankings:
            return len(self._outcome)
        people = np.arange(len(self._outcome))
        return min(auc_trials(own == 1, people) for own in self._outcome.targets.T)
