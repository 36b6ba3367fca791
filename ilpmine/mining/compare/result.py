"""What `compare` found. The files, the terminal and the page all draw on it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.people.differences import Difference
from ilpmine.evidence.people.reliability import Reliability
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import StudyOverview, Verdict, rule_with_id
from ilpmine.rules.patterns import Pattern


@dataclass(frozen=True)
class ComparisonSettings:
    """The settings that a run really used.

    `groups` is empty for a number, and begins with the reference. `stated` names where the rules
    came from if they were not searched for, and `cut` says how sessions were cut, if they were.
    """

    recipe: Recipe
    outcome: str
    groups: list[str]
    adjust: list[str]
    ignore: list[str]
    stated: str | None
    cut: str | None
    min_segments: int
    min_participants: int
    max_rules: int
    permutations: int
    seed: int


@dataclass(frozen=True)
class Balance:
    """A possible explanation, and `p` for whether it goes with the outcome.

    `columns` are those of participants.csv through which it was allowed for, if it was. One that
    `coincides` with the outcome cannot be told apart from it.
    """

    name: str
    kind: Literal["column", "recording"]
    columns: list[str]
    p: float
    coincides: bool


@dataclass(frozen=True)
class Batch:
    """Sessions at about one sample rate, and their people: by group, or all in one count."""

    rate_hz: float
    participants: list[int]


@dataclass(frozen=True)
class Compared:
    """Something that each person has a value of, in `column` of participants.csv.

    `means` are by group, or of everyone. `effects` allow for covariates, `plain_effects` for none.
    """

    column: str
    means: list[float]
    effects: list[Difference]
    plain_effects: list[Difference]
    reliability: Reliability | None


@dataclass(frozen=True)
class ComparedScore(Compared):
    """One of the field's usual scores."""

    words: str
    unit: str


@dataclass(frozen=True)
class Excerpt:
    """A signal around one match, from `start_s` after its start, in a person of this `side`.

    A side is a group, or a half of a number's range. `corners` has the time and value of each
    point of the rule's chain.
    """

    side: str
    start_s: float
    length_s: float
    values: Floats
    corners: list[tuple[float, float]]


@dataclass(frozen=True)
class ComparedRule(Compared):
    """A rule with its counts, from Prolog's proof, and the evidence about its rate.

    `note` says why a stated rule could not be tested.
    """

    id: int
    clause: str
    sentence: str
    pattern: Pattern
    signal: str
    matched: int
    participants: int
    verdict: Verdict
    p_search: float | None
    p_adjusted: float | None
    statistic: float
    statistic_search: float
    explained_by: list[str]
    p_beyond_scores: float | None
    note: str | None = None


@dataclass(frozen=True)
class WeightedRule:
    """A rule of the model. Its weights, one for each output, multiply the root of its rate."""

    clause: str
    sentence: str
    weights: list[float]


@dataclass(frozen=True)
class PeopleValidation:
    """Pooled held-out performance, on the same folds, of the model and its rivals.

    `baseline` knows the covariates alone; `usual_scores` and `forest` know them too. With two
    groups `curves` has each one's ROC curve, as false and true positive rates.
    """

    n_folds: int
    scheme: str
    metric: Literal["auc", "correlation"]
    model: Estimate
    baseline: Estimate
    usual_scores: Estimate
    forest: Estimate
    gain_over_baseline: Estimate
    gain_over_usual_scores: Estimate
    gain_over_forest: Estimate
    curves: dict[str, tuple[Floats, Floats]]


@dataclass(frozen=True)
class ComparisonAssessment:
    """The tests as a whole. The null arrays hold each draw's largest statistic.

    `coincides_with` names the covariates from which the outcome cannot be told apart; with several
    groups, the others may still be `comparable`.
    """

    n_candidates: int
    null_search: Floats
    null_adjusted: Floats
    coincides_with: list[str]
    comparable: bool
    too_small_reason: str | None


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonRecord:
    """result.json. Any change to its fields, or to theirs, needs a migration."""

    summary: str
    participants: int
    rules: list[ComparedRule]
    scores: list[ComparedScore]
    validation: PeopleValidation | None
    model_rules: list[WeightedRule]
    covariates: list[Balance]
    batches: list[Batch]
    assessment: ComparisonAssessment
    settings: ComparisonSettings
    study: StudyOverview
    bins: FittedBins
    versions: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ComparisonRecord):
    """Rules and scores that go with an outcome, and the tables behind them.

    `columns` (their own) and `people` (what was measured) have one row for each person compared,
    and `sessions` one for each of their sessions.
    `matches` is as in a mining result, and `excerpts` holds a few of each rule's by its id.
    """

    columns: pd.DataFrame
    people: pd.DataFrame
    sessions: pd.DataFrame
    matches: pd.DataFrame
    excerpts: dict[int, list[Excerpt]]

    def rule(self, rule_id: int) -> ComparedRule:
        """The rule that has this id."""
        return rule_with_id(self.rules, rule_id)

    def __repr__(self) -> str:
        return f"<ilpmine comparison: {self.summary}>"
