"""The samples of one tracker log, as they were written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.io.problems import Problems
from ilpmine.io.study.formats import LogFormat, formats
from ilpmine.io.study.positions import (
    SINGLE_POINT,
    choose_points,
    points_in,
    position_columns,
    rows_by_point,
    validity_columns,
)
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.timing import LogClock, read_clock, run_on
from ilpmine.io.tables.headers import length_ratio, parse_header
from ilpmine.io.tables.points import untracked_rows
from ilpmine.io.tables.table import Table, read_table
from ilpmine.io.tables.timeline import TIME_NAMES

# Unity's float.MaxValue and its like stand for "no position".
_NO_POSITION = 1e30
_EXPECTED = (*TIME_NAMES, "x", "y", "z", "pos x", "pos y", "left x", "right x")


@dataclass(frozen=True)
class LogRows:
    """Rows of a log that share one list of times: all of them, or those of one point.

    `untracked` has, for each point, the rows that each of its validity columns calls lost.
    """

    table: Table
    rows: Ints
    clock: LogClock
    positions: dict[str, Floats]
    untracked: dict[str, dict[str, Bools]]
    sensors: dict[str, Floats]
    columns: list[str]
    length_unit: str | None

    @property
    def time(self) -> Floats:
        """The seconds of these rows."""
        return self.clock.time[self.rows]

    def of_point(self, label: str, rows: Ints | slice = slice(None)) -> "LogRows":
        """Return some rows of the first point, under another name."""
        position, flags = next(iter(self.positions.values())), next(iter(self.untracked.values()))
        return replace(
            self,
            rows=self.rows[rows],
            positions={label: position[rows]},
            untracked={label: {column: lost[rows] for column, lost in flags.items()}},
            sensors={name: values[rows] for name, values in self.sensors.items()},
        )


def open_log(
    source: Path | pd.DataFrame,
    settings: StudySettings,
    name: str = "",
    expected: Sequence[str] = (),
) -> Table:
    """Open a tracker log as a table."""
    for each in formats(LogFormat):
        if isinstance(source, Path) and each.detect(source):
            return each.read(source, settings)
    section, spelling = settings.traces, settings.spelling()
    named = [
        section.time or "time",
        *(section.position if isinstance(section.position, list) else []),
    ]
    expected = [*_EXPECTED, *named, *expected]
    table = read_table(
        source, expected, name=name, spelling=spelling, columns=section.columns, is_log=True
    )
    if section.columns and isinstance(source, Path):
        _require_named_width(table, section.columns)
    return table


def _require_named_width(table: Table, names: list[str]) -> None:
    filled = [not table.is_missing(index).all() for index in range(len(table.columns))]
    width = max((index + 1 for index, has_values in enumerate(filled) if has_values), default=0)
    if width > len(names) or 0 < table.facts.width < len(names):
        found = width if width > len(names) else table.facts.width
        raise InputError(
            f"{table.name}: there are {found} columns, but "
            f'[traces] columns names {len(names)}. Name each in order; "" passes one over.'
        )


def read_samples(
    table: Table, settings: StudySettings, known_columns: Collection[str] = ()
) -> list[LogRows]:
    """Return a log's samples, apart for each point if each has rows of its own.

    `known_columns` are the keys of the subtasks' columns, one of which may name the log's trials.
    """
    problems, numbers = Problems(), {}
    points: dict[str, list[str]] = {}
    sensors: dict[str, str] = {}
    _require_header(table)
    with problems.gather():
        clock = read_clock(table, settings)
    with problems.gather():
        points = position_columns(table, settings.traces)
        flags = validity_columns(table, points, settings.traces)
        lost = {point: {c: untracked_rows(table, c) for c in flags[point]} for point in points}
    for name in settings.signal.sensors:
        with problems.gather():
            sensors[name] = table.require(name, remedy="Correct sensors under [signal].")
    axes = [column for columns in points.values() for column in columns]
    for column in [*axes, *sensors.values()]:
        with problems.gather():
            numbers[column] = values = table.numbers(column)
            values[np.abs(values) > _NO_POSITION] = np.nan
    if both := set(sensors) & set(points):
        problems.add(
            f"study.toml: the sensor {quoted(min(both))} is named like a point. Rename it."
        )
    problems.raise_any()
    unit = _in_one_unit({axis: numbers[axis] for axis in axes}, settings.length_unit)
    positions = {point: _stacked(table, axes, numbers) for point, axes in points.items()}
    used = [*clock.columns, *numbers, *dict.fromkeys(c for each in flags.values() for c in each)]
    named = {name: numbers[column] for name, column in sensors.items()}
    whole = LogRows(table, np.arange(len(table)), clock, positions, lost, named, used, unit)
    parts = _by_point(whole, settings)
    run_on(clock, table, settings, known_columns, is_split=parts[0] is not whole)
    return parts


def _require_header(table: Table) -> None:
    if len(table.columns) > 1 and not table.has_header:
        raise InputError(
            f"{table.name}: there is no header; the first row is {listed(table.columns)}. Name the "
            'columns in study.toml: [traces] columns = ["time", "x", "y"].'
        )


def _by_point(whole: LogRows, settings: StudySettings) -> list[LogRows]:
    section, table = settings.traces, whole.table
    if list(whole.positions) != [SINGLE_POINT]:
        return [whole]
    position = whole.positions[SINGLE_POINT]
    rows, columns = rows_by_point(table, whole.time, position, whole.columns, section)
    if not rows and section.track and not section.position:
        choose_points(points_in(table), section.track, table.name)
    named = replace(whole, columns=[*whole.columns, *columns])
    return [named.of_point(label, own) for label, own in rows.items()] or [whole]


def _in_one_unit(axes: dict[str, Floats], wanted: str | None) -> str | None:
    """Convert, in place, the axes whose header states another unit. Return the unit."""
    stated = {header: parse_header(header).unit for header in axes}
    unit = wanted or next(filter(None, stated.values()), None)
    for header, own in stated.items():
        if (scale := length_ratio(own, unit)) != 1:
            axes[header] *= scale
    return unit


def _stacked(table: Table, axes: list[str], numbers: dict[str, Floats]) -> Floats:
    empty = [axis for axis in axes if np.isnan(numbers[axis]).all()]
    if len(lacking := [axis for axis in axes[:2] if axis in empty]) == 1:
        raise InputError(
            f"{table.name}: the column {quoted(lacking[0])} has no values. Export it again, or "
            "name the axes to use with position under [traces] in study.toml."
        )
    is_flat = empty == axes[2:]
    return np.column_stack([numbers[axis] for axis in (axes[:2] if is_flat else axes)])
