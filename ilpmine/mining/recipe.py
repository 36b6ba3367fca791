"""How traces become signals. A result keeps its recipe, so new sessions are treated alike."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, cast, get_args

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.resample import MissingRows, default_max_gap, typical_rate
from ilpmine.mining.measures import Measure, known_measures
from ilpmine.rules.patterns import Pattern

if TYPE_CHECKING:
    from ilpmine.io.study.records import Study

Preset = Literal["default", "paper"]

SMOOTHING_S: dict[str, float] = {"default": 0.15, "paper": 0.5}


def smoothing_of(study: "Study", preset: str) -> float:
    """The length of the moving average, in seconds."""
    stated = study.settings.signal.smoothing
    return SMOOTHING_S[preset] if stated is None else stated


class MeasureColumn(NamedTuple):
    """One measure of one signal, with its unit and how a sentence about it begins."""

    signal: str
    measure: Measure
    unit: str
    subject: str


@dataclass(frozen=True)
class Recipe:
    """`hands` name the tracked positions, which become speeds; `sensors` are used as they are."""

    preset: Preset
    rate_hz: float
    smoothing_s: float
    max_gap_s: float
    missing_rows: MissingRows
    hands: list[str]
    sensors: list[str]
    dimensions: int
    length_unit: str | None
    measures: list[str]
    logged_hz: float
    cut: Literal["movements"] | float | None = None

    @classmethod
    def for_study(cls, study: "Study", preset: str) -> Self:
        """Fill in whatever study.toml leaves open."""
        if preset not in get_args(Preset):
            raise InputError(f"There is no preset {preset!r}. Choose default or paper.")
        chosen, traces = study.settings.signal, list(study.traces.values())
        rates = [typical_rate(trace.time) for trace in traces]
        logged = float(np.quantile(rates, 0.5, method="higher"))
        rate = chosen.rate or logged
        return cls(
            preset=cast(Preset, preset),
            rate_hz=rate,
            smoothing_s=smoothing_of(study, preset),
            max_gap_s=default_max_gap(rate) if chosen.max_gap is None else chosen.max_gap,
            missing_rows=chosen.missing_rows,
            hands=list(traces[0].positions),
            sensors=list(traces[0].sensors),
            dimensions=max((xyz.shape[1] for xyz in traces[0].positions.values()), default=0),
            length_unit=study.settings.length_unit,
            measures=[
                name
                for name, each in known_measures().items()
                if preset == "default" or not each.is_relative
            ],
            logged_hz=logged,
            cut=study.settings.subtasks.cut,
        )

    @property
    def signals(self) -> list[str]:
        """Every signal that rules can be about."""
        return [*self.hands, *self.sensors]

    @property
    def measure_columns(self) -> dict[str, MeasureColumn]:
        """Each signal's measures by column. With several signals a name begins with the signal."""
        columns = {}
        for signal in self.signals:
            kind, alone = "hand" if signal in self.hands else "sensor", self.hands == [signal]
            owner = "the" if alone else f"the {signal} hand's" if kind == "hand" else f"{signal}'s"
            for measure in map(known_measures().__getitem__, self.measures):
                unit = measure.unit.format(self.length_unit or "units")
                if measure.of == "pair" and len(self.hands) == 2 and signal == self.hands[0]:
                    columns[measure.name] = MeasureColumn(
                        signal, measure, unit, f"the {measure.words}"
                    )
                elif measure.of == kind and measure.least_dimensions <= self.dimensions:
                    column = MeasureColumn(signal, measure, unit, f"{owner} {measure.words}")
                    columns[measure.name if alone else f"{signal}_{measure.name}"] = column
        return columns

    def signal_of(self, pattern: Pattern, constants: Collection[object]) -> str:
        """The signal that a rule is about, given its structure and the constants that it names."""
        measured = [self.measure_columns[each.measure].signal for each in pattern.thresholds]
        named = [signal for signal in self.signals if signal in constants]
        return pattern.signal or [*measured, *named, *self.signals][0]

    def signal_words(self, signal: str) -> str:
        """A signal as the subject of a sentence."""
        if signal in self.sensors:
            return signal
        return "speed" if len(self.hands) == 1 else f"the {signal} hand's speed"

    def signal_unit(self, signal: str) -> str:
        """The unit of a signal's values, or nothing where it is unknown."""
        return "" if signal in self.sensors else f"{self.length_unit or 'units'}/s"
