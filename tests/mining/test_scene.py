"""Rules about objects and events, against planted visits in two simulated scenes."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ilpmine
from benchmarks.scene import share_matched, write_kitchen
from benchmarks.workshop import Workshop
from ilpmine.core.errors import InputError
from ilpmine.io.study.reading import read_study
from ilpmine.mining.match_timing import match_timing
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare

SMALL = Workshop(participants=7, rounds=1)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """A workshop with only a log and timed codings, its visits, and the folder mined from it."""
    folder = tmp_path_factory.mktemp("bench")
    visits = replace(SMALL, participants=10, places=False, needs=False).write(folder / "study")
    visits.to_csv(folder / "study/errors.csv", index=False)
    with (folder / "study/study.toml").open("a") as settings:
        settings.write('[codings]\nfiles = "errors.csv"\noffsets = 0\n')
    ilpmine.mine(folder / "study", folder / "out", permutations=99, folds=0)
    return folder / "study", visits, folder / "out"


def holds(folder, goal):
    """The segments in which a goal about `S` holds, and the study."""
    study = read_study(folder, require_labels=False)
    prepared, rows = prepare(study), np.arange(len(study.segments))
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        miner.load(miner.fit_bins(rows, None), rows)
        found = [answer["S"] for answer in miner.problem.query(goal)]
    return np.isin(prepared.measured.names, found), study


def test_the_best_rule_names_the_wrong_object_and_its_moment(bench):
    result = ilpmine.load_result(bench[2])
    best = result.rules[0]
    assert best.verdict == "supported"
    assert "a wrong object" in best.sentence
    assert share_matched(result, best.id, bench[1]) >= 0.8
    timing = match_timing(result, best)
    assert timing.match_s < 3
    assert timing.on_time >= 0.9 * timing.errors > 1.5 * timing.by_chance
    assert pd.read_csv(bench[2] / "timing.csv")["on_time"][0] == timing.on_time


def test_plain_swipl_reproduces_the_counts(bench):
    best = ilpmine.load_result(bench[2]).rules[0]
    goal = (
        "clause(micro_error(S), Body), !, forall(member(F, ['aleph/micro_error.f', "
        "'aleph/micro_error.n']), (read_file_to_terms(F, Es, []), "
        "aggregate_all(count, (member(micro_error(S), Es), once(Body)), N), writeln(N)))"
    )
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "aleph/facts.pl", "rules.pl"]
    done = subprocess.run(command, cwd=bench[2], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(best.true_positives), str(best.false_positives)]
    assert not done.stderr


@pytest.mark.parametrize(
    "shop",
    [
        replace(SMALL, visit="stop", words=(), radius=False, needs=False),
        replace(SMALL, words=("greifen", "berühren", "loslassen"), places=False),
        replace(SMALL, visit="swerve", shuffled=True),
    ],
)
def test_visits_are_found_from_whatever_the_study_gives(shop, tmp_path):
    shop.write(tmp_path)
    found, study = holds(tmp_path, "action(S, _, visits, wrong)")
    assert (found == study.segments["micro_error"]).mean() >= 0.9
    assert found.sum() >= 0.7 * study.segments["micro_error"].sum()


@pytest.mark.parametrize(
    ("error", "action"),
    [
        ("wrong_touch", "touches, wrong"),
        ("wrong_reach", "slows_without_touch, wrong"),
        ("wrong_carry", "brings_to, wrong"),
        ("extra_action", "touches_again, needed"),
    ],
)
def test_each_published_kind_of_error_has_its_relation(error, action, tmp_path):
    write_kitchen(tmp_path / "study", error, participants=5)
    found, study = holds(tmp_path / "study", f"action(S, _, {action})")
    planted = (study.segments["error_type"] == error).to_numpy()
    assert found[planted].mean() >= 0.85
    assert found[study.segments["micro_error"] == 0].mean() <= 0.15


@pytest.fixture
def table_top(tmp_path):
    """One person reaches halfway to the salt and turns, takes the cup to the tray, and goes on."""
    knots = [(0, 0, 0), (1, 0, 0), (2, -20, 20), (3, 40, 0), (3.5, 40, 0), (4.5, 40, 40)]
    knots += [(5.5, 40, 40), (6.5, 0, 40), (7, 0, 40), (8, 40, 0), (9, 40, 0)]
    at, x, y = np.array(knots).T
    time = np.arange(0, 9, 0.02)
    phase = np.interp(time, at, np.arange(len(at)))
    eased = phase // 1 + (1 - np.cos(np.pi * (phase % 1))) / 2
    trace = pd.DataFrame(
        {"time": time} | {k: np.interp(eased, range(len(at)), v) for k, v in (("x", x), ("y", y))}
    )
    trace["RightHeld"] = np.where((time >= 3) & (time < 4.6), "Cup", "None")
    trace["GazeTarget"] = np.where((time >= 1) & (time < 1.5), "jar", "")
    trace["Beep"] = ((time >= 6) & (time < 6.1)).astype(int)
    (tmp_path / "traces").mkdir()
    trace.to_csv(tmp_path / "traces/A.csv", index=False)
    (tmp_path / "things.csv").write_text(
        "object,x,y\ncup,40,0\ntray,40,40\njar,0,40\nsalt,-40,40\n"
    )
    steps = "participant,subtask,start,end,objects\nA,serve,0,5,cup; tray\nA,open,5,8.9,jar\n"
    (tmp_path / "subtasks.csv").write_text(steps)
    columns = '[events]\ncolumns = ["RightHeld", "GazeTarget", "Beep"]\n'
    (tmp_path / "study.toml").write_text(f'{columns}[objects]\nfile = "things.csv"\n')
    return tmp_path


def test_relations_and_roles_on_a_path_made_by_hand(table_top):
    study = read_study(table_top, require_labels=False)
    prepared, rows = prepare(study), np.arange(2)
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        miner.load(miner.fit_bins(rows, None), rows)
        for goal, expected in {
            "action(S, _, turns_from, never_needed)": {"s1"},
            "action(S, _, looks_at, needed_next)": {"s1"},
            "action(S, _, carries, needed)": {"s1"},
            "action(S, _, brings_to, needed)": {"s1"},
            "action(S, _, slows_without_touch, used)": {"s2"},
            "action(S, _, logs('Beep'), nothing)": {"s2"},
            "action(S, _, returns_to, _)": set(),
            "action(S, M, turns_from, wrong), then_action(S, M, _, touches, needed)": {"s1"},
            "action(S, M, turns_from, wrong), speed_from(S, M, P), diff_span(S, P, _, _, _)": {
                "s1"
            },
        }.items():
            assert {answer["S"] for answer in miner.problem.query(goal)} == expected, goal


def test_own_predicates_see_the_scene(table_top):
    (table_top / "background.pl").write_text(
        ":- modeb(*, lingers(+segment, -moment)).\n"
        "lingers(S, M) :- visit(S, M, cup, at, _), moment(S, M, _, From, To), To - From > 0.3.\n"
    )
    assert holds(table_top, "lingers(S, _)")[0].all()
    study = read_study(table_top, require_labels=False)
    prepared = prepare(study)
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        assert prepared.vocabulary.roles(miner.problem)["lingers"] == "scene"


def test_a_held_out_persons_events_change_nothing_that_is_fitted(bench):
    study = read_study(bench[0])
    events = study.scene.events
    own = events["session"] == "W000"
    changed = events.assign(object=events["object"].mask(own, "Glue"), time=events["time"] + own)
    rows, fits = np.flatnonzero(study.segments["session"] != "W000"), []
    for each in (study, replace(study, scene=replace(study.scene, events=changed))):
        prepared = prepare(each)
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            space = miner.fit(rows, study.settings)
            fits.append((miner.loaded.bins.families, space.indices.tolist()))
    assert fits[0] == fits[1]


def test_saved_places_and_needs_serve_one_new_person_in_another_unit(bench, tmp_path):
    study = shutil.copytree(bench[0], tmp_path / "new")
    (study / "study.toml").write_text('length_unit = "m"\n[events]\nfiles = "app.csv"\n')
    pd.read_csv(study / "subtasks.csv").query("participant == 'W003'").to_csv(
        study / "subtasks.csv"
    )
    trace = pd.read_csv(study / "traces/W003.csv", index_col="time_ms")
    (trace / 1000).to_csv(study / "traces/W003.csv")
    rules = bench[2] / "rules.json"
    assert "W0" not in json.dumps(json.loads(rules.read_text())["bins"])
    mined, applied = ilpmine.load_result(bench[2]).matches, ilpmine.apply(rules, study).matches
    expected = mined.query("rule == 1 and session == 'W003'")["start"].to_numpy()
    assert len(expected)
    assert applied.query("rule == 1")["start"].to_numpy() == pytest.approx(expected, abs=0.05)


def test_a_rule_about_touches_is_not_tried_without_a_log(bench, tmp_path):
    study = shutil.copytree(bench[0], tmp_path / "new")
    (study / "study.toml").write_text('length_unit = "mm"\n')
    try:
        said = " ".join(ilpmine.apply(bench[2], study).study.warnings)
    except InputError as error:
        said = str(error)
    assert "rests on touches in the application's log" in said


def test_the_report_draws_paths_and_events(bench):
    page = (bench[2] / "report.html").read_text(encoding="utf-8")
    assert "timed errors in its segments" in page
    assert page.count("Base Plate") > 3


def test_a_bare_folder_is_cut_as_the_rules_study_was(bench, tmp_path):
    study = shutil.copytree(bench[0], tmp_path / "uncut")
    (study / "subtasks.csv").unlink()
    with (study / "study.toml").open("a") as settings:
        settings.write('[subtasks]\ncut = "movements"\n')
    mined = ilpmine.mine(study, permutations=0, folds=0)
    assert set(mined.segments["subtask"]) == {"movement"}
    (tmp_path / "new/traces").mkdir(parents=True)
    shutil.copy(study / "traces/W003.csv", tmp_path / "new/traces")
    applied = ilpmine.apply(mined, tmp_path / "new")
    assert (
        applied.segments["end"].tolist()
        == mined.segments.query("session == 'W003'")["end"].tolist()
    )
    assert applied.segments["score"].notna().all()


def test_lost_hands_and_a_log_without_objects_are_mined(tmp_path):
    labels = "movement+tracking+absent_hand"
    cohort = ilpmine.simulate_study(tmp_path / "s", 3, labels=labels, object_share=1, rate_hz=30)
    result = ilpmine.mine(tmp_path / "s", permutations=0, folds=0)
    assert "wrong object" in result.rules[0].sentence
    cohort.events.drop(columns="object").to_csv(tmp_path / "s/events.csv", index=False)
    (tmp_path / "s/study.toml").write_text('[events]\nfiles = "events.csv"\n')
    found, _ = holds(tmp_path / "s", "action(S, _, logs(grab), nothing)")
    assert found.mean() > 0.5
