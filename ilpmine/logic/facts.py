"""Columns of data as the text of Prolog facts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ilpmine.logic.terms import float_text, quote, term_text

_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Coded:
    """A column of atoms, given as positions in a list of names."""

    codes: np.ndarray
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)


Column = Coded | np.ndarray | Sequence[Any]


def fact_batches(name: str, columns: Sequence[Column], joint: str = ",") -> Iterator[str]:
    """Yield the facts, with `joint` between them, in batches of bounded size."""
    cells, opening = [_cell_source(column) for column in columns], quote(name) + "("
    for start in range(0, len(cells[0]), _BATCH_ROWS):
        texts = [_texts(column[start : start + _BATCH_ROWS]) for column in cells]
        # One join over all cells and separators is faster than one for each fact.
        pieces = ([","] * (2 * len(cells) - 1) + [f"){joint}{opening}"]) * len(texts[0])
        for position, column in enumerate(texts):
            pieces[2 * position :: 2 * len(cells)] = column
        yield f"{opening}{''.join(pieces[:-1])})"


def column_texts(column: Column) -> list[str]:
    """Return the text of each value."""
    return _texts(_cell_source(column))


def _cell_source(column: Column) -> np.ndarray:
    """Return a column as numbers, or as an object array of finished text."""
    if isinstance(column, Coded):
        return np.array(list(map(quote, column.names)), dtype=object)[column.codes]
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return column
    values = column.tolist() if isinstance(column, np.ndarray) else column
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return np.array([quote(v) if isinstance(v, str) else term_text(v) for v in plain], dtype=object)


@lru_cache(maxsize=2)
def _counting_texts(bits: int) -> np.ndarray:
    """Points are named by counting, and each stands in several facts."""
    return np.array(list(map(str, range(1 << bits))), dtype=object)


def _texts(cells: np.ndarray) -> list[str]:
    if cells.dtype.kind == "i" and len(cells) and cells.min() >= 0 and cells.max() < 2 * len(cells):
        cells = _counting_texts(int(cells.max()).bit_length()).take(cells)
    values = cells.tolist()
    if cells.dtype == object:
        return values
    return list(map(float_text if cells.dtype.kind == "f" else str, values))
