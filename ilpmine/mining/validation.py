"""Validation that leaves whole participants out and refits everything without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ilpmine.core.second_process import NO_SECOND_PROCESS, SecondProcess, SharedWork
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Design, covered_by
from ilpmine.evidence.folds import Fold, grouped_folds, scheme_words
from ilpmine.evidence.forest import ForestSettings, held_out_chances
from ilpmine.evidence.model import RuleModel, fit_baseline_model, fit_model
from ilpmine.evidence.null import Null
from ilpmine.evidence.performance import WIDENING_FOR_REFITTING, auc_gain, measure_performance
from ilpmine.evidence.selection import Selection
from ilpmine.io.study.settings import StudySettings
from ilpmine.logic.clauses import Clause
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import PreparedStudy
from ilpmine.mining.result import Validation
from ilpmine.mining.vocabulary import Vocabulary

# Bins move a little from fold to fold, so a rule also returns under another wording: as one that
# shares this much of the segments that either covers.
SAME_RULE_OVERLAP = 0.5
FOREST = ForestSettings(max_rows_per_tree=1000)


class FoldFit(NamedTuple):
    """All that a fold learned. `clauses` are the model's rules and then its findings."""

    bins: FittedBins
    model: RuleModel
    baseline: RuleModel
    clauses: list[Clause]
    covered: list[Bools]

    def returns(self, clause: Clause, covered: Bools, n_findings: int) -> bool:
        """Whether the model or the first findings hold a rule, which covers these training rows."""
        size = len(self.model.rules) + n_findings
        return clause in self.clauses[:size] or any(
            (covered & own).sum() >= SAME_RULE_OVERLAP * (covered | own).sum()
            for own in self.covered[:size]
        )


@dataclass(frozen=True, eq=False)
class Validator:
    """What each fold needs. `design` and `labels` describe the segments `rows` of `measured`."""

    measured: MeasuredSegments
    vocabulary: Vocabulary
    settings: StudySettings
    rows: Ints
    design: Design
    labels: Bools
    seed: int

    @classmethod
    def of(cls, prepared: PreparedStudy, rows: Ints, labels: Bools, seed: int) -> Self:
        """Take from a prepared study only what has to be sent to each worker."""
        measured, settings = prepared.measured, prepared.study.settings
        design = prepared.design.take(rows)
        return cls(measured, prepared.vocabulary, settings, rows, design, labels.astype(bool), seed)

    def fit_rules(self, fold: Fold, n_findings: int) -> tuple[FoldFit, Bools]:
        """Fit tolerance, bins, rules and weights, and prove the chosen rules on the test rows."""
        design, labels = self.design.take(fold.train), self.labels[fold.train]
        with open_miner(self.measured, self.vocabulary) as miner:
            space = miner.fit(self.rows[fold.train], self.settings)
            bins, most = miner.loaded.bins, self.settings.search.max_rules
            model = fit_model(space, labels, design, lengths=space.lengths, max_rules=most)
            selection = Selection(
                space,
                Null.of(design, labels),
                miner.context_only(space),
                space.lengths,
                timed=miner.timed(space),
            )
            chosen = model.rules + selection.take(n_findings)
            clauses = [space.clause(rule) for rule in chosen]
            miner.load(bins, self.rows[fold.test])
            hits = miner.hits(clauses, self.rows[fold.test])
        covered = [covered_by(space, rule) for rule in chosen]
        return FoldFit(bins, model, fit_baseline_model(labels, design), clauses, covered), hits

    def forest_table(self) -> Floats:
        """What the rival forest sees: measures, duration and subtask."""
        subtask = self.design.subtask[:, None] == self.design.common_subtasks
        return np.c_[self.measured.measures.to_numpy()[self.rows], self.design.duration_s, subtask]


class CrossValidation:
    """Scores each of `rows` with a model that never saw its participant.

    The forests and the folds need nothing from the full run, so `second` begins on them at once.
    """

    def __init__(
        self,
        validator: Validator,
        folds: int | None = None,
        jobs: int | None = None,
        second: SecondProcess = NO_SECOND_PROCESS,
    ) -> None:
        self._validator = validator
        self._splits = grouped_folds(validator.design.participant, folds, validator.seed)
        table = validator.forest_table(), validator.labels, self._splits
        self._forests = second.start(partial(held_out_chances, *table, FOREST, validator.seed))
        most = validator.settings.search.max_rules
        self._folds = SharedWork(partial(_run_fold, validator, most), self._splits, second, jobs)

    def run(
        self, reported: Sequence[tuple[Clause, Bools]], n_findings: int = 1
    ) -> tuple[Validation | None, Floats]:
        """Return the validation and the model's scores. Without folds they are None and NaN.

        `reported` holds each rule of the full run and the rows that it covers. The first
        `n_findings` rules of each fold's search are also scored on their own.
        """
        splits, size = self._splits, len(self._validator.rows)
        if not splits:
            return None, np.full(size, np.nan)
        # Findings are selected one by one, so those that are no longer wanted change nothing.
        self._folds.function = partial(_run_fold, self._validator, len(reported))
        outcomes, forest = self._folds.finish("Validating"), self._forests()
        scores, n_findings = np.empty((4, size)), min(n_findings, len(reported))
        for fold, outcome in zip(splits, outcomes, strict=True):
            matched = outcome.found[:, :n_findings].any(axis=1)
            scores[:, fold.test] = [*outcome.scores, forest[fold.test], matched]
        returns = [
            sum(
                outcome.fit.returns(clause, covered[fold.train], len(reported))
                for fold, outcome in zip(splits, outcomes, strict=True)
            )
            for clause, covered in reported
        ]
        return self._summary(scores, returns, n_findings), scores[0]

    def _summary(self, scores: Floats, recurrence: list[int], n_findings: int) -> Validation:
        """`scores` has a row each for the model, the baseline, the forest and the findings."""
        labels, people = self._validator.labels, self._validator.design.participant
        resampling = people, self._validator.seed, WIDENING_FOR_REFITTING
        n_folds = len(self._splits)
        model, baseline, forest, findings = (
            measure_performance(labels, each, each >= RuleModel.threshold, *resampling)
            for each in scores
        )
        return Validation(
            n_folds=n_folds,
            scheme=scheme_words(n_folds, len(set(people))),
            model=model,
            baseline=baseline,
            forest=forest,
            gain_over_baseline=auc_gain(labels, scores[0], scores[1], *resampling),
            gain_over_forest=auc_gain(labels, scores[0], scores[2], *resampling),
            recurrence=recurrence,
            findings=findings if n_findings else None,
            n_findings=n_findings,
        )


class _Outcome(NamedTuple):
    """One row of `scores` each for the model and the baseline; `found` has a column a finding."""

    scores: Floats
    found: Bools
    fit: FoldFit


def _run_fold(validator: Validator, n_findings: int, fold: Fold) -> _Outcome:
    fit, hits = validator.fit_rules(fold, n_findings)
    held_out = validator.design.take(fold.test)
    weighted, found = np.hsplit(hits, [len(fit.model.rules)])
    scores = [fit.model.score(held_out, weighted), fit.baseline.score(held_out)]
    return _Outcome(np.array(scores), found, fit)
