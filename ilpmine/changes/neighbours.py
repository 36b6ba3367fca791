"""Exact nearest neighbours among the sliding windows of a series.

The squared distances along one diagonal of the distance matrix differ by one term in and one
term out. A tile of diagonals is updated as a vector, and read element by element only in the
rare rows where it holds a new nearest neighbour.
"""

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints

_TILE_DIAGONALS = 256
#: Running sums start afresh in every tile, so that rounding errors cannot pile up.
_TILE_ROWS = 4096


def neighbour_distances(
    columns: Floats, usable: Bools, window: int, count: int, lags: range
) -> Floats:
    """Return each window's distances to its ``count`` nearest neighbours, NaN where it has fewer.

    ``columns`` is finite, of shape (columns, rows). Only ``usable`` windows whose starts differ
    by one of ``lags`` are compared.
    """
    n_windows = len(usable)
    nearest = np.full((n_windows, count), np.inf)
    partners = np.full((n_windows, count), -1)
    worst = np.where(usable, np.inf, -np.inf)
    tiles = lags[::_TILE_DIAGONALS]
    with stage("Comparing windows", total=len(tiles)) as advance:
        for lag in tiles:
            width = min(_TILE_DIAGONALS, lags.stop - lag)
            for first in range(0, n_windows - lag, _TILE_ROWS):
                _scan_tile(columns, window, first, lag, width, nearest, partners, worst)
            advance()
    return _exact_distances(columns, window, partners)


@njit(cache=True, fastmath={"contract"})
def _scan_tile(
    columns: Floats,
    window: int,
    first: int,
    lag: int,
    width: int,
    nearest: Floats,
    partners: Ints,
    worst: Floats,
) -> None:
    squares = np.zeros(width)
    for column in range(len(columns)):
        for row in range(first, first + window - 1):
            own, others = columns[column, row], columns[column, row + lag :]
            for k in range(min(width, len(others))):
                squares[k] += (own - others[k]) ** 2
    for row in range(first, min(first + _TILE_ROWS, len(worst) - lag)):
        live, last = min(width, len(worst) - lag - row), row + window - 1
        for column in range(len(columns)):
            new, entering = columns[column, last], columns[column, last + lag :]
            old, leaving = columns[column, row - 1], columns[column, row - 1 + lag :]
            weight = 1.0 if row > first else 0.0
            for k in range(live):
                squares[k] += (new - entering[k]) ** 2 - weight * (old - leaving[k]) ** 2
        own_worst, other_worst, hits = worst[row], worst[row + lag :], 0
        for k in range(live):
            hits += (squares[k] < own_worst) | (squares[k] < other_worst[k])
        if hits == 0 or own_worst == -np.inf:
            continue
        for k in range(live):
            if squares[k] < worst[row] and other_worst[k] > -np.inf:
                _insert(row, row + lag + k, squares[k], nearest, partners, worst)
            if squares[k] < other_worst[k]:
                _insert(row + lag + k, row, squares[k], nearest, partners, worst)


@njit(cache=True)
def _insert(
    row: int, partner: int, square: float, nearest: Floats, partners: Ints, worst: Floats
) -> None:
    place = nearest.shape[1] - 1
    while place > 0 and nearest[row, place - 1] > square:
        nearest[row, place] = nearest[row, place - 1]
        partners[row, place] = partners[row, place - 1]
        place -= 1
    nearest[row, place], partners[row, place] = square, partner
    worst[row] = nearest[row, -1]


@njit(cache=True)
def _exact_distances(columns: Floats, window: int, partners: Ints) -> Floats:
    distances = np.full(partners.shape, np.nan)
    for row, place in np.ndindex(partners.shape):
        partner, square = partners[row, place], 0.0
        if partner >= 0:
            for column in range(len(columns)):
                for k in range(window):
                    square += (columns[column, row + k] - columns[column, partner + k]) ** 2
            distances[row, place] = np.sqrt(square)
    return distances
