"""Columns of cells as text, numbers and yes/no flags, however they were spelled."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ilpmine.core.types import Bools, Floats

_MISSING_WORDS = (
    r"na n/a #n/a n.a. <na> nan -nan -nan(ind) nat null none nil missing - -- – — . ? \n"
)
_YES = "yes y true t ja j wahr oui vrai si sí verdadero はい あり 有"
_NO = "no n false f nein falsch non faux falso いいえ なし 無"

MISSING = frozenset(["", *_MISSING_WORDS.split()])
YES_WORDS, NO_WORDS = frozenset(_YES.split()), frozenset(_NO.split())
_INFINITE = frozenset({"inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"})
_FLAGS = dict.fromkeys(YES_WORDS, 1.0) | dict.fromkeys(NO_WORDS, 0.0)

_GAPS = pa.array(["", "NA", "N/A", "null", "None", "-"])
_INVISIBLE = "\ufeff\u200b"  # Spaces of no width, which come with pasted text.
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_GROUPED = {mark: rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+" for mark in ",."}
_SPACED = r"^[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$"
_OTHER_MARK = {",": ".", ".": ","}


class CellError(Exception):
    """Some cells of a column cannot be read. The table adds the file, row and column."""

    def __init__(self, where: Bools, cause: str) -> None:
        super().__init__(cause)
        self.where = where
        self.cause = cause


def is_text(column: pa.Array) -> bool:
    """Tell whether a column holds strings."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_strings(column: pa.Array) -> pa.Array:
    """Return any column as trimmed strings, empty where it has no value."""
    if not is_text(column):
        try:
            column = column.cast(pa.string())
        except pa.ArrowException:
            column = pa.array([None if v is None else str(v) for v in column.to_pylist()], "string")
    return pc.utf8_trim_whitespace(column.fill_null(""))


def plain_text(word: str) -> str:
    """Return text without the invisible differences that would split one name in two."""
    return unicodedata.normalize("NFC", word).replace("\xa0", " ").strip().strip(_INVISIBLE)


def as_text(column: pa.Array) -> NDArray[np.object_]:
    """Return a column as Python strings, each written in one way."""
    coded = as_strings(column).dictionary_encode()
    words = [plain_text(word) for word in coded.dictionary.to_pylist()]
    return np.array(words, dtype=object)[coded.indices.to_numpy()]


def folded(column: pa.Array) -> pa.Array:
    """Return a column as trimmed lower-case strings, with ordinary digits, spaces and minus."""
    text = as_strings(column)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    # Spreadsheets mark a number kept as text with a leading apostrophe.
    return pc.utf8_lower(pc.utf8_trim(text, "'\" " + _INVISIBLE))


def matches(text: pa.Array, pattern: str) -> Bools:
    """Return where a regular expression matches."""
    return np.asarray(pc.match_substring_regex(text, pattern), dtype=bool)


def among(text: pa.Array, words: Collection[str]) -> Bools:
    """Return where a cell is one of the words."""
    return np.asarray(pc.is_in(text, pa.array(sorted(words), text.type)), dtype=bool)


def decimal_mark(sample: Sequence[Sequence[str]], delimiter: str) -> str | None:
    """Return the decimal mark that a table's first rows show beyond doubt, if they do."""
    cells = list(chain.from_iterable(sample))
    if "," not in "".join(cells):
        return None
    text = as_strings(pa.array(cells, pa.string()))
    if shown := [mark for mark in ",." if _shows_decimal(text, mark).any()]:
        return shown[0] if len(shown) == 1 else None
    # Semicolons part the cells where commas are taken by the numbers.
    return "," if delimiter == ";" and matches(text, r"^[-+]?\d+,\d+$").any() else None


def _shows_decimal(text: pa.Array, mark: str) -> Bools:
    """Return where `mark` can only be a decimal mark: in 0,123 and 1,5 but not in 1,234."""
    could = matches(text, rf"^[-+]?[\d{_OTHER_MARK[mark]}]*[{mark}]\d+([eE][-+]?\d+)?$")
    return could & ~matches(text, _GROUPED[mark] + "$")


