import json

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.api.saved import load_result
from ilpmine.core.errors import InputError
from ilpmine.io.study.reading import read_study, study_from_frames
from ilpmine.io.study.settings_file import parse_settings, read_settings
from ilpmine.mining.units import in_unit
from tests.io.writers import SUBTASKS, circle, left_out, write

NAMES = ["Pour Milk", 'it\'s "hot", 50%', "パンを焼く", "[bold]=1+1", "007", "NA"]


def edit(folder, old, new):
    assert old in SUBTASKS
    write(folder / "subtasks.csv", SUBTASKS.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "P02,P02",
            "P02,P2",
            r"row 5: session 'P2' has no trace. Add .*P2.csv.*Did you mean 'P02'",
        ),
        ("P01,stir,8,11.5", "P01,stir,8,30", r"row 4: 'stir' \(8 to 30 s\) lies outside its trace"),
        (",1\n", ",0\n", "subtasks.csv: there are no errors among the 6"),
        (",0\n", ",1\n", "only errors"),
        ("micro_error", "rating", "no usable segment is coded"),
        ("P01,pour,4,8", "P01,pour,8,4", "row 3: 'pour' ends at 4 s"),
        ("P01,pour,4,8", "P01,pour,0,4", "row 3: the same session and times as .*row 2"),
        ("P02,P02,stir", "P03,P02,stir", "row 7: session 'P02' belongs to the participants"),
        ("P01,pour", "P01,", "row 3, column 'subtask': the cell is empty"),
    ],
)
def test_mine_refuses_a_faulty_study_and_writes_nothing(folder, run_cli, old, new, message):
    edit(folder, old, new)
    with pytest.raises(InputError, match=message) as caught:
        read_study(folder)
    assert len(caught.value.problems) == 1
    for command in (["check", folder], ["mine", folder, "--out", folder.parent / "out"]):
        done = run_cli(*command)
        assert done.exit_code == 2
        assert caught.value.problems[0] in done.stderr
    assert [path.name for path in folder.parent.iterdir()] == ["study"]


