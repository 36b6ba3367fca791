"""One rater's answers. Each change rereads the file under a lock and replaces it atomically."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed, quoted
from ilpmine.io.store.editing import locked_for_editing
from ilpmine.io.store.output import edited_file, write_csv
from ilpmine.io.store.workspace import writing
from ilpmine.io.study.review_table import (
    ADDED,
    ERROR,
    FLAGGED,
    REVIEW_COLUMNS,
    is_review,
    read_review,
)
from ilpmine.io.tables.table import read_table
from ilpmine.mining.result import Result
from ilpmine.review.estimates import ReviewEstimates, estimate_review
from ilpmine.review.sample import draw_sample, kinds_of

_SAME_TIME_S = 1e-3


def new_rows(result: Result, rater: str, share: float | None = None, seed: int = 0) -> pd.DataFrame:
    """Return the rows of a review that has no answer yet."""
    drawn = draw_sample(kinds_of(result), share, seed)
    rows = result.segments.loc[drawn.index, ["participant", "session", "subtask", "start", "end"]]
    blank = dict.fromkeys(("answer", "error_type", "note", "blind"), "")
    rows = rows.join(drawn).assign(rater=rater, video_offset=np.nan, **blank)
    return rows[list(REVIEW_COLUMNS)].reset_index(drop=True)


class AnswerFile:
    """The review of `result` that is kept at `path`."""

    def __init__(self, path: Path, result: Result) -> None:
        self.path, self.result, self._kinds = path, result, kinds_of(result)

    def begin(self, rater: str, share: float | None, seed: int) -> None:
        """Draw the sample and write it, unless the file holds this rater's review already."""
        if not self.path.exists():
            rows = new_rows(self.result, rater, share, seed)
            if rows.empty:
                raise InputError("Nothing is flagged. To review other segments, raise --unflagged.")
            if FLAGGED not in set(rows["drawn_as"]):
                warn("This result flags no segment, so the review cannot estimate precision.")
            with writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked_for_editing(self.path):
                if not self.path.exists():
                    self._write(rows)
        elif share is not None or seed:
            warn(
                f"{self.path} keeps the sample that it began with, whatever --unflagged or --seed."
            )
        if (raters := list(self.read()["rater"].unique())) != [rater]:
            raise InputError(
                f"{self.path} holds the answers of {listed(raters)}, not of {quoted(rater)}. "
                "Give each rater a file of their own."
            )

    def read(self) -> pd.DataFrame:
        """Return the rows as `read_review` does, indexed by segment; an added error has -1."""
        table = read_table(self.path, REVIEW_COLUMNS)
        if not is_review(table):
            raise InputError(f"{self.path} exists and is not a review. Choose another name.")
        rows = read_review(table)
        segments = self.result.used[["session", "start"]].reset_index(names="segment")
        wanted = rows[["session", "start"]].astype({"session": segments["session"].dtype})
        found = pd.merge_asof(
            wanted.sort_values("start").reset_index(),
            segments.sort_values("start"),
            on="start",
            by="session",
            direction="nearest",
        ).set_index("index")["segment"]
        home, is_drawn = found.sort_index().fillna(-1).astype(int), rows["drawn_as"] != ADDED
        known = self.result.segments.reindex(home).set_axis(rows.index)
        fits = (known["start"] - rows["start"]).abs() < (known["end"] - known["start"]) / 10
        is_alike = fits & (home.map(self._kinds) == rows["drawn_as"])
        if (strays := np.flatnonzero(is_drawn & ~is_alike)).size:
            raise InputError(
                f"{table.place(strays[0])}: this result has no such {rows['drawn_as'][strays[0]]} "
                "segment. Give the result that this file reviews, or a new file."
            )
        return rows.set_axis(home.where(is_drawn, -1).to_numpy())

    def estimates(self) -> ReviewEstimates:
        """What the answers so far say."""
        rows = self.read().reset_index(drop=True)
        return estimate_review(rows, self._kinds.value_counts().to_dict())

    def offsets(self) -> dict[str, float]:
        """The video offsets that were set during the review, by session."""
        return self.read().groupby("session")["video_offset"].last().dropna().to_dict()

    def answer(self, moment: int, answer: str, error_type: str, note: str, is_blind: bool) -> None:
        """Set what is said of a drawn segment. An empty `answer` takes it back."""
        with self._editing() as rows:
            row = (rows["moment"] == moment) & (rows["drawn_as"] != ADDED)
            if not row.any():
                raise InputError(f"{self.path} no longer has a moment {moment}. Reload the page.")
            is_new = row & (rows["answer"] != answer)
            rows.loc[is_new, "blind"] = ("yes" if is_blind else "no") if answer else ""
            rows.loc[row, ["answer", "error_type", "note"]] = answer, error_type, note

    def set_added(self, session: str, time: float, words: tuple[str, str] | None) -> None:
        """Add an error at a time on the trace's clock, with a type and a note; None removes it."""
        own = self.result.segments[self.result.segments["session"] == session]
        with self._editing() as rows:
            is_same = (rows["session"] == session) & ((rows["start"] - time).abs() < _SAME_TIME_S)
            found = rows.index[is_same & (rows["drawn_as"] == ADDED)]
            if words is None:
                rows.drop(found, inplace=True)
                return
            row = found[0] if len(found) else len(rows)
            within = own["subtask"][(own["start"] <= time) & (time < own["end"])]
            cells = {"participant": own["participant"].iloc[0], "subtask": "".join(within[:1])}
            cells |= {"session": session, "start": time, "end": time, "rater": rows["rater"][0]}
            cells |= {"answer": ERROR, "drawn_as": ADDED, "error_type": words[0], "note": words[1]}
            rows.loc[row, list(cells)] = list(cells.values())

    def set_offset(self, session: str, offset: float) -> None:
        """Record a session's video time minus trace time in its rows, if it has any."""
        with self._editing() as rows:
            rows.loc[rows["session"] == session, "video_offset"] = round(offset, 3)

    @contextmanager
    def _editing(self) -> Iterator[pd.DataFrame]:
        with locked_for_editing(self.path):
            rows = self.read().reset_index(drop=True)
            yield rows
            self._write(rows)

    def _write(self, rows: pd.DataFrame) -> None:
        with edited_file(self.path) as staging:
            write_csv(rows.astype({"moment": "Int64", "drawn_from": "Int64"}), staging)
