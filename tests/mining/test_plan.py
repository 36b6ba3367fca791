import json

import pytest

import ilpmine


def test_power_follows_size_and_effect_and_not_the_number_of_jobs():
    options = {"participants": [8, 40], "simulations": 40, "segments": 12}
    plan = ilpmine.plan(**options)
    small, large = plan.sizes
    assert (small.segments, large.segments) == (96, 480)
    assert large.errors == pytest.approx(0.21 * 480, rel=0.1)
    assert small.find.value < 0.3 < 0.7 < large.find.value
    assert small.find.value < small.confirm.value <= large.confirm.value
    assert ilpmine.plan(**options, jobs=2).to_json() == plan.to_json()


def test_a_rule_that_ignores_errors_has_the_power_of_luck():
    (size,) = ilpmine.plan(participants=[13], pattern_share=0.1, false_alarm_rate=0.1).sizes
    assert max(size.find.value, size.confirm.value) <= 0.08


def test_a_pilots_luck_is_not_planned_for(quick_mine):
    cohort = ilpmine.simulate_study(labels="none", seed=4, rate_hz=50)
    plan = ilpmine.plan(quick_mine(cohort.subtasks, traces=cohort.traces), [26], simulations=40)
    assert plan.pilot.odds_ratio_found > 3
    assert plan.pilot.odds_ratio_planned < 1.5
    assert plan.sizes[0].find.value < 0.25
    assert "gave only" in plan.sentence()


def test_a_real_effect_is_planned_for(mined, run_cli, tmp_path):
    run = run_cli(
        "plan", mined, "--participants", "13", "--simulations", 20, "--out", tmp_path, "--json"
    )
    plan = json.loads(run.stdout)
    assert 5 < plan["pilot"]["odds_ratio_planned"] <= plan["pilot"]["odds_ratio_found"]
    assert plan["sizes"][0]["find"]["value"] >= 0.9
    assert (tmp_path / "plan.txt").read_text(encoding="utf-8").strip() == plan["sentence"]
    assert "to confirm the rule" in (tmp_path / "power.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--participants", "ten"], "Write numbers"),
        (["--participants", "1000000"], "each from 3 to 2,500"),
        (["--error-rate", "21"], "Give a share"),
        (["somewhere", "--segments", "5"], "A pilot gives its own segments"),
    ],
)
def test_bad_plans_are_refused(run_cli, arguments, message):
    run = run_cli("plan", *arguments)
    assert run.exit_code == 2
    assert message in run.stderr
