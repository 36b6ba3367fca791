"""Column headers: comparing them, the units that they state, and finding the header row."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from ilpmine.io.tables.durations import SECONDS_IN

METRES_IN: dict[str, float] = {
    name: metres
    for metres, names in {
        1.0: "m metre metres meter meters",
        0.1: "dm",
        0.01: "cm centimetre centimetres centimeter centimeters",
        0.001: "mm millimetre millimetres millimeter millimeters",
        0.0254: "in inch inches",
        0.3048: "ft foot feet",
    }.items()
    for name in names.split()
}

_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")
_LAST_WORD = re.compile(r"(.+?)(?:[\s_.\-/]+|(?<=[a-z])(?=[A-Z]))([^\W\d_]+)")
_ALSO_WORDS = {"d", "h", "day", "hour", "in", "foot", "feet", "meter", "dm"}
_SUFFIX_UNITS = {*SECONDS_IN, *METRES_IN, "px", "pix", "pixels"} - _ALSO_WORDS
_AXIS_IN_INCHES = re.compile(r"(?i)((?:.*[\W_])?[xyz])[\s_.]+(in)")
NUMBER_LIKE = re.compile(r"\s*[-+−－]?[.,]?\d[\d.．,:/\-+eETZ ]*")


class Header(NamedTuple):
    """A header in comparable form: `Start (ms)` is key `startms`, bare `start`, unit `ms`."""

    key: str
    bare: str
    unit: str | None


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """Return a name without letter case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Return the words of a name in lower case: `HandDetectedR` is hand, detected, r."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(maxsize=4096)
def parse_header(name: str) -> Header:
    """Split a header into its name and the unit that it states."""
    text = unicodedata.normalize("NFKC", name).strip()
    for pattern in (_BRACKETED, _AXIS_IN_INCHES, _LAST_WORD):
        match = pattern.fullmatch(text) if len(text) < 200 else None
        if match and (pattern is not _LAST_WORD or key_of(match[2]) in _SUFFIX_UNITS):
            return Header(key_of(text), key_of(match[1]), key_of(match[2]))
    return Header(key_of(text), key_of(text), None)


def length_ratio(have: str | None, want: str | None) -> float:
    """Return what turns lengths in one unit into another, or 1 unless both are known."""
    ours, theirs = (METRES_IN.get((unit or "").casefold()) for unit in (have, want))
    return ours / theirs if ours and theirs else 1.0


def length_symbol(unit: str) -> str | None:
    """Return `mm` for `Millimeters`, and None for what is no length."""
    metres = METRES_IN.get(unit.strip().casefold())
    return next((name for name, size in METRES_IN.items() if size == metres), None)


def find_header_row(
    rows: Sequence[Sequence[str]], expected: Collection[str], width: int
) -> tuple[tuple[int, int, bool], int]:
    """Return how good the likeliest header among the first rows is, and its position.

    The header is the first row with the most expected names or, failing that, with a word over
    the most columns. Titles and preambles have fewer of both.
    """
    keys = set(map(key_of, expected))
    best = (0, 0, False)
    position = next((index for index, row in enumerate(rows) if any(row)), 0)
    for index, row in enumerate(rows):
        words = [parse_header(cell) for cell in row if cell and not NUMBER_LIKE.fullmatch(cell)]
        matches = len(keys & {form for word in words for form in word[:2]})
        score = (matches, min(len(words), width), bool(words) and len(row) == width)
        if score > best:
            best, position = score, index
        if matches and len(words) >= width > 1:
            break
    return best, position
