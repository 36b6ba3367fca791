"""Where a model expects its viewers to look in a new signal."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.attention.grid import WindowGrid
from ilpmine.attention.habits import Habit
from ilpmine.attention.model import AttentionModel, fit_model
from ilpmine.attention.table import LabelledWindows
from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import quoted
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.signals.marks import MarkedSignals, read_marked
from ilpmine.io.signals.marks_file import Place
from ilpmine.io.signals.signal import Signal
from ilpmine.io.store.records import plain_values

_UNLIKE_RATE = 5.0


@dataclass(frozen=True)
class Region:
    """Neighbouring suggested windows, on the signal's clock, and their highest score."""

    start: float
    end: float
    score: float

    @property
    def surroundings(self) -> tuple[float, float]:
        """The times to show when the region is enlarged: as much again on either side."""
        return 2 * self.start - self.end, 2 * self.end - self.start


@dataclass(frozen=True, eq=False)
class Suggestions:
    """A score for every window between `edges`, and the `regions` to look at, best first.

    A window with no values scores 0. `basis` says how far the model can be trusted.
    """

    signal: Signal
    edges: Floats
    scores: Floats
    threshold: float
    regions: list[Region]
    habits: list[Habit] | None
    basis: str

    @property
    def windows(self) -> pd.DataFrame:
        """One row a window: start, end and score. Times are numbers or date-times."""
        start, end = map(self.signal.scale.column, (self.edges[:-1], self.edges[1:]))
        return pd.DataFrame({"start": start, "end": end, "score": self.scores})

    def to_json(self) -> dict[str, Any]:
        """Everything but the signal's values, with date-times as text."""
        label = self.signal.time_label
        edges = self.signal.scale.labels(self.edges)
        return {
            "signal": self.signal.name,
            "threshold": self.threshold,
            "basis": self.basis,
            "habits": plain_values(self.habits),
            "regions": [
                {"start": label(each.start), "end": label(each.end), "score": each.score}
                for each in self.regions
            ],
            "windows": [
                {"start": start, "end": end, "score": score}
                for start, end, score in zip(edges, edges[1:], self.scores.tolist(), strict=False)
            ],
        }


def suggest_regions(model: AttentionModel, signal: Signal, threshold: float | None) -> Suggestions:
    """Score a signal's windows, and join those that reach the threshold into regions."""
    card = model.card
    threshold = card.threshold if threshold is None else threshold
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give a score above 0, up to 1.")
    grid = WindowGrid.cut(card.features.select(signal), card.window)
    _warn_of_other_rate(grid, card.samples_per_window)
    features, _ = card.features.compute(grid)
    if features.shape[1] != model.scorer.forest.features.shape[1]:
        raise InputError("The model's two files do not belong together. Train it again.")
    scores = np.zeros(grid.n_slots)
    if np.any(np.fmax.reduce(grid.signal.values) > np.fmin.reduce(grid.signal.values)):
        scores[grid.slots] = model.scorer.score(features, [len(grid)])
    else:
        warn(f"{quoted(signal.name)} never changes, so nothing in it is suggested.")
    # Rounding keeps 0.1 * 3 from being written as 0.30000000000000004.
    edges = np.round(signal.time[0] + grid.length * np.arange(grid.n_slots + 1), 9)
    runs = Windows.runs(scores >= threshold)
    peaks = runs.statistics(scores, ["max"])["max"]
    found = np.column_stack([edges[runs.start], edges[runs.stop], peaks])
    regions = [Region(*row) for row in found[np.argsort(-peaks, kind="stable")].tolist()]
    return Suggestions(signal, edges, scores, threshold, regions, card.habits, card.basis())


def suggest_from_others(folder: Path, place: Place, window: str) -> Suggestions:
    """Suggest regions of one signal from the same viewer's frames over the other signals."""
    marked = read_marked(folder, viewer=place.viewer)
    viewings = [each for each in marked.viewings if each.signal != place.signal.name]
    if not any(len(each.starts) for each in viewings):
        raise InputError("Draw frames over at least one other signal first, to learn from.")
    others = MarkedSignals(
        {each.signal: marked.signals[each.signal] for each in viewings}, viewings
    )
    table = LabelledWindows.cut(others, window)
    model = fit_model(table, window, "context", rules=False, seed=0, jobs=None)
    return suggest_regions(model, place.signal, None)


def _warn_of_other_rate(grid: WindowGrid, trained: float) -> None:
    samples = grid.length / grid.step
    if max(samples / trained, trained / samples) > _UNLIKE_RATE:
        warn(
            f"A window holds {samples:.3g} samples of {quoted(grid.signal.name)}, against "
            f"{trained:.3g} in training. Check that its times are in the same unit."
        )
