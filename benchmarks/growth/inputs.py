"""What the commands are timed on. Each function writes one entry of a folder, at a size.

The seed and these options are used nowhere else, so that no default is tuned to them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

import ilpmine
from benchmarks.headset import headset_cohort
from benchmarks.inputs import write_film, write_problem
from benchmarks.workshop import Workshop
from ilpmine.api import attention, situations
from ilpmine.io.store.output import write_csv
from ilpmine.simulate.attention import simulate_marks
from ilpmine.simulate.changes import wrist_signal
from ilpmine.simulate.situations import simulate_routine, simulate_walks
from tests.io.savers import load_example, save

SEED = 8161
TRAINS = Path(__file__).parents[2] / "examples" / "trains" / "trains.b"
NOISY = {"hands": 2, "dimensions": 3, "rate_hz": 45, "sensor_noise_m": 0.004}


class Writer(Protocol):
    """Writes `path`, which bears the function's name."""

    __name__: str

    def __call__(self, path: Path, size: int, /) -> object: ...


@dataclass(frozen=True)
class Input:
    """A kind of input, and what its size counts."""

    name: str
    unit: str


KITCHEN = Input("noisy kitchen", "people")
WORKSHOP = Input("workshop", "people")
HEADSET = Input("headset", "people")
TRAIN_YARD = Input("trains", "trains")
WRIST = Input("wrist", "min")
ROOMS = Input("8 rooms", "days")
WALKS = Input("3 walks", "min")
ROUTINE = Input("routine", "days")
FILM = Input("video", "s")


def kitchen(path: Path, people: int) -> None:
    """Two hands in three dimensions, with 4 mm of noise and lost tracking."""
    ilpmine.simulate_study(path, people, SEED, labels="movement+tracking", **NOISY)


def unity(path: Path, people: int) -> None:
    """Unity's folders with two raters' ELAN files."""
    plain = path.with_name("before-unity")
    ilpmine.simulate_study(plain, people, SEED, **NOISY | {"hands": 1})
    save("uxf_with_elan", path, *load_example(plain))


def workshop(path: Path, people: int) -> None:
    """Two hands on an uneven clock, with objects and a log of touches."""
    Workshop(participants=people, seed=SEED).write(path)


def pilot(path: Path, _: int) -> None:
    """The rules of another 13 people in the workshop."""
    study = path.parents[1] / "pilot-study"
    if not study.exists():
        Workshop(seed=SEED + 1).write(study)
        ilpmine.mine(study, study / "result", folds=0)
    path.symlink_to(study / "result")


def result(path: Path, _: int) -> None:
    """Sessions and matches set a result's size; permutations and folds do not."""
    ilpmine.mine(path.with_name("workshop"), path, permutations=99, folds=0)


def headset(path: Path, people: int) -> None:
    """Patients and controls at an uneven 10 Hz, with heavy-tailed noise and drop-outs."""
    trials, traces, table = headset_cohort(people, "group+dropouts", SEED)
    (path / "traces").mkdir(parents=True)
    write_csv(trials, path / "subtasks.csv")
    write_csv(table, path / "participants.csv")
    for session, trace in traces.items():
        write_csv(trace, path / "traces" / f"{session}.csv")


def trains(path: Path, count: int) -> None:
    """Trains under rules other than the example's, with 2% of the labels wrong."""
    rng = np.random.default_rng(SEED)
    cars, is_positive = [], np.zeros(count, dtype=bool)
    for train in range(count):
        size = rng.integers(2, 8)
        cargo = rng.choice(["fuel", "grain", "timber", "ore", "steel"], size)
        top, tonnes = rng.choice(["open", "closed"], size), rng.integers(10, 100, size)
        cars += [
            f"car(c{train}_{k}, t{train}, {k + 1}, {cargo[k]}, {top[k]}, {tonnes[k]})."
            for k in range(size)
        ]
        heavy_ore = ((cargo == "ore") & (tonnes >= 63)).any()
        is_positive[train] = heavy_ore or ((cargo[:-1] == "steel") & (cargo[1:] == "grain")).any()
    path.mkdir()
    (path / "cars.pl").write_text("\n".join(cars) + "\n")
    limits = f":- set(noise, {count // 100}). :- set(minpos, {max(2, count // 50)})."
    labels = is_positive ^ (rng.random(count) < 0.02)
    write_problem(path / "trains", TRAINS.read_text() + limits, "escorted(t{})", labels)


def wrist(path: Path, minutes: int) -> None:
    """Two columns at 20 Hz, with changes of every kind."""
    parts = [wrist_signal(SEED + part)[0] for part in range(minutes // 2)]
    signal = pd.concat(parts, ignore_index=True)
    path.mkdir()
    write_csv(signal.assign(time=signal.index / 20), path / "signal.csv")


def rooms(path: Path, days: int) -> None:
    """Signals of 288 rows a day, with three viewers' marks."""
    simulate_marks(8, days, SEED).write(path)


def viewer(path: Path, days: int) -> None:
    """A model of two days' marks, and a new signal as long as all eight rooms."""
    simulate_marks(8, 2, SEED + 1).write(path)
    attention.train(path, "45min", out=path / "model")
    simulate_marks(1, 8 * days, SEED + 2).signals["room_01"].to_csv(path / "new.csv", index=False)


def walks(path: Path, minutes: int) -> None:
    """Nine columns at 5 Hz, with labels."""
    simulate_walks(3, minutes, stay_s=15, columns=9, seed=SEED).write(path)


def wearer(path: Path, _: int) -> None:
    """A model of the walks."""
    path.mkdir()
    situations.train(path.with_name("walks"), out=path / "model.json")


def routine(path: Path, days: int) -> None:
    """One person's log of activities."""
    path.mkdir()
    write_csv(simulate_routine(days, seed=SEED), path / "log.csv")


def film(path: Path, seconds: int) -> None:
    """H.264 with sound."""
    path.mkdir()
    write_film(path / "film.mp4", seconds)
