"""What has to wait for the traces: the events, the cuts, the pieces' labels and the scene."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ilpmine.core.prose import listed
from ilpmine.io.problems import Problems
from ilpmine.io.study.answers import with_answers
from ilpmine.io.study.checks import fit_segments
from ilpmine.io.study.cutting import between_events, cut_segments
from ilpmine.io.study.event_log import read_event_log
from ilpmine.io.study.outline import Outline
from ilpmine.io.study.raters import join_ratings
from ilpmine.io.study.records import Scene, Trace
from ilpmine.io.study.scene import read_scene
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.traces import SessionReading


class Settled(NamedTuple):
    """The final segments, or None if they cannot be made, and what goes with them in a `Study`."""

    segments: pd.DataFrame | None
    ratings: pd.DataFrame | None = None
    timed_errors: pd.DataFrame | None = None
    scene: Scene | None = None


def settle_segments(
    segments: pd.DataFrame | None,
    outline: Outline,
    readings: dict[str, SessionReading],
    settings: StudySettings,
    problems: Problems,
) -> Settled:
    """Cut the stated segments as the settings say, label them, and read the scene around them."""
    traces = {session: reading.trace for session, reading in readings.items() if reading.trace}
    events = timed_errors = scene = None
    restarted = [name for name, each in readings.items() if each.clock and each.clock.restarts]
    if restarted and (settings.events.files or (settings.subtasks.cut and outline.coded)):
        problems.add(
            f"The clock starts again within {listed(restarted)}, so the times of events and "
            "codings could mean several moments. Log with one running clock, or give each trial a "
            "file of its own."
        )
    if (
        segments is not None
        and traces
        and (settings.events.is_named or settings.subtasks.from_events)
    ):
        with problems.gather():
            events = read_event_log(
                outline.folder,
                outline.traces,
                segments,
                readings,
                settings,
                outline.coded,
                problems,
            )
    if segments is not None and settings.subtasks.is_automatic:
        stated, segments = segments, None
        with problems.gather():
            segments = _cut(stated, events, readings, traces, settings, problems)
    if segments is None:
        return Settled(None)
    if outline.coded:
        with problems.gather():
            segments, timed_errors = outline.coded.labelled(
                segments, outline.video_offsets, settings.subtasks.is_automatic, problems
            )
    rule, offsets = settings.codings.consensus, outline.video_offsets
    segments, reviewers = with_answers(segments, outline.answers, offsets, rule, problems)
    segments, ratings = join_ratings(segments, rule, problems, reviewers)
    if traces and (events is not None or settings.objects.file):
        with problems.gather():
            scene = read_scene(outline.folder, events, segments, traces, settings, problems)
    return Settled(segments, ratings, timed_errors, scene)


def _cut(
    segments: pd.DataFrame,
    events: pd.DataFrame | None,
    readings: dict[str, SessionReading],
    traces: dict[str, Trace],
    settings: StudySettings,
    problems: Problems,
) -> pd.DataFrame | None:
    if pair := settings.subtasks.from_events:
        if events is None:
            return None
        segments = between_events(segments, events, pair, problems)
        segments = segments.sort_values(["session", "start"], kind="stable", ignore_index=True)
    else:
        # A subtask on the wrong clock would only lose its pieces.
        stated = Problems()
        fit_segments(segments.assign(micro_error=np.nan), readings, settings, stated)
        problems.add(*stated.found)
    if settings.subtasks.cut:
        segments = cut_segments(segments, traces, settings, problems)
    return segments if len(segments) else None
