"""A comparison in the terminal: the quick view, and one rule."""

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ilpmine.core.prose import capitalised
from ilpmine.mining.compare.excerpts import sides
from ilpmine.mining.compare.result import ComparedRule, Comparison
from ilpmine.report.comparison import tables, wording
from ilpmine.report.kit.terminal import (
    ACCENT,
    add_row,
    bullets,
    cautions,
    heading,
    new_table,
    note,
    opening,
    plain,
    sparkline,
)
from ilpmine.report.mining.terminal import closing, rule_panel
from ilpmine.report.mining.wording import sizes_text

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
        *closing(comparison.study.warnings, wording.limits(comparison)),
    ]
    return Group(*(part for part in parts if part is not None))


def rule_view(comparison: Comparison, rule_id: int) -> RenderableType:
    """One rule, and a sparkline of some of its matches."""
    rule = comparison.rule(rule_id)
    parts = cautions(wording.notices(comparison))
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
    title = f"{comparison.study.name}, by {comparison.settings.outcome}"
    size = sizes_text(wording.sizes(comparison))
    return opening(title, comparison.summary, size, wording.notices(comparison))


def _rule(comparison: Comparison, rule: ComparedRule) -> RenderableType:
    strips = [_strips(comparison, rule)] if rule.matched else []
    facts = bullets(wording.rule_facts(comparison, rule))
    return rule_panel(rule.id, rule.verdict, rule.sentence, *strips, facts, note(rule.clause))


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
