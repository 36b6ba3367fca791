"""What is left of the outcome once covariates have explained all that they can."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.logistic import fit_logistic
from ilpmine.evidence.people.variables import (
    Covariate,
    PersonOutcome,
    columns_of,
    orthonormal,
    ranked,
    standardised,
)

# A covariate that goes with the outcome this strongly may bend. Bends in the others would only
# use up people, since a covariate that is unrelated to the outcome cannot confound it.
RELATED_STRENGTH = 2.0
PEOPLE_FOR_A_BEND = 20
MOST_BENDS = 6
CHANCE_PRIOR_SD = 5.0
# With less of its variance left, an outcome coincides with the covariates: what remains is mostly
# the misfit of their curves.
LEAST_LEFT_OF_GROUPS = 0.15
LEAST_LEFT_OF_A_NUMBER = 0.05
FEWEST_FREE_PEOPLE = 4
_SPARE_DRAWS = 3


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Orthonormal columns over people: the covariates' `basis`, and the outcome's `remainder`.

    `coincides` says that the covariates all but determine the outcome, or one of several groups.
    `remainder` lacks that part, and has no column if nothing else is left. Where covariates go with
    groups, `chances` has each person's chance of each group.
    """

    basis: Floats
    remainder: Floats
    coincides: bool
    chances: Sequence[Floats] = ()

    @classmethod
    def of(cls, outcome: PersonOutcome, covariates: Sequence[Covariate]) -> Self:
        """Let each covariate enter as a line, and as a curve if it goes with the outcome."""
        target = _directions(outcome.tested)
        lines = standardised(columns_of(covariates, len(outcome)))
        strengths = strength(((target.T @ lines) ** 2).sum(axis=0) / len(lines), len(lines) - 1)
        related = lines[:, strengths >= RELATED_STRENGTH]
        chances = _chances(outcome, related) if outcome.groups and related.size else []
        basis = orthonormal(np.column_stack([lines, *map(_bends, related.T), *chances]))
        free = len(basis) - basis.shape[1]
        if free - target.shape[1] < FEWEST_FREE_PEOPLE:
            return cls(basis, target[:, :0], False)
        left, sizes, _ = np.linalg.svd(target - basis @ (basis.T @ target), full_matrices=False)
        least = LEAST_LEFT_OF_GROUPS if outcome.groups else LEAST_LEFT_OF_A_NUMBER
        kept = sizes**2 * (len(basis) - 1) / free >= least
        return cls(basis, left[:, kept], not kept.all(), chances)

    @property
    def free(self) -> int:
        """The degrees of freedom that the covariates leave."""
        return len(self.basis) - self.basis.shape[1]

    def regrouped(self, rng: np.random.Generator, count: int) -> Floats:
        """Draw groups by their chances, as (groups, draws, people). Those that coincide go last."""
        chances = np.array(self.chances)
        chances = np.r_[chances, 1 - chances] if len(chances) == 1 else chances
        luck = rng.gumbel(size=(len(chances), _SPARE_DRAWS * count, len(self.basis)))
        group = (np.log(chances + 1e-12)[:, None] + luck).argmax(axis=0)
        members = (group == np.arange(len(chances))[:, None, None]).astype(float)
        left = (self.residuals(members[0]) ** 2).sum(axis=1) / self.free
        coincide = left <= LEAST_LEFT_OF_GROUPS * members[0].var(axis=1, ddof=1)
        return members[:, np.argsort(coincide, kind="stable")[:count]]

    def residuals(self, values: Floats) -> Floats:
        """Take the covariates' part out of each row of (rows, people)."""
        return values - (values @ self.basis) @ self.basis.T


def strength(explained: Floats, free: int) -> Floats:
    """Turn a squared partial correlation into about a z score: the root of the likelihood ratio."""
    return np.sqrt(-free * np.log1p(-np.minimum(explained, 1 - 1e-6)))


def association_p(outcome: PersonOutcome, covariate: Covariate) -> float:
    """The p-value of any link, from ranks: Pearson's chi-squared for two sets of categories."""
    from scipy.special import chdtrc

    ranks = Covariate("", {name: ranked(each) for name, each in covariate.columns.items()})
    shared = _directions(outcome.tested).T @ _directions(columns_of([ranks], len(outcome)))
    return (
        float(chdtrc(shared.size, (len(outcome) - 1) * (shared**2).sum())) if shared.size else 1.0
    )


def _directions(columns: Floats) -> Floats:
    """An orthonormal basis of the centred columns."""
    basis = orthonormal(columns)
    return np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)[0][:, :-1]


def _bends(values: Floats) -> Floats:
    """Columns that let a line turn: smoothly at evenly spaced ranks, and by rank itself."""
    if len(np.unique(values)) < 3:
        return np.empty((len(values), 0))
    rank, bends = ranked(values), min(MOST_BENDS, 1 + len(values) // PEOPLE_FOR_A_BEND)
    return np.cos(np.pi * np.outer(rank, np.arange(1, bends + 1)))


def _chances(outcome: PersonOutcome, related: Floats) -> list[Floats]:
    """Each group's chance given the covariates. No line follows it where groups barely overlap."""
    features = np.c_[np.ones(len(related)), related]
    prior_sd = np.full(features.shape[1], CHANCE_PRIOR_SD)
    return [fit_logistic(features, member, prior_sd).chance for member in outcome.targets.T]
