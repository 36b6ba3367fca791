"""A comparison's figures in matplotlib, for notebooks and for print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ilpmine.core.errors import InputError
from ilpmine.mining.compare.result import Comparison
from ilpmine.report.comparison import charts
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.printing import Panels
from ilpmine.report.mining.wording import SIMULATED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = ("rule", "scores", "permutations", "validation")


def figure(comparison: Comparison, name: str, rule: int | None, anonymise: bool) -> Figure:
    """Draw one of `FIGURES`, by default for the first rule."""
    if name not in FIGURES:
        raise InputError(f"There is no figure {name!r}. Choose among {', '.join(FIGURES)}.")
    if name == "rule":
        first = comparison.rules[0].id if comparison.rules else 1
        name = f"rule-{comparison.rule(first if rule is None else rule).id}"
    if not (panels := _panels(comparison, anonymise)[name]):
        raise InputError(f"This comparison has nothing to draw for the figure {name!r}.")
    return draw_charts(*_arranged(comparison, panels))


def all_figures(comparison: Comparison, anonymise: bool) -> dict[str, Panels]:
    """Every figure that a comparison has, by the name of its files."""
    return {
        name: _arranged(comparison, own) for name, own in _panels(comparison, anonymise).items()
    }


def _panels(comparison: Comparison, anonymise: bool) -> dict[str, list[Chart]]:
    return {
        **{f"rule-{r.id}": charts.rule_charts(comparison, r, anonymise) for r in comparison.rules},
        "scores": charts.score_charts(comparison, anonymise),
        "permutations": charts.permutation_charts(comparison),
        "validation": charts.validation_charts(comparison),
    }


def _arranged(comparison: Comparison, panels: list[Chart]) -> Panels:
    return Panels(panels, min(2, len(panels)), SIMULATED * comparison.study.simulated)
