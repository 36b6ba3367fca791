"""A simulated assembly bench that shares no code with the kitchen, to try the scene on.

It is in millimetres and three dimensions, with two hands, an uneven clock in milliseconds, other
words in its log, and steps that end at the very moment of their last touch.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

PARTS = ["Base Plate", "Gear", "Axle", "Spring", "Lid", "Screw", "Driver", "Jig", "Tray"]
SPARES = ["Washer", "Pliers", "Glue"]
STEPS = [
    *((part, "Jig") for part in ("Base Plate", "Gear", "Axle", "Spring", "Lid", "Screw")),
    ("Driver", "Screw"),
    ("Jig", "Tray"),
]


@dataclass(frozen=True)
class Workshop:
    """What the study's files tell, and how its errors look.

    Attributes:
        visit: `touch` (logged), `stop` (at the object, unlogged), `short` or `swerve` (no stop).
        words: What the log calls taking, touching and letting go; empty for no log.
        shuffled: Whether each participant has a layout of their own.
    """

    visit: str = "touch"
    words: tuple[str, ...] = ("OnPickUp", "CollisionEnter", "OnDrop")
    places: bool = True
    radius: bool = True
    needs: bool = True
    shuffled: bool = False
    participants: int = 13
    rounds: int = 2
    seed: int = 0

    def write(self, folder: Path) -> pd.DataFrame:
        """Write the study, and return each wrong visit's session, start, end and segment."""
        rng, names = np.random.default_rng(self.seed), PARTS + SPARES
        grid = np.array([(x, y) for x in range(4) for y in range(3)]) * 190.0
        spots = np.c_[grid + rng.uniform(-30, 30, grid.shape), rng.uniform(800, 950, len(grid))]
        (folder / "traces").mkdir(parents=True)
        steps, log, visits, objects = [], [], [], []
        for number in range(self.participants):
            places = dict(
                zip(names, rng.permutation(spots) if self.shuffled else spots, strict=True)
            )
            person = _Worker(self, places, rng)
            for source, target in STEPS * self.rounds:
                person.step(source, target)
            name = f"W{number:03d}"
            person.trace().to_csv(folder / "traces" / f"{name}.csv", index=False)
            steps += [(name, *each) for each in person.steps]
            log += [(name, *each) for each in person.log]
            visits += [(name, *each) for each in person.visits]
            objects += [(name, thing, *place, 45) for thing, place in places.items()]
        self._write_tables(folder, steps, log, objects)
        return pd.DataFrame(visits, columns=["session", "start", "end"])

    def _write_tables(self, folder: Path, steps: list, log: list, objects: list) -> None:
        settings = 'simulated = true\nlength_unit = "mm"\n'
        columns = ["participant", "subtask", "start", "end", "micro_error", "objects"]
        table = pd.DataFrame(steps, columns=columns).round(3)
        table.iloc[:, : None if self.needs else -1].to_csv(folder / "subtasks.csv", index=False)
        if self.words:
            table = pd.DataFrame(log, columns=["Participant", "Time (ms)", "Action", "Item"])
            table.round().to_csv(folder / "app.csv", index=False, sep=";")
            settings += '[events]\nfiles = "app.csv"\n'
        if self.places:
            table = pd.DataFrame(objects, columns=["session", "object", "x", "y", "z", "radius"])
            table = table if self.shuffled else table.iloc[:, 1:].drop_duplicates()
            table.iloc[:, : None if self.radius else -1].to_csv(folder / "parts.csv", index=False)
            settings += '[objects]\nfile = "parts.csv"\n'
        (folder / "study.toml").write_text(settings)


class _Worker:
    """Each hand's path is a curve through timed knots."""

    def __init__(self, shop: Workshop, places: dict, rng: np.random.Generator) -> None:
        self.shop, self.places, self.rng = shop, places, rng
        self.homes = np.array([[100.0, -220, 900], [470, -220, 900]])
        self.knots = [[(0.0, home)] for home in self.homes]
        self.now, self.pace = 0.5, rng.lognormal(0, 0.2)
        self.steps, self.log, self.visits = [], [], []

    def step(self, source: str, target: str) -> None:
        start, hand = self.now, int(self.places[source][0] > 285)
        if not np.array_equal(self.knots[1 - hand][-1][1], self.homes[1 - hand]):
            self.knots[1 - hand] += [(start + 0.1, self.knots[1 - hand][-1][1])]
            self.knots[1 - hand] += [(start + 1.1, self.homes[1 - hand])]
        self.wait(hand, self.rng.uniform(0.2, 1.6))
        is_error = self.rng.random() < 0.2
        if is_error:
            self.stray(hand, source, target)
        self.go(hand, self.places[source])
        self.note(0, source)
        self.wait(hand, self.rng.uniform(0.1, 0.5))
        # Right segments may also go out of their way, so speed and length say little.
        if not is_error and self.rng.random() < 0.7:
            self.go(hand, (self.places[source] + self.places[target]) / 2 + [0, 0, 260])
        self.go(hand, self.places[target])
        self.note(1, target)
        self.note(2, source)
        self.steps.append(
            (f"{source} to {target}", start, self.now, int(is_error), f"{source};{target}")
        )

    def stray(self, hand: int, source: str, target: str) -> None:
        here, began = self.knots[hand][-1][1], self.now
        wrong = [
            name
            for name, place in self.places.items()
            if name not in (source, target) and np.linalg.norm(place - here) > 150
        ]
        if self.shop.visit == "swerve":  # An object that lies on the way takes no swerve.
            legs = [
                [self.places[name] - here, self.places[name] - self.places[source]]
                for name in wrong
            ]
            way = np.linalg.norm(legs, axis=2).sum(axis=1)
            wrong = (
                np.array(wrong)[way > 1.25 * np.linalg.norm(self.places[source] - here)].tolist()
                or wrong
            )
        place = self.places[name := self.rng.choice(wrong)]
        if self.shop.visit == "short":
            place = place + 65 * (here - place) / np.linalg.norm(here - place)
        self.go(hand, place)
        if self.shop.visit == "touch":
            self.note(1, name)
        if self.shop.visit != "swerve":
            self.wait(hand, 0.15)
        self.visits.append((max(began, self.now - 0.6), self.now + 0.1))

    def go(self, hand: int, place: np.ndarray) -> None:
        distance = np.linalg.norm(place - self.knots[hand][-1][1])
        self.now += self.pace * (0.45 + distance / 700) * self.rng.lognormal(0, 0.1)
        self.knots[hand].append((self.now, place + self.rng.normal(0, 12, 3)))

    def wait(self, hand: int, seconds: float) -> None:
        self.now += seconds
        self.knots[hand].append((self.now, self.knots[hand][-1][1]))

    def note(self, word: int, name: str) -> None:
        if self.shop.words:
            self.log.append((1000 * self.now, self.shop.words[word], name))

    def trace(self) -> pd.DataFrame:
        time = np.cumsum(self.rng.uniform(0.8, 1.2, int((self.now + 1) * 45))) / 45
        columns = {"time_ms": (1000 * time).round()}
        for side, knots in zip(("Left", "Right"), self.knots, strict=True):
            times, first = np.unique([at for at, _ in knots] + [time[-1] + 9], return_index=True)
            places = np.array([place for _, place in knots] + [knots[-1][1]])[first]
            path = PchipInterpolator(times, places)(time) + self.rng.normal(0, 1.5, (len(time), 3))
            columns |= {f"{side}Hand_{axis}": path[:, k].round(1) for k, axis in enumerate("xyz")}
        return pd.DataFrame(columns)
