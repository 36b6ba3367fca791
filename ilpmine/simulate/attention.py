"""Simulated illuminance, and simulated viewers who mark it in two views.

Each day holds planted events. A bar graph of means shows lamps and shade but hides flicker, which
leaves the mean alone; a box plot shows all. The viewers also differ in what they care about.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.io.store.output import output_folder, write_tables

MINUTES_A_SAMPLE = 5
SAMPLES_A_DAY = 24 * 60 // MINUTES_A_SAMPLE
EVENT_SAMPLES = 12

CHANCE_OF_MARKING = {
    ("sim_a", "bar"): {"lamp": 0.95, "shade": 0.9, "flicker": 0.0},
    ("sim_a", "box"): {"lamp": 0.95, "shade": 0.9, "flicker": 0.95},
    ("sim_b", "bar"): {"lamp": 0.95, "shade": 0.0, "flicker": 0.0},
    ("sim_b", "box"): {"lamp": 0.95, "shade": 0.0, "flicker": 0.95},
}
_EVENTS = ("lamp", "shade", "flicker")
_FIRST_DAY = pd.Timestamp("2024-04-01")


@dataclass(frozen=True)
class SimulatedMarks:
    """Signals by name, the simulated viewers' marks, and the planted events."""

    signals: dict[str, pd.DataFrame]
    marks: pd.DataFrame
    truth: pd.DataFrame

    def write(self, folder: Path) -> None:
        """Write signals/, marks.csv and truth.csv."""
        with output_folder(folder, "simulated marks") as staging:
            write_tables(staging / "signals", **self.signals)
            write_tables(staging, marks=self.marks, truth=self.truth)


def simulate_marks(
    rooms: int = 12, days: int = 2, seed: int = 0, *, at_random: bool = False
) -> SimulatedMarks:
    """Simulate one signal a room. With `at_random`, viewers agree on places that mean nothing."""
    rng = np.random.default_rng(seed)
    time = pd.date_range(
        _FIRST_DAY, periods=days * SAMPLES_A_DAY + 1, freq=f"{MINUTES_A_SAMPLE}min"
    )
    signals, marks, truth = {}, [], []
    for room in range(1, rooms + 1):
        name = f"room_{room:02d}"
        lux, events = _illuminance(days, rng)
        signals[name] = pd.DataFrame({"time": time[:-1], "illuminance": lux.round().astype(int)})
        truth += [(name, kind, time[row], time[row + EVENT_SAMPLES]) for kind, row in events]
        noticed = _place_events(days, rng) if at_random else events
        for (viewer, view), chance in CHANCE_OF_MARKING.items():
            frames = [
                _frame(time, row, rng) for kind, row in noticed if rng.random() < chance[kind]
            ]
            marks += [(name, viewer, view, *frame) for frame in frames or [(pd.NaT, pd.NaT)]]
    return SimulatedMarks(
        signals,
        pd.DataFrame(marks, columns=["signal", "viewer", "view", "start", "end"]),
        pd.DataFrame(truth, columns=["signal", "event", "start", "end"]),
    )


def _place_events(days: int, rng: np.random.Generator) -> list[tuple[str, int]]:
    """One and a half events a day, each in a three-hour slot of its own."""
    slot = 3 * EVENT_SAMPLES
    slots = rng.choice(days * SAMPLES_A_DAY // slot, (3 * days + 1) // 2, replace=False)
    rows = np.sort(slots) * slot + rng.integers(4, slot - EVENT_SAMPLES - 4, len(slots))
    return list(zip(rng.permutation(np.resize(_EVENTS, len(rows))).tolist(), rows, strict=True))


def _illuminance(days: int, rng: np.random.Generator) -> tuple[np.ndarray, list[tuple[str, int]]]:
    phase = 2 * np.pi * np.arange(days * SAMPLES_A_DAY) / SAMPLES_A_DAY
    daylight = rng.uniform(200, 400) * np.maximum(-np.cos(phase), 0) ** 1.5
    clouds = np.convolve(rng.normal(0, 0.04, len(phase)), np.hanning(25), "same")
    lux = rng.uniform(250, 350) + daylight * (1 + clouds) + rng.normal(0, 8, len(phase))
    events = _place_events(days, rng)
    for kind, row in events:
        size = rng.uniform(130, 220)
        shape = {"lamp": 1.0, "shade": -1.0, "flicker": np.resize([0.6, -0.6], EVENT_SAMPLES)}
        lux[row : row + EVENT_SAMPLES] += size * np.asarray(shape[kind])
    return lux, events


def _frame(time: pd.DatetimeIndex, row: int, rng: np.random.Generator) -> tuple[object, object]:
    before, after = rng.integers(1, 5, 2)
    return time[row - before], time[row + EVENT_SAMPLES + after]
