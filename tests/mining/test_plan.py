import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ilpmine


def test_power_follows_size_and_effect():
    options = {"participants": [8, 40], "simulations": 40, "segments": 12}
    plan = ilpmine.plan(**options)
    small, large = plan.sizes
    assert (small.segments, large.segments) == (96, 480)
    assert large.errors == pytest.approx(0.21 * 480, rel=0.1)
    assert small.find.value < 0.35 < 0.7 < large.find.value
    assert small.find.value < small.confirm.value <= large.confirm.value


def test_a_rule_that_ignores_errors_has_the_power_of_luck():
    (size,) = ilpmine.plan(participants=[13], pattern_share=0.1, false_alarm_rate=0.1).sizes
    assert max(size.find.value, size.confirm.value) <= 0.08


def test_a_pilot_of_noise_gives_no_sentence_for_a_grant(quick_mine):
    cohort = ilpmine.simulate_study(labels="none", seed=4, rate_hz=50)
    pilot = quick_mine(cohort.subtasks, traces=cohort.traces)
    # As one search of noise in twenty would have it.
    pilot.rules[0] = replace(pilot.rules[0], verdict="supported")
    plan = ilpmine.plan(pilot, [26], simulations=40)
    assert plan.pilot.odds_ratio_found > 3
    assert plan.pilot.odds_ratio_planned < 1.5
    assert plan.pilot.pattern_probability < 0.7
    assert plan.sizes[0].find.value < 0.25
    assert plan.sentence().startswith("This pilot does not show that there is a pattern")
    assert "power" not in plan.sentence()


def test_being_prone_to_errors_is_not_taken_for_a_pattern(quick_mine):
    """The fastest people err most, but not in their faster segments."""
    cohort = ilpmine.simulate_study(labels="none", seed=4, rate_hz=30)
    is_fast = cohort.subtasks["participant"] <= "P06"
    traces = {
        name: trace * [1, 2, 2] if name <= "P06" else trace for name, trace in cohort.traces.items()
    }
    labels = np.random.default_rng(0).random(len(is_fast)) < np.where(is_fast, 0.7, 0.05)
    pilot = quick_mine(cohort.subtasks.assign(micro_error=labels * 1), traces=traces)
    assert ilpmine.plan(pilot, [6], simulations=20).pilot.pattern_probability < 0.7


def test_a_weak_pilot_is_planned_for_as_whole_studies_turn_out(quick_mine):
    """Whole simulated studies of 26 people find this pattern nearly always, and of 13 in 70%."""
    options = {"correction_share": 0.25, "hesitation_share": 0, "errors_lengthen": False}
    cohort = ilpmine.simulate_study(seed=701, **options)
    plan = ilpmine.plan(quick_mine(cohort.subtasks, traces=cohort.traces), [13, 26], simulations=60)
    small, large = plan.table().itertuples()
    assert small.find == pytest.approx(0.7, abs=0.2)
    assert small.find_if_weak < 0.5 < 0.75 < small.find_if_strong
    assert large.find > 0.85


def test_a_real_effect_is_planned_for(mined, run_cli, tmp_path):
    run = run_cli(
        "plan", mined, "--participants", "13", "--simulations", 20, "--out", tmp_path, "--json"
    )
    plan = json.loads(run.stdout)
    assert 5 < plan["pilot"]["odds_ratio_planned"] <= plan["pilot"]["odds_ratio_found"]
    assert plan["sizes"][0]["find"]["value"] >= 0.9
    assert (tmp_path / "plan.txt").read_text(encoding="utf-8").strip() == plan["sentence"]
    assert "This assumes that the pattern is real" in plan["sentence"]
    assert "to confirm the rule" in (tmp_path / "power.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--participants", "ten"], "Write numbers"),
        (["--participants", "1000000"], "each from 3 to 2,500"),
        (["--error-rate", "21"], "Give a share"),
        ([Path(__file__).parents[1] / "stored/v1/result/mined"], "Mine it again"),
        (["somewhere", "--segments", "5"], "A pilot gives its own segments"),
    ],
)
def test_bad_plans_are_refused(run_cli, arguments, message):
    run = run_cli("plan", *arguments)
    assert run.exit_code == 2
    assert message in run.stderr
