"""What is known of each person: the outcome, and the covariates that may explain a difference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints

# Beside segment length and lost tracking, these differ between people's recordings.
RATE, NOISE, MIX = "sample rate", "sensor noise", "mix of subtasks"


@dataclass(frozen=True, eq=False)
class PersonOutcome:
    """A number for each person, or their place in `groups`, of which the first is the reference."""

    values: Floats
    groups: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, people: Ints) -> Self:
        """Keep some people."""
        return replace(self, values=self.values[people])

    @property
    def columns(self) -> Floats:
        """One column for each group, or the number itself."""
        if not self.groups:
            return self.values[:, None]
        return (self.values[:, None] == np.arange(len(self.groups))).astype(float)

    @property
    def contrasts(self) -> Floats:
        """One column for each group but the reference, or the number itself."""
        return self.columns[:, 1:] if self.groups else self.columns

    @property
    def targets(self) -> Floats:
        """What a model predicts: `columns`, of which two groups need only the second."""
        return self.contrasts if len(self.groups) == 2 else self.columns

    @property
    def tested(self) -> Floats:
        """`contrasts`, with ranks for a number, so that no single person can decide a test."""
        return self.contrasts if self.groups else ranked(self.values)[:, None]


@dataclass(frozen=True, eq=False)
class Covariate:
    """One possible explanation, as named columns with a value for each person."""

    name: str
    columns: dict[str, Floats]

    def take(self, people: Ints) -> Self:
        """Keep some people."""
        return replace(self, columns={name: each[people] for name, each in self.columns.items()})


def columns_of(covariates: Sequence[Covariate], n_people: int) -> Floats:
    """Put every covariate's columns side by side."""
    columns = [column for each in covariates for column in each.columns.values()]
    return np.column_stack([np.empty((n_people, 0)), *columns])


def ranked(values: Floats) -> Floats:
    """Return ranks as shares of the number of values."""
    return pd.Series(values).rank(pct=True).to_numpy()


def standardised(columns: Floats) -> Floats:
    """Give each column a mean of 0 and a spread of 1. One that never varies becomes 0."""
    spread = columns.std(axis=0)
    varies = spread > 1e-9 * np.abs(columns).max(axis=0, initial=0)
    return (columns - columns.mean(axis=0)) * varies / np.where(varies, spread, 1)


def orthonormal(columns: Floats) -> Floats:
    """Return an orthonormal basis of the columns and a constant."""
    whole = np.c_[np.ones(len(columns)), standardised(columns)]
    directions, sizes, _ = np.linalg.svd(whole, full_matrices=False)
    return directions[:, sizes > 1e-6 * sizes[0]]
