"""A comparison's tables for a reader: the cohort, the usual scores, reliability and validation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ilpmine.core.prose import capitalised, in_a_row
from ilpmine.evidence.people.reliability import USABLE
from ilpmine.mining.compare.question import is_descriptive
from ilpmine.mining.compare.recording_terms import LENGTH, MIX, NOISE, RATE, TRACKING
from ilpmine.mining.compare.result import Balance, Compared, Comparison
from ilpmine.report.comparison import wording
from ilpmine.report.comparison.privacy import SMALLEST_SHOWN, WITHHELD
from ilpmine.report.kit.numbers import MISSING, estimate, p_value
from ilpmine.report.kit.table import TextTable

PREDICTORS = {
    "model": "Rules + covariates",
    "baseline": "Covariates alone",
    "usual_scores": "Usual scores + covariates",
    "forest": "Random forest",
}


def cohort(comparison: Comparison, anonymised: bool = False) -> TextTable:
    """The people and their recordings by group, and whether each thing goes with the outcome."""
    settings, columns = comparison.settings, comparison.columns
    sides = {name: columns[settings.outcome] == name for name in settings.groups}
    sides = sides or {"Everyone": columns["participant"].notna()}
    least = SMALLEST_SHOWN if anonymised else 0
    rows: list[list[str]] = [["People", *(str(own.sum()) for own in sides.values()), "", ""]]
    for label, values, balance in _described(comparison):
        ending = [p_value(balance.p), "yes" if balance.columns else "no"] if balance else ["", ""]
        if values is None:
            rows.append([label, *[""] * len(sides), *ending])
        elif values.dtype.kind in "fi":
            rows.append([label, *(_mean(values[own], least) for own in sides.values()), *ending])
        else:
            rows += _shares(label, values, list(sides.values()), least, ending)
    note = f"Mean (standard deviation), or people. p is for a link with {settings.outcome}."
    note += f" {WITHHELD} stands for what fewer than {least} people would give away." * anonymised
    header = ["", *(f">{name}" for name in sides), ">p", "Allowed for"]
    return TextTable("The cohort", header, rows, note)


def _described(comparison: Comparison) -> Iterator[tuple[str, pd.Series | None, Balance | None]]:
    settings, people = comparison.settings, comparison.people
    own, recorded = (
        {each.name: each for each in comparison.covariates if each.kind == kind}
        for kind in ("column", "recording")
    )
    for name, values in comparison.columns.drop(columns="participant").items():
        if is_descriptive(values) and (name != settings.outcome or not settings.groups):
            yield str(name), values, own.get(str(name))
    if people["sessions"].max() > 1:
        yield "Sessions", people["sessions"], None
    yield "Segments", people["segments"], None
    yield "Segment length (s)", people["segment_s"], recorded.get(LENGTH)
    yield "Sample rate (Hz)", people["rate_hz"], recorded.get(RATE)
    unit = settings.recipe.length_unit or "units"
    noise, unit = (1000 * people["noise"], "mm") if unit == "m" else (people["noise"], unit)
    yield f"Sensor noise ({unit})", noise, recorded.get(NOISE)
    lost = 100 * people.filter(regex="(?<!root_)lost_share$").filter(regex="^(?!root_)").mean(
        axis=1
    )
    yield "Lost tracking (%)", lost, recorded.get(TRACKING)
    if MIX in recorded:
        yield capitalised(MIX), None, recorded[MIX]


def _mean(values: pd.Series, least: int) -> str:
    if values.count() < max(least, 1):
        return WITHHELD if values.count() else MISSING
    size = max(abs(values.mean()), 1e-9)
    decimals = 0 if size >= 100 or not values.any() else max(1, 1 - int(np.floor(np.log10(size))))
    spread = f" ({values.std():,.{decimals}f})" if values.count() > 1 else ""
    return f"{values.mean():,.{decimals}f}{spread}"


def _shares(
    label: str, values: pd.Series, sides: list[pd.Series], least: int, ending: list[str]
) -> list[list[str]]:
    """If one count is too small to show, the others would give it away."""
    levels = sorted(values.dropna().unique())
    counts = np.array([[(values[own] == level).sum() for own in sides] for level in levels])
    if ((counts > 0) & (counts < least)).any():
        return [[label, *[WITHHELD] * len(sides), *ending]]
    return [
        [f"{label}: {level}", *map(str, row), *(["", ""] if rank else ending)]
        for rank, (level, row) in enumerate(zip(levels, counts, strict=True))
    ]


def scores(comparison: Comparison) -> TextTable:
    """The field's usual scores, for the reader to set the rules against."""
    settings, rows = comparison.settings, []
    for score in comparison.scores:
        means = [wording.level(score, mean) for mean in score.means]
        for rank, each in enumerate(score.effects):
            name = capitalised(score.words) + f": {each.group}" * (len(score.effects) > 1)
            shown = [""] * len(means) if rank else means
            rows.append([name, *shown, wording.effect(score, each), p_value(each.p)])
    kind = (
        "Adjusted difference"
        if settings.groups
        else f"Adjusted, for each unit of {settings.outcome}"
    )
    header = ["Score", *(f">{name}" for name in settings.groups or ["Mean"]), f">{kind}", ">p"]
    names = [name for name in wording.allowed_for(comparison) if name not in (LENGTH, MIX)]
    note = "Times and counts are for one session, and errors a share of the coded segments. "
    note += f"Differences are from {settings.groups[0]}. " if settings.groups else ""
    note += f"Allowed for: {in_a_row(names)}. " if names else ""
    return TextTable("The usual scores", header, rows, f"{note}Each p is for that score alone.")


