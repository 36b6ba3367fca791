"""Bring a caller's values into the one shape that the change-point code works on."""

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats


def as_columns(values: ArrayLike) -> Floats:
    """Return floats of shape (rows, columns), with NaN for anything that is not finite."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim not in (1, 2):
        raise InputError(
            f"The values have shape {table.shape}. Give one row a sample and one column a sensor."
        )
    table = table[:, None] if table.ndim == 1 else table
    finite = np.isfinite(table)
    return table if finite.all() else np.where(finite, table, np.nan)


def live_columns(values: ArrayLike) -> Floats:
    """Drop the columns without a single value, so that a dead sensor does not hide the others."""
    table = as_columns(values)
    alive = ~np.isnan(table).all(axis=0)
    return table[:, alive if alive.any() else slice(1)]


def standardized(table: Floats) -> Floats:
    """Scale each column to mean 0 and variance 1; a constant column becomes 0."""
    if np.isnan(table).all():
        return table
    shifted = table - np.nanmin(table, axis=0)
    extent = np.nanmax(shifted, axis=0)
    shifted /= np.where(extent > 0, extent, 1.0)  # first to 0..1, so that squares cannot overflow
    spread = np.where(extent > 0, np.nanstd(shifted, axis=0), 1.0)
    return np.asarray((shifted - np.nanmean(shifted, axis=0)) / spread)
