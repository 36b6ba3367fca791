"""Writers that are killed, and writers that meet."""

import os
import shutil
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import filelock  # noqa: F401  Imported once, not in each child.
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.store import workspace
from ilpmine.io.store.output import check_output_folder, output_file, output_folder
from ilpmine.io.store.ownership import MANIFEST, FileKind

pytestmark = pytest.mark.filterwarnings("ignore:Your .* is kept", "ignore:.*fork")
STORED = Path(__file__).parents[1] / "stored/v1/result/mined"
TABLE = FileKind("table")
OLD = {"rules": "old", "data/traces": "old", "stale/table": "old", "notes": "old"}
NEW = {"rules": "new", "data/traces": "new", "more/table": "new", "notes": "new"}


def write(folder, files, then=lambda: None):
    with output_folder(folder) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        then()


def write_file(path, text):
    with output_file(path, TABLE) as staging:
        staging.write_text(text)


def contents(folder):
    """Every file but the manifest, hidden ones too; an empty folder shows as None."""
    paths = [path for path in folder.rglob("*") if path.name != MANIFEST]
    return {
        path.relative_to(folder).as_posix(): path.read_text() if path.is_file() else None
        for path in paths
        if path.is_file() or not any(path.iterdir())
    }


def killed(action, step=None, by=signal.SIGKILL):
    """Run `action` in a child that gets a signal after its `step`th change to the disk."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -by)
        return status == -by
    steps = count()

    def counted(function):
        def call(*arguments, **options):
            function(*arguments, **options)
            if next(steps) == step:
                os.kill(os.getpid(), by)

        return call

    try:
        for name in ("rename", "replace", "unlink"):
            setattr(Path, name, counted(getattr(Path, name)))
        action()
        os._exit(0)
    finally:
        os._exit(1)


def old_output(out):
    shutil.rmtree(out, ignore_errors=True)
    write(out, OLD)
    (out / "notes").write_text("edited")
    return OLD | {"notes": "edited"}, NEW | {"notes.kept": "edited"}


@pytest.mark.parametrize("by", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_kill_at_any_step_the_next_run_finds_one_whole_output(tmp_path, by):
    out, found_old = tmp_path / "out", set()
    for step in count():
        old, new = old_output(out)
        if not killed(lambda: write(out, NEW), step, by):
            break
        if by == signal.SIGKILL:
            check_output_folder(out)
        assert contents(out) in (old, new)
        found_old.add(contents(out) == old)
        write(out, NEW)
        assert contents(out) == new
    assert found_old == {True, False}


def test_a_result_that_a_kill_split_is_whole_again_when_it_is_opened(run_cli, tmp_path):
    def save():
        with output_folder(tmp_path) as staging:
            shutil.copytree(STORED, staging, dirs_exist_ok=True)

    save()
    shown = run_cli("show", tmp_path).stdout
    assert killed(save, 8) and not (tmp_path / "data/tables.json").exists()
    assert run_cli("show", tmp_path).stdout == shown != ""
    assert [path.name for path in tmp_path.glob(".*")] == [MANIFEST]


def test_a_kill_during_the_repair_is_repaired_too(tmp_path):
    for step in count():
        old, _ = old_output(tmp_path / "out")
        assert killed(lambda: write(tmp_path / "out", NEW), 10)
        assert (tmp_path / "out/data/traces").read_text() == "new"
        if not killed(lambda: check_output_folder(tmp_path / "out"), step):
            break
        check_output_folder(tmp_path / "out")
        assert contents(tmp_path / "out") == old
    assert step > 5


def test_the_repair_keeps_what_the_user_edited_after_the_kill(tmp_path):
    old_output(tmp_path / "out")
    assert killed(lambda: write(tmp_path / "out", NEW), 10)
    assert (tmp_path / "out/data/traces").read_text() == "new"
    (tmp_path / "out/data/traces").write_text("mine")
    write(tmp_path / "out", NEW)
    assert contents(tmp_path / "out") == NEW | {"notes.kept": "edited", "data/traces.kept": "mine"}


@pytest.mark.parametrize("next_name", ["out", "other"])
def test_the_next_run_removes_the_traces_that_a_killed_one_left(tmp_path, next_name):
    assert killed(
        lambda: write(tmp_path / "out", OLD, lambda: os.kill(os.getpid(), signal.SIGKILL))
    )
    assert list(tmp_path.rglob("traces")) and not (tmp_path / "out").exists()
    write(tmp_path / next_name, NEW)
    assert [path.name for path in tmp_path.iterdir()] == [next_name]


def test_sigterm_leaves_nothing(tmp_path):
    def terminate():
        os.kill(os.getpid(), signal.SIGTERM)

    assert killed(lambda: write(tmp_path / "out", OLD, terminate), by=signal.SIGTERM)
    assert contents(tmp_path) == {}


def test_a_single_file_is_whole_and_replaceable_after_a_kill_at_any_step(tmp_path):
    path = tmp_path / "table.csv"
    for step in count():
        write_file(path, "old")
        assert sorted(contents(tmp_path)) == [".table.csv.ilpmine", "table.csv"]
        if not killed(lambda: write_file(path, "new"), step):
            break
        assert path.read_text() in ("old", "new")
    assert step > 1


@pytest.mark.parametrize("exists", [False, True])
def test_a_second_writer_waits_and_says_so(tmp_path, monkeypatch, exists):
    out, waiting, second = tmp_path / "out", threading.Event(), []
    monkeypatch.setattr(workspace, "warn", lambda text: waiting.set())
    if exists:
        write(out, OLD)

    def meet():
        second.append(pool.submit(write, out, NEW))
        write(tmp_path / "other", OLD)  # Its sweep must spare the workspaces in use.
        assert waiting.wait(20)

    with ThreadPoolExecutor(1) as pool:
        write(out, OLD, meet)
        second[0].result()
    assert contents(out) == NEW
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other", "out"]


def test_a_second_writer_that_waits_too_long_is_told_why(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "WAIT_S", 0)

    def meet():
        with pytest.raises(InputError, match="Another run is still writing"):
            pool.submit(write, tmp_path / "out", NEW).result()

    with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore"):
        write(tmp_path / "out", OLD, meet)
    assert contents(tmp_path / "out") == OLD
