"""The evidence as charts: chance, validation, and where errors fall."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.context import RateRow
from ilpmine.evidence.permutation import ALPHA
from ilpmine.io.study.review_table import ERROR, NO_ERROR
from ilpmine.mining.result import Mined, Rule
from ilpmine.report.kit.chart import Bars, Chart, Dots, Guide, Line, Mark, Note, Row, roc_chart
from ilpmine.report.kit.style import BLUE, GREY, INK, MUTED, ORANGE, PURPLE, SKY
from ilpmine.report.mining import tables
from ilpmine.report.mining.presentation import Presentation
from ilpmine.report.mining.session_charts import VERDICT_COLOURS

MOST_SUBTASKS = 30


def permutation_charts(result: Mined) -> list[Chart]:
    """The best strength that each shuffle reached, with the real rules on top, for both tests."""
    assessment = result.assessment
    if not len(assessment.null_search):
        return []
    plain = [(rule, rule.statistic_search) for rule in result.rules]
    adjusted = [(rule, rule.statistic) for rule in result.rules]
    return [
        _null_chart("Against chance", assessment.null_search, plain),
        _null_chart("Adjusted for the circumstances", assessment.null_adjusted, adjusted),
    ]


def null_histogram(maxima: Floats) -> tuple[list[Mark], float]:
    """The shuffles' best strengths with the level that a finding must pass, and the tallest bar."""
    heights, edges = np.histogram(maxima, 20)
    label = f"best rule of each of {len(maxima):,} shuffles"
    threshold = float(np.quantile(maxima, 1 - ALPHA))
    marks: list[Mark] = [
        Bars(edges, heights, colour=SKY, opacity=0.55, label=label),
        Guide("x", threshold, colour=MUTED, label=f"reached by {ALPHA:.0%} of them"),
    ]
    return marks, float(heights.max())


def _null_chart(title: str, maxima: Floats, rules: list[tuple[Rule, float | None]]) -> Chart:
    marks, tallest = null_histogram(maxima)
    top = 1.3 * tallest
    # Each rule stands lower than the last, so that their names never collide.
    for rank, (rule, strength) in enumerate(rules):
        if strength is not None:
            height, paint = top * (0.88 - 0.8 * rank / len(rules)), VERDICT_COLOURS[rule.verdict]
            marks += [
                Line([strength] * 2, [0, height], colour=paint),
                Dots([strength], [height], colour=paint),
                Note(strength, height, f"Rule {rule.id}", colour=INK),
            ]
    x_label = "Strength (errors above chance, standardised)"
    return Chart(title, marks, x_label, "Shuffles", y_range=(0, top), height_px=210)


def validation_charts(shown: Presentation) -> list[Chart]:
    """ROC and precision-recall curves of each model that was measured."""
    models = shown.performances()
    if not models:
        return []
    outcomes = shown.segments["outcome"]
    error_rate = (outcomes == ERROR).sum() / outcomes.isin([ERROR, NO_ERROR]).sum()
    roc = []
    precision = [Line([0, 1], [error_rate] * 2, 1, dashed=True, colour=GREY, label="guessing")]
    looks = zip(models.items(), (BLUE, ORANGE, PURPLE), (2.4, 1.5, 1.0), strict=False)
    for (name, each), paint, width in looks:
        label = f"{name} {each.auc.value:.2f}"
        roc.append(Line(*each.roc, width, colour=paint, label=label))
        label = f"{name} {each.average_precision.value:.2f}"
        precision.insert(-1, Line(*each.precision_recall, width, colour=paint, label=label))
    found, whole = "Share of errors found", ((0.0, 1.0), (0.0, 1.0), 260)
    return [
        roc_chart("ROC curve and AUC", roc, "Share of error-free segments flagged", found),
        Chart("Precision and its average", precision, found, "Share of flags right", *whole),
    ]


def context_charts(result: Mined) -> list[Chart]:
    """Error rates with their intervals, by subtask and at task switches."""
    rows, switches = tables.ranked_subtasks(result, MOST_SUBTASKS), result.context.switches
    sample = f", the {len(rows)} highest" if len(rows) < len(result.context.subtasks) else ""
    charts = [_rate_chart(f"Error rate by subtask{sample}", rows)]
    return charts + [_rate_chart("Error rate at task switches", switches)] * bool(switches)


def _rate_chart(title: str, rates: list[RateRow]) -> Chart:
    marks = []
    for row in rates:
        low, high = 100 * np.nan_to_num([row.rate.low, row.rate.high], nan=row.rate.value)
        paint = BLUE if row.p is not None and row.p <= ALPHA else MUTED
        marks.append(Row(row.name, [low], [high], 100 * row.rate.value, colour=paint))
    return Chart(title, marks, "% of segments, with 95% interval", x_range=(0, 100))
