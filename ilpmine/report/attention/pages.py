"""Attention results as offline pages, and writing a page or a figure by the file's suffix."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ilpmine.attention.evaluation import Evaluation
from ilpmine.attention.suggestions import Suggestions
from ilpmine.core.errors import InputError
from ilpmine.io.store.output import check_output_file, output_file
from ilpmine.io.store.ownership import PAGE_MARKS, FileKind
from ilpmine.report.attention import view
from ilpmine.report.attention.figures import evaluation_charts, overview_charts, region_charts
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.style import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".html", ".png", ".svg", ".pdf")
_COLUMNS_IN_PAGE, _REGIONS_IN_PAGE = 50, 12
_COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE = 4, 6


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
            save_figure(draw_charts(evaluation_charts(result), columns=2), staging)
        else:
            save_figure(_suggestion_figure(result), staging)


def page(result: Evaluation | Suggestions) -> str:
    """Return a result as one HTML file."""
    if isinstance(result, Evaluation):
        title, charts = "How well attention is predicted", evaluation_charts(result)
        return render_page(
            "attention/evaluation.html", title, result=result, view=view, charts=charts
        )
    return render_page(
        "attention/suggestions.html",
        f"Where to look in {result.signal.name}",
        found=result,
        view=view,
        overview=overview_charts(result, _COLUMNS_IN_PAGE, _REGIONS_IN_PAGE),
        enlarged=region_charts(result, _COLUMNS_IN_PAGE, _REGIONS_IN_PAGE),
    )


def _suggestion_figure(found: Suggestions) -> "Figure":
    top, *rest = overview_charts(found, _COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE)
    top = replace(top, title=f"Where to look in {found.signal.name}\n{top.title}".strip())
    enlarged = region_charts(found, _COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE)
    return draw_charts(enlarged, min(len(enlarged), 3) or 1, above=[top, *rest])
