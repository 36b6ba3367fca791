"""What stands above a table's data: a preamble, stacked headers, a row of units, or nothing.

Motion capture programs stack a marker's name above its axes. Wearables state a start and a rate.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from ilpmine.io.tables.cells import MISSING
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.headers import METRES_IN, NUMBER_LIKE, find_header_row, key_of, length_symbol

Rows = Sequence[Sequence[str]]

_AXIS = re.compile(r"(?i)([xyz])\d*")
_UNIT = re.compile(
    r"(?i)[(\[]?(px|pixels?|deg(rees?)?( \w+)?|rad|hz|bpm|lux|ticks|no.?units?|local.flux|°\w?|%|-"
    r"|[kmµμu]?([vgsna]|ohms?|pa)|\S*/\S*|y{4}.*)\*?[)\]]?"
)
_VICON_FRAMES = ["Frame", "Sub Frame"]
_UNWANTED_LEVELS = {"scorer", "type", "id", "parent"}
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_RATE = re.compile(
    rf"(?i)(?:export frame rate|sampl\w*[ _]?(?:rate|freq\w*)|^\W*(?:frame ?)?rate|^\W*fps)"
    rf"(?:\W*hz)?\W*{_NUMBER}(?![\d.,]| ?(?:ms|s|khz)\b)|\bat ?{_NUMBER} ?hz\b",
    re.MULTILINE,
)
_WRISTBAND_RATES = {1, 2, 4, 8, 16, 25, 32, 50, 64, 100, 128}
_NO_NUMBER = MISSING - {""}


@dataclass(frozen=True)
class LogFacts:
    """What a preamble says of the rows' times. `start` is a time as it was written."""

    rate_hz: float | None = None
    start: str | None = None
    day_first: bool | None = None
    first_frame: int = 0
    width: int = 0
    """The usual number of cells in a row."""


@dataclass(frozen=True)
class Heading:
    """One name for each column, and the number of rows above the header and above the data."""

    names: list[str]
    top: int
    first: int
    facts: LogFacts = LogFacts()
    score: tuple[int, int, bool] = (0, 0, False)
    """How well the header shows: to choose among delimiters or sheets."""


def read_heading(
    rows: Rows, expected: Collection[str], is_log: bool, names: Sequence[str] | None
) -> Heading:
    """Make sense of a table's first rows. `names` stand in for a header, and may be empty."""
    width = _usual_width(rows)
    score, top = find_header_row(rows, expected, width)
    if names is not None and not names:
        return Heading([""] * max(map(len, rows), default=0), 0, 0, score=score)
    if names:
        first = _first_data_row(rows, width)
        padded = [*names, *[""] * (width - len(names))]
        found = Heading(padded, first, first, score=(-abs(width - len(names)), width, True))
    else:
        found = Heading(list(rows[top]) if rows else [], top, top + 1, score=score)
    if names is None and not top and _is_plain(rows, width):
        return found
    rows = [[cell.strip() for cell in row] for row in rows]
    if not is_log or not rows:
        return _with_units(rows, found)
    if wristband := _start_and_rate_rows(rows, width):
        return replace(wristband, names=found.names) if names else wristband
    if not names:
        found = _stacked(rows, width) or _below_dashes(rows, width) or found
        found = replace(_with_units(rows, found), score=score)
    return replace(found, facts=replace(_facts(rows[: found.top]), width=width))


def _is_plain(rows: Rows, width: int) -> bool:
    """Tell whether a full header stands right above a row that is mostly numbers or times."""
    is_full = len(rows) > 1 and len(rows[0]) == width > 1 and all(rows[0])
    return is_full and not _numbers_in(rows[0]) and 2 * _numbers_in(rows[1]) > width


