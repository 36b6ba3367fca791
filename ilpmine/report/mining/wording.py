"""The sentences that the terminal and the page share."""

from ilpmine.evidence.effects import Effect
from ilpmine.mining.result import Mined, Result, Rule
from ilpmine.report.kit.numbers import odds_ratio, p_statement, percent

SIMULATED = "Simulated data: these results say nothing about real people."
OPTIMISTIC = "Effect sizes are optimistic, because each rule was chosen on the same data."
SEGMENT = "A segment is one participant doing one subtask once."

VERDICTS = {
    "supported": "stronger than chance, even allowing for segment length and subtask",
    "associated": "stronger than chance, but segment length or subtask may explain it",
    "exploratory": "could be chance, since shuffled labels give rules as strong; not a finding",
    "untested": "not tested against chance; not a finding",
}
LEVELS = {"low": "low", "middle": "moderate", "high": "high"}


def count(number: int, noun: str, plural: str = "") -> str:
    """Write "1 error" or "1,200 errors"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: list[str]) -> str:
    """Join words as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(text: str) -> str:
    """Raise the first letter and, unlike `str.capitalize`, leave the others."""
    return text[:1].upper() + text[1:]


def no_rules(result: Result) -> str:
    """Why there is no rule to show."""
    settings = result.settings
    return (
        "No movement pattern went with errors among those seen in at least "
        f"{count(settings.min_segments, 'segment')} of "
        f"{count(settings.min_participants, 'participant')}."
    )


def coverage(rule: Rule) -> str:
    """A rule's counts in words."""
    if not rule.matched:
        return "It matches no segment."
    parts = [f"{rule.true_positives:,} with a coded error", f"{rule.false_positives:,} without"]
    uncoded = rule.matched - rule.true_positives - rule.false_positives
    start = (
        f"It matches {count(rule.matched, 'segment')} of {count(rule.participants, 'participant')}"
    )
    if uncoded == rule.matched:
        return f"{start}, none of them coded."
    return f"{start}: {listing(parts + [f'{uncoded:,} not coded'] * bool(uncoded))}."


def _effect(effect: Effect) -> str:
    return (
        f"Errors occur in {percent(effect.risk_covered)} of its segments and "
        f"{percent(effect.risk_uncovered)} of the rest: "
        f"odds ratio {odds_ratio(effect.odds_ratio)}, an optimistic estimate."
    )


def rule_evidence(result: Result, rule: Rule) -> list[str]:
    """A rule's effect size, tests and stability, a sentence each."""
    evidence = [_effect(rule.effect)] if rule.effect else []
    if rule.p_search is not None and rule.p_adjusted is not None:
        evidence.append(
            f"Against chance {p_statement(rule.p_search)}; "
            f"adjusted for length and subtask {p_statement(rule.p_adjusted)}."
        )
    if rule.returns is not None and result.validation:
        evidence.append(
            f"It or a close variant returned in {rule.returns} of {result.validation.n_folds} "
            "searches that left people out."
        )
    return evidence


def measure_meanings(result: Result) -> dict[str, str]:
    """What the measures that the rules name mean."""
    named = {each.measure for rule in result.rules for each in rule.pattern.thresholds}
    columns = result.settings.recipe.measure_columns
    measures = [column.measure for name, column in columns.items() if name in named]
    return {measure.words: measure.definition for measure in measures if measure.definition}


def verdict_meanings(result: Result) -> dict[str, str]:
    """The verdicts that occur in a result, with their meanings."""
    given = {rule.verdict for rule in result.rules + result.subtask_rules}
    return {verdict: meaning for verdict, meaning in VERDICTS.items() if verdict in given}


def prediction(result: Result) -> str:
    """What validation says about people whom the model has not seen."""
    validation = result.validation
    if validation is None:
        return "No validation was run, so nothing here says how the rules do on other people."
    gain = validation.gain_over_baseline
    if not result.model_rules:
        verdict = "No rule earned a place in the final model, which uses length and subtask alone."
    elif gain.low > 0:
        verdict = "A model with rules finds errors better than segment length and subtask alone."
    elif gain.high < 0:
        verdict = "A model with rules finds errors worse than segment length and subtask alone."
    else:
        verdict = "A model with rules is not clearly better than segment length and subtask alone."
    return (
        f"{verdict} In people left out of training, AUC was {validation.model.auc.value:.2f}, "
        f"against {validation.baseline.auc.value:.2f} without rules "
        "(0.5 is guessing, 1 is perfect)."
    )


def uncovered(result: Mined) -> str:
    """How many errors no movement rule explains."""
    row = result.context.uncovered
    rules = "supported or associated" if result.settings.permutations else "listed"
    if row.errors == row.segments:
        return f"No {rules} movement rule matches any of the {count(row.segments, 'error')}."
    return (
        f"Of the {count(row.segments, 'error')}, {row.errors:,} match no {rules} movement rule: "
        f"{percent(row.rate)}."
    )
