"""Attention results as offline pages and as figures."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ilpmine.attention.evaluation import Evaluation
from ilpmine.attention.suggestions import Suggestions
from ilpmine.report.attention import view
from ilpmine.report.attention.figures import evaluation_charts, overview_charts, region_charts
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.page import render_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS_IN_PAGE, _REGIONS_IN_PAGE = 50, 12
_COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE = 4, 6


def evaluation_page(result: Evaluation) -> str:
    """Return an evaluation as one HTML file."""
    title, charts = "How well attention is predicted", evaluation_charts(result)
    return render_page("attention/evaluation.html", title, result=result, view=view, charts=charts)


def evaluation_figure(result: Evaluation) -> "Figure":
    """Draw the ROC curves beside the features' importance."""
    return draw_charts(evaluation_charts(result), columns=2)


def suggestions_page(found: Suggestions) -> str:
    """Return suggestions as one HTML file."""
    return render_page(
        "attention/suggestions.html",
        f"Where to look in {found.signal.name}",
        found=found,
        view=view,
        overview=overview_charts(found, _COLUMNS_IN_PAGE, _REGIONS_IN_PAGE),
        enlarged=region_charts(found, _COLUMNS_IN_PAGE, _REGIONS_IN_PAGE),
    )


def suggestions_figure(found: Suggestions) -> "Figure":
    """Draw the signal with its regions shaded, and below it the best ones enlarged."""
    top, *rest = overview_charts(found, _COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE)
    top = replace(top, title=f"Where to look in {found.signal.name}\n{top.title}".strip())
    enlarged = region_charts(found, _COLUMNS_IN_FIGURE, _REGIONS_IN_FIGURE)
    return draw_charts(enlarged, min(len(enlarged), 3) or 1, above=[top, *rest])