def as_numbers(
    column: pa.Array, decimal: str | None = None, missing: Collection[str] = ()
) -> Floats:
    """Return a column as numbers, NaN where a cell is empty, infinite or marked missing."""
    values = None if pa.types.is_temporal(column.type) else _plain_numbers(column, decimal)
    if values is None:
        values = _spelled_numbers(folded(column), decimal, missing)
    lost = np.isinf(values)
    for marker in missing:
        with suppress(ValueError):
            lost |= values == float(marker)
    return np.where(lost, np.nan, values) if lost.any() else values.copy()


def _plain_numbers(column: pa.Array, decimal: str | None) -> Floats | None:
    """Read a column as loggers write it, which takes no pattern. Return None for any other."""
    if decimal == "," and is_text(column):
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    with suppress(pa.ArrowException):
        return np.asarray(column.cast(pa.float64(), safe=False))
    with suppress(pa.ArrowException):
        filled = pc.if_else(pc.is_in(column, _GAPS), None, column)
        return np.asarray(filled.cast(pa.float64()))
    return None


def _spelled_numbers(text: pa.Array, decimal: str | None, missing: Collection[str]) -> Floats:
    empty = among(text, MISSING | _INFINITE | {marker.lower() for marker in missing})
    text = pc.if_else(empty, "0", text)
    if (spaced := matches(text, _SPACED)).any():
        text = pc.if_else(spaced, pc.replace_substring_regex(text, "[ '’]", ""), text)
    if decimal == "," or matches(text, ",").any():
        text = _with_decimal_points(text, decimal)
    if (bad := ~matches(text, _PLAIN)).any():
        raise CellError(bad, "is not a number. Correct it, or leave the cell empty.")
    return np.where(empty, np.nan, text.cast(pa.float64()).to_numpy())


def _with_decimal_points(text: pa.Array, table_mark: str | None) -> pa.Array:
    shown = {mark: _shows_decimal(text, mark) for mark in ",."}
    marks = [mark for mark in shown if shown[mark].any()]
    if len(marks) == 2:
        raise CellError(
            min(shown.values(), key=np.count_nonzero),
            "has another decimal mark than the rest of the column. Use one mark throughout.",
        )
    mark = marks[0] if marks else table_mark
    if mark is None and matches(text, _GROUPED[","] + r",\d{3}$").any():
        mark = "."
    if mark is None:
        if (unclear := matches(text, _GROUPED[","] + "$")).any():
            raise CellError(
                unclear,
                "could have a decimal comma or a thousands separator. Save the numbers with "
                'decimal points and no separator, or, for a study, set decimal = "," or "." in '
                "study.toml.",
            )
        return text
    separator = _OTHER_MARK[mark]
    grouped = matches(text, _GROUPED[separator] + rf"([{mark}]\d*)?$")
    text = pc.if_else(grouped, pc.replace_substring(text, separator, ""), text)
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def as_flags(column: pa.Array, missing: Collection[str] = ()) -> Floats:
    """Return a yes/no column as 1 and 0, NaN where a cell is empty or marked missing."""
    coded = folded(column).dictionary_encode()
    # In a column of errors, "none" may well mean no error, so it is not taken for missing.
    empty = MISSING - {"none", "nil", "-", "–", "—"}
    meanings = [np.nan if word in empty else _flag(word) for word in coded.dictionary.to_pylist()]
    values = np.array(meanings, dtype=np.float64)[coded.indices.to_numpy()]
    if missing:
        values[is_marked(column, missing)] = np.nan
    if (bad := values < 0).any():
        raise CellError(
            bad, "is not 1/0, yes/no or TRUE/FALSE. Correct it, or leave it empty if not coded."
        )
    return values


def is_marked(column: pa.Array, missing: Collection[str]) -> Bools:
    """Return where a cell is empty or a marker, as `-999.0` is for -999. A yes or no never is."""

    def plain(word: str) -> str:
        return re.sub(r"^([-+]?\d+)[.,]0*$", r"\1", word.lower())

    markers = {"", *(plain(marker) for marker in missing if _flag(marker.lower()) < 0)}
    if len(markers) == 1:
        return among(as_strings(column), markers)
    coded = folded(column).dictionary_encode()
    found = [plain(word) in markers for word in coded.dictionary.to_pylist()]
    return np.array(found, dtype=bool)[coded.indices.to_numpy()]


def _flag(word: str) -> float:
    if re.fullmatch(r"[01]([.,]0*)?", word):
        return float(word[0])
    return _FLAGS.get(word, -1.0)
