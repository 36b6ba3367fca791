"""The map: which situation may follow which, and how long each tends to last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats

USUAL_STAY_WINDOWS = 10.0
# Across a longer unlabelled gap, anything may have happened in between.
_NEIGHBOUR_GAP_WINDOWS = 10


@dataclass(frozen=True, eq=False)
class SituationMap:
    """`moves[i, j]` is the chance that `j` follows `i`; `stays` are mean visits in windows.

    `source` is "given", "learned" or "free", in which any situation may follow any other.
    """

    moves: Floats
    stays: Floats
    source: str

    @classmethod
    def free(cls, stays: Floats) -> Self:
        """The map that forbids and prefers nothing."""
        return cls(_normalised(1 - np.eye(len(stays))), stays, "free")

    @classmethod
    def given(cls, edges: pd.DataFrame, names: Sequence[str], stays: Floats) -> Self:
        """Allow only the listed moves (`from`, `to`, `weight`) among `names`."""
        return cls(_normalised(_tally(edges, names)), stays, "given")

    @classmethod
    def learned(
        cls, labels: pd.DataFrame, names: Sequence[str], stays: Floats, window: float
    ) -> Self:
        """Count the moves between neighbouring labels.

        A move that was never seen stays possible. Unseen moves share the chance of a novelty,
        which is how often the situation's next was one (Witten and Bell), so a few labels
        constrain little and many constrain much.
        """
        ordered = labels.sort_values(["signal", "start"])
        following = ordered.groupby("signal")[["start", "label"]].shift(-1)
        near = following["start"] - ordered["end"] <= _NEIGHBOUR_GAP_WINDOWS * window
        edges = pd.DataFrame({"from": ordered["label"], "to": following["label"], "weight": 1.0})
        counts = _tally(edges[near], names)
        novelties = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
        return cls(_normalised(counts + novelties * cls.free(stays).moves), stays, "learned")

    def log_weights(self, steps_per_window: int) -> tuple[Floats, Floats]:
        """The log probability of staying for a step, and of each move."""
        leaving = 1 / np.maximum(self.stays, 2)
        with np.errstate(divide="ignore"):
            return np.log1p(-leaving) / steps_per_window, np.log(leaving[:, None] * self.moves)


def map_for(
    labels: pd.DataFrame, edges: pd.DataFrame | None, names: Sequence[str], window: float
) -> SituationMap:
    """The map that `edges` gives, or else the one that `labels` shows."""
    durations = (labels["end"] - labels["start"]).groupby(labels["label"]).mean() / window
    stays = durations.reindex(names).fillna(USUAL_STAY_WINDOWS).to_numpy()
    if edges is None:
        return SituationMap.learned(labels, names, stays, window)
    return SituationMap.given(edges, names, stays)


def _tally(edges: pd.DataFrame, names: Sequence[str]) -> Floats:
    """Summed weights between known situations; a path through unknown ones counts as a move."""
    everyone = pd.Index(dict.fromkeys([*names, *edges["from"], *edges["to"]]))
    weights = np.zeros((len(everyone), len(everyone)))
    cells = everyone.get_indexer(edges["from"]), everyone.get_indexer(edges["to"])
    np.add.at(weights, cells, edges["weight"].to_numpy(dtype=float))
    for unknown in range(len(everyone) - 1, len(names) - 1, -1):
        onward = _normalised(weights[unknown : unknown + 1, :unknown])
        weights = weights[:unknown, :unknown] + weights[:unknown, unknown:] @ onward
    np.fill_diagonal(weights, 0)
    return weights


def _normalised(weights: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights, totals, out=np.zeros_like(weights), where=totals > 0)
