"""The figures of a held-out evaluation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import FEWEST_GROUPS, Estimate, share_bootstrap
from ilpmine.evidence.metrics import auc, roc_curve
from ilpmine.situations.held_out import ALL_SENSORS, CHANGE_METHODS, METHODS, HeldOutTime

# Accuracies are skewed: a small study often lacks the person on whom the model does badly.
_TRIALS_A_PERSON = 15


@dataclass(frozen=True, eq=False)
class SituationEvaluation:
    """Held-out recognition and change detection. Every share is a share of labelled time."""

    name: str
    map_source: str
    held_out: HeldOutTime

    def _decisions(self, method: str, group: str = ALL_SENSORS) -> pd.DataFrame:
        table = self.held_out.decisions
        return table[(table["method"] == method) & (table["group"] == group)]

    @property
    def groups(self) -> list[str]:
        """The sensor groups, ending with all sensors together."""
        return list(self.held_out.decisions["group"].unique())

    def confusion(self, method: str = "map", group: str = ALL_SENSORS) -> pd.DataFrame:
        """Seconds by true situation (rows) and given situation (columns)."""
        names = sorted(self.held_out.decisions["truth"].unique())
        seconds = self._decisions(method, group).groupby(["truth", "predicted"])["seconds"].sum()
        return seconds.unstack(fill_value=0.0).reindex(index=names, columns=names, fill_value=0.0)

    def accuracy(self, method: str = "map", group: str = ALL_SENSORS) -> float:
        """The share of the time that is labelled correctly."""
        seconds = self.confusion(method, group).to_numpy()
        return float(np.trace(seconds) / seconds.sum())

    @cached_property
    def acceptance(self) -> pd.DataFrame:
        """The paper's table: correct acceptance and rejection by situation and sensor group."""
        tables = []
        for group in self.groups:
            seconds = self.confusion("map", group).sum(axis=1)
            table = pd.DataFrame({"group": group, "seconds": seconds.round(3)})
            for suffix, method in (("", "threshold"), ("_with_map", "map")):
                accepted = self.confusion(method, group)
                wrongly = accepted.sum() - np.diag(accepted)
                table[f"acceptance{suffix}"] = np.diag(accepted) / seconds
                table[f"rejection{suffix}"] = 1 - wrongly / (seconds.sum() - seconds)
            tables.append(table)
        return pd.concat(tables).rename_axis("label").reset_index()

    @cached_property
    def participants(self) -> pd.DataFrame:
        """One row a participant: labelled `seconds`, and `accuracy` with the map."""
        table = self._decisions("map")
        right = table["seconds"].where(table["truth"] == table["predicted"], 0.0)
        seconds, right = (
            each.groupby(table["participant"]).sum() for each in (table["seconds"], right)
        )
        return pd.DataFrame(
            {"seconds": seconds.round(3), "accuracy": right / seconds}
        ).reset_index()

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """A 95% interval for the accuracy, by resampling participants; None with too few."""
        seconds, accuracy = self.participants[["seconds", "accuracy"]].to_numpy().T
        found = accuracy_with_interval(accuracy, seconds)
        return None if np.isnan(found.low) else (found.low, found.high)

    @property
    def why_no_interval(self) -> str:
        """Why `interval` is None, or else nothing."""
        return "" if self.interval else f"an interval takes {FEWEST_GROUPS} participants"

    @cached_property
    def change_auc(self) -> dict[str, float]:
        """The area under each change detector's ROC; NaN if no two labels meet."""
        trials = self.held_out.changes
        return {method: auc(trials["is_change"], trials[method]) for method in CHANGE_METHODS}

    def change_roc(self, method: str) -> tuple[Floats, Floats]:
        """False and correct acceptance of one change detector at every threshold."""
        return roc_curve(self.held_out.changes["is_change"], self.held_out.changes[method])

    def to_json(self) -> dict[str, Any]:
        """Every figure as plain values."""
        return {
            "left_out": self.held_out.unit,
            "folds": self.held_out.folds,
            "map": self.map_source,
            "accuracy": self.accuracy(),
            "accuracy_interval": self.interval,
            "accuracy_by_group": {
                group: {method: self.accuracy(method, group) for method in METHODS}
                for group in self.groups
            },
            "situations": self.acceptance.to_dict("records"),
            "participants": self.participants.to_dict("records"),
            "confusion_seconds": self.confusion().round(3).to_dict("index"),
            "changes": {
                "count": int(self.held_out.changes["is_change"].sum()),
                "auc": self.change_auc,
            },
        }


def accuracy_with_interval(accuracy: Floats, seconds: Floats) -> Estimate:
    """Pool each participant's accuracy by their labelled time."""
    return share_bootstrap(
        lambda times: np.average(accuracy, weights=seconds * times),
        range(len(seconds)),
        _TRIALS_A_PERSON * len(seconds),
    )
