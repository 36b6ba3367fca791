"""Recognise, discover and forecast situations in wearable streams.

A folder is `signals/NAME.csv` with `labels.csv`. Wherever one is asked for, a mapping from names
to DataFrames will do, or one signal, with `labels` as another DataFrame.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.signals.folder import FolderSource
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.store.output import (
    check_output_file,
    check_output_folder,
    output_file,
    output_folder,
    write_csv,
)
from ilpmine.io.store.ownership import PAGE_MARKS, FileKind
from ilpmine.io.store.records import RecordKind
from ilpmine.io.tables.spelling import reads_files
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.activation import SituationChanges
from ilpmine.situations.activity_log import read_log
from ilpmine.situations.discovery import Clustering, cluster_folder, own_clusters, situation_changes
from ilpmine.situations.evaluation import SituationEvaluation
from ilpmine.situations.feature_inputs import MediaSource, Sensors, plan_features
from ilpmine.situations.features import FEATURES_FILE, FeatureSummary, feature_blocks, write_blocks
from ilpmine.situations.forecasting import Forecast, forecast_log
from ilpmine.situations.held_out import hold_out
from ilpmine.situations.labelling import Labelling, label_folder
from ilpmine.situations.labels import open_labelled
from ilpmine.situations.model import MODEL_FILE, SituationModel
from ilpmine.situations.stream import Duration
from ilpmine.situations.training import (
    DEFAULT_STATES,
    MAX_SITUATIONS,
    TrainingPlan,
    train_on_folder,
)

ModelSource = SituationModel | Path | str

CLUSTERING = RecordKind("clustering", "cluster again", named=False)
EVALUATION_KIND = "situation evaluation"
MAX_JOURNAL_MB = 400
_SEGMENTS = FileKind("table of segments", ("signal,start,end,label,score,doubtful",))
_JOURNAL = FileKind("journal", PAGE_MARKS)


@reads_files
def features(
    media: MediaSource,
    sensors: Sensors = (),
    *,
    offsets: Mapping[str, Duration] | None = None,
    start: str | datetime | None = None,
) -> pd.DataFrame:
    """Return the colour moments and auditory features of a recording at 5 Hz.

    Args:
        media: A video or sound file, or several that were recorded at the same time.
        sensors: Signals to join by time: files, or a mapping from names to DataFrames. Their
            numeric times count from the start of the recording.
        offsets: By file name, how much later than its own clock says each file belongs.
        start: When the recording began. With it, times are date-times.
    """
    return pd.concat(
        feature_blocks(plan_features(media, sensors, offsets, start)), ignore_index=True
    )


@reads_files
def write_features(
    media: MediaSource,
    out: Path | str,
    sensors: Sensors = (),
    *,
    offsets: Mapping[str, Duration] | None = None,
    start: str | datetime | None = None,
) -> FeatureSummary:
    """Write what `features` returns to the CSV file `out`, holding only a minute at a time."""
    check_output_file(out, FEATURES_FILE)
    return write_blocks(feature_blocks(plan_features(media, sensors, offsets, start)), Path(out))


@reads_files
def train(
    folder: FolderSource,
    labels: TableSource | None = None,
    *,
    map: TableSource | None = None,
    window: Duration | None = None,
    states: int = DEFAULT_STATES,
    out: Path | str | None = None,
    jobs: int | None = None,
) -> SituationModel:
    """Fit and calibrate an HMM for each labelled situation.

    Args:
        folder: The signals.
        labels: Intervals with `signal`, `participant`, `start`, `end` and `label`, in place of
            the folder's `labels.csv`.
        map: Allowed moves, with `from`, `to` and optionally `weight`. By default the map is
            learned from the labels.
        window: The duration that an HMM sees at once: 2 s, or ten rows of a slower signal.
        states: The most hidden states of one HMM.
        out: Where to save the model.
        jobs: Processes that read files; -1 is every core.
    """
    check_output_file(out, MODEL_FILE)
    data = open_labelled(folder, labels)
    model = train_on_folder(data, TrainingPlan.for_folder(data, map, window, states), jobs)
    if out is not None:
        model.save(out)
    return model


def load_model(path: Path | str) -> SituationModel:
    """Open a model that `train` or `cluster` saved."""
    return SituationModel.load(path)


@reads_files
def label(
    model: ModelSource,
    signals: FolderSource,
    *,
    reject: bool = False,
    out: Path | str | None = None,
    jobs: int | None = None,
) -> Labelling:
    """Label one signal, or a folder of them file by file.

    Args:
        model: A model or its path.
        signals: A file, DataFrame, folder, or mapping from names to signals.
        reject: Call stretches that score under 0.5 `unknown`, and not just count them.
        out: A CSV file for the segments.
        jobs: Processes that label files; -1 is every core.
    """
    trained = _as_model(model)
    check_output_file(out, _SEGMENTS)
    labelling = label_folder(trained, open_labelled(signals, ignore_labels=True), jobs, reject)
    if out is not None:
        with output_file(out, _SEGMENTS) as staging:
            write_csv(labelling.segments, staging)
    return labelling


@reads_files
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
    check_output_folder(out, CLUSTERING.name)
    data = open_labelled(folder, labels, require_labels=False, ignore_labels=ignore_labels)
    if data.labels.empty and map is not None:
        raise InputError("A map needs labels to start from. Label two situations, or drop the map.")
    plan = TrainingPlan.for_folder(data, map, window, DEFAULT_STATES)
    result = cluster_folder(data, plan, clusters, seed, jobs)
    if out is not None:
        with output_folder(out, CLUSTERING.name) as staging:
            result.model.save(staging / "model.json")
            write_csv(result.labelling.segments, staging / "segments.csv")
            stored = {key: value for key, value in result.to_json().items() if key != "segments"}
            CLUSTERING.write(stored, staging / "clusters.json")
    return result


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
    trained = None if model is None else _as_model(model)
    return situation_changes(read_signal(signal), trained, window, seed)


@reads_files
def evaluate(
    folder: FolderSource,
    labels: TableSource | None = None,
    *,
    map: TableSource | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    folds: int = 5,
    window: Duration | None = None,
    states: int = DEFAULT_STATES,
    out: Path | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> SituationEvaluation:
    """Measure recognition and change detection on participants that training never saw.

    Args:
        folder: The signals.
        labels: As for `train`.
        map: As for `train`. A learned map is learned anew in each fold.
        groups: Sensor groups, each a list of column names or patterns such as `audio_*`. By
            default columns are grouped by their first word; `{}` gives no groups.
        folds: How many groups of participants are left out in turn.
        window: As for `train`.
        states: As for `train`.
        out: A folder for the tables, the ROC figure and `report.html`.
        seed: Seeds the folds and the clusters.
        jobs: Processes that work on folds and files; -1 is every core.
    """
    if folds < 2:
        raise InputError(f"folds is {folds}. Give at least 2.")
    check_output_folder(out, EVALUATION_KIND)
    data = open_labelled(folder, labels)
    plan = TrainingPlan.for_folder(data, map, window, states)
    held_out = hold_out(data, plan, groups, folds, seed, jobs)
    result = SituationEvaluation(data.name, "learned" if map is None else "given", held_out)
    if out is not None:
        from ilpmine.report.situations.page import write_evaluation

        with output_folder(out, EVALUATION_KIND) as staging:
            write_evaluation(result, staging)
    return result


@reads_files
def forecast(log: TableSource, *, warm_up: Duration | None = None, seed: int = 0) -> Forecast:
    """Forecast the next situation and its start, and score such forecasts forward in time.

    Args:
        log: One person's `start`, `end` and `label` (or `activity`), as a file or DataFrame.
        warm_up: How much of the log is only learned from: a week, or half of a shorter log.
        seed: Seeds the trees.
    """
    return forecast_log(read_log(log), warm_up, seed)


@reads_files
def journal(
    folder: FolderSource,
    labels: TableSource | None = None,
    *,
    model: ModelSource | None = None,
    out: Path | str | None = None,
    megabytes: float = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> str:
    """Return the data journal as one offline HTML page.

    Args:
        folder: The signals.
        labels: As for `train`; a journal needs none.
        model: Labels the signals and finds their changes. By default the folder's own clusters
            find the changes, and are shown if there are no labels.
        out: The file to write.
        megabytes: About how much of the page the signals may take; beyond that they are thinned.
        seed: Seeds the first clusters.
        jobs: Processes that work on files; -1 is every core.
    """
    from ilpmine.report.situations.journal import journal_page

    if not 0 < megabytes <= MAX_JOURNAL_MB:
        raise InputError(f"megabytes is {megabytes:g}. Give more than 0, up to {MAX_JOURNAL_MB}.")
    check_output_file(out, _JOURNAL)
    data = open_labelled(folder, labels, require_labels=False)
    trained, shown = (None, None) if model is None else (_as_model(model), "the model's labels")
    if trained is None:
        trained = own_clusters(data, seed, jobs)
        shown = "clusters found without labels" if trained and data.labels.empty else None
    page = journal_page(data, trained, shown, megabytes * 1e6, jobs)
    if out is not None:
        with output_file(out, _JOURNAL) as staging:
            staging.write_text(page, encoding="utf-8")
    return page


def _as_model(model: ModelSource) -> SituationModel:
    return model if isinstance(model, SituationModel) else load_model(model)
