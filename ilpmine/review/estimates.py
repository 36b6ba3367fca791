"""What a review says of the flags in the sessions that it sampled, with exact 95% intervals.

The sample is random within each kind of segment, so the count of errors is hypergeometric however
errors cluster in people. An interval allows for every unsure or skipped answer going either way.
"""

from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from ilpmine.evidence.intervals import CONFIDENCE, Estimate
from ilpmine.io.study.review_table import ADDED, ERROR, FLAGGED, MATCHED, NO_ERROR, OTHER


@dataclass(frozen=True)
class AnswerCount:
    """The segments of one kind, and the answers about those that were drawn."""

    segments: int
    drawn: int
    errors: int
    no_errors: int
    undecided: int

    @property
    def seen(self) -> int:
        """How many the rater has come to."""
        return self.errors + self.no_errors + self.undecided

    def all_errors(self, miss: float) -> Estimate:
        """The errors among all `segments`, in an interval that fails with at most chance `miss`."""
        from scipy.stats import hypergeom

        if not self.seen:
            return Estimate(np.nan if self.segments else 0.0, 0, self.segments)
        possible, decided = np.arange(self.segments + 1), self.errors + self.no_errors
        counted = hypergeom(self.segments, possible, self.seen)
        low = possible[counted.sf(self.errors - 1) > miss / 2][0]
        high = possible[counted.cdf(self.errors + self.undecided) > miss / 2][-1]
        value = self.segments * self.errors / decided if decided else np.nan
        return Estimate(float(np.clip(value, low, high)), float(low), float(high))


@dataclass(frozen=True)
class ReviewEstimates:
    """`precision` is the share of flagged segments with an error, `missed` the number of other
    segments with one, and `sensitivity` the share of errors flagged. They are NaN until known.

    `added` errors were found outside the sample, so they play no part in these.
    """

    tallies: dict[str, AnswerCount]
    precision: Estimate
    missed: Estimate
    sensitivity: Estimate
    added: int
    not_blind: int


def estimate_review(rows: pd.DataFrame, sizes: dict[str, int]) -> ReviewEstimates:
    """Estimate from one rater's rows, given the number of segments of each kind."""
    drawn = rows[rows["drawn_as"] != ADDED]
    is_answered = drawn["answer"] != ""
    is_seen = drawn["moment"] <= drawn["moment"][is_answered].max()
    tallies = {}
    for kind in (FLAGGED, MATCHED, OTHER):
        is_own = drawn["drawn_as"] == kind
        answers = drawn["answer"][is_own & is_seen]
        yes, no = (int((answers == answer).sum()) for answer in (ERROR, NO_ERROR))
        tallies[kind] = AnswerCount(
            sizes.get(kind, 0), int(is_own.sum()), yes, no, len(answers) - yes - no
        )
    (found,) = _counts([tallies[FLAGGED]])
    hits, *rest = _counts(list(tallies.values()))
    lost = np.sum(rest, axis=0)
    with np.errstate(invalid="ignore"):
        precision, sensitivity = found / tallies[FLAGGED].segments, hits / (hits + lost[[0, 2, 1]])
    sensitivity[1:] = np.where(np.isnan(sensitivity[1:]), (0, 1), sensitivity[1:])
    return ReviewEstimates(
        tallies,
        Estimate(*precision.tolist()),
        Estimate(*_counts([tallies[MATCHED], tallies[OTHER]]).sum(axis=0).tolist()),
        Estimate(*sensitivity.tolist()),
        len(rows) - len(drawn),
        int((is_answered & (drawn["blind"] != "yes")).sum()),
    )


def _counts(tallies: list[AnswerCount]) -> np.ndarray:
    """A value, low and high for each tally, which hold together (Bonferroni)."""
    sampled = sum(tally.seen < tally.segments for tally in tallies)
    miss = (1 - CONFIDENCE) / max(sampled, 1)
    return np.array([astuple(tally.all_errors(miss)) for tally in tallies], dtype=float)
