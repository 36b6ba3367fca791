"""Compare a study's people: search or take rules, test them, and validate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.second_process import SecondProcess
from ilpmine.evidence.people.findings import PeopleSearch
from ilpmine.io.study.records import Study
from ilpmine.mining.compare import tabulation
from ilpmine.mining.compare.balance import balances, coinciding, rate_batches
from ilpmine.mining.compare.cohort import ComparedCohort
from ilpmine.mining.compare.excerpts import rule_excerpts
from ilpmine.mining.compare.question import Question, pose_question
from ilpmine.mining.compare.recording_terms import named_recording_terms
from ilpmine.mining.compare.result import Comparison, ComparisonAssessment, ComparisonSettings
from ilpmine.mining.compare.rule_search import search_rules, search_settings, state_rules
from ilpmine.mining.compare.summary import summary
from ilpmine.mining.compare.validation import validate_people
from ilpmine.mining.mine import MiningOptions
from ilpmine.mining.preparation import prepare
from ilpmine.mining.processes import second_miner
from ilpmine.mining.provenance import study_overview
from ilpmine.mining.stated.hypotheses import Hypotheses
from ilpmine.mining.stated.proof import prove_hypotheses


@dataclass(frozen=True)
class ComparisonOptions(MiningOptions):
    """The choices of one run that study.toml does not hold. See `ilpmine.compare`."""

    outcome: str = ""
    adjust: Sequence[str] = ()
    ignore: Sequence[str] = ()
    reference: str | None = None
    stated: Hypotheses | None = None


def compare_study(study: Study, options: ComparisonOptions) -> Comparison:
    """Every slip in the question is refused before the traces are touched."""
    ignored = named_recording_terms(options.ignore)
    question = pose_question(study, options.outcome, options.adjust, options.reference)
    with second_miner(options.jobs, options.folds) as second:
        return _compare(study, question, ignored, options, second)


def _compare(
    study: Study,
    question: Question,
    ignored: list[str],
    options: ComparisonOptions,
    second: SecondProcess,
) -> Comparison:
    if options.stated is None:
        prepared = prepare(study, options.preset, options.trust, options.jobs)
        cohort = ComparedCohort.of(prepared, question, ignored)
        tested = search_rules(cohort, options.permutations, options.seed)
    else:
        proved = prove_hypotheses(options.stated, study, None, options.trust, options.jobs)
        cohort = ComparedCohort.of(proved.prepared, question, ignored)
        tested = state_rules(cohort, proved, options.permutations, options.seed)
    validation = None
    if options.folds != 0:
        validation = validate_people(
            cohort, tested.predictor, options.folds, options.seed, options.jobs, second
        )
    rules = tabulation.compared_rules(cohort, tested, searched=options.stated is None)
    covariates = tested.search.covariates
    people, sessions = tabulation.person_and_session_tables(cohort, tested)
    settings, assessment = _settings(cohort, options), _assessment(tested.search)
    doubts, found = [*question.warnings, *tested.doubts], balances(cohort, covariates)
    return Comparison(
        summary=summary(rules, assessment, settings, found),
        participants=len(people),
        rules=rules,
        scores=tabulation.compared_scores(cohort, covariates),
        validation=validation,
        model_rules=tested.model_rules,
        covariates=found,
        batches=rate_batches(cohort),
        assessment=assessment,
        settings=settings,
        study=study_overview(cohort.prepared, question.left_out, doubts, options.seed),
        bins=tested.bins,
        versions=tested.versions,
        columns=question.people.reset_index(),
        people=people,
        sessions=sessions,
        matches=tested.matches,
        excerpts={
            r.id: rule_excerpts(cohort, r, tested.matches, tested.bins) for r in tested.rules
        },
    )


def _assessment(search: PeopleSearch) -> ComparisonAssessment:
    adjusted = search.test(adjusted=True)
    return ComparisonAssessment(
        n_candidates=len(search.rates),
        null_search=np.round(search.test(adjusted=False).null_maxima(), 3),
        null_adjusted=np.round(adjusted.null_maxima(), 3),
        coincides_with=coinciding(search.outcome, search.covariates),
        comparable=bool(adjusted.adjustment.remainder.size),
        too_small_reason=search.why_too_small(),
    )


def _settings(cohort: ComparedCohort, options: ComparisonOptions) -> ComparisonSettings:
    question, study = cohort.question, cohort.prepared.study
    limits, cut = (
        search_settings(study.settings, question.outcome).search,
        study.settings.subtasks.cut,
    )
    return ComparisonSettings(
        recipe=cohort.prepared.measured.recipe,
        outcome=question.outcome_name,
        groups=question.outcome.groups,
        adjust=[each.name for each in question.covariates],
        ignore=list(cohort.ignored),
        stated=options.stated.name if options.stated else None,
        cut=f"windows of {cut:g} s" if isinstance(cut, float) else cut,
        min_segments=limits.min_segments,
        min_participants=limits.min_participants,
        max_rules=limits.max_rules,
        permutations=options.permutations,
        seed=options.seed,
    )
