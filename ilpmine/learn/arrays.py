"""Small array tools that both engines use."""

import numpy as np


def offsets(counts: np.ndarray) -> np.ndarray:
    """Return where each run starts, and lastly the total."""
    result = np.zeros(len(counts) + 1, dtype=np.int64)
    result[1:] = counts
    return result.cumsum(out=result)


def spread(starts: np.ndarray, counts: np.ndarray, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """List runs of so many places, `step` apart: which run each place is in, and the place."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, (starts - step * offsets(counts)[:-1]).take(owners) + step * np.arange(
        len(owners)
    )


def run_starts(values: np.ndarray) -> np.ndarray:
    """Return a mask of the values that differ from the one before."""
    starts = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: np.ndarray) -> np.ndarray:
    """Return the sorted distinct values (faster than `np.unique`, which hashes first)."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def example_type(n_examples: int) -> type[np.unsignedinteger]:
    """Return the type of examples' numbers in a coverage. Scans of it are bound by its size."""
    return np.uint16 if n_examples <= 2**16 else np.uint32
