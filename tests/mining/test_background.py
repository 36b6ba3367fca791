"""A researcher's own Prolog and names."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Source, load_problem
from ilpmine.rules.facts import shape_sources
from ilpmine.rules.patterns import chain_pattern
from ilpmine.rules.sentences import sentence

ODD_START = """
:- modeb(1, starts_in_odd_second(+segment)).
even_second(Time) :- floor(Time) mod 2 =:= 0.
starts_in_odd_second(Segment) :-
    segment(Segment, _, _, Start, _),
    \\+ even_second(Start).
wording(starts_in_odd_second(_), "the subtask starts in an odd second").
"""


def relabel(study, labels):
    subtasks = pd.read_csv(study / "subtasks.csv").drop(columns="error_type")
    subtasks["micro_error"] = labels(subtasks).astype(int)
    subtasks.to_csv(study / "subtasks.csv", index=False)
    return subtasks["micro_error"].sum()


def test_a_predicate_with_arithmetic_and_negation_is_found_and_applied(study, examples, quick_mine):
    n_errors = relabel(study, lambda table: np.floor(table["start"]) % 2 == 1)
    (study / "background.pl").write_text(ODD_START)
    result = quick_mine(study, study.parent / "result", permutations=99)
    assert all(rule.verdict != "supported" for rule in result.rules)
    best = result.subtask_rules[0]
    assert best.clause == "micro_error(A) :- starts_in_odd_second(A)."
    assert best.sentence == "The subtask starts in an odd second."
    assert (best.true_positives, best.false_positives, best.verdict) == (n_errors, 0, "associated")
    applied = ilpmine.apply(study.parent / "result", examples / "kitchen")
    assert applied.subtask_rules[0].matched == n_errors


def test_a_predicate_on_points_joins_a_chain(study, mined, quick_mine):
    (study / "background.pl").write_text("""
        :- modeb(1, very_fast(+segment, +point)).
        very_fast(Segment, Point) :- point(Segment, Point, _, Speed), Speed > 0.9.""")
    relabel(study, lambda _: ilpmine.load_result(mined).segments["peak_speed"] > 0.9)
    with (study / "study.toml").open("a") as settings:
        settings.write('[search]\nwithout = ["at_least", "at_most"]\n')
    best = quick_mine(study).rules[0]
    assert "very_fast(A," in best.clause
    assert "“very fast” holds" in best.sentence


@pytest.fixture
def three(frames):
    subtasks, traces = frames
    return subtasks[subtasks["session"] < "P04"], dict(list(traces.items())[:3])


def test_counts_are_whole_numbers_and_a_predicate_that_never_holds_is_named(three, quick_mine):
    subtasks, traces = three
    calm = quick_mine(subtasks, traces=traces).segments["submovements"] == 2
    background = """:- modeb(1, calm(+segment)).
        calm(S) :- measure(S, submovements, 2).
        :- modeb(1, speed(+segment)).
        speed(S) :- measure(S, misspelt, _).
        :- modeb(1, fast(+segment, +point)).
        fast(S, P) :- point(S, P, _, Speed), Speed > 0.5."""
    result = quick_mine(
        subtasks.assign(micro_error=calm.astype(int)).drop(columns="error_type"),
        traces=traces,
        background=background,
        settings={"search": {"without": ["at_least", "at_most", "diff_span"], "min_segments": 2}},
    )
    assert result.rules[0].clause == "micro_error(A) :- calm(A)."
    assert result.rules[0].true_positives == calm.sum()
    (warning,) = [each for each in result.study.warnings if "background.pl" in each]
    assert "line 3: speed/1 holds for no segment" in warning


def test_a_users_phrases_are_kept_whole_and_a_faulty_one_is_named():
    wording = """wording(zone(_, _, Zone), ["the hand is over the ", Zone]).
        wording(moves(_, _, _, Zone), ["the hand is over the ", Zone]).
        wording(faulty(Segment), ["it is ", Segment])."""
    with load_problem([*shape_sources(1), Source("background.pl", wording)]) as problem:
        problem.set_facts({"signal_words": [["hand"], ["speed"]]})
        chain = Clause.parse("micro_error(A) :- zone(A,B,sink), moves(A,B,_,table).")
        expected = "The hand is over the sink, then the hand is over the table."
        assert sentence(problem, chain) == expected
        with pytest.raises(ilpmine.InputError, match=r"The wording of faulty\(_\)"):
            sentence(problem, Clause.parse("micro_error(A) :- faulty(A)."))


def test_check_warns_of_a_background_without_a_mode(three):
    found = ilpmine.check(three[0], traces=three[1], background="p(_).")
    assert any("declares no mode" in warning for warning in found.study.warnings)


@pytest.mark.parametrize(
    "body",
    [
        "speed(A)",
        "diff_span(A,_,B,steady,short), later(A,B,C), diff_span(A,C,_,large_fall,short)",
    ],
)
def test_a_users_literal_is_never_drawn_as_a_built_in_chain(body):
    pattern = chain_pattern(Clause.parse(f"micro_error(A) :- {body}."), ["hand"], [])
    assert (pattern.signal, pattern.steps) == (None, [])


def test_apply_says_when_it_is_given_the_sessions_that_were_mined(three, mined):
    warnings = ilpmine.apply(mined, three[0], traces=three[1]).study.warnings
    assert any("mined on 3 of these 3 sessions" in warning for warning in warnings)


def test_apply_names_the_columns_that_its_rules_lack(three, quick_mine):
    subtasks, traces = three
    switch = subtasks["task"] != subtasks.groupby("session")["task"].shift().fillna(
        subtasks["task"]
    )
    coded = subtasks.assign(micro_error=switch.astype(int), error_type=np.where(switch, "slip", ""))
    settings = {"search": {"min_segments": 3, "min_participants": 2}}
    saved = quick_mine(
        coded, traces=traces, settings=settings, error_type="slip", compare_smoothing="0.1s,0.5s"
    )
    assert {each.smoothing_s for each in saved.smoothing_checks} >= {0.1, 0.5}
    bare = coded.drop(columns=["task", "error_type"])
    warnings = " ".join(ilpmine.apply(saved, bare, traces=traces).study.warnings)
    assert "no task column" in warnings
    assert "names no types" in warnings


def test_input_columns_with_our_names_all_survive(three, mined, tmp_path):
    given = three[0].assign(score="a", input_score="b", rule_1="c", input_rule_1="d")
    ilpmine.apply(mined, given, tmp_path / "out", traces=three[1])
    first = ilpmine.load_result(tmp_path / "out").segment_table().iloc[0]
    names = ["input_input_score", "input_score", "input_input_rule_1", "input_rule_1"]
    assert first[names].tolist() == ["a", "b", "c", "d"]


def test_deleting_a_mode_removes_its_rules(study, quick_mine):
    assert "diff_span" in quick_mine(study).rules[0].clause
    with (study / "study.toml").open("a") as settings:
        settings.write('[search]\nwithout = ["diff_span"]\n')
    rules = quick_mine(study).rules
    assert rules
    assert not any("diff_span" in rule.clause for rule in rules)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fine(1).\nbroken(X :- .\n", "background.pl, line 2"),
        (":- modeb(1, p(+segment)).\np(_) :- shell('true').\n", "--trust"),
        (":- modeb(1, p(+segment)).\np(S) :- mispelt(S).\n", "mispelt"),
        (":- modeb(1, undefined(+segment)).\n", "undefined"),
        ("\ntask_switch(A, B) :- next_segment(A, B).\n", "line 2: task_switch/2 is built in"),
        ("previous_subtask(_, none).\n", "line 1: previous_subtask/2 is built in"),
        (":- modeb(1, p(+seg)).\np(_).\n", "It needs one +segment"),
    ],
)
def test_a_faulty_background_gets_a_message_and_nothing_is_written(study, run_cli, text, message):
    (study / "background.pl").write_text(text)
    run = run_cli("mine", study, "--out", study.parent / "result")
    assert run.exit_code == 2
    assert message in run.stderr
    assert [path.name for path in study.parent.iterdir()] == ["study"]


def test_a_result_from_elsewhere_is_not_trusted(mined, examples, run_cli, tmp_path):
    result = ilpmine.load_result(mined)
    result.background["measures.pl"] += f"\n:- open('{tmp_path}/written', write, S), close(S).\n"
    result.save(tmp_path / "received")
    run = run_cli("apply", tmp_path / "received", examples / "kitchen", "--out", tmp_path / "out")
    assert run.exit_code == 2
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    "name", ["Open Lid", 'it\'s "hot"', "コーヒーを注ぐ", "a'). halt. %\\", "007"]
)
def test_names_survive_into_prolog_and_back(frames, quick_mine, tmp_path, name):
    subtasks, traces = frames
    subtasks["subtask"] = subtasks["subtask"].replace("add_milk", name)
    subtasks["participant"] = subtasks["participant"].replace("P01", name)
    subtasks["micro_error"] = (subtasks["subtask"] == name).astype(int)
    without = ["previous_subtask", "next_subtask", "before_task_switch", "after_task_switch"]
    settings = {"search": {"without": without}}
    quick_mine(
        subtasks.drop(columns="error_type"), tmp_path / "out", traces=traces, settings=settings
    )
    result = ilpmine.load_result(tmp_path / "out")
    assert result.subtask_rules[0].sentence == f"The subtask is “{name}”."
    assert name in set(result.segments["participant"])
    goal = "segment(S,P,'P01',_,_), current_subtask(S,P), atom_codes(P,Codes), print(Codes)"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "aleph/facts.pl", "rules.pl"]
    done = subprocess.run(command, cwd=tmp_path / "out", capture_output=True, text=True, check=True)
    assert ("".join(map(chr, json.loads(done.stdout))), done.stderr) == (name, "")
