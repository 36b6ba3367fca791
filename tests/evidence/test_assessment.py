"""Verdicts, effects, the model and the context tables, on coverages with a planted truth."""

import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.evidence.assessment import assess
from ilpmine.evidence.context import error_context
from ilpmine.evidence.design import Design, ListedCoverage
from ilpmine.evidence.effects import effect_size
from ilpmine.evidence.logistic import logistic
from ilpmine.evidence.metrics import auc
from ilpmine.evidence.model import fit_baseline_model, fit_model
from ilpmine.evidence.null import Null


def segments_of(people, sessions=1, subtasks=16, seed=0):
    person, visit, subtask = np.indices((people, sessions, subtasks)).reshape(3, -1)
    duration = np.random.default_rng(seed).lognormal(1, 0.4, len(person))
    names = {"participant": person, "session": person * sessions + visit, "subtask": subtask}
    return pd.DataFrame(names).astype(str).assign(start=0.0, end=duration)


def with_noise(design, *rules):
    """The given rules, then 300 that fire at random, more often in longer segments."""
    rng = np.random.default_rng(99)
    noise = rng.random((300, len(design))) < rng.uniform(0.01, 0.1, (300, 1)) * design.duration_s
    return ListedCoverage.from_masks(np.vstack([*rules, noise]))


def verdicts(findings):
    return [finding.verdict for finding in findings]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def design():
    return Design.from_segments(segments_of(30))


def test_two_causes_are_supported_and_a_copy_of_one_is_not(design, rng):
    first, second = rng.random((2, len(design))) < [[0.15], [0.07]]
    labels = rng.random(len(design)) < np.where(first | second, 0.9, 0.08)
    copy = first & (rng.random(len(design)) < 0.8)
    found = assess(with_noise(design, copy, second, first), labels, design)
    assert [finding.rule for finding in found.findings[:2]] == [2, 1]
    assert verdicts(found.findings)[:3] == ["supported", "supported", "exploratory"]
    assert found.findings[1].new_segments == (second & ~first).sum()
    assert found.findings[0].p_adjusted == 1 / 1000
    p_values = [finding.p_adjusted for finding in found.findings]
    assert p_values == sorted(p_values)
    assert found.summary().startswith("2 rules are supported")


def test_a_rule_that_only_tracks_duration_is_associated(design, rng):
    labels = rng.random(len(design)) < logistic(4 * np.log(design.duration_s) - 5.5)
    long = design.duration_s * rng.lognormal(0, 0.1, len(design)) > 3.5
    found = assess(with_noise(design, long), labels, design)
    assert (found.findings[0].rule, found.findings[0].verdict) == (0, "associated")
    assert "supported" not in verdicts(found.findings)
    assert found.findings[0].explained_by == ["segment length"]
    assert "but segment length explains that" in found.summary()


def test_a_context_effect_gets_its_own_table_and_supports_no_movement(design, rng):
    switch, common = rng.random((2, len(design))) < [[0.2], [0.9]]
    labels = rng.random(len(design)) < np.where(switch, 0.7, 0.1)
    coverage = with_noise(design, switch, switch & common)
    found = assess(coverage, labels, design, subtask_only=np.arange(302) == 0)
    assert [(f.rule, f.verdict, f.p_adjusted) for f in found.subtask_findings] == [
        (0, "associated", None)
    ]
    assert "supported" not in verdicts(found.findings)


def test_without_permutations_rules_are_ranked_but_untested(design, rng):
    labels = rng.random(len(design)) < 0.2
    coverage = with_noise(design, labels, labels)
    found = assess(coverage, labels, design, lengths=np.arange(302)[::-1], permutations=0)
    best = found.findings[0]
    assert (best.rule, best.verdict, best.p_search, best.p_adjusted) == (1, "untested", None, None)
    assert "No rule was tested" in found.summary()


@pytest.mark.parametrize(
    ("errors", "permutations", "reason"), [(6, 999, "only 6 of"), (90, 10, "10 permutations")]
)
def test_too_small_to_tell(design, errors, permutations, reason):
    labels = np.isin(np.arange(len(design)), np.arange(errors) * 5)
    found = assess(with_noise(design), labels, design, permutations=permutations)
    assert found.too_small
    assert reason in found.summary()


