"""Held-out evaluation: recognition by sensor group, with and without the map, and changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.evidence.folds import fold_numbers
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.activation import activations, change_score, contrast
from ilpmine.situations.clustering import CLUSTERS_PER_SITUATION, cluster_model
from ilpmine.situations.labelling import THRESHOLD, decode, evidence_from
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import Stream, to_stream
from ilpmine.situations.training import TrainingPlan, train_model
from ilpmine.situations.training_windows import TrainingWindows, gather_labelled
from ilpmine.situations.transitions import SituationMap

ALL_SENSORS = "all"
METHODS = ("windows", "smoothed", "map")
CHANGE_METHODS = ("generalized", "generalized_labelled", "window_means", "simple")

_MOST_GROUPS = 4
_CLUSTERED_WINDOWS = 2000


@dataclass(frozen=True, eq=False)
class HeldOutTime:
    """Raw outcomes on held-out time.

    Attributes:
        unit: What was left out: "participant", "signal" or "interval".
        folds: How many folds there were.
        decisions: `seconds` by `group`, `participant`, `method`, `truth` and `predicted`. The
            method "threshold" may accept several situations at once, or none.
        changes: One row a true change or quiet window: `is_change` and each method's score.
    """

    unit: str
    folds: int
    decisions: pd.DataFrame
    changes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _FoldModels:
    by_group: dict[str, SituationModel]
    clusters: SituationModel | None


def hold_out(
    folder: LabelledFolder,
    plan: TrainingPlan,
    patterns: Mapping[str, Sequence[str]] | None,
    folds: int,
    seed: int,
    jobs: int | None,
) -> HeldOutTime:
    """Train without each fold, then label the whole of its signals and score its intervals."""
    groups = _sensor_groups(plan.layout.columns, patterns)
    examples = gather_labelled(folder, plan.layout, jobs)
    unit, labels = _with_folds(folder.labels, folds, seed)
    fold_of = _folds_of(examples, labels, plan, unit)
    numbers = sorted(set(labels["fold"]))
    items = [
        (examples[~np.any(fold_of == number, axis=0)], labels[labels["fold"] != number])
        for number in numbers
    ]
    trained = run_parallel(partial(_train_fold, plan, groups, seed), items, jobs, "Folds")
    outcomes = []
    for number, models in zip(numbers, trained, strict=True):
        held = labels[labels["fold"] == number]
        outcomes += folder.each(partial(_test_signal, models), "Labelling", jobs, held)
    decisions, changes = (
        pd.concat(part, ignore_index=True) for part in zip(*outcomes, strict=True)
    )
    return HeldOutTime(unit, len(numbers), decisions, changes)


def _sensor_groups(
    columns: tuple[str, ...], patterns: Mapping[str, Sequence[str]] | None
) -> dict[str, list[str]]:
    """Each group's columns, ending with all of them.

    Without `patterns`, the word before the first underscore decides, if that makes a few groups.
    """
    groups: dict[str, list[str]] = {}
    if patterns is None:
        for name in columns:
            groups.setdefault(name.split("_")[0] if "_" in name else "other", []).append(name)
        groups = groups if 1 < len(groups) <= _MOST_GROUPS else {}
    for name, wanted in (patterns or {}).items():
        for pattern in [wanted] if isinstance(wanted, str) else wanted:
            found = [each for each in columns if each == pattern or fnmatchcase(each, pattern)]
            if not found:
                raise InputError(
                    f"The group {name} asks for {pattern}, which matches none of the columns "
                    f"{listed(columns)}. Correct it."
                )
            groups[name] = list(dict.fromkeys([*groups.get(name, []), *found]))
    groups.pop(ALL_SENSORS, None)
    return groups | {ALL_SENSORS: list(columns)}


def _with_folds(labels: pd.DataFrame, folds: int, seed: int) -> tuple[str, pd.DataFrame]:
    for unit in ("participant", "signal"):
        if labels[unit].nunique() > 1:
            if unit == "signal":
                warn("There is one participant, so signals are left out. Others may fare worse.")
            return unit, labels.assign(fold=fold_numbers(labels[unit].astype(str), folds, seed))
    repeat = labels.groupby("label").cumcount()
    if labels["label"][repeat > 0].nunique() < 2:
        raise InputError(
            f"{labels.attrs['source']}: nothing can be held out. Label a second participant or "
            "signal, or at least two intervals of each situation."
        )
    warn("There is one signal, so intervals are left out. Other recordings may fare worse.")
    return "interval", labels.assign(fold=repeat % folds)


def _folds_of(
    examples: TrainingWindows, labels: pd.DataFrame, plan: TrainingPlan, unit: str
) -> Floats:
    """The folds (2, windows) of each window's ends, since a short interval's may stick out."""
    if unit != "interval":
        fold = labels.groupby(unit)["fold"].first()[getattr(examples, unit)].to_numpy()
        return np.stack([fold, fold])
    ends = examples.start + np.array([[0.5 / plan.layout.rate], [plan.layout.window * 0.99]])
    interval = np.maximum(np.searchsorted(labels["start"], ends) - 1, 0)
    return labels["fold"].to_numpy()[interval]


def _train_fold(
    plan: TrainingPlan,
    groups: dict[str, list[str]],
    seed: int,
    item: tuple[TrainingWindows, pd.DataFrame],
) -> _FoldModels:
    examples, labels = item
    models = {}
    for group, columns in groups.items():
        chosen = replace(examples, windows=examples.windows[..., plan.layout.features_of(columns)])
        layout = replace(plan.layout, columns=tuple(columns))
        models[group] = train_model(chosen, labels, replace(plan, layout=layout))
    some = examples[np.arange(0, len(examples), len(examples) // _CLUSTERED_WINDOWS + 1)]
    n_clusters = CLUSTERS_PER_SITUATION * len(set(examples.label))
    return _FoldModels(models, cluster_model(some, plan.layout, n_clusters, seed))


def _test_signal(
    models: _FoldModels, signal: Signal, labels: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    decisions = []
    for group, model in models.by_group.items():
        stream = to_stream(signal, model.layout)
        log_likelihoods = model.log_likelihoods(stream)
        decisions.append(_decisions(model, stream, log_likelihoods, labels).assign(group=group))
    # The last group is all sensors.
    scores = _change_scores(model, models.clusters or model, stream, log_likelihoods)
    return pd.concat(decisions), _change_trials(stream, scores, labels)


def _decisions(
    model: SituationModel, stream: Stream, log_likelihoods: Floats, labels: pd.DataFrame
) -> pd.DataFrame:
    """Seconds of each labelled interval that went to each situation, by each method."""
    evidence = evidence_from(log_likelihoods, model.temperature)
    one_of = np.eye(len(model.names), dtype=bool)
    chosen = {
        "threshold": model.scores(stream) >= THRESHOLD,
        "windows": one_of[log_likelihoods.argmax(axis=1)],
        "smoothed": one_of[decode(stream, evidence, SituationMap.free(model.map.stays))],
        "map": one_of[decode(stream, evidence, model.map)],
    }
    start, end = stream.step_times
    spans = Windows.from_intervals((start + end) / 2, labels["start"], labels["end"])
    rows = spans.rows()
    pairs = labels.groupby(["participant", "label"])
    pair = np.repeat(pairs.ngroup().to_numpy(), spans.lengths)
    seconds = np.zeros((len(chosen), pairs.ngroups, len(model.names)))
    for totals, taken in zip(seconds, chosen.values(), strict=True):
        np.add.at(totals, pair, taken[rows] * (end - start)[rows, None])
    keys = product(chosen, pairs.size().index, model.names)
    table = [(method, *who_and_truth, name) for method, who_and_truth, name in keys]
    columns = ["method", "participant", "truth", "predicted"]
    return pd.DataFrame(table, columns=columns).assign(seconds=seconds.ravel())


def _change_scores(
    model: SituationModel, clusters: SituationModel, stream: Stream, log_likelihoods: Floats
) -> Floats:
    """The score (steps, CHANGE_METHODS) of a change at each step."""
    levels, changes = np.split(model.scaler(stream.frames), 2, axis=1)
    windows = Windows(stream.starts, stream.starts + stream.layout.length)
    means = np.nan_to_num(windows.statistics(levels, ["mean"])["mean"])
    own_frames = Windows.from_intervals(stream.time, *stream.step_times)
    return np.column_stack(
        [
            change_score(
                stream, activations(clusters.log_likelihoods(stream), clusters.temperature)
            ),
            change_score(stream, activations(log_likelihoods, model.temperature)),
            np.linalg.norm(contrast(stream, means), axis=1),
            own_frames.statistics(np.sqrt(np.nansum(changes**2, axis=1)), ["max"])["max"],
        ]
    )


def _change_trials(stream: Stream, scores: Floats, labels: pd.DataFrame) -> pd.DataFrame:
    """The top score in a window about each true change, and in each window that has none.

    A change is where one label gives way to another within a window. Quiet windows keep a
    window's distance from the ends of their interval.
    """
    window = stream.layout.window
    start, end, name = (labels[column].to_numpy() for column in ("start", "end", "label"))
    meets = (start[1:] - end[:-1] <= window) & (name[1:] != name[:-1])
    changes = (start[1:] + end[:-1])[meets] / 2 - window / 2
    quiet = [np.arange(a + window, b - 2 * window, window) for a, b in zip(start, end, strict=True)]
    begins = np.concatenate([changes, *quiet])
    spans = Windows.from_intervals(stream.step_times[0], begins, begins + window)
    trials = pd.DataFrame(spans.statistics(scores, ["max"])["max"], columns=list(CHANGE_METHODS))
    return trials.assign(is_change=np.arange(len(begins)) < len(changes)).dropna()
