"""Damaged input gives a result or a clear error, never a traceback."""

import os
import random
import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.io.signals.signal import read_signal
from ilpmine.io.study.draft import draft_settings
from ilpmine.io.tables.intervals import read_intervals
from tests.io.savers import WAYS, save
from tests.io.writers import SUBTASKS, circle, write

ROUNDS = int(os.environ.get("ILPMINE_DAMAGE_ROUNDS", "3"))
WORDS = [
    "",
    "NaN",
    "-1",
    "0",
    "1e9",
    "1e99",
    "1,5",
    "x",
    '"',
    "0:61",
    "31/31/2020",
    "é",
    "time",
    "*",
]


def damaged(data, rng):
    lines = data.splitlines(keepends=True) or [b""]
    row = rng.choice([0, len(lines) - 1, rng.randrange(len(lines))])
    at = rng.randrange(len(data) + 1)
    cells = list(re.finditer(rb"[\w.:-]+", lines[row]))
    if cells and rng.random() < 0.5:
        cell = rng.choice(cells)
        lines[row] = (
            lines[row][: cell.start()] + rng.choice(WORDS).encode() + lines[row][cell.end() :]
        )
        return b"".join(lines)
    return rng.choice(
        [
            data[:at],
            data[at:],
            data[:at] + rng.randbytes(3) + data[at + 3 :],
            b"".join(lines[:row] + lines[row + 1 :]),
            b"".join(lines[: row + 1] + lines[row:]),
            b"".join(lines[: rng.randrange(4)]),
            b"".join(lines[:1] + rng.sample(lines[1:], len(lines) - 1)),
            data.replace(rng.choice([b",", b".", b"\t", b"1"]), rng.choice([b"", b",", b";"])),
        ]
    )


def each_damage(paths, seed, rounds=ROUNDS):
    """Damage one of the files at a time, and put it back afterwards."""
    rng = random.Random(f"{seed} {rounds}")
    for _ in range(rounds):
        path = rng.choice(paths)
        whole = path.read_bytes()
        path.write_bytes(damaged(whole, rng))
        yield path
        path.write_bytes(whole)


@pytest.mark.parametrize("way", WAYS)
def test_damaged_studies(tmp_path, way):
    subtasks = pd.read_csv(write(tmp_path / "clean.csv", SUBTASKS))
    folder = save(way, tmp_path / "study", subtasks, dict.fromkeys(["P01", "P02"], circle(10)))
    for turn, _ in enumerate(
        each_damage(sorted(path for path in folder.rglob("*") if path.is_file()), way)
    ):
        with warnings.catch_warnings(action="error"):
            found = ilpmine.check(folder)
        assert found.to_json()["ok"] == (not found.problems)
        assert all(len(problem) < 1000 for problem in found.problems)
        if found.ok:
            segments = found.study.segments
            assert (segments["start"] < segments["end"]).all()
            assert set(segments["session"]) == set(found.study.traces)
            assert all((np.diff(trace.time) > 0).all() for trace in found.study.traces.values())
        if turn % 3 == 0:
            with suppress(InputError):
                assert "[traces]" in draft_settings(folder)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("time", ["{}.5", "0:00:{}", "2024-01-{} 10:00:00", "{}/01/2024 10:00"])
def test_damaged_signals_and_intervals(tmp_path, time):
    rows = [f"{time.format(n)},{time.format(n + 1)},{n}\n" for n in range(10, 25)]
    marks = write(tmp_path / "marks.csv", "start,end,label\n" + "".join(rows))
    signal = write(tmp_path / "signal.csv", "time,note,value\n" + "".join(rows))
    for _ in each_damage([marks, signal], time, 10 * ROUNDS):
        with suppress(InputError):
            found = read_signal(signal)
            assert len(found.time) == len(found.values)
            assert (np.diff(found.time) >= 0).all()
            assert found.time_label(found.time[-1]) != ""
        with suppress(InputError):
            table = read_intervals(marks, ["label"])
            assert (table["start"] <= table["end"]).all()
