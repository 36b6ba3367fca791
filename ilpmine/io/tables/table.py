"""The one table reader: CSV, TSV, gzip, Excel, Parquet and DataFrames, as people save them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed, quoted, readable, suggestion
from ilpmine.core.types import Bools, Floats
from ilpmine.io.limits import MAX_MAGNITUDE
from ilpmine.io.tables import cells, files, grids
from ilpmine.io.tables.cells import CellError
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.headers import NUMBER_LIKE, Header, key_of, parse_header
from ilpmine.io.tables.spelling import Spelling, stated_spelling
from ilpmine.io.tables.times import Times, as_times
from ilpmine.io.tables.zones import Zone, named_zone

TableSource: TypeAlias = Path | str | pd.DataFrame

_ROWS_NAMED = 5


class Table:
    """A table whose columns are read by name and type.

    Names match in any letter case or spacing, with or without a unit: `start` finds `Start (s)`.
    Every failure is an `InputError` that names the file, row and column.

    Attributes:
        name: The path, or what the DataFrame is called in messages.
        columns: The headers as written; empty for a column that has none.
        rows: Each row's number in the file, counting from 1 as a spreadsheet does.
        preamble: The cells above the header.
        remarks: The rows that start with `#` and were skipped, by their numbers.
        delimiter: What parts the cells of a text file.
        cut_row: The number of a log's last row, if it was left out because the file ends within it.
        facts: What a log's preamble says of its times.
        zone: What the user has stated for times written without one.
    """

    def __init__(self, name: str, grid: grids.CellGrid, spelling: Spelling) -> None:
        self.name = readable(name)
        self.columns = [cells.plain_text(header).strip("\"' ") for header in grid.header]
        self.preamble = grid.preamble
        self.delimiter = grid.delimiter
        self.cut_row = grid.cut_row
        self.facts = grid.facts
        self.zone = named_zone(spelling.time_zone) if spelling.time_zone else None
        self._decimal = spelling.decimal or grid.decimal
        self._missing = spelling.missing
        self._cells = [
            column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
            for column in grid.columns
        ]
        self.rows = grid.rows
        filler = _filler_rows(grid.header, self._cells, len(grid.rows))
        firsts = list(cells.as_text(self._cells[0].filter(filler))) if filler.any() else []
        skipped = zip(grid.rows[filler].tolist(), firsts, strict=True)
        self.remarks = {row: text for row, text in skipped if text.startswith("#")}
        self.keep(~filler)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_header(self) -> bool:
        """Whether the first row holds a name, and not only numbers."""
        return not all(NUMBER_LIKE.fullmatch(header) for header in self.columns if header)

    def place(self, position: int | np.intp) -> str:
        """Return a row's file and number, for messages."""
        return f"{self.name}, row {self.rows[position]}"

    def places(self) -> list[str]:
        """Return the place of every row."""
        return [*map(self.place, range(len(self)))]

    def keep(self, wanted: Bools) -> None:
        """Drop the other rows."""
        if not wanted.all():
            self._cells = [column.filter(wanted) for column in self._cells]
            self.rows = self.rows[wanted]

    def find(self, *names: str) -> str | None:
        """Return the header of the first of these names that the table has."""
        headers, keys = _parsed(tuple(self.columns))
        for name in filter(None, names):
            if (key := key_of(name)) not in keys:
                continue
            for found in (
                [column for column in self.columns if column == name],
                [c for c, header in zip(self.columns, headers, strict=True) if header.key == key],
                [c for c, header in zip(self.columns, headers, strict=True) if header.bare == key],
            ):
                if len(found) > 1:
                    raise InputError(
                        f"{self.name}: the columns {listed(found)} could each be {quoted(name)}. "
                        "Rename or remove all but one."
                    )
                if found:
                    return found[0]
        return None

    def require(self, *names: str, remedy: str = "Add it, or correct the header.") -> str:
        """Return the header of the first of these names, or say which columns there are."""
        found = self.find(*names)
        if found is None:
            raise InputError(
                f"{self.name}: there is no column {quoted(names[0])}; the header has "
                f"{listed(filter(None, self.columns))}."
                f"{suggestion(names[0], self.columns)} {remedy}"
            )
        return found

    def text(self, column: str | int, *, required: bool = False) -> NDArray[np.object_]:
        """Return a column as strings: `007` and `NA` stay as they are, and empty is `""`."""
        values = cells.as_text(self._column(column))
        if required:
            self.refuse(values == "", column, "Fill it in, or remove the row.")
        return values

    def numbers(self, column: str | int, *, required: bool = False) -> Floats:
        """Return a column as numbers, NaN where missing."""
        with self._located(column):
            values = cells.as_numbers(self._column(column), self._decimal, self._missing)
        return self._checked(values, column, required)

    def flags(self, column: str | int) -> Floats:
        """Return a yes/no column as 1 and 0, NaN where missing."""
        with self._located(column):
            return cells.as_flags(self._column(column), self._missing)

    def times(self, column: str | int, *, required: bool = False) -> Times:
        """Return a column of numbers, `hh:mm:ss.ms` or date-times, NaN where missing."""
        with self._located(column):
            times = as_times(
                self._column(column), self._decimal, self._missing, self.facts.day_first
            )
        self._checked(times.values, column, required)
        unit_s = SECONDS_IN.get(parse_header(self.columns[self.index(column)]).unit or "")
        return times._replace(unit_s=unit_s) if times.kind == "number" else times

    def start(self) -> Times | None:
        """Return the time of the first row, if the preamble states it."""
        with suppress(CellError):
            found = as_times(
                pa.array([self.facts.start], "string"), self._decimal, (), self.facts.day_first
            )
            if found.kind != "number":
                return found
            if found.values[0] > 1e9:
                return Times(found.values, "datetime", zone=Zone())
        return None

    def is_missing(self, column: str | int) -> Bools:
        """Return where a cell is empty, or holds one of the user's markers for no value."""
        return cells.is_marked(self._column(column), self._missing)

    def head(self, n_rows: int) -> "Table":
        """Return the first rows."""
        return self.part(np.arange(min(n_rows, len(self))))

    def part(self, positions: NDArray[np.intp]) -> "Table":
        """Return a table of these rows."""
        part = copy(self)
        part._cells, part.rows = [c.take(positions) for c in self._cells], self.rows[positions]
        return part

    def is_numeric(self, column: str | int) -> bool:
        """Tell whether a fair share of a column's filled cells are numbers."""
        values = self._column(column)
        if not cells.is_text(values):
            return not (pa.types.is_temporal(values.type) or pa.types.is_nested(values.type))
        text = cells.folded(values.take(np.arange(0, len(values), len(values) // 500 + 1)))
        filled = ~cells.among(text, cells.MISSING)
        numeric = cells.matches(text, r"^[-+]?[\d.,' ]*\d[.,]?(e[-+]?\d+)?( ?[^\d:/-]{1,4})?$")
        return bool(numeric.sum() >= 0.2 * filled.sum())

    def refuse(self, where: Bools, column: str | int, cause: str) -> None:
        """Raise an `InputError` that names the first rows in `where`, if there are any."""
        if not where.any():
            return
        found = np.flatnonzero(where)
        index = self.index(column)
        label = quoted(self.columns[index]) if self.columns[index] else str(index + 1)
        values = cells.as_text(self._cells[index].take(found[:_ROWS_NAMED]))
        problems = [
            f"{self.place(position)}, column {label}: "
            + (f"{quoted(value)} {cause}" if value else f"the cell is empty. {cause}")
            for position, value in zip(found, values, strict=False)
        ]
        if len(found) > _ROWS_NAMED:
            problems[1:] = []
            problems[0] += f" The same goes for {counted(len(found) - 1, 'more row')}."
        raise InputError(*problems)

    def refuse_missing(self, values: Floats, column: str | int) -> None:
        """Raise an `InputError` if any of a column's values is NaN."""
        if (absent := np.isnan(values)).any():
            self.text(column, required=True)
            self.refuse(absent, column, "gives no value. Fill it in, or remove the row.")

    def _checked(self, values: Floats, column: str | int, required: bool) -> Floats:
        self.refuse(np.abs(values) > MAX_MAGNITUDE, column, "is too large to be real. Correct it.")
        if required:
            self.refuse_missing(values, column)
        return values

    def index(self, column: str | int) -> int:
        """Return a column's position."""
        return column if isinstance(column, int) else self.columns.index(self.require(column))

    def _column(self, column: str | int) -> pa.Array:
        return self._cells[self.index(column)]

    @contextmanager
    def _located(self, column: str | int) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            self.refuse(error.where, column, error.cause)
            raise


def read_table(
    source: TableSource,
    expected: Collection[str] = (),
    *,
    name: str = "the table",
    spelling: Spelling | None = None,
    has_header: bool = True,
    columns: Sequence[str] = (),
    is_log: bool = False,
) -> Table:
    """Read a table from a file or a DataFrame.

    Args:
        source: A CSV, TSV, Excel or Parquet file, gzipped or not, or a DataFrame.
        expected: Names that the header may have. They tell it from a title above it.
        name: What to call a DataFrame in messages.
        spelling: What the user has said of the file, if not what holds for the whole command.
        has_header: Without a header, every row is data and columns go by position.
        columns: The headers of a file that has none, or none of use.
        is_log: Whether a program wrote the rows. Its headers may then be stacked, have a row of
            units or name a vector once, and a short last row was cut and is left out.
    """
    spelling = spelling or stated_spelling()
    if isinstance(source, pd.DataFrame):
        return Table(name, grids.frame_grid(source), spelling)
    path = Path(source)
    suffix = files.format_suffix(path)
    wanted = grids.Wanted(expected, is_log, (columns or None) if has_header else [])
    if suffix in files.WORKBOOK_SUFFIXES:
        grid = grids.workbook_grid(path, wanted)
    elif suffix in files.PARQUET_SUFFIXES:
        grid = grids.parquet_grid(path)
    else:
        grid = grids.text_grid(path, files.read_text(path, spelling.encoding), wanted)
    table = Table(str(path), grid, spelling)
    if is_log and not columns:
        _name_vectors(table)
    return table


@lru_cache(maxsize=16)  # A study's logs share their headers, which are searched many times.
def _parsed(columns: tuple[str, ...]) -> tuple[list[Header], set[str]]:
    headers = [parse_header(column) for column in columns]
    return headers, {form for header in headers for form in header[:2]}


def _name_vectors(table: Table) -> None:
    """Some loggers head a vector with one name, and leave the other axes' headers empty."""
    names = table.columns
    for index in (i for i in range(len(names) - 1) if names[i] and not names[i + 1]):
        unnamed = takewhile(lambda at: not names[at], range(index + 1, len(names)))
        size = 1 + sum(table.is_numeric(at) and not table.is_missing(at).all() for at in unnamed)
        has_room_for_three = names[index + 1 : index + 3] == ["", ""] and any(names[index + 3 :])
        size = max(size, 3 * has_room_for_three)
        if 2 <= size <= 4 and table.is_numeric(index):
            names[index : index + size] = [f"{names[index]}_{axis}" for axis in "xyzw"[:size]]


def _filler_rows(header: list[str], columns: list[pa.Array], n_rows: int) -> Bools:
    """Find empty rows, comment lines, and the header again where two files were joined."""
    if not columns or not all(map(cells.is_text, columns)):
        return np.zeros(n_rows, dtype=bool)
    least, most = (end or "" for end in pc.min_max(columns[0]).as_py().values())
    if least >= "+" and most < ":" <= header[0]:  # Every cell starts like a number.
        return np.zeros(n_rows, dtype=bool)
    first = cells.as_strings(columns[0])
    blank = np.asarray(pc.or_(pc.equal(first, ""), pc.starts_with(first, "#")), dtype=bool)
    again = np.asarray(pc.equal(first, header[0].strip()), dtype=bool)
    for title, column in zip(header[1:], columns[1:], strict=True):
        if not (blank.any() or again.any()):
            break
        text = cells.as_strings(column)
        blank = blank & cells.among(text, {""})
        again = again & cells.among(text, {title.strip()})
    return blank | again
