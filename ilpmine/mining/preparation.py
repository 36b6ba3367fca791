"""A study as signals and measures by segment. Nothing here is fitted or sees a label."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ilpmine.changes.batch import level_shifts
from ilpmine.core.parallel import run_parallel
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.study.reading import Study, Trace
from ilpmine.mining.measures import hand_measures, measure_columns, sensor_measures
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.rules.facts import example_names
from ilpmine.rules.signals import WindowedSignal

# A hand that was lost for longer has no measures in that segment.
MIN_MEASURED_SHARE = 0.5
CONTEXT_COLUMNS = ["participant", "session", "subtask", "start", "end", "task"]


@dataclass(frozen=True, eq=False)
class Prepared:
    """Row `i` of each field is segment `i` of the study, which Prolog knows as `names[i]`.

    A row of `change_points` is a segment, a signal, 1 for a rise, and the third in which it falls.
    `tracked` marks the segments that have enough tracking to be judged.
    """

    recipe: Recipe
    segments: pd.DataFrame
    names: list[str]
    signals: dict[str, WindowedSignal]
    measures: pd.DataFrame
    change_points: Ints
    tracked: Bools


class _Session(NamedTuple):
    recording: Recording
    signals: dict[str, WindowedSignal]
    measures: Floats


def prepare(
    study: Study, recipe: Recipe, jobs: int | None = None
) -> tuple[Prepared, dict[str, Recording]]:
    """Resample, smooth, cut and measure every session. Also return the resampled recordings."""
    segments = study.segments.filter(CONTEXT_COLUMNS).reset_index(drop=True)
    bounds = segments[["start", "end"]].to_numpy(float)
    rows = segments.groupby("session", sort=False).indices
    work = [
        (study.traces[name], bounds[rows[name]], recipe) for name in segments["session"].unique()
    ]
    sessions = run_parallel(_prepare_session, work, jobs, "Measuring sessions")
    signals = {
        name: WindowedSignal.join([each.signals[name] for each in sessions])
        for name in recipe.signals
    }
    prepared = Prepared(
        recipe,
        segments,
        example_names(len(segments)),
        signals,
        pd.DataFrame(
            np.vstack([s.measures for s in sessions]), columns=list(measure_columns(recipe))
        ),
        _change_points(list(signals.values()) if recipe.preset == "default" else []),
        (study.segments.get("left_out", pd.Series("", segments.index)) == "").to_numpy(),
    )
    recordings = (session.recording for session in sessions)
    return prepared, dict(zip(segments["session"].unique(), recordings, strict=True))


def _change_points(signals: list[WindowedSignal]) -> Ints:
    found = [np.empty((0, 4), dtype=np.int64)]
    for number, signal in enumerate(signals):
        shifts = level_shifts(signal.values, signal.windows)
        home = signal.windows[shifts.segment]
        third = 3 * (shifts.row - home.start) // home.lengths
        which = np.full(len(third), number)
        found.append(np.column_stack([shifts.segment, which, shifts.after > shifts.before, third]))
    return np.unique(np.vstack(found), axis=0)


def _prepare_session(work: tuple[Trace, Floats, Recipe]) -> _Session:
    trace, bounds, recipe = work
    recording = Recording.of(trace, recipe)
    expected_samples = (bounds[:, 1] - bounds[:, 0]) * recipe.rate_hz
    signals, measures = {}, []
    for name in recipe.signals:
        channel = recording.channel(name, recipe)
        windows = Windows.from_intervals(channel.time, bounds[:, 0], bounds[:, 1])
        signals[name] = WindowedSignal.cut(channel.values, channel.time, windows, recipe.rate_hz)
        if name in recipe.hands:
            table = hand_measures(channel, windows, recipe.rate_hz)
        else:
            table = sensor_measures(channel, windows)
        known_before = np.append(0, np.cumsum(~np.isnan(channel.values)))
        known = known_before[windows.stop] - known_before[windows.start]
        enough = known >= np.maximum(2, MIN_MEASURED_SHARE * expected_samples - 1e-3)
        table[~enough] = np.nan
        measures.append(table)
    return _Session(recording, signals, np.hstack(measures))
