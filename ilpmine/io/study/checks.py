"""Checking that the sessions are alike, and that the subtasks fit their traces."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.prose import quoted
from ilpmine.io import limits
from ilpmine.io.problems import Problems
from ilpmine.io.study.placing import SLACK_S
from ilpmine.io.study.records import SessionSummary
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import PLACE
from ilpmine.io.study.traces import SessionReading
from ilpmine.io.tables.headers import METRES_IN, length_ratio
from ilpmine.io.tables.zones import DAY_S

_OTHER_UNIT_RATIO = 300
_ODD_SCALE_RATIO = 5


def check_alike(
    readings: dict[str, SessionReading], settings: StudySettings, problems: Problems
) -> None:
    """All sessions must track the same points, in as many dimensions and in one length unit."""
    unit = next((r.length_unit for r in readings.values() if r.length_unit in METRES_IN), None)
    shapes, spreads, n_samples = {}, {}, 0.0
    for reading in readings.values():
        assert reading.trace and reading.summary
        positions, source = reading.trace.positions, reading.summary.source
        if (scale := length_ratio(reading.length_unit, unit)) != 1:
            scaled = {point: values * scale for point, values in positions.items()}
            reading.trace = replace(reading.trace, positions=scaled)
        shapes[source] = ", ".join(f"{k} in {v.shape[1]} axes" for k, v in positions.items())
        spreads[source] = max(map(_spread, reading.trace.positions.values()))
        if not spreads[source] and _is_frozen(np.hstack(list(positions.values()))):
            problems.warn(
                f"{source}: the position never changes, which is read as standing still. "
                "If the tracker was not running, remove the session."
            )
        n_samples += reading.summary.duration_s * (settings.signal.rate or reading.summary.rate_hz)
    usual = Counter(shapes.values()).most_common(1)
    problems.add_rows(
        f"{source}: this tracks {shape}, but most sessions track {usual[0][0]}. "
        "Give all the same columns, or name those they share under [traces] in study.toml."
        for source, shape in shapes.items()
        if shape != usual[0][0]
    )
    _check_scales({source: size for source, size in spreads.items() if size > 0}, problems)
    if n_samples > limits.MAX_STUDY_SAMPLES:
        problems.add(
            f"The sessions make {n_samples:,.0f} samples, past the limit of "
            f"{limits.MAX_STUDY_SAMPLES:,}. Set a lower rate under [signal] in study.toml."
        )


def _is_frozen(coordinates: np.ndarray) -> bool:
    ranges = np.fmax.reduce(coordinates) - np.fmin.reduce(coordinates)
    return bool(np.fmax.reduce(ranges) == 0)


def _spread(position: np.ndarray) -> float:
    sample = position[:: len(position) // 200 + 1]
    sample = np.sort(sample[~np.isnan(sample[:, 0])], axis=0)
    tail = len(sample) // 20
    return float((sample[-1 - tail] - sample[tail]).max()) if len(sample) else 0.0


def _check_scales(spreads: dict[str, float], problems: Problems) -> None:
    usual = sorted(spreads.values())[len(spreads) // 2] if spreads else 0.0
    for source, spread in spreads.items():
        ratio = max(spread / usual, usual / spread)
        text = (
            f"{source}: movements span {spread:.3g} here but {usual:.3g} in a typical session. "
            "If this file has another length unit, convert it, or state the unit in every file's "
            "headers, as in x_mm. If nothing was tracked, remove the session."
        )
        if ratio > _OTHER_UNIT_RATIO:
            problems.add(text)
        elif ratio > _ODD_SCALE_RATIO:
            problems.warn(text)


def fit_segments(
    segments: pd.DataFrame,
    readings: dict[str, SessionReading],
    settings: StudySettings,
    problems: Problems,
) -> None:
    """Refuse segments outside their trace, and unlabel those with too little tracking."""
    tracked, samples = np.ones(len(segments)), np.full(len(segments), np.nan)
    start, end = segments["start"].to_numpy(), segments["end"].to_numpy()
    outside: list[str] = []
    for session, rows in segments.groupby("session").indices.items():
        reading = readings.get(str(session))
        if reading and reading.trace and reading.summary:
            first, last = reading.trace.time[[0, -1]]
            beyond = (start[rows] < first - SLACK_S) | (end[rows] > last + SLACK_S)
            if beyond.any():
                outside += _outside(segments.iloc[rows], beyond, first, last, reading.summary)
            tracked[rows] = np.where(beyond, 1, reading.tracked(start[rows], end[rows]))
            samples[rows] = (end[rows] - start[rows]) * reading.summary.rate_hz
    problems.add_rows(outside)
    short = (samples > 0) & (samples < 2)
    if short.sum() > len(segments) / 2:
        problems.add(
            f"{segments[PLACE][short].iloc[0]}: this and most other subtasks are shorter than two "
            "samples, so their times have another unit. Set time_unit under [subtasks] in "
            'study.toml ("day" for Excel\'s day fractions).'
        )
        return
    _leave_out(segments, short, "shorter than two samples", problems)
    share = settings.signal.min_tracked
    untracked = ~short & (end > start) & ((tracked < share - 1e-9) | (tracked <= 0))
    _leave_out(segments, untracked, f"tracked for less than {share:.0%} of the time", problems)


def _outside(
    rows: pd.DataFrame, beyond: np.ndarray, first: float, last: float, summary: SessionSummary
) -> list[str]:
    many = beyond.sum() > 3
    remedy = "Correct the times, or remove the row."
    if beyond.mean() > 0.5 and first - SLACK_S <= rows["end"].max() / 1000 <= last + SLACK_S:
        remedy = 'If these are milliseconds, set time_unit = "ms" for them in study.toml.'
    elif first > 1e9 and (rows["start"] - first).abs().min() < DAY_S and beyond.all():
        remedy = "If they are on the clocks of different zones, set time_zone in study.toml."
    elif many:
        remedy = "Check that both use one clock and unit; codings from video need offsets."
    more = f" So do {beyond.sum() - 1} more of this session." if many else ""
    return [
        f"{row[PLACE]}: {quoted(row['subtask'])} ({row['start']:.10g} to {row['end']:.10g} s) "
        f"lies outside its trace, {summary.source} ({first:.10g} to {last:.10g} s).{more} {remedy}"
        for row in rows[beyond].iloc[: 1 if many else 3].to_dict("records")
    ]


def _leave_out(segments: pd.DataFrame, which: np.ndarray, why: str, problems: Problems) -> None:
    """Such a segment is no example, since no rule could fire in it, but it stays a neighbour."""
    if which.any():
        rows = segments[which]
        problems.leave_out("segments", why, len(rows), (rows["end"] - rows["start"]).sum())
        problems.warn(
            f"{rows[PLACE].iloc[0]}: this subtask is {why}, so it is not used as an example "
            f"({len(rows)} in all, {int(rows['micro_error'].sum())} of them with an error)."
        )
        segments.loc[which, "micro_error"] = np.nan
        segments.loc[which, "left_out"] = why
        segments["left_out"] = segments["left_out"].fillna("")
