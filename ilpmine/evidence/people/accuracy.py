"""How well held-out predictions follow the outcome: AUC for groups, a correlation for a number."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import Estimate, critical_t, group_bootstrap
from ilpmine.evidence.metrics import Ranking
from ilpmine.evidence.people.variables import PersonOutcome

# Each person also trains the others' models, so held-out scores vary more than independent ones.
REFITTING_WIDENS = 1.4

_AREAS = np.linspace(0, 1, 2001)


class HeldOutAccuracy:
    """Predictions as (people, outputs): one for a number or two groups, else one a group."""

    def __init__(self, outcome: PersonOutcome, predictions: Floats) -> None:
        self._outcome, self._predictions = outcome, predictions.round(9)
        members = outcome.targets.T if outcome.groups else []
        self._rankings = [Ranking(own, self._predictions[:, k]) for k, own in enumerate(members)]

    def value(self, weights: Floats | None = None) -> float:
        """The mean AUC of each group against the rest, or Pearson's correlation."""
        if self._rankings:
            return float(np.mean([ranking.auc(weights) for ranking in self._rankings]))
        spread = np.cov(self._outcome.values, self._predictions[:, 0], aweights=weights, ddof=0)
        scale = np.sqrt(spread[0, 0] * spread[1, 1])
        return float(spread[0, 1] / scale) if scale > 1e-12 * spread[0, 0] else 0.0

    def estimate(self) -> Estimate:
        """Newcombe's score interval, which keeps its width at an AUC of 1, or else Fisher's."""
        value, n = self.value(), len(self._outcome)
        reach = REFITTING_WIDENS * critical_t(n)
        if not self._rankings:
            middle, step = np.arctanh(np.clip(value, -0.999999, 0.999999)), reach / np.sqrt(n - 3)
            return Estimate(value, float(np.tanh(middle - step)), float(np.tanh(middle + step)))
        areas, sizes = _AREAS, self._outcome.targets.sum(axis=0)
        shared = 1 + (n / 2 - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        error = np.sqrt(areas * (1 - areas) * shared) * np.mean((sizes * (n - sizes)) ** -0.5)
        inside = np.r_[areas[np.abs(areas - value) <= reach * error], value]
        return Estimate(value, float(inside.min()), float(inside.max()))

    def gain_over(self, rival: "HeldOutAccuracy", seed: int) -> Estimate:
        """The difference from a rival on the same people, resampling both together."""
        gain = group_bootstrap(
            lambda times: self.value(times) - rival.value(times),
            np.arange(len(self._outcome)),
            seed,
        )
        ends = (gain.value + REFITTING_WIDENS * (end - gain.value) for end in (gain.low, gain.high))
        return Estimate(gain.value, *ends) if gain.high > gain.low else Estimate(gain.value)
