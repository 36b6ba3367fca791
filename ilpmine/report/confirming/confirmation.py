"""A confirmation beside its discovery, in the terminal and as a page."""

from collections.abc import Sequence

import numpy as np
from rich.console import Group, RenderableType

from ilpmine.evidence.effects import Effect
from ilpmine.mining.confirm.result import Confirmation, ConfirmedRule
from ilpmine.mining.result import Rule
from ilpmine.report.confirming import wording
from ilpmine.report.kit.chart import Chart, Guide, Mark, Row
from ilpmine.report.kit.numbers import MISSING, estimate, odds_ratio, p_value
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.style import GREEN, GREY, INK, MUTED, ORANGE, VERMILION
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import heading, note, opening, plain

_COLOURS = {"replicated": GREEN, "not_replicated": VERMILION, "inconclusive": ORANGE}
_STYLES = {"replicated": "bold green", "not_replicated": "bold red", "inconclusive": "bold yellow"}


def confirmation_view(result: Confirmation, rules: Sequence[ConfirmedRule]) -> RenderableType:
    """The verdict of each of `rules`, with both cohorts' figures."""
    name, notices = result.study.name, wording.notices(result)
    parts: list[RenderableType] = [opening(name, result.summary, wording.cohorts(result), notices)]
    for rule in rules:
        parts.append(plain(f"\nRule {rule.id} · {wording.verdict(rule)}", _STYLES[rule.verdict]))
        parts += [plain(rule.sentence, "bold"), plain(wording.finding(result, rule))]
        parts += [*filter(None, [side_by_side(result, rule)]), note(rule.clause)]
    parts += [heading("Key"), *map(note, wording.key(result))]
    if result.study.warnings:
        parts += [heading("Warnings"), *map(plain, result.study.warnings)]
    return Group(*parts)


def confirmation_page(result: Confirmation) -> str:
    """report.html. It holds no traces."""
    return render_page(
        "confirming/confirmation.html",
        result.study.name,
        result=result,
        words=wording,
        warnings=result.study.warnings,
        side_by_side=side_by_side,
        chart=effect_chart(result),
    )


def side_by_side(result: Confirmation, rule: ConfirmedRule) -> TextTable | None:
    """One rule's figures, with a column for each cohort that has them."""
    columns: dict[str, list[str]] = {}
    if rule.discovery and result.origin:
        columns[">Discovery"] = _figures(rule.discovery, result.origin.errors)
    if rule.untested is None:
        columns[">Confirmation"] = _figures(rule, result.errors)
    names = ["Errors matched", "Errors expected", "Other segments matched", "People matched"]
    rows = list(zip([*names, "Odds ratio", "p"], *columns.values(), strict=True))
    return TextTable("", ["", *columns], rows) if columns else None


def _figures(rule: Rule | ConfirmedRule, errors: int) -> list[str]:
    return [
        f"{rule.true_positives:,} of {errors:,}",
        estimate(rule.effect.expected, ".1f") if rule.effect else MISSING,
        f"{rule.false_positives:,}",
        f"{rule.participants:,}",
        odds_ratio(rule.effect.odds_ratio) if rule.effect else MISSING,
        p_value(rule.p_adjusted),
    ]


def effect_chart(result: Confirmation) -> Chart | None:
    """Each rule's odds ratio in both cohorts."""
    rows: list[Mark] = []
    for rule in result.rules:
        if rule.discovery:
            rows += _interval(f"Rule {rule.id}, discovery", rule.discovery.effect, GREY)
        rows += _interval(f"Rule {rule.id}, confirmation", rule.effect, _COLOURS[rule.verdict])
    smallest = result.settings.smallest_effect
    guides = [
        Guide("x", 0, "solid", colour=INK, label="no effect"),
        Guide("x", np.log(smallest), colour=MUTED, label=f"odds ratio {smallest:g}"),
    ]
    label = "Log odds ratio, with 95% interval"
    return Chart("Effects", [*guides, *rows], label) if rows else None


def _interval(name: str, effect: Effect | None, paint: str) -> list[Row]:
    if effect is None or not np.isfinite(effect.odds_ratio.value):
        return []
    odds = effect.odds_ratio
    value, low, high = np.log(np.nan_to_num([odds.value, odds.low, odds.high], nan=odds.value))
    return [Row(name, [low], [high], value, colour=paint)]
