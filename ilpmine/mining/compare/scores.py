"""The field's usual scores, and any value of segments as a person's and a session's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ilpmine.core.prose import natural_key
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.design import codes
from ilpmine.evidence.people.reliability import (
    FEWEST_PEOPLE,
    Reliability,
    halves,
    retest_reliability,
    split_half_reliability,
)
from ilpmine.mining.measures import BRISK_QUANTILE
from ilpmine.mining.measures.measure import STILL_SHARE
from ilpmine.mining.preparation import PreparedStudy

# Between pieces that were cut, a longer wait is a break and no part of the task.
LONGEST_WAIT_S = 30.0


@dataclass(frozen=True, eq=False)
class UsualScore:
    """A value for each segment. A person's score is their mean, or their mean total a session."""

    column: str
    words: str
    unit: str
    values: Floats
    is_total: bool


def usual_scores(prepared: PreparedStudy, is_cut: bool) -> list[UsualScore]:
    """Those that the study has the data for, over all its segments."""
    segments = prepared.study.segments
    length_s = (segments["end"] - segments["start"]).to_numpy()
    wait_s = (segments.groupby("session")["start"].shift(-1) - segments["end"]).to_numpy()
    taken_s = length_s + np.where(is_cut & (wait_s <= LONGEST_WAIT_S), wait_s, 0)
    errors = segments["micro_error"].to_numpy(float)
    scores = [
        UsualScore("error_rate", "coded errors", "share", errors, False),
        UsualScore("completion_s", "completion time", "s", taken_s, True),
        UsualScore("moving_s", "time moving", "s", length_s * _moving_share(prepared), True),
    ]
    if (scene := prepared.study.scene) is not None:
        touches = _touches(segments, taken_s, scene.events[scene.events["kind"] == "touch"])
        scores.append(UsualScore("interactions", "object interactions", "count", touches, True))
    return [score for score in scores if np.isfinite(score.values).any()]


def _touches(segments: pd.DataFrame, taken_s: Floats, touches: pd.DataFrame) -> Floats:
    """How many touches begin in each segment, or in the wait that is counted with it."""
    counts = np.full(len(segments), 0.0 if len(touches) else np.nan)
    rows, start = segments.groupby("session").indices, segments["start"].to_numpy()
    for session, times in touches.groupby("session")["time"]:
        if (own := rows.get(session)) is not None:
            edges = np.searchsorted(np.sort(times), [start[own], start[own] + taken_s[own]])
            counts[own] = edges[1] - edges[0]
    return counts


def _moving_share(prepared: PreparedStudy) -> Floats:
    """The share of each segment's tracked time in which any hand moves."""
    segments, hands = prepared.measured.segments, prepared.measured.recipe.hands
    shares, bounds = np.full(len(segments), np.nan), segments[["start", "end"]].to_numpy(float)
    for session, rows in segments.groupby("session", sort=False).indices.items():
        recording = prepared.recordings[session]
        speed = np.fmax.reduce([recording.channels[hand].values for hand in hands])
        windows = Windows.from_intervals(recording.time, *bounds[rows].T)
        inside = speed[windows.rows()]
        if np.isfinite(inside).any():
            moves = speed > STILL_SHARE * np.nanquantile(inside, BRISK_QUANTILE)
            moving, known = windows.sums(moves), windows.sums(np.isfinite(speed))
            shares[rows] = np.where(known, moving / np.maximum(known, 1), np.nan)
            shares[rows[known == 0]] = moving.sum() / known.sum()
    return shares


@dataclass(frozen=True, eq=False)
class Visits:
    """Whose each segment of the study is, by number; -1 for those who are not compared.

    `are_comparable` is whether segments are units of the task, so that a total can be halved.
    """

    segments: pd.DataFrame
    person: Ints
    tracked: Bools
    are_comparable: bool

    @cached_property
    def rows(self) -> Ints:
        """The segments that rules are proved on."""
        return np.flatnonzero(self.tracked & (self.person >= 0))

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """By name, each session's `person` and its place among theirs, `visit`, from 0."""
        names = self.segments["session"].to_numpy()[self.rows]
        owner = dict(zip(names, self.person[self.rows], strict=True))
        order = sorted(owner, key=lambda name: (owner[name], natural_key(name)))
        table = pd.DataFrame({"person": [owner[name] for name in order]}, index=order)
        return table.assign(visit=table.groupby("person").cumcount())

    def by_session(self, values: Floats, is_total: bool = False) -> Floats:
        """Each session's mean or total of the values that are known."""
        grouped = pd.Series(values).groupby(self.segments["session"].to_numpy())
        summary = grouped.sum(min_count=1) if is_total else grouped.mean()
        return summary[self.sessions.index].to_numpy()

    def by_person(self, values: Floats, is_total: bool = False) -> Floats:
        """Each person's mean over segments, or their mean total a session."""
        if is_total:
            totals = pd.Series(self.by_session(values, True))
            return totals.groupby(self.sessions["person"].to_numpy()).mean().to_numpy()
        return pd.Series(values).groupby(self.person).mean().loc[0:].to_numpy()

    def reliability(self, values: Floats, is_total: bool = False) -> Reliability | None:
        """Between the sessions that all who came again have, or else between halves."""
        known = np.isfinite(values) & (self.person >= 0)
        sessions = self.sessions.assign(
            value=self.by_session(values, is_total), size=self.by_session(known.astype(float), True)
        )
        table = sessions.pivot(index="person", columns="visit", values="value")
        again = table[table.iloc[:, :2].count(axis=1) == 2].dropna(axis=1)
        if len(again) >= FEWEST_PEOPLE:
            used = sessions["person"].isin(again.index) & sessions["visit"].isin(again.columns)
            return retest_reliability(again.to_numpy(), float(sessions["size"][used].mean()))
        if not known.any() or (is_total and not self.are_comparable):
            return None
        person = self.person[known]
        half = halves(person, codes(self.segments["subtask"].to_numpy()[known]))
        split = pd.Series(values[known]).groupby([person, half]).mean().unstack()
        split = split.reindex(columns=[0, 1])
        return split_half_reliability(split.to_numpy(), len(person) / len(split))
