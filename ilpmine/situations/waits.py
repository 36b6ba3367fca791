"""How long it is from one visit's start to the next one's, learned as the log goes."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.situations.activity_log import DAY_S

_CLOCK_BINS = 48
_CLOCK_SPREAD_S = 5400.0
# From a tenth of a second to a month, in steps of 3%.
_WAITS_S: Floats = np.geomspace(0.1, 30 * DAY_S, 512)
# A wait that was seen also speaks for those about 10% longer or shorter.
_BLUR = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
# How many counts each level's fallback is worth: all visits, the situation's, those at this hour.
_FALLBACK_COUNTS = (0.5, 0.5, 2.0)


class Waits:
    """Histograms of waits by situation and, if `by_clock`, by time of day."""

    def __init__(self, n_situations: int, by_clock: bool) -> None:
        bins = _CLOCK_BINS if by_clock else 1
        self._overall = np.zeros(len(_WAITS_S))
        self._by_situation = np.zeros((n_situations, len(_WAITS_S)))
        self._by_clock = np.zeros((n_situations, bins, len(_WAITS_S)))
        apart = np.abs(np.subtract.outer(np.arange(bins), np.arange(bins)))
        apart_s = np.minimum(apart, bins - apart) * DAY_S / bins
        self._nearness = np.exp(-0.5 * (apart_s / _CLOCK_SPREAD_S) ** 2)

    def _bin(self, time: float) -> int:
        return int(time / DAY_S * len(self._nearness) // 1) % len(self._nearness)

    def quantiles(self, current: int, began: float, at_least_s: float = 0.0) -> Floats:
        """The 10%, 50% and 90% points of the wait, given that `at_least_s` has passed."""
        shares = np.full(len(_WAITS_S), 1 / len(_WAITS_S))
        levels = (
            self._overall,
            self._by_situation[current],
            self._by_clock[current, self._bin(began)],
        )
        for counts, worth in zip(levels, _FALLBACK_COUNTS, strict=True):
            shares = (counts + worth * shares) / (counts.sum() + worth)
        cumulative = (np.convolve(shares, _BLUR, "same") * (at_least_s <= _WAITS_S)).cumsum()
        if not cumulative[-1]:
            return np.full(3, at_least_s)
        return _WAITS_S[np.searchsorted(cumulative / cumulative[-1], [0.1, 0.5, 0.9])]

    def learn(self, current: int, began: float, wait_s: float) -> None:
        """Count a wait."""
        nearest = min(int(np.searchsorted(_WAITS_S, wait_s / 1.017)), len(_WAITS_S) - 1)
        self._overall[nearest] += 1
        self._by_situation[current, nearest] += 1
        self._by_clock[current, :, nearest] += self._nearness[self._bin(began)]
