"""Leading singular vectors of every trajectory matrix of a series.

LAPACK spends most of its time on overhead for matrices this small. Here the textbook steps
(Householder reduction, bisection, inverse iteration) run on ``LANES`` consecutive matrices at
once. The last axis of every array is the lane, so each innermost loop compiles to vector code.
"""

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats

LANES = 96
#: Directions with less than this share of the energy are rounding error, not structure.
RANK_TOLERANCE = 1e-12
_BISECTIONS = 24
_INVERSE_ITERATIONS = 3
_compiled = njit(cache=True, error_model="numpy", fastmath={"contract"})


def leading_vectors(series: Floats, window: int, columns: int, count: int) -> Floats:
    """Return the first ``count`` left singular vectors of each trajectory matrix.

    Matrix ``t`` holds the ``columns`` windows that start at ``t``, ``t + 1``, and so on. The result
    has shape (matrices, count, window); vectors beyond a matrix's rank are zero. ``series`` must
    be finite and positive.
    """
    span = window + columns - 1
    n_matrices = len(series) - span + 1
    padded = np.pad(series, (0, LANES), mode="edge")
    shifted = np.lib.stride_tricks.sliding_window_view(padded, LANES)
    vectors = np.empty((n_matrices + LANES, count, window))
    gram = np.empty((window * (window + 1) // 2, LANES))
    mirrors = np.zeros((window, window, LANES))
    for first in range(0, n_matrices, LANES):
        _fill_gram(shifted[first : first + span].copy(), window, gram)
        diagonal, beside = _tridiagonalize(gram, mirrors)
        found = _eigenvectors(diagonal, beside, _eigenvalues(diagonal, beside, count))
        _reflect_back(found, mirrors)
        vectors[first : first + LANES] = found.transpose(2, 0, 1)
    return vectors[:n_matrices]


@_compiled
def _fill_gram(x: Floats, window: int, gram: Floats) -> None:
    """Fill the packed lower triangle of H H', scaled to trace 1, sliding along its diagonals."""
    columns = len(x) - window + 1
    scale = np.zeros(LANES)
    for k in range(len(x)):
        uses = min(k + 1, len(x) - k, window, columns)
        for s in range(LANES):
            scale[s] += uses * x[k, s] * x[k, s]
    scale = 1.0 / scale
    total = np.empty(LANES)
    for lag in range(window):
        total[:] = 0.0
        for k in range(columns - 1):
            for s in range(LANES):
                total[s] += x[k, s] * x[k + lag, s]
        for j in range(window - lag):
            i = j + lag
            cell, newest_i, newest_j = i * (i + 1) // 2 + j, i + columns - 1, j + columns - 1
            for s in range(LANES):
                value = total[s] + x[newest_i, s] * x[newest_j, s]
                gram[cell, s] = value * scale[s]
                total[s] = value - x[i, s] * x[j, s]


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
def _tridiagonalize(gram: Floats, mirrors: Floats) -> tuple[Floats, Floats]:
    """Reduce from the last row up. Row ``k`` is cleared by I - v v' with v = ``mirrors[k, :k]``."""
    window = len(mirrors)
    diagonal, beside = np.empty((window, LANES)), np.zeros((window, LANES))
    for k in range(window - 1, 0, -1):
        row, v = k * (k + 1) // 2, mirrors[k]
        length = np.sqrt(_dot(gram[row:], gram[row:], k))
        scale = np.empty(LANES)
        for s in range(LANES):
            last = gram[row + k - 1, s]
            diagonal[k, s] = gram[row + k, s]
            beside[k, s] = -length[s] if last > 0 else length[s]
            gram[row + k - 1, s] = last - beside[k, s]
            scale[s] = 1 / np.sqrt(length[s] * (length[s] + abs(last))) if length[s] > 1e-20 else 0
        for j in range(k):
            for s in range(LANES):
                v[j, s] = gram[row + j, s] * scale[s]
        _reflect_both_sides(gram, v, k)
    for s in range(LANES):
        diagonal[0, s] = gram[0, s]
    return diagonal, beside


@_compiled
def _reflect_both_sides(gram: Floats, v: Floats, size: int) -> None:
    """Reflect the leading block. Rows go in pairs, which halves the traffic to the vectors."""
    w = _multiply(gram, v, size)
    _subtract(w, 0.5 * _dot(w, v, size), v, size)
    for s in range(LANES * (size % 2)):
        gram[0, s] -= 2 * v[0, s] * w[0, s]
    for i in range(size % 2, size, 2):
        upper = i * (i + 1) // 2
        lower = upper + i + 1
        for j in range(i + 1):
            for s in range(LANES):
                v_j, w_j = v[j, s], w[j, s]
                gram[upper + j, s] -= v[i, s] * w_j + w[i, s] * v_j
                gram[lower + j, s] -= v[i + 1, s] * w_j + w[i + 1, s] * v_j
        for s in range(LANES):
            gram[lower + i + 1, s] -= 2 * v[i + 1, s] * w[i + 1, s]


@_compiled
def _multiply(gram: Floats, v: Floats, size: int) -> Floats:
    product, first, second = np.empty((size, LANES)), np.empty(LANES), np.empty(LANES)
    for s in range(LANES):
        product[0, s] = gram[0, s] * v[0, s]
    for i in range(size % 2, size, 2):
        upper = i * (i + 1) // 2
        lower = upper + i + 1
        for s in range(LANES):
            first[s] = gram[upper + i, s] * v[i, s] + gram[lower + i, s] * v[i + 1, s]
            second[s] = gram[lower + i, s] * v[i, s] + gram[lower + i + 1, s] * v[i + 1, s]
        for j in range(i):
            for s in range(LANES):
                above, below, v_j = gram[upper + j, s], gram[lower + j, s], v[j, s]
                first[s] += above * v_j
                second[s] += below * v_j
                product[j, s] += above * v[i, s] + below * v[i + 1, s]
        for s in range(LANES):
            product[i, s], product[i + 1, s] = first[s], second[s]
    return product


@_compiled
def _eigenvalues(diagonal: Floats, beside: Floats, count: int) -> Floats:
    """Bisect on a log scale, counting the eigenvalues above a value by the signs of the pivots."""
    values = np.empty((count, LANES))
    pivot, above = np.empty(LANES), np.empty(LANES)
    for rank in range(count):
        low, high = np.full(LANES, RANK_TOLERANCE / 2), np.full(LANES, 2.0)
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
                values[rank, s] = high[s]
    return values


@_compiled
def _eigenvectors(diagonal: Floats, beside: Floats, values: Floats) -> Floats:
    """Iterate inversely, keeping each vector orthogonal to the earlier ones in case of ties."""
    window = len(diagonal)
    vectors = np.empty((len(values), window, LANES))
    for rank in range(len(values)):
        vector = vectors[rank]
        for i in range(window):
            vector[i] = 1.5 + np.sin((i + 1.0) * (rank + 1.0))
        for _ in range(_INVERSE_ITERATIONS):
            _solve_shifted(diagonal, beside, values[rank], vector)
            for earlier in range(rank):
                _subtract(vector, _dot(vector, vectors[earlier], window), vectors[earlier], window)
            scale = 1.0 / np.sqrt(_dot(vector, vector, window))
            for i in range(window):
                for s in range(LANES):
                    real = values[rank, s] > RANK_TOLERANCE
                    vector[i, s] = vector[i, s] * scale[s] if real else 0.0
    return vectors


@_compiled
def _solve_shifted(diagonal: Floats, beside: Floats, shift: Floats, vector: Floats) -> None:
    window = len(diagonal)
    ratios = np.empty((window, LANES))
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


@_compiled
def _reflect_back(vectors: Floats, mirrors: Floats) -> None:
    for k in range(1, len(mirrors)):
        for rank in range(len(vectors)):
            _subtract(vectors[rank], _dot(vectors[rank], mirrors[k], k), mirrors[k], k)
