"""Moving average and speed on a regular clock. Neither reaches across NaN."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows


def moving_average(values: Floats, width_samples: float) -> Floats:
    """Centred moving average of each column, within each stretch of rows without NaN.

    An even or fractional width gives its outermost samples part weight, so nothing is delayed.
    A stretch is mirrored through its end points, which keeps uniform motion uniform up to the
    edge; one that is shorter than the window is averaged over what it has.
    """
    table = np.asarray(values, dtype=float).reshape(len(values), -1)
    smoothed = np.full_like(table, np.nan)
    for run in Windows.runs(~np.isnan(table @ np.ones(table.shape[1]))).slices():
        smoothed[run] = _average(table[run], width_samples)
    return smoothed.reshape(np.shape(values))


def _average(run: Floats, width: float) -> Floats:
    reach = min((width - 1) / 2, len(run) - 2)
    if reach <= 0:
        return run
    inner, outer_weight = int(reach), reach % 1
    pad, n = inner + 1, len(run)
    centred = run - run[0]
    padded = np.concatenate([-centred[pad:0:-1], centred, 2 * centred[-1] - centred[-2::-1][:pad]])
    totals = np.cumsum(padded, axis=0)
    total = totals[2 * inner + 1 :][:n] - totals[:n]
    if outer_weight:
        total += outer_weight * (padded[:n] + padded[2 * pad :])
    return run[0] + total / (2 * reach + 1)


def derivative(values: Floats, rate: float) -> Floats:
    """Central differences per unit of time, one-sided at an edge or beside NaN."""
    steps = np.full((len(values) + 1, *values.shape[1:]), np.nan)
    np.subtract(values[1:], values[:-1], out=steps[1:-1])
    before, after = steps[:-1], steps[1:]
    central = (before + after) * 0.5
    edge = np.isnan(central)
    central[edge] = np.fmax(before[edge], after[edge])
    return central * rate


def speed(positions: Floats, rate: float) -> Floats:
    """The length of the velocity of (rows, dimensions) positions."""
    velocity = derivative(positions, rate)
    return np.sqrt(np.einsum("nd,nd->n", velocity, velocity))
