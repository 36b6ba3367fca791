"""Validation that leaves whole participants out and refits everything without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ilpmine.core.parallel import Starter, run_parallel, when_asked
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Design, covered_by
from ilpmine.evidence.folds import Fold, grouped_folds
from ilpmine.evidence.forest import Forest, ForestSettings, score_each
from ilpmine.evidence.model import RuleModel, balanced, fit_baseline_model, fit_model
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

    def fit_forest(self, fold: Fold) -> tuple[Forest, Floats]:
        """Set up the forest on measures, duration and subtask; also return its test features."""
        subtask = self.design.subtask[:, None] == self.design.take(fold.train).common_subtasks
        measures = self.measured.measures.to_numpy()[self.rows]
        table = np.c_[measures, self.design.duration_s, subtask]
        forest = Forest(table[fold.train], self.labels[fold.train], FOREST, self.seed)
        return forest, table[fold.test]


def validate(
    prepared: PreparedStudy,
    rows: Ints,
    labels: Bools,
    reported: Sequence[tuple[Clause, Bools]],
    folds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    start: Starter = when_asked,
    n_findings: int = 1,
) -> tuple[Validation | None, Floats]:
    """Score each of `rows` with a model that never saw its participant.

    `reported` holds each rule of the full run and the rows that it covers. With one participant
    there is no validation, and the scores are NaN. `start` says where the forests grow. The first
    `n_findings` rules of each fold's search are also scored on their own.
    """
    validator = Validator.of(prepared, rows, labels, seed)
    design, labels = validator.design, validator.labels
    splits = grouped_folds(design.participant, folds, seed)
    if not splits:
        return None, np.full(len(rows), np.nan)
    forests = start(partial(score_each, [validator.fit_forest(fold) for fold in splits]))
    outcomes = run_parallel(partial(_run_fold, validator, reported), splits, jobs, "Validating")
    scores, flagged = np.empty((4, len(rows))), np.empty((4, len(rows)), dtype=bool)
    for fold, outcome, chance in zip(splits, outcomes, forests(), strict=True):
        matched = outcome.found[:, :n_findings].any(axis=1)
        scores[:, fold.test] = [
            *outcome.scores,
            balanced(chance, outcome.model.error_rate),
            matched,
        ]
        flagged[:, fold.test] = scores[:, fold.test] >= outcome.model.threshold
    people = design.participant
    model, baseline, forest, findings = (
        measure_performance(labels, scores[k], flagged[k], people, seed, WIDENING_FOR_REFITTING)
        for k in range(4)
    )
    singly = len(splits) == len(set(people))
    validation = Validation(
        n_folds=len(splits),
        scheme="each participant left out" if singly else f"{len(splits)} folds of participants",
        model=model,
        baseline=baseline,
        forest=forest,
        gain_over_baseline=auc_gain(
            labels, scores[0], scores[1], people, seed, WIDENING_FOR_REFITTING
        ),
        gain_over_forest=auc_gain(
            labels, scores[0], scores[2], people, seed, WIDENING_FOR_REFITTING
        ),
        recurrence=np.sum([outcome.returned for outcome in outcomes], axis=0).tolist(),
        findings=findings if reported else None,
        n_findings=min(n_findings, len(reported)),
    )
    return validation, scores[0]


class _Outcome(NamedTuple):
    """One row of `scores` each for the model and the baseline; `found` has a column a finding."""

    scores: Floats
    found: Bools
    model: RuleModel
    returned: list[bool]


def _run_fold(
    validator: Validator, reported: Sequence[tuple[Clause, Bools]], fold: Fold
) -> _Outcome:
    fit, hits = validator.fit_rules(fold, len(reported))
    held_out = validator.design.take(fold.test)
    weighted, found = np.hsplit(hits, [len(fit.model.rules)])
    scores = [fit.model.score(held_out, weighted), fit.baseline.score(held_out)]
    returned = [
        clause in fit.clauses or any(_alike(covered[fold.train], other) for other in fit.covered)
        for clause, covered in reported
    ]
    return _Outcome(np.array(scores), found, fit.model, returned)


def _alike(one: Bools, other: Bools) -> bool:
    return bool((one & other).sum() >= SAME_RULE_OVERLAP * (one | other).sum())
