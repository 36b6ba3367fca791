"""A results paragraph that can be pasted into a manuscript."""

from ilpmine.core.prose import capitalised, counted
from ilpmine.evidence.explanation import but_explained
from ilpmine.evidence.intervals import Estimate
from ilpmine.mining.result import Mined, Rule
from ilpmine.report.kit.numbers import estimate, odds_ratio, p_statement, percent
from ilpmine.report.mining import wording


def paragraph(result: Mined) -> str:
    """Say what was found, what was not, and how well it held on other people."""
    rules = [_rule(result, rule) for rule in result.rules if rule.verdict in wording.PASSED]
    parts = [_cohort(result), _outcome(result), *rules, wording.tracking(result), _held_out(result)]
    return " ".join(filter(None, parts))


def _cohort(result: Mined) -> str:
    used = result.used
    people = counted(
        used["participant"].nunique(), "simulated " * result.study.simulated + "participant"
    )
    return (
        f"Of {counted(len(used), 'segment')} from {people}, {result.n_errors:,} "
        f"({percent(result.n_errors / len(used))}) had a coded micro-error."
    )


def _outcome(result: Mined) -> str:
    assessment = result.assessment
    searched = counted(assessment.n_candidates, "candidate rule")
    if assessment.unanswerable or not assessment.permutations:
        return f"The {searched} were not tested."
    if supported := sum(rule.verdict == "supported" for rule in result.rules):
        verb = "was" if supported == 1 else "were"
        return f"Of {searched}, {supported} {verb} supported after correction for the whole search."
    least = min((rule.p_adjusted or 1 for rule in result.rules), default=None)
    return (
        f"None of {searched} was supported after correction for the whole search"
        + ("" if least is None else f" (smallest {p_statement(least)})")
        + (
            ", but the study was too small to rule out such a pattern."
            if assessment.too_small
            else "."
        )
    )


def _rule(result: Mined, rule: Rule) -> str:
    name = f"Rule {rule.id} (“{rule.sentence.removesuffix('.')}”)"
    counts = f"matched {wording.reach(rule)}, {rule.true_positives:,} with an error"
    test = wording.against_the_null(result, rule)
    if rule.verdict == "associated":
        plain = p_statement(rule.p_search or 1)
        return (
            f"{name} {counts}. It went with errors ({plain}), {but_explained(rule.explained_by)}."
        )
    ratio = _with_interval(rule.effect.odds_ratio, ratio=True) if rule.effect else ""
    return (
        f"{name} {counts}. {test} Its adjusted odds ratio, which the search inflates, was {ratio}."
    )


def _held_out(result: Mined) -> str:
    if (found := result.validation) is None:
        return ""
    text = (
        f"In participants left out of training, a model of segment length, subtask and up to "
        f"{counted(result.settings.max_rules, 'weighted rule')} had an AUC of "
        f"{_with_interval(found.model.auc)}, against {_with_interval(found.baseline.auc)} without "
        f"rules and {_with_interval(found.forest.auc)} for a random forest."
    )
    if found.findings is None:
        return text
    return (
        f"{text} {capitalised(wording.best_rules(found))} of each training set alone had a "
        f"sensitivity of {percent(found.findings.sensitivity.value)}, a specificity of "
        f"{percent(found.findings.specificity.value)} "
        f"and an AUC of {_with_interval(found.findings.auc)}."
    )


def _with_interval(value: Estimate, ratio: bool = False) -> str:
    return (odds_ratio(value) if ratio else estimate(value)).replace("(", "(95% CI ")
