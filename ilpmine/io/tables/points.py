"""The points of a log: their axes, their sides, and the columns that say if they were tracked."""

import re

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools
from ilpmine.io.tables.headers import key_of, parse_header, words_of
from ilpmine.io.tables.table import Table

SIDES = {"l": "left", "r": "right", "links": "left", "rechts": "right", "左": "left", "右": "right"}
POSITION_WORD = re.compile(r"position|^pos|pos$")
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


def points_in(table: Table) -> dict[str, list[str]]:
    """Return the x, y and z columns of each point in a log. A bare x, y, z is the point `""`."""
    axes: dict[str, dict[str, list[str]]] = {}
    for column in filter(None, table.columns):
        bare = parse_header(column).bare
        for point, axis in {(bare[:-1], bare[-1:]), (bare[1:], bare[:1])}:
            if axis in ("x", "y", "z"):
                axes.setdefault(point, {}).setdefault(axis, []).append(column)
    points = {
        point: [column for axis in "xyz" for column in found.get(axis, [])]
        for point, found in sorted(axes.items())
        if "x" in found and "y" in found
    }
    short = {point: POSITION_WORD.sub("", point) for point in points}
    return {
        short[point] if list(short.values()).count(short[point]) == 1 else point: columns
        for point, columns in points.items()
    }


def side_of(name: str) -> str:
    """Return `left` or `right` if a name says so, as `LeftHand` and `palm_r` do."""
    whole = (side for side in ("left", "right") if side in key_of(name))
    return next(whole, "") or next((SIDES[w] for w in words_of(name) if w in SIDES), "")


def validity_of(table: Table, axis: str) -> list[str]:
    """Return the flags, states and confidences that clearly speak of the point with this axis."""
    flagged = [column for column in table.columns if (_GOOD | _BAD) & set(words_of(column))]
    point = _subject(axis)
    # If only one hand has flags, a point of no stated side is that hand.
    sides = {side for column in flagged for side in _subject(column) & {"left", "right"}}
    if len(sides) == 1 and not side_of(axis):
        point |= sides
    return [c for c in flagged if _speaks_of(_subject(c), point) and _is_readable(table, c)]


def _subject(header: str) -> set[str]:
    return {SIDES.get(word, word) for word in words_of(header)} - _GOOD - _BAD - _FILLERS


def _speaks_of(flag: set[str], point: set[str]) -> bool:
    """`HandDetectedR` speaks of `right_x`, and `is_tracked` of any hand; `gaze_valid` of none."""
    inside = {
        word for word in flag if word in point or any(len(word) > 3 and word in p for p in point)
    }
    return flag - _ANY_HAND <= inside and (bool(inside) or "head" not in point)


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