def _usual_width(rows: Rows) -> int:
    widths = Counter(map(len, filter(any, rows[len(rows) // 2 :])))
    return widths.most_common(1)[0][0] if widths else 0


def _numbers_in(row: Sequence[str]) -> int:
    return sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in row)


def _first_data_row(rows: Rows, width: int) -> int:
    """Return the first row with over half as many numbers, or marks for none, as later rows."""
    counts = [
        _numbers_in(row) + sum(c.strip().casefold() in _NO_NUMBER for c in row) for row in rows
    ]
    usual = sorted(counts[len(rows) // 2 :])[len(rows) // 4] if rows else 0
    fits = (
        2 * count > usual and len(row) >= width - 1 for row, count in zip(rows, counts, strict=True)
    )
    return next((index for index, is_data in enumerate(fits) if is_data), 0)


def _unnamed(width: int) -> list[str]:
    return [f"value_{number + 1}" for number in range(width)] if width > 1 else ["value"]


def _start_and_rate_rows(rows: Rows, width: int) -> Heading | None:
    """Empatica gives each column its start in UTC, then its rate, then its samples."""
    numeric = [at for at, row in enumerate(rows[:8]) if _numbers_in(row)][:2]
    filled = [[cell for cell in rows[at] if cell] for at in numeric]
    if len(numeric) < 2 or any(len(set(row)) != 1 or len(row) != len(filled[0]) for row in filled):
        return None
    start, rate = (row[0].replace(",", ".") for row in filled)
    with suppress(ValueError):
        if (":" in start or 1e9 < float(start) < 4e9) and float(rate) in _WRISTBAND_RATES:
            facts = LogFacts(float(rate), f"{start}Z" if ":" in start else start)
            names = [*_unnamed(len(filled[0])), *[""] * (width - len(filled[0]))]
            return Heading(names, numeric[1] + 1, numeric[1] + 1, facts, (1, width, True))
    return None


def _below_dashes(rows: Rows, width: int) -> Heading | None:
    """ActiGraph closes its preamble with a line of dashes, and may leave out the header."""
    for at in range(1, len(rows) - 1):
        if rows[at] and re.fullmatch("-{20,}", rows[at][0]):
            is_its = "---" in "".join(rows[0]) and _numbers_in(rows[at + 1])
            return Heading(_unnamed(width), at + 1, at + 1) if is_its else None
    return None


def _stacked(rows: Rows, width: int) -> Heading | None:
    """Join a row of axes with the rows above it that say whose they are."""
    for at, row in enumerate(rows):
        axes = [match[1].lower() if (match := _AXIS.fullmatch(cell)) else "" for cell in row]
        if ("x" in axes and "y" in axes) or row[:2] == _VICON_FRAMES:
            break
        if at > 20:
            return None
    else:
        return None
    column = 2 if row[:2] == _VICON_FRAMES else min(axes.index(axis) for axis in "xy")
    above = [*takewhile(lambda level: any(level[column:]), filter(any, rows[:at][::-1]))][::-1]
    levels = _name_levels(rows, above, column)
    owners = [*(levels[-1] if levels else ()), *[""] * (column + 2)]
    spans_axes = owners[column + 1] in ("", owners[column]) or row[:2] == _VICON_FRAMES
    if not column or not owners[column] or not spans_axes:
        return None
    # One triple below `Participant, P01` is an ordinary table with a preamble.
    if axes.count("x") == 1 and owners[0] and row[0] and not owners[column + 1]:
        return None
    names = _joined(levels, [*row, *[""] * (width - len(row))], column, _length_unit(rows[:at]))
    while len(names) > width and not names[-1]:
        names.pop()
    if key_of(row[0]) == "coords":  # DeepLabCut's label for the row; the frame numbers are below.
        names[0] = "frame"
    return Heading(names, at - len(above), at + 1)


def _name_levels(rows: Rows, above: Rows, column: int) -> Rows:
    if rows[0] and rows[0][0] == "Format Version":
        above = [level for level in above if level is not rows[0]]
    if rows[0] and rows[0][0] == "Format Version" and len(above) > 2:
        # Motive also exports each marker's place in a fitted body or bone, under the same name.
        kinds, names = above[0], above[1]
        pairs = zip(kinds, names, strict=False)
        return [[f"{n} {k}" if k.endswith(" Marker") else n for k, n in pairs], above[-1]]
    if rows[0] and rows[0][0] == "PathFileType":
        return above[-1:]
    wanted = [level for level in above if not _UNWANTED_LEVELS & set(map(key_of, level[:column]))]
    return [level for level in wanted if not _numbers_in(level)]


def _joined(levels: Rows, last: Sequence[str], column: int, unit: str | None) -> list[str]:
    names, owners = [], [""] * len(levels)
    for index, cell in enumerate(last):
        over = [level[index] if index < len(level) else "" for level in levels]
        if index < column:
            names.append(cell or over[-1])
            continue
        owners = [own or (owner if cell else "") for own, owner in zip(over, owners, strict=True)]
        axis = _AXIS.fullmatch(cell)
        name = " ".join(filter(None, [*owners, axis[1] if axis else cell]))
        is_length = unit and axis and "rotation" not in name.casefold()
        names.append(f"{name} ({unit})" if is_length else name)
    return names


def _length_unit(preamble: Rows) -> str | None:
    """Motive has the unit beside `Length Units`, and a TRC file below `Units`."""
    for row, below in zip(preamble, [*preamble[1:], []], strict=False):
        for key, values in (("Length Units", row[1:]), ("Units", below)):
            stated = values[row.index(key) :][:1] if key in row else []
            if stated and (symbol := length_symbol(stated[0])):
                return symbol
    return None


def _with_units(rows: Rows, heading: Heading) -> Heading:
    """Take a row of units into the header, and Shimmer's row of RAW and CAL above it."""
    names, first = heading.names, heading.first
    for row, below in zip(rows[first : first + 2], rows[first + 1 :], strict=False):
        filled = [cell for cell in row if cell]
        units = [c for c in filled if _UNIT.fullmatch(c) or key_of(c) in SECONDS_IN | METRES_IN]
        if filled and set(filled) <= {"RAW", "CAL"}:
            added = [f" {cell}" for cell in row]
        elif 2 * len(units) > len(filled) and not _numbers_in(row) and _over_numbers(row, below):
            added = [
                f" ({unit})" if unit else "" for unit in (re.sub(r"[][()]|^-$", "", c) for c in row)
            ]
        else:
            break
        names = [
            name and name + end
            for name, end in zip(names, [*added, *[""] * len(names)], strict=False)
        ]
        first += 1
    return replace(heading, names=names, first=first)


def _over_numbers(units: Sequence[str], below: Sequence[str]) -> bool:
    """A first row of data may also hold `a` or `s`, but not where later rows have numbers."""
    return _numbers_in([cell for unit, cell in zip(units, below, strict=False) if unit]) > 0


def _facts(preamble: Rows) -> LogFacts:
    text = "\n".join(" ".join(filter(None, row)) for row in preamble)
    if vicon := re.search(
        rf"(?m)^(?:Trajectories|Devices|Objects|Segments|Model Outputs)\n{_NUMBER}$", text
    ):
        return LogFacts(float(vicon[1].replace(",", ".")), first_frame=1)
    rate = _RATE.search(text)
    rate_hz = float((rate[1] or rate[2]).replace(",", ".")) if rate else None
    if period := re.search(r"Epoch Period\D*(\d+):(\d\d):(\d\d)", text):
        seconds = int(period[1]) * 3600 + int(period[2]) * 60 + int(period[3])
        rate_hz = 1 / seconds if seconds else rate_hz
    order = re.search(r"(?i)date format\W*([dm])", text)
    parts = (re.search(rf"(?im)^\W*start[ _]?{key}\W*(\d.*)", text) for key in ("date", "time"))
    start = " ".join(part[1] for part in parts if part)
    return LogFacts(rate_hz or None, start or None, order[1].lower() == "d" if order else None)
