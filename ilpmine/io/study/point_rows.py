"""Logs with one row for each hand or marker, as in `time, hand, x, y, z`."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.positions import choose_points, point_named, side_of
from ilpmine.io.study.settings import TraceSettings
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.table import Table

_POINT_HEADER = re.compile(
    r"(tracked|which|is)?(hand(edness)?|side|left|right|marker|point|joint|bone|finger|landmark|node"
    r"|object|device|tracker|controller|sensor|(rigid)?body(part)?|source|)(name|id|type|label|index)?"
)
_NOT_A_HAND = re.compile("head|hmd|camera|eye|gaze")
_ROWS_TRIED = 300
_COLUMNS_TRIED = 30
_MOST_POINTS = 500
_SHORTER_PATH = 0.5


def rows_by_point(
    table: Table, time: Floats, position: Floats, used: Collection[str], settings: TraceSettings
) -> tuple[dict[str, Ints], list[str]]:
    """Return the rows of each point to follow and the columns that name them, if there are any."""
    if settings.point is not None:
        columns = [
            table.require(name, remedy="Correct point in study.toml.") for name in settings.point
        ]
    else:
        columns = _point_columns(table, time, position, used, settings.track)
    if not columns:
        if settings.point is None:
            _require_one_point(table, time[:_ROWS_TRIED], position[:_ROWS_TRIED])
        return {}, []
    codes, spellings = pd.factorize(_names(table, columns))
    usual: dict[str, str] = {}
    names = np.array([usual.setdefault(key_of(name), name) for name in spellings], object)[codes]
    present = [name for name in pd.unique(names) if name]
    # A hand that never came into view has no rows.
    is_partial = len(present) == 1 and side_of(present[0]) and len(settings.track) == 2
    absent = [w for w in settings.track if is_partial and point_named(w, present) is None]
    track = settings.track
    if not track and len(present) == 2 and not all(map(side_of, present)):
        track = sorted(name for name in present if not _NOT_A_HAND.search(key_of(name)))
    chosen = choose_points([*sorted(present), *absent[:1]], track, table.name)
    return {label: np.flatnonzero(names == name) for label, name in chosen.items()}, columns


def _require_one_point(table: Table, time: Floats, position: Floats) -> None:
    """No hand leaps to and fro with every row."""
    if len(time) < 20:
        return
    next_row, but_one = (np.nansum(np.abs(position[n:] - position[:-n])) for n in (1, 2))
    is_repeated = (np.diff(time) == 0).mean() > 0.4
    has_stand_ins = (position == 0).all(axis=1).any()
    if not has_stand_ins and (but_one < 0.1 * next_row or (is_repeated and _zigzags(position))):
        raise InputError(
            f"{table.name}: the rows leap between places, as if several points took turns, but no "
            'column says which is which. Name it in study.toml: [traces] point = "...", or set '
            "point = [] if this is one point."
        )


def _names(table: Table, columns: list[str]) -> np.ndarray:
    names = table.text(columns[0])
    for column in columns[1:]:
        names = names + " " + table.text(column)
    return names


def _point_columns(
    table: Table, time: Floats, position: Floats, used: Collection[str], track: list[str]
) -> list[str]:
    """Find columns by whose values the rows part into much shorter paths, or parallel ones."""
    spare = [c for c in table.columns if c and c not in used and table.columns.count(c) == 1]
    named = [column for column in spare if _POINT_HEADER.fullmatch(key_of(column))]
    if found := _shortening(table, position, named):
        return found
    for column in named:
        names = table.text(column)
        values = list(pd.unique(names))
        is_chosen = len(values) <= _MOST_POINTS and any(point_named(w, values) for w in track)
        if is_chosen or _run_in_parallel(names, time):
            return [column]
    others = [column for column in spare if column not in named][:_COLUMNS_TRIED]
    head = position[:_ROWS_TRIED]
    return _shortening(table.head(_ROWS_TRIED), head, others) if others and _zigzags(head) else []


def _zigzags(position: Floats) -> bool:
    """Tell whether some later row is, as a rule, much nearer than the next one."""
    if len(position) < 20:
        return False
    lags = range(1, min(len(position) // 4, 40))
    paths = [np.nansum(np.abs(position[lag:] - position[:-lag])) for lag in lags]
    return bool(min(paths) < _SHORTER_PATH * paths[0])


def _shortening(table: Table, position: Floats, candidates: list[str]) -> list[str]:
    """Add the column that most shortens the path, for as long as one halves it."""
    found: list[str] = []
    length = _path(position, np.zeros(len(position))) if candidates else 0.0
    while left := [column for column in candidates if column not in found]:
        lengths = {column: _path(position, _names(table, [*found, column])) for column in left}
        # Of an id and a name that say the same, the name is of more use.
        best = min(left, key=lambda column: (lengths[column], table.is_numeric(column)))
        if not lengths[best] < _SHORTER_PATH * length:
            break
        found, length = [*found, best], lengths[best]
    return sorted(found, key=candidates.index)


def _path(position: Floats, names: np.ndarray) -> float:
    """Return how far the points travel, or infinity if they do not take turns row by row."""
    codes, values = pd.factorize(names)
    turns = np.count_nonzero(np.diff(codes))
    if len(values) > min(_MOST_POINTS, len(codes) / 4) or 0 < turns < 3 * len(values):
        return np.inf
    order = np.argsort(codes, kind="stable")
    order = order[~np.isnan(position[order, 0])]
    steps = np.abs(np.diff(position[order], axis=0)).sum(axis=1)
    return float(np.nansum(steps[np.diff(codes[order]) == 0]))


def _run_in_parallel(names: np.ndarray, time: Floats) -> bool:
    """Tell whether the values share their moments: in blocks of rows, or row by row."""
    codes, values = pd.factorize(names)
    if not 1 < len(values) <= min(_MOST_POINTS, len(codes) / 4):
        return False
    turns = np.diff(codes) != 0
    are_sides = all(side_of(value) for value in values if value)
    if are_sides and turns.mean() > 0.3:
        return True
    # A clock that restarts with each trial also goes back where the trial's object changes.
    is_hand = are_sides or len(np.flatnonzero(np.diff(time) < -1)) == len(values) - 1 == turns.sum()
    goes_back = (np.diff(time)[turns] < -1).sum() >= max(turns.sum() / 2, 1)
    spans = pd.Series(time).groupby(codes).agg(["min", "max"])
    alike = spans["max"].max() - spans["max"].min() < 0.05 * (
        spans["max"].max() - spans["min"].min()
    )
    return bool(is_hand and goes_back and alike)
