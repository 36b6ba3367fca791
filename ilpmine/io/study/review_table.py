"""The file of a review: one row for each segment that was drawn, and each error added by hand."""

import pandas as pd

from ilpmine.io.store.formulas import unguarded
from ilpmine.io.study.events import DENIALS
from ilpmine.io.tables.cells import NO_WORDS, YES_WORDS
from ilpmine.io.tables.table import Table

ERROR, NO_ERROR, UNSURE = "error", "no error", "unsure"
FLAGGED, MATCHED, OTHER, ADDED = "flagged", "matched", "other", "added"

REVIEW_COLUMNS = (
    *("moment", "participant", "session", "subtask", "start", "end", "rater"),
    *("answer", "error_type", "note", "blind", "drawn_as", "drawn_from", "video_offset"),
)
_NUMBERS = ("moment", "start", "end", "drawn_from", "video_offset")
_FILLED = ("session", "start", "end", "rater", "drawn_as")
_SPELLINGS = {
    **dict.fromkeys((ERROR, *YES_WORDS, "1"), ERROR),
    **dict.fromkeys((*NO_WORDS, *DENIALS), NO_ERROR),
    **dict.fromkeys((UNSURE, "not sure", "maybe"), UNSURE),
    **dict.fromkeys(("", "?"), ""),
}


def answer_meant(written: str) -> str | None:
    """Return `ERROR`, `NO_ERROR`, `UNSURE`, "" for no answer yet, or None for any other text."""
    return _SPELLINGS.get(" ".join(written.casefold().split()).rstrip("."))


def is_review(table: Table) -> bool:
    """Tell a review from other tables."""
    return bool(table.find("answer") and table.find("drawn_as"))


def read_review(table: Table) -> pd.DataFrame:
    """Return `REVIEW_COLUMNS`, then the user's own as text. Times are on the trace's clock."""
    headers = {table.require(name): name for name in REVIEW_COLUMNS}
    columns = {}
    for index, header in enumerate(table.columns):
        name = headers.get(header, header)
        read = table.numbers if name in _NUMBERS else table.text
        columns[name] = pd.Series(read(index, required=name in _FILLED))
        if name not in _NUMBERS:
            columns[name] = columns[name].map(unguarded).astype("str")
    rows = pd.DataFrame(columns)
    rows["answer"], rows["drawn_as"] = (
        rows["answer"].map(answer_meant),
        rows["drawn_as"].str.lower(),
    )
    is_drawn = rows["drawn_as"].isin([FLAGGED, MATCHED, OTHER])
    faults = {
        "answer": (rows["answer"].isna(), f"is not {ERROR}, {NO_ERROR} or {UNSURE}."),
        "drawn_as": (~is_drawn & (rows["drawn_as"] != ADDED), f"should be {ADDED} in a new row."),
        "moment": (
            is_drawn & (rows["moment"].isna() | rows.duplicated(["rater", "moment"])),
            "Each drawn row needs a number of its own.",
        ),
        "drawn_from": (is_drawn & ~(rows["drawn_from"] > 0), "Restore it from a row like it."),
    }
    for column, (wrong, cause) in faults.items():
        table.refuse(wrong.to_numpy(), table.require(column), cause)
    rows["blind"] = rows["blind"].map(lambda word: "yes" if word.casefold() in YES_WORDS else word)
    return rows[[*REVIEW_COLUMNS, *(name for name in rows if name not in REVIEW_COLUMNS)]]
