"""A result in the terminal: the quick view, and one rule with its matches."""

from itertools import pairwise

import numpy as np
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from ilpmine.core.prose import capitalised, counted
from ilpmine.io.study.review_table import ERROR
from ilpmine.mining.result import Result, Rule
from ilpmine.report.kit.numbers import MISSING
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
from ilpmine.report.mining import tables, wording
from ilpmine.report.mining.presentation import Presentation, evenly

MOST_MATCHES = 500
MOST_MOMENTS = 20

VERDICT_STYLES = {"supported": "bold green", "associated": "bold yellow"}
_MATCH_WIDTH, _CONTEXT_WIDTH = 10, 5


def result_view(shown: Presentation) -> RenderableType:
    """The finding, the rules and their evidence, and the data behind them."""
    result = shown.result
    parts = [
        opening(
            result.study.name, result.summary, wording.sizes_text(shown.cohort()), shown.notices()
        ),
        *shown.opening_parts(),
        heading("Rules, best first"),
        *([_rule(shown, rule) for rule in result.rules] or [plain(wording.no_rules(result))]),
        *_key(result),
        *shown.evidence_parts(),
        tables.agreement(result),
        tables.left_out(result, shown.exclusions()),
        *closing(result.study.warnings, shown.limits()),
    ]
    return Group(*(part for part in parts if part is not None))


def closing(warnings: list[str], limits: list[str]) -> list[RenderableType]:
    """Any warnings, and what the result cannot say."""
    warned = [heading("Warnings"), bullets(warnings)] if warnings else []
    return [*warned, heading("Limits"), bullets(limits)]


def rule_view(shown: Presentation, rule_id: int) -> RenderableType:
    """One rule, and each of its matches with a sparkline of its signal."""
    rule = shown.result.rule(rule_id)
    parts = cautions(shown.notices())
    parts += [_rule(shown, rule), note(f"{rule.verdict}: {wording.VERDICTS[rule.verdict]}.")]
    every = shown.matches_of(rule)
    if every.empty:
        return Group(*parts)
    signal, sample = rule.signal, evenly(every, MOST_MATCHES)
    subject = shown.recipe.signal_words(signal)
    table = new_table("Session", "Subtask", "Time", "Coded", capitalised(subject))
    table.columns[2].no_wrap = table.columns[4].no_wrap = True
    for match in sample.itertuples():
        line = _sparkline(shown, match.session, signal, match.start, match.end)
        time = shown.interval_text(match.session, match.start, match.end)
        add_row(table, match.session, match.subtask, time, _outcome(match.outcome), line)
    title = counted(len(every), "match", "matches")
    if len(sample) < len(every):
        title = f"An even sample of {len(sample)} of {title}; matches.csv has them all"
    footnote = f"Lines show {subject}, each on its own scale, with the match in brackets."
    return Group(*parts, heading(title), table, note(f"{footnote} {shown.clock_note()}"))


def _sparkline(shown: Presentation, session: str, signal: str, start: float, end: float) -> Text:
    """A match with half its length on either side; a match of one point gets half a second."""
    around_s = (end - start) * _CONTEXT_WIDTH / _MATCH_WIDTH or 0.5
    edges = (start - around_s, start, end, end + around_s)
    before, during, after = (shown.excerpt(session, signal, *ends)[1] for ends in pairwise(edges))
    values = np.concatenate([before, during, after])
    low = 0.0 if signal in shown.recipe.hands else np.fmin.reduce(values, initial=np.nan)
    # Stopping short of the full block keeps one row's line apart from the next.
    limits = low, low + 1.15 * (np.fmax.reduce(values, initial=np.nan) - low)
    return Text.assemble(
        (f"{sparkline(before, _CONTEXT_WIDTH, limits)}[", "dim"),
        (sparkline(during, _MATCH_WIDTH, limits), ACCENT),
        (f"]{sparkline(after, _CONTEXT_WIDTH, limits)}", "dim"),
    )


def rule_panel(
    rule_id: int, verdict: str, sentence: str, *details: RenderableType, counts: str = ""
) -> Panel:
    """A rule's sentence and `details`, under its number, its verdict and any `counts`."""
    style = VERDICT_STYLES.get(verdict, "")
    title = Text.assemble((f"Rule {rule_id}", "bold"), " · ", (verdict, style), counts)
    body = Group(plain(sentence, "bold" if verdict == "supported" else ""), *details)
    return Panel(body, title=title, title_align="left", border_style="none")


def _rule(shown: Presentation, rule: Rule) -> RenderableType:
    verdict, counts = wording.verdict(shown.result, rule), ""
    if "coded error" in shown.cohort():
        here = "here " * (verdict != rule.verdict)
        counts = f" · {here}{{T, F}} = {{{rule.true_positives}, {rule.false_positives}}}"
    details = bullets(shown.rule_facts(rule)), note(rule.clause)
    return rule_panel(rule.id, verdict, rule.sentence, *details, counts=counts)


def _key(result: Result) -> list[RenderableType]:
    meanings = wording.verdict_meanings(result) | wording.measure_meanings(result)
    lines = [f"{term}: {text}." for term, text in meanings.items()]
    if result.rules:
        lines.append(f"{{T, F}}: matched segments with and without an error. {wording.SEGMENT}")
        lines.append(wording.allowed_for(result))
        lines.append(f"Brackets hold 95% intervals. {wording.OPTIMISTIC}")
    return [note(line) for line in lines]


def moment_table(shown: Presentation) -> RenderableType | None:
    """The moments with the highest scores."""
    every = shown.moments
    if every.empty:
        return None
    table = new_table("Session", "Subtask", "Time", ">Score", ">Rule", "Coded")
    table.columns[2].no_wrap = True
    for row in every.head(MOST_MOMENTS).itertuples():
        own = shown.passed_matches[shown.passed_matches["segment"] == row.Index].sort_values(
            "start"
        )
        spans = list(zip(own["start"], own["end"], strict=True)) or [(row.start, row.end)]
        times = "\n".join(shown.interval_text(row.session, *span) for span in spans)
        rules = "\n".join(map(str, own["rule"])) or MISSING
        add_row(
            table, row.session, row.subtask, times, f"{row.score:.2f}", rules, _outcome(row.outcome)
        )
    footnote = shown.moments_note()
    if len(every) > MOST_MOMENTS:
        footnote = f"The {MOST_MOMENTS} highest of {len(every):,}; see segments.csv. {footnote}"
    return Group(heading("Moments to check on video"), table, note(footnote))


def _outcome(outcome: str) -> Text:
    return plain(outcome, "bold" if outcome == ERROR else "dim")
