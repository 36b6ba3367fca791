"""The report's figures in matplotlib, for notebooks and for print."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from ilpmine.core.errors import InputError
from ilpmine.mining.result import Rule
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.printing import Panels
from ilpmine.report.mining import rule_charts, wording
from ilpmine.report.mining.presentation import Presentation
from ilpmine.report.mining.session_charts import SessionCharts, showcase_session

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RULE_FIGURES = ("pattern", "examples")
SESSION_FIGURES = ("smoothing", "timeline", "fit", "matches")
STUDY_FIGURES = ("permutations", "validation", "subtasks")
FIGURES = RULE_FIGURES + SESSION_FIGURES + STUDY_FIGURES


# Noise and single lines cannot be seen in a whole session, so those figures show a stretch.
_CLOSE_UP_S = 10.0


def figure(
    shown: Presentation, name: str, session: str | None = None, rule: int | None = None
) -> Figure:
    """Draw one of `FIGURES`, by default for the best rule and a session in which it matches."""
    if name not in FIGURES:
        raise InputError(f"There is no figure {name!r}. Choose among {', '.join(FIGURES)}.")
    panels = _panels(shown, name, session, rule)
    if not any(panels.charts):
        needs = "a rule with matches" if name in RULE_FIGURES else "a run of `mine` with that test"
        raise InputError(f"This result has nothing for the figure {name!r}: it needs {needs}.")
    return draw_charts(*panels)


def all_figures(shown: Presentation) -> dict[str, Panels]:
    """Every figure that a result has, by the name of its files."""
    wanted: dict[str, tuple[str, int | None]] = {
        f"rule-{rule.id}-{name}": (name, rule.id)
        for rule in shown.result.rules
        for name in RULE_FIGURES
    }
    wanted |= {f"session-{name}": (name, None) for name in SESSION_FIGURES}
    wanted |= {name: (name, None) for name in STUDY_FIGURES}
    return {stem: _panels(shown, name, None, rule_id) for stem, (name, rule_id) in wanted.items()}


def _panels(shown: Presentation, name: str, session: str | None, rule_id: int | None) -> Panels:
    rule = None if rule_id is None else shown.result.rule(rule_id)
    notes = [wording.SIMULATED] * shown.result.study.simulated
    if name in RULE_FIGURES:
        rule = rule or next(iter(shown.result.rules), None)
        if rule is None:
            return Panels([], 1, "")
        charts, columns = _rule_panels(shown, name, rule)
        notes[:0] = [f"Rule {rule.id} ({rule.verdict}).", rule.sentence, wording.coverage(rule)]
    elif name in SESSION_FIGURES:
        session = showcase_session(shown) if session is None else session
        charts, columns = _session_panels(shown, name, session, rule_id), 1
        notes.insert(0, f"Session {session}.")
    else:
        charts, columns = [*shown.study_charts().get(name, [])], 1 if name == "subtasks" else 2
    return Panels(charts, columns, " ".join(notes))


def _rule_panels(shown: Presentation, name: str, rule: Rule) -> tuple[list[Chart | None], int]:
    if name == "pattern":
        charts = rule_charts.overview_charts(shown, rule)
        return [*charts], min(3, len(charts)) if len(charts) != 4 else 2
    columns = [
        [replace(chart, title=f"{group.kind}\n{chart.title}") for chart in group.charts]
        for group in rule_charts.example_groups(shown, rule)
        if group.charts
    ]
    return [chart for row in zip_longest(*columns) for chart in row], len(columns)


def _session_panels(
    shown: Presentation, name: str, session: str, rule_id: int | None
) -> list[Chart | None]:
    if session not in shown.sessions:
        raise InputError(f"There is no session {session!r}. The first is {shown.sessions[0]!r}.")
    panels = SessionCharts(shown, session)
    if name == "timeline":
        return [*panels.labelled(panels.timeline())]
    if name == "matches":
        return [*panels.labelled(panels.timeline() + panels.matches(rule_id))]
    own = shown.matches[shown.matches["session"] == session]
    own = own if rule_id is None else own[own["rule"] == rule_id]
    focus = own["start"].iloc[0] + shown.shift(session) if len(own) else panels.span[0]
    start = max(panels.span[0], min(focus - _CLOSE_UP_S / 2, panels.span[1] - _CLOSE_UP_S))
    panels.span = start, min(start + _CLOSE_UP_S, panels.span[1])
    return [*panels.labelled(panels.smoothing() if name == "smoothing" else panels.fit())]
