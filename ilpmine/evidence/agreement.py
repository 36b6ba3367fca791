"""How well raters agree on which segments hold an error."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ilpmine.core.types import Floats
from ilpmine.evidence.intervals import FEWEST_EVENTS, Estimate, share_bootstrap
from ilpmine.io.store.records import plain_values

_TRIALS_AN_ERROR = 3


@dataclass(frozen=True)
class Agreement:
    """Agreement on the segments that at least two raters coded.

    Attributes:
        raters: Their names.
        segments: How many segments two or more of them coded.
        observed: The share of pairs of labels that agree.
        kappa: Cohen's for two raters and Conger's for more, with an interval over participants.
        pairs: Cohen's kappa of each pair of raters, on the segments that both coded.
        disputed: The positions of the segments on which the raters differ.
    """

    raters: list[str]
    segments: int
    observed: float
    kappa: Estimate
    pairs: dict[tuple[str, str], float]
    disputed: list[int]

    def to_json(self) -> dict[str, Any]:
        """Return the figures, with None for what the codings cannot tell."""
        return {
            "raters": self.raters,
            "segments": self.segments,
            "disagreements": len(self.disputed),
            "observed": plain_values(self.observed),
            "kappa": plain_values(self.kappa),
            "pairs": [
                {"raters": list(pair), "kappa": plain_values(k)} for pair, k in self.pairs.items()
            ],
        }


def rater_agreement(ratings: pd.DataFrame, participants: ArrayLike, seed: int = 0) -> Agreement:
    """Measure agreement beyond chance.

    Args:
        ratings: One row a segment and one column a rater: 1, 0, or NaN where not coded.
        participants: Each segment's participant. The interval resamples whole participants.
        seed: Seed of the resampling.
    """
    raters = [str(name) for name in ratings.columns]
    shared = np.flatnonzero(ratings.notna().sum(axis=1) >= 2)
    labels = ratings.to_numpy(dtype=np.float64)[shared]
    pairs = list(combinations(range(len(raters)), 2))
    counts = np.stack([_counts(labels[:, a], labels[:, b]) for a, b in pairs], axis=-1)
    totals = counts.sum(axis=0)
    groups = np.asarray(participants, dtype=str)[shared]
    return Agreement(
        raters=raters,
        segments=len(shared),
        observed=float(totals[1].sum() / totals[0].sum()) if len(shared) else np.nan,
        kappa=_kappa_with_interval(counts, groups, seed),
        pairs={(raters[a], raters[b]): _kappa(totals[:, [i]]) for i, (a, b) in enumerate(pairs)},
        disputed=shared[(labels == 1).any(axis=1) & (labels == 0).any(axis=1)].tolist(),
    )


def _kappa_with_interval(counts: Floats, groups: ArrayLike, seed: int) -> Estimate:
    """Kappa runs from -1 to 1, and is only as sure as the rarer of the two labels is common."""
    coded, _, first, second = counts.sum(axis=0).mean(axis=1)
    rarer = min(first + second, 2 * coded - first - second) / 2
    half = share_bootstrap(
        lambda times: (1 + _kappa(np.tensordot(times, counts, 1))) / 2,
        groups,
        _TRIALS_AN_ERROR * rarer if rarer >= FEWEST_EVENTS else 0,
        seed,
    )
    return Estimate(_kappa(counts.sum(axis=0)), 2 * half.low - 1, 2 * half.high - 1)


def _counts(first: Floats, second: Floats) -> Floats:
    """Return for each segment: coded by both, agreed on, and called an error by each."""
    both = ~np.isnan(first + second)
    return np.column_stack([both, first == second, both & (first == 1), both & (second == 1)]) * 1.0


def _kappa(totals: Floats) -> float:
    """Pool agreement and its chance level over the pairs of raters, which are the columns."""
    n, agreed, first, second = totals[:, totals[0] > 0]
    chance = ((first * second + (n - first) * (n - second)) / n).sum()
    room = n.sum() - chance
    return float((agreed.sum() - chance) / room) if room > 1e-9 else np.nan
