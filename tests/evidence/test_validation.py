"""Validation on simulated traces, through the real learner."""

from dataclasses import replace

import numpy as np
import pytest

from ilpmine.api.simulation import simulate_study
from ilpmine.evidence.folds import grouped_folds
from ilpmine.io.study.reading import study_from_frames
from ilpmine.logic.clauses import Clause
from ilpmine.mining.preparation import prepare
from ilpmine.mining.validation import CrossValidation, Validator

HELD_OUT = "P03"


@pytest.fixture(scope="module")
def cohort():
    return simulate_study(participants=8, seed=5, correction_share=0.8)


def inputs(cohort):
    study = study_from_frames(cohort.subtasks, cohort.traces)
    labels = study.segments["micro_error"].to_numpy() == 1
    return prepare(study), np.arange(len(labels)), labels


def validate(prepared, rows, labels, reported, folds=None):
    return CrossValidation(Validator.of(prepared, rows, labels, 0), folds).run(reported)


def fitted_without(cohort, participant):
    """Everything that one fold learns, in a form that compares exactly."""
    validator = Validator.of(*inputs(cohort), 0)
    design = validator.design
    fold = next(
        f for f in grouped_folds(design.participant) if participant in design.participant[f.test]
    )
    fit, _ = validator.fit_rules(fold, 2)
    assert fit.model.rules
    return fit.bins, fit.model, fit.baseline, fit.clauses


def with_other_labels(cohort):
    subtasks = cohort.subtasks.drop(columns="error_type")
    own = subtasks["participant"] == HELD_OUT
    subtasks.loc[own, "micro_error"] = 1 - subtasks.loc[own, "micro_error"]
    return replace(cohort, subtasks=subtasks)


def with_other_traces(cohort):
    trace = cohort.traces[HELD_OUT].copy()
    trace[["x", "y"]] = 3 * trace[["x", "y"]] + np.random.default_rng(0).normal(
        0, 0.02, (len(trace), 2)
    )
    subtasks = cohort.subtasks.copy()
    own = subtasks["participant"] == HELD_OUT
    subtasks.loc[own, "end"] -= 0.7
    subtasks.loc[own, "subtask"] += " again"
    return replace(cohort, subtasks=subtasks, traces=cohort.traces | {HELD_OUT: trace})


@pytest.mark.parametrize("change", [with_other_labels, with_other_traces])
def test_a_held_out_participant_changes_nothing_in_their_fold(cohort, change):
    assert fitted_without(change(cohort), HELD_OUT) == fitted_without(cohort, HELD_OUT)
    assert fitted_without(change(cohort), "P04") != fitted_without(cohort, "P04")


def test_the_planted_pattern_generalises_and_returns(cohort):
    corrections = (cohort.subtasks["error_type"] == "correction").to_numpy()
    unrelated = np.arange(len(corrections)) % 9 == 0
    clause = Clause.parse("micro_error(A) :- other_wording(A).")
    reported = [(clause, corrections), (clause, unrelated)]
    validation, scores = validate(*inputs(cohort), reported, folds=4)
    assert validation.recurrence == [4, 0]
    assert validation.model.auc.value > validation.baseline.auc.value + 0.05
    assert np.median(scores[corrections]) > 0.5


def test_random_labels_score_near_chance():
    validation, _ = validate(*inputs(simulate_study(seed=2, labels="none")), [], folds=4)
    assert validation.model.auc.low < 0.5
    assert validation.model.auc.value < 0.62


def test_one_participant_cannot_be_validated():
    validation, scores = validate(*inputs(simulate_study(participants=1)), [])
    assert validation is None
    assert np.isnan(scores).all()


def test_the_manual_page_runs(doc_commands):
    printed = doc_commands("docs/evidence.md")
    assert "No rule is supported" in printed
    assert "supported 0.001" in printed
