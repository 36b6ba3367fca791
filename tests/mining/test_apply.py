import json

import numpy as np
import pandas as pd
import pytest

import ilpmine


@pytest.fixture(scope="module")
def newcomers():
    return ilpmine.simulate_study(participants=10, seed=11)


def test_on_the_training_study_the_saved_rules_give_the_same_matches(
    mined, examples, run_cli, tmp_path
):
    run = run_cli("apply", mined, examples / "kitchen", "--out", tmp_path / "out", "--json")
    assert json.loads(run.stdout)["rules"] == ilpmine.load_result(mined).to_json()["rules"]
    assert (tmp_path / "out/matches.csv").read_bytes() == (mined / "matches.csv").read_bytes()


def test_uncoded_sessions_get_the_scores_of_coded_ones(mined, newcomers, tmp_path):
    coded = ilpmine.apply(mined, newcomers.subtasks, traces=newcomers.traces)
    blind = newcomers.subtasks.drop(columns=["micro_error", "error_type"])
    uncoded = ilpmine.apply(mined, blind, tmp_path / "out", traces=newcomers.traces)
    assert uncoded.segments["score"].equals(coded.segments["score"])
    assert coded.performance.auc.value > 0.7
    assert uncoded.performance is None
    people = pd.read_csv(tmp_path / "out/participants.csv")
    assert people["errors"].isna().all()
    assert people["rule_1_hits"].sum() == coded.rules[0].matched > 0


def test_one_session_scores_as_it_does_in_a_cohort(mined, newcomers):
    together = ilpmine.apply(mined, newcomers.subtasks, traces=newcomers.traces).segments
    one = newcomers.subtasks.query("session == 'P02'")
    alone = ilpmine.apply(mined, one, traces={"P02": newcomers.traces["P02"]}).segments
    np.testing.assert_allclose(alone["score"], together.query("session == 'P02'")["score"])


@pytest.mark.parametrize(
    ("scale", "sessions"), [(1000, None), (10, None), (0.01, None), (100, ["P03"])]
)
def test_other_units_are_refused(mined, newcomers, scale, sessions):
    traces = dict(newcomers.traces)
    for name in sessions or traces:
        traces[name] = (traces[name] * scale).assign(time=traces[name]["time"])
    with pytest.raises(ilpmine.InputError, match="unit"):
        ilpmine.apply(mined, newcomers.subtasks, traces=traces)


def test_stated_units_are_converted(mined, newcomers):
    in_mm = {name: (t * 1000).assign(time=t["time"]) for name, t in newcomers.traces.items()}
    converted = ilpmine.apply(
        mined, newcomers.subtasks, traces=in_mm, settings={"length_unit": "mm"}
    )
    in_m = ilpmine.apply(mined, newcomers.subtasks, traces=newcomers.traces)
    np.testing.assert_allclose(converted.segments["score"], in_m.segments["score"])


def test_unseen_subtasks_are_flagged(mined, newcomers):
    subtasks = newcomers.subtasks.replace({"add_milk": "add_cream"})
    result = ilpmine.apply(mined, subtasks, traces=newcomers.traces)
    assert set(result.segments.query("unseen_subtask")["subtask"]) == {"add_cream"}
    assert any("add_cream" in warning for warning in result.study.warnings)


def test_other_tracking_is_refused(mined):
    cohort = ilpmine.simulate_study(participants=1, hands=2)
    with pytest.raises(ilpmine.InputError, match=r"mined on one hand .* has two hands"):
        ilpmine.apply(mined, cohort.subtasks, traces=cohort.traces)


def test_scores_never_replace_the_result_that_they_came_from(mined, examples, run_cli):
    before = (mined / "result.json").read_bytes()
    assert run_cli("apply", mined, examples / "kitchen", "--out", mined).exit_code == 2
    assert (mined / "result.json").read_bytes() == before


def test_an_idle_hand_is_not_taken_for_other_units(quick_mine):
    cohort = ilpmine.simulate_study(participants=4, hands=2, rate_hz=30)
    saved = quick_mine(cohort.subtasks, traces=cohort.traces)
    idle = {
        name: t.assign(left_x=t["left_x"] / 100, left_y=0.3) for name, t in cohort.traces.items()
    }
    assert ilpmine.apply(saved, cohort.subtasks, traces=idle).segments["score"].notna().all()
