"""Other shapes of study, and the options of `mine`."""

import json
import os
import sys

import numpy as np
import pytest

import ilpmine


def test_with_two_hands_a_rule_names_its_hand(quick_mine):
    cohort = ilpmine.simulate_study(participants=20, seed=3, hands=2, dimensions=3, rate_hz=30)
    result = quick_mine(cohort.subtasks, traces=cohort.traces, permutations=99)
    best = result.rules[0]
    assert best.verdict == "supported"
    assert f"he {best.pattern.signal} hand's speed" in best.sentence
    assert set(result.match_table().query("rule == 1")["signal"]) == {best.pattern.signal}


def test_a_sensor_is_used_only_when_it_is_named(frames, quick_mine):
    subtasks, traces = frames
    rng, errors = np.random.default_rng(0), subtasks.query("micro_error == 1")
    for session, trace in traces.items():
        trace["grip"] = rng.normal(0, 0.05, len(trace))
        for error in errors[errors["session"] == session].itertuples():
            trace.loc[trace["time"].between(error.start + 0.5, error.start + 1), "grip"] += 5
    assert not any("grip" in rule.clause for rule in quick_mine(subtasks, traces=traces).rules)
    best = quick_mine(subtasks, traces=traces, settings={"signal": {"sensors": ["grip"]}}).rules[0]
    assert "grip" in best.clause
    assert "grip" in best.sentence.lower()
    assert best.true_positives >= 40
    assert best.false_positives <= 5


def test_an_uncoded_segment_is_a_neighbour_but_no_example(frames, quick_mine):
    subtasks, traces = frames
    after_milk = subtasks.groupby("session")["subtask"].shift() == "add_milk"
    subtasks["micro_error"] = after_milk.astype(float).mask(subtasks["subtask"] == "add_milk")
    settings = {"search": {"without": ["current_subtask", "next_subtask"]}}
    result = quick_mine(subtasks.drop(columns="error_type"), traces=traces, settings=settings)
    assert len(result.used) == subtasks["micro_error"].count()
    assert result.subtask_rules[0].clause == "micro_error(A) :- previous_subtask(A,add_milk)."
    assert (
        result.subtask_rules[0].true_positives
        == after_milk[subtasks["subtask"] != "add_milk"].sum()
    )


def test_a_segment_without_tracking_is_left_out_and_counted(frames, quick_mine):
    subtasks, traces = frames
    lost = subtasks.iloc[3]
    traces["P01"].loc[traces["P01"]["time"].between(lost["start"], lost["end"]), ["x", "y"]] = (
        np.nan
    )
    result = quick_mine(subtasks, traces=traces)
    assert np.flatnonzero(~result.segments["used"]).tolist() == [3]
    assert [each.count for each in result.study.left_out if each.what == "segments"] == [1]


def test_one_error_type_at_a_time(frames, quick_mine):
    subtasks, traces = frames
    n_hesitations = (subtasks["error_type"] == "hesitation").sum()
    result = quick_mine(subtasks, traces=traces, error_type="Hesitation")
    assert (result.n_errors, len(result.used)) == (n_hesitations, 168 + n_hesitations)
    assert result.rules[0].true_positives >= n_hesitations / 2
    with pytest.raises(ilpmine.InputError, match="Choose one of: correction, hesitation, no_trace"):
        quick_mine(subtasks, traces=traces, error_type="slip")


def test_the_paper_preset_keeps_to_the_papers_vocabulary(examples, quick_mine):
    result = quick_mine(examples / "kitchen", preset="paper")
    modes = result.aleph_files["aleph/micro_error.b"].split("modeb(")[1:]
    predicates = {mode.split(",")[1].split("(")[0].strip() for mode in modes}
    assert predicates == {
        "speed",
        "diff_span",
        "current_subtask",
        "previous_subtask",
        "next_subtask",
    }
    assert result.settings.recipe.smoothing_s == 0.5
    assert {(rule.verdict, rule.p_search) for rule in result.rules} == {("untested", None)}


