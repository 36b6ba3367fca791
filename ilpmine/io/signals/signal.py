"""Signal files (a time column and numeric columns)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import counted, listed, quoted
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.tables.clock import SAME_FRAME, common_times, nearest_rows, repair
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.files import bare_name
from ilpmine.io.tables.headers import NUMBER_LIKE, key_of
from ilpmine.io.tables.point_rows import named_columns, point_columns, point_names
from ilpmine.io.tables.points import points_in, untracked_rows, validity_of
from ilpmine.io.tables.table import Table, read_table
from ilpmine.io.tables.timeline import (
    TIME_NAMES,
    counted_times,
    is_second_clock,
    log_times,
    time_header,
)
from ilpmine.io.tables.times import Times
from ilpmine.io.tables.timescale import Timescale

SignalSource: TypeAlias = Path | str | pd.DataFrame | pd.Series | np.ndarray

_MOST_ROWS_BEHIND = 0.02


@dataclass(frozen=True)
class Signal:
    """A signal with one row for each data row of its file, or for each frame of several points.

    Attributes:
        name: The file's name without its suffix.
        time: Never decreasing, but it may repeat. Date-times are seconds since 1970.
        values: Rows by columns, NaN where missing.
        columns: The headers of `values`.
        scale: How the times were written, and their unit.
    """

    name: str
    time: Floats
    values: Floats
    columns: list[str]
    scale: Timescale = field(default_factory=Timescale)

    @property
    def is_datetime(self) -> bool:
        """Whether the times are date-times."""
        return self.scale.is_datetime

    @property
    def time_unit_s(self) -> float:
        """Seconds in one unit of `time`: 1 unless the header or the size of the times tells."""
        return self.scale.unit_s

    def only(self, columns: Sequence[str] | str) -> "Signal":
        """Return the signal with just these columns, in this order."""
        names = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
        if unknown := [name for name in names if name not in self.columns]:
            raise InputError(
                f"{self.name} has no numeric column {listed(unknown)}. "
                f"Choose from {listed(self.columns)}."
            )
        chosen = [self.columns.index(name) for name in names]
        return replace(self, values=self.values[:, chosen], columns=names)

    def time_label(self, time: float) -> float | str:
        """Return a time for JSON and display, as the file writes it."""
        return self.scale.label(time)

    def duration(self, value: str | float | timedelta, name: str = "duration") -> float:
        """Return a duration such as `2min` on the scale of `time`."""
        return parse_duration(value, name, unit_s=self.time_unit_s)


def read_signal(source: SignalSource | Signal, name: str | None = None) -> Signal:
    """Read a signal from a file, a DataFrame, a Series or an array.

    With no time column, the row number is the time. Text columns are left out with a warning.
    """
    if isinstance(source, Signal):
        return source
    if isinstance(source, Path | str):
        name = name or bare_name(Path(source))
        table = read_table(source, TIME_NAMES, is_log=True)
    else:
        table = read_table(_as_frame(source), name=name or "the signal")
    if table.cut_row:
        warn(f"{table.name}, row {table.cut_row}: the file ends within this row; it is left out.")
    if not len(table):
        raise InputError(f"{table.name}: there are no rows of data under the header. Add some.")
    times, used = _time_column(table, is_file=isinstance(source, Path | str))
    columns, ignored = _value_columns(table, used, times.values if used else None)
    _blank_untracked(table, columns)
    parting = _point_columns(table, times, columns) if used else []
    if ignored := [header for header in ignored if header not in parting]:
        warn(f"{table.name}: left out {listed(ignored)}, for lack of numbers or of a header.")
    if parting:
        time, columns = _side_by_side(table, times, columns, parting)
    else:
        time = _in_order(table, times)
    values = np.column_stack(list(columns.values()))
    return Signal(name or "signal", time, values, list(columns), times.scale)


def _as_frame(source: pd.DataFrame | pd.Series | np.ndarray) -> pd.DataFrame:
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        is_time = source.index.dtype.kind in "fMm" and not set(source.columns) & set(TIME_NAMES)
        return source.rename_axis("time") if is_time else source
    array = np.asarray(source)
    if array.ndim not in (1, 2):
        raise InputError(f"The signal has {array.ndim} dimensions. Give rows, or rows by columns.")
    if array.ndim == 1:
        return pd.DataFrame({"value": array})
    return pd.DataFrame(array, columns=[f"value_{i + 1}" for i in range(array.shape[1])])


def _time_column(table: Table, is_file: bool) -> tuple[Times, list[int]]:
    """Return the time, and the positions of the columns that hold it."""
    if is_file and not table.has_header:
        raise InputError(f"{table.name}: there is no header. Add a first row such as time,value.")
    if found := time_header(table):
        return log_times(table, found, required=True)
    if table.facts.rate_hz and not _is_clock(table, 0):
        return counted_times(table, table.facts.rate_hz)
    if table.facts.start and table.columns[0].startswith("value"):
        raise InputError(f"{table.name}: there is no header. Add a row of names above the data.")
    if len(table.columns) > 1 and (first := _first_column_as_time(table, is_file)):
        if table.columns[0] and first.kind == "number":
            warn(f"{table.name}: no column is called time, so the first one is used as the time.")
        return first, [0]
    if is_file:
        warn(f"{table.name}: no column is called time, so rows are numbered from 0 instead.")
    return Times(np.arange(len(table), dtype=np.float64), "number"), []


def _is_clock(table: Table, column: int) -> bool:
    return "time" in key_of(table.columns[column]) or not table.is_numeric(column)


def _first_column_as_time(table: Table, is_file: bool) -> Times | None:
    try:
        times, _ = log_times(table, 0, required=True)
    except InputError:
        if NUMBER_LIKE.fullmatch(table.text(0)[0]) and not table.is_numeric(0):
            raise
        return None
    rises = is_file and bool((np.diff(times.values) > 0).mean() > 0.98) if len(table) > 1 else False
    return times if times.kind != "number" or rises else None


def _value_columns(
    table: Table, time_columns: list[int], time: Floats | None
) -> tuple[dict[str, Floats], list[str]]:
    """Return the columns that hold values, and the names of those that hold none."""
    problems, columns, ignored = Problems(), {}, []
    for index, header in enumerate(table.columns):
        if index in time_columns:
            continue
        with problems.gather():
            values = _numbers_or_flags(table, index) if header else None
            if values is not None and not np.isnan(values).all():
                columns[table.require(header)] = values
            elif header or any(table.text(index)):
                ignored.append(header or f"column {index + 1}")
    problems.raise_any()
    if not columns:
        raise InputError(
            f"{table.name}: none of the columns {listed(table.columns)} holds numbers, apart from "
            "the time. A signal needs at least one, parted by commas, semicolons or tabs."
        )
    clocks = [
        c for c, values in columns.items() if time is not None and is_second_clock(c, values, time)
    ]
    if 0 < len(clocks) < len(columns):
        columns = {header: values for header, values in columns.items() if header not in clocks}
        warn(f"{table.name}: left out {listed(clocks)}, which only counts time or rows.")
    return columns, ignored


def _numbers_or_flags(table: Table, index: int) -> Floats | None:
    try:
        return table.numbers(index)
    except InputError:
        if table.is_numeric(index):
            raise
    try:
        return table.flags(index)
    except InputError:
        return None


def _blank_untracked(table: Table, columns: dict[str, Floats]) -> None:
    for axes in points_in(table).values():
        for flag in validity_of(table, axes[0]):
            if (lost := untracked_rows(table, flag)).any() and not lost.all():
                columns |= {a: np.where(lost, np.nan, columns[a]) for a in axes if a in columns}
                warn(
                    f"{table.name}: {quoted(flag)} says that tracking was lost in "
                    f"{counted(int(lost.sum()), 'row')}, so {listed(axes)} are missing there."
                )


def _point_columns(table: Table, times: Times, columns: dict[str, Floats]) -> list[str]:
    """Return the columns that name each row's hand, marker or sensor, if there are any."""
    named = named_columns(table)
    measured = [header for header in columns if header not in named]
    if not named or not measured:
        return []
    values = np.column_stack([columns[header] for header in measured])
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    others = [header for header in table.columns if header not in named]
    return point_columns(table, times.seconds(), values / np.where(spread > 0, spread, 1), others)


