"""Where errors fall: by subtask, at task switches, and outside every movement rule."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.design import Design, ListedCoverage, codes
from ilpmine.evidence.effects import effect_size
from ilpmine.evidence.intervals import Estimate, grouped_rate
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import SwapTest
from ilpmine.evidence.stated import stated_p_values
from ilpmine.evidence.swaps import Groups, Swaps
from ilpmine.evidence.terms import LENGTH, SUBTASK


@dataclass(frozen=True)
class RateRow:
    """An error rate. `p` tests whether it is raised, allowing for the table's other rows."""

    name: str
    segments: int
    errors: int
    rate: Estimate
    p: float | None = None


@dataclass(frozen=True)
class ErrorContext:
    """Error rates by subtask and at switches, tested by shuffling labels within participants.

    `p_switch` is two-sided, and `switch_note` says why there is none. `switch_odds_ratio` is within
    participants, and `switch_adjusted` also allows for length and subtask. In `uncovered`,
    `segments` counts all errors and `errors` those that no movement rule covers. `tracking` has the
    worse-tracked segments and the rest; its p-value allows for length and subtask.
    """

    subtasks: list[RateRow]
    p_subtasks: float | None
    switches: list[RateRow]
    switch_odds_ratio: Estimate | None
    p_switch: float | None
    switch_note: str | None
    uncovered: RateRow
    switch_adjusted: Estimate | None = None
    tracking: list[RateRow] = field(default_factory=list)


def error_context(
    segments: pd.DataFrame, design: Design, covered: Bools, permutations: int = 999, seed: int = 0
) -> ErrorContext:
    """Tabulate the coded segments. Uncoded ones still count as the segment before a switch.

    `segments` must be in order within each session; `covered` marks those that a movement rule
    covers.
    """
    coded = segments["micro_error"].notna().to_numpy()
    design, labels = design.take(coded), (segments["micro_error"] == 1).to_numpy()[coded]
    person, null = design.person, Null.of(design, labels).only(LENGTH, SUBTASK)
    names = pd.unique(design.subtask).tolist()
    subtasks = _rate_table(names, codes(design.subtask), labels, person, permutations, seed)
    switch = _after_switch(segments)[coded]
    switches, plain, adjusted, note = [], None, None, None
    if "task" not in segments:
        note = "Task switches were not tested: subtasks.csv has no task column."
    elif not switch.any():
        note = "Task switches were not tested: no coded segment follows a change of task."
    else:
        kind = np.where(switch, 0, 1)
        switches = _rate_table(
            ["after a switch", "other"], kind, labels, person, permutations, seed
        )
        plain, adjusted = (effect_size(switch, each).odds_ratio for each in (null.only(), null))
    return ErrorContext(
        subtasks=subtasks,
        p_subtasks=_least_p(subtasks),
        switches=switches,
        switch_odds_ratio=plain,
        p_switch=_least_p(switches),
        switch_note=note,
        uncovered=_row("no movement rule", ~covered[coded][labels], person[labels], None),
        switch_adjusted=adjusted,
        tracking=_tracking_table(null, permutations, seed),
    )


def _tracking_table(null: Null, permutations: int, seed: int) -> list[RateRow]:
    """Set the segments with faults in tracking, or the worse half of them all, against the rest."""
    tracking, labels, person = null.design.tracking, null.labels, null.design.person
    if tracking is None:
        return []
    trouble = pd.DataFrame(tracking).rank(method="min").sum(axis=1).to_numpy()
    if not (worse := trouble > np.median(trouble)).any():
        worse = trouble > trouble.min()
    if not worse.any():
        return []
    [p] = stated_p_values(worse[None], null, permutations, seed)
    return [
        _row("worse tracked", labels[worse], person[worse], p),
        _row("other", labels[~worse], person[~worse], None),
    ]


def _after_switch(segments: pd.DataFrame) -> Bools:
    if "task" not in segments:
        return np.zeros(len(segments), dtype=bool)
    task = segments["task"].mask(segments["task"] == "")
    before = task.groupby(segments["session"].to_numpy()).shift()
    return (task.notna() & before.notna() & (task != before)).to_numpy(dtype=bool)


def _rate_table(
    names: list[str], kind: Ints, labels: Bools, person: Ints, permutations: int, seed: int
) -> list[RateRow]:
    order = np.argsort(kind, kind="stable").astype(np.int32)
    indptr = np.searchsorted(kind[order], np.arange(len(names) + 1))
    swaps = Swaps(Groups.find(person, labels))
    test = SwapTest(ListedCoverage(indptr, order, len(kind)), swaps, permutations, (seed, 2))
    test.null_maxima()
    return [
        _row(name, labels[rows], person[rows], test.p_value(k) if permutations else None)
        for k, (name, rows) in enumerate(zip(names, np.split(order, indptr[1:-1]), strict=True))
    ]


def _row(name: str, hits: Bools, person: Ints, p: float | None) -> RateRow:
    return RateRow(name, len(hits), int(hits.sum()), grouped_rate(hits, person), p)


def _least_p(rows: list[RateRow]) -> float | None:
    return min((row.p for row in rows if row.p is not None), default=None)
