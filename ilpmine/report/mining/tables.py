"""The tables that the terminal and the page share, as text."""

import math
from collections import Counter

from ilpmine.core.bins import Bins
from ilpmine.core.prose import capitalised, counted, in_a_row
from ilpmine.evidence.context import RateRow
from ilpmine.evidence.intervals import TOO_FEW, Estimate
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.records import Exclusion
from ilpmine.mining.result import Mined, Result
from ilpmine.report.kit.numbers import (
    MISSING,
    duration,
    estimate,
    odds_ratio,
    p_statement,
    p_value,
    percent,
)
from ilpmine.report.kit.table import TextTable
from ilpmine.rules.sentences import amount
from ilpmine.rules.shapes import FALLS, LEVELS, RISES, SPANS


def performance(title: str, models: dict[str, Performance], more: str = "") -> TextTable:
    """How well some models find errors. `more` ends the note."""
    rows = [
        [
            name,
            estimate(each.auc),
            estimate(each.average_precision),
            percent(each.sensitivity),
            percent(each.specificity),
        ]
        for name, each in models.items()
    ]
    columns = ["Model", ">AUC", ">Average precision", ">Sensitivity", ">Specificity"]
    few = f" {TOO_FEW}" * any(math.isnan(each.auc.low) for each in models.values())
    note = f"Brackets hold 95% intervals over participants.{few}{more}"
    return TextTable(title, columns, rows, note)


def ranked_subtasks(result: Mined, most: int) -> list[RateRow]:
    """The subtasks with the highest error rates, highest first."""
    return sorted(result.context.subtasks, key=lambda row: -row.rate.value)[:most]


def subtasks(result: Mined, most: int) -> TextTable:
    """Error rates by subtask."""
    rows, p = ranked_subtasks(result, most), result.context.p_subtasks
    notes = []
    if len(rows) < len(result.context.subtasks):
        notes.append(f"The {most} highest of {len(result.context.subtasks):,} subtasks.")
    if p is not None:
        notes.append("p asks whether a rate is raised, allowing for the number of subtasks.")
    return _rates("Errors by subtask", "Subtask", rows, " ".join(notes))


def switches(result: Mined) -> TextTable:
    """Error rates just after a change of task and elsewhere."""
    context = result.context
    note = context.switch_note
    if note is None:
        test = "" if context.p_switch is None else f", {p_statement(context.p_switch)}"
        ratio = odds_ratio(context.switch_odds_ratio)
        note = (
            f"Just after a change of task, the odds ratio of an error is {ratio}{test}, allowing "
            "only for the participant."
        )
        if context.switch_adjusted:
            adjusted = odds_ratio(context.switch_adjusted)
            note += f" Allowing for segment length and subtask too, it is {adjusted}."
    return _rates("Errors at task switches", "Segment", context.switches, note, with_p=False)


def _rates(
    title: str, kind: str, rates: list[RateRow], note: str, with_p: bool = True
) -> TextTable:
    columns = [kind, ">Segments", ">Errors", ">Error rate", ">p"]
    rows = [
        [row.name, f"{row.segments:,}", f"{row.errors:,}", percent(row.rate), p_value(row.p)]
        for row in rates
    ]
    if any(math.isnan(row.rate.low) for row in rates):
        note = f"{note} {TOO_FEW}".strip()
    width = 5 if with_p and any(row.p is not None for row in rates) else 4
    return TextTable(title, columns[:width], [row[:width] for row in rows], note)


def subtask_rules(result: Mined) -> TextTable | None:
    """Rules that say nothing about movement."""
    if not result.subtask_rules:
        return None
    rows = [
        [
            rule.sentence,
            rule.verdict,
            f"{rule.true_positives:,}",
            f"{rule.false_positives:,}",
            p_value(rule.p_search),
        ]
        for rule in result.subtask_rules
    ]
    columns = ["Rule", "Verdict", ">With error", ">Without", ">p"]
    note = (
        "These say where errors fall, not how the hand moved, so they are at most associated. "
        "Their p allows for every rule searched, so it is stricter than in the tables above."
    )
    return TextTable("Rules of context alone", columns, rows, note)


def model(result: Result) -> TextTable:
    """The weighted rules behind each segment's score."""
    listed = {rule.id for rule in result.rules}
    rows = [
        [f"Rule {rule.id}" if rule.id in listed else rule.sentence, f"{weight:+.2f}"]
        for rule, weight in zip(result.model_rules, result.model.weights, strict=True)
    ]
    added = "adds these weights (log odds) to" if rows else "uses no rule, only"
    note = (
        f"The score {added} terms for segment length and subtask, and flags a segment from "
        f"{result.model.threshold:.2f}. Every weight is in result.json."
    )
    if any(rule.id not in listed for rule in result.model_rules):
        note += " Rules written out here were chosen to predict; they are untested, not findings."
    return TextTable("The scoring model", ["Rule", ">Weight"], rows, note)


