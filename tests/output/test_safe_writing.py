import errno
import os
from pathlib import Path

import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.store.output import (
    check_output_folder,
    edited_file,
    output_folder,
    write_csv,
)

pytestmark = pytest.mark.filterwarnings("ignore:Your .* is kept")


def write(folder, **files):
    with output_folder(folder) as staging:
        for name, text in files.items():
            (staging / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name[0] != "."}


def test_a_new_output_replaces_ours_and_keeps_what_the_user_added_or_edited(tmp_path):
    out = tmp_path / "out"
    write(out, rules="old", stale="old", table="old")
    (out / "notes").write_text("mine")
    (out / "table").write_text("edited")
    with pytest.warns(UserWarning, match=r"Your table is kept as .*table\.kept"):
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


def test_the_folder_itself_stays_with_its_permissions_and_hidden_files(tmp_path, monkeypatch):
    out = tmp_path / "out"
    (out / ".git/refs").mkdir(parents=True)
    out.chmod(0o700)
    before = out.stat()
    monkeypatch.chdir(out)
    write(Path(), rules="old")
    write(Path(), rules="new")
    assert (out.stat().st_ino, out.stat().st_mode) == (before.st_ino, before.st_mode)
    assert contents(Path()) == {"rules": "new"}
    assert (out / ".git/refs").is_dir()


def test_links_are_followed_for_the_folder_and_kept_inside_it(tmp_path):
    write(tmp_path / "real", rules="old")
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "videos").mkdir()
    (tmp_path / "real/data").symlink_to(tmp_path / "videos")
    with output_folder(tmp_path / "link") as staging:
        (staging / "data").mkdir()
        (staging / "data/table").write_text("new")
    assert (tmp_path / "real/data/table").read_text() == "new"
    assert (tmp_path / "real/data.kept").readlink() == tmp_path / "videos"
    assert not any((tmp_path / "videos").iterdir())


@pytest.mark.parametrize("n_moves", range(6))
def test_an_interrupted_replacement_is_undone(tmp_path, monkeypatch, n_moves):
    write(tmp_path, rules="old", table="old")
    (tmp_path / "table").write_text("edited")
    rename, calls = Path.rename, iter(range(100))

    def interrupted(source, destination):
        rename(source, destination)
        if next(calls) == n_moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, rules="new", table="new")
    assert contents(tmp_path) == {"rules": "old", "table": "edited"}


def test_a_place_that_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="notes is a file"):
        check_output_folder(tmp_path / "notes/out")
    monkeypatch.setattr(os, "access", lambda *_: False)  # The tests may run as root.
    with pytest.raises(InputError, match="may not write"):
        check_output_folder(tmp_path / "new/out")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(Path("~/out"), rules="new")
    assert contents(tmp_path / "out") == {"rules": "new"}


def test_a_folder_of_the_users_is_refused(tmp_path):
    (tmp_path / "thesis.docx").write_text("mine")
    with pytest.raises(InputError, match=r"did not write, such as thesis\.docx"):
        write(tmp_path, rules="new")
    assert contents(tmp_path) == {"thesis.docx": "mine"}


@pytest.mark.parametrize("writer", [output_folder, edited_file])
def test_a_full_disk_leaves_the_earlier_output(tmp_path, writer):
    out = tmp_path / "out"
    write(out, rules="old")
    target = out if writer is output_folder else out / "rules"
    with pytest.raises(InputError, match="No space left"), writer(target) as staging:
        (staging / "rules" if staging.is_dir() else staging).write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(out) == {"rules": "old"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "@a", "-x", "-1.5", None, "朝食"], "number": -2})
    write_csv(frame, tmp_path / "table.csv")
    lines = (tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=name,number", "'=1+1,-2", "'@a,-2", "'-x,-2", "-1.5,-2", ",-2", "朝食,-2"]
