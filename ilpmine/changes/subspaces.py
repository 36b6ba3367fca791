"""Leading singular vectors of every trajectory matrix of a series.

LAPACK spends most of its time on overhead for matrices this small. Here the textbook steps
(Householder reduction, bisection, inverse iteration) run on ``LANES`` consecutive matrices at
once. The last axis of every array is the lane, so each innermost loop compiles to vector code.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats

LANES = 64
#: Directions with less than this share of the energy are rounding error, not structure.
RANK_TOLERANCE = 1e-12
_BISECTIONS = 24
_INVERSE_ITERATIONS = 3
_compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


def leading_vectors(series: Floats, window: int, columns: int, count: int) -> Floats:
    """Return the first ``count`` left singular vectors of each trajectory matrix.

    Matrix ``t`` holds the ``columns`` windows that start at ``t``, ``t + 1``, and so on. The result
    has shape (count, window, matrices); vectors beyond a matrix's rank are zero. ``series`` must
    be finite and positive.
    """
    n_matrices = len(series) - window - columns + 2
    # Each diagonal of H H' is a moving sum of products at one lag, so all matrices share them.
    lagged = sliding_window_view(np.pad(series, (0, LANES + window), mode="edge"), window).T
    sums = np.array([np.correlate(lagged[0] * row, np.ones(columns)) for row in lagged])
    gram = np.empty((window * (window + 1) // 2, LANES))
    vectors = np.empty((count, window, n_matrices + LANES))
    for first in range(0, n_matrices, LANES):
        diagonal, beside = _tridiagonalize(sums[:, first : first + window + LANES].copy(), gram)
        diagonal, beside = np.array([diagonal, beside]) / diagonal.sum(axis=0)
        values = _eigenvalues(diagonal, beside, count)
        vectors[:, :, first : first + LANES] = _eigenvectors(diagonal, beside, values, gram)
    return vectors[:, :, :n_matrices]


@_compiled
def _dot(a: Floats, b: Floats, size: int) -> Floats:
    total = np.zeros(LANES)
    for i in range(size):
        for s in range(LANES):
            total[s] += a[i, s] * b[i, s]
    return total


@_compiled
def _subtract(target: Floats, weight: Floats, vector: Floats, size: int) -> None:
    for i in range(size):
        for s in range(LANES):
            target[i, s] -= weight[s] * vector[i, s]


@_compiled
def _tridiagonalize(sums: Floats, gram: Floats) -> tuple[Floats, Floats]:
    """Fill in the packed lower triangles, and reduce them from the last row up.

    Each row is cleared by I - v v', and then holds its v. That takes v w' + w v' off the rows
    above, which is put off until the next pass, so that each pass reads the matrix once.
    """
    window = len(sums)
    for i in range(window):
        for j in range(i + 1):
            for s in range(LANES):
                gram[i * (i + 1) // 2 + j, s] = sums[i - j, np.uintp(j + s)]
    diagonal, beside = np.empty((window, LANES)), np.zeros((window, LANES))
    old_v = w = np.zeros((window, LANES))
    for k in range(window - 1, -1, -1):
        v = gram[k * (k + 1) // 2 :]
        _subtract(v, old_v[k], w, k + 1)
        _subtract(v, w[k], old_v, k + 1)
        length, scale, diagonal[k] = np.sqrt(_dot(v, v, k)), np.empty(LANES), v[k]
        for s in range(LANES if k else 0):
            beside[k, s] = -length[s] if v[k - 1, s] > 0 else length[s]
            v[k - 1, s] -= beside[k, s]
            scale[s] = 1 / np.sqrt(length[s] * abs(v[k - 1, s])) if length[s] > 1e-16 else 0
        for j in range(k):
            for s in range(LANES):
                v[j, s] *= scale[s]
        old_v, w = v, _reflect_and_multiply(gram, old_v, w, v, k)
        _subtract(w, 0.5 * _dot(w, v, k), v, k)
    return diagonal, beside


@_compiled
def _reflect_and_multiply(gram: Floats, old_v: Floats, w: Floats, v: Floats, size: int) -> Floats:
    product, own = np.empty((size, LANES)), np.empty(LANES)
    for i in range(size):
        row = i * (i + 1) // 2
        for s in range(LANES):
            gram[row + i, s] = cell = gram[row + i, s] - 2 * old_v[i, s] * w[i, s]
            own[s] = cell * v[i, s]
        for j in range(i):
            for s in range(LANES):
                cell = gram[row + j, s] - old_v[i, s] * w[j, s] - w[i, s] * old_v[j, s]
                gram[row + j, s] = cell
                own[s] += cell * v[j, s]
                product[j, s] += cell * v[i, s]
        for s in range(LANES):
            product[i, s] = own[s]
    return product


@_compiled
def _eigenvalues(diagonal: Floats, beside: Floats, count: int) -> Floats:
    """Bisect on a log scale, counting the eigenvalues above a value by the signs of the pivots."""
    values, pivot, above = np.full((count, LANES), 2.0), np.empty(LANES), np.empty(LANES)
    for rank in range(count):
        low, high = np.full(LANES, RANK_TOLERANCE / 2), values[rank]
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low * high)
            pivot[:], above[:] = 1.0, 0.0
            for i in range(len(diagonal)):
                for s in range(LANES):
                    pivot[s] = diagonal[i, s] - middle[s] - beside[i, s] ** 2 / pivot[s]
                    above[s] += pivot[s] > 0
            for s in range(LANES):
                low[s] = middle[s] if above[s] > rank else low[s]
                high[s] = high[s] if above[s] > rank else middle[s]
    return values


@_compiled
def _eigenvectors(diagonal: Floats, beside: Floats, values: Floats, gram: Floats) -> Floats:
    """Iterate inversely, orthogonal to the earlier vectors in case of ties, and reflect back."""
    window, vectors = len(diagonal), np.empty((len(values), len(diagonal), LANES))
    for rank in range(len(values)):
        vector = vectors[rank]
        for i in range(window):
            vector[i] = 1.5 + np.sin((i + 1.0) * (rank + 1.0))
        for _ in range(_INVERSE_ITERATIONS):
            _solve_shifted(diagonal, beside, values[rank], vector)
            for earlier in range(rank):
                _subtract(vector, _dot(vector, vectors[earlier], window), vectors[earlier], window)
            scale = (values[rank] > RANK_TOLERANCE) / np.sqrt(_dot(vector, vector, window) + 1e-300)
            for i in range(window):
                for s in range(LANES):
                    vector[i, s] *= scale[s]
    for k, rank in np.ndindex(window, len(vectors)):
        v = gram[k * (k + 1) // 2 :]
        _subtract(vectors[rank], _dot(vectors[rank], v, k), v, k)
    return vectors


@_compiled
def _solve_shifted(diagonal: Floats, beside: Floats, shift: Floats, vector: Floats) -> None:
    window, ratios = len(diagonal), np.empty_like(diagonal)
    ratio, carried = np.zeros(LANES), np.zeros(LANES)
    for i in range(window):
        following = beside[(i + 1) % window]  # wraps to beside[0], which is zero
        for s in range(LANES):
            pivot = diagonal[i, s] - shift[s] - beside[i, s] * ratio[s]
            inverse = 1.0 / (pivot if pivot != 0 else 1e-16 * shift[s])
            carried[s] = vector[i, s] = (vector[i, s] - beside[i, s] * carried[s]) * inverse
            ratio[s] = ratios[i, s] = following[s] * inverse
    for i in range(window - 2, -1, -1):
        for s in range(LANES):
            carried[s] = vector[i, s] = vector[i, s] - ratios[i, s] * carried[s]
