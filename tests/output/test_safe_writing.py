import errno
import json
import signal
import subprocess
import sys

import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.output import MANIFEST, output_file, output_folder, read_stored, write_csv


def write(folder, **files):
    with output_folder(folder) as staging:
        for name, text in files.items():
            (staging / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != MANIFEST}


def test_a_new_output_replaces_ours_and_keeps_what_the_user_added_or_edited(tmp_path):
    out = tmp_path / "out"
    write(out, rules="old", stale="old", table="old")
    (out / "notes").write_text("mine")
    (out / "table").write_text("edited")
    write(out, rules="new", table="new")
    assert contents(out) == {
        "rules": "new",
        "table": "new",
        "notes": "mine",
        "table.kept": "edited",
    }
    (out / "table").write_text("edited again")
    write(out, table="newer")
    assert contents(out)["table.kept"] == "edited"
    assert contents(out)["table.kept.kept"] == "edited again"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_folder_of_the_users_is_refused(tmp_path):
    (tmp_path / "thesis.docx").write_text("mine")
    with pytest.raises(InputError, match=r"did not write, such as thesis\.docx"):
        write(tmp_path, rules="new")
    assert contents(tmp_path) == {"thesis.docx": "mine"}


@pytest.mark.parametrize("writer", [output_folder, output_file])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, writer):
    out = tmp_path / "out"
    write(out, rules="old")
    target = out if writer is output_folder else out / "rules"
    with pytest.raises(InputError, match="No space left"), writer(target) as staging:
        (staging / "rules" if staging.is_dir() else staging).write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(out) == {"rules": "old"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_killed_run_leaves_the_earlier_output(tmp_path):
    write(tmp_path / "out", rules="old")
    script = """
import os, pathlib, signal
from ilpmine.io.output import output_folder
with output_folder(pathlib.Path("out")) as staging:
    (staging / "rules").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert contents(tmp_path / "out") == {"rules": "old"}


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@a", "-x", "-1.5", None, "朝食"], "number": -2})
    write_csv(frame, tmp_path / "table.csv")
    lines = (tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=name,number", "'=1+1,-2", "'@a,-2", "'-x,-2", "-1.5,-2", ",-2", "朝食,-2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "damaged"),
        ("[]", "not written by ilpmine"),
        (json.dumps({"format_version": 99}), "Upgrade ilpmine"),
        (json.dumps({"format_version": 1, "kind": "model"}), "a saved result is needed"),
    ],
)
def test_a_stored_file_that_cannot_be_opened_says_why(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_stored(tmp_path / "result.json", "result")