def _side_by_side(
    table: Table, times: Times, columns: dict[str, Floats], parting: list[str]
) -> tuple[Floats, dict[str, Floats]]:
    """Give each point columns of its own, in one row for each frame."""
    points = pd.Series(np.arange(len(table))).groupby(point_names(table, parting)).indices
    clocks = {
        point: _in_order(table.part(rows), times._replace(values=times.values[rows]))
        for point, rows in points.items()
    }
    step = 1 / typical_rate(max(clocks.values(), key=len))
    time, joined = common_times([*clocks.values()], step), {}
    for point, own in clocks.items():
        nearest = nearest_rows(own, time)
        is_known = np.abs(own[nearest] - time) <= SAME_FRAME * step
        for header in (header for header in columns if header not in parting):
            values = columns[header][points[point][nearest]]
            joined[f"{point} {header}".strip()] = np.where(is_known, values, np.nan)
    warn(
        f"{table.name}: {listed(points)} take turns in the rows, so each gets columns of its own. "
        "Row numbers count the joined rows."
    )
    return time, joined


def _in_order(table: Table, times: Times) -> Floats:
    """Let a few rows lag, as when a clock is put back; row positions must not change."""
    clock = repair(times.values, table.place, _MOST_ROWS_BEHIND, show=times.scale.label)
    if len(faulty := np.flatnonzero(clock.stray | clock.late)):
        warn(
            f"{table.place(faulty[0])}: time goes back, in {counted(len(faulty), 'row')}. "
            "They keep their place and take the latest time."
        )
    return clock.time
