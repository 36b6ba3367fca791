"""Simulated walks through a building, and a simulated daily routine, with their truth."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.io.store.output import output_folder, write_tables

RATE_HZ = 5
FIRST_DAY = pd.Timestamp("2024-03-04")

# The office and the lab look and sound nearly alike; only the way there tells them apart.
DOORS = [
    ("office", "corridor"),
    ("corridor", "kitchen"),
    ("corridor", "stairs"),
    ("stairs", "courtyard"),
    ("courtyard", "lab"),
]
PLACES = ["office", "corridor", "kitchen", "stairs", "courtyard", "lab"]
_LEVELS = np.array(
    [
        # Three video columns, then three audio columns.
        [0.0, 1.0, 0.0, -2.0, -1.0, 0.0],
        [-2.0, -1.0, 1.0, 0.0, 0.0, -1.0],
        [1.0, -2.0, 2.0, 2.0, -1.0, 2.0],
        [-2.0, -1.0, 0.5, 2.5, 2.0, -2.0],
        [3.0, 2.0, -2.0, 0.5, 2.0, 1.5],
        [0.4, 1.3, 0.3, -1.7, -1.0, 0.3],
    ]
)
_BUSTLE = np.array([0.3, 1.2, 0.8, 2.0, 0.6, 0.3])
_WEARER_SPREAD = 0.3

# A situation, the hour at which it starts, and the share of days that have it.
_ROUTINE = [
    *[("kitchen", 7.5, 1.0), ("commute", 8.3, 1.0), ("office", 9.0, 1.0), ("kitchen", 10.5, 0.7)],
    *[("office", 10.9, 1.0), ("courtyard", 12.5, 0.9), ("office", 13.3, 1.0), ("lab", 15.0, 0.7)],
    *[("office", 16.2, 1.0), ("commute", 17.5, 1.0), ("kitchen", 18.3, 1.0), ("sleep", 22.8, 1.0)],
]


@dataclass(frozen=True, eq=False)
class SimulatedWalks:
    """Signals by name, the true interval of every visit, and the moves that the doors allow."""

    signals: dict[str, pd.DataFrame]
    labels: pd.DataFrame
    map: pd.DataFrame

    @property
    def few_labels(self) -> pd.DataFrame:
        """The first visit to each place."""
        return self.labels.groupby("label").head(1)

    def write(self, folder: Path) -> None:
        """Write `signals/`, `labels.csv`, `few_labels.csv` and `map.csv`."""
        with output_folder(folder, "set of simulated walks") as staging:
            write_tables(staging / "signals", **self.signals)
            write_tables(staging, labels=self.labels, few_labels=self.few_labels, map=self.map)


def simulate_walks(
    days: int = 4, minutes: float = 6, *, stay_s: float = 20, columns: int = 6, seed: int = 0
) -> SimulatedWalks:
    """One walk a day at 5 Hz, each by another person whose sensors sit a little differently."""
    rng = np.random.default_rng(seed)
    signals, labels = {}, []
    for day in range(days):
        name, n_rows = f"day{day + 1:02}", round(minutes * 60 * RATE_HZ)
        begins = FIRST_DAY + pd.Timedelta(days=day, hours=10, minutes=int(rng.integers(5)))
        time = begins + pd.to_timedelta(np.arange(n_rows + 1) * 1000 // RATE_HZ, unit="ms")
        places, edges = _walk(n_rows, stay_s * RATE_HZ, rng)
        values = _readings(np.repeat(places, np.diff(edges)), columns, rng)
        headers = [
            f"{'video' if c % 6 < 3 else 'audio'}_{c // 6 * 3 + c % 3 + 1}" for c in range(columns)
        ]
        signals[name] = pd.DataFrame(
            {"time": time[:-1], **dict(zip(headers, values.T.round(2), strict=True))}
        )
        visits = {
            "start": time[edges[:-1]],
            "end": time[edges[1:]],
            "label": np.array(PLACES)[places],
        }
        labels.append(pd.DataFrame({"signal": name, "participant": f"p{day + 1:02}", **visits}))
    moves = pd.DataFrame([*DOORS, *(door[::-1] for door in DOORS)], columns=["from", "to"])
    return SimulatedWalks(signals, pd.concat(labels, ignore_index=True), moves)


def _walk(n_rows: int, stay_rows: float, rng: np.random.Generator) -> tuple[list[int], list[int]]:
    """The places visited, drawn to the door least recently used, and the rows where visits meet."""
    places, edges = [int(rng.integers(len(PLACES)))], [0]
    while (stop := edges[-1] + round(stay_rows * rng.uniform(0.5, 1.5))) < n_rows - stay_rows / 2:
        here = PLACES[places[-1]]
        beyond = [PLACES.index(b if a == here else a) for a, b in DOORS if here in (a, b)]
        appeal = np.array([0.1 if place in places[-4:] else 1.0 for place in beyond])
        places.append(int(rng.choice(beyond, p=appeal / appeal.sum())))
        edges.append(stop)
    return places, [*edges, n_rows]


def _readings(place: np.ndarray, columns: int, rng: np.random.Generator) -> Floats:
    """Each place's level, bursts of activity that come and go, and slowly wandering noise."""
    from scipy.signal import lfilter

    kind = np.arange(columns) % 6
    busy = np.cumsum(rng.random(len(place)) < 0.3) % 2 - 0.5
    bursts = (busy * _BUSTLE[place])[:, None] * np.where(kind < 3, 0.4, 1.0)
    noise = lfilter([0.6], [1, -0.7], rng.normal(size=(len(place), columns)), axis=0)
    return _LEVELS[place][:, kind] + bursts + noise + rng.normal(0, _WEARER_SPREAD, columns)


def simulate_routine(days: int = 21, *, seed: int = 0) -> pd.DataFrame:
    """One person's log (`start`, `end`, `label`), in which what comes next depends on the hour."""
    rng = np.random.default_rng(seed)
    names, hours, shares = (np.tile(column, days) for column in zip(*_ROUTINE, strict=True))
    hours = (
        hours + 24 * (np.arange(len(hours)) // len(_ROUTINE)) + rng.uniform(-0.18, 0.18, len(hours))
    )
    kept = rng.random(len(hours)) < shares
    starts = FIRST_DAY + pd.to_timedelta(np.round(hours[kept] * 60), unit="min")
    return pd.DataFrame({"start": starts[:-1], "end": starts[1:], "label": names[kept][:-1]})
