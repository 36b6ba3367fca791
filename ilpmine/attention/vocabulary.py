"""Windows as the facts that rules are made of: their shapes, and the change points in them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.attention.cues import CELLS
from ilpmine.attention.grid import Grid, composite
from ilpmine.changes.columns import standardized
from ilpmine.changes.detect import detect_changes
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.logic.problem import Source
from ilpmine.rules.facts import Facts, ShapeTable, bundled_source, columns, shape_sources
from ilpmine.rules.sentences import SignalWords, wording_facts
from ilpmine.rules.shapes import ShapeBins
from ilpmine.rules.signals import WindowedSignal

_MOST_COLUMNS = 3
_ALIKE_SPREAD_RATIO = 4.0
_CLOCK_UNITS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0}


@dataclass(frozen=True, eq=False)
class Description:
    """Every window of every series on one clock, and how to speak of each column."""

    signals: dict[str, WindowedSignal]
    words: dict[str, SignalWords]
    changes: list[tuple[int, str]]

    @classmethod
    def of(cls, grids: list[Grid], shared_columns: tuple[str, ...]) -> Self:
        """Describe the windows of these series, numbered through all of them.

        Columns are told apart if they are few and shared; if not, the composite stands in. Values
        keep their unit where all series share a sensor and a scale, and are else standardized.
        """
        names = shared_columns if len(shared_columns) <= _MOST_COLUMNS else ()
        per_window = max(2, min(grid.cells_per_window(CELLS) for grid in grids))
        cells = [grid.cells(per_window, _values(grid, names)) for grid in grids]
        narrow, wide = np.quantile([each.std(axis=0) for each in cells], [0.1, 0.9], axis=0)
        unit = "" if names and np.all(wide <= _ALIKE_SPREAD_RATIO * narrow) else "SD"
        cells = [standardized(each) for each in cells] if unit else cells
        series = [(each, _widened(len(each), per_window)) for each in cells]
        rate, origin = per_window / grids[0].length, np.zeros(1)
        signals = {
            name: WindowedSignal.join(
                [WindowedSignal.cut(each[:, index], origin, spans, rate) for each, spans in series]
            )
            for index, name in enumerate(names or ["signal"])
        }
        words = {name: SignalWords(_subject(name), unit, *_time_unit(grids[0])) for name in signals}
        return cls(signals, words, _changes(series))

    def sources(self) -> list[Source]:
        """The modes and the wording."""
        return [*shape_sources(len(self.signals)), bundled_source("attention.pl")]

    def facts(self, windows: Ints, names: list[str]) -> Facts:
        """Fit bins to these windows, and give their facts; `names` has an atom for every window."""
        bins = {name: ShapeBins.fit(signal, windows) for name, signal in self.signals.items()}
        changes = [(names[window], kind) for window, kind in self.changes]
        return (
            ShapeTable.encode(self.signals, bins, windows).facts(names)
            | wording_facts(bins, self.words)
            | {"series_changes": columns(changes, 2)}
        )


def _values(grid: Grid, names: tuple[str, ...]) -> Floats:
    signal = grid.signal
    if not names:
        return composite(signal.values)
    return signal.values[:, [signal.columns.index(name) for name in names]]


def _widened(n_cells: int, per_window: int) -> Windows:
    """Each window with half a window to either side, so that no shape is cut at an edge."""
    first, margin = np.arange(0, n_cells, per_window), per_window // 2
    return Windows(np.maximum(first - margin, 0), np.minimum(first + per_window + margin, n_cells))


def _changes(series: list[tuple[Floats, Windows]]) -> list[tuple[int, str]]:
    found, offset = set(), 0
    for cells, spans in series:
        for change in detect_changes(cells):
            first = int(np.searchsorted(spans.stop, change.index, side="right"))
            last = int(np.searchsorted(spans.start, change.index, side="right"))
            found |= {(offset + window, change.kind) for window in range(first, last)}
        offset += len(spans)
    return sorted(found)


def _subject(column: str) -> str:
    return f"the {column}" if len(column) > 1 else f"the {column} axis"


def _time_unit(grid: Grid) -> tuple[str, float]:
    """A unit in which to give spans, and its size on the signal's clock."""
    if not grid.has_unit:
        return "time units", 1.0
    sizes = {unit: seconds / grid.signal.time_unit_s for unit, seconds in _CLOCK_UNITS.items()}
    unit = next((unit for unit, size in sizes.items() if grid.length >= 2 * size), "s")
    return unit, sizes[unit]
