"""The default run on the simulated example, against its planted truth and plain SWI-Prolog."""

import json
import subprocess

import pandas as pd
import pytest

import ilpmine


@pytest.fixture
def result(mined):
    return json.loads((mined / "result.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["kitchen", "kitchen_objects"])
def test_the_expected_results(result, examples, name):
    expected = json.loads((examples / name / "expected.json").read_text(encoding="utf-8"))
    if name == "kitchen_objects":
        result = ilpmine.demo().to_json()
        supported = [rule["clause"] for rule in result["rules"] if rule["verdict"] == "supported"]
        assert all(any(word in clause for clause in supported) for word in ("wrong", "diff_span"))
    assert (result["segments"], result["errors"], result["participants"]) == (213, 45, 13)
    assert result["study"]["simulated"]
    assert len(result["rules"]) == len(expected["rules"])
    for rule, wanted in zip(result["rules"], expected["rules"], strict=True):
        assert {name: rule[name] for name in wanted} == wanted
    for name in ("auc", "baseline_auc"):
        assert result["validation"][name] == pytest.approx(expected[name], abs=0.005)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_best_rule_fires_on_the_planted_corrections(quick_mine, preset):
    cohort = ilpmine.simulate_study(participants=26, hesitation_share=0, errors_lengthen=False)
    result = quick_mine(cohort.subtasks, traces=cohort.traces, preset=preset, permutations=199)
    matches = result.match_table().query("rule == 1").reset_index()
    truth = cohort.truth.query("error_type == 'correction'").reset_index()
    pairs = matches.merge(truth, on="session", suffixes=("", "_planted"))
    overlapping = pairs.query("start < end_planted and start_planted < end")
    assert result.rules[0].verdict == "supported"
    assert (matches["end"] - matches["start"]).median() < 1.5
    assert overlapping["index"].nunique() >= 0.8 * len(matches)
    assert overlapping["index_planted"].nunique() >= 0.5 * len(truth)


def test_plain_swipl_reproduces_every_count(mined, result):
    goal = """
        read_file_to_terms('aleph/micro_error.f', Errors, []),
        read_file_to_terms('aleph/micro_error.n', Others, []),
        forall(clause(micro_error(S), Body),
               (aggregate_all(count, (member(micro_error(S), Errors), once(Body)), T),
                aggregate_all(count, (member(micro_error(S), Others), once(Body)), F),
                format("~d ~d~n", [T, F])))"""
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "aleph/facts.pl", "rules.pl"]
    done = subprocess.run(command, cwd=mined, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    printed = [f"{rule['true_positives']} {rule['false_positives']}" for rule in result["rules"]]
    assert done.stdout.splitlines() == printed


def test_no_label_is_among_the_facts(mined):
    facts = (mined / "aleph/facts.pl").read_text(encoding="utf-8")
    assert "diff_span(" in facts
    assert not any(word in facts for word in ("micro_error(", "correction", "hesitation"))


def test_the_tables_agree_with_each_other(mined, result):
    rules, people, segments, matches = (
        pd.read_csv(mined / f"{name}.csv")
        for name in ("rules", "participants", "segments", "matches")
    )
    assert list(matches) == ["rule", "participant", "session", "subtask", "start", "end"]
    assert rules["clause"].tolist() == [rule["clause"] for rule in result["rules"]]
    assert (len(people), people["errors"].sum(), people["segments"].sum()) == (13, 45, 213)
    assert segments["score"].between(0, 1).all()
    for rule in result["rules"]:
        fired = segments[segments[f"rule_{rule['id']}"] == 1]
        assert fired["micro_error"].sum() == rule["true_positives"]
        assert len(fired) == rule["true_positives"] + rule["false_positives"]
        assert people[f"rule_{rule['id']}_hits"].sum() == len(fired)
        assert fired["participant"].nunique() == rule["participants"]


def test_a_saved_result_opens_whole_and_saves_again_unchanged(mined, tmp_path):
    ilpmine.load_result(mined).save(tmp_path / "again")
    for file in mined.rglob("*.*"):
        if file.suffix != ".npz" and not file.name.startswith("."):
            assert (
                tmp_path / "again" / file.relative_to(mined)
            ).read_bytes() == file.read_bytes(), file


def test_show_prints_the_result_and_a_rules_matches(mined, result, run_cli):
    assert json.loads(run_cli("show", mined, "--json").stdout) == result
    assert "imulated" in run_cli("show", mined).stdout
    best = json.loads(run_cli("show", mined, "--rule", 1, "--json").stdout)
    assert len(best["matches"]) >= best["true_positives"] + best["false_positives"]
    assert any(bar in run_cli("show", mined, "--rule", 1).stdout for bar in "▁▂▃▄▅▆▇█")
    refused = run_cli("show", mined, "--rule", 99)
    assert refused.exit_code == 2
    assert "Choose among 1" in refused.stderr
