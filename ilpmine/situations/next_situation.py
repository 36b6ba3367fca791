"""Which situation comes next. Row `i` of every result uses nothing after visit `i`."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from ilpmine.core.progress import stage
from ilpmine.core.types import Floats, Ints
from ilpmine.situations.activity_log import DAY_S, ActivityLog

_TREES = 100
_GROWTH_BETWEEN_FITS = 0.1
_REMEMBERED_VISITS = 3000
_LONG_AGO_S = 7 * DAY_S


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
    if log.is_datetime:
        angle = log.end % DAY_S / DAY_S * 2 * np.pi
        columns += [angle, np.sin(angle), np.cos(angle)]
    return np.column_stack(columns).astype(np.float32)
