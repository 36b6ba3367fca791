"""`init` guesses what the files show, asks the rest, and says how its draft fared."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.api.study import draft_study
from ilpmine.core.errors import InputError
from tests.io.writers import SUBTASKS, circle, write

LOG = circle(seconds=6).assign(trial=lambda log: log["time"] // 3)


def drafted(folder):
    """Return the settings, and the comments as one line."""
    text = draft_study(folder)
    assert str(folder) not in text
    return tomllib.loads(text), " ".join(text.replace("# ", "").split())


def logs(folder, names, log=LOG, **options):
    for name in names:
        write(folder / name, log.to_csv(index=False, **options))


def test_a_readme_is_no_log_but_may_name_the_columns(tmp_path):
    log = LOG.assign(time=(LOG["time"] * 1000).round())[["x", "y", "time", "trial"]]
    names = ["control/a.txt", "control/b.txt", "ataxia/c.txt", "ataxia/d.txt"]
    logs(tmp_path, names, log, header=False, sep=";")
    settings, said = drafted(tmp_path)
    assert settings["traces"] == {"files": "{group}/{session}.txt"}
    assert "not yet complete" in said and 'columns = ["", "", "time", ""]' in said
    write(tmp_path / "Read me.txt", "The columns are\n\nX ; Y ; Timestamp ; Trial\n")
    settings, said = drafted(tmp_path)
    assert (settings["traces"]["time_unit"], settings["subtasks"]) == (
        "ms",
        {"from_trace": "Trial"},
    )
    assert "it reads 4 sessions of 4 participants, with 8 segments, none coded" in said


def test_a_folder_of_prose_has_no_logs(tmp_path):
    write(tmp_path / "notes.txt", "time, x, y\nare the columns that the logs will have\n")
    write(tmp_path / "a.c3d", "time,x,y")
    with pytest.raises(InputError, match=r"(?s)found no tracker logs.*a.c3d: this is not a plain"):
        draft_study(tmp_path)


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("user1/run_7 user1/run_8 user2/run_9", "{participant}/run_{session}"),
        ("ann/a.log ann/b.log ben/c.log", "{participant}/{session}.log"),
        ("day1/P1.csv day1/P2.csv day2/P1.csv", "{session}/{participant}.csv"),
        ("P1/hand.csv P2/hand.csv P2/old/copy/hand.csv", "{participant}/hand.csv"),
    ],
)
def test_the_pattern_finds_the_logs(tmp_path, names, pattern):
    logs(tmp_path, names.split())
    settings, said = drafted(tmp_path)
    assert settings["traces"]["files"] == pattern
    assert "of 2 participants" in said
    assert ("leaves out 'P2/old/copy/hand.csv'" in said) == ("old" in names)


def test_hands_are_preferred_to_other_logs(tmp_path):
    for kind, name in (("gaze", "eyes"), ("palm", "hands")):
        log = LOG.rename(columns={"x": f"{kind}_x", "y": f"{kind}_y"})
        logs(tmp_path, [f"P1_{name}.csv", f"P2_{name}.csv"], log)
    settings, said = drafted(tmp_path)
    assert settings["traces"]["files"] == "{session}_hands.csv"
    assert "Passed over, as logs of something else: 'P1_eyes.csv'" in said


def test_what_cannot_be_told_is_asked(tmp_path):
    log = pd.DataFrame({"frame": np.arange(300)})
    log[["m1_x", "m1_y", "m2_x", "m2_y"]] = LOG[["x", "y", "y", "x"]].to_numpy()
    logs(tmp_path, ["a.csv"], log)
    path = ilpmine.init_study(tmp_path)
    text = path.read_text()
    assert "The logs have 'm1', 'm2'" in text and "not yet complete" in text
    write(path, text.replace("# track", "track").replace("# frame_rate", "frame_rate"))
    assert ilpmine.check(tmp_path).study.sessions[0].rate_hz == pytest.approx(60)


def test_a_column_of_grades_is_not_taken_for_labels(folder):
    table = SUBTASKS.replace("micro_error", "error_grade").replace(",1\n", ",poor\n")
    write(folder / "subtasks.csv", table.replace(",0\n", ",good\n"))
    settings, said = drafted(folder)
    assert "micro_error" not in settings["subtasks"]
    assert "It holds 'good', 'poor'" in said and "6 segments, none coded" in said


def test_trials_with_targets_and_durations_are_no_log(folder):
    (folder / "subtasks.csv").unlink()
    rows = "P01,0,4,1,1,no\nP01,4,4,2,1,yes\nP02,0,4,1,2,no\n"
    write(folder / "trials.csv", "subject,start_time,duration,target_x,target_y,error\n" + rows)
    assert "with 3 segments, 1 with an error" in drafted(folder)[1]


def test_an_applications_log_is_not_taken_for_errors(folder):
    write(folder / "subtasks.csv", pd.read_csv(folder / "subtasks.csv").iloc[:, :5].to_csv())
    write(folder / "events.csv", "session,time,event,object\nP01,1,grab,cup\nP02,2,drop,cup\n")
    settings, said = drafted(folder)
    assert "codings" not in settings and settings["events"] == {}
    assert "the application's own log? It has 'drop', 'grab'" in said
    write(folder / "events.csv", "session,time,event\nP01,1,reach\nP02,2,touch\n")
    assert "6 segments, 2 with an error" in drafted(folder)[1]
