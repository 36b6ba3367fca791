"""How much a rate or a score differs with the outcome, by ordinary least squares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import Estimate, critical_t
from ilpmine.evidence.people.adjustment import FEWEST_FREE_PEOPLE, Adjustment
from ilpmine.evidence.people.variables import Covariate, PersonOutcome, columns_of, orthonormal

# With 1.5, as for a mined rule, the interval held the truth in only 88% of cohorts of 24.
WIDENING_FOR_CHOICE = 2.0


@dataclass(frozen=True)
class Difference:
    """A regression coefficient: one `group` less the reference, or the slope for one unit.

    `p` is that of this coefficient alone. `correlation` is the partial one.
    """

    group: str | None
    estimate: Estimate
    standard_error: float
    p: float
    correlation: float

    @property
    def is_ordinary(self) -> bool:
        """Whether it has an interval that `chosen` has not widened."""
        reach = self.estimate.high - self.estimate.value
        return reach < 1.001 * critical_t(FEWEST_FREE_PEOPLE + 1) * self.standard_error

    def chosen(self, supported: bool) -> "Difference":
        """The same for a rule that a search chose for differing in these very people.

        Its ordinary interval would miss the truth far too often. A wider one holds if the rule is
        supported, and any other gets none.
        """
        value, widening = self.estimate.value, WIDENING_FOR_CHOICE if supported else np.nan
        reach = widening * (self.estimate.high - value)
        return replace(self, estimate=Estimate(value, value - reach, value + reach))


def differences(
    values: Floats, outcome: PersonOutcome, covariates: Sequence[Covariate] = ()
) -> list[Difference]:
    """Regress the known `values` on the outcome and the covariates' columns, with HC3 errors.

    Where the covariates leave nothing of the outcome to compare, every figure is NaN.
    """
    known = np.flatnonzero(np.isfinite(values))
    names: list[str | None] = [*outcome.groups[1:]] or [None]
    outcome, covariates = outcome.take(known), [each.take(known) for each in covariates]
    contrasts, others = outcome.contrasts, columns_of(covariates, len(known))
    if len(known) < 2 or not Adjustment.of(outcome, covariates).remainder.size:
        return [_unknown(name) for name in names]
    return [
        _coefficient(
            name, values[known], contrasts[:, k], np.c_[np.delete(contrasts, k, 1), others]
        )
        for k, name in enumerate(names)
    ]


def _coefficient(name: str | None, values: Floats, column: Floats, others: Floats) -> Difference:
    from scipy.special import stdtr

    basis = orthonormal(others)
    own, left = (each - basis @ (basis.T @ each) for each in (column, values))
    size, free = own @ own, len(values) - basis.shape[1] - 1
    if free < FEWEST_FREE_PEOPLE or size <= 1e-9 * (column @ column) or not np.ptp(values):
        return _unknown(name)
    slope = float(own @ left / size)
    leverage = np.minimum((basis**2).sum(axis=1) + own**2 / size, 1 - 1e-9)
    error = float(np.linalg.norm(own * (left - slope * own) / (1 - leverage)) / size)
    reach = critical_t(free + 1) * error
    return Difference(
        name,
        Estimate(slope, slope - reach, slope + reach),
        error,
        float(2 * stdtr(free, -abs(slope) / max(error, 1e-300))),
        float(slope * np.sqrt(size / max(float(left @ left), 1e-300))),
    )


def _unknown(name: str | None) -> Difference:
    return Difference(name, Estimate(np.nan), np.nan, np.nan, np.nan)
