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
EDGE_STEPS = 2.0
SLOWEST_STEP_FOR_SPIKES_S = 0.04
# A segment is jittery when its sensor noise is this many times the session's usual.
JITTER_RATIO = 2.0
FEWEST_ROWS_FOR_JITTER = 20
# Each further difference makes noise 1.8 times as large, and movement smaller.
NOISE_GROWTH = 1.4
MOST_EXACT_REPEATS = 0.25


def tracking_trouble(trace: Trace, bounds: Floats, missing_rows: MissingRows) -> Floats:
    """Return a row a segment: each hand's share of time lost, number of faults, and jitter."""
    hands = trace.positions.values()
    return np.hstack([_trouble(trace.time, each, bounds, missing_rows) for each in hands])


def rate_and_noise(trace: Trace) -> list[float]:
    """Return a session's sample rate, and the log of each hand's noise from row to row."""
    return [typical_rate(trace.time), *map(_log_noise, trace.positions.values())]


def _log_noise(position: Floats) -> float:
    """Average over the slower half of the rows, where movement adds least. A pointer has none.

    Whatever noise this misses, rules can pick up. So it uses many rows, and not just the quietest.
    """
    rough = np.linalg.norm(np.diff(position, 3, axis=0), axis=1)
    moved = np.linalg.norm(position[3:] - position[:-3], axis=1)
    alive = rough > 0
    if not alive.any() or (rough == 0).mean() > MOST_EXACT_REPEATS:
        return np.nan
    return float(np.log(rough[alive & (moved <= np.median(moved[alive]))].mean()))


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
    leapt = jump & (moved > JUMP_STEPS * np.quantile(moved, 0.75)) & (missing_rows == "auto")
    silent = late & leapt if rests else late
    faulty = (
        (np.diff(found) > 1) & late
        | silent
        | _frozen(moved, jump & ~late)
        | _spikes(moved, usual_s)
    )
    clock = np.r_[time[0] - usual_s, known_s, time[-1] + usual_s]
    faulty = np.r_[found[0] > 0, faulty, found[-1] < len(time) - 1]
    # A gap between trials, or a pointer put back for the next, touches the ends of a segment.
    margin_s = np.minimum(EDGE_STEPS * usual_s, np.diff(bounds) / 4)
    bounds = bounds + margin_s * [1, -1]
    lost_s = np.diff(np.interp(bounds, clock, np.r_[0, np.cumsum(faulty * np.diff(clock))]))[:, 0]
    faults = Windows.runs(faulty)
    count = np.searchsorted(clock[faults.start], bounds[:, 1])
    count -= np.searchsorted(clock[faults.stop], bounds[:, 0], side="right")
    share = lost_s / (bounds[:, 1] - bounds[:, 0])
    return np.c_[share.round(6), count, _jitter(known_s, known, bounds)]


def _jumps(moved: Floats) -> Bools:
    """Steps much longer than the two that follow, and for a pointer than its usual step."""
    following = np.maximum(np.r_[moved[1:], 0], np.r_[moved[2:], 0, 0])
    if (moved == 0).mean() < MOST_EXACT_REPEATS:
        return moved > JUMP_STEPS / 2 * following
    ordinary = np.median(moved[moved > 0]) if moved.any() else 0.0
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


def _spikes(moved: Floats, usual_s: float) -> Bools:
    """Steps far longer than those around them, on a clock too quick for a hand to do that."""
    spikes = np.zeros(len(moved), dtype=bool)
    if usual_s < SLOWEST_STEP_FOR_SPIKES_S:
        long = np.flatnonzero(moved > JUMP_STEPS * np.median(moved))
        around = moved[np.clip(long[:, None] + np.arange(-3, 4), 0, len(moved) - 1)]
        # A pointer that often stands quite still moves in bursts, which are no faults.
        typical = np.median(around, axis=1)
        spikes[long] = (moved[long] > JUMP_STEPS * typical) & (around.min(axis=1) > 0)
    return spikes


def _jitter(time: Floats, known: Floats, bounds: Floats) -> Floats:
    """The log of how far the noise from row to row exceeds the session's usual, or 0."""
    bends = np.diff(known, 2, axis=0)
    bent, rough = (np.linalg.norm(each, axis=1) for each in (bends[1:], np.diff(bends, axis=0)))
    if (rough == 0).mean() > MOST_EXACT_REPEATS:
        return np.zeros(len(bounds))  # a pointer, which is rough only while it moves
    windows = Windows.from_intervals(time[2:-1], bounds[:, 0], bounds[:, 1])
    bend, noise = windows.statistics(np.c_[bent, rough], ["median"])["median"].T
    noise[windows.lengths < FEWEST_ROWS_FOR_JITTER] = 0
    usual = np.quantile(noise[noise > 0], 0.25) if (noise > 0).any() else np.inf
    is_noise = noise > NOISE_GROWTH * bend
    return np.log(np.maximum(np.where(is_noise, noise, 0) / (JITTER_RATIO * usual), 1))
