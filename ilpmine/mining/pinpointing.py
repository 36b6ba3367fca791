"""The part of a segment that makes a rule true, where the rule itself names no moment."""

from collections.abc import Sequence

import numpy as np

from ilpmine.core.windows import Windows
from ilpmine.logic.clauses import Clause
from ilpmine.mining.measured import MeasuredSegments
from ilpmine.rules.matches import Match
from ilpmine.rules.patterns import Threshold

MOMENT_S = 1.0
_THIRDS = ("early", "midway", "late")


def pinpoint(
    measured: MeasuredSegments, clause: Clause, thresholds: Sequence[Threshold], row: int
) -> Match | None:
    """The second that most drives the rule's measures, or else the third that holds its shift.

    There is none for a lack, such as a short path, which every part of the segment shares.
    """
    session, start, end = (measured.segments[name].iat[row] for name in ("session", "start", "end"))
    recording, columns = measured.recordings[str(session)], measured.recipe.measure_columns
    rows = recording.rows_between(float(start), float(end))
    scores: dict[str, np.ndarray] = {}
    sides: list[tuple[object, str]] = [(each.measure, each.direction) for each in thresholds]
    sides += [
        (literal.args[1], "at_most" if str(literal.args[2]).startswith("low") else "at_least")
        for literal in clause.body
        if literal.name == "for_subtask"
    ]
    for name, direction in sides:
        column = columns.get(str(name))
        if column and (score := column.measure.moments.get(direction)):
            channel = recording.channels[column.signal]
            values, path = channel.values[rows].astype(float), channel.smoothed[rows].astype(float)
            found = np.zeros(len(values))
            for run in Windows.runs(~np.isnan(values)).slices():
                found[run] = np.nan_to_num(score(values[run], path[run], recording.rate_hz))
            if len(found) and np.ptp(found):
                scores[column.signal] = scores.get(column.signal, 0) + found / np.ptp(found)
    if scores:
        signal, found = next(iter(scores.items()))
        middle = recording.start_s + (rows.start + int(found.argmax())) / recording.rate_hz
        return Match(row, signal, middle - MOMENT_S / 2, middle + MOMENT_S / 2)
    for literal in clause.body:
        if literal.name == "change_point" and literal.args[-1] in _THIRDS:
            third, length = _THIRDS.index(str(literal.args[-1])), (end - start) / 3
            return Match(row, None, start + third * length, start + (third + 1) * length)
    return None
