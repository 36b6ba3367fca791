"""The sentences that the terminal, the page and the results text share."""

import math

from ilpmine.core.prose import capitalised, counted, in_a_row
from ilpmine.evidence.explanation import but_explained
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.people.differences import Difference
from ilpmine.evidence.people.reliability import USABLE, Reliability
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.compare.result import Compared, ComparedRule, ComparedScore, Comparison
from ilpmine.mining.compare.summary import link, not_told_apart
from ilpmine.report.kit.numbers import MISSING, estimate, p_statement
from ilpmine.report.mining.wording import SIMULATED

NO_DIAGNOSIS = "This describes groups of people. It is no test of any one person, and no diagnosis."
OPTIMISTIC = "A rule's effect is optimistic, because the rule was chosen on the same people."
VERDICTS = {
    "supported": "stronger than chance, even with everything listed allowed for",
    "associated": "stronger than chance, but something else may explain it",
    "exploratory": "could be chance, since shuffled people give rules as strong; not a finding",
    "untested": "not tested against chance; not a finding",
}
# Several columns are looked at, so a link must be clear before the reader is told of it.
CLEAR_LINK = 0.01


def scale(compared: Compared) -> tuple[float, str]:
    """The factor and the unit in which a rate or a score is shown."""
    unit = compared.unit if isinstance(compared, ComparedScore) else "share"
    return {"share": (100.0, "%"), "count": (1.0, "")}.get(unit, (1.0, f" {unit}"))


def level(compared: Compared, value: float) -> str:
    """One value of a rate or a score."""
    factor, unit = scale(compared)
    return f"{value * factor:,.{int(value * factor < 10)}f}{unit}" if value == value else MISSING


def effect(compared: Compared, difference: Difference) -> str:
    """A difference with its interval. That of a share is in percentage points."""
    scaled = Estimate(*(scale(compared)[0] * each for each in vars(difference.estimate).values()))
    size = max(abs(scaled.value), abs(scaled.low), abs(scaled.high))  # NaN ends never win
    decimals = min(6, max(0, 1 - math.floor(math.log10(size)))) if size > 0 else 0
    # An end that rounds to 0 would hide which side of it the interval lies on.
    decimals += min(abs(scaled.low), abs(scaled.high)) < 0.5 * 10.0**-decimals
    return estimate(scaled, f"+,.{decimals}f")


def effect_unit(compared: Compared) -> str:
    """What a difference is counted in."""
    return {"%": "percentage points", "": "a session"}.get(unit := scale(compared)[1], unit.strip())


def allowed_for(comparison: Comparison) -> list[str]:
    """The names of the covariates that the tests had."""
    return [each.name for each in comparison.covariates if each.columns]


def notices(comparison: Comparison, anonymised: bool = False) -> list[str]:
    """What a reader must know before any number."""
    settings, found = comparison.settings, [SIMULATED] * comparison.study.simulated
    subject = "The groups differ in" if settings.groups else f"{settings.outcome} goes with"
    linked = [each for each in comparison.covariates if each.p <= CLEAR_LINK or each.coincides]
    coinciding = comparison.assessment.coincides_with
    if coinciding:
        found.append(
            f"{capitalised(not_told_apart(comparison.assessment, settings))}: whatever differs in "
            "movement could come from either. Only people who overlap in it could settle that."
        )
    if comparison.batches:
        found.append(_batches(comparison, anonymised))
    linked = [each for each in linked if each.name not in coinciding]
    if recorded := [e.name for e in linked if e.kind == "recording" and e.columns]:
        found.append(f"{subject} {in_a_row(recorded)}. The tests allow for that.")
    if ignored := [e.name for e in linked if e.kind == "recording" and not e.columns]:
        found.append(f"{subject} {in_a_row(ignored)}, which you chose not to allow for.")
    if others := [e.name for e in linked if e.kind == "column" and not e.columns]:
        found.append(
            f"{subject} {in_a_row(others)}, which the tests do not allow for. If "
            f"{'that' if len(others) == 1 else 'one of them'} could cause a difference in "
            "movement, name it under --adjust."
        )
    shaky = [str(r.id) for r in comparison.rules if r.verdict == "supported" and _is_shaky(r)]
    if shaky:
        found.append(
            f"The rate of rule{'s' * (len(shaky) > 1)} {in_a_row(shaky)} is too unsteady to "
            "describe one person, although it tells something about the cohort."
        )
    return found


def _batches(comparison: Comparison, anonymised: bool) -> str:
    groups, parts = comparison.settings.groups, []
    for batch in comparison.batches:
        people = counted(sum(batch.participants), "person", "people")
        if groups:
            sizes = zip(groups, batch.participants, strict=True)
            people = ", ".join(f"{size} {name}" for name, size in sizes if size)
        parts.append(f"about {batch.rate_hz:.3g} Hz" + f" ({people})" * (not anonymised))
    return f"The recordings come in {len(parts)} batches, sampled at {in_a_row(parts)}."


def _is_shaky(compared: Compared) -> bool:
    return compared.reliability is not None and compared.reliability.icc.value < USABLE


