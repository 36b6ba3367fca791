"""A comparison as charts: every person as a dot, the pattern on traces, chance and validation."""

import numpy as np
import pandas as pd

from ilpmine.core.prose import capitalised, counted
from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import critical_t
from ilpmine.mining.compare.result import Compared, ComparedRule, Comparison, Excerpt
from ilpmine.report.comparison import wording
from ilpmine.report.comparison.privacy import SMALLEST_SHOWN, banded
from ilpmine.report.comparison.tables import PREDICTORS
from ilpmine.report.kit.chart import Chart, Dots, Line, Mark, Samples, roc_chart
from ilpmine.report.kit.style import BLUE, GREY, INK, MUTED, ORANGE, PURPLE, colour
from ilpmine.report.mining.evidence_charts import null_histogram
from ilpmine.report.mining.rule_charts import nearest_to_median
from ilpmine.report.mining.wording import signal_label

RATE_LABEL = "% of the person's segments"
_SWARM_ROWS = 22
_TIE_STEP, _TIE_WIDTH = 0.012, 0.03
_SWARM_STEP, _SWARM_WIDTH = 0.055, 0.32


def rule_charts(comparison: Comparison, rule: ComparedRule, anonymised: bool) -> list[Chart]:
    """Who shows a rule how often, what it looks like, and whether a second session agrees."""
    if not rule.matched:
        return []
    charts = [
        people_chart(comparison, rule, "Every person", RATE_LABEL, anonymised),
        _traces_chart(comparison, rule, anonymised),
        None if anonymised else _chain_chart(comparison, rule),
        _retest_chart(comparison, rule),
    ]
    return [chart for chart in charts if chart]


def score_charts(comparison: Comparison, anonymised: bool) -> list[Chart]:
    """Every person's usual scores."""
    labels = {"share": "% of coded segments", "s": "Seconds a session", "count": "In a session"}
    return [
        people_chart(comparison, s, capitalised(s.words), labels[s.unit], anonymised)
        for s in comparison.scores
    ]


def people_chart(
    comparison: Comparison, compared: Compared, title: str, label: str, anonymised: bool
) -> Chart:
    """One dot a person, unadjusted. Sorting keeps one chart from being joined to another."""
    settings = comparison.settings
    values = comparison.people[compared.column] * wording.scale(compared)[0]
    table = pd.DataFrame({"x": comparison.columns[settings.outcome], "y": values}).dropna()
    opacity = 0.7 if len(table) < 200 else 0.35
    if not settings.groups:
        line = np.polynomial.Polynomial.fit(
            table["x"], table["y"], min(1, table["x"].nunique() - 1)
        )
        if anonymised:
            table["x"] = banded(table["x"].to_numpy())
        table, ends = table.sort_values(["x", "y"]), table["x"].agg(["min", "max"]).to_numpy()
        # People with the same score and rate would hide each other.
        alike = table.groupby(["x", "y"])["x"]
        offsets = alike.cumcount() - (alike.transform("size") - 1) / 2
        table["x"] += offsets * np.ptp(ends) * min(_TIE_STEP, _TIE_WIDTH / max(offsets.max(), 1))
        marks: list[Mark] = [
            Dots(*table.to_numpy().T, opacity=opacity),
            Line(ends, line(ends), colour=INK),
        ]
        x_label = settings.outcome + ", in bands" * anonymised
        return Chart(title, marks, x_label, label, height_px=210)
    marks, row = [], (np.ptp(table["y"]) or 1) / _SWARM_ROWS
    for place, group in enumerate(settings.groups):
        own = np.sort(table["y"][table["x"] == group].to_numpy())
        if len(own) >= (SMALLEST_SHOWN if anonymised else 1):
            marks.append(Dots(place + _swarm(own, row), own, colour=colour(place), opacity=opacity))
            marks += _mean_marks(place, own)
    whole = -0.6, len(settings.groups) - 0.4
    return Chart(title, marks, "", label, whole, height_px=210, x_names=settings.groups)


def _swarm(values: Floats, row: float) -> Floats:
    """Spread dots of about the same value to both sides."""
    alike = pd.Series(values).groupby(np.round(values / row))
    offsets = (alike.cumcount() - (alike.transform("size") - 1) / 2).to_numpy()
    return offsets * min(_SWARM_STEP, _SWARM_WIDTH / max(offsets.max(), 1))


def _mean_marks(place: int, values: Floats) -> list[Mark]:
    mean, x = values.mean(), place + _SWARM_WIDTH + 0.06
    reach = (
        critical_t(len(values)) * values.std(ddof=1) / np.sqrt(len(values))
        if len(values) > 1
        else 0
    )
    return [
        Line([x, x], [mean - reach, mean + reach], colour=INK, label="mean, with 95% interval"),
        Line([x - 0.03, x + 0.03], [mean, mean], 2.4, colour=INK),
    ]


