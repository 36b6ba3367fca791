"""A methods paragraph, written from the settings and versions that a run really used."""

from collections.abc import Callable, Sequence

from ilpmine.core.prose import counted, in_a_row
from ilpmine.evidence.effects import WIDENING_FOR_SEARCH
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Mined, Result, StudyOverview
from ilpmine.mining.vocabulary import USERS_FILE, known_families
from ilpmine.report.kit.numbers import duration
from ilpmine.report.mining.wording import allowed_for
from ilpmine.rules.sentences import amount

Passage = Callable[[Result], str]

REFERENCES = (
    "Balasubramanian S, Melendez-Calderon A, Roby-Brami A, Burdet E (2015). On the analysis of "
    "movement smoothness. Journal of NeuroEngineering and Rehabilitation 12, 112.",
    "Berrett TB, Wang Y, Barber RF, Samworth RJ (2020). The conditional permutation test for "
    "independence while controlling for confounders. Journal of the Royal Statistical Society B "
    "82(1), 175–197.",
    "Firth D (1993). Bias reduction of maximum likelihood estimates. Biometrika 80(1), 27–38.",
    "Keogh E, Chu S, Hart D, Pazzani M (2001). An online algorithm for segmenting time series. "
    "IEEE International Conference on Data Mining, 289–296.",
    "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing: Examples and Methods for "
    "p-Value Adjustment. Wiley.",
)


def paragraph(result: Result, analysis: Sequence[Passage]) -> str:
    """Describe the data, the steps of an `analysis` such as `MINING`, and the software."""
    data = [_cohort(result), signals(result.settings.recipe, result.study)]
    steps = [step(result) for step in analysis]
    return " ".join(filter(None, [*data, *steps, software(result.versions)]))


def references(text: str) -> list[str]:
    """List the works that a text cites."""
    return [work for work in REFERENCES if work.split()[0] in text]


def _cohort(result: Result) -> str:
    used, study = result.used, result.study
    text = (
        f"We analysed {counted(len(used), 'subtask segment')} from "
        f"{counted(used['session'].nunique(), 'session')} of "
        f"{counted(used['participant'].nunique(), 'simulated ' * study.simulated + 'participant')}"
    )
    kind = f" of the type {result.settings.error_type}" if result.settings.error_type else ""
    if used["micro_error"].notna().any():
        text += f"; {result.n_errors:,} had a coded micro-error{kind}"
    if unused := len(result.segments) - len(used):
        reasons = dict.fromkeys(each.why for each in study.left_out if each.what == "segments")
        text += f". We left out {counted(unused, 'further segment')}"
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
        text += f". Sensor readings ({in_a_row(recipe.sensors)}) were resampled and smoothed alike"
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
        f"(Keogh et al., 2001; largest deviation {in_a_row(tolerances)}), and levels, rises, falls "
        "and durations were each divided into up to three equal-frequency bins."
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
    without = f" (leaving out {in_a_row(settings.without)})" if settings.without else ""
    return (
        "Using inductive logic programming and without reference to the labels, we listed all "
        f"{counted(result.assessment.n_candidates, 'distinct rule')} that matched at least "
        f"{counted(settings.min_segments, 'segment')} of "
        f"{counted(people, 'participant')}. "
        f"Rules could refer to {in_a_row(['sequences of these lines', *topics])}{without}."
    )


def _definitions(result: Result) -> str:
    columns = result.settings.recipe.measure_columns
    searched = columns.values() if result.bins.measures else ()
    measures = dict.fromkeys(column.measure for column in searched)
    cited = {"sparc", "log_jerk"} & {measure.name for measure in measures}
    parts = [f"{m.words} ({m.definition})" if m.definition else m.words for m in measures]
    source = " Smoothness follows Balasubramanian et al. (2015)." if cited else ""
    return f"The measures were: {'; '.join(parts)}.{source}" if parts else ""


def _tests(result: Result) -> str:
    assessment = result.assessment
    if not assessment.permutations:
        return "Rules were ranked but not tested for significance."
    return (
        "Significance was corrected for the whole search with the maximum-statistic method "
        f"(Westfall and Young, 1993; {counted(assessment.permutations, 'permutation')}, seed "
        f"{result.settings.seed}), once permuting labels within participant and once by "
        f"conditional permutation (Berrett et al., 2020) within {assessment.swapped_within}, with "
        f"odds from a conditional logistic model. {allowed_for(result)} "
        "Each later rule was tested on the segments that no earlier rule matched. A rule was "
        f"called supported if it passed the conditional test at p ≤ {ALPHA}, and associated if it "
        "passed only the first."
    )


def _effects(result: Result) -> str:
    if result.assessment.test_version == 1:
        text = (
            "Rules' odds ratios compare segments within participants, allow for duration and "
            "subtask, were shrunk by a normal prior and are not corrected for selection."
        )
    else:
        text = (
            "Rules' adjusted odds ratios come from the same model with the rule added, without a "
            "prior on it and with Firth's (1993) correction. They are not corrected for selection, "
            f"and their intervals were made {WIDENING_FOR_SEARCH:g} times as wide."
        )
    if isinstance(result, Mined) and result.context.switches:
        also = ", and then also for duration and subtask" * bool(result.context.switch_adjusted)
        text += f" The odds ratio at task switches allows for the participant alone{also}."
    return text


def _validation(result: Result) -> str:
    if result.validation is None:
        return "The rules were not cross-validated."
    return (
        "A logistic model of duration, subtask and at most "
        f"{counted(result.settings.max_rules, 'rule')}, fitted to reproduce a larger regularised "
        "model of the same vocabulary, was cross-validated by participant "
        f"({result.validation.scheme}), with bins, rules and weights refitted in every fold, and "
        "compared on the same folds with a model of duration and subtask alone and with a random "
        "forest on the kinematic measures."
        + (
            " Each fold's own best rules were also scored alone."
            if result.validation.findings
            else ""
        )
        + " The 95% intervals treat the participant as the unit."
    )


def _scoring(result: Result) -> str:
    return (
        "Segments were scored, without any refitting, by a logistic model of duration, subtask "
        f"and {counted(len(result.model_rules), 'rule')} learned in an earlier analysis, and were "
        f"flagged for review at a score of {result.model.threshold:.2f} or more, which is the "
        "training study's average risk."
    )


def software(versions: dict[str, str]) -> str:
    """What the analysis ran on."""
    others = [f"{name} {version}" for name, version in versions.items() if name != "ilpmine"]
    return f"The analysis used ilpmine {versions['ilpmine']} with {in_a_row(others)}."


MINING = (_shapes, _search, _definitions, _tests, _effects, _validation)
SCORING = (_scoring,)
