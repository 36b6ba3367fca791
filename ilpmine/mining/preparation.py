"""Prepare a study, once, for whatever is asked of it. Nothing here is fitted or sees a label."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ilpmine.core.parallel import run_parallel
from ilpmine.core.second_process import NO_SECOND_PROCESS, SecondProcess
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.columns import further_columns
from ilpmine.evidence.design import FEWEST_IN_A_SESSION, Design
from ilpmine.evidence.null import Null
from ilpmine.io.study.records import Study, Trace
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.measures import measure_segments
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording, with_lines
from ilpmine.mining.scene.surroundings import surroundings
from ilpmine.mining.tracking_quality import rate_and_noise, tracking_trouble
from ilpmine.mining.vocabulary import Vocabulary
from ilpmine.rules.facts import example_names
from ilpmine.rules.signals import WindowedSignal

# A hand that was lost for longer has no measures in that segment.
MIN_MEASURED_SHARE = 0.5
CONTEXT_COLUMNS = ["participant", "session", "subtask", "start", "end", "task"]

_Session = tuple[Trace, Floats, Recipe]


@dataclass(frozen=True, eq=False)
class PreparedStudy:
    """A study with its vocabulary and signals. `measured` is all that facts are made from."""

    study: Study
    vocabulary: Vocabulary
    measured: MeasuredSegments
    recordings: dict[str, Recording]
    tracking_done: Floats | None = None

    @cached_property
    def design(self) -> Design:
        """What the tests may allow for, for every segment, coded or not."""
        segments = self.study.segments
        columns, left_out = further_columns(segments, self.study.settings.evidence.adjust)
        return Design.from_segments(
            segments,
            tracking=self.tracking,
            recording=self._recording(),
            measures=self.measured.measures.to_numpy(),
            columns=columns,
            columns_left_out=left_out,
        )

    @cached_property
    def tracking(self) -> Floats:
        """How badly each segment was tracked: see `tracking_trouble`."""
        if self.tracking_done is not None:
            return self.tracking_done
        return _tracking(_sessions(self.study, self.measured.recipe))

    def _recording(self) -> Floats | None:
        """Each segment's sample rate and noise, where a session is too short to stand for them."""
        sessions = self.study.segments["session"]
        if not len(sessions) or sessions.value_counts().min() >= FEWEST_IN_A_SESSION:
            return None
        found = {name: rate_and_noise(self.study.traces[name]) for name in sessions.unique()}
        return np.array([found[name] for name in sessions])

    def null(self, rows: Ints, labels: Bools) -> Null:
        """The null under which rules are tested on the segments `rows`, which have these labels."""
        return Null.of(self.design.take(rows), labels)

    def drawn(self, bins: FittedBins) -> dict[str, Recording]:
        """The recordings as a result keeps them: with the lines and the scene that `bins` give."""
        sessions = self.measured.segments["session"]
        lined = with_lines(self.recordings, sessions, self.measured.signals, bins.shapes)
        around = surroundings(self.study, self.measured, bins)
        return {session: replace(lined[session], around=own) for session, own in around}


class _MeasuredSession(NamedTuple):
    recording: Recording
    signals: dict[str, WindowedSignal]
    measures: Floats


def prepare(
    study: Study,
    preset: str = "default",
    trust: bool = False,
    jobs: int | None = None,
    second: SecondProcess = NO_SECOND_PROCESS,
) -> PreparedStudy:
    """Prepare a study as its own settings and background say."""
    recipe = Recipe.for_study(study, preset)
    return prepare_with(study, recipe, Vocabulary.for_study(study, recipe, trust), jobs, second)


def prepare_with(
    study: Study,
    recipe: Recipe,
    vocabulary: Vocabulary,
    jobs: int | None = None,
    second: SecondProcess = NO_SECOND_PROCESS,
) -> PreparedStudy:
    """Resample, smooth, cut and measure every session, and let each family derive its own."""
    segments = study.segments.filter(CONTEXT_COLUMNS).reset_index(drop=True)
    names, work = segments["session"].unique(), _sessions(study, recipe)
    tracking = second.offer(partial(_tracking, work))
    sessions = run_parallel(_measure_session, work, jobs, "Measuring sessions")
    recordings = {name: each.recording for name, each in zip(names, sessions, strict=True)}
    measured = MeasuredSegments(
        recipe,
        segments,
        example_names(len(segments)),
        {s: WindowedSignal.join([each.signals[s] for each in sessions]) for s in recipe.signals},
        pd.DataFrame(
            np.vstack([each.measures for each in sessions]), columns=list(recipe.measure_columns)
        ),
        recordings,
    )
    derived = {f.file: f.derive(study, measured) for f in vocabulary.families if f.derive}
    return PreparedStudy(
        study, vocabulary, replace(measured, derived=derived), recordings, tracking()
    )


def _sessions(study: Study, recipe: Recipe) -> list[_Session]:
    bounds = study.segments[["start", "end"]].to_numpy(float)
    sessions = study.segments.groupby("session", sort=False).indices
    return [
        (study.traces[name], bounds[sessions[name]], recipe)
        for name in study.segments["session"].unique()
    ]


def _tracking(work: list[_Session]) -> Floats:
    return np.vstack([tracking_trouble(trace, bounds, r.missing_rows) for trace, bounds, r in work])


def _measure_session(work: _Session) -> _MeasuredSession:
    trace, bounds, recipe = work
    recording, columns = Recording.of(trace, recipe), recipe.measure_columns.values()
    time, rate_hz = recording.time, recipe.rate_hz
    windows = Windows.from_intervals(time, bounds[:, 0], bounds[:, 1])
    fewest = np.maximum(2, MIN_MEASURED_SHARE * (bounds[:, 1] - bounds[:, 0]) * rate_hz - 1e-3)
    tables = []
    other = recording.channels[recipe.hands[1]].smoothed if len(recipe.hands) > 1 else None
    for name, channel in recording.channels.items():
        measures = [column.measure for column in columns if column.signal == name]
        table = measure_segments(
            measures, channel.smoothed, channel.values, windows, rate_hz, other
        )
        table[windows.sums(~np.isnan(channel.values)) < fewest] = np.nan
        tables.append(table)
    kept = {name: channel.for_drawing() for name, channel in recording.channels.items()}
    signals = recording.cut(bounds)
    return _MeasuredSession(replace(recording, channels=kept), signals, np.hstack(tables))