def test_labels_that_follow_the_person_leave_nothing_to_test(design):
    labels = design.participant == "3"
    found = assess(with_noise(design, labels), labels, design)
    assert (found.findings, found.too_small) == ([], False)
    assert "does not vary within people" in found.summary()
    assert "ilpmine compare" in found.summary()


def test_no_candidates_and_a_negative_count_are_handled(design, rng):
    labels = rng.random(len(design)) < 0.2
    nothing = ListedCoverage.from_masks(np.zeros((0, len(design)), dtype=bool))
    assert assess(nothing, labels, design).findings == []
    assert fit_model(nothing, labels, design, lengths=np.zeros(0, dtype=int)).rules == []
    with pytest.raises(InputError, match="permutations"):
        assess(nothing, labels, design, permutations=-1)


def test_only_real_repetition_narrows_the_swaps():
    once = segments_of(4)
    assert not Design.from_segments(pd.concat([once, once.iloc[::4]])).repeating.any()
    assert Design.from_segments(pd.concat([once] * 5)).repeating.all()
    mixed = pd.concat([segments_of(2, sessions=2), once.iloc[32:].assign(session="x")])
    assert Design.from_segments(mixed).repeating.tolist() == [True] * 64 + [False] * 32


def test_the_odds_ratio_interval_covers_the_truth_despite_confounding(design, rng):
    person, inside = design.participant.astype(int), 0
    for _ in range(100):
        shared = rng.normal(0, 1, 30)[person] + np.log(design.duration_s) - 2
        covered = rng.random(len(design)) < logistic(shared)
        labels = rng.random(len(design)) < logistic(shared + np.log(3) * covered)
        ratio = effect_size(covered, Null.of(design, labels)).odds_ratio
        inside += ratio.low <= 3 <= ratio.high
    assert inside >= 90


def test_the_model_weighs_the_cause_and_scores_new_subtasks(design, rng):
    cause = rng.random(len(design)) < 0.2
    labels = rng.random(len(design)) < logistic(3 * cause - 2)
    model = fit_model(with_noise(design, cause), labels, design, lengths=np.full(301, 2))
    assert model.rules == [0]
    assert model.weights[0] == pytest.approx(3, abs=0.6)
    gain = auc(labels, model.score(design, cause[:, None]))
    assert gain > auc(labels, fit_baseline_model(labels, design).score(design)) + 0.1
    new = Design.from_segments(segments_of(1, subtasks=17))
    assert model.unseen_subtasks(new) == ["16"]
    assert np.isfinite(model.score(new, np.zeros((17, 1), dtype=bool))).all()


def test_leaving_out_error_prone_people_does_not_invert_the_scores(design):
    labels = (design.person < 5) & (np.arange(len(design)) % 16 != design.person)
    flat = Design(design.participant, design.session, design.subtask, np.ones(len(design)))
    for left_out in (0, 29):
        train = design.person != left_out
        scores = fit_baseline_model(labels[train], flat.take(train)).score(flat.take(~train))
        assert scores.mean() == pytest.approx(0.5, abs=0.005)


def test_switches_and_subtasks_are_tested(rng):
    segments = segments_of(30)
    step = segments["subtask"].astype(int)
    segments["task"] = np.where(step.between(4, 9), "coffee", "toast")
    switch = step.isin([4, 10]).to_numpy()
    segments["micro_error"] = (rng.random(480) < np.where(switch, 0.7, 0.1)).astype(float)
    segments.loc[step == 3, "micro_error"] = np.nan
    design = Design.from_segments(segments)
    context = error_context(segments, design, covered=switch)
    assert [row.segments for row in context.switches] == [60, 390]
    assert context.p_switch == 0.001
    assert context.switch_odds_ratio.low > 5
    assert {row.name for row in context.subtasks if row.p <= 0.05} == {"4", "10"}
    assert context.uncovered.errors == segments["micro_error"][~switch].sum()
    assert context.uncovered.segments == segments["micro_error"].sum()
    without_tasks = error_context(segments.drop(columns="task"), design, switch)
    assert without_tasks.p_switch is None
    assert "no task column" in without_tasks.switch_note
