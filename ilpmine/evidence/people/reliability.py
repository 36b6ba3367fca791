"""Whether a person's rate or score would come out the same again."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.intervals import CONFIDENCE, Estimate

USABLE = 0.7
FEWEST_PEOPLE = 5


@dataclass(frozen=True)
class Reliability:
    """The intraclass correlation of a value that rests on `segments` segments a person.

    Between sessions it is ICC(2,1): absolute agreement of single sessions. Split-half, it is
    ICC(3,k) of two halves. `segments_needed` would bring it to `USABLE`, by Spearman and Brown's
    formula; there is no such number when the interval reaches 0.
    """

    method: Literal["sessions", "split_half"]
    icc: Estimate
    participants: int
    segments: float
    segments_needed: int | None


def retest_reliability(table: Floats, segments: float) -> Reliability | None:
    """Compare the sessions in (people, sessions), with McGraw and Wong's interval."""
    if (squares := _mean_squares(table)) is None:
        return None
    n, people, sessions, error = squares
    k = table.shape[1]
    icc = (people - error) / (people + (k - 1) * error + k * (sessions - error) / n)
    a, b = k * icc * sessions, (n * (1 + (k - 1) * icc) - k * icc) * error
    free = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
    high, low, rest = _f(n - 1, free), _f(free, n - 1), k * sessions + (k * n - k - n) * error
    ends = (
        n * (people - high * error) / (high * rest + n * people),
        n * (low * people - error) / (rest + n * low * people),
    )
    return _reliability("sessions", Estimate(icc, *ends), n, segments)


def split_half_reliability(table: Floats, segments: float) -> Reliability | None:
    """Compare the halves in (people, 2), stepped up to their whole, with Feldt's interval."""
    if (squares := _mean_squares(table)) is None:
        return None
    n, people, _, error = squares
    share, spread = error / people, _f(n - 1, n - 1)
    # The formula has no lower bound, but a correlation has.
    figures = np.maximum([1 - share, 1 - share * spread, 1 - share / spread], -1)
    return _reliability("split_half", Estimate(*figures.tolist()), n, segments)


def halves(person: Ints, subtask: Ints) -> Ints:
    """Deal each person's segments into halves 0 and 1 in turn, subtask by subtask."""
    order = np.lexsort((subtask, person))
    half = np.empty(len(person), dtype=np.int64)
    half[order] = pd.Series(person[order]).groupby(person[order]).cumcount() % 2
    return half


def _mean_squares(table: Floats) -> tuple[int, float, float, float] | None:
    """The people with every value; and the mean squares of people, of columns and of the rest."""
    table = table[np.isfinite(table).all(axis=1)]
    n, k = table.shape
    if n < FEWEST_PEOPLE or np.ptp(table.mean(axis=1)) <= 1e-9 * np.abs(table).max():
        return None
    rows, columns = table.mean(axis=1), table.mean(axis=0)
    error = ((table - rows[:, None] - columns + table.mean()) ** 2).sum() / ((n - 1) * (k - 1))
    people = k * rows.var(ddof=1)
    return n, float(people), float(n * columns.var(ddof=1)), float(max(error, 1e-12 * people))


def _f(above: float, below: float) -> float:
    from scipy.special import fdtri

    return float(fdtri(above, below, (1 + CONFIDENCE) / 2))


def _reliability(
    method: Literal["sessions", "split_half"], icc: Estimate, n: int, segments: float
) -> Reliability:
    needed = None
    if icc.low > 0:
        needed = max(1, math.ceil(segments * USABLE / (1 - USABLE) * (1 / icc.value - 1)))
    return Reliability(method, icc, n, segments, needed)
