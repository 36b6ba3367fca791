"""A few stretches of signal for each rule, so that a comparison need not keep whole traces."""

import numpy as np
import pandas as pd

from ilpmine.core.digits import decimals_for
from ilpmine.core.types import Floats
from ilpmine.mining.compare.cohort import ComparedCohort
from ilpmine.mining.compare.result import Excerpt
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.result import Rule
from ilpmine.rules.shapes import Corners

MOST_A_SIDE = 12
CONTEXT_S = 0.3
LONGEST_S = 30.0


def sides(outcome: pd.Series) -> np.ndarray:
    """Each person's group or, for a number, the half of the cohort that they are in."""
    if outcome.dtype.kind != "f":
        return outcome.to_numpy()
    is_higher = outcome.rank(pct=True) > 0.5 + 0.5 / len(outcome)
    return np.where(is_higher, f"higher {outcome.name}", f"lower {outcome.name}")


def rule_excerpts(
    cohort: ComparedCohort, rule: Rule, matches: pd.DataFrame, bins: FittedBins
) -> list[Excerpt]:
    """One match each of people spread evenly through every side, not picked for their looks."""
    own = matches[matches["rule"] == rule.id]
    place = own.groupby("participant").cumcount()
    own = own[place == own.groupby("participant")["rule"].transform("size") // 2]
    side = sides(cohort.question.people[cohort.question.outcome_name])
    found = []
    for name, rows in own.groupby(side[cohort.visits.person[own["segment"]]]):
        picks = np.unique((np.arange(MOST_A_SIDE) + 0.5) * len(rows) // MOST_A_SIDE).astype(int)
        for match in rows.iloc[picks].itertuples():
            recording = cohort.prepared.recordings[match.session]
            length_s = min(match.end - match.start, LONGEST_S)
            around = max(CONTEXT_S, length_s / 2) if rule.pattern.levels else CONTEXT_S
            ends = match.start - around, match.start + length_s + around
            first, stop = np.searchsorted(time := recording.time, ends)
            values = recording.channels[rule.signal].values[first:stop].astype(float)
            corners = _corners(cohort, rule, match.segment, (match.start, match.end), bins)
            start_s = round(float(time[min(first, len(time) - 1)] - match.start), 6)
            found.append(Excerpt(str(name), start_s, round(length_s, 6), _short(values), corners))
    return found


def _corners(
    cohort: ComparedCohort, rule: Rule, row: int, span: tuple[float, float], bins: FittedBins
) -> list[tuple[float, float]]:
    measured = cohort.prepared.measured
    tolerance, slack = bins.shapes[rule.signal].tolerance, 0.5 / measured.recipe.rate_hz
    corners = Corners.find(measured.signals[rule.signal], np.array([row]), tolerance)
    inside = (corners.time > span[0] - slack) & (corners.time < span[1] + slack)
    if inside.sum() != len(rule.pattern.levels):
        return []
    time = (corners.time[inside] - span[0]).round(6)
    return list(zip(time.tolist(), _short(corners.value[inside]).tolist(), strict=True))


def _short(values: Floats) -> Floats:
    """Five digits of the largest value are more than any figure shows."""
    return values.round(decimals_for(values, 5))
