"""Where errors fall: by subtask, at task switches, and outside every movement rule."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.design import Design, ListedCoverage, codes
from ilpmine.evidence.effects import effect_size
from ilpmine.evidence.intervals import Estimate, grouped_rate
from ilpmine.evidence.permutation import SwapTest
from ilpmine.evidence.swaps import Groups, Swaps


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

    `p_switch` is two-sided, and `switch_note` says why there is none. In `uncovered`, `segments`
    counts all errors and `errors` those that no movement rule covers.
    """

    subtasks: list[RateRow]
    p_subtasks: float | None
    switches: list[RateRow]
    switch_odds_ratio: Estimate | None
    p_switch: float | None
    switch_note: str | None
    uncovered: RateRow


def error_context(
    segments: pd.DataFrame, covered: Bools, permutations: int = 999, seed: int = 0
) -> ErrorContext:
    """Tabulate the coded segments. Uncoded ones still count as the segment before a switch.

    `segments` must be in order within each session; `covered` marks those that a movement rule
    covers.
    """
    coded = segments["micro_error"].notna().to_numpy()
    design = Design.from_segments(segments).take(coded)
    labels = (segments["micro_error"] == 1).to_numpy()[coded]
    person = design.person
    names = pd.unique(design.subtask).tolist()
    subtasks = _rate_table(names, codes(design.subtask), labels, person, permutations, seed)
    switch = _after_switch(segments)[coded]
    switches, odds_ratio, note = [], None, None
    if "task" not in segments:
        note = "Task switches were not tested: subtasks.csv has no task column."
    elif not switch.any():
        note = "Task switches were not tested: no coded segment follows a change of task."
    else:
        kind = np.where(switch, 0, 1)
        switches = _rate_table(
            ["after a switch", "other"], kind, labels, person, permutations, seed
        )
        odds_ratio = effect_size(switch, labels, design, adjusted=False).odds_ratio
    uncovered = _row("no movement rule", ~covered[coded][labels], person[labels], None)
    return ErrorContext(
        subtasks, _least_p(subtasks), switches, odds_ratio, _least_p(switches), note, uncovered
    )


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
