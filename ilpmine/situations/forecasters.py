"""Which situation comes next, and when. No forecast after a visit uses anything that follows it."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from ilpmine.core.progress import stage
from ilpmine.core.types import Floats, Ints
from ilpmine.io.tables.zones import DAY_S
from ilpmine.situations.activity_log import ActivityLog

_TREES = 100
_GROWTH_BETWEEN_FITS = 0.1
_REMEMBERED_VISITS = 3000
_LONG_AGO_S = 7 * DAY_S

_CLOCK_BINS = 48
_CLOCK_SPREAD_S = 5400.0
# From a tenth of a second to a month, in steps of 3%.
_WAITS_S: Floats = np.geomspace(0.1, 30 * DAY_S, 512)
# A wait that was seen also speaks for those about 10% longer or shorter.
_BLUR = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
# How many counts each level's fallback is worth: all visits, the situation's, those at this hour.
_FALLBACK_COUNTS = (0.5, 0.5, 2.0)


def markov_guesses(codes: Ints, order: int) -> Ints:
    """After each visit, the most frequent successor so far of the last `order` situations.

    Lower orders break ties, and the current situation is never guessed.
    """
    seen: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    history, everyone = codes.tolist(), range(codes.max() + 1)
    guesses = np.empty(len(codes), dtype=np.int64)
    for at, current in enumerate(history):
        contexts = [tuple(history[max(at + 1 - size, 0) : at + 1]) for size in range(order, -1, -1)]
        best = [code for code in everyone if code != current]
        for counts in (seen[context] for context in contexts):
            most = max(counts[code] for code in best)
            best = [code for code in best if counts[code] == most]
        guesses[at] = best[0]
        for context in set(contexts):
            seen[context].update(history[at + 1 : at + 2])
    return guesses


def next_chances(log: ActivityLog, first: int, seed: int) -> Floats:
    """The chance of each situation (columns) following each visit from `first` on (rows).

    Extremely randomised trees are refitted whenever the past has grown by a tenth, and once more
    for the last visit.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    known, last = _known_as_visits_end(log), len(log.codes) - 1
    edges = [first]
    while edges[-1] < last:
        edges.append(min(int(edges[-1] * (1 + _GROWTH_BETWEEN_FITS)) + 1, last))
    chances = np.zeros((last + 1, len(log.names)))
    trees = ExtraTreesClassifier(_TREES, min_samples_leaf=2, max_features=0.3, random_state=seed)
    with stage("Replaying the log", len(edges)) as advance:
        for begin, stop in pairwise([*edges, last + 1]):
            past = np.arange(max(begin - _REMEMBERED_VISITS, 0), begin)
            trees.fit(known[past], log.codes[past + 1])
            chances[begin:stop, trees.classes_] = trees.predict_proba(known[begin:stop])
            # One made-up visit, shared by all situations, keeps a novelty possible.
            chances[begin:stop] += 1 / (len(past) * len(log.names))
            advance()
    chances[np.arange(last + 1), log.codes] = 0
    return chances[first:] / chances[first:].sum(axis=1, keepdims=True)


def _known_as_visits_end(log: ActivityLog) -> np.ndarray:
    """The last two situations, the visit's length, the time since each situation, the clock."""
    current = log.codes[:, None] == np.arange(len(log.names))
    previous = np.vstack([np.zeros_like(current[:1]), current[:-1]])
    last_end = np.maximum.accumulate(np.where(previous, np.roll(log.end, 1)[:, None], -np.inf))
    since = np.clip(log.end[:, None] - last_end, 0, _LONG_AGO_S)
    columns = [current, previous, np.log1p(log.end - log.start), np.log1p(since)]
    if log.scale.is_datetime:
        angle = log.scale.local(log.end) % DAY_S / DAY_S * 2 * np.pi
        columns += [angle, np.sin(angle), np.cos(angle)]
    return np.column_stack(columns).astype(np.float32)


class Waits:
    """Histograms of the waits between visits' starts, by situation and, if `by_clock`, by hour."""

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
