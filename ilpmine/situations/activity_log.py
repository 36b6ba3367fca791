"""A log of situations as a sequence of visits, with its faulty rows set apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import counted, listed
from ilpmine.core.types import Floats, Ints
from ilpmine.io.tables.intervals import read_intervals
from ilpmine.io.tables.table import TableSource
from ilpmine.io.tables.timescale import Timescale
from ilpmine.situations.labels import LABEL_HEADERS, one_spelling

FEWEST_VISITS = 10
MAX_VISITS = 200_000
MAX_NAMES = 200
_ROWS_NAMED = 10


@dataclass(frozen=True, eq=False)
class ActivityLog:
    """Visits in order, timed in seconds; `codes` index `names`, and no two in a row are equal.

    `faults` has the `row`, `problem` and `action` of each row that could not be taken as written.
    """

    names: list[str]
    codes: Ints
    start: Floats
    end: Floats
    scale: Timescale
    faults: pd.DataFrame


def read_log(source: TableSource) -> ActivityLog:
    """Read `start`, `end` and a label; merge repeats of one situation into one visit."""
    rows = read_intervals(
        source,
        ["label"],
        optional=["participant", "signal"],
        aliases={"label": LABEL_HEADERS},
        allow_reversed=True,
        name="the log",
    )
    where, scale = rows.attrs["source"], rows.attrs["timescale"]
    is_datetime, unit_s = scale.is_datetime, scale.unit_s
    _require_one_timeline(rows, where, is_datetime)
    if len(rows) and not is_datetime:
        hint = " If they count from 1970, give --time-zone." * bool(rows["start"].min() > 1e9)
        warn(f"{where}: its times are no date-times, so the time of day is not used.{hint}")
    rows["label"] = one_spelling(rows["label"], where)
    rows, faults = _set_faults_apart(rows)
    for (problem, action), found in faults.groupby(["problem", "action"])["row"]:
        named = ", ".join(map(str, found[:_ROWS_NAMED])) + (", ..." * (len(found) > _ROWS_NAMED))
        warn(f"{where}: {problem} in {counted(len(found), 'row')} ({named}); {action}.")
    names, codes = np.unique(rows["label"].to_numpy(dtype=str), return_inverse=True)
    first = np.flatnonzero(np.diff(codes, prepend=-1))
    if not FEWEST_VISITS <= len(first) <= MAX_VISITS or len(names) > MAX_NAMES:
        raise InputError(
            f"{where}: there are {counted(len(first), 'visit')} to {len(names)} situations. A "
            f"forecast takes {FEWEST_VISITS} to {MAX_VISITS:,} visits to at most {MAX_NAMES}."
        )
    start = rows["start"].to_numpy()[first] * unit_s
    end = np.maximum.reduceat(rows["end"].to_numpy(), first) * unit_s
    return ActivityLog(names.tolist(), codes[first], start, end, scale, faults)


def _require_one_timeline(rows: pd.DataFrame, where: str, is_datetime: bool) -> None:
    people = [name for name in rows["participant"].unique() if name]
    if len(people) > 1:
        raise InputError(
            f"{where}: it holds the participants {listed(people, 3)}. Give one person's log."
        )
    spans = rows.groupby("signal").agg({"start": "min", "end": "max"}).sort_values("start")
    if not is_datetime and (spans["start"] < spans["end"].shift()).any():
        raise InputError(
            f"{where}: the signals {listed(spans.index, 3)} each have their own clock, so their "
            "order is unknown. Give one signal's log, or use date-times."
        )


def _set_faults_apart(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    reversed_ = rows["end"] < rows["start"]
    usable = rows[~reversed_]
    ordered = usable.sort_values("start", kind="stable")
    # A log may run either way in time; only the rows that go against its direction are odd.
    steps = usable["start"].diff()
    astray = steps * (1 if (steps > 0).sum() >= (steps < 0).sum() else -1) < 0
    overlaps = ordered["start"] < ordered["end"].shift()
    kinds = [
        (rows["row"][reversed_], "the end is before the start", "left out"),
        (usable["row"][astray], "the start is out of order", "sorted by start"),
        (ordered["row"][overlaps], "the start is before the previous end", "kept"),
    ]
    faults = pd.concat(
        pd.DataFrame({"row": found, "problem": problem, "action": action})
        for found, problem, action in kinds
    )
    return ordered, faults.sort_values("row", kind="stable").reset_index(drop=True)
