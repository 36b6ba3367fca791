"""What a forest sees of a window: the paper's nine statistics, and the window's context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ilpmine.attention.cues import DESCRIPTIONS, find_cues
from ilpmine.attention.grid import WindowGrid, composite
from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.signals.signal import Signal

Preset = Literal["context", "paper"]
Features = NDArray[np.float32]

PAPER_STATISTICS = {
    "count": "sample size",
    "max": "maximum",
    "min": "minimum",
    "mean": "mean",
    "var": "variance",
    "std": "standard deviation",
    "median": "median",
    "q1": "lower quartile",
    "q3": "upper quartile",
}
_OUTLIERS = ("high", "low", "spread", "extreme", "lone", "unprecedented", "knn", "rare", "new")
_LOCAL_CHANGES = ("bend_short", "step_long", "sharp_long", "bend_long")
_CHANGES = (*_LOCAL_CHANGES, "main_step", "main_bend")
_FAMILIES = {
    "near an outlier": _OUTLIERS,
    "near a change": _CHANGES,
    "near anything unusual": (*_OUTLIERS, *_CHANGES, "vary_long", "sst"),
    "near a main change": ("main_step", "main_bend", "main_turn", "main_rough", "tested"),
}
# A frame is wider than what it is drawn around, by some windows or by some share of the plot.
_CUE_REACH = 3
_FAMILY_REACHES = (1, 2, 4, 8)
_FAMILY_REACH_SHARES = (0.01, 0.03)
_LONGEST_REACH = 16
# The layout of stored tables: each cue's forms, each family's, then the leads. Cue sets 1 and 2 had
# three families, no leads, and so many cues. Those of set 1 that remain were in these places.
_FORMS, _FAMILY_FORMS, _EARLIER_FAMILIES, _EARLIER_CUES = 3, 14, 3, {1: 22, 2: 17}
_FIRST_PLACES = (0, 1, 3, 6, 8, 9, 12, 14, 15, 16, 17, 18, 19, 20, 21)


@dataclass(frozen=True)
class FeatureSet:
    """A preset, and the columns that all training signals share (none if they differ).

    The paper's statistics are in a sensor's own units, so they are taken of each shared column.
    Without any, the paper's preset takes them of the composite, and the default leaves them out.
    """

    preset: Preset
    columns: tuple[str, ...]

    @classmethod
    def choose(cls, preset: str, signals: Iterable[Signal]) -> Self:
        """The features with which to learn from these signals."""
        if preset not in ("context", "paper"):
            raise InputError(f"There is no preset {quoted(preset)}. Choose context or paper.")
        layouts = {tuple(sorted(signal.columns)) for signal in signals}
        return cls("paper" if preset == "paper" else "context", min(layouts) * (len(layouts) == 1))

    def select(self, signal: Signal) -> Signal:
        """Reduce a new signal to the training columns, or say that it lacks them."""
        if self.columns and set(self.columns) <= set(signal.columns):
            return signal.only(self.columns)
        if self.columns:
            lack = (
                f"The model learned from the columns {listed(self.columns)}, but "
                f"{quoted(signal.name)} has {listed(signal.columns)}."
            )
            if self.preset == "paper":
                raise InputError(f"{lack} Rename them, or train without the paper's preset.")
            warn(f"{lack} Only its shape is used, and not its values in their unit.")
        return signal

    def compute(self, grid: WindowGrid) -> tuple[Features, list[str]]:
        """Return a row of features for each window, and what each feature is about."""
        named = list(self._statistics(grid))
        if self.preset == "context":
            named += _context(find_cues(grid), len(grid))
        return np.column_stack([values for _, values in named]), [name for name, _ in named]

    def _statistics(self, grid: WindowGrid) -> Iterator[tuple[str, Features]]:
        signal = grid.signal
        if self.columns:
            held = dict(zip(signal.columns, signal.values.T, strict=True))
            absent = np.full(len(signal.time), np.nan)
            values = np.column_stack([held.get(name, absent) for name in self.columns])
        elif self.preset == "paper":
            values = composite(signal.values)
        else:
            return
        for name, table in grid.windows.statistics(values, list(PAPER_STATISTICS)).items():
            yield from ((PAPER_STATISTICS[name], _single(column)) for column in table.T)


def from_earlier_cues(table: Features, cue_set: int) -> Features:
    """Bring a training table of an earlier set of cues to today's columns.

    Dropped cues go. New columns become constant, so that no tree asks about them, and so do
    the families of set 1, which were averages over dropped cues too.
    """
    last = table.shape[1] - _EARLIER_FAMILIES * _FAMILY_FORMS
    if (first := last - _FORMS * _EARLIER_CUES[cue_set]) < 2:
        raise ValueError("it has too few features")
    places = _FIRST_PLACES if cue_set == 1 else range(_EARLIER_CUES[cue_set])
    kept = [table[:, first + _FORMS * place :][:, :_FORMS] for place in places]
    cues = np.pad(np.hstack(kept), ((0, 0), (0, _FORMS * (len(DESCRIPTIONS) - len(kept)))))
    families = table[:, last:] if cue_set > 1 else table[:, :0]
    unknown = (_FAMILY_FORMS + 1) * len(_FAMILIES) + len(_LOCAL_CHANGES) - families.shape[1]
    return np.pad(np.hstack([table[:, :first], cues, families]), ((0, 0), (0, unknown)))


def _context(cues: dict[str, Floats], count: int) -> Iterator[tuple[str, Features]]:
    yield "length of the series", _single(np.full(count, count))
    yield "place in the series", _single((np.arange(count) + 0.5) / count)
    for name, cue in cues.items():
        for form in (cue, _share(cue), _rank(_spill(cue, _CUE_REACH))):
            yield DESCRIPTIONS[name], _single(form)
    leaders = {DESCRIPTIONS[name]: _share(cues[name]) for name in _LOCAL_CHANGES}
    reaches = [*_FAMILY_REACHES, *(share * count for share in _FAMILY_REACH_SHARES)]
    for family, members in _FAMILIES.items():
        excess = np.mean([_share(cues[name] - np.median(cues[name])) for name in members], axis=0)
        leaders[family] = salience = _share(np.maximum(excess, 0))
        for spilt in (salience, *(_spill(salience, reach) for reach in reaches)):
            yield family, _single(spilt)
            yield family, _single(_rank(spilt))
    for name, values in leaders.items():  # A change raises several windows, but lies in one.
        padded = np.pad(values, 1)
        yield name, _single(values - np.maximum(padded[2:], padded[:-2]))


def _single(values: np.ndarray) -> Features:
    return np.clip(values, -3e38, 3e38).astype(np.float32)


def _share(values: Floats) -> Floats:
    return values / (values.max() or 1.0)


def _rank(values: Floats) -> Floats:
    """The share of the series that is higher, with ties counting half."""
    _, tie, sizes = np.unique(-values.round(9), return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes / 2)[tie] / len(values)


def _spill(values: Floats, reach: float) -> Floats:
    """Let each value spread to its neighbours in a bell shape, and keep the largest."""
    block = int(np.ceil(reach / _LONGEST_REACH))
    if block > 1:  # Wide bells need no detail, which keeps the time linear.
        coarse = np.maximum.reduceat(values, np.arange(0, len(values), block))
        return np.repeat(_spill(coarse, reach / block), block)[: len(values)]
    spilt = values.copy()
    for lag in range(1, min(int(4 * reach) + 1, len(values))):
        faded = values * np.exp(-0.5 * (lag / reach) ** 2)
        np.maximum(spilt[lag:], faded[:-lag], out=spilt[lag:])
        np.maximum(spilt[:-lag], faded[lag:], out=spilt[:-lag])
    return spilt
