"""The sentences that the terminal and the page share."""

import math
import re

from ilpmine.core.prose import counted, in_a_row
from ilpmine.evidence.effects import Effect
from ilpmine.evidence.explanation import but_explained, in_words
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Mined, Result, Rule, StudyOverview, Validation
from ilpmine.report.kit.numbers import odds_ratio, p_statement, percent

SIMULATED = "Simulated data: these results say nothing about real people."
OPTIMISTIC = (
    "A rule's rates and ratios are optimistic, because it was chosen on the same data. Their "
    "intervals are widened for that, and only a rule well clear of chance has any."
)
FIRST_TEST = (
    "These rules were tested by an earlier release, which allowed only for participant, segment "
    "length and subtask. Sessions, fatigue, lost tracking or a condition could pass that test. "
    "Mine the study again before you rely on a verdict."
)
SEGMENT = "A segment is one participant doing one subtask once."

VERDICTS = {
    "supported": "more errors than expected if movement played no part, after the whole search",
    "associated": "stronger than chance, but something other than movement explains it",
    "exploratory": "could be chance, since shuffled labels give rules as strong; not a finding",
    "untested": "not tested against chance; not a finding",
}
MOST_WARNINGS = 30
PASSED = ("supported", "associated")
LEVELS = {"low": "low", "middle": "moderate", "high": "high"}


def sizes_text(sizes: dict[str, int]) -> str:
    """A study's size, from numbers by what they count."""
    return " · ".join(counted(size, noun) for noun, size in sizes.items())


def study_notices(study: StudyOverview, error_type: str | None) -> list[str]:
    """Say so if the data are simulated, or only one type of error counts."""
    one_type = f"These rules are about one type of error only: {error_type}."
    return [SIMULATED] * study.simulated + [one_type] * bool(error_type)


def first_warnings(warnings: list[str]) -> list[str]:
    """As many as a page has room for, and the number of the rest."""
    more = len(warnings) - MOST_WARNINGS
    return warnings[:MOST_WARNINGS] + [f"And {more:,} more, in result.json."] * (more > 0)


def signal_label(recipe: Recipe, signal: str) -> str:
    """A signal as an axis label."""
    if signal in recipe.sensors:
        return signal
    unit = recipe.signal_unit(signal)
    return f"Speed ({unit})" if len(recipe.hands) == 1 else f"Speed, {signal} ({unit})"


def no_rules(result: Result) -> str:
    """Why there is no rule to show."""
    settings = result.settings
    return (
        "No movement pattern went with errors among those seen in at least "
        f"{counted(settings.min_segments, 'segment')} of "
        f"{counted(settings.min_participants, 'participant')}."
    )


def reach(rule: Rule) -> str:
    """How many segments a rule matches, and of how many people."""
    return f"{counted(rule.matched, 'segment')} of {counted(rule.participants, 'participant')}"


def coverage(rule: Rule) -> str:
    """A rule's counts in words."""
    if not rule.matched:
        return "It matches no segment."
    parts = [f"{rule.true_positives:,} with a coded error", f"{rule.false_positives:,} without"]
    uncoded = rule.matched - rule.true_positives - rule.false_positives
    start = f"It matches {reach(rule)}"
    if uncoded == rule.matched:
        return f"{start}, none of them coded."
    return f"{start}: {in_a_row(parts + [f'{uncoded:,} not coded'] * bool(uncoded))}."


def verdict(result: Result, rule: Rule) -> str:
    """A rule's verdict, with the study that it comes from if that is another."""
    return f"{rule.verdict} in {result.evidence_from}" if result.evidence_from else rule.verdict


def errors_against(observed: int, expected: float) -> str:
    """Set a count of errors beside the null's."""
    errors = counted(observed, "error")
    return f"{errors}, where {expected:,.1f} were expected if movement played no part"


def against_the_null(result: Result, rule: Rule) -> str:
    """A rule's one test: errors observed and expected in the segments that it was tested on."""
    # A result lists its findings first, so their ids count from 1.
    finding = dict(enumerate(result.assessment.findings, 1)).get(rule.id)
    p = "" if rule.p_adjusted is None else f" ({p_statement(rule.p_adjusted)})"
    if finding is None:
        return ""
    if math.isnan(finding.new_expected):
        return p and f"It was tested allowing for segment length and subtask{p}."
    subject = "It" if rule.id == 1 else "Outside the segments of the earlier rules it"
    return f"{subject} matched {errors_against(finding.new_errors, finding.new_expected)}{p}."


def _effect(result: Result, effect: Effect) -> str:
    inside, outside = effect.risk_covered.value, effect.risk_uncovered.value
    text = (
        f"Errors occurred in {percent(effect.risk_covered)} of its segments and "
        f"{percent(effect.risk_uncovered)} of the rest"
    )
    if inside < 1 and outside > 0:
        plain = Estimate(inside / (1 - inside) / outside * (1 - outside))
        text += f", an unadjusted odds ratio of {odds_ratio(plain)}"
    if math.isnan(effect.odds_ratio.value):
        return f"{text}."
    prior = ", and shrunk by a prior," * (result.assessment.test_version == 1)
    adjusted = odds_ratio(effect.odds_ratio)
    return f"{text}. Adjusted as the test is{prior or ','} the odds ratio is {adjusted}."


