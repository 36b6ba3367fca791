"""Find the places where a signal changes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ilpmine.changes.annotations import DEFAULT_MARGIN, AnnotationSource, accuracy, read_annotations
from ilpmine.changes.pipeline import FoundChanges, at_peaks, search_signal
from ilpmine.changes.scores import SCORE_METHODS
from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted
from ilpmine.core.resample import typical_rate
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.store.output import check_output_file, output_file, write_csv
from ilpmine.io.store.ownership import FileKind
from ilpmine.io.tables.spelling import reads_files
from ilpmine.report.kit.drawing import check_drawing, write_drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

METHODS = ("auto", *SCORE_METHODS, "situations")
_PLOT = FileKind("figure of changes")
_SCORES = FileKind("table of scores", ("time,score\n",))


class Changes(FoundChanges):
    """The result of `find_changes`, which rich can print."""

    def figure(self) -> "Figure":
        """Draw the signal with its changes, and the score and annotations if there are any."""
        from ilpmine.report.changes.figure import draw_changes

        return draw_changes(self)

    def html(self) -> str:
        """The offline page, with the signal to zoom into and a sentence for each change."""
        from ilpmine.report.changes.figure import changes_page

        return changes_page(self)

    def _repr_html_(self) -> str:
        from ilpmine.report.kit.page import notebook_frame

        return notebook_frame(self.html())

    def __rich__(self) -> "RenderableType":
        from ilpmine.report.changes.view import changes_view

        return changes_view(self)


@reads_files
def find_changes(
    signal: SignalSource | Signal,
    method: str = "auto",
    *,
    window: str | float | None = None,
    columns: Sequence[str] | str | None = None,
    annotations: AnnotationSource | None = None,
    margin: int = DEFAULT_MARGIN,
    model: Any = None,
    seed: int = 0,
    plot: Path | str | None = None,
    scores: Path | str | None = None,
) -> Changes:
    """Find changes of level, trend, spread and repeating shape.

    Args:
        signal: A file, DataFrame, Series or array.
        method: "auto" tests each change against noise. "knn", "sst" and "symbols" take the peaks
            of a score. "situations" finds where the mix of situation models changes.
        window: A duration such as "2s", or a number in the unit of the time column. By default
            it follows the signal's length.
        columns: Search only these.
        annotations: Marked changes to compare with: a table, a list of rows, or lists by name.
        margin: How many rows a change may lie from a mark and still match it.
        model: For "situations", a saved model; by default the signal's own clusters.
        seed: For "situations" without a model. The other methods use no chance.
        plot: Also draw the result in this offline page (.html) or figure (.png, .svg, .pdf).
        scores: Also write every row's score to this CSV file; not for "auto".
    """
    _check_options(method, margin, model, scores)
    _check_outputs([signal, annotations, model], [plot, scores])
    check_drawing(plot, _PLOT)
    check_output_file(scores, _SCORES)
    data = read_signal(signal)
    if columns is not None and len(columns):
        data = data.only(columns)
    marks = {} if annotations is None else read_annotations(annotations, data)
    if method == "situations":
        found = _by_situations(data, model, window, seed)
    else:
        found = search_signal(data, method, window)
    if marks:
        agreement = accuracy(found.indices, list(marks.values()), len(data.time), margin)
        found = replace(found, annotations=marks, accuracy=agreement)
    result = Changes(**vars(found))
    if plot is not None:
        write_drawing(plot, _PLOT, result.html, result.figure)
    if scores is not None:
        time = result.signal.scale.column(result.signal.time)
        with output_file(scores, _SCORES) as staging:
            write_csv(pd.DataFrame({"time": time, "score": result.score}), staging)
    return result


def _by_situations(data: Signal, model: Any, window: str | float | None, seed: int) -> FoundChanges:
    from ilpmine.api.situations import generalized_changes

    found = generalized_changes(data, model, window=window, seed=seed)
    rows = max(1, round(found.window * typical_rate(data.time)))
    return at_peaks(data, "situations", rows, found.rows, found.score)


def _check_options(method: str, margin: int, model: Any, scores: Path | str | None) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {quoted(method)}. Choose from {listed(METHODS)}.")
    if model is not None and method != "situations":
        raise InputError(
            "A model is used only by --method situations. Add that, or drop the model."
        )
    if margin < 0:
        raise InputError(f"The margin is {margin}. Give a number of rows, 0 or more.")
    if scores is not None and method == "auto":
        raise InputError(f"The method auto has no score. Choose one of {listed(METHODS[1:])}.")


def _check_outputs(inputs: Sequence[object], outputs: Sequence[Path | str | None]) -> None:
    taken = {Path(source).resolve() for source in inputs if isinstance(source, Path | str)}
    for output in filter(None, outputs):
        if Path(output).resolve() in taken:
            raise InputError(f"{output} is an input or another output. Give a new file name.")
        taken.add(Path(output).resolve())
