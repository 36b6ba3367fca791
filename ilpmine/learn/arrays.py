"""Small array tools that both strategies use."""

import numpy as np


class Growing:
    """An array that is appended to in amortised constant time. `data` has spare room at its end."""

    def __init__(self, dtype: type, row_shape: tuple[int, ...] = ()) -> None:
        self.data: np.ndarray = np.zeros((64, *row_shape), dtype=dtype)
        self.size = 0

    def append(self, values: np.ndarray) -> int:
        """Add rows, and return the position of the first."""
        start, self.size = self.size, self.size + len(values)
        if self.size > len(self.data):
            larger = np.zeros((2 * self.size, *self.data.shape[1:]), dtype=self.data.dtype)
            larger[:start] = self.data[:start]
            self.data = larger
        self.data[start : self.size] = values
        return start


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
