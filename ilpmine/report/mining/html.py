"""report.html: one offline page that a clinician can read, check and publish from."""

from typing import Any

from ilpmine.mining.result import Rule
from ilpmine.report.kit.page import render_page
from ilpmine.report.mining import explorer, rule_charts, tables, wording
from ilpmine.report.mining.presentation import Presentation

MOST_ILLUSTRATED_RULES = 20


def render_report(shown: Presentation, anonymised: bool = False) -> str:
    """Return a result's page. `anonymised` says that its ids have been replaced."""
    result = shown.result
    sessions = explorer.session_data(shown)
    cards = [_card(shown, rule) for rule in result.rules[:MOST_ILLUSTRATED_RULES]]
    examples = [row for card in cards for group in card["examples"] for row in group.links.values()]
    moments = explorer.moment_data(shown, list(sessions), examples)
    return render_page(
        shown.template,
        result.study.name,
        result=result,
        shown=shown,
        anonymised=anonymised,
        words=wording,
        tables=tables,
        cards=cards,
        sessions=sessions,
        session_order=[name for name in shown.sessions if name in sessions],
        moments=moments,
        samples=explorer.sample_notes(shown, len(sessions), moments),
        study_charts=shown.study_charts(),
        warnings=wording.first_warnings(result.study.shareable_warnings or result.study.warnings),
    )


def _card(shown: Presentation, rule: Rule) -> dict[str, Any]:
    return {
        "rule": rule,
        "charts": rule_charts.overview_charts(shown, rule),
        "examples": rule_charts.example_groups(shown, rule),
    }
