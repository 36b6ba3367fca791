"""Find a folder's situations, or a signal's changes, with few labels or none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.activation import SituationChanges, changes_in
from ilpmine.situations.clustering import DEFAULT_CLUSTERS, FEWEST_WINDOWS, cluster_model
from ilpmine.situations.labelling import Labelling, label_folder
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.one_shot import spread_model
from ilpmine.situations.stream import Duration, FrameLayout, to_stream
from ilpmine.situations.training import TrainingPlan
from ilpmine.situations.training_windows import POOL_WINDOWS, gather_pool, sampled_examples


@dataclass(frozen=True, eq=False)
class Clustering:
    """A folder's labelling by its own clusters, and the model that made it.

    After one-shot labelling, `clusters` says which label each cluster took; otherwise it is None.
    """

    model: SituationModel
    labelling: Labelling
    clusters: pd.DataFrame | None

    def to_json(self) -> dict[str, Any]:
        """The labelling and the clusters as plain values."""
        table = (
            self.model.summary()[["label", "windows"]] if self.clusters is None else self.clusters
        )
        head = {"one_shot": self.clusters is not None, "clusters": table.to_dict("records")}
        return head | self.labelling.to_json()


def cluster_folder(
    folder: LabelledFolder, plan: TrainingPlan, n_clusters: int | None, seed: int, jobs: int | None
) -> Clustering:
    """Label a folder by its own clusters, to which any labels spread."""
    pool, clusters = gather_pool(folder, plan.layout, jobs), None
    if folder.labels.empty:
        model = cluster_model(pool, plan.layout, n_clusters or DEFAULT_CLUSTERS, seed)
    else:
        model, clusters = spread_model(folder, pool, plan, n_clusters, seed, jobs)
    if model is None:
        raise InputError(f"{folder.name}: all windows are alike, so there is nothing to cluster.")
    return Clustering(model, label_folder(model, folder, jobs), clusters)


def own_clusters(folder: LabelledFolder, seed: int, jobs: int | None) -> SituationModel | None:
    """A model of the folder's clusters; None if it has too few windows, or all are alike."""
    layout = FrameLayout.for_signal(folder.first)
    pool = gather_pool(folder, layout, jobs)
    is_enough = len(pool) >= FEWEST_WINDOWS
    return cluster_model(pool, layout, DEFAULT_CLUSTERS, seed) if is_enough else None


def situation_changes(
    signal: Signal, model: SituationModel | None, window: Duration | None, seed: int
) -> SituationChanges:
    """The changes that `model` sees, or else the signal's own clusters."""
    layout = model.layout if model else FrameLayout.for_signal(signal, window)
    stream = to_stream(signal, layout)
    if model is None:
        pool = sampled_examples(stream, signal.name, POOL_WINDOWS)
        model = cluster_model(pool, layout, DEFAULT_CLUSTERS, seed)
    if model is None:
        nowhere, flat = np.empty(0, dtype=np.int64), np.zeros(len(signal.time))
        return SituationChanges(nowhere, flat, layout.window / signal.time_unit_s)
    return changes_in(model, signal, stream)
