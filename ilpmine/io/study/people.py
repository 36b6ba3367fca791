"""participants.csv: what is known of each person, such as their group, age or cognitive score."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted
from ilpmine.io.problems import NAMED_OF_A_KIND, Problems
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.cells import MISSING
from ilpmine.io.tables.files import find_table
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.own_names import free_name
from ilpmine.io.tables.table import Spelling, Table, read_table

PEOPLE_FILE = "participants"

_ID_NAMES = (*NAMES["participant"], "id", "pid", "participant code", "patient id", "person")
_OWN_COLUMNS = (*NAMES, "left_out", "review")
# As a group, "none" is an answer: no impairment, no medication.
_NO_VALUE = MISSING - {"none"}


def join_people_file(
    segments: pd.DataFrame, folder: Path, spelling: Spelling, problems: Problems
) -> pd.DataFrame:
    """Add the columns of a folder's participants table, if it has one.

    Mining needs none of it, so a table that cannot be read gives a warning.
    """
    try:
        path = find_table(folder, PEOPLE_FILE)
        return join_people(segments, path, spelling, problems) if path else segments
    except InputError as error:
        for problem in error.problems:
            problems.warn(f"{problem} The participants table is not used.")
        return segments


def join_people(
    segments: pd.DataFrame, source: Path | pd.DataFrame, spelling: Spelling, problems: Problems
) -> pd.DataFrame:
    """Give each segment its participant's cells, as text, and name those who are not in both."""
    if isinstance(source, pd.DataFrame) and source.index.name:
        source = source.reset_index(drop=source.index.name in source)
    table = read_table(source, _ID_NAMES, name="the participants", spelling=spelling)
    id_column = table.require(*_ID_NAMES, remedy="Head the column of ids with participant.")
    known = segments["participant"].unique()
    person = pd.Series(table.text(id_column)).map(_matched(table.text(id_column), known))
    _name_the_unmatched(
        table, table.text(id_column)[person.isna()], set(known) - {*person}, problems
    )
    joined = segments.copy()
    for index, header in enumerate(table.columns):
        if header and header != id_column and key_of(header) not in map(key_of, NAMES["session"]):
            cells = _one_each(
                pd.Series(_cells(table, index, spelling)), person, table, header, problems
            )
            _add_column(joined, header, segments["participant"].map(cells).fillna(""), problems)
    return joined


def person_columns(segments: pd.DataFrame) -> pd.DataFrame:
    """One row a participant: the further text columns in which nobody has two different values."""
    person, found = segments["participant"], {}
    for name, cells in segments.items():
        if name not in _OWN_COLUMNS and pd.api.types.is_string_dtype(cells):
            filled = cells.mask(cells == "").groupby(person, sort=False)
            if filled.nunique().max() == 1:
                found[name] = filled.first().fillna("")
    return pd.DataFrame(found, index=pd.Index(person.unique(), name="participant"))


def typed_column(cells: pd.Series, strict: bool = False) -> pd.Series:
    """A column of `person_columns` as numbers, or as words each spelt in one way; NaN if empty.

    With `strict`, a few words among numbers are refused: they would turn a score into groups.
    """
    cells = cells.mask(cells.str.casefold().isin(_NO_VALUE))
    numbers = pd.to_numeric(
        cells.str.replace(r"^([-+]?\d+),(\d+)$", r"\1.\2", regex=True), "coerce"
    )
    is_number = np.isfinite(numbers := numbers.astype(float))
    words = cells.notna() & ~is_number
    if not words.any():
        return numbers
    if strict and numbers.nunique() > max(2, cells[words].nunique()):
        raise InputError(
            *(
                f"{quoted(cells.name)} of participant {quoted(person)} is {quoted(cell)}, where "
                "others have numbers. Correct it, or empty the cell to leave them out."
                for person, cell in cells[words].head(NAMED_OF_A_KIND).items()
            )
        )
    folded = cells.str.casefold().str.replace(r"\s+", " ", regex=True)
    return cells.groupby(folded).transform(lambda alike: alike.mode().iloc[-1]).astype("str")


def _matched(written: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Match ids as written, or else where only one fits: `sub-P01`, `p01` or `P1` for `P01`."""
    found = {name: name for name in set(written) & set(known)}
    for simplified in (str.casefold, _bare_id):
        sides = [
            pd.Series(sorted(set(names) - set(taken)), dtype=object)
            for names, taken in ((written, found), (known, found.values()))
        ]
        ours, theirs = (
            side.set_axis(keys := side.map(simplified))[~keys.duplicated(keep=False).to_numpy()]
            for side in sides
        )
        found |= {ours[key]: theirs[key] for key in ours.index.intersection(theirs.index) if key}
    return found


def _bare_id(name: str) -> str:
    """An id without BIDS's prefix, and without the zeros that a spreadsheet drops."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold().removeprefix("sub-").replace(" ", ""))


def _name_the_unmatched(
    table: Table, unknown: np.ndarray, missing: set[str], problems: Problems
) -> None:
    if missing:
        problems.warn(f"{table.name} has no row for {listed(sorted(missing))}.")
    if strangers := [name for name in dict.fromkeys(unknown) if name]:
        problems.warn(f"{table.name} lists {listed(strangers)}, of whom the study has no segments.")


def _cells(table: Table, index: int, spelling: Spelling) -> list[str]:
    """A column as text, empty where a value is missing, and with points for decimal commas."""
    absent = _NO_VALUE | {word.casefold() for word in spelling.missing}
    cells = ["" if cell.casefold() in absent else cell for cell in table.text(index)]
    if any("," in cell for cell in cells):
        try:
            return ["" if np.isnan(number) else f"{number:.15g}" for number in table.numbers(index)]
        except InputError:
            return cells
    return cells


def _one_each(
    cells: pd.Series, person: pd.Series, table: Table, header: str, problems: Problems
) -> pd.Series:
    """Each person's value. Someone whose rows disagree has none."""
    filled = cells.mask(cells == "").groupby(person)
    doubtful = filled.nunique() > 1
    if doubtful.any():
        problems.warn(
            f"{table.name} gives several values of {quoted(header)} for "
            f"{listed(doubtful.index[doubtful])}, so they have none. Keep one row a person."
        )
    return filled.first().mask(doubtful)


def _add_column(segments: pd.DataFrame, header: str, cells: pd.Series, problems: Problems) -> None:
    """A column that the subtasks have too is completed from the table, unless the two disagree."""
    further = [name for name in segments if name not in _OWN_COLUMNS]
    name, cells = header, cells.astype("str")
    if same := [other for other in further if key_of(str(other)) == key_of(header)]:
        given = segments[same[0]].fillna("").astype("str")
        differs = (given != "") & (cells != "") & (given.str.casefold() != cells.str.casefold())
        if not differs.any():
            segments[same[0]] = cells.where(cells != "", given)
            return
        name = f"participant_{header}"
        problems.warn(
            f"The participants table and the subtasks disagree on {quoted(header)} for "
            f"{listed(segments['participant'][differs].unique())}. The table's column is kept as "
            f"{quoted(name)}."
        )
    segments[free_name(name, {*_OWN_COLUMNS, *segments})] = cells