def reliability(comparison: Comparison) -> TextTable:
    """Every rule's and score's reliability, and what it would take to be usable."""
    named: dict[str, Compared] = {f"Rule {r.id}": r for r in comparison.rules if r.matched}
    named |= {capitalised(score.words): score for score in comparison.scores}
    known = {name: each.reliability for name, each in named.items() if each.reliability}
    rows = [
        [
            *(name, "sessions" if found.method == "sessions" else "halves"),
            *(estimate(found.icc), f"{found.segments:.0f}"),
            f"{found.segments_needed:,}" if found.segments_needed else "cannot tell",
        ]
        for name, found in known.items()
    ]
    note = f"An ICC of {USABLE} is the usual least for ranking people."
    if any(found.method == "split_half" for found in known.values()):
        note += " Halves of one visit agree better than two days do, so that figure is a ceiling."
    header = ["", "Between", ">ICC", ">Segments", f">Needed for {USABLE}"]
    return TextTable("Would a person get the same value again?", header, rows, note)


def validation(comparison: Comparison) -> TextTable | None:
    """The model beside its rivals."""
    if (found := comparison.validation) is None:
        return None
    gains = [None, found.gain_over_baseline, found.gain_over_usual_scores, found.gain_over_forest]
    rows = [
        [label, estimate(getattr(found, name)), estimate(gain, "+.2f") if gain else ""]
        for (name, label), gain in zip(PREDICTORS.items(), gains, strict=True)
    ]
    note = "The forest knows the covariates, and each person's mean and spread of every measure."
    note += " AUC is the mean of each group against the rest." * (
        len(comparison.settings.groups) > 2
    )
    note += " A group is too small for an honest interval." * bool(np.isnan(found.model.low))
    metric = ">AUC" if found.metric == "auc" else ">Correlation"
    return TextTable(
        f"Validation: {found.scheme}", ["Predictor", metric, ">Gain by rules"], rows, note
    )


def model(comparison: Comparison) -> TextTable:
    """The weighted rules that were validated, as fitted to everyone."""
    settings = comparison.settings
    names = (
        settings.groups[1:] if len(settings.groups) == 2 else settings.groups or [settings.outcome]
    )
    rows = [
        [rule.sentence, *(f"{w:+.2f}" for w in rule.weights)] for rule in comparison.model_rules
    ]
    note = "A weight multiplies the root of the rule's rate. Being here is no evidence for a rule."
    header = ["Rule", *(f">Weight for {name}" for name in names)]
    return TextTable(
        "The weighted rules", header, rows, note if rows else "No rule earned a place."
    )
