"""Columns that say whether a point was tracked: flags, states and confidences."""

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools
from ilpmine.io.problems import counted, listed
from ilpmine.io.study.positions import SIDES, side_of
from ilpmine.io.study.settings import TraceSettings
from ilpmine.io.tables.headers import key_of, words_of
from ilpmine.io.tables.table import Table

LEAST_CONFIDENCE = 0.5

_GOOD = {"tracked", "tracking", "valid", "validity", "detected", "visible", "visibility", "found"}
_GOOD |= {"confidence", "conf", "likelihood", "istracked", "isvalid"}
_BAD = {"lost", "occluded", "invalid", "untracked"}
_FILLERS = {"is", "has", "was", "state", "status", "flag", "ok", "high", "data", "score", "level"}
_FILLERS |= {"pos", "position", "pose", "x", "y", "z", "m", "cm", "mm", "px"}
_ANY_HAND = {"hand", "controller", "tracker", "marker"}
_STATES = dict.fromkeys(("high", "medium", "valid", "tracked", "tracking", "ok", "runningok"), 1.0)
_STATES |= dict.fromkeys(("low", "invalid", "nottracked", "untracked", "lost", "none"), 0.0)
_STATES |= dict.fromkeys(("inferred", "predicted", "limited", "unknown", "occluded"), 0.0)


def validity_columns(
    table: Table, points: dict[str, list[str]], settings: TraceSettings
) -> dict[str, list[str]]:
    """Return for each point, given by its axes' headers, the columns that vouch for it."""
    if settings.tracked is None:
        flagged = [c for c in table.columns if (_GOOD | _BAD) & set(words_of(c))]
        return {
            point: [c for c in flagged if _speaks_of(c, axes[0]) and _is_readable(table, c)]
            for point, axes in points.items()
        }
    named = [
        table.require(name, remedy="Correct tracked in study.toml.") for name in settings.tracked
    ]
    if len(named) <= 1 or len(points) == 1:
        return dict.fromkeys(points, named)
    if len(named) != len(points):
        raise InputError(
            f"study.toml: [traces] tracked names {counted(len(named), 'column')} for the points "
            f"{listed(points)}. Give one for each, or one for all."
        )
    by_side = {side_of(column): column for column in named}
    if set(by_side) == set(points):
        return {point: [by_side[point]] for point in points}
    return {point: [column] for point, column in zip(points, named, strict=True)}


def _speaks_of(column: str, axis: str) -> bool:
    """`HandDetectedR` speaks of `right_x`, and `is_tracked` of any hand; `gaze_valid` of none."""

    def subject(header: str) -> set[str]:
        return {SIDES.get(word, word) for word in words_of(header)} - _GOOD - _BAD - _FILLERS

    about, point = subject(column), subject(axis)
    return about - _ANY_HAND <= point and (bool(about & point) or "head" not in point)


def _is_readable(table: Table, column: str) -> bool:
    """A confidence of 1 to 7 is somebody's rating, and no tracker's."""
    try:
        values = _values(table, column)
    except InputError:
        return False
    return not ((values < 0) | (values > 1)).any()


def _values(table: Table, column: str) -> np.ndarray:
    if table.is_numeric(column):
        return table.numbers(column)
    words, codes = np.unique(table.text(column), return_inverse=True)
    if all(key_of(word) in _STATES for word in words if word):
        return np.array([_STATES.get(key_of(word), np.nan) for word in words])[codes]
    return table.flags(column)


def untracked_rows(table: Table, column: str) -> Bools:
    """Return where a column says that tracking was lost. An empty cell says nothing."""
    values = _values(table, column)
    if np.fmax.reduce(values, initial=0) > 10:  # Per cent.
        values = values / 100
    is_inverted = bool(_BAD & set(words_of(column)))
    return values >= LEAST_CONFIDENCE if is_inverted else values < LEAST_CONFIDENCE
