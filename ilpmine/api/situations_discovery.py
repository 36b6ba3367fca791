"""Find situations and their changes with few labels or none, and forecast the next."""

from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.api.situations_recognition import ModelSource, as_model, labelling_of
from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.problems import listed
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.store.output import (
    FORMAT_VERSION,
    check_output_folder,
    output_folder,
    write_csv,
    write_json,
)
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.activation import SituationChanges, changes_in
from ilpmine.situations.activity_log import read_log
from ilpmine.situations.clustering import DEFAULT_CLUSTERS, cluster_model
from ilpmine.situations.examples import sampled_examples
from ilpmine.situations.folder import FolderSource, SignalFolder, open_folder
from ilpmine.situations.forecasting import Forecast, forecast_log
from ilpmine.situations.gathering import POOL_WINDOWS, gather_labelled, gather_pool
from ilpmine.situations.model import SituationModel
from ilpmine.situations.options import Duration, layout_for, recipe_for
from ilpmine.situations.results import Clustering
from ilpmine.situations.spreading import spread_model, unlabelled_situations
from ilpmine.situations.stream import to_stream
from ilpmine.situations.training import DEFAULT_STATES, MAX_SITUATIONS, Recipe

CLUSTERING_KIND = "clustering"


def cluster(
    folder: FolderSource,
    labels: TableSource | None = None,
    *,
    clusters: int | None = None,
    map: TableSource | None = None,
    ignore_labels: bool = False,
    window: Duration | None = None,
    out: Path | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Clustering:
    """Cluster the signals with HMMs as centroids, and spread whatever labels there are.

    Args:
        folder: The signals.
        labels: A few labelled intervals, in place of the folder's `labels.csv`.
        clusters: How many to look for: three a situation, or twelve without labels.
        map: Allowed moves, as for `train`. It may name situations that have no label.
        ignore_labels: Report the clusters themselves although there are labels.
        window: As for `train`.
        out: A folder for `segments.csv`, `model.json` and `clusters.json`.
        seed: Seeds the first clusters.
        jobs: Processes that work on files; -1 is every core.
    """
    if clusters is not None and not 2 <= clusters <= MAX_SITUATIONS:
        raise InputError(f"clusters is {clusters}. Give a number from 2 to {MAX_SITUATIONS}.")
    if out is not None:
        check_output_folder(Path(out), CLUSTERING_KIND)
    data = open_folder(folder, labels, require_labels=False, ignore_labels=ignore_labels)
    if data.labels.empty and map is not None:
        raise InputError("A map needs labels to start from. Label two situations, or drop the map.")
    recipe = recipe_for(data, map, window, DEFAULT_STATES)
    model, table = _discover(data, recipe, clusters, seed, jobs)
    result = Clustering(model, labelling_of(model, data, jobs), table)
    if out is not None:
        with output_folder(Path(out), CLUSTERING_KIND) as staging:
            model.save(staging / "model.json")
            write_csv(result.labelling.segments, staging / "segments.csv")
            stored = {key: value for key, value in result.to_json().items() if key != "segments"}
            write_json({"format_version": FORMAT_VERSION} | stored, staging / "clusters.json")
    return result


def _discover(
    data: SignalFolder, recipe: Recipe, clusters: int | None, seed: int, jobs: int | None
) -> tuple[SituationModel, pd.DataFrame | None]:
    pool = gather_pool(data, recipe.layout, jobs)
    if data.labels.empty:
        model = cluster_model(pool, recipe.layout, clusters or DEFAULT_CLUSTERS, seed)
        if model is None:
            raise InputError(f"{data.name}: all windows are alike, so there is nothing to cluster.")
        return model, None
    seeds = gather_labelled(data, recipe.layout, jobs)
    if unlabelled := unlabelled_situations(recipe, seeds):
        warn(f"Only the map says where {listed(unlabelled)} lies. Check it, or label some of it.")
    return spread_model(data, seeds, pool, recipe, clusters, seed, jobs)


def generalized_changes(
    signal: SignalSource | Signal,
    model: ModelSource | None = None,
    *,
    window: Duration | None = None,
    seed: int = 0,
) -> SituationChanges:
    """Find where the mix of models that explain a signal changes.

    Args:
        signal: A file, DataFrame, Series or array.
        model: A model or its path. By default the signal's own clusters are the models.
        window: As for `train`; a model has its own.
        seed: Seeds the first clusters.
    """
    if model is not None and window is not None:
        raise InputError("A model has its own window. Give a model or a window, not both.")
    data = read_signal(signal)
    trained = None if model is None else as_model(model)
    layout = trained.layout if trained else layout_for(data, window)
    stream = to_stream(data, layout)
    if trained is None:
        pool = sampled_examples(stream, data.name, POOL_WINDOWS)
        trained = cluster_model(pool, layout, DEFAULT_CLUSTERS, seed)
    if trained is None:
        nowhere = np.empty(0, dtype=np.int64)
        return SituationChanges(nowhere, np.zeros(len(data.time)), layout.window / data.time_unit_s)
    return changes_in(trained, data, stream)


def forecast(log: TableSource, *, warm_up: Duration | None = None, seed: int = 0) -> Forecast:
    """Forecast the next situation and its start, and score such forecasts forward in time.

    Args:
        log: One person's `start`, `end` and `label` (or `activity`), as a file or DataFrame.
        warm_up: How much of the log is only learned from: a week, or half of a shorter log.
        seed: Seeds the trees.
    """
    visits = read_log(log)
    unit_s = visits.time_unit_s
    if warm_up is None:
        return forecast_log(visits, None, seed)
    return forecast_log(visits, parse_duration(warm_up, "warm-up", unit_s=unit_s) * unit_s, seed)
