"""What `mine` and `apply` found. The files, the terminal and the page all draw on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, TypeVar

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.evidence.assessment import Assessment
from ilpmine.evidence.context import ErrorContext
from ilpmine.evidence.effects import Effect
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.model import RuleModel
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.records import Exclusion
from ilpmine.io.tables.timescale import Timescale
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.rules.patterns import Pattern

Verdict = Literal["supported", "associated", "exploratory", "untested"]


@dataclass(frozen=True)
class Rule:
    """A rule with its counts, all from Prolog's proof, and its evidence.

    After `apply`, the counts are those of the new sessions and the evidence is the training
    study's. `matched` counts segments, coded or not; `returns` counts validation folds.
    `signal` is the one on which to draw it. `expected` goes with the counts: it is what
    `true_positives` would be on average if movement played no part.
    """

    id: int
    clause: str
    sentence: str
    true_positives: int
    false_positives: int
    matched: int
    participants: int
    pattern: Pattern
    signal: str
    verdict: Verdict = "untested"
    p_search: float | None = None
    p_adjusted: float | None = None
    statistic: float | None = None
    statistic_search: float | None = None
    effect: Effect | None = None
    returns: int | None = None
    explained_by: list[str] = field(default_factory=list)
    expected: float | None = None


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


Numbered = TypeVar("Numbered", bound=_HasId)


def rule_with_id(rules: Sequence[Numbered], rule_id: int) -> Numbered:
    """The one of some rules that has this id."""
    for rule in rules:
        if rule.id == rule_id:
            return rule
    known = ", ".join(str(rule.id) for rule in rules)
    choice = f"Choose among {known}." if rules else "It has no rules."
    raise InputError(f"This result has no rule {rule_id}. {choice}")


@dataclass(frozen=True)
class RunSettings:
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
class StudyOverview:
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
    # Only where `warnings` name folders on the user's machine, as those of version 1 could.
    shareable_warnings: list[str] | None = None
    timescale: Timescale | None = None


@dataclass(frozen=True)
class SmoothingCheck:
    """One rule's counts and effect when the traces are smoothed over another window."""

    smoothing_s: float
    rule: int
    true_positives: int
    false_positives: int
    effect: Effect


@dataclass(frozen=True)
class Validation:
    """Pooled held-out performance of the model and its two rivals, on the same folds.

    The gains are differences in AUC. `recurrence` counts, for each reported rule, the folds that
    chose it again, among as many findings as are reported or for their model. `findings` is
    that of flagging whatever the first `n_findings` rules of each fold's own search match.
    """

    n_folds: int
    scheme: str
    model: Performance
    baseline: Performance
    forest: Performance
    gain_over_baseline: Estimate
    gain_over_forest: Estimate
    recurrence: list[int]
    findings: Performance | None = None
    n_findings: int = 0


@dataclass(eq=False, repr=False)
class Result:
    """Rules with their evidence, proved on a study's segments. Times in its tables are seconds.

    `segments` has every segment of the study: the input's columns, `duration`, the measures,
    `used` and `score`. `matches` has `rule`, `segment` (a row of `segments`), `signal`,
    `participant`, `session`, `subtask`, `start` and `end`, for the rules in `rules`.

    `subtask_rules` are about context alone. `model_rules` are those that `model` weights, in its
    order; one that is also in `rules` has the same id. `assessment`, `validation` and
    `typical_spread` are those of the study that was mined.
    """

    command: ClassVar[str]
    # Names the study behind the verdicts, wherever that is not the one behind the counts.
    evidence_from: ClassVar[str] = ""

    summary: str
    study: StudyOverview
    settings: RunSettings
    versions: dict[str, str]
    bins: FittedBins
    typical_spread: dict[str, float]
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    model: RuleModel
    assessment: Assessment
    validation: Validation | None
    segments: pd.DataFrame
    matches: pd.DataFrame
    background: dict[str, str]
    recordings: dict[str, Recording]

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
        return rule_with_id(self.rules, rule_id)

    def mined_recordings(self) -> dict[str, Recording]:
        """The recordings that chose the rules, as far as this result has them."""
        return {}

    def further_files(self) -> dict[str, str]:
        """Texts that belong in its folder, by name."""
        return {}

    def __repr__(self) -> str:
        return f"<ilpmine result: {self.summary}>"


@dataclass(eq=False, repr=False)
class Mined(Result):
    """Rules on the study that they were found in. `used` marks its examples."""

    command = "mine"

    context: ErrorContext
    smoothing_checks: list[SmoothingCheck]
    aleph_files: dict[str, str]

    def mined_recordings(self) -> dict[str, Recording]:
        return self.recordings

    def further_files(self) -> dict[str, str]:
        return self.aleph_files


@dataclass(eq=False, repr=False)
class Applied(Result):
    """Saved rules on new sessions. `performance` is the model's on those that are coded.

    In `segments`, `used` marks what was scored, and there are `flagged` and `unseen_subtask`.
    """

    command = "apply"
    evidence_from = "training"

    performance: Performance | None
