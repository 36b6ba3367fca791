"""A test of the best rule of a whole search against marks that are rotated in time.

Neighbouring windows look alike, and one frame marks several. Shuffling single windows would ignore
both and call noise a finding. Rotating each series' marks as a whole keeps their runs, and the
agreement between viewers, and breaks only their tie to the signal.
"""

from collections.abc import Iterator

import numpy as np

from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.design import covered_by
from ilpmine.evidence.kernels import Singles
from ilpmine.evidence.permutation import DrawnTest
from ilpmine.learn.complete.search import RuleSpace

ROTATIONS = 999
MAX_RULES = 3
# Where a series wraps round, rotation cuts a run of marks in two, so rotated marks are tamer than
# real ones. In a series only a few runs long that would make noise pass, and such series are left
# out. For the small excess that remains, p-values are doubled.
_RUNS_IN_SHORTEST_SERIES = 5
_WRAP_ALLOWANCE = 2
# In standard deviations. Among many ways to narrow a true rule, one always fits better by luck.
_PRICE_A_LITERAL = 1.5


def rotated_labels(
    shares: Floats, spans: Windows, examples: Ints, rotations: int, rng: np.random.Generator
) -> Singles:
    """Return the examples' labels, less their series' mean, as (examples, 1 + rotations).

    The first column is the truth. A series counts as 0 if its `shares` are NaN, since it was not
    seen, or if it is too short to rotate.
    """
    labels = np.nan_to_num(shares)
    centred = labels - np.repeat(spans.statistics(labels, ["mean"])["mean"], spans.lengths)
    runs = Windows.runs(np.insert(labels > 0, spans.start, False)).lengths
    typical_run = runs @ runs / max(runs.sum(), 1)
    centred *= np.repeat(spans.lengths >= _RUNS_IN_SHORTEST_SERIES * typical_run, spans.lengths)
    shifts = rng.integers(0, spans.lengths[:, None], size=(len(spans), rotations + 1))
    shifts[:, 0] = 0
    series = np.searchsorted(spans.stop, examples, side="right")
    first, length = spans.start[series, None], spans.lengths[series, None]
    moved = first + (examples[:, None] - first + shifts[series]) % length
    return centred.astype(np.float32)[moved.astype(np.int64, copy=False)]


def strongest_rules(space: RuleSpace, draws: Singles, alpha: float) -> Iterator[tuple[int, float]]:
    """Yield rules with their p-values while they pass, each on the windows that are still left."""
    from scipy.sparse import csr_array

    ones = np.ones(len(space.indices), dtype=np.float32)
    shape = (len(space.indptr) - 1, space.n_examples)
    covers, draws = csr_array((ones, space.indices, space.indptr), shape=shape), draws.copy()
    for _ in range(MAX_RULES if shape[0] else 0):
        test = DrawnTest(covers, draws, _PRICE_A_LITERAL * space.lengths)
        best = int(np.argmax(test.statistics))
        if (p_value := _WRAP_ALLOWANCE * test.p_value(best)) > alpha:
            return
        yield best, p_value
        draws[covered_by(space, best)] = 0
