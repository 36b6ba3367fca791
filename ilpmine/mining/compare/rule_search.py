"""The rules of a comparison, searched for or stated, with their tests and Prolog's proofs."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from ilpmine.core.progress import stage
from ilpmine.core.types import Bools
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.people.findings import PeopleFinding, PeopleSearch
from ilpmine.evidence.people.prediction import PersonRegression, fit_people_model
from ilpmine.evidence.people.rates import PersonRates, shares_of
from ilpmine.evidence.people.variables import Covariate, PersonOutcome, columns_of
from ilpmine.io.study.settings import StudySettings
from ilpmine.logic.clauses import Clause
from ilpmine.mining import proving
from ilpmine.mining.compare.cohort import ComparedCohort, filled
from ilpmine.mining.compare.recording_terms import MIX, with_context
from ilpmine.mining.compare.result import WeightedRule
from ilpmine.mining.compare.validation import Predictor, SearchedPredictor, predict_from
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.miner import Miner, open_miner
from ilpmine.mining.provenance import versions
from ilpmine.mining.result import Rule
from ilpmine.mining.stated.proof import ProvedRules
from ilpmine.mining.vocabulary.own_predicates import check_own_predicates, idle_predicates

# A rule that fewer people ever show cannot rank the rest, and would only raise the bar for others.
LEAST_SHARE_OF_PEOPLE = 0.1


@dataclass(frozen=True, eq=False)
class TestedRules:
    """`rules`, `findings` and the columns of `hits` go together. `hits` is over the cohort's rows.

    `predictor` repeats within a fold whatever gave `model_rules`.
    """

    search: PeopleSearch
    rules: list[Rule]
    findings: list[PeopleFinding]
    hits: Bools
    matches: pd.DataFrame
    model_rules: list[WeightedRule]
    predictor: Predictor
    bins: FittedBins
    doubts: list[str]
    versions: dict[str, str]
    untestable: dict[int, str] = field(default_factory=dict)


def search_settings(settings: StudySettings, outcome: PersonOutcome) -> StudySettings:
    """Ask a rule to occur in a tenth of the people, unless study.toml says how many."""
    if "min_participants" in settings.search.model_fields_set:
        return settings
    smallest = outcome.columns.sum(axis=0).min() if outcome.groups else len(outcome)
    wanted = int(min(LEAST_SHARE_OF_PEOPLE * len(outcome), smallest / 2))
    fewest = {"min_participants": max(wanted, settings.search.min_participants)}
    return settings.model_copy(update={"search": settings.search.model_copy(update=fewest)})


def search_rules(cohort: ComparedCohort, permutations: int, seed: int) -> TestedRules:
    """List every rule of the vocabulary, test them, and fit the model."""
    measured, vocabulary, rows = cohort.prepared.measured, cohort.prepared.vocabulary, cohort.rows
    outcome, covariates = cohort.question.outcome, cohort.covariates()
    settings = search_settings(cohort.prepared.study.settings, outcome)
    with open_miner(measured, vocabulary) as miner:
        doubts = check_own_predicates(miner.problem, vocabulary.texts)
        with stage("Listing candidate rules"):
            space = miner.fit(rows, settings)
        doubts += idle_predicates(miner.problem, miner.examples(rows), len(measured.signals))
        of_context, most = miner.context_only(space), settings.search.max_rules
        rates, context = (
            PersonRates.of(space, cohort.person, wanted, space.lengths)
            for wanted in (~of_context, of_context)
        )
        search = _search(cohort, rates, context, permutations, seed)
        findings = search.select(most)
        model = fit_people_model(rates, outcome.targets, columns_of(covariates, len(outcome)), most)
        chosen = rates.rules[[*(each.position for each in findings), *model.positions]].tolist()
        clauses = {number: space.clause(rule) for number, rule in enumerate(chosen, 1)}
        hits = miner.prove(space, chosen, rows)[:, : len(findings)]
        rules = _described(miner, clauses)
        shown = dict(list(clauses.items())[: len(findings)])
        return TestedRules(
            search,
            rules[: len(findings)],
            findings,
            hits,
            proving.match_table(miner, shown, hits, rows),
            _weighted(rules[len(findings) :], model.regression),
            SearchedPredictor(measured, vocabulary, settings, rows, cohort.person, outcome.targets),
            miner.loaded.bins,
            doubts,
            versions(miner.problem),
        )


def state_rules(
    cohort: ComparedCohort, proved: ProvedRules, permutations: int, seed: int
) -> TestedRules:
    """Test rules that were fixed beforehand, corrected only for their number."""
    hits, outcome = proved.hits[cohort.rows], cohort.question.outcome
    rates, context = (
        _listed(each[cohort.rows], cohort) for each in (proved.hits, proved.context_hits)
    )
    search = _search(cohort, rates, context, permutations, seed)
    findings = [
        replace(finding, verdict="untested", p_search=None, p_adjusted=None)
        if rule.id in proved.untestable
        else finding
        for rule, finding in zip(proved.rules, search.stated(), strict=True)
    ]
    features = np.sqrt(shares_of(hits, cohort.person))
    table = np.c_[columns_of(cohort.covariates(), len(outcome)), features]
    matches = proved.matches[proved.matches["segment"].isin(cohort.rows)]
    return TestedRules(
        search,
        proved.rules,
        findings,
        hits,
        matches.reset_index(drop=True),
        _weighted(proved.rules, PersonRegression.fit(table, outcome.targets)),
        partial(predict_from, features, outcome.targets),
        proved.bins,
        proved.doubts,
        proved.versions,
        proved.untestable,
    )


def _listed(hits: Bools, cohort: ComparedCohort) -> PersonRates:
    every = np.ones(hits.shape[1], dtype=bool)
    return PersonRates.of(ListedCoverage.from_masks(hits.T), cohort.person, every, every * 1)


def _search(
    cohort: ComparedCohort, rates: PersonRates, context: PersonRates, permutations: int, seed: int
) -> PeopleSearch:
    outcome, covariates = cohort.question.outcome, cohort.covariates()
    if MIX not in cohort.ignored:
        covariates = with_context(covariates, context, outcome)
    scores = [
        Covariate(str(n), {str(n): v.to_numpy()}) for n, v in filled(cohort.score_table).items()
    ]
    return PeopleSearch(rates, outcome, covariates, scores, permutations, seed)


def _described(miner: Miner, clauses: dict[int, Clause]) -> list[Rule]:
    proving.add_wording(miner)
    none = proving.counts(np.zeros(0, dtype=bool), np.zeros(0), np.zeros(0))
    return [proving.describe(miner, number, clause, none) for number, clause in clauses.items()]


def _weighted(rules: list[Rule], regression: PersonRegression) -> list[WeightedRule]:
    """The rules' weights come last, after the covariates'."""
    weights = regression.weights[len(regression.weights) - len(rules) :].tolist()
    return [WeightedRule(r.clause, r.sentence, w) for r, w in zip(rules, weights, strict=True)]
