"""A hand's path among the objects, the log on a timeline, and how well a rule is timed."""

from typing import Any

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.mining.match_timing import ON_TIME_S, match_timing
from ilpmine.mining.recordings import Recording, Thing
from ilpmine.mining.result import Result, Rule
from ilpmine.report.kit.chart import Chart, Dots, Line, Mark, Note, Row
from ilpmine.report.kit.style import GREEN, GREY, INK, MUTED, SKY, VERMILION

MOST_PATH_POINTS = 120
MOST_EVENT_ROWS = 16

_CIRCLE = np.array([np.cos(angles := np.linspace(0, 2 * np.pi, 17)), np.sin(angles)])


def path_chart(result: Result, segment: Any, matches: Floats, paint: str) -> list[Chart]:
    """A segment's paths with its `matches` (rows of start and end) picked out, among objects."""
    recording, recipe = result.recordings[segment.session], result.settings.recipe
    if not (things := recording.around.objects):
        return []
    own = np.flatnonzero(result.segments["session"].to_numpy() == segment.session)
    needed = recording.around.needs[int(np.searchsorted(own, segment.Index))]
    axes, rows = (
        _plane(things, recipe.dimensions),
        recording.rows_between(segment.start, segment.end),
    )
    step = (rows.stop - rows.start) // MOST_PATH_POINTS + 1
    time = recording.time[rows][::step, None]
    is_matched = ((time >= matches[:, 0]) & (time <= matches[:, 1])).any(axis=1)
    paths = [recording.channels[hand].smoothed[rows][::step, axes] for hand in recipe.hands]
    marks = _object_marks(things, axes, needed, np.vstack(paths), np.tile(is_matched, len(paths)))
    gap = np.where(is_matched, 0, np.nan)
    for x, y in (path.T for path in paths):
        marks += [Line(x, y, 1.2, colour=MUTED), Dots(x[:1], y[:1], colour=INK)]
        if is_matched.any():
            marks.append(Line(x + gap, y + gap, 2.6, colour=paint))
    return [Chart("", marks, "", "xyz"[axes[1]], height_px=170)]


def _plane(things: list[Thing], dimensions: int) -> list[int]:
    """The two axes along which the objects are most spread, since any axis may be the height."""
    spread = np.ptp(np.nan_to_num([thing.place[:dimensions] for thing in things]), axis=0)
    return sorted(np.argsort(-spread, kind="stable")[:2].tolist())


def _object_marks(
    things: list[Thing], axes: list[int], needed: list[str], path: Floats, is_matched: np.ndarray
) -> list[Mark]:
    """Every object as a ring. Names would crowd, so only those that matter here have theirs."""
    places = np.nan_to_num([np.array(thing.place)[axes] for thing in things])
    radii = np.array([thing.radius for thing in things])
    is_needed = np.array([thing.name in needed for thing in things])
    apart = np.linalg.norm(places[:, None] - path[is_matched], axis=2)
    is_met = np.fmin.reduce(apart, axis=1, initial=np.inf) <= 2 * radii
    marks: list[Mark] = []
    for chosen, width, colour in ((~is_needed, 1.0, GREY), (is_needed, 2.0, GREEN)):
        rings = places[chosen, :, None] + radii[chosen, None, None] * _CIRCLE
        x, y = np.pad(rings, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).transpose(1, 0, 2)
        marks += [Line(x.ravel(), y.ravel(), width, colour=colour)] * bool(chosen.any())
    return marks + [
        Note(places[k, 0], places[k, 1] + radii[k], things[k].name, colour=INK)
        for k in np.flatnonzero(is_needed | is_met)
    ]


def event_rows(recording: Recording, shift: float) -> list[Mark]:
    """The coded errors' own times, and a row for each of the commonest objects or events."""
    rows: dict[str, list[tuple[float, float]]] = {}
    for event in recording.around.events:
        rows.setdefault(event.thing or event.name, []).append((event.start, event.end))
    kept = sorted(rows, key=lambda name: -len(rows[name]))[:MOST_EVENT_ROWS]
    marks: list[Mark] = [
        Row(name, *(np.array(spans) + shift).T, colour=SKY)
        for name, spans in rows.items()
        if name in kept
    ]
    if errors := [(error.start, error.end) for error in recording.around.errors]:
        marks.insert(0, Row("coded errors", *(np.array(errors) + shift).T, colour=VERMILION))
    return marks


def timing_facts(result: Result, rule: Rule) -> list[str]:
    """How often the rule's matches fall on the errors' own times, if the codings have any."""
    if (timing := match_timing(result, rule)) is None:
        return []
    return [
        f"A match (typically {timing.match_s:.1f} s long) falls within {ON_TIME_S:g} s of "
        f"{timing.on_time:,} of the {timing.errors:,} timed errors in its segments, against "
        f"{timing.by_chance:,.1f} if placed at random there. The median gap is "
        f"{timing.gap_s:.2f} s, against {timing.chance_gap_s:.2f} s."
    ]