def rule_facts(comparison: Comparison, rule: ComparedRule) -> list[str]:
    """A rule's rate, effect, tests and reliability, a sentence or two each."""
    if rule.note:
        return [f"Not tested. {rule.note}"]
    if not rule.matched:
        return ["It matches no segment."]
    facts = [rates(comparison, rule), effects(comparison, rule), tests(comparison, rule)]
    if rule.verdict == "associated":
        facts.append(f"Its rate {link(comparison.settings)}, {but_explained(rule.explained_by)}.")
    if rule.p_beyond_scores is not None:
        adds = "adds to" if rule.p_beyond_scores <= ALPHA else "does not clearly add to"
        scores = in_a_row([score.words for score in comparison.scores])
        facts.append(f"It {adds} what {scores} say: {p_statement(rule.p_beyond_scores)}.")
    return [*filter(None, facts), reliability(rule.reliability)]


def rates(comparison: Comparison, rule: ComparedRule) -> str:
    """How often a rule occurs."""
    names = [f"in {name}" for name in comparison.settings.groups] or ["on average"]
    parts = [f"{level(rule, mean)} {name}" for mean, name in zip(rule.means, names, strict=True)]
    return f"Share of a person's segments that it matches: {in_a_row(parts)}."


def effects(comparison: Comparison, compared: Compared) -> str:
    """The adjusted differences, or nothing where they cannot be told."""
    settings, unit = comparison.settings, effect_unit(compared)
    known = [each for each in compared.effects if math.isfinite(each.estimate.value)]
    start = "Adjusted, " if allowed_for(comparison) else ""
    if not known:
        return ""
    if not settings.groups:
        return capitalised(
            f"{start}it changes by {effect(compared, known[0])} {unit} with each unit of "
            f"{settings.outcome}; partial correlation {known[0].correlation:.2f}."
        )
    parts = [f"{each.group} {effect(compared, each)}" for each in known]
    return capitalised(f"{start}{unit} against {settings.groups[0]}: {in_a_row(parts)}.")


def tests(comparison: Comparison, rule: ComparedRule) -> str:
    """Both p-values, which are corrected for the search or for the number of rules."""
    if rule.p_search is None or rule.p_adjusted is None:
        return ""
    if not allowed_for(comparison):
        return f"Against chance {p_statement(rule.p_adjusted)}."
    return (
        f"Allowing for {in_a_row(allowed_for(comparison))}, {p_statement(rule.p_adjusted)}; "
        f"allowing for nothing, {p_statement(rule.p_search)}."
    )


def reliability(found: Reliability | None) -> str:
    """Whether a person would get the same value again, and what it would take."""
    if found is None:
        return "Its reliability cannot be told: too few people have a value that varies."
    kind = "between sessions" if found.method == "sessions" else "between halves of a session"
    start = f"Reliability {kind}: ICC {estimate(found.icc)}."
    if found.icc.value >= USABLE:
        doubt = "" if found.icc.low >= USABLE else "probably "
        end = "" if found.method == "sessions" else ", if it also holds from day to day"
        return f"{start} That is {doubt}steady enough to rank people{end}."
    if found.segments_needed is None:
        return f"{start} A person's rate may be no more than luck: do not use it to rank people."
    return (
        f"{start} That is too unsteady to rank people: {USABLE} would take about "
        f"{counted(found.segments_needed, 'segment')} each, not {found.segments:.0f}."
    )


def prediction(comparison: Comparison) -> str:
    """What validation says about people whom the model has not seen."""
    found = comparison.validation
    if found is None:
        return "No validation was run, so nothing here says how the rules do on other people."
    name, chance = ("AUC", 0.5) if found.metric == "auc" else ("correlation", 0)
    rival = "the covariates alone" if allowed_for(comparison) else "guessing"
    is_clear = found.gain_over_baseline.low > 0 and found.model.low > chance
    return (
        f"Weighted rules {'' if is_clear else 'do not clearly '}predict "
        f"{comparison.settings.outcome} better than {rival}. In people left out of training, their "
        f"{name} was {estimate(found.model)}, against {found.baseline.value:.2f} without rules, "
        f"{found.usual_scores.value:.2f} with the usual scores and {found.forest.value:.2f} for a "
        f"random forest ({chance} is guessing)."
    )


def sizes(comparison: Comparison) -> dict[str, int]:
    """The study's size, as numbers by what they count."""
    return {
        "participant": comparison.participants,
        "session": len(comparison.sessions),
        "segment": int(comparison.people["segments"].sum()),
    }


def verdict_meanings(comparison: Comparison) -> dict[str, str]:
    """The verdicts that occur, with their meanings."""
    given = {rule.verdict for rule in comparison.rules}
    return {verdict: meaning for verdict, meaning in VERDICTS.items() if verdict in given}


def limits(comparison: Comparison) -> list[str]:
    """What the result cannot say."""
    found = [
        NO_DIAGNOSIS,
        "A difference shows no cause. Anything else that sets these people apart, and that was "
        "not allowed for, could produce it.",
        "A rule that is not supported may still be real: a search over so many needs large "
        "differences or many people.",
    ]
    if comparison.settings.stated:
        return found[:2]
    return [*found, f"{OPTIMISTIC} Only validation, or a new cohort, says how it does on others."]
