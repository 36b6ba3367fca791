"""Data that entered a study twice. The tests would take each copy for fresh evidence."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted, listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study.records import Trace
from ilpmine.io.study.subtasks import PLACE

# The share of the time in either of two subtasks that is in both.
SAME_SUBTASK_OVERLAP = 0.75
# Two hands may do two subtasks at once. More than that is one movement listed again and again.
MOST_AT_ONCE = 2.2
# People try out their files' layout on a few rows, with one trace copied.
FEWEST_SEGMENTS, FEWEST_SESSIONS = 20, 3
_NEIGHBOURS = 4

_SNIPPET_DOUBLINGS = (1, 2, 4)  # A snippet is eight rows.
_SNIPPETS, _FEWEST_SNIPPETS = 96, 100
# Shares of the longer session's movement that are in the other too.
_COPIED, _PARTLY_COPIED = 1 / 3, 1 / 10
_FEWEST_DURATIONS = 6
_SAME_PATH_CORRELATION = 0.99


def check_copies(segments: pd.DataFrame, traces: Mapping[str, Trace], problems: Problems) -> None:
    """Refuse stacked rows of subtasks, and sessions that are one recording. Rows are in order."""
    timed = segments[segments["end"] > segments["start"]]
    problems.add_rows(_stacked_rows(timed))
    if len(timed) < FEWEST_SEGMENTS or timed["session"].nunique() < FEWEST_SESSIONS:
        return
    bounds = timed[["start", "end"]].to_numpy(float)
    sessions = {
        str(name): bounds[rows]
        for name, rows in timed.groupby("session").indices.items()
        if name in traces
    }
    owner = dict(zip(timed["session"], timed["participant"], strict=True))
    shared = _shared_samples(sessions, traces)
    if partly := [pair for pair, share in shared.items() if _PARTLY_COPIED <= share < _COPIED]:
        problems.warn(
            f"The sessions {listed(partly[0])} hold a stretch of the very same samples "
            f"({counted(len(partly), 'such pair')}). If it was saved twice, remove it from one."
        )
    copied = (pair for pair, share in shared.items() if share >= _COPIED)
    pairs = sorted({*copied, *_same_subtasks(sessions, traces)})
    problems.add_rows(
        f"The sessions {quoted(first)} and {quoted(copy)} are copies of one recording"
        + (
            f", under {quoted(owner[first])} and {quoted(owner[copy])}"
            * (owner[first] != owner[copy])
        )
        + ", which would count as evidence twice. Give each its own trace, or remove one."
        for copy, first in {copy: first for first, copy in reversed(pairs)}.items()
    )


def _stacked_rows(segments: pd.DataFrame) -> Iterator[str]:
    start, end = segments["start"].to_numpy(), segments["end"].to_numpy()
    session, place = segments["session"].to_numpy(), segments[PLACE].to_numpy()
    twin = np.full(len(segments), -1)
    for back in range(_NEIGHBOURS, 0, -1):
        now, before = np.arange(back, len(start)), np.arange(len(start) - back)
        both = np.minimum(end[now], end[before]) - start[now]
        share = both / np.maximum(np.maximum(end[now], end[before]) - start[before], 1e-12)
        # Rows with the very same times have been refused already.
        alike = (session[now] == session[before]) & (share >= SAME_SUBTASK_OVERLAP) & (share < 1)
        twin[now[alike]] = before[alike]
    for row in np.flatnonzero(twin >= 0):
        yield (
            f"{place[row]}: nearly the same times as {place[twin[row]]}, so one movement would "
            "count twice. Remove one of them; several raters go in columns of their own."
        )
    codes, names = pd.factorize(segments["session"])
    reached = pd.Series(end).groupby(pd.Series(codes)).cummax().to_numpy()
    reached = np.where(np.diff(codes, prepend=-1) == 0, np.roll(reached, 1), start)
    new = (end - np.maximum(start, reached)).clip(0)
    is_same = (np.diff(codes) == 0) & (np.diff(start) == 0) & (np.diff(end) == 0)
    named = {*session[twin >= 0], *session[1:][is_same]}
    depths = np.bincount(codes, end - start) / np.bincount(codes, new)
    for name, depth in zip(names, depths, strict=True):
        if depth > MOST_AT_ONCE and name not in named:
            yield (
                f"{place[session == name][0]}: the subtasks of session {quoted(name)} are stacked "
                f"{depth:.1f} deep, so each movement would count as often. Let one end before the "
                "next begins."
            )


def _shared_samples(
    sessions: dict[str, Floats], traces: Mapping[str, Trace]
) -> dict[tuple[str, str], float]:
    """Estimate the share of rows in common, even if one session was cropped or its clock moved."""
    holders: dict[float, list[str]] = defaultdict(list)
    for name, bounds in sessions.items():
        for mark in _snippets(traces[name], bounds).tolist():
            holders[mark].append(name)
    shared = Counter((names[0], other) for names in holders.values() for other in names[1:])
    return {pair: count / _SNIPPETS for pair, count in shared.items()}


def _snippets(trace: Trace, bounds: Floats) -> Floats:
    """Hash every few rows of movement, and keep the lowest hashes: any copy keeps the same ones."""
    rows = slice(*np.searchsorted(trace.time, [bounds.min(), bounds.max()]))
    axes = [axis for each in trace.positions.values() for axis in each[rows].T]
    mixed = np.zeros(len(axes[0]))
    for number, axis in enumerate(axes):
        np.add(mixed, axis * math.sqrt(2 + number), out=mixed, where=~np.isnan(axis))
    hashes = mixed[1:][mixed[1:] != mixed[:-1]].view(np.uint64)
    for shift in _SNIPPET_DOUBLINGS:
        hashes = (hashes ^ (hashes >> 29)) * 0x9E3779B97F4A7C15
        hashes = hashes[shift:] ^ (hashes[:-shift] * 0xBF58476D1CE4E5B9)
    if len(hashes) < _FEWEST_SNIPPETS:
        return np.zeros(0)
    return np.unique(np.partition(hashes, _SNIPPETS)[:_SNIPPETS]).astype(float)


def _same_subtasks(
    sessions: dict[str, Floats], traces: Mapping[str, Trace]
) -> Iterator[tuple[str, str]]:
    """Find a session entered again in other units, or rounded, by its subtasks' lengths."""
    timings: dict[bytes, list[str]] = defaultdict(list)
    for name, bounds in sessions.items():
        if len(set(lengths := np.round(np.diff(bounds)[:, 0] + 1e-4, 2))) >= _FEWEST_DURATIONS:
            timings[lengths.tobytes()].append(name)
    # A timing that most sessions share is the protocol's.
    for names in (names for names in timings.values() if 1 < len(names) <= len(sessions) / 2):
        paths = {name: _path(traces[name], sessions[name]) for name in names[:50]}
        for first, second in combinations(paths, 2):
            if paths[first] @ paths[second] > _SAME_PATH_CORRELATION:
                yield first, second


def _path(trace: Trace, bounds: Floats) -> Floats:
    """A session's movement between 200 even times, at unit size."""
    rows = np.searchsorted(trace.time, np.linspace(bounds.min(), bounds.max(), 200))
    rows = rows.clip(max=len(trace.time) - 1)
    steps = np.nan_to_num(
        np.diff([each[rows] for each in trace.positions.values()], axis=1)
    ).ravel()
    return steps / (np.linalg.norm(steps) or 1.0)
