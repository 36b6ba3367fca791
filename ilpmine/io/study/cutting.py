"""Segments that nobody has marked: between pairs of events, movements, or fixed windows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.movements import find_movements
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.core.types import Floats
from ilpmine.io import limits
from ilpmine.io.problems import Problems
from ilpmine.io.study.records import Trace
from ilpmine.io.study.settings import EventPair, StudySettings
from ilpmine.io.study.subtasks import PLACE, WorkingColumn
from ilpmine.io.tables.headers import key_of

_SHORTEST_MOVEMENT_S = 0.1


def whole_sessions(participants: Mapping[str, str], settings: StudySettings) -> pd.DataFrame:
    """One row a session, with no times yet: what there is to cut when no subtasks are stated."""
    name = "movement" if settings.subtasks.cut == "movements" else "window"
    rows = [(person, session, name) for session, person in participants.items()]
    table = pd.DataFrame(rows, columns=["participant", "session", "subtask"], dtype="str")
    table[["start", "end"]] = np.nan
    table[PLACE] = "session " + table["session"]
    return table


def between_events(
    sessions: pd.DataFrame, events: pd.DataFrame, pair: EventPair, problems: Problems
) -> pd.DataFrame:
    """One segment from each start event to its end, named after its object if it has one."""
    words = events["event"].map(key_of)
    for word in filter(None, (pair.start, pair.end)):
        if not (words == key_of(word)).any():
            known = sorted(events["event"].unique())
            raise InputError(
                f"study.toml: [subtasks] from_events names {quoted(word)}, but the events are "
                f"{listed(known)}.{suggestion(word, known) or ' Correct the name.'}"
            )
    starts = events[words == key_of(pair.start)]
    ends = starts["end"].where(starts["end"] > starts["time"])
    unpaired = starts.index[ends.isna()]
    if pair.end:
        ends, unpaired = _ends(events[words.isin([key_of(pair.start), key_of(pair.end)])], pair)
    _note_unpaired(events.loc[unpaired], len(ends.dropna()), pair, problems)
    starts = starts.loc[ends.dropna().index]
    name = starts["subtask"].where(starts["subtask"] != "", starts["object"])
    found = starts[["session"]].assign(
        subtask=name.where(name != "", starts["event"]), start=starts["time"], end=ends
    )
    found[PLACE] = starts["place"]
    return sessions[["participant", "session"]].merge(found, on="session")


def _ends(events: pd.DataFrame, pair: EventPair) -> tuple[pd.Series, pd.Index]:
    """Each start's end time, and the events that lack a partner. The end may name no object."""
    ends: dict[int, float] = {}
    unpaired: list[int] = []
    opening, closing = key_of(pair.start), key_of(pair.end or "")
    for _, rows in events.groupby(["session", "hand"], sort=False):
        waiting: dict[str, int] = {}
        cells = rows[["time", "event", "object"]].itertuples(name=None)
        for row, time, word, name in sorted(cells, key=lambda c: (c[1], key_of(c[2]) != closing)):
            if key_of(word) == closing:
                if waiting:
                    # A release may name where the object was put, or nothing.
                    ends[waiting.pop(name if name in waiting else [*waiting][-1])] = time
                elif opening != closing:
                    unpaired.append(row)
            if key_of(word) == opening:
                unpaired += [waiting.pop(name)] if name in waiting else []
                waiting[name] = row
        unpaired += waiting.values() if opening != closing else []
    return pd.Series(ends, dtype=float), pd.Index(sorted(unpaired), dtype=int)


def _note_unpaired(
    unpaired: pd.DataFrame, n_paired: int, pair: EventPair, problems: Problems
) -> None:
    if unpaired.empty:
        return
    first = unpaired.iloc[0]
    is_start = key_of(first["event"]) == key_of(pair.start)
    lack = (
        f"no {quoted(pair.end or 'end')} after" if is_start else f"no {quoted(pair.start)} before"
    )
    text = (
        f"{first['place']}: this {quoted(first['event'])} has {lack} it, so it makes no subtask "
        f"({len(unpaired)} unpaired in all)."
    )
    problems.leave_out("events", "no partner to make a subtask with", len(unpaired))
    if len(unpaired) > n_paired:
        raise InputError(f"{text} Check the log, and from_events under [subtasks] in study.toml.")
    problems.warn(text)


def cut_segments(
    segments: pd.DataFrame, traces: Mapping[str, Trace], settings: StudySettings, problems: Problems
) -> pd.DataFrame:
    """Cut each segment into pieces, which keep its columns. One with no times is a session."""
    parents, pieces, empty = [], [np.empty((0, 2))], []
    for session, rows in segments.groupby("session").indices.items():
        if (trace := traces.get(str(session))) is None:
            continue
        spans = segments[["start", "end"]].to_numpy()[rows]
        found = _pieces(trace, np.where(np.isnan(spans), trace.time[[0, -1]], spans), settings)
        parents += np.repeat(rows, [len(each) for each in found]).tolist()
        pieces += found
        empty += [] if any(map(len, found)) else [session]
    if empty:
        problems.leave_out("traces", "no movement was found", len(empty))
        text = f"No movement stands out from the noise in {listed(empty)}, so nothing is cut there."
        (problems.warn if parents else problems.add)(text)
    cut = segments.iloc[parents].copy()
    cut[["start", "end"]] = np.vstack(pieces).round(6)
    _uncode_split_errors(cut, problems)
    cut[PLACE] = [f"{at}, from {s:.10g} s" for at, s in zip(cut[PLACE], cut["start"], strict=True)]
    return cut.sort_values(["session", "start"], kind="stable", ignore_index=True)


def _pieces(trace: Trace, spans: Floats, settings: StudySettings) -> list[Floats]:
    """For each span, its pieces as rows of start and end."""
    if isinstance(length_s := settings.subtasks.cut, float):
        return [_windows(start, end, length_s) for start, end in spans]
    hands = [trace.resampled(each, settings.signal) for each in trace.positions.values()]
    rows = find_movements([hand.values for hand in hands], hands[0].rate)
    times = trace.time[0] + np.column_stack([rows.start, rows.stop]) / hands[0].rate
    clipped = (np.clip(times, start, end) for start, end in spans)
    return [each[each[:, 1] - each[:, 0] >= _SHORTEST_MOVEMENT_S] for each in clipped]


def _windows(start: float, end: float, length_s: float) -> Floats:
    """Whole windows only, so that all are alike. A span that is shorter than one stays whole."""
    # A trace's last sample is one step short of a round length.
    count = int((end - start) / length_s + 0.02)
    if count > limits.MAX_PIECES:
        raise InputError(
            f"study.toml: [subtasks] cut makes {count:,} windows of one session, past the limit "
            f'of {limits.MAX_PIECES:,}. Give a longer duration with its unit, such as "2s".'
        )
    edges = start + length_s * np.arange(count + 1) if count else np.array([start, end])
    return np.column_stack([edges[:-1], edges[1:]])


def _uncode_split_errors(cut: pd.DataFrame, problems: Problems) -> None:
    """A label says that a subtask held an error, and not which of its pieces did."""
    split = cut.index.duplicated(keep=False)
    for column in cut.columns:
        if column == "micro_error" or (isinstance(column, WorkingColumn) and column.rater):
            unknown = split & (cut[column] == 1).to_numpy()
            if unknown.any():
                cut[column] = cut[column].mask(unknown)
                problems.warn(
                    "The subtasks' own labels do not say which piece held an error, so they code "
                    "no piece of such a subtask. Errors with times, under [codings], do."
                )
