"""Train situation models, label signals with them, and evaluate them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.problems import listed
from ilpmine.io.store.output import (
    check_output_folder,
    output_file,
    output_folder,
    write_csv,
)
from ilpmine.io.store.overwriting import refuse_foreign_file
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.evaluation import hold_out
from ilpmine.situations.folder import FolderSource, SignalFolder, open_folder
from ilpmine.situations.gathering import gather_labelled
from ilpmine.situations.labelling import label_folder
from ilpmine.situations.model import SituationModel, check_model_path
from ilpmine.situations.options import Duration, groups_for, recipe_for
from ilpmine.situations.results import Evaluation, Labelling
from ilpmine.situations.spreading import unlabelled_situations
from ilpmine.situations.training import DEFAULT_STATES, train_model

ModelSource = SituationModel | Path | str

EVALUATION_KIND = "situation evaluation"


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
    if out is not None:
        check_model_path(Path(out))
    data = open_folder(folder, labels)
    recipe = recipe_for(data, map, window, states)
    examples = gather_labelled(data, recipe.layout, jobs)
    if unlabelled := unlabelled_situations(recipe, examples):
        warn(f"The map has {listed(unlabelled)}, without labels; `cluster` can place them.")
    model = train_model(examples, data.labels, recipe)
    if few := [each.name for each in model.situations if each.acceptance is None]:
        warn(f"Too little of {listed(few)} is labelled to calibrate its score. Label more of it.")
    if out is not None:
        model.save(out)
    return model


def load_model(path: Path | str) -> SituationModel:
    """Open a model that `train` or `cluster` saved."""
    return SituationModel.load(path)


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
    trained = as_model(model)
    if out is not None:
        refuse_foreign_file(
            Path(out), "a table of segments", "signal,start,end,label,score,doubtful"
        )
    labelling = labelling_of(trained, open_folder(signals, ignore_labels=True), jobs, reject)
    if out is not None:
        with output_file(Path(out)) as staging:
            write_csv(labelling.segments, staging)
    return labelling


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
) -> Evaluation:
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
    if out is not None:
        check_output_folder(Path(out), EVALUATION_KIND)
    data = open_folder(folder, labels)
    recipe = recipe_for(data, map, window, states)
    chosen = groups_for(recipe.layout.columns, groups)
    examples = gather_labelled(data, recipe.layout, jobs)
    held_out = hold_out(data, examples, recipe, chosen, folds, seed, jobs)
    result = Evaluation(data.name, "learned" if map is None else "given", held_out)
    if out is not None:
        from ilpmine.report.situations.page import write_evaluation

        with output_folder(Path(out), EVALUATION_KIND) as staging:
            write_evaluation(result, staging)
    return result


def as_model(model: ModelSource) -> SituationModel:
    """The model itself, or the one saved at that path."""
    return model if isinstance(model, SituationModel) else load_model(model)


def labelling_of(
    model: SituationModel, data: SignalFolder, jobs: int | None, reject: bool = False
) -> Labelling:
    """Label every signal of an opened folder."""
    segments, no_data_s = label_folder(model, data, jobs, reject)
    return Labelling(segments, no_data_s, data.first.is_datetime, data.first.time_unit_s)
