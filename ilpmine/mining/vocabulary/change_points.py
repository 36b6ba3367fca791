"""Shifts of a signal's level within a segment."""

import numpy as np

from ilpmine.changes.batch import level_shifts
from ilpmine.core.types import Ints
from ilpmine.io.study.records import Study
from ilpmine.logic.problem import Coded
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.vocabulary.family import Family
from ilpmine.rules.facts import Facts

_FILE = "change_points.pl"


def _find(_: Study, measured: MeasuredSegments) -> Ints:
    """A row is a segment, a signal, 1 for a rise, and the third of the segment that it is in."""
    found = []
    for number, signal in enumerate(measured.signals.values()):
        shifts = level_shifts(signal.values, signal.windows)
        home = signal.windows[shifts.segment]
        third = 3 * (shifts.row - home.start) // home.lengths
        which = np.full(len(third), number)
        found.append(np.column_stack([shifts.segment, which, shifts.after > shifts.before, third]))
    return np.unique(np.vstack(found), axis=0)


def _facts(measured: MeasuredSegments, _: FittedBins, rows: Ints) -> Facts:
    every = measured.derived[_FILE]
    found = every[np.isin(every[:, 0], rows)]
    names = measured.names, measured.recipe.signals, ("down", "up"), ("early", "midway", "late")
    return {"change_point": [Coded(*column) for column in zip(found.T, names, strict=True)]}


CHANGE_POINTS = Family(
    _FILE, "movement", "change points in the signal", derive=_find, facts=_facts, place=4
)
