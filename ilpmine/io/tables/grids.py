"""Each table format as one grid: a header, Arrow columns, and each row's number in the file."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed
from ilpmine.io import limits
from ilpmine.io.tables.cells import decimal_mark
from ilpmine.io.tables.files import read_bytes, require_size
from ilpmine.io.tables.heading import Heading, LogFacts, read_heading

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 100
_FIRST_LINES = re.compile(rf"(?:.*\n?){{{_SAMPLE_ROWS}}}")
_VICON_SECTION = re.compile(r"(?m)^(Events|Devices|Joints|Model Outputs|Segments|Trajectories)\W*$")
_SPACED_NUMBERS = re.compile(r"(?=[\w .+-]+$).*\d +-?\.?\d.*")


@dataclass(frozen=True)
class Wanted:
    """What a caller knows of a table. See `read_table`."""

    expected: Collection[str] = ()
    is_log: bool = False
    names: Sequence[str] | None = None

    def heading(self, rows: Sequence[Sequence[str]]) -> Heading:
        """Return the heading of the first rows."""
        return read_heading(rows[:_SAMPLE_ROWS], self.expected, self.is_log, self.names)


@dataclass
class CellGrid:
    """A table's cells before any of them is given a meaning."""

    header: list[str]
    columns: list[pa.Array]
    rows: NDArray[np.int64]
    preamble: list[list[str]] = field(default_factory=list)
    delimiter: str = ","
    decimal: str | None = None
    cut_row: int | None = None
    facts: LogFacts = field(default_factory=LogFacts)


def text_grid(path: Path, text: str, wanted: Wanted) -> CellGrid:
    """Split delimited text, with the delimiter under which a header shows best."""
    # Loggers that crash leave a tail of zero bytes, and DOS tools an end-of-file mark.
    text, skipped = text.rstrip("\0\x1a"), 0
    if wanted.is_log:
        text, skipped = _trajectories(text)
        text = _with_tabs_for_spaces(text)
    delimiter, sample, heading = _layout(path, _head(text), wanted)
    limits.require_cells(path, 0, len(heading.names))
    grid = _split(path, text, delimiter, heading.names, heading.first, wanted.is_log)
    grid.preamble, grid.delimiter, grid.facts = sample[: heading.top], delimiter, heading.facts
    grid.decimal = decimal_mark(sample[heading.first :], delimiter)
    grid.rows += skipped
    return grid


def _trajectories(text: str) -> tuple[str, int]:
    """Vicon writes several tables into one file. Return the markers', and the lines before it."""
    found = _VICON_SECTION.match(text) and re.search(r"(?m)^Trajectories\W*$", text)
    if not found:
        return text, 0
    following = _VICON_SECTION.search(text, found.end())
    return text[found.start() : following and following.start()], text.count("\n", 0, found.start())


def _with_tabs_for_spaces(text: str) -> str:
    """Where nothing else parts a log's numbers, runs of spaces do."""
    last = _head(text).rstrip().rsplit("\n", 3)[-3:]
    if not last or not all(_SPACED_NUMBERS.fullmatch(line.rstrip()) for line in last):
        return text
    return re.sub(r" +", "\t", re.sub(r"(?m)^ +| +(?=\r?$)", "", text))


def _layout(path: Path, head: str, wanted: Wanted) -> tuple[str, list[list[str]], Heading]:
    lines = list(islice(io.StringIO(head, newline=""), _SAMPLE_ROWS))
    present = [mark for mark in _DELIMITERS if mark in "".join(lines)] or [","]
    try:
        samples = {mark: list(csv.reader(lines, delimiter=mark)) for mark in present}
    except csv.Error as error:
        raise InputError(f"{path}: this is not a table ({error}). Save it as CSV.") from None
    found = {mark: wanted.heading(rows) for mark, rows in samples.items()}
    delimiter = max(present, key=lambda mark: found[mark].score)
    if not any(map(any, samples[delimiter])):
        raise InputError(f"{path}: the file is empty. Copy or export it again.")
    return delimiter, samples[delimiter], found[delimiter]


def _head(text: str) -> str:
    return (_FIRST_LINES.match(text, endpos=1 << 21) or [""])[0]


def _parse(path: Path, text: str, delimiter: str, width: int) -> tuple[pa.Table, dict[int, str]]:
    """Return the rows that have `width` cells, and the text of the others by row number."""
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(index) for index in range(width)]
    data = text.encode(errors="replace")
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path}: this is not a table ({error}). Save it as CSV.") from None
    return table, ragged


def _split(
    path: Path, text: str, delimiter: str, header: list[str], first: int, is_log: bool
) -> CellGrid:
    table, ragged = _parse(path, text, delimiter, len(header))
    last = table.num_rows + len(ragged)
    rows = np.arange(1, last + 1)
    rows = np.delete(rows, [number - 1 for number in ragged]) if ragged else rows
    skipped = int(np.searchsorted(rows, first, side="right"))
    whole = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    grid = CellGrid(header, [column[skipped:] for column in whole], rows[skipped:])
    if '"' in text:
        _require_closed_quotes(path, grid, ragged, delimiter)
    extra = {n: _cells(row, delimiter) for n, row in ragged.items() if n > first}
    is_cut = is_log and len(extra) == 1 and last in extra and not text.endswith(("\n", "\r"))
    is_cut = is_cut and not ragged[last].startswith("#")
    if is_cut and len(extra[last]) < len(header) and any(map(str.strip, extra[last])):
        grid.cut_row = last
        return grid
    return _with_ragged_rows(path, grid, extra, delimiter) if extra else grid