def test_check_lists_all_problems_at_once(folder, run_cli):
    write(folder / "subtasks.csv", SUBTASKS + "P01,P01,wipe,20,30,maybe\nP03,P03,cut,0,1,0\n")
    write(folder / "traces/P02.csv", "time,x,y\n0,1,1\n0.02,one,1\n")
    write(folder / "background.pl", "fine(1).\nbroken(X :- .\n")
    done = run_cli("check", folder, "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["ok"], len(found["problems"])) == (2, False, 5)
    for part in ("'maybe'", "no trace", "'one'", "outside its trace", "background.pl"):
        assert sum(part in problem for problem in found["problems"]) == 1
    assert [row["session"] for row in found["sessions"]] == ["P01"]
    assert "5 problems to fix" in run_cli("check", folder).stdout


def test_check_tells_what_will_be_used(folder, run_cli):
    log = circle().assign(grip=1.0, outcome=0)
    for name in ("P01", "P02", "P09"):
        write(folder / f"traces/{name}.csv", log.drop(range(100, 150)).to_csv(index=False))
    edit(folder, "P01,stir,8,11.5,0", "P01,stir,8,11.5,")
    assert read_study(folder).traces["P01"].sensors == {}
    write(folder / "study.toml", "[signal]\nsensors = ['grip']")
    found = json.loads(run_cli("check", folder, "--json").stdout)
    assert (found["ok"], found["segments"], found["errors"]) == (True, 5, 2)
    assert found["ignored_columns"] == ["outcome"]
    first = found["sessions"][0]
    assert [first[key] for key in ("rate_hz", "gaps", "lost_s", "coded")] == [50, 1, 1.02, 2]
    assert {each["what"]: each["count"] for each in found["left_out"]} == {
        "segments": 1,
        "traces": 1,
    }
    assert "Columns ignored: outcome" in run_cli("check", folder).stdout


@pytest.mark.parametrize(
    ("name", "sessions", "segments"), [("vertex_pursuit", 120, 600), ("mousetrap_kh2017", 60, 1140)]
)
def test_real_studies_pass_as_they_are(data_dir, name, sessions, segments):
    found = ilpmine.check(data_dir / "studies" / name)
    assert (found.problems, found.study.warnings, found.study.exclusions) == ([], [], [])
    assert (len(found.sessions), found.sessions["coded"].sum()) == (sessions, segments)


def test_names_stay_text(tmp_path, run_cli):
    table = pd.DataFrame({"participant": NAMES, "session": [f"00{i}" for i in range(6)]})
    table = table.assign(subtask=NAMES[::-1], start=0, end=5, micro_error=[0, 1] * 3)
    write(tmp_path / "subtasks.csv", table.to_csv(index=False))
    for session in table["session"]:
        write(tmp_path / f"traces/{session}.csv", circle().to_csv(index=False))
    ids = ["participant", "session", "subtask"]
    pd.testing.assert_frame_equal(read_study(tmp_path).segments[ids], table[ids])
    assert "[bold]=1+1" in run_cli("check", tmp_path).stdout
    write(tmp_path / "subtasks.csv", table.to_csv(index=False).replace(",005,", ",5,"))
    assert "dropped the zeros" in run_cli("check", tmp_path).stderr


def test_sessions_numbered_within_each_participant(tmp_path):
    rows = [f"{p},{s},cut,0,5,{s - 1}\n" for p in (1, 2) for s in (1, 2)]
    write(tmp_path / "subtasks.csv", SUBTASKS.partition("\n")[0] + "\n" + "".join(rows))
    for name in ("1/run1", "1/run2", "2/run1", "2/run2"):
        write(tmp_path / f"logs/{name}.csv", circle().to_csv(index=False))
    write(tmp_path / "study.toml", "[traces]\nfiles = 'logs/{participant}/run{session}.csv'")
    assert list(read_study(tmp_path).traces) == ["1_1", "1_2", "2_1", "2_2"]


def test_subtasks_in_another_unit_than_the_traces(folder, problems_of):
    table = pd.read_csv(folder / "subtasks.csv")
    for scale, hint in ((1000, 'time_unit = "ms"'), (1 / 86400, "day fractions")):
        scaled = table.assign(start=table["start"] * scale, end=table["end"] * scale)
        write(folder / "subtasks.csv", scaled.to_csv(index=False))
        assert hint in problems_of(folder)[0]


def test_frames_give_what_files_give(folder):
    frames = {"P01": circle(), "P02": circle().set_index("time")}
    study = study_from_frames(pd.read_csv(folder / "subtasks.csv"), frames)
    pd.testing.assert_frame_equal(study.segments, read_study(folder).segments)
    np.testing.assert_array_equal(study.traces["P02"].time, circle()["time"])
    found = ilpmine.check(pd.read_csv(folder / "subtasks.csv"), traces={"P01": circle()})
    assert "row 4: session 'P02' has no trace" in found.problems[0]


def test_two_hands_and_one_that_is_never_seen(folder, problems_of):
    log = circle().rename(columns={"x": "Left X", "y": "Left Y"})
    log = log.assign(right_x=np.nan, right_y=np.nan)
    write(folder / "traces/P01.csv", log.to_csv(index=False))
    assert "Give all the same columns" in problems_of(folder)[0]
    write(folder / "traces/P02.csv", log.to_csv(index=False))
    study = read_study(folder)
    assert list(study.traces["P01"].positions) == ["left", "right"]
    assert left_out(study) == {"lost tracking: no position": 1200}


def test_two_files_for_one_session_are_refused_but_litter_is_not(folder, problems_of):
    for name in ("._P01.csv", "~$P01.xlsx", ".DS_Store"):
        write(folder / "traces" / name, "litter")
    assert read_study(folder).warnings == []
    write(folder / "traces/P01.tsv", "time\tx\ty\n")
    assert "stand for the same data" in problems_of(folder)[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[signal]\nsmothing = 1",
            r"\[signal\] smothing is not a setting. Did you mean 'smoothing'",
        ),
        ("[signals]\nrate = 1", "Did you mean 'signal'"),
        ("smoothing = 1", r"belongs under \[signal\]"),
        ("[search]\nlength_unit = 'm'", "belongs at the top"),
        ("[signal]\nsmoothing = 'long'", "smoothing is 'long'; write a duration"),
        ("[signal]\nrate = nan", "finite"),
        ("time_unit = 'ticks'", 'use "s", "ms"'),
        ("time_unit = ms", "not valid TOML.*line 1"),
        ("[traces]\nfiles = 'traces/{sesion}.csv'", "Use {participant}"),
        ("[codings]\nconsensus = 'most'", "consensus is 'most'"),
    ],
)
def test_faulty_settings(folder, text, message):
    write(folder / "study.toml", text)
    with pytest.raises(InputError, match=message):
        read_study(folder)


