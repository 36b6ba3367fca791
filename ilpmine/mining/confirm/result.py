"""What `confirm` found, and how it is stored. It holds no traces."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ilpmine.evidence.effects import Effect
from ilpmine.io.store.records import RecordKind
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Rule, StudyOverview
from ilpmine.mining.rule_set import Origin

CONFIRMATION = RecordKind("confirmation", "confirm the rules again")

Replication = Literal["replicated", "not_replicated", "inconclusive"]


@dataclass(frozen=True)
class ConfirmedRule:
    """A stated rule on the new cohort. `discovery` is the same rule where it was mined.

    `untested` says why a rule has no p-value and no effect.
    """

    id: int
    clause: str
    sentence: str
    verdict: Replication
    p_adjusted: float | None
    effect: Effect | None
    true_positives: int
    false_positives: int
    participants: int
    explained_by: list[str]
    untested: str | None
    discovery: Rule | None


@dataclass(frozen=True)
class ConfirmationSettings:
    """The settings that a run really used. `smallest_effect` is an odds ratio."""

    recipe: Recipe
    permutations: int
    seed: int
    error_type: str | None
    smallest_effect: float


@dataclass(frozen=True)
class Confirmation:
    """result.json. Any change to its fields, or to theirs, needs a migration in `CONFIRMATION`.

    `source` says whose rules they are. `origin` is the cohort in which they were mined; without
    one, `bins` were fitted to this study.
    """

    summary: str
    source: str
    segments: int
    errors: int
    participants: int
    rules: list[ConfirmedRule]
    allowed_for: list[str]
    origin: Origin | None
    study: StudyOverview
    settings: ConfirmationSettings
    bins: FittedBins
    versions: dict[str, str]

    def rule_table(self) -> pd.DataFrame:
        """rules.csv as a DataFrame. Columns that begin with `discovery_` are the first cohort's."""
        rows = []
        for rule in self.rules:
            own = {name: getattr(rule, name) for name in _PLAIN_COLUMNS}
            own |= _effect_columns(rule.effect) | {"explained_by": "; ".join(rule.explained_by)}
            if found := rule.discovery:
                earlier = {name: getattr(found, name) for name in _PLAIN_COLUMNS[3:-1]}
                earlier |= _effect_columns(found.effect)
                own |= {f"discovery_{name}": value for name, value in earlier.items()}
            rows.append(own)
        return pd.DataFrame(rows)


_PLAIN_COLUMNS = (
    *("id", "sentence", "clause", "verdict", "p_adjusted"),
    *("true_positives", "false_positives", "participants", "untested"),
)


def _effect_columns(effect: Effect | None) -> dict[str, float]:
    names = (
        *("errors_expected", "odds_ratio", "odds_ratio_low", "odds_ratio_high"),
        *("log_odds_ratio", "standard_error"),
    )
    if effect is None:
        return dict.fromkeys(names, np.nan)
    odds = effect.odds_ratio
    values = effect.expected, odds.value, odds.low, odds.high, np.log(odds.value)
    return dict(zip(names, (*values, effect.standard_error), strict=True))