def smoothing(result: Mined) -> TextTable | None:
    """The same rules under other smoothing windows."""
    checks = sorted(result.smoothing_checks, key=lambda check: (check.rule, check.smoothing_s))
    rows = [
        [
            str(check.rule),
            f"{check.smoothing_s:g} s",
            f"{check.true_positives:,}",
            f"{check.false_positives:,}",
            odds_ratio(check.effect.odds_ratio),
        ]
        for check in checks
    ]
    columns = ["Rule", ">Smoothing", ">With error", ">Without", ">Odds ratio"]
    note = (
        f"The rules were found at {result.settings.recipe.smoothing_s:g} s. Bins are refitted for "
        "each window; an adjusted odds ratio near 1 means that the rule does not hold there."
    )
    return TextTable("Other smoothing windows", columns, rows, note) if rows else None


def left_out(result: Result, exclusions: list[Exclusion]) -> TextTable:
    """What was not used and why, and how gaps in the traces were read."""
    counts: Counter[tuple[str, str]] = Counter()
    seconds: dict[tuple[str, str], float] = {}
    for each in exclusions:
        counts[each.what, each.why] += each.count
        seconds[each.what, each.why] = seconds.get((each.what, each.why), 0) + each.seconds
    rows = [
        # Lost samples get no time here: the short gaps among them are bridged, and not lost.
        [
            *kind,
            f"{n:,}",
            duration(seconds[kind]) if seconds[kind] and kind[0] != "samples" else MISSING,
        ]
        for kind, n in counts.items()
    ]
    study, recipe = result.study, result.settings.recipe
    samples = sum(map(len, result.recordings.values()))
    lost = f"{duration(study.lost_s)} had no" if study.lost_s else "none lacked"
    note = (
        f"Used {len(result.used):,} of {counted(len(result.segments), 'segment')}. "
        f"Of {duration(samples / recipe.rate_hz)} recorded, {lost} tracking."
    )
    if study.still_s:
        note += f" {duration(study.still_s)} without rows was read as standing still."
    return TextTable(
        "Data quality and exclusions", ["Left out", "Why", ">Count", ">Time"], rows, note
    )


def bin_range(bins: Bins, name: str, unit: str) -> str:
    """A bin's range in few words."""
    low, high = bins.bounds(name)
    if high is None:
        return "any amount" if low is None else f"{amount(low, unit)} or more"
    return f"under {amount(high, unit)}" if low is None else f"{amount(low)}–{amount(high, unit)}"


def bins(result: Result) -> TextTable:
    """What each word of a rule stands for."""
    recipe, rows = result.settings.recipe, []
    for signal, shape in result.bins.shapes.items():
        unit, subject = recipe.signal_unit(signal), capitalised(recipe.signal_words(signal))
        for quantity, names, fitted, own_unit in (
            ("is", LEVELS, shape.level, unit),
            ("rises", RISES, shape.rise, unit),
            ("falls", FALLS, shape.fall, unit),
            ("changes over", SPANS, shape.span, "s"),
        ):
            ranges = [
                bin_range(fitted, name, own_unit) if name in fitted.names else MISSING
                for name in names
            ]
            rows.append([f"{subject} {quantity}", *ranges])
    columns = ["", "Low, slight or short", "Moderate", "High, sharp or long"]
    note = "Each range held an equal share of the training study's values, as far as ties allow."
    return TextTable("What the words stand for", columns, rows, note)


def agreement(result: Result) -> TextTable | None:
    """How well the raters agreed on which segments hold an error."""
    found = result.study.agreement
    if found is None:
        return None
    if not found["segments"]:
        return TextTable("Rater agreement", [], [], "No segment was coded by two raters.")
    rows = [[in_a_row(found["raters"]), _kappa(**found["kappa"])]]
    if len(found["pairs"]) > 1:
        rows += [[" and ".join(pair["raters"]), _kappa(pair["kappa"])] for pair in found["pairs"]]
    note = (
        f"They differ on {found['disagreements']:,} of {counted(found['segments'], 'segment')} "
        "coded by two or more. Kappa is 0 for chance agreement and 1 for perfect."
        + f" {TOO_FEW}"
        * (found["kappa"]["low"] is None)
    )
    return TextTable("Rater agreement", ["Raters", ">Kappa"], rows, note)


def _kappa(value: float | None, low: float | None = None, high: float | None = None) -> str:
    return estimate(Estimate(*(math.nan if each is None else each for each in (value, low, high))))
