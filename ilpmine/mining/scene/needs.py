"""Which objects each segment needs: as its row says, or as most people's hands show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Ints

MOST = 0.5
NEVER = -1


def usual_objects(
    segments: pd.DataFrame, rows: Ints, evidence: Sequence[pd.DataFrame]
) -> dict[str, list[str]]:
    """By subtask, the objects that most participants have in most of their segments `rows`.

    Each table of `evidence` pairs a `segment` with an `object`. A subtask takes the first that
    gives it anything.
    """
    done = segments.iloc[rows][["subtask", "participant"]]
    times = done.groupby(["subtask", "participant"])["subtask"].transform("size")
    people = done.groupby("subtask")["participant"].transform("nunique")
    done = done.assign(share=1 / (times * people))
    needs: dict[str, list[str]] = {}
    for pairs in reversed(evidence):
        seen = pairs[["segment", "object"]].drop_duplicates().join(done, on="segment", how="inner")
        shares = seen.groupby(["subtask", "object"])["share"].sum()
        found: dict[str, list[str]] = {}
        for subtask, name in shares.index[shares > MOST + 1e-9]:
            found.setdefault(subtask, []).append(name)
        needs |= found
    return dict(sorted(needs.items()))


class Needs:
    """The needs of every segment of a study. A stated need comes before the subtask's usual."""

    def __init__(
        self, segments: pd.DataFrame, stated: pd.DataFrame, usual: Mapping[str, Sequence[str]]
    ) -> None:
        unstated = segments["subtask"].drop(index=stated["segment"].unique())
        pairs = [
            (row, name) for row, subtask in unstated.items() for name in usual.get(subtask, ())
        ]
        pairs += stated.itertuples(index=False, name=None)
        self.pairs = pd.DataFrame(sorted(set(pairs)), columns=["segment", "object"]).astype(
            {"segment": int}
        )
        self._columns = {name: k for k, name in enumerate(self.pairs["object"].unique())}
        self._ever = {*self._columns, *(name for names in usual.values() for name in names)}
        self._session = pd.factorize(segments["session"])[0]
        # The last row is for what lies in no segment, and the last column for what nothing needs.
        self._needed = np.zeros((len(segments) + 1, len(self._columns) + 1), dtype=bool)
        self._needed[self.pairs["segment"], self._column(self.pairs["object"].to_numpy())] = True

    def are_known(self, rows: Ints, objects: np.ndarray) -> Bools:
        """Mark the pairs that can be called right or wrong.

        Where a segment's needs are unknown, only an object that no known subtask needs is wrong.
        """
        is_spare = [bool(self._ever) and name not in self._ever for name in objects]
        return self._needed[rows].any(axis=1) | np.array(is_spare, dtype=bool)

    def hold(self, rows: Ints, objects: np.ndarray) -> Bools:
        """Mark the pairs in which the segment needs the object."""
        return self._needed[rows, self._column(objects)]

    def table(self, rows: Ints, objects: np.ndarray) -> Bools:
        """Whether each segment needs each object."""
        return self._needed[rows[:, None], self._column(objects)]

    def steps(self, rows: Ints, objects: np.ndarray) -> tuple[Ints, Ints]:
        """How many segments ahead, and behind, each object is needed: 0 for now, or `NEVER`."""
        size, column = len(self._session), self._column(objects)
        number, session = np.arange(size + 1, dtype=np.int32)[:, None], np.r_[self._session, -1]
        ahead = np.minimum.accumulate(np.where(self._needed, number, size)[::-1])[::-1]
        behind = np.maximum.accumulate(np.where(self._needed, number, -1))
        first, last = (
            np.where(session[other] == session[rows], np.abs(other - rows), NEVER)
            for other in (ahead[rows, column], behind[rows, column])
        )
        return first, last

    def _column(self, objects: np.ndarray) -> Ints:
        return np.array([self._columns.get(name, -1) for name in objects], dtype=np.int64)
