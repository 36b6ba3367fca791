"""The chosen causes of a simulated cohort's labels, and their marks on its traces."""

import re

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.simulate.kitchen_causes import CAUSES, Cause, Circumstances
from ilpmine.simulate.kitchen_task import Chore

MOVEMENT = "movement"
FLOURISH_M, FLOURISH_HZ, FLOURISH_S = 0.05, 2.5, 0.8


def named_causes(labels: str) -> list[Cause]:
    """Return the causes other than movement in a text such as "fatigue+tracking"."""
    names = _names(labels)
    if unknown := [name for name in names if name not in (MOVEMENT, *CAUSES)]:
        raise ValueError(
            f"labels cannot come from {unknown[0]!r}. Choose from {MOVEMENT}, "
            f"{', '.join(CAUSES)}, or join several with +"
        )
    causes = [CAUSES[name] for name in names if name != MOVEMENT]
    if MOVEMENT in names and any(cause.needs_duration for cause in causes):
        raise ValueError("labels from movement already follow duration, if errors lengthen")
    return causes


def _names(labels: str) -> list[str]:
    return list(dict.fromkeys(re.split(r"\s*[+,]\s*", labels.strip())))


class Links:
    """What ties a cohort's labels to its traces, apart from the planted events."""

    def __init__(self, labels: str, plans: list[list[Chore]], sessions: int, seed: int) -> None:
        # A stream of its own, so that the same seed gives the same people under every cause.
        self._rng = np.random.default_rng([seed, 1])
        self.with_movement = MOVEMENT in _names(labels)
        session = np.repeat(np.arange(len(plans)), [len(plan) for plan in plans])
        subtask = np.unique([step.name for plan in plans for step in plan], return_inverse=True)[1]
        place = np.concatenate([np.linspace(0, 1, len(plan)) for plan in plans])
        self._at = Circumstances(session // sessions, session, subtask, place)
        self._parts = [cause.arrange(self._at, self._rng) for cause in named_causes(labels)]
        self.columns = self._at.columns
        self.keeps_places = bool((self._at.gain == 1).all())

    def log_odds(
        self, duration_s: Floats | None = None, rng: np.random.Generator | None = None
    ) -> Floats:
        """Draw each segment's log odds. Whatever has left no mark on the traces is drawn afresh."""
        duration = np.zeros(len(self._at.person))
        if duration_s is not None:
            duration = (np.log(duration_s) - np.log(duration_s).mean()) / np.log(duration_s).std()
        return sum((part(rng or self._rng, duration) for part in self._parts), 0 * duration)

    def recorded(
        self, session: int, trace: pd.DataFrame, spans: list[tuple[float, float]]
    ) -> pd.DataFrame:
        """Return a session's trace as the causes leave it. `spans` are its segments' times."""
        if not self._parts:
            return trace
        at, first = self._at, int(np.searchsorted(self._at.session, session))
        time, axes = trace["time"].to_numpy(), trace.columns[1:]
        position = trace[axes].to_numpy(copy=True)
        row = first + np.searchsorted([start for start, _ in spans[1:]], time, side="right")
        position[1:] += np.cumsum(np.diff(position, axis=0) * (at.gain[row[1:], None] - 1), axis=0)
        position += self._rng.normal(size=position.shape) * at.noise_m[row, None]
        for segment, (start, end) in enumerate(spans, first):
            if at.flourish[segment]:
                since = np.clip(time - self._moment(start, end, FLOURISH_S), 0, FLOURISH_S)
                position[:, 0] += FLOURISH_M * np.sin(2 * np.pi * FLOURISH_HZ * since)
            if lost_s := min(at.lost_s[segment], 0.3 * (end - start)):
                began = self._moment(start, end, lost_s)
                lost = slice(*np.searchsorted(time, [began, began + lost_s]))
                position[lost] = position[lost.start] if at.frozen[segment] else np.nan
        if at.one_handed[first]:
            position[:, axes.str.startswith("left_")] = np.nan
        table = pd.DataFrame({"time": time, **dict(zip(axes, position.round(4).T, strict=True))})
        return table[:: at.thinning[first]].reset_index(drop=True)

    def _moment(self, start: float, end: float, length_s: float) -> float:
        return float(self._rng.uniform(start, max(start, end - length_s)))
