"""A methods paragraph, written from the settings and versions that a run really used."""

from collections.abc import Callable, Sequence

from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Result, StudyOverview
from ilpmine.mining.vocabulary import USERS_FILE, known_families
from ilpmine.report.kit.numbers import duration
from ilpmine.report.mining.wording import capitalised, count, listing
from ilpmine.rules.sentences import amount

Passage = Callable[[Result], str]


def paragraph(result: Result, analysis: Sequence[Passage]) -> str:
    """Describe the data, the steps of an `analysis` such as `MINING`, and the software."""
    data = [_cohort(result), signals(result.settings.recipe, result.study)]
    steps = [step(result) for step in analysis]
    return " ".join(filter(None, [*data, *steps, software(result.versions)]))


def _cohort(result: Result) -> str:
    used, study = result.used, result.study
    text = (
        f"We analysed {count(len(used), 'subtask segment')} from "
        f"{count(used['session'].nunique(), 'session')} of "
        f"{count(used['participant'].nunique(), 'simulated ' * study.simulated + 'participant')}"
    )
    kind = f" of the type {result.settings.error_type}" if result.settings.error_type else ""
    if used["micro_error"].notna().any():
        text += f"; {result.n_errors:,} had a coded micro-error{kind}"
    if unused := len(result.segments) - len(used):
        reasons = dict.fromkeys(each.why for each in study.left_out if each.what == "segments")
        text += f". We left out {count(unused, 'further segment')}"
        text += f" ({'; '.join(reasons)})" if reasons else ""
    return f"{text}."


def signals(recipe: Recipe, study: StudyOverview) -> str:
    """How positions became speeds."""
    hands = "one hand" if len(recipe.hands) == 1 else "two hands"
    smoothing = (
        f"smoothed with a centred {recipe.smoothing_s:g} s moving average"
        if recipe.smoothing_s
        else "left unsmoothed"
    )
    text = (
        f"Positions of {hands} in {recipe.dimensions} dimensions were resampled to "
        f"{recipe.rate_hz:g} Hz, {smoothing} and differentiated to give speed. "
        f"Gaps of up to {duration(recipe.max_gap_s)} were interpolated"
    )
    if study.still_s:
        text += f"; {duration(study.still_s)} without logged movement counted as standing still"
    if study.lost_s:
        text += f"; {duration(study.lost_s)} without tracking was excluded"
    if recipe.sensors:
        text += f". Sensor readings ({listing(recipe.sensors)}) were resampled and smoothed alike"
    return f"{text}."


def _shapes(result: Result) -> str:
    recipe = result.settings.recipe
    tolerances = [
        amount(shape.tolerance, recipe.signal_unit(signal))
        + (f" for {recipe.signal_words(signal)}" if len(recipe.signals) > 1 else "")
        for signal, shape in result.bins.shapes.items()
    ]
    return (
        "Each segment was approximated by straight lines with the sliding-window algorithm "
        f"(largest deviation {listing(tolerances)}), and levels, rises, falls and durations were "
        "each divided into up to three equal-frequency bins."
    )


def _search(result: Result) -> str:
    settings = result.settings
    topics = [
        family.topic(settings.recipe) if callable(family.topic) else family.topic
        for family in known_families()
        if family.file in result.background and family.needs in (None, *result.segments)
    ]
    topics += ["predicates defined for this study"] * (USERS_FILE in result.background)
    people = min(settings.min_participants, result.used["participant"].nunique())
    without = f" (leaving out {listing(settings.without)})" if settings.without else ""
    return (
        "Using inductive logic programming and without reference to the labels, we listed all "
        f"{count(result.assessment.n_candidates, 'distinct rule')} that matched at least "
        f"{count(settings.min_segments, 'segment')} of "
        f"{count(people, 'participant')}. "
        f"Rules could refer to {listing(['sequences of these lines', *topics])}{without}."
    )


def _definitions(result: Result) -> str:
    columns = result.settings.recipe.measure_columns
    measures = dict.fromkeys(columns[name].measure for name in result.bins.measures)
    return " ".join(f"{capitalised(m.words)}: {m.definition}." for m in measures if m.definition)


def _tests(result: Result) -> str:
    assessment = result.assessment
    if not assessment.permutations:
        return "Rules were ranked but not tested for significance."
    return (
        "Significance was corrected for the whole search with the maximum-statistic method of "
        f"Westfall and Young ({count(assessment.permutations, 'permutation')}, seed "
        f"{result.settings.seed}), once permuting labels within participant and once by "
        f"conditional permutation within {assessment.swapped_within}, with odds from a logistic "
        "model of segment duration, subtask and subtask context. Each later rule was tested on "
        "the segments that no earlier rule matched. A rule was called supported if it passed the "
        f"conditional test at p ≤ {ALPHA}, and associated if it passed only the first. Odds "
        "ratios compare segments within participants, allow for duration and subtask, and are "
        "not corrected for selection."
    )


def _validation(result: Result) -> str:
    if result.validation is None:
        return "The rules were not cross-validated."
    return (
        "A logistic model of duration, subtask and at most "
        f"{count(result.settings.max_rules, 'rule')}, fitted to reproduce a larger regularised "
        "model of the same vocabulary, was cross-validated by participant "
        f"({result.validation.scheme}), with bins, rules and weights refitted in every fold, and "
        "compared on the same folds with a model of duration and subtask alone and with a random "
        "forest on the kinematic measures. The 95% intervals treat the participant as the unit."
    )


def _scoring(result: Result) -> str:
    return (
        "Segments were scored, without any refitting, by a logistic model of duration, subtask "
        f"and {count(len(result.model_rules), 'rule')} learned in an earlier analysis, and were "
        f"flagged for review at a score of {result.model.threshold:.2f} or more, which is the "
        "training study's average risk."
    )


def software(versions: dict[str, str]) -> str:
    """What the analysis ran on."""
    others = [f"{name} {version}" for name, version in versions.items() if name != "ilpmine"]
    return f"The analysis used ilpmine {versions['ilpmine']} with {listing(others)}."


MINING = (_shapes, _search, _definitions, _tests, _validation)
SCORING = (_scoring,)