def test_rules_are_proved_again_under_other_smoothing(examples, quick_mine):
    result = quick_mine(examples / "kitchen", preset="paper", compare_smoothing=["500ms", 2])
    same, blurred = (check for check in result.smoothing_checks if check.rule == 1)
    assert (same.smoothing_s, same.true_positives) == (0.5, result.rules[0].true_positives)
    assert blurred.effect.odds_ratio.value < same.effect.odds_ratio.value


def test_a_study_too_small_for_any_rule_says_so(frames, run_cli, tmp_path):
    subtasks, traces = frames
    result = ilpmine.mine(
        subtasks.head(4).assign(micro_error=[0, 1, 0, 0], error_type=""),
        tmp_path / "out",
        traces=traces,
    )
    assert result.rules == []
    assert "too small to tell" in result.summary
    assert run_cli("show", tmp_path / "out").exit_code == 0


@pytest.mark.parametrize(
    ("name", "segments"), [("mousetrap_kh2017", 1140), ("vertex_pursuit", 600)]
)
def test_real_studies_run_as_they_are(data_dir, run_cli, tmp_path, name, segments):
    options = ["--permutations", 99, "--folds", 2, "--json"]
    run = run_cli("mine", data_dir / "studies" / name, "--out", tmp_path / "out", *options)
    result = json.loads(run.stdout)
    assert result["segments"] == segments
    assert result["validation"]["auc"] > 0.55


def test_a_rule_can_use_a_change_point(frames, quick_mine):
    subtasks, traces = frames
    rng = np.random.default_rng(1)
    for trace in traces.values():
        trace["grip"] = rng.normal(0, 0.05, len(trace))
    for row in subtasks.itertuples():
        phase = (traces[row.session]["time"] - row.start) / (row.end - row.start)
        step_at = 0.83 if row.micro_error else 0.5
        traces[row.session].loc[phase.between(step_at, 1, inclusive="left"), "grip"] += 1
    without = ["diff_span", "speed", "at_least", "at_most"]
    settings = {"signal": {"sensors": ["grip"], "smoothing": 0}, "search": {"without": without}}
    best = quick_mine(subtasks, traces=traces, settings=settings).rules[0]
    assert best.sentence == "Grip shifts to a higher level in the last third of the subtask."
    assert (best.true_positives, best.false_positives) == (45, 0)


def test_a_slow_sensor_is_bridged_between_its_readings(frames, quick_mine):
    subtasks, traces = frames
    for trace in traces.values():
        trace["pulse"] = (60 + trace["time"]).where(trace.index % 100 == 0)
    segments = quick_mine(
        subtasks, traces=traces, settings={"signal": {"sensors": ["pulse"]}}
    ).segments
    middle = (segments["start"] + segments["end"]) / 2
    np.testing.assert_allclose(segments["pulse_mean_value"], 60 + middle, atol=0.02)


def test_a_session_in_which_nothing_moves_gets_a_warning(frames):
    subtasks, traces = frames
    traces["P02"] = traces["P02"].assign(x=0.3, y=0.4)
    warnings = ilpmine.check(subtasks, traces=traces).study.warnings
    (frozen,) = [each for each in warnings if "never changes" in each]
    assert "P02" in frozen


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep names in Unicode.")
def test_a_folder_named_in_another_encoding_is_read(study, run_cli):
    folder = study.rename(study.with_name(os.fsdecode("étude".encode("latin-1"))))
    (folder / "traces/P01.csv").rename(folder / "traces" / os.fsdecode(b"P\xe9.csv"))
    assert "P01" in json.loads(run_cli("check", folder, "--json").stdout)["problems"][0]
    (folder / "traces" / os.fsdecode(b"P\xe9.csv")).rename(folder / "traces/P01.csv")
    found = ilpmine.check(folder)
    assert (found.problems, found.study.name) == ([], "\ufffdtude")
