"""Methods and results paragraphs, written from what a comparison really ran and found."""

from ilpmine.core.prose import capitalised, counted, in_a_row
from ilpmine.evidence.people.differences import WIDENING_FOR_CHOICE
from ilpmine.evidence.people.reliability import USABLE
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.compare.recording_terms import LENGTH, MIX
from ilpmine.mining.compare.result import Comparison
from ilpmine.report.comparison import wording
from ilpmine.report.kit.numbers import p_statement
from ilpmine.report.mining.methods import signals, software
from ilpmine.report.mining.wording import PASSED


def methods_text(comparison: Comparison) -> str:
    """The analysis in one paragraph, ready for a manuscript."""
    steps = [
        _cohort(comparison),
        signals(comparison.settings.recipe, comparison.study),
        *(step(comparison) for step in (_rules, _tests, _effects, _reliability, _validation)),
        software(comparison.versions),
    ]
    return " ".join(filter(None, steps))


def _cohort(comparison: Comparison) -> str:
    settings, study, sizes = comparison.settings, comparison.study, wording.sizes(comparison)
    people = counted(sizes["participant"], "simulated " * study.simulated + "participant")
    members = comparison.columns[settings.outcome].value_counts()
    groups = ", ".join(f"{members[name]} {name}" for name in settings.groups)
    text = (
        f"We analysed {counted(sizes['segment'], 'segment')} from "
        f"{counted(sizes['session'], 'session')} of {people}{f' ({groups})' * bool(groups)}."
    )
    text += f" Recordings were cut automatically into {settings.cut}." * bool(settings.cut)
    lost = [
        f"{each.count} with {each.why}" for each in study.left_out if each.what == "participants"
    ]
    return text + f" We left out further participants: {in_a_row(lost)}." * bool(lost)


def _rules(comparison: Comparison) -> str:
    settings, number = comparison.settings, comparison.assessment.n_candidates
    rate = "A rule's rate was the share of a participant's segments that it matched."
    if settings.stated:
        return (
            f"We tested {counted(number, 'rule')} stated beforehand, of {settings.stated}. {rate}"
        )
    return (
        f"Using inductive logic programming and without reference to {settings.outcome}, we listed "
        f"all {counted(number, 'distinct rule')} about movement that matched at least "
        f"{counted(settings.min_segments, 'segment')} of "
        f"{counted(settings.min_participants, 'participant')}. {rate}"
    )


def _tests(comparison: Comparison) -> str:
    settings, names = comparison.settings, wording.allowed_for(comparison)
    if not settings.permutations:
        return "Rules were ranked but not tested for significance."
    given = (
        f", allowing for {in_a_row(names)} (as curves where they went with {settings.outcome})"
        * bool(names)
    )
    scope = "the number of rules" if settings.stated else "the whole search"
    text = (
        f"Ranked rates were related to {settings.outcome} by partial correlation{given}. Two-sided "
        f"significance was corrected for {scope} with the maximum-statistic method of Westfall and "
        f"Young, permuting participants' residuals after Freedman and Lane "
        f"({counted(settings.permutations, 'permutation')}, seed {settings.seed}) and, against "
        "unequal variances, flipping their signs as often; the stricter null was used. An observed "
        "statistic was lowered wherever the unranked rates with Hall's correction for skew, a "
        "heteroscedasticity-consistent variance or the binomial variance gave a smaller one."
    )
    if not settings.stated:
        text += " Longer rules had to pass a higher bar, and later rules allowed for earlier ones."
    text += f" A rule was called supported at p ≤ {ALPHA}"
    return text + ", and associated if it passed only without covariates" * bool(names) + "."


def _effects(comparison: Comparison) -> str:
    dropped = [name for name in wording.allowed_for(comparison) if name in (LENGTH, MIX)]
    scores = in_a_row([score.words for score in comparison.scores])
    return (
        f"Effects are least-squares coefficients with HC3 intervals{_selection(comparison)}. "
        "Those of "
        f"{scores} were estimated alike{f', but without {in_a_row(dropped)}' * bool(dropped)}."
    )


def _selection(comparison: Comparison) -> str:
    if comparison.settings.stated:
        return ""
    # A stored comparison may hold ordinary intervals.
    if any(each.is_ordinary for rule in comparison.rules for each in rule.effects):
        return ", not corrected for selection"
    return (
        "; since the search chose the rules, a supported rule's interval was made "
        f"{WIDENING_FOR_CHOICE:g} times as wide, and other rules were given none"
    )


def _reliability(comparison: Comparison) -> str:
    each = (*comparison.rules, *comparison.scores)
    used = {compared.reliability.method for compared in each if compared.reliability}
    kinds = {
        "sessions": "ICC(2,1) between sessions, with McGraw and Wong's interval",
        "split_half": "ICC(3,k) between alternate segments, with Feldt's interval",
    }
    return bool(used) * (
        f"Reliability is {', or else '.join(kinds[name] for name in sorted(used))}; the segments "
        f"needed for {USABLE} follow from the Spearman–Brown formula."
    )


def _validation(comparison: Comparison) -> str:
    settings, found = comparison.settings, comparison.validation
    if found is None:
        return "The rules were not cross-validated."
    rules = (
        f"at most {counted(settings.max_rules, 'rule')}, fitted to reproduce a larger one of the "
        "same vocabulary,"
    )
    rules = "the stated rules" if settings.stated else rules
    refitted = "weights" if settings.stated else "bins, rules and weights"
    return (
        f"A ridge regression on the covariates and {rules} "
        f"was cross-validated ({found.scheme}), with {refitted} refitted in every fold. It was "
        "compared on the same folds with the covariates alone, with the covariates and the usual "
        "scores, and with a random forest on the covariates and each participant's mean and "
        "standard deviation of every kinematic measure."
    )


def results_text(comparison: Comparison) -> str:
    """What was found, in one paragraph that names no person."""
    parts = [comparison.summary]
    for rule in comparison.rules:
        if rule.verdict in PASSED or comparison.settings.stated:
            parts += [f"Rule {rule.id} ({rule.verdict}): “{rule.sentence}”"]
            parts += wording.rule_facts(comparison, rule)
    for score in comparison.scores:
        unit, outcome = wording.effect_unit(score), comparison.settings.outcome
        differences = [
            f"{wording.effect(score, each)} {unit} "
            + (f"in {each.group}" if each.group else f"for each unit of {outcome}")
            + f" ({p_statement(each.p)})"
            for each in score.effects
            if each.p == each.p
        ]
        parts += [f"{capitalised(score.words)} differed by {in_a_row(differences)}."] * bool(
            differences
        )
    return " ".join([*parts, wording.prediction(comparison), "Brackets hold 95% intervals."])