def _cells(row: str, delimiter: str) -> list[str]:
    is_comment = row.startswith("#") and not row[1:2].isdigit()
    return [row.rstrip(delimiter)] if is_comment else next(csv.reader([row], delimiter=delimiter))


def _require_closed_quotes(
    path: Path, grid: CellGrid, ragged: dict[int, str], delimiter: str
) -> None:
    """Refuse a quote that swallows the rows after it: a cell would hold whole rows."""
    suspects = list(ragged.items())
    for column in grid.columns:
        for index in pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
            suspects.append((int(grid.rows[index]), column[index].as_py()))
    for row, text in sorted(suspects):
        later = text.splitlines()[1:]
        is_rows = any(line.count(delimiter) >= max(len(grid.header) - 1, 1) for line in later)
        if is_rows or len(text) >= csv.field_size_limit():
            raise InputError(
                f'{path}, row {row}: a quotation mark (") opens a cell that runs on over the '
                "rows below. Close or remove it."
            )


def _with_ragged_rows(
    path: Path, grid: CellGrid, extra: dict[int, list[str]], delimiter: str
) -> CellGrid:
    """Put back rows that lack their last cells or have empty ones to spare."""
    width = len(grid.header)
    for number, cells in extra.items():
        if any(map(str.strip, cells[width:])):
            cause = (
                "Decimal commas or a comma in a name do this in a comma-separated file. Export it "
                "with decimal points or with semicolons, and put such names in quotes."
                if delimiter == ","
                else "Name every column in the header, or remove the extra cells."
            )
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells under a header of {width}. {cause}"
            )
    limits.require_cells(path, len(extra), width)
    rows = np.concatenate([grid.rows, list(extra)])
    order = np.argsort(rows)
    added = _text_columns(list(extra.values()), width)
    columns = [pa.concat_arrays(pair).take(order) for pair in zip(grid.columns, added, strict=True)]
    return CellGrid(grid.header, columns, rows[order])


def _text_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    return [pa.array(column[1:], pa.string()) for column in columns]


def workbook_grid(path: Path, wanted: Wanted) -> CellGrid:
    """Read the one sheet of a workbook that has the expected header."""
    sheets = {name: rows for name, rows in _sheets(path).items() if any(map(any, rows))}
    if not sheets:
        raise InputError(f"{path}: the workbook is empty. Copy or export it again.")
    found = {name: wanted.heading(rows) for name, rows in sheets.items()}
    most = max(heading.score[0] for heading in found.values())
    best = [name for name, heading in found.items() if heading.score[0] == most]
    if len(best) > 1:
        raise InputError(
            f"{path}: the sheets {listed(best)} could each be the table. "
            "Join them in one sheet, or save the right one as a file of its own."
        )
    rows, heading = sheets[best[0]], found[best[0]]
    columns = _text_columns(rows[heading.first :], len(heading.names))
    numbers = np.arange(heading.first, len(rows)) + 1
    return CellGrid(heading.names, columns, numbers, rows[: heading.top], facts=heading.facts)


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            require_size(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = {}
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                limits.require_cells(path, sheet.total_height, sheet.total_width)
                rows = sheet.to_python(skip_empty_area=False)
                sheets[about.name] = [[_cell_text(cell) for cell in row] for row in rows]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InputError(
            f"{path}: cannot be opened as a workbook ({error}). Save it again, with no password."
        ) from None
    return sheets


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        sign = "-" if cell.days < 0 else ""
        return f"{sign}0:00:{abs(cell.total_seconds()):09.6f}"
    return str(cell)


def parquet_grid(path: Path) -> CellGrid:
    """Read a Parquet file, keeping its columns' types."""
    import pyarrow.parquet as parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(read_bytes(path)))
        limits.require_cells(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read(use_threads=False)
        table.validate(full=True)
        header = ["" if n.startswith("__index_level_") else n for n in table.column_names]
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Export it again.") from None
    columns = [column.combine_chunks() for column in table.columns]
    return CellGrid(header, columns, np.arange(table.num_rows) + 1)


def frame_grid(frame: pd.DataFrame) -> CellGrid:
    """Take a DataFrame's columns, and its index if that has a name or holds times."""
    has_times = isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex)
    if has_times and frame.index.name is None:
        frame = frame.rename_axis("time")
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    columns = [_arrow_column(series) for _, series in frame.items()]
    return CellGrid([str(name) for name in frame.columns], columns, np.arange(len(frame)) + 1)


def _arrow_column(series: pd.Series) -> pa.Array:
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        column = pa.array(
            ["" if gone else str(v) for v, gone in zip(series, series.isna(), strict=True)]
        )
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
