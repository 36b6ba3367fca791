"""Learn where viewers look in long signals, and suggest where to look in new ones.

`signals` is a folder with `signals/` and `marks.csv`, or a mapping from names to files, DataFrames,
Series or arrays, together with `marks`: a table of signal, viewer, view, start and end.
`window` is a duration such as `"2min"`, a timedelta, or a number in the time column's unit.
`viewer` and `view` keep only the marks of one viewer or view; by default all are pooled.
"""

from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.jupyter import JupyterMixin

from ilpmine.attention.evaluation import DEFAULT_FOLDS, Evaluation, evaluate_table
from ilpmine.attention.habits import Habit, find_habits
from ilpmine.attention.model import MODEL, AttentionModel, fit_model
from ilpmine.attention.suggestions import Suggestions, suggest_from_others, suggest_regions
from ilpmine.attention.table import LabelledWindows
from ilpmine.io.signals.marks import SignalsSource, read_marked
from ilpmine.io.signals.signal import SignalSource, read_signal
from ilpmine.io.store.output import check_output_folder
from ilpmine.io.store.ownership import PAGE_MARKS, FileKind
from ilpmine.io.tables.spelling import reads_files
from ilpmine.io.tables.table import TableSource
from ilpmine.report.attention import pages
from ilpmine.report.attention.view import evaluation_view, model_view, suggestions_view
from ilpmine.report.kit.drawing import check_drawing, write_drawing

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ilpmine.report.kit.server import LocalServer

Duration = str | float | timedelta
_EVALUATION = FileKind("drawing of an attention evaluation", PAGE_MARKS)
_SUGGESTIONS = FileKind("drawing of suggestions", PAGE_MARKS)


class TrainedModel(AttentionModel, JupyterMixin):
    """The result of `train` and `load_model`, which rich can print."""

    def __rich__(self) -> "RenderableType":
        return model_view(self.card)


class AttentionEvaluation(Evaluation, JupyterMixin):
    """The result of `evaluate`, which rich can print."""

    def __rich__(self) -> "RenderableType":
        return evaluation_view(self)


class AttentionSuggestions(Suggestions, JupyterMixin):
    """The result of `suggest`, which rich can print."""

    def __rich__(self) -> "RenderableType":
        return suggestions_view(self)


@reads_files
def mark(folder: Path | str, *, viewer: str = "", port: int = 0) -> "LocalServer":
    """Return the server of a folder's marking page, which is at its `url`.

    Call its `serve_forever()`, or use it in a `with` block to serve in the background. Port 0
    takes a free one.
    """
    from ilpmine.report.attention.marking import marking_server

    return marking_server(Path(folder), viewer, port, partial(suggest_from_others, Path(folder)))


@reads_files
def train(
    signals: SignalsSource,
    window: Duration,
    *,
    marks: TableSource | None = None,
    viewer: str | None = None,
    view: str | None = None,
    preset: str = "context",
    rules: bool = True,
    out: Path | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> TrainedModel:
    """Learn from marks, and save the model in the folder `out` if it is given.

    `preset` is "context" or "paper". `rules=False` skips the sentences, which need SWI-Prolog.
    """
    check_output_folder(out, MODEL.name)
    table = LabelledWindows.cut(read_marked(signals, marks, viewer, view), _text(window))
    model = fit_model(table, _text(window), preset, rules, seed, jobs)
    if out is not None:
        model.save(Path(out))
    return TrainedModel(**vars(model))


@reads_files
def evaluate(
    signals: SignalsSource,
    window: Duration,
    *,
    marks: TableSource | None = None,
    viewer: str | None = None,
    view: str | None = None,
    preset: str = "context",
    folds: int = DEFAULT_FOLDS,
    per_viewer: bool = False,
    plot: Path | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> AttentionEvaluation:
    """Cross-validate a preset beside the paper's forest, k-NN and SST.

    `per_viewer` also compares each viewer's own model with the pooled one. `plot` names a page
    (.html) or figure (.png, .svg, .pdf) for the ROC curves and feature importance.
    """
    check_drawing(plot, _EVALUATION)
    table = LabelledWindows.cut(read_marked(signals, marks, viewer, view), _text(window))
    result = evaluate_table(table, _text(window), preset, folds, per_viewer, seed, jobs)
    if plot is not None:
        page, figure = pages.evaluation_page, pages.evaluation_figure
        write_drawing(plot, _EVALUATION, partial(page, result), partial(figure, result))
    return AttentionEvaluation(**vars(result))


@reads_files
def suggest(
    model: AttentionModel | Path | str,
    signal: SignalSource,
    *,
    threshold: float | None = None,
    plot: Path | str | None = None,
) -> AttentionSuggestions:
    """Score every window of a signal with a model or the folder of one.

    `threshold` replaces the score from which the model suggests a window. `plot` names a page
    (.html) or figure (.png, .svg, .pdf) of the signal with its regions shaded and enlarged.
    """
    check_drawing(plot, _SUGGESTIONS)
    trained = model if isinstance(model, AttentionModel) else load_model(model)
    found = suggest_regions(trained, read_signal(signal), threshold)
    if plot is not None:
        page, figure = pages.suggestions_page, pages.suggestions_figure
        write_drawing(plot, _SUGGESTIONS, partial(page, found), partial(figure, found))
    return AttentionSuggestions(**vars(found))


@reads_files
def explain(
    signals: SignalsSource,
    window: Duration,
    *,
    marks: TableSource | None = None,
    viewer: str | None = None,
    view: str | None = None,
    seed: int = 0,
) -> dict[str, list[Habit]]:
    """Say, for each viewer, which shapes draw their marks more often than chance allows."""
    table = LabelledWindows.cut(read_marked(signals, marks, viewer, view), _text(window))
    viewers = sorted({each.viewer for each in table.viewings})
    return find_habits(table, {name: table.viewers == name for name in viewers}, seed)


def load_model(folder: Path | str) -> TrainedModel:
    """Open a model that `train` saved."""
    return TrainedModel.load(Path(folder))


def _text(window: Duration) -> str:
    return f"{window.total_seconds():.15g}s" if isinstance(window, timedelta) else str(window)