def explanation(result: Result, rule: Rule) -> str:
    """Why an associated rule is not supported."""
    if result.assessment.test_version == 1:
        return "This goes with errors, but segment length or subtask may explain it."
    return f"This goes with errors, {but_explained(rule.explained_by)}."


def rule_evidence(result: Result, rule: Rule) -> list[str]:
    """A rule's test, what explains it, its effect size and its stability."""
    evidence = [against_the_null(result, rule)]
    if rule.verdict == "associated":
        evidence.append(explanation(result, rule))
    evidence += [_effect(result, rule.effect)] if rule.effect else []
    if rule.returns is not None and result.validation:
        evidence.append(
            f"It or a close variant returned in {rule.returns} of {result.validation.n_folds} "
            "searches that left people out."
        )
    return list(filter(None, evidence))


def allowed_for(result: Result) -> str:
    """What the p-values, expected counts and adjusted ratios allow for."""
    assessment = result.assessment
    names = assessment.allowed_for
    joint = ", " if len(names) > 1 else " and " * len(names)
    text = f"The adjusted test allowed for the participant{joint}"
    reasons = [f"“{name}”, since {why}" for name, why in assessment.columns_left_out.items()]
    left_out = f" It left out the column {'; and '.join(reasons)}." if reasons else ""
    return f"{text}{in_words(names)}.{left_out}"


def tracking(result: Mined) -> str:
    """Say so if the quality of tracking goes with errors, and otherwise nothing."""
    if not result.context.tracking:
        return ""
    worse, rest = result.context.tracking
    if worse.p is None or worse.p > ALPHA:
        return ""
    return (
        f"Lost or faulty tracking itself goes with errors: they occurred in "
        f"{percent(worse.rate.value)} of the {counted(worse.segments, 'worse-tracked segment')} "
        f"and {percent(rest.rate.value)} of the rest ({p_statement(worse.p)}). "
        "The adjusted test allowed for that."
    )


def measure_meanings(result: Result) -> dict[str, str]:
    """What the measures that the rules name mean."""
    named = {word for rule in result.rules for word in re.split(r"'?[(),]'?", rule.clause)}
    columns = result.settings.recipe.measure_columns
    measures = [column.measure for name, column in columns.items() if name in named]
    return {measure.words: measure.definition for measure in measures if measure.definition}


def verdict_meanings(result: Result) -> dict[str, str]:
    """The verdicts that occur in a result, with their meanings."""
    given = {rule.verdict for rule in result.rules + result.subtask_rules}
    return {verdict: meaning for verdict, meaning in VERDICTS.items() if verdict in given}


def best_rules(validation: Validation) -> str:
    """Name the rules whose held-out performance is given apart from the model's."""
    return (
        "the best rule" if validation.n_findings == 1 else f"the {validation.n_findings} best rules"
    )


def prediction(result: Result) -> str:
    """What validation says about people whom the findings and the model have not seen."""
    validation = result.validation
    if validation is None:
        return "No validation was run, so nothing here says how the rules do on other people."
    opening = "In people left out of training,"
    if (alone := validation.findings) is not None:
        opening = (
            f"{opening} {best_rules(validation)} alone found {percent(alone.sensitivity.value)} of "
            f"the errors and flagged {percent(1 - alone.specificity.value)} of the other segments: "
            f"AUC {alone.auc.value:.2f}. Apart from the findings,"
        )
    return (
        f"{opening} the scoring model, with up to {counted(result.settings.max_rules, 'rule')} of "
        f"its own, had AUC {validation.model.auc.value:.2f}, against "
        f"{validation.baseline.auc.value:.2f} without rules (0.5 is guessing, 1 is perfect). "
        + _gain(result, validation.gain_over_baseline)
    )


def _gain(result: Result, gain: Estimate) -> str:
    if not result.model_rules:
        return "No rule earned a place in the final model, which uses length and subtask alone."
    if gain.high < 0:
        return "It finds errors worse than segment length and subtask alone."
    if not gain.low > 0:
        return "It is not clearly better than segment length and subtask alone."
    if any(rule.verdict == "supported" for rule in result.rules):
        return "It finds errors better than segment length and subtask alone."
    return (
        "That gain is no evidence about movement: unlike the test, the model is free to use "
        "whatever sets people, sessions or conditions apart."
    )


def uncovered(result: Mined) -> str:
    """How many errors no movement rule explains."""
    row = result.context.uncovered
    rules = "supported or associated" if result.settings.permutations else "listed"
    if row.errors == row.segments:
        return f"No {rules} movement rule matches any of the {counted(row.segments, 'error')}."
    return (
        f"Of the {counted(row.segments, 'error')}, {row.errors:,} match no {rules} movement rule: "
        f"{percent(row.rate)}."
    )
