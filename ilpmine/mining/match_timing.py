"""Whether a rule's matches fall on the coded errors' own times, or only in the right segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.mining.result import Result, Rule

# Raters' times are no more exact than this.
ON_TIME_S = 0.25
_SHIFTS = 40


@dataclass(frozen=True)
class MatchTiming:
    """Of the `errors` with a time in segments that a rule covers, a match falls on `on_time`.

    Chance is the same matches moved round their segment by every amount. The gaps are medians of
    the time between an error and the nearest match, and `match_s` is the median length of a match.
    """

    errors: int
    on_time: int
    by_chance: float
    gap_s: float
    chance_gap_s: float
    match_s: float


def match_timing(result: Result, rule: Rule) -> MatchTiming | None:
    """None unless codings have times in some error that the rule covers."""
    if not any(each.around.errors for each in result.recordings.values()):
        return None
    matches, gaps = result.matches[result.matches["rule"] == rule.id], []
    spans, segments = matches[["start", "end"]].to_numpy(float), result.segments
    is_error = (segments["used"] & (segments["micro_error"] == 1)).to_numpy()
    bounds, sessions = segments[["start", "end"]].to_numpy(float), segments["session"].to_numpy()
    for row, own in matches.groupby("segment").indices.items():
        start, end = bounds[row]  # type: ignore[index]
        for error in result.recordings[sessions[row]].around.errors * bool(is_error[row]):  # type: ignore[index]
            overlap = min(error.end, end) - max(error.start, start)
            is_point_inside = error.start == error.end and start <= error.start < end
            if is_point_inside or overlap > min(error.end - error.start, end - start) / 2:
                gaps.append(
                    _gaps(spans[own] - start, error.start - start, error.end - start, end - start)
                )
    if not gaps:
        return None
    found, is_on = np.array(gaps), np.array(gaps) <= ON_TIME_S
    return MatchTiming(
        errors=len(found),
        on_time=int(is_on[:, 0].sum()),
        by_chance=float(is_on.mean(axis=1).sum()),
        gap_s=float(np.median(found[:, 0])),
        chance_gap_s=float(np.median(found)),
        match_s=float(np.median(spans[:, 1] - spans[:, 0])),
    )


def timing_table(result: Result) -> pd.DataFrame:
    """One row for each rule that has a `MatchTiming`."""
    timings = {rule.id: match_timing(result, rule) for rule in result.rules}
    return pd.DataFrame([{"rule": k} | vars(each) for k, each in timings.items() if each])


def _gaps(matches: Floats, start: float, end: float, length: float) -> Floats:
    """The time to the nearest match under each shift, the first being none. Times are from 0."""
    shifted = matches[:, :, None] + length * np.arange(_SHIFTS) / _SHIFTS
    first, last = np.concatenate([shifted, shifted - length]).transpose(1, 0, 2)
    gap = np.maximum(np.maximum(first, 0) - end, start - np.minimum(last, length)).clip(0)
    return np.where((last > 0) & (first < length), gap, length).min(axis=0)
