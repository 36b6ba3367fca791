"""A single file is replaced only if it is an unedited earlier output of the same kind."""

import os

import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.store.output import check_output_file, output_file, output_folder
from ilpmine.io.store.ownership import FileKind

SCORES = FileKind("table of scores", ("time,score\n",))


def write(path, text, kind=SCORES):
    with output_file(path, kind) as staging:
        staging.write_text(text)


def refused(path, message, kind=SCORES):
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        check_output_file(path, kind)
    with pytest.raises(InputError, match=message):
        write(path, "new", kind)
    assert path.read_bytes() == before


def test_our_own_unedited_file_is_replaced_even_after_its_folder_moved(tmp_path):
    write(tmp_path / "a/scores.csv", "old")
    (tmp_path / "a").rename(tmp_path / "b")
    write(tmp_path / "b/scores.csv", "new")
    assert [path.read_text() for path in (tmp_path / "b").glob("[!.]*")] == ["new"]


def test_an_edited_a_foreign_and_another_kind_of_file_are_refused(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("my thesis")
    refused(path, "is not a table of scores")
    path.write_text("")
    write(path, "time,score\n1,2\n")
    refused(path, "is not a figure", FileKind("figure", ("time",)))
    path.write_text("time,score\n1,3\n")
    refused(path, "has been changed since")
    (tmp_path / "link.csv").symlink_to(path)
    refused(tmp_path / "link.csv", "has been changed since")


def test_a_file_of_a_folder_output_is_refused(tmp_path):
    with output_folder(tmp_path, "evaluation") as staging:
        (staging / "data").mkdir()
        (staging / "data/scores.csv").write_text("time,score\n")
    refused(tmp_path / "data/scores.csv", "part of a saved evaluation")


def test_a_file_that_looks_like_ours_but_has_no_manifest_is_kept(tmp_path):
    for name in ("same.csv", "other.csv"):
        (tmp_path / name).write_text("time,score\n1,2\n")
    write(tmp_path / "same.csv", "time,score\n1,2\n")
    with pytest.warns(UserWarning, match=r"kept as .*other\.csv\.kept"):
        write(tmp_path / "other.csv", "new")
    write(tmp_path / "other.csv", "newer")
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {
        "same.csv": "time,score\n1,2\n",
        "other.csv": "newer",
        "other.csv.kept": "time,score\n1,2\n",
    }


def test_a_file_that_appears_during_the_work_is_spared(tmp_path):
    path = tmp_path / "scores.csv"
    with pytest.raises(InputError, match="is not a"), output_file(path, SCORES) as staging:
        staging.write_text("new")
        path.write_text("mine")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_a_folder_or_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in ((tmp_path, "is a folder"), (tmp_path / "pipe", "or a pipe")):
        with pytest.raises(InputError, match=message):
            write(path, "new")
