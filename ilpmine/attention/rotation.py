"""A test of the best rule of a whole search against marks that are rotated in time.

Neighbouring windows look alike, and one frame marks several. Shuffling single windows would ignore
both and call noise a finding. Rotating each series' marks as a whole keeps their runs, and the
agreement between viewers, and breaks only their tie to the signal.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.design import Coverage

ROTATIONS = 499
MAX_RULES = 3
_RULES_AT_ONCE = 4096
_TIE = 1e-4

Draws = NDArray[np.float32]


def rotated_labels(
    shares: Floats, spans: Windows, examples: Ints, rotations: int, rng: np.random.Generator
) -> Draws:
    """Return the examples' labels, less their series' mean, as (examples, 1 + rotations).

    The first column is the truth. A series whose `shares` are NaN was not seen, and counts as 0.
    """
    labels = np.nan_to_num(shares)
    centred = labels - np.repeat(spans.statistics(labels, ["mean"])["mean"], spans.lengths)
    shifts = rng.integers(spans.lengths[:, None], size=(len(spans), rotations + 1))
    shifts[:, 0] = 0
    series = np.searchsorted(spans.stop, examples, side="right")
    first, length = spans.start[series, None], spans.lengths[series, None]
    return centred.astype(np.float32)[first + (examples[:, None] - first + shifts[series]) % length]


def strongest_rules(coverage: Coverage, draws: Draws, alpha: float) -> Iterator[tuple[int, float]]:
    """Yield rules with their p-values while they pass, each on the windows that are still left."""
    draws = draws.copy()
    for _ in range(MAX_RULES if len(coverage.indptr) > 1 else 0):
        observed, maxima = _statistics(coverage, draws)
        best = int(np.argmax(observed))
        p_value = float(np.mean(maxima >= observed[best] - _TIE))
        if p_value > alpha:
            return
        yield best, p_value
        draws[coverage.indices[coverage.indptr[best] : coverage.indptr[best + 1]]] = 0


def _statistics(coverage: Coverage, draws: Draws) -> tuple[Floats, Floats]:
    """Return each rule's excess of marks over sqrt(variance + 1), and each draw's largest."""
    from scipy.sparse import csr_array

    ones = np.ones(len(coverage.indices), dtype=np.float32)
    shape = (len(coverage.indptr) - 1, coverage.n_examples)
    covers = csr_array((ones, coverage.indices, coverage.indptr), shape=shape)
    observed, maxima = [], np.full(draws.shape[1], -np.inf)
    for first in range(0, shape[0], _RULES_AT_ONCE):
        excess = covers[first : first + _RULES_AT_ONCE] @ draws
        excess /= np.sqrt(np.mean(excess**2, axis=1, keepdims=True) + 1)
        observed.append(excess[:, 0].copy())
        maxima = np.maximum(maxima, excess.max(axis=0))
    return np.concatenate(observed), maxima
