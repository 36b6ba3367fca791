"""`compare` from end to end, against planted truth."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import ilpmine
from benchmarks.headset import headset_cohort
from ilpmine.evidence.folds import Fold
from ilpmine.io.study.reading import read_study
from ilpmine.mining.compare.cohort import ComparedCohort
from ilpmine.mining.compare.question import pose_question
from ilpmine.mining.compare.rule_search import search_rules
from ilpmine.mining.preparation import prepare

STORED = Path(__file__).parents[1] / "stored/comparison"


@pytest.fixture
def result(compared):
    return json.loads((compared / "result.json").read_text(encoding="utf-8"))


def test_the_expected_results(result, examples):
    expected = json.loads((examples / "people/expected.json").read_text(encoding="utf-8"))
    assert result["participants"] == expected["participants"]
    for rule, wanted in zip(result["rules"], expected["rules"], strict=True):
        assert {name: rule[name] for name in wanted} == wanted
    for name in ("auc", "baseline_auc"):
        assert result["validation"][name] == pytest.approx(expected[name], abs=0.01)


def test_the_rule_is_about_the_planted_corrections(compared):
    people = pd.read_csv(compared / "participants.csv")
    assert people["rule_1_rate"].corr(people["error_rate"]) > 0.85


def test_the_tables_reproduce_the_effects(compared, result):
    people, rules, matches = (
        pd.read_csv(compared / f"{name}.csv") for name in ("participants", "rules", "matches")
    )
    columns = [column for each in result["covariates"] for column in each["columns"]]
    assert {"age", "log_noise", "log_segment_s"} <= set(columns)
    fit = smf.ols(f"rule_1_rate ~ group + {' + '.join(columns)}", people).fit(
        cov_type="HC3", use_t=True
    )
    value, ends = fit.params["group[T.patient]"], fit.conf_int().loc["group[T.patient]"]
    wanted = [value, *(value + 2 * (ends - value))]  # wider, since the search chose the rule
    assert rules.loc[0, ["effect", "effect_low", "effect_high"]].tolist() == pytest.approx(wanted)
    hits = (people["rule_1_rate"] * people["segments"]).round()
    assert hits.sum() == rules["matched"][0] <= (matches["rule"] == 1).sum()


def test_a_saved_comparison_opens_whole_and_saves_again_unchanged(compared, tmp_path):
    ilpmine.load_result(compared).save(tmp_path / "again")
    for file in compared.rglob("[!.]*.*"):
        assert (tmp_path / "again" / file.relative_to(compared)).read_bytes() == file.read_bytes()


def test_the_first_stored_format_still_opens():
    stored = ilpmine.load_result(STORED)
    written = json.loads((STORED / "result.json").read_text(encoding="utf-8"))
    for part in ("summary", "scores", "validation", "covariates", "assessment", "model_rules"):
        assert stored.to_json()[part] == written[part]
    assert stored.rules[0].p_adjusted == written["rules"][0]["p_adjusted"]
    assert stored.participant_table().shape[0] == stored.participants == 12
    assert "Would a person get the same value again?" in stored.html()


def test_a_damaged_folder_is_reported(compared, tmp_path):
    ilpmine.load_result(compared).save(tmp_path / "copy")
    file = tmp_path / "copy/data/tables.json"
    file.write_text(file.read_text(encoding="utf-8").replace("rule_1_rate", "other"))
    with pytest.raises(ilpmine.InputError, match="damaged"):
        ilpmine.load_result(tmp_path / "copy")


@pytest.fixture(scope="module")
def twice(quick, headset):
    return quick(headset)


def test_another_generator_with_no_coded_errors(twice, quick, headset):
    # A relative measure only goes with the planted pattern, so its rate differs by another amount.
    settings = {"search": {"max_steps": 1, "without": ["for_subtask"]}}
    first = quick(headset, settings=settings).rules[0]
    assert first.verdict == twice.rules[0].verdict == "supported"
    assert abs(first.effects[0].estimate.value) == pytest.approx(0.3, abs=0.12)
    assert [score.column for score in twice.scores] == ["completion_s", "moving_s"]


def test_scores_and_reliability_come_from_the_sessions(twice, headset):
    trials, sessions = headset[0], twice.session_table().set_index("session")
    taken = (trials["end"] - trials["start"]).groupby(trials["session"]).sum()
    assert sessions["completion_s"].to_numpy() == pytest.approx(taken[sessions.index].to_numpy())
    assert (sessions["moving_s"] / sessions["completion_s"]).between(0.25, 0.75).all()
    visits = sessions.pivot(index="participant", columns="visit", values="rule_1_rate")
    found = twice.rules[0].reliability
    assert (found.method, found.participants, found.segments) == ("sessions", 40, 24)
    assert found.icc.value == pytest.approx(visits[1].corr(visits[2]), abs=0.03)


def test_groups_on_different_devices_cannot_be_told_apart(quick):
    trials, traces, people = headset_cohort(40, "none", seed=2)
    slow = set(people["participant"][people["group"] == "patient"] + "_0")
    traces = {name: trace[::2] if name in slow else trace for name, trace in traces.items()}
    found = quick((trials, traces, people))
    assert "the groups cannot be told apart from sample rate" in found.summary
    assert [batch.participants for batch in found.batches] == [[0, 20], [20, 0]]
    assert (found.rules[0].verdict, found.rules[0].explained_by[0]) == ("associated", "sample rate")
    assert np.isnan(found.rules[0].effects[0].estimate.value)
    careless = quick((trials, traces, people), ignore="all")
    assert careless.rules[0].verdict == "supported"
    assert "you chose not to allow for" in careless.html()


def test_a_score_that_age_drives(quick):
    found = quick(headset_cohort(70, "age", seed=3), outcome="moca", adjust="age", folds=2)
    assert (found.rules[0].verdict, found.rules[0].explained_by) == ("associated", ["age"])
    assert "but the column “age” explains it" in found.results()
    assert np.isnan(found.rules[0].plain_effects[0].estimate.low)
    assert "other rules were given none" in found.methods()
    assert found.to_json()["validation"]["baseline_correlation"] > 0.5
    assert found.validation.gain_over_baseline.low <= 0
    assert "moca, in bands" in found.html(anonymise=True)


def test_three_groups(quick):
    trials, traces, people = headset_cohort(45, "group", seed=4)
    people["group"] = people["group"].mask((people["group"] == "control") & (people.index % 2), "b")
    found = quick((trials, traces, people), folds=2)
    assert found.settings.groups == ["control", "b", "patient"]
    same, other = (effect.estimate for effect in found.rules[0].effects)
    assert abs(same.value) < abs(other.value) / 2
    assert found.rules[0].effects[1].p < 0.05
    assert found.rule_table()["group"].tolist()[:2] == ["b", "patient"]
    assert "Weight for patient" in found.html()


def test_sessions_without_subtasks_are_cut(study):
    (study / "subtasks.csv").unlink()
    found = ilpmine.compare(study, outcome="group", folds=0, permutations=0, preset="paper")
    assert found.settings.cut == "windows of 2 s"
    assert "cut into windows" in found.study.warnings[0]
    assert {rule.verdict for rule in found.rules} == {"untested"}
    assert found.people["segment_s"].to_numpy() == pytest.approx(2)


def test_object_interactions_are_counted_from_the_log(tmp_path):
    cohort = ilpmine.simulate_study(tmp_path, 8, people="group+age", object_share=1, rate_hz=20)
    found = ilpmine.compare(tmp_path, outcome="group", folds=0, permutations=0, preset="paper")
    events = cohort.events[cohort.events["event"] != "release"]
    assert found.people["interactions"].tolist() == events.groupby("session").size().tolist()


def test_stated_rules_are_tested_in_their_order(examples, tmp_path):
    (tmp_path / "mine.pl").write_text(
        "micro_error(S) :- at_least(S, pauses, middle).\n"
        "micro_error(S) :- at_least(S, submovements, high).\n"
        "micro_error(S) :- current_subtask(S, add_milk).\n"
    )
    found = ilpmine.compare(
        examples / "people", outcome="group", rules=tmp_path / "mine.pl", folds=2, jobs=1
    )
    assert [rule.verdict for rule in found.rules] == ["exploratory", "supported", "untested"]
    assert "corrected for the number of rules" in found.methods()
    assert "context alone" in found.html()
    assert found.validation.gain_over_baseline.value > 0.15


def test_a_held_out_person_changes_nothing_that_their_fold_fitted(examples):
    study = read_study(examples / "people")
    search = study.settings.search.model_copy(update={"max_steps": 1})
    study = replace(study, settings=study.settings.model_copy(update={"search": search}))
    question, found = pose_question(study, "group", ["age"]), []
    fold = Fold(np.arange(3, len(question.outcome)), np.arange(3))
    trace = study.traces["P01"]
    for factor in (1, 5):
        changed = replace(trace, positions={"hand": trace.positions["hand"] * factor})
        prepared = prepare(replace(study, traces=study.traces | {"P01": changed}))
        cohort = ComparedCohort.of(prepared, question)
        table = np.column_stack(
            [c for each in cohort.covariates(fold.train) for c in each.columns.values()]
        )
        found.append(search_rules(cohort, 0, 0).predictor((fold, table)))
    assert found[0][1:] == pytest.approx(found[1][1:], abs=1e-9)
    assert found[0][0] != pytest.approx(found[1][0], abs=0.01)


def test_simulated_differences():
    cohort = ilpmine.simulate_study(participants=30, people="group+device+dropouts", rate_hz=20)
    people = cohort.people.set_index("participant")
    rates = cohort.subtasks.groupby("participant")["micro_error"].mean().groupby(people["group"])
    assert rates.mean().tolist() == pytest.approx([0.1, 0.4], abs=0.07)
    step = {name: trace["time"].diff().median() for name, trace in cohort.traces.items()}
    assert pd.Series(step).groupby(people["device"]).mean().tolist() == pytest.approx([0.05, 0.1])
    with pytest.raises(ilpmine.InputError, match="Did you mean 'group'"):
        ilpmine.simulate_study(people="groups")
