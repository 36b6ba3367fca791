"""Turn a change score into changes: its peaks that stand far out from the rest of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ilpmine.changes.scores import knn_score, sst_score, symbol_score
from ilpmine.core.types import Floats, Ints


@dataclass(frozen=True)
class Scorer:
    """A score, and how to read it.

    Attributes:
        score: Takes the values and a window in rows.
        windows_needed: The shortest signal with a score, in windows.
        window_factor: The default window, in square roots of the signal's length.
        longest_default: The most rows in a default window.
        root: The root of the score that is about symmetric on noise.
        deviations: How far above its median a peak must be, in robust standard deviations.
    """

    score: Callable[[Floats, int], Floats]
    windows_needed: int
    window_factor: float
    longest_default: int
    root: int
    deviations: float

    def default_window(self, n_rows: int) -> int:
        """Return a window in rows that grows with the signal and fits in it."""
        wanted = min(round(self.window_factor * n_rows**0.5), self.longest_default)
        return max(2, min(wanted, n_rows // (2 * self.windows_needed)))

    def peaks(self, score: Floats, window: int) -> Ints:
        """Return the rows of the outstanding peaks, more than two windows apart."""
        from scipy.ndimage import maximum_filter1d

        if np.isnan(score).all():
            return np.empty(0, dtype=np.int64)
        even = score ** (1 / self.root)
        # The lower half tells the spread, since changes only push a score up.
        low, middle = np.nanquantile(even, [0.16, 0.5])
        even = np.nan_to_num(even)
        high = even > middle + self.deviations * (middle - low) + 1e-4
        rows = np.flatnonzero(high & (even == maximum_filter1d(even, 4 * window + 1)))
        return rows[np.diff(rows, prepend=-np.inf) > 2 * window]


SCORERS = {
    "knn": Scorer(knn_score, 3, 1.0, 50, root=1, deviations=8.5),
    # Five components hold a level, a wave and one overtone.
    "sst": Scorer(partial(sst_score, components=5), 3, 1.0, 50, root=3, deviations=7.0),
    "symbols": Scorer(symbol_score, 3, 3.0, 300, root=2, deviations=6.0),
}
