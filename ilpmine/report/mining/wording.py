"""The sentences that the terminal and the page share."""

from ilpmine.evidence.effects import Effect
from ilpmine.mining.kinematics import MIN_PAUSE_S
from ilpmine.mining.measures import measure_columns
from ilpmine.mining.result import Result, Rule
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
# Each measure's name and, where the name is not enough, its meaning.
MEASURES = {
    "path_length": ("path length", "the distance that the hand travelled in the segment"),
    "path_ratio": ("path ratio", "distance travelled over the straight distance; 1 is direct"),
    "submovements": ("submovements", "separate bursts of speed; one smooth reach is one"),
    "sparc": ("smoothness by SPARC", "spectral arc length; nearer to 0 is smoother"),
    "log_jerk": ("smoothness by log jerk", "how abruptly speed changes; nearer to 0 is smoother"),
    "pauses": ("pauses", f"spells of {MIN_PAUSE_S:g} s or more with the hand nearly still"),
    "direction_changes": ("changes of direction", ""),
    "spread": ("standard deviation", ""),
}


def count(number: int, noun: str, plural: str = "") -> str:
    """Write "1 error" or "1,200 errors"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: list[str]) -> str:
    """Join words as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalised(text: str) -> str:
    """Raise the first letter and, unlike `str.capitalize`, leave the others."""
    return text[:1].upper() + text[1:]


def cohort(result: Result) -> dict[str, int]:
    """The study's size, as numbers by what they count."""
    used = result.used
    sizes = {
        "participant": used["participant"].nunique(),
        "session": used["session"].nunique(),
        "segment": len(used),
    }
    if used["micro_error"].notna().any():
        sizes["coded error"] = result.n_errors
    if result.command == "apply":
        sizes["flagged segment"] = int(used["flagged"].sum())
    return sizes


def notices(result: Result) -> list[str]:
    """What a reader must know before any number."""
    found = [SIMULATED] if result.study.simulated else []
    if error_type := result.settings.error_type:
        found.append(f"These rules are about one type of error only: {error_type}.")
    if result.command == "apply":
        found.append(
            "Matches and counts are those of the new sessions. Verdicts, p-values and effect "
            "sizes are those of the study in which the rules were found."
        )
    return found


def moments(result: Result) -> str:
    """What the list of moments holds."""
    which = (
        "Segments that the model flags or a supported rule matches"
        if result.command == "apply"
        else "Every coded error, and every segment that a rule matches"
    )
    return f"{which}. A score above 0.5 means more than the training study's average risk."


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


def rule_facts(result: Result, rule: Rule) -> list[str]:
    """A rule's counts, effect size, tests and stability, a sentence each."""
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
    if result.command == "apply" and evidence:
        evidence = [f"In training: {text[0].lower()}{text[1:]}" for text in evidence]
    return [coverage(rule), *evidence]


def measure_meanings(result: Result) -> dict[str, str]:
    """What the measures that the rules name mean."""
    columns = measure_columns(result.settings.recipe)
    used = {columns[each.measure][1] for rule in result.rules for each in rule.pattern.thresholds}
    return {name: text for key, (name, text) in MEASURES.items() if key in used and text}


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


def uncovered(result: Result) -> str:
    """How many errors no movement rule explains, or nothing after `apply`."""
    if result.context is None:
        return ""
    row = result.context.uncovered
    rules = "supported or associated" if result.settings.permutations else "listed"
    if row.errors == row.segments:
        return f"No {rules} movement rule matches any of the {count(row.segments, 'error')}."
    return (
        f"Of the {count(row.segments, 'error')}, {row.errors:,} match no {rules} movement rule: "
        f"{percent(row.rate)}."
    )


def limits(result: Result) -> list[str]:
    """What the result cannot say."""
    if result.command == "apply":
        return [
            "A flag is a moment to check on video, not a coded error and not a diagnosis.",
            "Scores hold only for a task, tracker and population like the training study's.",
            "Errors that leave no trace in movement are not found.",
        ]
    found = [
        "A rule shows that a movement goes with coded errors. It shows no cause, and it is not "
        "a diagnostic test.",
        "A rule that is not supported may still be real: rare patterns need many errors, and a "
        "measure that tracks segment length is seldom supported even when it is the cause.",
        "Counts and effect sizes come from the data that chose the rules. Only validation says "
        "how they do on other people.",
    ]
    if sum(rule.verdict == "supported" for rule in result.rules) > 1:
        found.append("Several supported rules may describe one behaviour.")
    return found
