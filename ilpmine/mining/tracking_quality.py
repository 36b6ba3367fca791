"""How badly each segment was tracked, read from the rows as they were logged.

Resampling hides most of this: it bridges short gaps, and takes a frozen tracker for a still hand.
"""

import numpy as np

from ilpmine.core.resample import MissingRows, typical_rate
from ilpmine.core.types import Bools, Floats
from ilpmine.core.windows import Windows
from ilpmine.io.study.records import Trace

# In ordinary steps of time, and of position.
LATE_STEPS = 1.75
JUMP_STEPS = 4.0
# A segment is jittery when its sensor noise is this many times the session's usual.
JITTER_RATIO = 2.0
FEWEST_ROWS_FOR_JITTER = 20


def tracking_trouble(trace: Trace, bounds: Floats, missing_rows: MissingRows) -> Floats:
    """Return a row a segment: each hand's share of time lost, number of faults, and jitter."""
    hands = trace.positions.values()
    return np.hstack([_trouble(trace.time, each, bounds, missing_rows) for each in hands])


def _trouble(time: Floats, position: Floats, bounds: Floats, missing_rows: MissingRows) -> Floats:
    found = np.flatnonzero(np.isfinite(position).all(axis=1))
    if len(found) < 4:
        return np.tile([1.0, 1.0, 0.0], (len(bounds), 1))
    usual_s, known_s, known = 1 / typical_rate(time), time[found], position[found]
    moved = np.linalg.norm(np.diff(known, axis=0), axis=1)
    jump = _jumps(moved)
    late = np.diff(known_s) > LATE_STEPS * usual_s
    # Some loggers write only on movement, and then a late row means rest unless the hand jumped.
    rests = missing_rows == "still" or (missing_rows == "auto" and _logs_movement_only(moved, late))
    silent = late & (jump & (missing_rows == "auto") if rests else True)
    faulty = (np.diff(found) > 1) & late | silent | _frozen(moved, jump) | _spikes(known, moved)
    clock = np.r_[time[0] - usual_s, known_s, time[-1] + usual_s]
    faulty = np.r_[found[0] > 0, faulty, found[-1] < len(time) - 1]
    lost_s = np.diff(np.interp(bounds, clock, np.r_[0, np.cumsum(faulty * np.diff(clock))]))[:, 0]
    faults = Windows.runs(faulty)
    count = np.searchsorted(clock[faults.start], bounds[:, 1])
    count -= np.searchsorted(clock[faults.stop], bounds[:, 0], side="right")
    share = lost_s / (bounds[:, 1] - bounds[:, 0])
    return np.c_[share.round(6), count, _jitter(known_s, known, bounds)]


def _jumps(moved: Floats) -> Bools:
    """Steps much longer than the two that follow, and than the sensor's usual step."""
    ordinary = np.median(moved[moved > 0]) if moved.any() else 0.0
    following = np.maximum(np.r_[moved[1:], 0], np.r_[moved[2:], 0, 0])
    return moved > JUMP_STEPS * np.maximum(following, ordinary)


def _logs_movement_only(moved: Floats, late: Bools) -> bool:
    """Such a logger's late rows show no more movement than its punctual ones."""
    return bool(0 < late.sum() < len(late) and np.median(moved[late]) <= np.median(moved[~late]))


def _frozen(moved: Floats, jump: Bools) -> Bools:
    """Repeats of one position that end in a jump, as when a tracker finds the hand again."""
    repeats = Windows.runs(moved == 0)
    frozen = np.zeros(len(moved), dtype=bool)
    frozen[repeats[np.r_[jump, False][repeats.stop]].rows()] = True
    return frozen


def _spikes(known: Floats, moved: Floats) -> Bools:
    """Steps to a single row far from both of its neighbours."""
    across = np.linalg.norm(known[2:] - known[:-2], axis=1)
    ordinary = np.quantile(moved, 0.9)
    return np.r_[
        np.minimum(moved[:-1], moved[1:]) > JUMP_STEPS * np.maximum(across, ordinary), False
    ]


def _jitter(time: Floats, known: Floats, bounds: Floats) -> Floats:
    """The log of how far the noise from row to row exceeds the session's usual, or 0."""
    rough = np.linalg.norm(np.diff(known, 3, axis=0), axis=1)
    windows = Windows.from_intervals(time[2:-1], bounds[:, 0], bounds[:, 1])
    noise = windows.statistics(rough, ["median"])["median"]
    noise[windows.lengths < FEWEST_ROWS_FOR_JITTER] = 0
    usual = np.quantile(noise[noise > 0], 0.25) if (noise > 0).any() else np.inf
    return np.log(np.maximum(noise / (JITTER_RATIO * usual), 1))
