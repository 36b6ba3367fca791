"""Logs with one row for each hand or marker, as in `time, hand, x, y, z`."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.points import side_of
from ilpmine.io.tables.table import Table

_POINT_HEADER = re.compile(
    r"(tracked|which|is)?(hand(edness)?|side|left|right|marker|point|joint|bone|finger|landmark|node"
    r"|object|device|tracker|controller|sensor|(rigid)?body(part)?|source|)(name|id|type|label|index)?"
)
_ROWS_TRIED = 300
_COLUMNS_TRIED = 30
MOST_POINTS = 500
_SHORTER_PATH = 0.5
_LONGEST_TURN_S = 0.05


def require_one_point(table: Table, time: Floats, position: Floats) -> None:
    """Refuse rows that leap to and fro, as no hand does."""
    time, position = time[:_ROWS_TRIED], position[:_ROWS_TRIED]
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


def point_names(table: Table, columns: list[str]) -> np.ndarray:
    """Return the name of each row's point, spelled in one way."""
    codes, spellings = pd.factorize(_names(table, columns))
    if len(columns) == 1 and (side := side_of(columns[0])):  # As in is_left.
        with suppress(InputError):
            other = "left" if side == "right" else "right"
            return np.array([other, side, ""], object)[
                np.nan_to_num(table.flags(columns[0]), nan=2).astype(int)
            ]
    usual: dict[str, str] = {}
    return np.array([usual.setdefault(key_of(name), name) for name in spellings], object)[codes]


def named_columns(table: Table) -> list[str]:
    """Return the columns whose headers suggest that they name points."""
    single = (c for c in table.columns if c and table.columns.count(c) == 1)
    return [column for column in single if _POINT_HEADER.fullmatch(key_of(column))]


def point_columns(table: Table, time: Floats, position: Floats, used: Collection[str]) -> list[str]:
    """Find columns by whose values the rows part into much shorter paths, or parallel ones."""
    named = [column for column in named_columns(table) if column not in used]
    if found := _shortening(table, time, position, named):
        return found
    if parallel := [column for column in named if _run_in_parallel(table.text(column), time)]:
        return parallel[:1]
    others = [
        c for c in table.columns if c and c not in (*used, *named) and table.columns.count(c) == 1
    ]
    head = slice(_ROWS_TRIED)
    if not others or not _zigzags(position[head]):
        return []
    return _shortening(table.head(_ROWS_TRIED), time[head], position[head], others[:_COLUMNS_TRIED])


def _zigzags(position: Floats) -> bool:
    """Tell whether some later row is, as a rule, much nearer than the next one."""
    if len(position) < 20:
        return False
    lags = range(1, min(len(position) // 4, 40))
    paths = [np.nansum(np.abs(position[lag:] - position[:-lag])) for lag in lags]
    return bool(min(paths) < _SHORTER_PATH * paths[0])


def _shortening(table: Table, time: Floats, position: Floats, candidates: list[str]) -> list[str]:
    """Add the column that most shortens the path, for as long as one halves it."""
    found: list[str] = []
    length = _path(time, position, np.zeros(len(position))) if candidates else 0.0
    while left := [column for column in candidates if column not in found]:
        lengths = {
            column: _path(time, position, _names(table, [*found, column])) for column in left
        }
        # Of an id and a name that say the same, the name is of more use.
        best = min(left, key=lambda column: (lengths[column], table.is_numeric(column)))
        if not lengths[best] < _SHORTER_PATH * length:
            break
        found, length = [*found, best], lengths[best]
    return sorted(found, key=candidates.index)


def _path(time: Floats, position: Floats, names: np.ndarray) -> float:
    """Return how far the points travel, or infinity if they do not take turns row by row."""
    codes, values = pd.factorize(names)
    turns = Windows.packed(np.diff(np.flatnonzero(np.diff(codes, prepend=-1, append=-1))))
    is_brief = (turns.lengths <= 2) | (time[turns.stop - 1] - time[turns.start] < _LONGEST_TURN_S)
    takes_turns = len(turns) >= 3 * len(values) and is_brief.mean() > 0.5
    if len(values) > min(MOST_POINTS, len(codes) / 4) or (len(values) > 1 and not takes_turns):
        return np.inf
    order = np.argsort(codes, kind="stable")
    order = order[~np.isnan(position[order, 0])]
    steps = np.abs(np.diff(position[order], axis=0)).sum(axis=1)
    return float(np.nansum(steps[np.diff(codes[order]) == 0]))


def _run_in_parallel(names: np.ndarray, time: Floats) -> bool:
    """Tell whether the values share their moments: in blocks of rows, or row by row."""
    codes, values = pd.factorize(names)
    if not 1 < len(values) <= min(MOST_POINTS, len(codes) / 4):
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
