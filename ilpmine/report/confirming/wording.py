"""The sentences about a confirmation that the terminal, the page and a manuscript share."""

import math

from ilpmine.core.prose import counted
from ilpmine.evidence.explanation import but_explained, in_words
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.confirm.result import Confirmation, ConfirmedRule
from ilpmine.report.kit.numbers import odds_ratio, p_statement
from ilpmine.report.mining import methods as shared
from ilpmine.report.mining.wording import errors_against, study_notices


def verdict(rule: ConfirmedRule) -> str:
    """A verdict as it is read."""
    return rule.verdict.replace("_", " ")


def cohorts(result: Confirmation) -> str:
    """The size of this cohort and, if there was one, of the first."""
    sizes = [
        f"{counted(each.participants, 'participant')}, {counted(each.segments, 'segment')}, "
        f"{counted(each.errors, 'coded error')}"
        for each in (result, result.origin)
        if each
    ]
    return " ".join(map("{}: {}.".format, ("Confirmation", "Discovery"), sizes))


def notices(result: Confirmation) -> list[str]:
    """What a reader must know before any number."""
    return study_notices(result.study, result.settings.error_type)


def finding(result: Confirmation, rule: ConfirmedRule) -> str:
    """What the new cohort says of one rule, and why that is its verdict."""
    if rule.untested or rule.effect is None or rule.p_adjusted is None:
        return f"Not tested. {rule.untested}"
    if not (matched := rule.true_positives + rule.false_positives):
        return "It matches no segment of this cohort."
    effect, smallest = rule.effect, result.settings.smallest_effect
    odds = effect.odds_ratio
    ratio = f", odds ratio {odds_ratio(odds)}" if math.isfinite(odds.value) else ""
    held = errors_against(rule.true_positives, effect.expected)
    text = f"Its {counted(matched, 'segment')} held {held}: {p_statement(rule.p_adjusted)}{ratio}."
    if rule.explained_by:
        text += f" This goes with errors, {but_explained(rule.explained_by)}."
    if rule.verdict == "inconclusive":
        return f"{text} An odds ratio of {smallest:g} or more is not ruled out."
    if odds.high < smallest:
        return f"{text} The interval rules out an odds ratio of {smallest:g} or more."
    return text


def key(result: Confirmation) -> list[str]:
    """What the verdicts and the figures mean."""
    lines = [
        f"Replicated: p is at most {ALPHA}, allowing for every rule stated. Not replicated: the "
        f"95% interval lies below an odds ratio of {result.settings.smallest_effect:g}. "
        "Inconclusive: neither.",
        "Expected errors, odds ratios and p compare segments of the same person, and allow for "
        f"{in_words(result.allowed_for) or 'nothing else'}.",
    ]
    optimistic = (
        "The discovery's odds ratio is optimistic, since the rule was chosen on those data, and "
        "its p allows for the whole search. The confirmation's is the one to report."
    )
    return lines + [optimistic] * any(rule.discovery for rule in result.rules)


def methods(result: Confirmation) -> str:
    """The analysis in one paragraph, from the settings that ran."""
    settings, origin = result.settings, result.origin
    n_tested = sum(rule.untested is None for rule in result.rules)
    if origin:
        source = (
            f"that had been mined in a separate cohort of {origin.participants:,}. Smoothing, "
            "bins and thresholds were those of that cohort, and nothing was refitted."
        )
    else:
        source = (
            f"stated in {result.source}. Where a rule names a bin and no number, equal-frequency "
            "bins were fitted to this cohort without reference to the labels."
        )
    people = counted(result.participants, "simulated " * result.study.simulated + "participant")
    return (
        f"In {counted(result.segments, 'segment')} of {people} we tested "
        f"{counted(n_tested, 'rule')} {source} {shared.signals(settings.recipe, result.study)} "
        "Each rule was tested one-sidedly by conditional permutation within participant, allowing "
        f"for {in_words(result.allowed_for) or 'nothing else'} "
        f"({counted(settings.permutations, 'permutation')}, seed {settings.seed}), with the "
        "step-down correction of Westfall and Young (1993) for the rules stated. Odds ratios come "
        "from a conditional logistic regression on the same terms, with Firth's (1993) correction "
        "and intervals that treat the participant as the unit. A rule was called replicated at "
        f"p ≤ {ALPHA}, not replicated if its 95% interval lay below an odds ratio of "
        f"{settings.smallest_effect:g}, and otherwise inconclusive. "
        + shared.software(result.versions)
    )


def results(result: Confirmation) -> str:
    """Every stated rule's outcome in one paragraph."""
    rules = [
        f"Rule {rule.id} (“{rule.sentence.removesuffix('.')}”) "
        + (
            "could not be tested."
            if rule.untested
            else f"was {verdict(rule)}. {finding(result, rule)}"
        )
        for rule in result.rules
    ]
    opening = (
        f"Of {counted(result.segments, 'segment')}, {result.errors:,} had a coded micro-error."
    )
    return " ".join([opening, *rules])
