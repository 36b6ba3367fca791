"""Validation folds that keep each participant's rows together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats

MOST_GROUPS_LEFT_OUT_SINGLY = 25
LARGE_COHORT_FOLDS = 10


class Fold(NamedTuple):
    """The row numbers to fit on and those to score."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def check_folds(n_folds: int | None) -> None:
    """Refuse a number of folds that leaves nothing to fit on."""
    if n_folds is not None and (n_folds < 0 or n_folds == 1):
        raise InputError(f"folds is {n_folds}. Give 2 or more, or 0 for no validation.")


def scheme_words(n_folds: int, n_people: int) -> str:
    """Say how people were left out."""
    return (
        "each participant left out" if n_folds == n_people else f"{n_folds} folds of participants"
    )


def grouped_folds(groups: ArrayLike, n_folds: int | None = None, seed: int = 0) -> list[Fold]:
    """Split rows so that no group is on both sides of a fold.

    By default each group is left out in turn, or a tenth of them in a large cohort. The split
    never looks at labels. It is empty for `n_folds=0` and where there is only one group.
    """
    check_folds(n_folds)
    n_groups = len(np.unique(np.asarray(groups)))
    if n_folds is None:
        n_folds = n_groups if n_groups <= MOST_GROUPS_LEFT_OUT_SINGLY else LARGE_COHORT_FOLDS
    if min(n_folds, n_groups) < 2:
        return []
    fold = fold_numbers(groups, n_folds, seed)
    return [Fold(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def fold_numbers(groups: ArrayLike, n_folds: int, seed: int) -> NDArray[np.intp]:
    """Deal the groups into at most `n_folds` folds, and return each row's."""
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    if n_folds >= len(names):
        return codes
    return np.random.default_rng(seed).permutation(len(names))[codes] % n_folds


def training_error_rate(labels: Bools | Floats) -> float:
    """Return the share of errors, kept away from 0 and 1."""
    return float((labels.sum() + 0.5) / (len(labels) + 1))


def balanced(probability: Floats, error_rate: float) -> Floats:
    """Rescale probabilities as if half of the training segments had been errors.

    Leaving out an error-prone person lowers the training error rate, and with it all of their
    probabilities. Pooled over folds, that would rank them below everyone else.
    """
    weighted = probability * (1 - error_rate)
    return weighted / (weighted + (1 - probability) * error_rate)
