"""Signal files (a time column and numeric columns)."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems, counted, listed, quoted
from ilpmine.io.tables.clock import repair
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.files import bare_name
from ilpmine.io.tables.table import Table, read_table
from ilpmine.io.tables.times import Times

SignalSource: TypeAlias = Path | str | pd.DataFrame | pd.Series | np.ndarray

TIME_NAMES = (
    *("time", "timestamp", "datetime", "t", "global time", "elapsed time", "elapsed", "seconds"),
    *("date", "zeit", "temps", "時間", "時刻", "日時"),
)

_MOST_ROWS_BEHIND = 0.02
_SERIAL_DATES = (32_874, 54_789)  # 1990 to 2050, as Excel counts days.


@dataclass(frozen=True)
class Signal:
    """A signal with one row for each data row of its file, in the file's order.

    Attributes:
        name: The file's name without its suffix.
        time: Never decreasing, but it may repeat. Date-times are seconds since 1970.
        values: Rows by columns, NaN where missing.
        columns: The headers of `values`.
        is_datetime: Whether the time column held date-times.
        time_unit_s: Seconds in one unit of `time`: 1 unless the header states another unit.
    """

    name: str
    time: Floats
    values: Floats
    columns: list[str]
    is_datetime: bool = False
    time_unit_s: float = 1.0

    def time_label(self, time: float) -> float | str:
        """Return a time for JSON and display: a number, or a date-time as text."""
        return time_label(time, self.is_datetime)

    def duration(self, value: str | float | timedelta, name: str = "duration") -> float:
        """Return a duration such as `2min` on the scale of `time`."""
        return parse_duration(value, name, unit_s=self.time_unit_s)


def time_label(time: float, is_datetime: bool) -> float | str:
    """Return a time as a number, or as `YYYY-MM-DD hh:mm:ss` if it is a date-time."""
    return str(pd.Timestamp(round(time * 1e6), unit="us")) if is_datetime else float(time)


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
    used, times = _time_column(table, is_file=isinstance(source, Path | str))
    columns = _value_columns(table, used)
    return Signal(
        name=name or "signal",
        time=_in_order(table, times),
        values=np.column_stack(list(columns.values())),
        columns=list(columns),
        is_datetime=times.kind == "datetime",
        time_unit_s=times.unit_s or 1.0,
    )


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


def _time_column(table: Table, is_file: bool) -> tuple[list[int], Times]:
    """Return the positions of the columns that hold the time, and the time."""
    if is_file and all(_is_number(header) for header in table.columns if header):
        raise InputError(f"{table.name}: there is no header. Add a first row such as time,value.")
    found = table.find(*TIME_NAMES)
    if found is not None:
        times = table.times(found, required=True)
        _warn_of_serial_dates(table, found, times)
        date = table.find("date") if times.kind == "clock" else None
        if date is None or date == found:
            return [table.columns.index(found)], times
        joined = Times(table.times(date, required=True).values + times.values, "datetime")
        return [table.columns.index(found), table.columns.index(date)], joined
    if len(table.columns) > 1 and (first := _first_column_as_time(table, is_file)):
        if table.columns[0] and first.kind == "number":
            warn(f"{table.name}: no column is called time, so the first one is used as the time.")
        return [0], first
    if is_file:
        warn(f"{table.name}: no column is called time, so rows are numbered from 0 instead.")
    return [], Times(np.arange(len(table), dtype=np.float64), "number")


def _warn_of_serial_dates(table: Table, header: str, times: Times) -> None:
    first, last = _SERIAL_DATES
    fits = times.kind == "number" and ((first < times.values) & (times.values < last)).all()
    if fits and header == table.find("date", "datetime", "timestamp"):
        warn(
            f"{table.name}: {quoted(header)} is read as seconds. If it holds Excel's day numbers, "
            f"format it as dates, or name it {quoted(header + ' (days)')}."
        )


def _is_number(text: str) -> bool:
    return text.strip("0123456789+-.,:/eET ") == "" and any(map(str.isdigit, text))


def _first_column_as_time(table: Table, is_file: bool) -> Times | None:
    try:
        times = table.times(0, required=True)
    except InputError:
        if _is_number(table.text(0)[0]) and not table.is_numeric(0):
            raise
        return None
    rises = is_file and bool((np.diff(times.values) > 0).mean() > 0.98) if len(table) > 1 else False
    return times if times.kind != "number" or rises else None


def _value_columns(table: Table, time_columns: list[int]) -> dict[str, Floats]:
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
    if ignored:
        warn(f"{table.name}: left out {listed(ignored)}, for lack of numbers or of a header.")
    return columns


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


def _in_order(table: Table, times: Times) -> Floats:
    """Let a few rows lag, as when a clock is put back; row positions must not change."""
    show = partial(time_label, is_datetime=times.kind == "datetime")
    clock = repair(times.values, table.place, _MOST_ROWS_BEHIND, show=show)
    if len(faulty := np.flatnonzero(clock.stray | clock.late)):
        warn(
            f"{table.place(faulty[0])}: time goes back, in {counted(len(faulty), 'row')}. "
            "They keep their place and take the latest time."
        )
    return clock.time
