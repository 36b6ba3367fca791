"""participants.csv as people save it, and the questions that are asked of it."""

import pandas as pd
import pytest

import ilpmine
from ilpmine.io.problems import Problems
from ilpmine.io.study.people import join_people, person_columns
from ilpmine.io.study.reading import read_study
from ilpmine.io.study.records import Study
from ilpmine.io.tables.table import Spelling
from ilpmine.mining.compare.question import pose_question

IDS = [f"P{number:02}" for number in range(1, 9)]
SEGMENTS = pd.DataFrame({"participant": IDS * 2, "session": IDS * 2, "subtask": "reach"})


def joined(tmp_path, text, segments=SEGMENTS, name="participants.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    problems = Problems()
    return join_people(segments, tmp_path / name, Spelling(), problems), " ".join(problems.warnings)


def ask(outcome, adjust=(), reference=None, **columns):
    segments = SEGMENTS.assign(**{name: list(cells) * 2 for name, cells in columns.items()})
    return pose_question(Study("study", segments, {}), outcome, adjust, reference)


@pytest.mark.parametrize(
    "text",
    [
        "participant,age\nP01,71.5\nP02,\n",
        "Memory clinic 2026;\n\nSubject ID;age\np01 ;71,5\n;\nP2;NA\n",
        "participant_id\tage\nsub-P01\t71.5\nsub-P02\tn/a\n",
        "ID,session,age\nP01,1,71.5\nP01,2,71.5\nP02,1,-\n",
    ],
)
def test_spellings_of_one_table(tmp_path, text):
    segments, warnings = joined(tmp_path, text)
    assert person_columns(segments)["age"].tolist() == ["71.5", *[""] * 7]
    assert "no row for 'P03', 'P04'" in warnings
    assert "P02" not in warnings


def test_strangers_and_rows_that_disagree_are_named(tmp_path):
    segments, warnings = joined(tmp_path, "participant,moca\nP01,20\nP01,25\nP02,28\nP99,22\n")
    assert person_columns(segments)["moca"].tolist()[:2] == ["", "28"]
    assert "lists 'P99'" in warnings
    assert "several values of 'moca' for 'P01'" in warnings


def test_a_column_in_both_tables(tmp_path):
    given = SEGMENTS.assign(Group=["patient", *[""] * 15])
    segments, _ = joined(tmp_path, "participant,group\nP01,patient\nP02,control\n", given)
    assert person_columns(segments)["Group"].tolist()[:3] == ["patient", "control", ""]
    segments, warnings = joined(tmp_path, "participant,group\nP01,control\n", given)
    assert "disagree on 'group' for 'P01'" in warnings
    assert person_columns(segments).loc["P01"].tolist() == ["patient", "control"]


def test_a_table_without_ids_does_not_stop_mining_but_is_explained(study):
    (study / "participants.csv").write_text("name,group\nAda,patient\n")
    assert "participants table is not used" in read_study(study).warnings[0]
    with pytest.raises(ilpmine.InputError, match=r"no column 'group'.*no column 'participant'"):
        ilpmine.compare(study, outcome="group")


def test_groups_in_any_letter_case_with_controls_as_the_reference():
    group = [
        "AD",
        "ad",
        "AD",
        "Healthy controls",
        "healthy  controls",
        "Healthy controls",
        "AD",
        "",
    ]
    question = ask("GROUP", group=group)
    assert question.outcome.groups == ["Healthy controls", "AD"]
    assert question.outcome.values.tolist() == [1, 1, 1, 0, 0, 0, 1]
    assert question.warnings == ["Left out, with no value of group: 'P08'."]
    assert ask("group", reference="ad", group=group).outcome.groups[0] == "AD"


def test_two_numbers_are_groups_and_more_are_a_score():
    assert ask("ill", ill="01010101").outcome.groups == ["0", "1"]
    question = ask("moca", ["age"], moca="12345678", **{"Age (years)": "87654321"})
    assert not question.outcome.groups
    assert question.covariates[0].name == "Age (years)"


@pytest.mark.parametrize(
    ("outcome", "adjust", "columns", "message"),
    [
        ("mocca", [], {"moca": "12345678"}, "Did you mean 'moca'"),
        ("group", [], {}, "Add participants.csv"),
        ("moca", [], {"moca": [*"1234567", "refused"]}, "'P08' is 'refused', where others have"),
        ("group", [], {"group": "aaaabbbc"}, "fewer than 3 people are 'c': 'P08'"),
        ("group", [], {"group": "aaaaaaaa"}, "Everyone has the same"),
        ("group", ["Group"], {"group": "aaaabbbb"}, "is the outcome"),
        ("group", ["name"], {"group": "aaaabbbb", "name": "stuvwxyz"}, "too many to allow for"),
        ("moca", [], {"moca": [*"12345", "", "", ""]}, "Only 5 participants"),
    ],
)
def test_slips_are_explained(outcome, adjust, columns, message):
    with pytest.raises(ilpmine.InputError, match=message):
        ask(outcome, adjust, **columns)


def test_a_column_that_varies_within_a_person_is_refused():
    study = Study("study", SEGMENTS.assign(drug=["on"] * 8 + ["off"] * 8), {})
    with pytest.raises(ilpmine.InputError, match="'drug' differs within 'P01'"):
        pose_question(study, "drug", [])


def test_peoples_columns_and_sessions_reach_the_outputs_of_mine_and_apply(tmp_path):
    cohort = ilpmine.simulate_study(tmp_path / "study", 6, people="none", sessions=2, rate_hz=20)
    cohort.people.assign(errors="their own").to_csv(
        tmp_path / "study/participants.csv", index=False
    )
    ilpmine.mine(tmp_path / "study", tmp_path / "mined", permutations=0, folds=0, preset="paper")
    ilpmine.apply(tmp_path / "mined", tmp_path / "study", tmp_path / "applied")
    for folder in ("mined", "applied"):
        people, sessions, segments = (
            pd.read_csv(tmp_path / folder / f"{name}.csv")
            for name in ("participants", "sessions", "segments")
        )
        assert people[list(cohort.people)].to_dict() == cohort.people.to_dict()
        assert set(people["input_errors"]) == {"their own"}
        assert sessions["age"].tolist() == cohort.people["age"].repeat(2).tolist()
        assert sessions.groupby("participant")["errors"].sum().tolist() == people["errors"].tolist()
        assert "moca" in segments
