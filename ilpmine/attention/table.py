"""The training table: one row for each window of each viewing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ilpmine.attention.features import Features, FeatureSet
from ilpmine.attention.grid import WindowGrid
from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.progress import warn
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.marks import MarkedSignals, Viewing

_MOST_NARROW_FRAMES = 0.25


@dataclass(frozen=True, eq=False)
class LabelledWindows:
    """Windows are numbered through all `grids`; each row names one and says if it was marked.

    Viewers of one signal share its windows, so features are computed and held only once.
    """

    grids: list[WindowGrid]
    viewings: list[Viewing]
    viewing: Ints
    series: Ints
    window: Ints
    labels: Bools

    @classmethod
    def cut(cls, marked: MarkedSignals, window: str | float) -> Self:
        """Cut every signal into windows and label them, refusing labels that are all alike."""
        grids = [WindowGrid.cut(signal, window) for signal in marked.signals.values()]
        number = {name: index for index, name in enumerate(marked.signals)}
        series = np.array([number[each.signal] for each in marked.viewings])
        rows = Windows.packed([len(grid) for grid in grids])[series]
        viewing = np.repeat(np.arange(len(series)), rows.lengths)
        labels = [grids[number[v.signal]].labels(v.starts, v.ends) for v in marked.viewings]
        table = cls(
            grids, marked.viewings, viewing, series[viewing], rows.rows(), np.concatenate(labels)
        )
        table._check(window)
        return table

    @cached_property
    def spans(self) -> Windows:
        """Each signal's range of window numbers."""
        return Windows.packed([len(grid) for grid in self.grids])

    @cached_property
    def viewers(self) -> NDArray[np.str_]:
        """Each row's viewer."""
        return np.array([each.viewer for each in self.viewings])[self.viewing]

    @cached_property
    def views(self) -> NDArray[np.str_]:
        """Each row's view."""
        return np.array([each.view for each in self.viewings])[self.viewing]

    def feature_set(self, preset: str) -> FeatureSet:
        """The preset's features for these signals."""
        return FeatureSet.choose(preset, (grid.signal for grid in self.grids))

    def features(self, chosen: FeatureSet, jobs: int | None) -> tuple[Features, list[str]]:
        """Return a row of features for each window number, and what each feature is about."""
        found = run_parallel(chosen.compute, self.grids, jobs, "Describing windows")
        return np.concatenate([table for table, _ in found]), found[0][1]

    def frame_lengths(self, rows: Ints) -> Floats:
        """The length, in windows, of every frame in the viewings of these rows."""
        viewings, first = np.unique(self.viewing[rows], return_index=True)
        lengths = [
            (self.viewings[viewing].ends - self.viewings[viewing].starts) / self.grids[grid].length
            for viewing, grid in zip(viewings, self.series[rows[first]], strict=True)
        ]
        return np.concatenate([np.empty(0), *lengths])

    def _check(self, window: str | float) -> None:
        lengths = self.frame_lengths(np.arange(len(self.labels)))
        if not len(lengths):
            raise InputError("These marks hold no frame. Draw some with: ilpmine attention mark")
        remedy = f"Use a shorter window: the typical frame is {np.median(lengths):.2g} of this one."
        if not self.labels.any():
            raise InputError(f"No window of {window} is more than half marked. {remedy}")
        if self.labels.all():
            raise InputError(
                f"Every window of {window} is marked, so there is nothing to tell them from. "
                "Use a shorter window, or leave the dull parts unmarked."
            )
        if (narrow := np.mean(lengths <= 0.5)) > _MOST_NARROW_FRAMES:
            warn(
                f"{narrow:.0%} of the frames are too narrow to mark a window of {window}. {remedy}"
            )
