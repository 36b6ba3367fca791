"""How good a clause is, and whether it is acceptable."""

import math
from typing import NamedTuple

from ilpmine.core.compiling import njit
from ilpmine.learn.covering.settings import EVALUATION_FUNCTIONS, LearnSettings

_COMPRESSION, _ACCURACY, _LAPLACE, _MESTIMATE, _WRACC, _POSONLY = range(1, 7)

Merit = tuple[float, int]  # The score, then positives less negatives.


class Criteria(NamedTuple):
    """The settings that judge a clause, for the examples in play."""

    evalfn: int
    m: float  # Negative: the square root of the number of examples covered.
    prior: float
    n_examples: float
    n_random: float  # Under `posonly` they take the place of the negatives.
    minpos: float
    noise: float
    minacc: float
    minscore: float


def criteria_for(settings: LearnSettings, n_positives: int, n_negatives: int) -> Criteria:
    """Return the criteria for a search among this many examples."""
    total = n_positives + n_negatives
    minpos = max(settings.minpos, settings.minposfrac * n_positives, 1)
    m = -1 if settings.m is None else settings.m
    has_prior = settings.prior is not None and settings.evalfn == "mestimate"
    prior = settings.prior if has_prior else n_positives / total
    noise, minacc = (
        (math.inf, 0) if settings.evalfn == "posonly" else (settings.noise, settings.minacc)
    )
    minscore = -math.inf if settings.evalfn == "user" else settings.minscore
    numbers: tuple = m, prior, total, settings.gsamplesize, minpos, noise, minacc, minscore
    return Criteria(EVALUATION_FUNCTIONS.index(settings.evalfn), *map(float, numbers))


@njit(cache=True)
def score(criteria: Criteria, positives: int, negatives: int, length: int) -> float:
    """Score a clause that covers at least one example. `length` counts the head."""
    covered = positives + negatives
    if criteria.evalfn == _COMPRESSION:
        return float(positives - negatives - length + 1)
    if criteria.evalfn == _ACCURACY:
        return positives / covered
    if criteria.evalfn == _LAPLACE:
        return (positives + 1) / (covered + 2)
    if criteria.evalfn == _MESTIMATE:
        m = math.sqrt(covered) if criteria.m < 0 else criteria.m
        return (positives + m * criteria.prior) / (covered + m)
    if criteria.evalfn == _WRACC:
        return (positives - covered * criteria.prior) / criteria.n_examples
    if criteria.evalfn == _POSONLY:
        generality = (negatives + 1) / (criteria.n_random + 2)
        return math.log(positives / generality) - length / positives
    return float(positives - negatives)  # Also the stand-in for a user's cost, which Prolog gives.


@njit(cache=True)
def beats(criteria: Criteria, positives: int, negatives: int, length: int, best: Merit) -> bool:
    """Is such a clause acceptable, and better than `best` (score, positives less negatives)?"""
    if positives < criteria.minpos or negatives > criteria.noise:
        return False
    if positives / (positives + negatives) < criteria.minacc:
        return False
    value = score(criteria, positives, negatives, length)
    is_better = value > best[0] or (value == best[0] and positives - negatives > best[1])
    return is_better and value >= criteria.minscore
