"""Simulated hand movement as a sum of minimum-jerk strokes, seen through a noisy sensor."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ilpmine.simulate.kitchen_task import PLACES, Chore

Vector = NDArray[np.float64]

TREMOR_HZ = 8.5
SPARE_TIME_S = (0.6, 0.9)
_PLACES = {name: np.array(place) for name, place in PLACES.items()}


@dataclass(frozen=True)
class Person:
    """What differs between participants. `slowness` multiplies every duration."""

    slowness: float
    aim_error_m: float
    sensor_noise_m: float
    tremor_m: float
    dart_m: float
    dart_s: float

    @classmethod
    def draw(
        cls, rng: np.random.Generator, sensor_noise_m: float, dart_m: float, dart_s: float
    ) -> "Person":
        """Draw a participant around the cohort's typical values."""
        typical = np.array([1.0, 0.007, sensor_noise_m, 0.0003, dart_m, dart_s])
        return cls(*(typical * rng.lognormal(0, [0.13, 0.25, 0.2, 0.4, 0.08, 0.04])).tolist())


class Hand:
    """The strokes of one hand, laid down along its own clock."""

    def __init__(self, person: Person, rng: np.random.Generator, side_m: float = 0.0) -> None:
        self.person, self.rng = person, rng
        self.home = _PLACES["rest"] + [side_m, 0, 0]
        self.position = self.home
        self.clock_s = 0.0
        self._strokes: list[tuple[float, ...]] = []

    def perform(self, step: Chore, event: str | None, pad: bool) -> tuple[float, float]:
        """Carry out a subtask, and return when its `event` began and ended.

        With `pad`, a subtask without a visible event spends as long as one takes in looking
        around, so that errors do not lengthen their segments.
        """
        self._hover(self._vary(0.4, 0.75))
        spare_s = self.rng.uniform(*SPARE_TIME_S)
        if pad and event in (None, "no_trace"):
            self._hover(spare_s, drift_m=0.03)
        event_leg = self.event_leg(step, event)
        for leg, place in enumerate(step.route):
            target, began_s = _PLACES[place], self.clock_s
            if leg == event_leg:
                self.stray(step, event, target, spare_s)
            event_end_s = self.clock_s
            self.reach(target)
            self.arrive(step, leg)
            if leg == event_leg:
                planted = began_s, event_end_s if event_end_s > began_s else self.clock_s
            self._hover(self._vary(0.22, 0.6))
        if step.finish != "release":
            self._work(step.finish)
        return planted

    def event_leg(self, step: Chore, event: str | None) -> int:
        """Choose the leg of the route before which the event happens."""
        return int(self.rng.integers(len(step.route)))

    def stray(self, step: Chore, event: str | None, target: Vector, spare_s: float) -> None:
        """Act out the event, if it shows."""
        if event == "correction":
            self._veer_and_return(target, spare_s)
        elif event == "hesitation":
            self._stall(target, spare_s)

    def arrive(self, step: Chore, leg: int) -> None:
        """Called at the end of each leg, for a hand that logs what it touches."""

    def reach(self, target: Vector) -> None:
        """Reach in a slight arc, homing in with a second stroke after a wide miss."""
        miss = self.rng.normal(0, self.person.aim_error_m, 3)
        shift = target + miss - self.position
        duration_s = self._vary(0.55 + 1.6 * math.hypot(*shift), 0.15)
        bow = self.rng.normal(0, 0.05) * np.array([-shift[1], shift[0], 0]) + [0, 0, 0.02]
        self._stroke(bow, 0.65 * duration_s)
        self._stroke(-bow, 0.65 * duration_s, delay_s=0.35 * duration_s)
        self._move(shift, duration_s)
        if math.hypot(*miss[:2]) > 0.012:
            self._stroke(-0.8 * miss, 0.35, delay_s=-0.15)
            self.clock_s += 0.2

    def _veer_and_return(self, target: Vector, duration_s: float) -> None:
        """Dart towards something else, then abruptly back."""
        heading = math.atan2(*(target - self.position)[1::-1])
        heading += self.rng.choice([-1, 1]) * self.rng.uniform(0.6, 1.6)
        dart = (
            self.person.dart_m
            * self.rng.uniform(0.85, 1.15)
            * np.array([math.cos(heading), math.sin(heading), 0])
        )
        stroke_s = self.person.dart_s / 2 * self.rng.uniform(0.9, 1.1)
        self._move(dart, stroke_s)
        self._move(-dart * self.rng.uniform(0.85, 1.0), stroke_s)
        self.clock_s += max(0.0, duration_s - 2 * stroke_s)

    def _stall(self, target: Vector, duration_s: float) -> None:
        """Set off, then hang in mid-air."""
        self._move(self.rng.uniform(0.3, 0.45) * (target - self.position), 0.5 * duration_s)
        self.clock_s += 0.75 * duration_s

    def _work(self, kind: str) -> None:
        """Spread from side to side, or stir in overlapping quarter turns."""
        stroke_s = self._vary(0.55, 0.12)
        size_m = self.rng.uniform(0.035, 0.06)
        for turn in range(4 if kind == "spread" else 2 * self.rng.integers(3, 5)):
            angle = turn * (math.pi if kind == "spread" else math.pi / 2)
            self._stroke(size_m * np.array([math.cos(angle), math.sin(angle), 0]), stroke_s)
            self.clock_s += stroke_s * (0.9 if kind == "spread" else 0.45)
        self.clock_s += stroke_s / 2

    def _hover(self, duration_s: float, drift_m: float = 0.004) -> None:
        self._move(self.rng.normal(0, drift_m * duration_s, 3), duration_s)

    def _vary(self, typical_s: float, spread: float) -> float:
        return typical_s * self.person.slowness * self.rng.lognormal(0, spread)

    def _move(self, shift: Vector, duration_s: float) -> None:
        self._stroke(shift, duration_s)
        self.clock_s += duration_s

    def _stroke(self, shift: Vector, duration_s: float, delay_s: float = 0.0) -> None:
        self._strokes.append((self.clock_s + delay_s, duration_s, *shift.tolist()))
        self.position = self.position + shift

    def record(self, n_rows: int, rate_hz: float, dimensions: int) -> list[Vector]:
        """Return each coordinate as the sensor logs it, to a tenth of a millimetre."""
        strokes = np.array(self._strokes).reshape(-1, 5)
        first = np.ceil(strokes[:, 0] * rate_hz).astype(int)
        lengths = np.ceil(strokes[:, 1] * rate_hz).astype(int) + 1
        owner = np.repeat(np.arange(len(strokes)), lengths)
        rows = np.arange(len(owner)) + (first + lengths - np.cumsum(lengths))[owner]
        phase, per_row = (rows / rate_hz - strokes[owner, 0]), 1 / (rate_hz * strokes[owner, 1])
        phase /= strokes[owner, 1]
        progress = _minimum_jerk(phase) - _minimum_jerk(phase - per_row)
        tremor_phase = 2 * np.pi * TREMOR_HZ / rate_hz * np.arange(n_rows)
        coordinates = []
        for axis in range(dimensions):
            steps = np.bincount(rows, progress * strokes[owner, 2 + axis], n_rows)[:n_rows]
            noise = self.rng.normal(0, self.person.sensor_noise_m, n_rows)
            tremor = self.person.tremor_m * np.sin(tremor_phase + axis)
            coordinates.append(np.round(self.home[axis] + np.cumsum(steps) + noise + tremor, 4) + 0)
        return coordinates


def _minimum_jerk(phase: Vector) -> Vector:
    """The share of a stroke's distance covered after this share of its time."""
    t = np.clip(phase, 0, 1)
    return t * t * t * (10 + t * (6 * t - 15))
