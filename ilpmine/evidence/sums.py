"""Two sums over the segments of every rule, for the price of one pass."""

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import RuleCoverage, unsigned

_PAIRS_AT_ONCE = 2048


def rough_statistics(
    coverage: RuleCoverage, excess: Floats, variance: Floats, ridge: float
) -> tuple[kernels.Singles, kernels.Singles]:
    """Return each rule's sum of `excess`, and its squared score if only an intercept is fitted.

    The score is 0 for a negative sum. `ridge` is added to its variance.
    """
    unit = (np.abs(excess).sum() + variance.sum() + 1) / 2**30
    high, low = (np.rint(each / unit).astype(np.int64) for each in (excess, variance))
    sums, running = (np.empty(n, np.int64) for n in (len(coverage.indptr) - 1, _PAIRS_AT_ONCE))
    kernels.sum_covered(coverage.indptr, unsigned(coverage), (high << 32) + low, running, sums)
    found = np.empty((2, len(sums)), dtype=np.float32)
    kernels.unpack_scores(sums, unit, variance.sum() + 1e-9, ridge, *found)
    return found[0], found[1]


def largest(values: NDArray[np.floating], count: int) -> Ints:
    """Return where the largest values are, in rising order of place. Of equals, the first win."""
    # Partitioning all of them would take as long as the sums did.
    sample = np.sort(values[:: max(1, len(values) // (100 * count))])
    close = np.flatnonzero(values >= sample[-count:].min(initial=np.inf))
    return np.sort(close[np.argsort(-values[close], kind="stable")[:count]])
