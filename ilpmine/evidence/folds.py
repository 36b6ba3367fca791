"""Validation folds that keep each participant's rows together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ilpmine.core.errors import InputError

MOST_GROUPS_LEFT_OUT_SINGLY = 25
LARGE_COHORT_FOLDS = 10


class Fold(NamedTuple):
    """The row numbers to fit on and those to score."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def grouped_folds(groups: ArrayLike, n_folds: int | None = None, seed: int = 0) -> list[Fold]:
    """Split rows so that no group is on both sides of a fold.

    By default each group is left out in turn, or a tenth of them in a large cohort. The split
    never looks at labels. It is empty for `n_folds=0` and where there is only one group.
    """
    if n_folds is not None and (n_folds < 0 or n_folds == 1):
        raise InputError(f"Cannot validate with {n_folds} folds. Use 2 or more, or 0 for none.")
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    if n_folds is None:
        n_folds = len(names) if len(names) <= MOST_GROUPS_LEFT_OUT_SINGLY else LARGE_COHORT_FOLDS
    n_folds = min(n_folds, len(names))
    if n_folds < 2:
        return []
    if n_folds < len(names):
        codes = np.random.default_rng(seed).permutation(len(names))[codes] % n_folds
    return [Fold(np.flatnonzero(codes != k), np.flatnonzero(codes == k)) for k in range(n_folds)]
