"""The segments to review: all that a result points at, and a known share of the rest, mixed.

No label is looked at. The order is random, so a review that stops early is a random sample too.
"""

import math

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.study.review_table import FLAGGED, MATCHED, OTHER
from ilpmine.mining.result import Result

USUAL_SHARE = 0.2
FEWEST_BY_DEFAULT = 30


def kinds_of(result: Result) -> pd.Series:
    """Each used segment is `FLAGGED`, or else `MATCHED` by a supported rule, or `OTHER`."""
    used, matches = result.used, result.matches
    supported = [rule.id for rule in result.rules if rule.verdict == "supported"]
    is_matched = used.index.isin(matches["segment"][matches["rule"].isin(supported)])
    is_flagged = used.get("flagged", used["score"] >= result.model.threshold)
    return pd.Series(np.select([is_flagged, is_matched], [FLAGGED, MATCHED], OTHER), used.index)


def draw_sample(kinds: pd.Series, share: float | None = None, seed: int = 0) -> pd.DataFrame:
    """Return `moment`, `drawn_as` and `drawn_from` for each drawn segment, in the order to show."""
    if share is not None and not 0 <= share <= 1:
        raise InputError(f"--unflagged is {share:g}. Give a share from 0 to 1, such as 0.2.")
    rng, others = np.random.default_rng(seed), kinds.index[kinds == OTHER]
    size = math.ceil(round((USUAL_SHARE if share is None else share) * len(others), 6))
    size = max(size, FEWEST_BY_DEFAULT) if share is None else size
    chosen = np.concatenate([kinds.index[kinds != OTHER], rng.permutation(others)[:size]])
    drawn = kinds[rng.permutation(chosen)]
    numbers, sizes = np.arange(1, len(drawn) + 1), drawn.map(kinds.value_counts())
    return pd.DataFrame({"moment": numbers, "drawn_as": drawn, "drawn_from": sizes})
