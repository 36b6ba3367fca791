"""Measures against their subtask's, and the moment of a rule of measures alone."""

import numpy as np
import pytest

import ilpmine
from ilpmine.io.study.reading import study_from_frames
from ilpmine.logic.clauses import Clause
from ilpmine.mining import proving
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare


@pytest.fixture(scope="module")
def cohort():
    return ilpmine.simulate_study(participants=14, rate_hz=40, hands=2, hesitation_share=0)


@pytest.fixture(scope="module")
def miner(cohort):
    """Fitted without the last four people, and loaded with everyone."""
    prepared = prepare(study_from_frames(cohort.subtasks, cohort.traces))
    with open_miner(prepared.measured, prepared.vocabulary) as opened:
        bins = opened.fit_bins(np.flatnonzero(cohort.subtasks["participant"] <= "P10"), None)
        opened.load(bins, np.arange(len(cohort.subtasks)))
        yield opened


def covered(miner, body):
    rows = np.arange(len(miner.measured.names))
    return miner.hits([Clause.parse(f"micro_error(S) :- {body}.")], rows)[:, 0]


def test_high_for_the_subtask_is_about_as_common_in_each(miner, cohort):
    coffee = cohort.subtasks["task"] == "coffee"
    subtask = cohort.subtasks["subtask"][coffee]
    relative, absolute = (
        coffee[coffee]
        .mask(coffee, covered(miner, body)[coffee])
        .astype(float)
        .groupby(subtask)
        .mean()
        for body in (
            "for_subtask(S, right_path_length, highest_quarter)",
            "at_least(S, right_path_length, highest)",
        )
    )
    assert relative.between(0.1, 0.45).all()
    assert relative.std() < 0.6 * absolute.std()


def test_a_dart_takes_the_hand_off_its_usual_path(miner, cohort):
    off = covered(miner, "for_subtask(S, right_off_usual_path, highest_quarter)")
    table = cohort.subtasks.assign(off=off).query("task == 'coffee'")
    assert table.query("error_type == 'correction'")["off"].mean() > 0.7
    assert table.query("micro_error == 0")["off"].mean() < 0.25


def test_such_a_condition_never_joins_a_chain(miner, cohort):
    prepared = prepare(study := study_from_frames(cohort.subtasks[:70], cohort.traces))
    with open_miner(prepared.measured, prepared.vocabulary) as small:
        space = small.fit(np.arange(70), study.settings)
        others = [m.name for m in small.problem.body_modes if m.name != "for_subtask"]
        relative = ~space.uses_only(others)
        assert relative.any()
        assert space.lengths[relative].max() == 2
        assert not (
            relative & ~space.uses_only({*others, "for_subtask"} - {"speed", "diff_span"})
        ).any()
        clause = "micro_error(S) :- speed(S, left, _, low), for_subtask(S, a, b)"
        assert small.problem.query(f"prune(({clause}))")


@pytest.mark.parametrize(
    "body",
    [
        "at_least(S, right_peak_speed, highest)",
        "at_least(S, right_path_ratio, middle)",
        "for_subtask(S, right_log_jerk, lowest_quarter)",
    ],
)
def test_a_rule_of_measures_points_to_the_dart(miner, cohort, body):
    hits, clause = covered(miner, body), Clause.parse(f"micro_error(S) :- {body}.")
    matches = proving.match_table(miner, {1: clause}, hits[:, None], np.arange(len(hits)))
    darts = cohort.truth.query("error_type == 'correction'")
    pairs = matches.assign(segment_start=cohort.subtasks["start"].to_numpy()[matches["segment"]])
    pairs = pairs[cohort.subtasks["task"].to_numpy()[matches["segment"]] == "coffee"]
    pairs = pairs.merge(darts, on=["session", "segment_start"], suffixes=("", "_dart"))
    assert len(pairs) >= 5
    assert (matches["end"] - matches["start"]).max() <= 1.001
    assert (
        (pairs["start"] < pairs["end_dart"]) & (pairs["start_dart"] < pairs["end"])
    ).mean() >= 0.8
