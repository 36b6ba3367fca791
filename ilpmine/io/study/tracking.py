"""Lost tracking: what a log flags, and zeros, frozen positions and jumps, which it does not."""

import numpy as np

from ilpmine.core.prose import quoted
from ilpmine.core.resample import ranked, step_lengths
from ilpmine.core.types import Bools, Floats
from ilpmine.core.windows import Windows
from ilpmine.io.problems import Problems
from ilpmine.io.study.rounding import smallest_difference
from ilpmine.io.study.settings import TraceSettings

_FAST_STEP_QUANTILE = 0.95
_JUMP_OVER_FAST_STEP = 5.0
_JUMP_OVER_NEARBY_STEPS = 8.0
_ROWS_JUDGED = 1000
_FEWEST_MOVES = 50
_MOST_SMALLEST_STEPS = 0.05
_LEAST_AXES_MOVING = 0.85
_LEAST_JITTER = 0.15
_NEARBY = np.arange(-3, 4)


def mark_lost(
    time: Floats,
    position: Floats,
    flags: dict[str, Bools],
    rate_hz: float,
    max_gap_s: float,
    settings: TraceSettings,
    problems: Problems,
    n_points: int = 1,
) -> Floats:
    """Put NaN in `position` wherever tracking was lost, and count each kind of loss.

    Lost time is everywhere the mean over a trace's points.
    """

    def lose(rows: Bools, why: str) -> None:
        count = int(np.count_nonzero(rows))
        if count:
            position[rows] = np.nan
            problems.leave_out("samples", why, count, count / rate_hz / n_points)

    lose(np.isnan(position @ np.ones(position.shape[1])), "lost tracking: no position")
    for column, flagged in flags.items():
        lose(flagged & ~np.isnan(position[:, 0]), f"lost tracking: {quoted(column)} says so")
        if flagged.any() and settings.tracked is None:
            problems.warn(
                f"The column {quoted(column)} is taken to say when tracking was lost. To use "
                "another, or none, set tracked under [traces] in study.toml."
            )
    if settings.zeros != "position" and (position[:, 0] == 0).any():
        zeros = np.abs(position) @ np.ones(position.shape[1]) == 0
        if zeros.any() and settings.zeros == "auto":
            zeros = _unreached_zeros(time, position, zeros, max_gap_s)
        lose(zeros, "lost tracking: position written as zeros")
    if settings.jumps == "lost":
        frozen, settling = _around_jumps(time, position, rate_hz, max_gap_s)
        lose(frozen, "lost tracking: position frozen until a jump")
        lose(settling & ~frozen, "just after a jump that no hand makes")
    if settings.repeats == "auto":
        lose(_frozen(time, position, max_gap_s), "lost tracking: a noisy position repeated exactly")
    return position


def _frozen(time: Floats, position: Floats, max_gap_s: float) -> Bools:
    """Find long repeats of one pose. A tracker that jitters elsewhere would jitter at rest too."""
    if np.count_nonzero(position[1:, 0] == position[:-1, 0]) < 4:
        return np.zeros(len(time), dtype=bool)
    lengths = step_lengths(position)
    runs = Windows.runs(lengths == 0)
    long = runs[(time[runs.stop] - time[runs.start] > max_gap_s) & (runs.lengths > 3)]
    frozen = np.zeros(len(time), dtype=bool)
    moved = np.flatnonzero(lengths > 0)[:_ROWS_JUDGED] + 1 if len(long) else np.empty(0, int)
    if len(moved) > _FEWEST_MOVES and _jitters(time[moved], position[moved]):
        frozen[long.rows() + 1] = True
    return frozen


def _jitters(time: Floats, position: Floats) -> bool:
    """Tell a sensor's noise from rounding, from a pointer's whole pixels and from uneven frames."""
    steps = np.diff(position, axis=0)
    steps = steps[:, steps.any(axis=0)]
    if (steps != 0).mean() < _LEAST_AXES_MOVING:
        return False
    digit = smallest_difference(np.abs(np.append(steps, 0)))
    by_one_digit = np.abs(steps).max(axis=1) < 1.5 * digit
    if by_one_digit.mean() > _MOST_SMALLEST_STEPS:
        return False
    evened = steps * (np.median(np.diff(time)) / np.diff(time))[:, None]
    bends = [np.diff(each, axis=0) for each in (steps, evened)]
    turns = [
        (b[1:] * b[:-1] < 0) & (np.minimum(abs(b[1:]), abs(b[:-1])) > 2.5 * digit) for b in bends
    ]
    return bool(min(each.mean() for each in turns) > _LEAST_JITTER)


def _fast_step(lengths: Floats) -> float:
    moved = lengths[lengths > 0]
    rank = int(_FAST_STEP_QUANTILE * (len(moved) - 1))
    return ranked(moved, rank) if len(moved) else 0.0


def _unreached_zeros(time: Floats, position: Floats, zeros: Bools, max_gap_s: float) -> Bools:
    """Keep as real the stays at the origin that the point reaches or leaves by ordinary steps."""
    lengths = step_lengths(position)
    near = lengths <= _fast_step(lengths[~zeros[1:] & ~zeros[:-1]])
    silent = np.r_[True, (np.diff(time) > max_gap_s) & ~near, True]
    near = np.r_[False, near, False]
    runs = Windows.runs(zeros)
    real = near[runs.start] | near[runs.stop]
    # Pointers are put back to the origin between trials, but a tracker must show both steps.
    if not np.array_equal(position, np.round(position), equal_nan=True):
        real &= (near | silent)[runs.start] & (near | silent)[runs.stop]
    lost = np.zeros_like(zeros)
    lost[Windows(runs.start[~real], runs.stop[~real]).rows()] = True
    return lost


def _around_jumps(
    time: Floats, position: Floats, rate_hz: float, max_gap_s: float
) -> tuple[Bools, Bools]:
    """Return the rows frozen before a jump, and enough after it that it is not bridged."""
    frozen, settling = np.zeros((2, len(time)), dtype=bool)
    tracked = np.flatnonzero(~np.isnan(position[:, 0]))
    lengths, seconds = step_lengths(position.take(tracked, axis=0)), np.diff(time[tracked])
    moves = np.flatnonzero(lengths > 0)
    sizes = lengths[moves] / np.maximum(seconds[moves] * rate_hz, 1)
    jumps = np.flatnonzero(sizes > _JUMP_OVER_FAST_STEP * _fast_step(sizes))
    if not len(jumps):
        return frozen, settling
    nearby = np.median(np.pad(sizes, 3, mode="reflect")[jumps[:, None] + 3 + _NEARBY], axis=1)
    sudden = sizes[jumps] > _JUMP_OVER_NEARBY_STEPS * nearby
    # A tracker that has just found the hand again glides to it in several large steps.
    skipped = np.r_[0, np.cumsum(np.diff(tracked) > 1)]
    sudden |= skipped[moves[jumps] + 1] > skipped[np.maximum(moves[jumps] - _NEARBY[-1], 0)]
    for jump in jumps[sudden & (seconds[moves[jumps]] <= max_gap_s)]:
        last_good = moves[jump - 1] + 1 if jump else -1
        frozen[tracked[last_good + 1 : moves[jump] + 1]] = True
        until = time[tracked[last_good]] + max_gap_s + 0.5 / rate_hz if jump else -np.inf
        stop = np.searchsorted(time, until) if jump < len(moves) - 1 else len(time)
        settling[tracked[moves[jump] + 1] : stop] = True
    return frozen, settling & ~np.isnan(position[:, 0])
