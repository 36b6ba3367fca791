"""Small array tools that both engines use."""

import numpy as np


def offsets(counts: np.ndarray) -> np.ndarray:
    """Return where each run starts, and lastly the total."""
    result = np.zeros(len(counts) + 1, dtype=np.int64)
    counts.cumsum(dtype=np.int64, out=result[1:])
    return result


def run_starts(values: np.ndarray) -> np.ndarray:
    """Return a mask of the values that differ from the one before."""
    starts = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: np.ndarray) -> np.ndarray:
    """Return the sorted distinct values (faster than `np.unique`, which hashes first)."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def first_of_each(values: np.ndarray) -> np.ndarray:
    """Return the position of each distinct value's first occurrence, in rising order."""
    if len(values) == 0:
        return np.zeros(0, dtype=np.int64)
    order = np.argsort(values)
    return np.sort(np.minimum.reduceat(order, np.flatnonzero(run_starts(values[order]))))
