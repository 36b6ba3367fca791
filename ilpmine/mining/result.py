"""What `mine` and `apply` found. The files, the terminal and the page all draw on it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.windows import Windows
from ilpmine.evidence.assessment import Assessment
from ilpmine.evidence.context import ErrorContext
from ilpmine.evidence.effects import Effect
from ilpmine.evidence.model import RuleModel
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.reading import Exclusion
from ilpmine.mining.fitting import Coding
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Channel, Recording
from ilpmine.mining.validation import Validation
from ilpmine.rules.patterns import Pattern
from ilpmine.rules.shapes import Corners
from ilpmine.rules.signals import WindowedSignal


@dataclass(frozen=True)
class Rule:
    """A rule with its counts, all from Prolog's proof, and its evidence.

    After `apply`, the counts are those of the new sessions and the evidence is the training
    study's. `matched` counts segments, coded or not; `returns` counts validation folds.
    """

    id: int
    clause: str
    sentence: str
    true_positives: int
    false_positives: int
    matched: int
    participants: int
    pattern: Pattern
    verdict: str = "untested"
    p_search: float | None = None
    p_adjusted: float | None = None
    statistic: float | None = None
    statistic_search: float | None = None
    effect: Effect | None = None
    returns: int | None = None


@dataclass(frozen=True)
class Settings:
    """The settings that a run really used."""

    recipe: Recipe
    min_segments: int
    min_participants: int
    max_rules: int
    without: list[str]
    permutations: int
    folds: int
    seed: int
    error_type: str | None


@dataclass(frozen=True)
class StudyFacts:
    """The study as it was read. `video_offsets` give video time as trace time plus the offset."""

    name: str
    simulated: bool
    time_unit_s: float
    is_datetime: bool
    still_s: float
    lost_s: float
    left_out: list[Exclusion]
    warnings: list[str]
    video_offsets: dict[str, float]
    agreement: dict[str, Any] | None


@dataclass(frozen=True)
class SmoothingCheck:
    """One rule's counts and effect when the traces are smoothed over another window."""

    smoothing_s: float
    rule: int
    true_positives: int
    false_positives: int
    effect: Effect


@dataclass(eq=False, repr=False)
class Result:
    """Rules, their evidence, and the data behind them. Times in its tables are in seconds.

    `segments` has every segment of the study: the input's columns, `duration`, the measures,
    `used` (an example in `mine`; scored in `apply`), `score`, and after `apply` also `flagged`
    and `unseen_subtask`. `matches` has `rule`, `segment` (a row of `segments`), `signal`,
    `participant`, `session`, `subtask`, `start` and `end`, for the rules in `rules`.

    `subtask_rules` are about subtasks alone. `model_rules` are those that `model` weights, in
    its order; one that is also in `rules` has the same id. `assessment`, `validation` and
    `typical_spread` are the training study's. `performance` is the saved model's on the coded
    new sessions of `apply`.
    """

    command: str
    summary: str
    study: StudyFacts
    settings: Settings
    versions: dict[str, str]
    bins: Coding
    typical_spread: dict[str, float]
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    model: RuleModel
    assessment: Assessment
    validation: Validation | None
    context: ErrorContext | None
    performance: Performance | None
    smoothing_checks: list[SmoothingCheck]
    segments: pd.DataFrame
    matches: pd.DataFrame
    background: dict[str, str]
    aleph_files: dict[str, str] = field(default_factory=dict)
    recordings: dict[str, Recording] = field(default_factory=dict)

    @property
    def used(self) -> pd.DataFrame:
        """The segments that the counts refer to."""
        return self.segments[self.segments["used"]]

    @property
    def n_errors(self) -> int:
        """How many of the used segments are errors."""
        return int((self.used["micro_error"] == 1).sum())

    def rule(self, rule_id: int) -> Rule:
        """The rule of `rules` that has this id."""
        for rule in self.rules:
            if rule.id == rule_id:
                return rule
        choice = f"Choose from 1 to {len(self.rules)}." if self.rules else "It has no rules."
        raise InputError(f"This result lists no matches for a rule {rule_id}. {choice}")

    def channel(self, session: str, signal: str) -> Channel:
        """A session's raw and smoothed positions and its speed."""
        return self.recordings[session].channel(signal, self.settings.recipe)

    def corners(self, session: str, signal: str) -> Corners:
        """A session's piecewise-linear fit. Its `window` counts the session's segments."""
        channel, rows = self.channel(session, signal), self.segments["session"] == session
        start, end = self.segments.loc[rows, ["start", "end"]].to_numpy().T
        windows = Windows.from_intervals(channel.time, start, end)
        cut = WindowedSignal.cut(
            channel.values, channel.time, windows, self.settings.recipe.rate_hz
        )
        return Corners.find(cut, np.arange(len(windows)), self.bins.shapes[signal].tolerance)

    def __repr__(self) -> str:
        return f"<ilpmine result: {self.summary}>"
