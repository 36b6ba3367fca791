"""What the conditional test adjusts for: duration, subtask and the context of subtasks."""

from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Design, codes, curve
from ilpmine.evidence.logistic import fit_within_groups
from ilpmine.evidence.swaps import Groups, Swaps

ERRORS_FOR_STEPS = 100

# Prior standard deviations, in log odds.
DURATION_SD = 2.0
SQUARE_SD = 1.0
RELATIVE_SD = 0.5
STEP_SD = 1.0
SUBTASK_SD = 1.5
RULE_SD = 2.5


@dataclass(frozen=True)
class Confounders:
    """One column for each thing other than movement that may explain the labels."""

    features: Floats
    prior_sd: Floats

    @classmethod
    def of(cls, design: Design, n_errors: int) -> "Confounders":
        """Describe duration, absolute and relative to the subtask, and the subtask itself.

        A curve is enough for few errors. With many, a test would notice where it fits badly, so
        steps let the odds jump at any decile.
        """
        subtask = codes(design.subtask)
        duration = _standardised(np.log(design.duration_s), np.zeros_like(subtask))
        relative = _standardised(duration, subtask)
        blocks: list[tuple[Floats | Bools, float | list[float]]] = [
            (curve(duration), [DURATION_SD, SQUARE_SD]),
            (curve(relative), RELATIVE_SD),
            (design.subtask[:, None] == design.common_subtasks, SUBTASK_SD),
        ]
        if n_errors >= ERRORS_FOR_STEPS:
            blocks += [(_steps(duration), STEP_SD), (_steps(relative), STEP_SD)]
        prior_sd = np.concatenate([np.full(block.shape[1], sd) for block, sd in blocks])
        return cls(np.hstack([block for block, _ in blocks]), prior_sd)

    @classmethod
    def none(cls, n_segments: int) -> "Confounders":
        """Adjust for nothing."""
        return cls(np.zeros((n_segments, 0)), np.zeros(0))

    def plus(self, covered: Bools) -> "Confounders":
        """Add a rule as the last column."""
        return Confounders(np.c_[self.features, covered], np.r_[self.prior_sd, RULE_SD])

    def swaps(self, groups: Groups) -> Swaps:
        """Fit the baseline to these groups, and return the swaps that respect its odds."""
        features = self.features[groups.rows]
        return Swaps(groups, features @ fit_within_groups(features, groups, self.prior_sd).weights)


def _standardised(values: Floats, group: Ints) -> Floats:
    """Scale within each group, borrowing a little of the pooled spread for small groups."""
    size = np.bincount(group)
    centred = values - (np.bincount(group, values) / size)[group]
    variance = (np.bincount(group, centred**2) + 2 * centred.var()) / (size + 2)
    return np.clip(centred / np.sqrt(variance + 1e-10)[group], -4, 4)


def _steps(values: Floats) -> Bools:
    edges = np.quantile(values, np.linspace(0, 1, 11)[1:-1], method="lower")
    return values[:, None] > np.unique(edges)
