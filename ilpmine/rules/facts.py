"""Signals' shapes as Prolog facts, and the background that declares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ilpmine.core.resources import resource_dir
from ilpmine.core.types import Floats, Ints
from ilpmine.logic.problem import Coded, Source
from ilpmine.rules.shapes import CHANGES, LEVELS, SPANS, Corners, ShapeBins
from ilpmine.rules.signals import WindowedSignal

Facts = dict[str, list[Any]]


def bundled_source(name: str) -> Source:
    """One of ilpmine's own files in background/."""
    text = (resource_dir("background") / name).read_text(encoding="utf-8")
    return Source(name, text, trusted=True)


def shape_sources(n_signals: int) -> list[Source]:
    """The modes and wording of `speed` and `diff_span`. The head's one argument is `+segment`."""
    shapes = "one_signal.pl" if n_signals == 1 else "several_signals.pl"
    return [bundled_source("wording.pl"), bundled_source(shapes)]


def example_names(n_windows: int) -> list[str]:
    """The atoms that stand for windows: s1, s2 and so on."""
    return [f"s{number}" for number in range(1, n_windows + 1)]


def columns(rows: Sequence[tuple[Any, ...]], arity: int) -> list[Any]:
    """A few facts given as rows, in the column form that a problem takes."""
    return [[row[position] for row in rows] for position in range(arity)]


def coded(texts: pd.Series) -> Coded:
    """A column of text as atoms."""
    codes, names = pd.factorize(texts)
    return Coded(codes, list(names))


class Moments(NamedTuple):
    """The columns of the fact `moment`, whose name in Prolog is its row here."""

    window: Ints
    signal: np.ndarray
    start: Floats
    end: Floats

    @classmethod
    def among(cls, facts: Facts) -> Self | None:
        """Those that a family of predicates has stated, if any has."""
        if "moment" not in facts:
            return None
        window, _, signal, start, end = facts["moment"]
        return cls(window.codes, np.array(signal.names, dtype=object)[signal.codes], start, end)


@dataclass(frozen=True, eq=False)
class ShapeTable:
    """Every signal's corners under fitted bins. A point's name in Prolog is its row here."""

    signals: list[str]
    signal: Ints
    window: Ints
    time: Floats
    value: Floats
    level: Ints
    arrival: Ints
    change: Ints
    span: Ints

    @classmethod
    def encode(
        cls, signals: Mapping[str, WindowedSignal], bins: Mapping[str, ShapeBins], rows: Ints
    ) -> Self:
        """Compress and bin the windows `rows` of each signal."""
        found = [
            (Corners.find(signal, rows, bins[name].tolerance), bins[name])
            for name, signal in signals.items()
        ]
        return cls(
            list(signals),
            np.repeat(np.arange(len(found)), [len(corners.window) for corners, _ in found]),
            np.concatenate([corners.window for corners, _ in found]),
            np.concatenate([corners.time for corners, _ in found]),
            np.concatenate([corners.value for corners, _ in found]),
            np.concatenate([fitted.levels(corners) for corners, fitted in found]),
            np.flatnonzero(np.concatenate([corners.joined for corners, _ in found])),
            np.concatenate([fitted.changes(corners) for corners, fitted in found]),
            np.concatenate([fitted.spans(corners) for corners, fitted in found]),
        )

    def facts(self, names: Sequence[str]) -> Facts:
        """`speed` and `diff_span`, with windows called by `names`."""
        points, to = np.arange(len(self.window)), self.arrival
        symbols = Coded(self.change, CHANGES), Coded(self.span, SPANS)
        return {
            "speed": [*self._owner(points, names), points, Coded(self.level, LEVELS)],
            "diff_span": [*self._owner(to, names), to - 1, to, *symbols],
        }

    def raw_facts(self, names: Sequence[str]) -> Facts:
        """`point`, which only a researcher's own predicates need."""
        points = np.arange(len(self.window))
        return {"point": [*self._owner(points, names), points, self.time.round(6), self.value]}

    def corner_facts(self, moments: Moments, names: Sequence[str]) -> Facts:
        """`corner`: for each moment, the nearest point of its signal in its window."""
        points = pd.DataFrame({"window": self.window, "signal": self.signal, "time": self.time})
        signal = pd.Index(self.signals).get_indexer(pd.Index(moments.signal))
        asked = pd.DataFrame({"window": moments.window, "signal": signal, "time": moments.start})
        left, right = (
            table.astype(points.dtypes).reset_index(names=name).sort_values("time", kind="stable")
            for table, name in ((asked, "moment"), (points, "point"))
        )
        found = pd.merge_asof(left, right, on="time", by=["window", "signal"], direction="nearest")
        window, *pair = found[["window", "moment", "point"]].dropna().to_numpy(np.int64).T
        return {"corner": [Coded(window, names), *pair]}

    def _owner(self, points: Ints, names: Sequence[str]) -> list[Coded]:
        window = Coded(self.window[points], names)
        several = len(self.signals) > 1
        return [window, Coded(self.signal[points], self.signals)] if several else [window]