def _traces_chart(comparison: Comparison, rule: ComparedRule, anonymised: bool) -> Chart | None:
    """Matches of different people, lined up where each begins; or only their median."""
    excerpts, step = comparison.excerpts.get(rule.id, []), 1 / comparison.settings.recipe.rate_hz
    if len(excerpts) < (SMALLEST_SHOWN if anonymised else 1):
        return None
    start = float(np.median([each.start_s for each in excerpts]))
    end = float(np.quantile([each.start_s + step * len(each.values) for each in excerpts], 0.75))
    sides = comparison.settings.groups or sorted({each.side for each in excerpts})
    marks: list[Mark] = [
        Samples(
            *(each.start_s, step, each.values, 1.1),
            colour=colour(sides.index(each.side)),
            opacity=0.5,
            label=each.side * (each is next(e for e in excerpts if e.side == each.side)),
        )
        for each in excerpts
    ]
    title = f"One match each of {counted(len(excerpts), 'person', 'people')}"
    if anonymised:
        marks, title = _typical_course(excerpts, start, end, step), "A typical match"
    x_label = "Seconds from the start of the match"
    y_label = signal_label(comparison.settings.recipe, rule.signal)
    return Chart(title, marks, x_label, y_label, (start, max(end, start + step)), height_px=210)


def _typical_course(excerpts: list[Excerpt], start: float, end: float, step: float) -> list[Mark]:
    time = np.arange(start, end, step)
    courses = pd.DataFrame(
        np.interp(time, e.start_s + step * np.arange(len(e.values)), e.values, np.nan, np.nan)
        for e in excerpts
        if len(e.values)
    )
    mean = courses.mean().where(courses.count() >= SMALLEST_SHOWN).to_numpy()
    return [Samples(start, step, mean, 2, label=f"mean of {len(excerpts)} people")]


def _chain_chart(comparison: Comparison, rule: ComparedRule) -> Chart | None:
    """The straight lines that the rule describes, on the match that is nearest to the median."""
    whole = [each for each in comparison.excerpts.get(rule.id, []) if each.corners]
    if not whole:
        return None
    typical = whole[nearest_to_median(np.array([each.corners for each in whole]))]
    step = 1 / comparison.settings.recipe.rate_hz
    time, value = np.array(typical.corners).T
    marks = [
        Samples(typical.start_s, step, typical.values, colour=GREY, label="measured"),
        Line(time, value, 2.6, dots=True, colour=INK, label="what the rule describes"),
    ]
    y_label = signal_label(comparison.settings.recipe, rule.signal)
    return Chart("The pattern, on a typical match", marks, "Seconds", y_label, height_px=210)


def _retest_chart(comparison: Comparison, rule: ComparedRule) -> Chart | None:
    if rule.reliability is None or rule.reliability.method != "sessions":
        return None
    table = comparison.sessions.pivot(index="participant", columns="visit", values=rule.column)
    first, second = 100 * table[[1, 2]].dropna().sort_values([1, 2]).to_numpy().T
    ends = [min(first.min(), second.min()), max(first.max(), second.max())]
    marks = [
        Line(ends, ends, 1, dashed=True, colour=GREY, label="the same"),
        Dots(first, second, opacity=0.5),
    ]
    title = f"Again in a second session: ICC {rule.reliability.icc.value:.2f}"
    return Chart(title, marks, "% in the first session", "% in the second", height_px=210)


def permutation_charts(comparison: Comparison) -> list[Chart]:
    """The best strength that each shuffle reached, and the real best."""
    found, charts = comparison.assessment, []
    tests = {"Allowing for nothing": (found.null_search, "statistic_search")}
    if wording.allowed_for(comparison) and found.comparable:
        tests["Allowing for the covariates"] = found.null_adjusted, "statistic"
    for title, (maxima, field) in tests.items():
        if len(maxima) and comparison.rules:
            rule, (marks, top) = comparison.rules[0], null_histogram(maxima)
            real = [getattr(rule, field)] * 2
            marks.append(Line(real, [0, top], 2.4, colour=INK, label=f"rule {rule.id}"))
            charts.append(Chart(title, marks, "Strength", "Shuffles", y_range=(0, 1.1 * top)))
    return charts


def validation_charts(comparison: Comparison) -> list[Chart]:
    """With two groups, the ROC curve of the model and of each rival."""
    found, groups = comparison.validation, comparison.settings.groups
    if found is None or not found.curves:
        return []
    looks = zip(
        PREDICTORS.items(), (BLUE, MUTED, ORANGE, PURPLE), (2.4, 1.2, 1.2, 1.2), strict=True
    )
    curves = [
        Line(
            *found.curves[name],
            width,
            colour=paint,
            label=f"{label} {getattr(found, name).value:.2f}",
        )
        for (name, label), paint, width in looks
    ]
    labels = (f"Share of {group} above a cut-off" for group in groups)
    return [roc_chart("ROC curve and AUC", curves, *labels)]
