"""Find a folder's situations, or a signal's changes, with few labels or none."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed
from ilpmine.core.types import Ints
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.activation import SituationChanges, changes_in
from ilpmine.situations.clustering import (
    CLUSTERS_PER_SITUATION,
    DEFAULT_CLUSTERS,
    FEWEST_WINDOWS,
    cluster_model,
    cluster_windows,
)
from ilpmine.situations.fitting import fit_hmm
from ilpmine.situations.labelling import Labelling, label_folder, label_stream
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import Duration, FrameLayout, to_stream
from ilpmine.situations.training import TrainingPlan, train_model
from ilpmine.situations.training_windows import (
    POOL_WINDOWS,
    TrainingWindows,
    gather_labelled,
    gather_pool,
    labelled_examples,
    sampled_examples,
)

_AGREEMENT = 0.75
_ROUNDS = 2
_SETTLED_WINDOWS = 6000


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
        model, clusters = _spread_model(folder, pool, plan, n_clusters, seed, jobs)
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


def _spread_model(
    folder: LabelledFolder,
    pool: TrainingWindows,
    plan: TrainingPlan,
    n_clusters: int | None,
    seed: int,
    jobs: int | None,
) -> tuple[SituationModel, pd.DataFrame]:
    """One-shot labelling: a few labels spread to their clusters, and the map settles the rest.

    Returns the model, and one row a cluster: its `windows`, `labelled` windows and `label`.
    """
    seeds = gather_labelled(folder, plan.layout, jobs)
    if unlabelled := plan.unlabelled(seeds):
        warn(f"Only the map says where {listed(unlabelled)} lies. Check it, or label some of it.")
    wanted = CLUSTERS_PER_SITUATION * (len(set(seeds.label)) + len(unlabelled))
    both = np.concatenate([seeds.windows, pool.windows])
    assigned = cluster_windows(both, n_clusters or wanted, seed)
    clusters = _claim_clusters(assigned, seeds.label)
    spread = pool.labelled(clusters["label"].to_numpy(dtype=str)[assigned[len(seeds) :]])
    examples = TrainingWindows.join([seeds, spread[spread.label != ""]])
    model = _first_model(examples, pool, unlabelled, folder.labels, plan)
    for _ in range(_ROUNDS):
        settle = partial(_settled_examples, model, _SETTLED_WINDOWS / len(folder.sources))
        settled = TrainingWindows.join(folder.each(settle, "Spreading labels", jobs))
        lost = ~np.isin(seeds.label, settled.label)
        model = train_model(TrainingWindows.join([seeds[lost], settled]), folder.labels, plan)
    return model, clusters


def _claim_clusters(assigned: Ints, seed_labels: np.ndarray) -> pd.DataFrame:
    """A cluster takes a label if its labelled windows agree; the others are left to the map."""
    votes = pd.crosstab(assigned[: len(seed_labels)], seed_labels)
    votes = votes.reindex(range(assigned.max() + 1), fill_value=0)
    labelled = votes.sum(axis=1)
    agreed = (labelled > 0) & (votes.max(axis=1) >= _AGREEMENT * labelled)
    return pd.DataFrame(
        {
            "cluster": votes.index + 1,
            "windows": np.bincount(assigned),
            "labelled": labelled.to_numpy(),
            "label": np.where(agreed, votes.idxmax(axis=1), ""),
        }
    )


def _first_model(
    examples: TrainingWindows,
    pool: TrainingWindows,
    unlabelled: list[str],
    labels: pd.DataFrame,
    plan: TrainingPlan,
) -> SituationModel:
    """A situation without labels starts as one broad Gaussian over everything.

    It then wins where no labelled situation fits, and the map says which of them it is.
    """
    some = pool[np.arange(0, len(pool), len(pool) // 100 + 1)]
    stand_ins = [some.labelled(np.full(len(some), name)) for name in unlabelled]
    model = train_model(TrainingWindows.join([examples, *stand_ins]), labels, plan)
    if not unlabelled:
        return model
    broad = fit_hmm(model.scaler(pool.windows), 1)
    situations = [replace(s, hmm=broad) if s.name in unlabelled else s for s in model.situations]
    return replace(model, situations=situations)


def _settled_examples(
    model: SituationModel, at_most: float, signal: Signal, labels: pd.DataFrame
) -> TrainingWindows:
    """Windows of the signal as the model now labels it, evenly over the situations."""
    stream = to_stream(signal, model.layout)
    segments = label_stream(model, stream, labels).assign(
        signal=signal.name, participant=signal.name
    )
    # A segment's ends are its least certain part, and learning from them moves them further.
    window = model.layout.window
    margin = ((segments["end"] - segments["start"] - window) / 4).clip(0, window / 2)
    cores = segments.assign(
        start=segments["start"] + margin, end=segments["end"] - margin, share=1.0
    )
    examples, _ = labelled_examples(stream, cores)
    by_label = pd.Series(examples.label).groupby(examples.label)
    stride = np.ceil(by_label.transform("size") * len(model.names) / at_most)
    return examples[(by_label.cumcount() % stride == 0).to_numpy()]
