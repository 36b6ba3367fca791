"""From several raters' labels to one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ilpmine.core.prose import listed, quoted
from ilpmine.io.problems import Problems
from ilpmine.io.study.subtasks import WorkingColumn
from ilpmine.io.tables.own_names import with_names_freed

RULES = ("majority", "any", "all")


def consensus(ratings: pd.DataFrame, rule: str) -> pd.Series:
    """Return one label a row, from the raters who coded it.

    `rule` is `majority` (a tie gives no label), `any`, `all`, or the rater whose word counts.
    """
    if rule == "any":
        return ratings.max(axis=1)
    if rule == "all":
        return ratings.min(axis=1)
    if rule == "majority":
        share = ratings.mean(axis=1)
        return share.round().where(share != 0.5)
    return ratings[rule]


def join_ratings(
    segments: pd.DataFrame, rule: str, problems: Problems, reviewers: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return the segments with `micro_error` settled, and the ratings if there are several.

    `reviewers` saw flagged segments more than others, so they have no vote beside a full coding.
    """
    columns = [c for c in segments.columns if isinstance(c, WorkingColumn) and c.rater]
    ratings = segments[columns].set_axis([column.rater for column in columns], axis=1)
    segments = segments.drop(columns=columns)
    if rule not in RULES and rule not in ratings:
        problems.add(
            f"study.toml: [codings] consensus is {quoted(rule)}. "
            f"Use one of {listed([*RULES, *ratings.columns])}."
        )
        rule = RULES[0]
    disputed = np.zeros(len(segments), dtype=bool)
    if columns:
        if "micro_error" in segments:
            problems.warn("The raters' codings take the place of the column micro_error.")
            segments = with_names_freed(segments, ["micro_error"])
        votes = ratings.copy()
        if reviewers and rule in RULES:
            votes.loc[ratings.drop(columns=reviewers).notna().any(axis=1), reviewers] = np.nan
        segments["micro_error"] = consensus(votes, rule)
        disputed = ((votes.mean(axis=1) == 0.5) & (rule == "majority")).to_numpy()
    elif "micro_error" not in segments:
        segments["micro_error"] = np.nan
    uncoded = segments["micro_error"].isna().to_numpy() & ~disputed
    seconds = (segments["end"] - segments["start"]).fillna(0)
    for which, why in ((uncoded, "not coded"), (disputed, "the raters are evenly split")):
        problems.leave_out("segments", why, int(which.sum()), seconds[which].sum())
    if disputed.any():
        problems.warn(
            f"The raters are evenly split on {disputed.sum()} of the segments, which are left out. "
            'Settle them, or set consensus under [codings] to "any", "all" or a rater\'s name.'
        )
    return segments, ratings if len(columns) > 1 else None
