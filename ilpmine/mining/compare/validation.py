"""Validation that leaves people out and refits everything without them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ilpmine.core.second_process import NO_SECOND_PROCESS, SecondProcess, SharedWork
from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.folds import Fold, grouped_folds, scheme_words
from ilpmine.evidence.forest import Forest, ForestSettings
from ilpmine.evidence.metrics import drawn_points, roc_curve
from ilpmine.evidence.people.accuracy import HeldOutAccuracy
from ilpmine.evidence.people.prediction import PersonRegression, fit_people_model
from ilpmine.evidence.people.rates import PersonRates, shares_of
from ilpmine.evidence.people.variables import PersonOutcome, columns_of, ranked
from ilpmine.io.study.settings import StudySettings
from ilpmine.mining.compare.cohort import ComparedCohort, filled
from ilpmine.mining.compare.result import PeopleValidation
from ilpmine.mining.measured import MeasuredSegments
from ilpmine.mining.miner import open_miner
from ilpmine.mining.vocabulary import Vocabulary

PREDICTORS = ("model", "baseline", "usual_scores", "forest")
FOREST = ForestSettings(min_leaf=2)
# The forest predicts a number as the expected mean of so many equally filled bands.
BANDS = 5

# From a fold and every person's covariates, to the predictions for its test people.
Predictor = Callable[[tuple[Fold, Floats]], Floats]


@dataclass(frozen=True, eq=False)
class SearchedPredictor:
    """What each fold needs to repeat the search. `person` owns each of the segments `rows`."""

    measured: MeasuredSegments
    vocabulary: Vocabulary
    settings: StudySettings
    rows: Ints
    person: Ints
    targets: Floats

    def __call__(self, work: tuple[Fold, Floats]) -> Floats:
        """Fit tolerance, bins, rules and weights, and prove the rules on the test people."""
        fold, covariates = work
        trains = np.isin(self.person, fold.train)
        with open_miner(self.measured, self.vocabulary) as miner:
            space = miner.fit(self.rows[trains], self.settings)
            person = np.searchsorted(fold.train, self.person[trains])
            rates = PersonRates.of(space, person, ~miner.context_only(space), space.lengths)
            most = self.settings.search.max_rules
            model = fit_people_model(rates, self.targets[fold.train], covariates[fold.train], most)
            clauses = [space.clause(rule) for rule in rates.rules[model.positions]]
            miner.load(miner.loaded.bins, self.rows[~trains])
            hits = miner.hits(clauses, self.rows[~trains])
        shares = shares_of(hits, np.searchsorted(fold.test, self.person[~trains]))
        return model.predict(covariates[fold.test], shares)


def predict_from(features: Floats, targets: Floats, work: tuple[Fold, Floats]) -> Floats:
    """Regress on the covariates and some fixed features, such as the rates of stated rules."""
    fold, table = work[0], np.c_[work[1], features]
    return PersonRegression.fit(table[fold.train], targets[fold.train]).predict(table[fold.test])


def validate_people(
    cohort: ComparedCohort,
    predictor: Predictor,
    folds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    second: SecondProcess = NO_SECOND_PROCESS,
) -> PeopleValidation:
    """Predict each person with models that never saw them."""
    outcome = cohort.question.outcome
    splits = grouped_folds(np.arange(len(outcome)), folds, seed)
    work = [(fold, columns_of(cohort.covariates(fold.train), len(outcome))) for fold in splits]
    forests = second.start(partial(_forests, cohort.measure_table, outcome, work, seed))
    found = SharedWork(predictor, work, second, jobs).finish("Validating")
    predictions = np.empty((len(PREDICTORS), *outcome.targets.shape))
    for each, model, forest in zip(work, found, forests(), strict=True):
        scores = filled(cohort.score_table, each[0].train).to_numpy()
        simpler = (predict_from(table, outcome.targets, each) for table in (scores[:, :0], scores))
        predictions[:, each[0].test] = [model, *simpler, forest]
    scheme = scheme_words(len(splits), len(outcome))
    ours, *rivals = accuracies = [HeldOutAccuracy(outcome, each) for each in predictions]
    curves = {
        name: drawn_points(*roc_curve(outcome.values, each[:, 0].round(9)))
        for name, each in zip(PREDICTORS, predictions, strict=True)
        if len(outcome.groups) == 2
    }
    estimates = [each.estimate(seed) for each in accuracies] + [
        ours.gain_over(r, seed) for r in rivals
    ]
    metric = "auc" if outcome.groups else "correlation"
    return PeopleValidation(len(splits), scheme, metric, *estimates, curves)  # type: ignore[arg-type,call-arg]


def _forests(
    measures: Floats, outcome: PersonOutcome, work: list[tuple[Fold, Floats]], seed: int
) -> list[Floats]:
    return [_forest(np.c_[measures, table], outcome, fold, seed) for fold, table in work]


def _forest(table: Floats, outcome: PersonOutcome, fold: Fold, seed: int) -> Floats:
    """Predict how far each test person lies from the training mean, as the other models do."""
    values, targets = outcome.values[fold.train], outcome.targets[fold.train]
    kinds = values if outcome.groups else np.ceil(BANDS * ranked(values))
    classes = np.unique(kinds, return_inverse=True)[1]
    means = np.array([targets[classes == each].mean(axis=0) for each in range(classes.max() + 1)])
    chances = Forest(table[fold.train], classes, FOREST, seed).probabilities(table[fold.test])
    return chances @ means - targets.mean(axis=0)
