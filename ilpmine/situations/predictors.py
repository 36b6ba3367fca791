"""Forecasters that learn as they go: each sees an outcome only after it has forecast it."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from ilpmine.core.types import Floats

DAY_S = 86400.0

History = tuple[int, ...]

_CLOCK_BINS = 48
_CLOCK_SPREAD_S = 5400.0
_BACK_OFF_COUNTS = 2.0
_LEARNING_RATE = 0.1
_RECENCY_BINS = 24
# Waits from a tenth of a second to a month, in steps of 3%.
_WAITS_S: Floats = np.geomspace(0.1, 30 * DAY_S, 512)


class _Counts:
    """Counts of outcomes by context, optionally spread over nearby times of day."""

    def __init__(self, n_outcomes: int, by_clock: bool) -> None:
        bins = _CLOCK_BINS if by_clock else 1
        self._tables: defaultdict[Hashable, Floats] = defaultdict(
            lambda: np.zeros((bins, n_outcomes))
        )
        apart = np.abs(np.subtract.outer(np.arange(bins), np.arange(bins)))
        apart_s = np.minimum(apart, bins - apart) * DAY_S / bins
        self._nearness = np.exp(-0.5 * (apart_s / _CLOCK_SPREAD_S) ** 2)

    def _bin(self, time: float) -> int:
        return int(time / DAY_S * len(self._nearness) // 1) % len(self._nearness)

    def add(self, context: Hashable, time: float, outcome: int) -> None:
        self._tables[context][:, outcome] += self._nearness[self._bin(time)]

    def counts(self, context: Hashable, time: float) -> Floats:
        return self._tables[context][self._bin(time)]

    def chances(self, context: Hashable, time: float, fallback: Floats) -> Floats:
        """The counts' shares, drawn towards `fallback` while they are few."""
        weights = self.counts(context, time) + _BACK_OFF_COUNTS * fallback
        return weights / weights.sum()


def _last(history: History, order: int) -> History:
    return history[-order:] if order else ()


class Markov:
    """The most frequent successor of the last `order` situations, or of fewer if unseen."""

    def __init__(self, n_situations: int, order: int) -> None:
        self._orders = range(order, -1, -1)
        self._counts = _Counts(n_situations, by_clock=False)

    def chances(self, history: History, time: float) -> Floats:
        """The chance of each situation coming next."""
        for order in self._orders:
            counts = self._counts.counts(_last(history, order), time).copy()
            counts[history[-1]] = 0
            if counts.any():
                return counts / counts.sum()
        return (np.arange(len(counts)) != history[-1]) / (len(counts) - 1)

    def learn(self, history: History, time: float, outcome: int) -> None:
        """Count what came next."""
        for context in {_last(history, order) for order in self._orders}:
            self._counts.add(context, time, outcome)


class NextSituation:
    """Pools what recent history, the time of day and each situation's last visit suggest.

    Every source gives chances. Their logarithms are added with weights that start equal and
    follow the gradient of the log score (AdaGrad), so each log shows which sources matter.
    """

    def __init__(self, n_situations: int, has_clock: bool) -> None:
        self._plain = _Counts(n_situations, by_clock=False)
        self._timed = _Counts(n_situations, by_clock=has_clock)
        self._last_seen = np.full(n_situations, -np.inf)
        self._came = np.zeros((n_situations, _RECENCY_BINS))
        self._could_come = np.zeros((n_situations, _RECENCY_BINS))
        # Orders 0 to 3, orders 0 and 1 by time of day, and recency.
        self._weights = np.full(7, 1 / 7)
        self._squared_gradients = np.zeros(7)

    def _recency(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Each situation's cell in the tables by time since its last visit, in doublings."""
        doublings = np.log2(np.maximum(time - self._last_seen, 1.0))
        return np.arange(len(doublings)), np.minimum(doublings, _RECENCY_BINS - 1).astype(int)

    def _sources(self, history: History, time: float) -> Floats:
        chances = [np.full(len(self._last_seen), 1 / len(self._last_seen))]
        for order in range(4):
            chances.append(self._plain.chances(_last(history, order), time, chances[-1]))
        timed = [self._timed.chances(_last(history, n), time, chances[n + 1]) for n in range(2)]
        cells = self._recency(time)
        due = self._came[cells] + _BACK_OFF_COUNTS * chances[1]
        return np.log([*chances[1:], *timed, due / (self._could_come[cells] + _BACK_OFF_COUNTS)])

    def _pool(self, sources: Floats, current: int) -> Floats:
        pooled = self._weights @ sources
        pooled[current] = -np.inf
        weights = np.exp(pooled - pooled.max())
        return weights / weights.sum()

    def chances(self, history: History, time: float) -> Floats:
        """The chance of each situation coming next."""
        return self._pool(self._sources(history, time), history[-1])

    def learn(self, history: History, time: float, outcome: int) -> None:
        """Adjust the weights to what came next, and then count it."""
        sources = self._sources(history, time)
        gradient = sources[:, outcome] - sources @ self._pool(sources, history[-1])
        self._squared_gradients += gradient**2
        self._weights += _LEARNING_RATE * gradient / np.sqrt(1 + self._squared_gradients)
        for context in {_last(history, order) for order in range(4)}:
            self._plain.add(context, time, outcome)
        for order in range(2):
            self._timed.add(_last(history, order), time, outcome)
        cells = self._recency(time)
        self._could_come[cells] += cells[0] != history[-1]
        self._came[cells] += cells[0] == outcome
        self._last_seen[history[-1]] = time


class Wait:
    """How long from a visit's start to the next one's, by situation and perhaps time of day."""

    def __init__(self, by_clock: bool) -> None:
        self._plain = _Counts(len(_WAITS_S), by_clock=False)
        self._timed = _Counts(len(_WAITS_S), by_clock=by_clock)

    def quantiles(self, current: int, time: float, at_least_s: float = 0.0) -> Floats:
        """The 10%, 50% and 90% points, given that `at_least_s` has passed; NaN if none is known."""
        possible = at_least_s <= _WAITS_S
        for context in (current, None):
            usual = self._plain.counts(context, time) * possible
            if usual.any():
                shares = self._timed.chances(current, time, usual / usual.sum()) * possible
                return _WAITS_S[np.searchsorted(shares.cumsum() / shares.sum(), [0.1, 0.5, 0.9])]
        return np.full(3, np.nan)

    def learn(self, current: int, time: float, wait_s: float) -> None:
        """Count a wait."""
        nearest = int(np.abs(np.log(_WAITS_S / max(wait_s, _WAITS_S[0]))).argmin())
        self._plain.add(current, time, nearest)
        self._plain.add(None, time, nearest)
        self._timed.add(current, time, nearest)
