"""report.html: one offline page that a clinician can read, check and publish from."""

from pathlib import PureWindowsPath
from typing import Any

from ilpmine.mining.result import Result, Rule
from ilpmine.report.kit.page import render_page
from ilpmine.report.mining import evidence_charts, explorer, rule_charts, tables, wording
from ilpmine.report.mining.anonymity import anonymised
from ilpmine.report.mining.methods import methods_paragraph
from ilpmine.report.mining.presentation import Presentation

MOST_ILLUSTRATED_RULES = 20
MOST_SUBTASKS = 200
MOST_WARNINGS = 30


def render_report(result: Result, anonymise: bool = False) -> str:
    """Return the report of `mine` or `apply`; `anonymise` replaces ids and the study's name."""
    result = anonymised(result) if anonymise else result
    shown = Presentation(result)
    sessions = explorer.session_data(shown)
    moments = explorer.moment_data(shown, list(sessions))
    return render_page(
        "mining/report.html",
        result.study.name,
        result=result,
        anonymised=anonymise,
        words=wording,
        tables=tables,
        cards=[_card(shown, rule) for rule in result.rules[:MOST_ILLUSTRATED_RULES]],
        sessions=sessions,
        session_order=[name for name in shown.sessions if name in sessions],
        moments=moments,
        samples=explorer.sample_notes(shown, len(sessions), len(moments)),
        clock_note=shown.clock_note(),
        permutation_charts=evidence_charts.permutation_charts(result),
        validation_charts=evidence_charts.validation_charts(shown),
        context_charts=evidence_charts.context_charts(result),
        subtask_table=tables.subtasks(result, MOST_SUBTASKS),
        warnings=_warnings(result),
        methods=methods_paragraph(result),
    )


def _card(shown: Presentation, rule: Rule) -> dict[str, Any]:
    return {
        "rule": rule,
        "charts": rule_charts.overview_charts(shown, rule),
        "examples": rule_charts.example_groups(shown, rule),
    }


def _without_folders(warning: str) -> str:
    """A warning may open with "FILE: "; where that file lies stays on the user's machine."""
    place, colon, rest = warning.partition(": ")
    return f"{PureWindowsPath(place).name}: {rest}" if colon else warning  # takes / and \ alike


def _warnings(result: Result) -> list[str]:
    warnings = [_without_folders(text) for text in result.study.warnings]
    more = len(warnings) - MOST_WARNINGS
    return warnings[:MOST_WARNINGS] + [f"And {more:,} more, in result.json."] * (more > 0)
