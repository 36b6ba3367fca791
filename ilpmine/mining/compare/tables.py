"""A comparison as the tables that researchers take to R, SPSS or a spreadsheet."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.mining.compare.result import Compared, Comparison
from ilpmine.mining.tables import firings, with_person_columns

_RULE_FIELDS = [
    *("id", "sentence", "clause", "matched", "participants"),
    *("verdict", "p_search", "p_adjusted", "p_beyond_scores"),
]
_FIGURES = [
    *("group", "mean", "reference_mean"),
    *("effect", "effect_low", "effect_high", "standard_error", "partial_correlation", "p_alone"),
    *("plain_effect", "reliability", "icc", "icc_low", "icc_high", "segments_needed"),
]


def rule_table(comparison: Comparison) -> pd.DataFrame:
    """One row for each rule and each group but the reference."""
    rows = [
        [*(getattr(rule, name) for name in _RULE_FIELDS), "; ".join(rule.explained_by), *figures]
        for rule in comparison.rules
        for figures in _figures(rule)
    ]
    # The p-value of a rule that a search chose would mislead.
    return _table(rows, [*_RULE_FIELDS, "explained_by"]).drop(columns="p_alone")


def score_table(comparison: Comparison) -> pd.DataFrame:
    """The same for the usual scores."""
    rows = [[score.column, *figures] for score in comparison.scores for figures in _figures(score)]
    return _table(rows, ["score"])


def _table(rows: list[list[Any]], first: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*first, *_FIGURES]).astype({"segments_needed": "Int64"})


def _figures(compared: Compared) -> list[list[Any]]:
    steady, means = compared.reliability, compared.means
    reliability: list[Any] = [None, np.nan, np.nan, np.nan, None]
    if steady is not None:
        reliability = [steady.method, *vars(steady.icc).values(), steady.segments_needed]
    return [
        [
            *(effect.group, mean, means[0] if effect.group else np.nan),
            *(*vars(effect.estimate).values(), effect.standard_error, effect.correlation, effect.p),
            *(plain.estimate.value, *reliability),
        ]
        for effect, plain, mean in zip(
            compared.effects, compared.plain_effects, means[1:] or means, strict=True
        )
    ]


def participant_table(comparison: Comparison) -> pd.DataFrame:
    """One row a person: their own columns, rates, scores and recordings."""
    return with_person_columns(comparison.people, comparison.columns.set_index("participant"))


def session_table(comparison: Comparison) -> pd.DataFrame:
    """The same for each session."""
    return with_person_columns(comparison.sessions, comparison.columns.set_index("participant"))


def match_table(comparison: Comparison) -> pd.DataFrame:
    """One row a firing, on the trace's clock."""
    return firings(comparison.matches, comparison.study, comparison.settings.recipe)
