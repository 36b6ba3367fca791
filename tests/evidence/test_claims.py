"""What a user is told: by `check`, in the terminal, on the page and in the tables."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.mining.tables import rule_table

STORED = Path(__file__).parents[1] / "stored/v1/result"


def mined(cohort, subtasks=None, **options):
    table = cohort.subtasks if subtasks is None else subtasks
    return ilpmine.mine(table, traces=cohort.traces, folds=0, permutations=199, jobs=1, **options)


def shown(result):
    console = Console(file=io.StringIO(), width=2000)
    console.print(result.view())
    return console.file.getvalue()


@pytest.fixture(scope="module")
def cohort():
    return ilpmine.simulate_study(participants=8, seed=4, rate_hz=30)


def test_lost_tracking_is_named_at_the_top_and_under_its_rule():
    result = mined(ilpmine.simulate_study(participants=13, seed=21, labels="jitter"))
    assert (result.rules[0].verdict, result.rules[0].explained_by) == (
        "associated",
        ["lost tracking"],
    )
    top, rules = shown(result).split("Rules, best first")
    assert "faulty tracking itself goes with errors" in top
    assert "This goes with errors, but lost tracking explains it." in rules
    assert "but lost tracking explains it" in result.results()
    assert rule_table(result)["explained_by"][0] == "lost tracking"


def test_a_column_explains_a_rule_until_the_user_drops_it():
    study = ilpmine.simulate_study(participants=20, seed=21, labels="condition", rate_hz=30)
    result = mined(study)
    assert result.rules[0].explained_by == ["condition"]
    assert "the column “condition”" in result.methods()
    dropped = mined(study, settings={"evidence": {"adjust": []}})
    assert dropped.rules[0].verdict == "supported"
    assert dropped.assessment.columns_left_out["condition"] == "study.toml does not name it"


LATE = """
:- modeb(1, odd(+segment)).
odd(S) :- starts(S, Start), 1 =:= floor(Start) mod 2.
starts(S, Start) :- segment(S, _, _, Start, _).
"""
DECLARED = """
:- modeb(1, odd(+segment)).
odd(S) :- point(S, _, _, _), !, segment(S, _, _, Start, _), 1 =:= floor(Start) mod 2.
"""


@pytest.mark.parametrize(
    ("background", "is_context"),
    [(LATE, True), (DECLARED, False), (DECLARED + "predicate_role(odd, context).", True)],
)
def test_a_users_predicate_of_context_is_never_a_finding(cohort, background, is_context):
    labels = cohort.subtasks["start"].astype(int) % 2 * (np.arange(len(cohort.subtasks)) % 5 > 0)
    result = mined(cohort, cohort.subtasks.assign(micro_error=labels), background=background)
    assert any(rule.verdict == "supported" for rule in result.rules) != is_context
    assert "odd(A)" in (result.subtask_rules if is_context else result.rules)[0].clause


def test_a_misspelt_role_is_refused(cohort):
    text = LATE + "predicate_role(odd, contxt)."
    [problem] = ilpmine.check(cohort.subtasks, traces=cohort.traces, background=text).problems
    assert "line 5" in problem
    assert "movement, scene, context" in problem


def test_a_label_of_people_is_sent_to_compare(cohort):
    table = cohort.subtasks.assign(micro_error=(cohort.subtasks["participant"] > "P04") * 1)
    [problem] = ilpmine.check(table, traces=cohort.traces).problems
    assert "does not vary within people" in problem
    with pytest.raises(InputError, match="ilpmine compare"):
        mined(cohort, table)


def test_exclusions_and_lost_time_are_counted_once():
    study = ilpmine.simulate_study(participants=4, hands=2, rate_hz=30)
    study.traces["P01"].loc[300:359, ["left_x", "left_y"]] = np.nan
    table = study.subtasks.assign(
        micro_error=study.subtasks["micro_error"].mask(lambda x: x.index < 5)
    )
    result, check = mined(study, table), ilpmine.check(table, traces=study.traces)
    assert [each.count for each in result.study.left_out if each.why == "not coded"] == [5]
    samples = sum(each.seconds for each in result.study.left_out if each.what == "samples")
    assert result.study.lost_s == check.sessions["lost_s"].sum() == pytest.approx(samples, abs=0.05)
    assert samples == pytest.approx(1.0)


def test_a_failed_replication_never_reads_as_a_success():
    saved = mined(ilpmine.simulate_study(participants=13, seed=1, rate_hz=30))
    new = ilpmine.simulate_study(participants=13, seed=2, rate_hz=30, labels="none")
    applied = ilpmine.apply(saved, new.subtasks, traces=new.traces)
    table, best = rule_table(applied), applied.rules[0]
    assert table["training_verdict"][0] == "supported"
    assert not {"verdict", "p_adjusted", "odds_ratio"} & set(table)
    assert best.true_positives == pytest.approx(best.expected, abs=4)
    assert "Rule 1 · supported in training" in shown(applied)
    assert 'badge good"' not in applied.html()


def test_a_result_of_the_first_release_says_which_test_it_had():
    old = ilpmine.load_result(STORED / "mined")
    assert (old.assessment.test_version, old.assessment.allowed_for) == (
        1,
        ["segment length", "subtask"],
    )
    assert "Mine the study again" in shown(old)
    assert "Mine the study again" in ilpmine.load_result(STORED / "applied").html()
    assert "shrunk by a normal prior" in old.methods()


def problems_of(table, traces):
    return ilpmine.check(table, traces=traces).problems


def test_one_trace_under_two_people_is_refused_by_name(cohort):
    cropped = cohort.traces["P02"].iloc[7:].assign(time=lambda rows: rows["time"] - 0.2)
    kept = (cohort.subtasks["session"] != "P05") | (cohort.subtasks["end"] < 45)
    [problem] = problems_of(cohort.subtasks[kept], cohort.traces | {"P05": cropped})
    assert "'P02' and 'P05' are copies" in problem


def test_a_stretch_that_two_sessions_share_is_named_and_not_refused(cohort):
    first, second = cohort.traces["P02"], cohort.traces["P05"].copy()
    rows = len(first) // 5
    second.loc[: rows - 1, ["x", "y"]] = first[["x", "y"]].to_numpy()[:rows]
    found = ilpmine.check(cohort.subtasks, traces=cohort.traces | {"P05": second})
    assert found.ok
    assert any("'P02', 'P05' hold a stretch" in warning for warning in found.study.warnings)


def test_a_person_entered_again_in_other_units_is_refused(cohort):
    again = cohort.subtasks.query("session == 'P03'").assign(participant="P09", session="P09")
    trace = cohort.traces["P03"]
    moved = trace.assign(x=(trace["x"] * 1.5 + 2).round(3), y=(trace["y"] * 1.5).round(3))
    [problem] = problems_of(pd.concat([cohort.subtasks, again]), cohort.traces | {"P09": moved})
    assert "'P03' and 'P09' are copies" in problem


@pytest.mark.parametrize(
    ("shifts", "words"), [([0.04], "nearly the same times"), ([1, 2], "stacked")]
)
def test_stacked_rows_are_refused(cohort, shifts, words):
    rows = cohort.subtasks.query("session == 'P01' and 5 < start < 38")
    rows = rows.assign(start=np.arange(len(rows)) * 3.0, end=np.arange(len(rows)) * 3.0 + 4)
    more = [rows.assign(start=rows["start"] + s, end=rows["end"] + s) for s in shifts]
    table = pd.concat([cohort.subtasks.query("session != 'P01'"), rows, *more])
    assert words in problems_of(table, cohort.traces)[0]


def test_one_long_recording_may_hold_several_sessions(cohort):
    table = cohort.subtasks.copy()
    table.loc[(table["session"] == "P01") & (table["start"] > 30), "session"] = "P01 later"
    assert not problems_of(table, cohort.traces | {"P01 later": cohort.traces["P01"]})


def test_centimetres_among_millimetres_are_remarked_on(cohort):
    trace = cohort.traces["P06"]
    small = trace.assign(x=trace["x"] / 10, y=trace["y"] / 10)
    warnings = ilpmine.check(cohort.subtasks, traces=cohort.traces | {"P06": small}).study.warnings
    assert any("P06" in text and "another length unit" in text for text in warnings)
