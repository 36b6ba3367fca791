"""One process, several, and a real Dask cluster on loopback give one result."""

import json
import os
import signal
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import ilpmine
from ilpmine.mining import validation

OPTIONS = ["--permutations", 99, "--folds", 6, "--json"]


@pytest.fixture(scope="module")
def mine(examples, run_cli, tmp_path_factory):
    def run(*options):
        out = tmp_path_factory.mktemp("parallel") / "result"
        done = run_cli("mine", examples / "kitchen", "--out", out, *OPTIONS, *options)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout), (out / "segments.csv").read_text()

    return run


@pytest.fixture(scope="module")
def in_one_process(mine):
    return mine("--jobs", 1)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as started:
        yield started


def test_the_default(mine, in_one_process):
    assert mine() == in_one_process


def test_two_processes(mine, in_one_process):
    assert mine("--jobs", 2) == in_one_process


def test_a_cluster(mine, in_one_process, cluster):
    assert mine("--scheduler", cluster.scheduler_address) == in_one_process
    with Client(cluster, set_as_default=False) as client:
        used_prolog = client.run(lambda: "pyswip" in sys.modules)
    assert any(used_prolog.values())


@pytest.mark.parametrize("command", ["plan", "compare"])
def test_plans_and_comparisons(command, examples, run_cli, cluster, tmp_path):
    arguments = [examples / "people", "--outcome", "group", "--permutations", 99, "--folds", 2]
    if command == "plan":
        ilpmine.mine(examples / "kitchen", tmp_path / "pilot", permutations=99, folds=0)
        arguments = [tmp_path / "pilot", "--participants", "4,6", "--simulations", 20]
    alone, *others = (
        json.loads(run_cli(command, *arguments, "--out", tmp_path / "out", "--json", *how).stdout)
        for how in (["--jobs", 1], ["--jobs", 2], ["--scheduler", cluster.scheduler_address])
    )
    assert others == [alone, alone]


def test_a_cluster_that_loses_a_worker_midway(mine, in_one_process, cluster, monkeypatch):
    killed, folds_began, finished = [], threading.Event(), threading.Event()

    def run(*arguments, unwatched=validation.CrossValidation.run):
        folds_began.set()
        return unwatched(*arguments)

    monkeypatch.setattr(validation.CrossValidation, "run", run)

    def kill_a_worker_during_a_fold():
        while not killed and not finished.is_set():
            for worker in list(cluster.scheduler.workers.values()):
                if worker.processing and folds_began.is_set():
                    nanny = next(
                        n for n in cluster.workers.values() if n.worker_address == worker.address
                    )
                    os.kill(nanny.pid, signal.SIGKILL)
                    killed.append(worker.address)
                    break
            time.sleep(0.005)

    killer = threading.Thread(target=kill_a_worker_during_a_fold)
    killer.start()
    try:
        outcome = mine("--scheduler", cluster.scheduler_address)
    finally:
        finished.set()
        killer.join()
    assert killed
    assert outcome == in_one_process


def test_a_bad_number_of_jobs_is_refused(examples):
    with pytest.raises(ilpmine.InputError, match="jobs is 0"):
        ilpmine.mine(examples / "kitchen", jobs=0)
