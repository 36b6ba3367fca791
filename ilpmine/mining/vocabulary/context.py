"""Where a segment stands: its subtask, its neighbours and changes of task."""

import numpy as np
import pandas as pd

from ilpmine.core.types import Ints
from ilpmine.logic.problem import Coded
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.vocabulary.family import Family
from ilpmine.rules.facts import Facts, coded


def _facts(measured: MeasuredSegments, _: FittedBins, rows: Ints) -> Facts:
    segments, names = measured.segments.iloc[rows], measured.names
    session = pd.factorize(segments["session"])[0]
    followed = np.flatnonzero(session[1:] == session[:-1])
    tasks = segments.get("task", pd.Series("", index=segments.index)).fillna("")
    has_task = (tasks != "").to_numpy()
    return {
        "current_subtask": [Coded(rows, names), coded(segments["subtask"])],
        "next_segment": [Coded(rows[followed], names), Coded(rows[followed + 1], names)],
        "task": [Coded(rows[has_task], names), coded(tasks[has_task])],
    }


SUBTASKS = Family(
    "subtasks.pl",
    "context",
    "the current and neighbouring subtasks",
    applies=lambda *_: True,
    facts=_facts,
    place=1,
)
TASK_SWITCHES = Family("task_switches.pl", "context", "task switches", needs="task", place=2)
