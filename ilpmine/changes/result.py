"""What a search for changes found in one signal."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.changes.accuracy import Accuracy
from ilpmine.changes.detect import Change
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.io.store.output import FORMAT_VERSION

FIELDS = (
    *("index", "time", "kind", "column", "strength"),
    *("mean_before", "mean_after", "sd_before", "sd_after"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The changes of a signal.

    Attributes:
        signal: What was searched.
        method: "auto", "knn", "sst", "symbols" or "situations".
        window: The window that was used, in rows.
        changes: In order of row.
        score: One value a row, for every method but "auto".
        annotations: Each annotator's rows, if any were given.
        accuracy: Agreement with the annotations.
    """

    signal: Signal
    method: str
    window: int
    changes: list[Change]
    score: Floats | None = None
    annotations: dict[str, list[int]] = field(default_factory=dict)
    accuracy: Accuracy | None = None

    @property
    def indices(self) -> list[int]:
        """The 0-based rows that start a new regime."""
        return [change.index for change in self.changes]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The `FIELDS` of each change. Means and deviations are of its column's two regimes."""
        signal = self.signal
        edges = np.array([0, *self.indices, len(signal.time)])
        regimes = Windows(edges[:-1], edges[1:]).statistics(signal.values, ["mean", "std"])
        records = []
        for i, change in enumerate(self.changes):
            means, spreads = regimes["mean"][i : i + 2], regimes["std"][i : i + 2]
            column = _most_changed(means, spreads) if change.column is None else change.column
            values = (
                *(change.index, signal.time_label(signal.time[change.index]), change.kind),
                *(signal.columns[column], change.strength),
                *means[:, column].tolist(),
                *spreads[:, column].tolist(),
            )
            records.append(dict(zip(FIELDS, values, strict=True)))
        return records

    def to_frame(self) -> pd.DataFrame:
        """Return one row a change."""
        return pd.DataFrame(self.records, columns=list(FIELDS))

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "signal": self.signal.name,
            "rows": len(self.signal.time),
            "columns": self.signal.columns,
            "method": self.method,
            "window_rows": self.window,
            "changes": self.records,
            **(asdict(self.accuracy) if self.accuracy else {}),
        }

    def __repr__(self) -> str:
        return f"<{len(self.changes)} changes in {self.signal.name!r}, by method {self.method}>"


def _most_changed(means: Floats, spreads: Floats) -> int:
    """Return the column whose mean and spread differ most between two regimes."""
    distance = np.hypot(means[1] - means[0], spreads[1] - spreads[0])
    return int(np.nan_to_num(distance / (spreads.sum(axis=0) + 1e-9 * distance + 1e-300)).argmax())
