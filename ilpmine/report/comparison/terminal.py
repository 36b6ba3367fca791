"""A comparison in the terminal: the quick view, and one rule."""

import numpy as np
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ilpmine.core.prose import capitalised, counted
from ilpmine.mining.compare.excerpts import sides
from ilpmine.mining.compare.result import ComparedRule, Comparison
from ilpmine.report.comparison import tables, wording
from ilpmine.report.kit.terminal import (
    ACCENT,
    add_row,
    bullets,
    heading,
    new_table,
    note,
    plain,
    sparkline,
)
from ilpmine.report.mining.terminal import VERDICT_STYLES

_STRIP_WIDTH = 41


def comparison_view(comparison: Comparison) -> RenderableType:
    """The finding, the rules, the usual scores, and the evidence behind them."""
    meanings = wording.verdict_meanings(comparison)
    parts = [
        _opening(comparison),
        heading("Rules, as stated" if comparison.settings.stated else "Rules, best first"),
        *([_rule(comparison, rule) for rule in comparison.rules] or [plain("There are none.")]),
        *(note(f"{verdict}: {meaning}.") for verdict, meaning in meanings.items()),
        note("A dot is a person, and a digit so many. Brackets hold 95% intervals."),
        tables.scores(comparison),
        tables.reliability(comparison),
        tables.validation(comparison),
        *(Text(), plain(wording.prediction(comparison))),
        tables.cohort(comparison),
    ]
    if comparison.study.warnings:
        parts += [heading("Warnings"), bullets(comparison.study.warnings)]
    parts += [heading("Limits"), bullets(wording.limits(comparison))]
    return Group(*(part for part in parts if part is not None))


def rule_view(comparison: Comparison, rule_id: int) -> RenderableType:
    """One rule, and a sparkline of some of its matches."""
    rule = comparison.rule(rule_id)
    parts: list[RenderableType] = [plain(text, "yellow") for text in wording.notices(comparison)]
    parts += [_rule(comparison, rule), note(f"{rule.verdict}: {wording.VERDICTS[rule.verdict]}.")]
    if excerpts := comparison.excerpts.get(rule.id):
        subject = comparison.settings.recipe.signal_words(rule.signal)
        table = new_table("Person", ">Seconds", capitalised(subject))
        for each in excerpts:
            add_row(table, each.side, f"{each.length_s:.2f}", plain(sparkline(each.values), ACCENT))
        footnote = "Each line has its own scale. matches.csv lists every match."
        parts += [heading("One match each of some people"), table, note(footnote)]
    return Group(*parts)


def _opening(comparison: Comparison) -> RenderableType:
    sizes = " · ".join(counted(n, noun) for noun, n in wording.sizes(comparison).items())
    lines = [plain(comparison.summary, "bold"), plain(sizes)]
    lines += [plain(text, "yellow") for text in wording.notices(comparison)]
    title = plain(f"{comparison.study.name}, by {comparison.settings.outcome}", "bold")
    return Panel(Group(*lines), title=title, title_align="left", border_style=ACCENT)


def _rule(comparison: Comparison, rule: ComparedRule) -> RenderableType:
    verdict = rule.verdict, VERDICT_STYLES.get(rule.verdict, "")
    title = Text.assemble((f"Rule {rule.id}", "bold"), " · ", verdict)
    body = Group(
        plain(rule.sentence, "bold" if rule.verdict == "supported" else ""),
        *([_strips(comparison, rule)] if rule.matched else []),
        bullets(wording.rule_facts(comparison, rule)),
        note(rule.clause),
    )
    return Panel(body, title=title, title_align="left", border_style="none")


def _strips(comparison: Comparison, rule: ComparedRule) -> Table:
    """Every person's rate along one axis, a row for each group or each half of the number."""
    rates = comparison.people[rule.column].to_numpy()
    side = sides(comparison.columns[comparison.settings.outcome])
    place = np.round(rates / rates.max() * (_STRIP_WIDTH - 1)).astype(int)
    grid = Table.grid(padding=(0, 1))
    for name in comparison.settings.groups or sorted(set(side)):
        counts = np.bincount(place[side == name], minlength=_STRIP_WIDTH)
        strip = "".join(" •23456789+"[min(people, 10)] for people in counts)
        add_row(grid, name, Text.assemble(("│", "dim"), (strip, ACCENT), ("│", "dim")))
    add_row(grid, "", note("0%" + wording.level(rule, rates.max()).rjust(_STRIP_WIDTH)))
    return grid
