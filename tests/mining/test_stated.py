"""Rules that a researcher writes: what they match, how they read back, and their slips."""

import numpy as np
import pytest

import ilpmine
from ilpmine.io.study.reading import study_from_frames
from ilpmine.mining.stated.hypotheses import open_hypotheses
from ilpmine.mining.stated.proof import prove_hypotheses


def study_of(**options):
    cohort = ilpmine.simulate_study(participants=3, rate_hz=50, **options)
    return study_from_frames(cohort.subtasks, cohort.traces, {"length_unit": "m"})


@pytest.fixture(scope="module")
def study():
    return study_of()


@pytest.fixture
def prove(study, tmp_path):
    def run(text, on=study, **options):
        (tmp_path / "mine.pl").write_text(text, encoding="utf-8")
        return prove_hypotheses(open_hypotheses(tmp_path / "mine.pl"), on, **options)

    return run


def test_numbers_are_thresholds_in_the_studys_units(prove, study):
    proved = prove(
        """
        micro_error(S) :- at_least(S, path_length, 0.5).
        micro_error(S) :- measure(S, path_length, L), 0.5 =< L.
        micro_error(S) :- long(S).
        long(S) :- at_least(S, path_length, 0.5).
        micro_error(S) :- at_most(S, submovements, 2), \\+ current_subtask(S, add_milk).
        micro_error(S) :- speed_above(S, _, 0.6).
        micro_error(S) :- point(S, _, _, V), V > 0.6.
        """
    )
    measures, hits = proved.prepared.measured.measures, proved.hits.T.tolist()
    assert hits[0] == hits[1] == hits[2] == (measures["path_length"] >= 0.5).tolist()
    few = (measures["submovements"] <= 2) & (study.segments["subtask"] != "add_milk")
    assert hits[3] == few.tolist()
    assert hits[4] == hits[5]
    assert (measures["peak_speed"][hits[4]] > 0.6).all()
    assert all(0 < sum(each) < len(each) for each in hits)


def test_a_rise_by_numbers_is_one_line_of_the_fit(prove):
    proved = prove("micro_error(S) :- rises(S, _, _, 0.3, 0.25).")
    expected = []
    for session, recording in proved.prepared.drawn(proved.bins).items():
        time, speed = recording.channels["hand"].lines.T
        steep = (np.diff(speed) >= 0.3) & (np.diff(time) <= 0.25 + 1e-9)
        expected += [(session, round(start, 6)) for start in time[:-1][steep]]
    assert expected
    assert expected == list(
        zip(proved.matches["session"], proved.matches["start"].round(6), strict=True)
    )


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ("at_least(S, pauses, 2)", "The number of pauses is at least 2."),
        ("measure(S, peak_speed, V), V < 0.4", "The peak speed is below 0.4 m/s."),
        ("point(S, _, _, V), V > 0.8", "Speed is above 0.8 m/s at some point."),
        (
            "rises(S, _, B, 0.3, 0.25), falls(S, B, C, 0.2, 0.5), speed_below(S, C, 0.1)",
            "Speed rises by at least 0.3 m/s within 0.25 s, then falls by at least 0.2 m/s within "
            "0.5 s until it is below 0.1 m/s.",
        ),
        (
            "after_task_switch(S), rises(S, _, _, 0.3, 1), falls(S, _, _, 0.2, 1)",
            "The participant has just switched task, and speed rises by at least 0.3 m/s within "
            "1 s, and speed falls by at least 0.2 m/s within 1 s.",
        ),
        (
            "(at_least(S, pauses, 2) ; at_least(S, path_length, 1))",
            "Either the number of pauses is at least 2, or the path length is at least 1 m.",
        ),
        ("\\+ at_least(S, pauses, 1)", "It is not so that (the number of pauses is at least 1)."),
    ],
)
def test_a_rule_is_read_back(prove, body, sentence):
    assert prove(f"micro_error(S) :- {body}.").rules[0].sentence == sentence


def test_a_constant_left_open_is_not_read_back_as_one_of_its_values(prove):
    sentence = prove("micro_error(S) :- diff_span(S, _, _, large_rise, _).").rules[0].sentence
    assert sentence.startswith("Speed rises sharply (by ")
    assert sentence.endswith("or more).")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "micro_error(S) :- at_lest(S, pauses, 2).",
            "no predicate at_lest. Did you mean 'at_least'.*rises",
        ),
        (
            "micro_error(S) :- at_least(S, pause, 2).",
            "line 1: .* 'pause'. Did you mean 'pauses'.*'sparc'",
        ),
        ("micro_error(S) :- at_least(S, pauses, many).", "Use a number or 'lowest'"),
        ("micro_error(S) :- a(S).\na(S) :- speed(S, _, hihg).", "line 2: .*Did you mean 'high'"),
        ("micro_error(S) :- speed(S, high).", r"Write speed\(Segment, Point, level\)"),
        ("micro_error(S) :- speed(S, _, High).", "High begins with a capital letter"),
        ("micro_error(S) :- change_point(S, hand, upp, early).", "Did you mean 'up'"),
        ("micro_error(S) :- at_least(Seg, pauses, 2).", "at_least is not about the rule's segment"),
        ("micro_error(s) :- at_least(s, pauses, 2).", "capital letter for the segment"),
        ("micro_error(S) :- current_subtask(S, add_mlk).", "Did you mean 'add_milk'"),
        ("micro_error(S) :- at_least(S, pauses, 2)", "mine.pl, line 1"),
        ("error(S) :- at_least(S, pauses, 2).", "states no rules"),
        ("micro_error(S) :- rises(S, _, _, 1, 1).\nrises(_, _, _, _, _).", "rises/5 is built in"),
        ("micro_error(S) :- current_subtask(S, X), shell(X).", "sandbox"),
    ],
)
def test_a_slip_is_named(prove, text, message):
    with pytest.raises(ilpmine.InputError, match=message):
        prove(text)


def test_a_rule_that_names_no_hand_is_about_the_busier_one(prove):
    proved = prove(
        """
        micro_error(S) :- speed(S, _, high).
        micro_error(S) :- speed(S, left, _, high).
        micro_error(S) :- speed(S, right, _, high).
        """,
        on=study_of(hands=2),
    )
    twin = 1 if "the left one" in proved.doubts[0] else 2
    assert proved.rules[0].sentence == proved.rules[twin].sentence
    assert (proved.hits[:, 0] == proved.hits[:, twin]).all()
    assert (proved.hits[:, 0] != proved.hits[:, 3 - twin]).any()


def test_the_papers_subtasks_are_mapped(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/rules.json").touch()  # As `export --out paper` leaves one.
    paper = open_hypotheses("paper")
    assert list(prove_hypotheses(paper, study).untestable) == [3, 4, 5]
    study.segments.loc[study.segments["subtask"] == "plate_toast", "subtask"] = "Toast 3"
    proved = prove_hypotheses(paper, study, {"toast2": "start_toaster"})
    assert list(proved.untestable) == [5]
    assert "--map coffee2=NAME" in proved.untestable[5]
    assert "the next subtask is “Toast 3”" in proved.rules[3].sentence
