"""The command where nothing but its output may be written, and with a stale Prolog setting."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ilpmine.core.resources import private_folder
from ilpmine.logic.discovery import pyswip_pointed_at_swipl

ROOT = Path(__file__).parents[2]
# Root may write anywhere, so it runs these as an ordinary user who owns the same files.
AS_USER = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []


@pytest.fixture(scope="module")
def read_only(tmp_path_factory):
    """Run Python with a read-only copy of ilpmine and a read-only home."""
    if AS_USER and subprocess.run(" ".join([*AS_USER, "true"]), shell=True).returncode:
        pytest.skip("root cannot become another user here")
    base = tmp_path_factory.mktemp("places")
    install, work = base / "install", base / "work"
    for name in ("ilpmine", "background", "prolog"):
        shutil.copytree(ROOT / name, install / name, ignore=shutil.ignore_patterns("__pycache__"))
    (install / "home").mkdir()
    work.mkdir()
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    places = {"PYTHONPATH": install, "HOME": install / "home", "TMPDIR": work}
    env = places | {"PATH": os.environ["PATH"], "NUMBA_OPT": "0"}  # It compiles sooner.

    def run(*arguments):
        command = [*AS_USER, sys.executable, *arguments]
        done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    probe = "import ilpmine, json, os; home = ilpmine.__path__[0]; "
    probe += "print(json.dumps([home, os.access(home, os.W_OK), os.geteuid() == 0]))"
    assert run("-c", probe) == [str(install / "ilpmine"), False, False]
    yield run, work
    subprocess.run(["chmod", "-R", "u+w", install], check=True)


def test_changes_runs_and_draws_in_a_read_only_install(read_only, examples):
    run, work = read_only
    wrist = examples / "changes/wrist.csv"
    assert len(run("-m", "ilpmine", "changes", wrist, "--plot", "a.png", "--json")["changes"]) == 4
    assert (work / "a.png").read_bytes().startswith(b"\x89PNG")
    assert list(work.glob("ilpmine-cache-*/*/*.nbi"))


def test_mine_runs_in_a_read_only_install(read_only, examples):
    run, work = read_only
    quick = ["--preset", "paper", "--folds", "0", "--permutations", "99", "--out", "result"]
    assert run("-m", "ilpmine", "mine", examples / "kitchen", *quick, "--json")["rules"]
    assert (work / "result/report.html").stat().st_size > 0


def test_a_cache_folder_that_others_may_write_in_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "gettempdir", lambda: tmp_path)
    private_folder().chmod(0o777)
    with pytest.raises(PermissionError):
        private_folder()


@pytest.mark.parametrize("with_library", [False, True])
def test_a_stale_prolog_home_is_passed_over(examples, tmp_path, with_library):
    stale = {"SWI_HOME_DIR": str(tmp_path)}
    if with_library:
        with pyswip_pointed_at_swipl():
            stale["LIBSWIPL_PATH"] = os.environ["LIBSWIPL_PATH"]
    code = "from ilpmine.logic import gateway; gateway.start().started.result(); print('started')"
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | stale, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"started\n", b"")
