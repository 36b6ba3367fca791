"""Datavyu: its .opf projects, and its exports by cell or by frame.

A column is a tier, and a cell's first code its label. Each further code is a tier of its own,
named as in the export: `trial.outcome`.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.cells import plain_text
from ilpmine.io.tables.files import read_bytes, require_size
from ilpmine.io.tables.table import Table

_NOT_CODES = ("ordinal", "onset", "offset")
_NO_CODE = re.compile(r"\.?|<.*>")
_CLOCK = r"(\d+):(\d\d):(\d\d):(\d\d\d)"
_CELL = re.compile(rf"{_CLOCK},{_CLOCK},(.*)", re.DOTALL)
_COLUMN = re.compile(r"(.+?) \(([A-Z]+)(?:,.*)?\)(?:-(.*))?")


def _cell(
    column: str, codes: Sequence[str], values: Sequence[str], ms: Sequence[float], place: str
) -> Iterator[Event]:
    """A cell whose offset was never set ends at zero, and is a point."""
    times = ms[0] / 1000, (ms[1] or ms[0]) / 1000
    if times[1] < times[0]:
        raise InputError(f"{place}: the offset is before the onset. Correct it in Datavyu.")
    labels = ["" if _NO_CODE.fullmatch(value) else value for value in values] or [""]
    yield Event(column, labels[0], *times, place)
    for code, label in zip(codes[1:], labels[1:], strict=False):
        if label:
            yield Event(f"{column}.{code}", label, *times, place)


def _tiers(codes: dict[str, list[str]]) -> list[str]:
    return [
        tier for name, own in codes.items() for tier in (name, *(f"{name}.{c}" for c in own[1:]))
    ]


def _exported_codes(table: Table) -> dict[str, list[str]]:
    """Return the codes of each of Datavyu's columns."""
    parts = [header.rpartition(".") for header in table.columns]
    timed = [n for n, _, end in parts if end.casefold() == "onset" and table.find(f"{n}.offset")]
    return {
        name: [code for own, _, code in parts if own == name and code.casefold() not in _NOT_CODES]
        for name in timed
        if name
    }


def _read_export(source: CodingSource) -> CodingFile:
    """Cells of different columns only happen to share a row. By frame, each cell is repeated."""
    table, events = source.table, list[Event]()
    codes = _exported_codes(table)
    for name, own in codes.items():
        cells = table.part(np.flatnonzero(table.text(f"{name}.onset") != ""))
        ms = zip(*(_milliseconds(cells, f"{name}.{e}") for e in ("onset", "offset")), strict=True)
        values = zip(*(cells.text(f"{name}.{code}") for code in [*own, "onset"]), strict=True)
        seen = dict(zip(zip(ms, values, strict=True), cells.places(), strict=True))
        for (span, row), place in seen.items():
            events += _cell(name, own, row[:-1], span, place)
    return CodingFile(source.path, events, _tiers(codes))


def _milliseconds(cells: Table, column: str) -> Floats:
    times = cells.times(column, required=True)
    if times.kind != "number":
        return times.values * 1000
    cells.refuse(times.values % 1 != 0, column, "is not in whole milliseconds. Export it again.")
    return times.values


def _project_text(source: CodingSource) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(source.path))) as project:
            require_size(source.path, project.getinfo("db").file_size)
            return project.read("db").decode(source.settings.encoding or "utf-8")
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{source.path}: cannot be read as a Datavyu project ({error}). Save it again, or use "
            "File > Export File."
        ) from None


def _split(text: str) -> list[str]:
    """A backslash makes the next character plain."""
    parts = re.findall(r"((?:\\.|[^\\,])*),", f"{text},", re.DOTALL)
    return [plain_text(re.sub(r"\\(.)", r"\1", part, flags=re.DOTALL)) for part in parts]


def _read_project(source: CodingSource) -> CodingFile:
    events, codes, name, is_matrix = list[Event](), dict[str, list[str]](), "", False
    for line in re.findall(r"(?:\\.|[^\\\r\n])+", _project_text(source), re.DOTALL):
        if (cell := _CELL.fullmatch(line)) and name:
            ms = np.array(cell.groups()[:8], float).reshape(2, 4) @ [3_600_000, 60_000, 1000, 1]
            values = _split(cell[9][1:-1]) if is_matrix else [",".join(_split(cell[9]))]
            place = f"{source.path}, column {name} at {line[:12]}"
            events += _cell(name, codes[name], values, ms.tolist(), place)
        elif column := _COLUMN.fullmatch(line):
            name, is_matrix = _split(column[1])[0], column[2] == "MATRIX"
            codes[name] = [code.rpartition("|")[0] for code in _split(column[3] or "")]
        elif name:
            raise InputError(f"{source.path}: a cell of {name} is damaged. Save it again.")
    return CodingFile(source.path, events, _tiers(codes))


DATAVYU = CodingFormat("Datavyu", lambda source: True, _read_project, suffixes=[".opf"], rank=15)
DATAVYU_EXPORT = CodingFormat(
    "Datavyu export", lambda source: bool(_exported_codes(source.table)), _read_export, rank=40
)
