"""Attention results as offline pages, and writing a page or a figure by the file's suffix."""

from dataclasses import replace
from pathlib import Path

from ilpmine.attention.evaluation import Evaluation
from ilpmine.attention.suggestions import Suggestions
from ilpmine.core.errors import InputError
from ilpmine.io.store.output import check_output_file, output_file
from ilpmine.io.store.ownership import PAGE_MARKS, FileKind
from ilpmine.report.attention import view
from ilpmine.report.attention.figures import (
    evaluation_charts,
    evaluation_figure,
    suggestion_figure,
)
from ilpmine.report.kit.chart import chart_json
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.style import GREEN, save_figure
from ilpmine.report.kit.viewer import viewer_data

SUFFIXES = (".html", ".png", ".svg", ".pdf")
_ENLARGED = 12
_ROWS_ENLARGED = 5_000


def check_drawing(drawn: type, path: Path) -> None:
    """Refuse, before any work is done, a file that cannot be drawn into."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: cannot draw into this. End its name in {', '.join(SUFFIXES)}.")
    check_output_file(path, _kind(drawn))


def _kind(drawn: type) -> FileKind:
    subject = "an attention evaluation" if issubclass(drawn, Evaluation) else "suggestions"
    return FileKind(f"drawing of {subject}", PAGE_MARKS)


def write_drawing(result: Evaluation | Suggestions, path: Path) -> None:
    """Write a result as a page or a figure, whole or not at all."""
    check_drawing(type(result), path)
    with output_file(path, _kind(type(result))) as staging:
        if path.suffix.lower() == ".html":
            staging.write_text(page(result), encoding="utf-8")
        elif isinstance(result, Evaluation):
            save_figure(evaluation_figure(result), staging)
        else:
            save_figure(suggestion_figure(result), staging)


def page(result: Evaluation | Suggestions) -> str:
    """Return a result as one HTML file."""
    if isinstance(result, Suggestions):
        return _suggestion_page(result)
    return render_page(
        "attention/evaluation.html",
        "How well attention is predicted",
        scope=view.evaluation_scope(result),
        finding=view.evaluation_finding(result),
        sections=view.evaluation_sections(result),
        charts=[chart_json(chart) for chart in evaluation_charts(result)],
    )


def _suggestion_page(found: Suggestions) -> str:
    signal, enlarged = found.signal, []
    for region in found.regions[:_ENLARGED]:
        rows = slice(*signal.time.searchsorted(region.surroundings))
        part = replace(signal, time=signal.time[rows], values=signal.values[rows])
        times = " to ".join(view.time_text(found, time) for time in (region.start, region.end))
        enlarged.append((times, region.score, viewer_data(part, _ROWS_ENLARGED)))
    bands = [
        {"start": region.start, "end": region.end, "colour": GREEN, "label": str(rank)}
        for rank, region in enumerate(found.regions, 1)
    ]
    habits = found.habits
    return render_page(
        "attention/suggestions.html",
        f"Where to look in {signal.name}",
        basis=found.basis,
        finding=view.suggestion_finding(found),
        signal=viewer_data(signal),
        bands=bands,
        enlarged=enlarged,
        habits=None if habits is None else view.habit_section("What draws the marks", habits),
        habits_note=view.HABITS_NOTE,
    )
