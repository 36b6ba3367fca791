"""The installed command, in processes of its own."""

import signal
import subprocess
import sys
import time

import pytest
from joblib import cpu_count

ILPMINE = [sys.executable, "-m", "ilpmine"]
HEAVY = {
    "numpy",
    "pandas",
    "numba",
    "scipy",
    "sklearn",
    "matplotlib",
    "pyswip",
    "rich",
    "ruptures",
    "av",
    "dask",
}


def imported_by(*arguments, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "ilpmine", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd).stderr
    return HEAVY & {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("command", [[], ["mine"], ["situations", "train"]])
def test_help_imports_no_heavy_library(command):
    assert imported_by(*command, "--help") == set()


def test_commands_import_only_what_they_use(examples, tmp_path):
    basic = {"numpy", "pandas", "rich"}
    assert imported_by("check", examples / "kitchen") <= basic
    assert imported_by("simulate", tmp_path / "study", "--participants", 1) <= basic | {"scipy"}


def test_ctrl_c_stops_prolog_and_writes_nothing(examples, tmp_path):
    study = tmp_path / "study"
    study.mkdir()
    for name in ("subtasks.csv", "traces"):
        (study / name).symlink_to(examples / "kitchen" / name)
    (study / "background.pl").write_text(
        ":- modeb(1, endless(+segment)).\n"
        "endless(_) :- open(started, write, File), close(File), repeat, fail.\n"
    )
    command = [*ILPMINE, "mine", "study", "--out", "result", "--trust"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == "Stopped.\n"
        finally:
            process.kill()
    assert process.returncode == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["started", "study"]


def interrupted_when(hook, *arguments, cwd):
    """Run the command with `hook`, which calls `press()` as a terminal's Ctrl-C would come."""
    code = f"""
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def press():
    os.killpg(0, signal.SIGINT)
{hook}
from ilpmine.__main__ import main
main()
"""
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, start_new_session=True)
    return done.returncode, done.stderr.replace("Stopped.\n", ""), list(cwd.iterdir())


@pytest.mark.parametrize("library", ["typer", "numpy.linalg"])
def test_ctrl_c_while_a_library_loads(library, examples, tmp_path):
    hook = f"sys.addaudithook(lambda event, of: of[:1] == ({library!r},) and press())"
    arguments = ["mine", examples / "kitchen", "--out", "result"]
    assert interrupted_when(hook, *arguments, cwd=tmp_path) == (130, "", [])


@pytest.mark.skipif(cpu_count() == 1, reason="there is no second process on one core")
def test_ctrl_c_while_the_forests_process_starts(examples, tmp_path):
    hook = """
from joblib.externals.loky import ProcessPoolExecutor as Pool
submit = Pool.submit
def pressing(*call):
    submit(*call)
    time.sleep(0.1)  # The process is now loading Python's own modules.
    press()
    time.sleep(0.5)  # It would have printed its traceback by now.
Pool.submit = pressing
"""
    arguments = ["mine", examples / "kitchen", "--out", "result"]
    assert interrupted_when(hook, *arguments, cwd=tmp_path) == (130, "", [])
