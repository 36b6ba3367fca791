"""A study's segments as signals and measures, and what training fits to them. No label is here."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pydantic import JsonValue

from ilpmine.core.bins import Bins
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.rules.shapes import ShapeBins
from ilpmine.rules.signals import WindowedSignal

GRADES = ("lowest", "low", "middle", "high", "highest")


@dataclass(frozen=True, eq=False)
class MeasuredSegments:
    """Row `i` of each field is segment `i` of the study, which Prolog knows as `names[i]`.

    `derived` holds what each family of predicates worked out for itself, by its file.
    `recordings` are for deriving and for placing matches, and stay in this process.
    """

    recipe: Recipe
    segments: pd.DataFrame
    names: list[str]
    signals: dict[str, WindowedSignal]
    measures: pd.DataFrame
    recordings: dict[str, Recording]
    derived: dict[str, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"recordings": {}}


@dataclass(frozen=True)
class FittedBins:
    """What turns numbers into symbols: shapes by signal, measures by column, families by file."""

    shapes: dict[str, ShapeBins]
    measures: dict[str, Bins]
    families: dict[str, JsonValue] = field(default_factory=dict)