def test_plain_durations_are_in_the_time_unit_and_settings_survive_storage(folder):
    write(folder / "study.toml", "time_unit = 'ms'\n[signal]\nsmoothing = 500\nmax_gap = '0.1s'")
    settings = read_settings(folder)
    assert (settings.signal.smoothing, settings.signal.max_gap) == (0.5, 0.1)
    assert parse_settings(json.loads(settings.model_dump_json())) == settings


def test_warnings_name_files_from_the_studys_folder(folder, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("logs") / "raw"
    (folder / "traces").rename(elsewhere)
    write(elsewhere / "P02.csv", "time,x,y\n" + "".join(f"{n / 50},1,1\n" for n in range(601)))
    write(folder / "subtasks.csv", (folder / "subtasks.csv").read_text() + "P01,P01,wait,1,2,0\n")
    write(folder / "study.toml", f"[traces]\nfiles = '{elsewhere}/{{session}}.csv'")
    named = {text.split(":")[0] for text in read_study(folder).warnings}
    assert named == {"subtasks.csv, row 8", "P02.csv"}


def test_check_shows_the_encoding_with_a_name(folder, run_cli):
    text = (folder / "subtasks.csv").read_text().replace("stir", "мешать")
    write(folder / "subtasks.csv", text, "cp1251")
    write(folder / "study.toml", "encoding = 'cp1251'")
    assert "subtasks.csv cp1251 мешать" in " ".join(run_cli("check", folder).stdout.split())


@pytest.mark.parametrize("form", ["%H:%M:%S.%f", "%Y-%m-%d %H:%M:%S.%f+09:00"])
def test_a_results_times_are_written_like_the_traces(folder, tmp_path, form):
    for path in [folder / "subtasks.csv", *folder.glob("traces/*")]:
        table = pd.read_csv(path)
        for column in {"time", "start", "end"} & set(table):
            moments = pd.Timestamp("2024-03-04 11:00") + pd.to_timedelta(table[column], unit="s")
            table[column] = moments.dt.round("us").dt.strftime(form)
        write(path, table.to_csv(index=False))
    ilpmine.mine(folder, permutations=0, folds=0, out=tmp_path / "result")
    assert load_result(tmp_path / "result").study.timescale == read_study(folder).timescale
    ends = pd.read_csv(tmp_path / "result/segments.csv")["end"]
    assert ends[0].replace(".000", "") == (
        "2024-03-04 11:00:04+09:00" if "Y" in form else "11:00:04"
    )


def test_a_stated_unit_of_inches_is_converted_for_apply(folder):
    write(folder / "study.toml", "length_unit = 'Inches'")
    study = read_study(folder)
    converted = in_unit(study, "cm").traces["P01"].positions["hand"]
    np.testing.assert_allclose(converted, study.traces["P01"].positions["hand"] * 2.54)
