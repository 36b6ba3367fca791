"""The power to find a rule and to confirm it, at each number of participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.logistic import fit_logistic, logistic
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA
from ilpmine.evidence.selection import Selection
from ilpmine.evidence.stated import stated_p_values
from ilpmine.mining.plan.pilot import Pilot
from ilpmine.mining.plan.population import Assumptions, PilotPattern, Population, Recruits

MOST_SIZES = 20
MOST_SEGMENTS = 40_000
MOST_SIMULATIONS = 10_000
# One block of the test's draws. It is valid with any number.
PERMUTATIONS = 239
# This share of the effects that a pilot leaves open lies beyond each end of its range.
RANGE_TAIL = 0.1
_STUDIES_A_COHORT = 20
_CURVE_SD = 10.0


@dataclass(frozen=True)
class Power:
    """Of `simulations` studies of one size, the shares that found a rule and that confirmed it.

    Their intervals show the luck of the simulation. From a pilot, each range gives the power at the
    weak and at the strong end of the effects that it leaves open.
    """

    participants: int
    segments: float
    errors: float
    simulations: int
    find: Estimate
    confirm: Estimate
    find_range: tuple[float, float] | None = None
    confirm_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class StudyPlan:
    """Power by size, from either a `pilot` or `assumptions`."""

    sizes: list[Power]
    pilot: Pilot | None
    assumptions: Assumptions | None
    seed: int


def check_sizes(sizes: Sequence[int], segments_each: float, simulations: int) -> None:
    """Refuse, before any work, what makes no study or would take too long."""
    most = int(MOST_SEGMENTS / segments_each)
    if not 0 < len(sizes) <= MOST_SIZES or min(sizes) < 3 or max(sizes) > most:
        raise InputError(
            f"Give up to {MOST_SIZES} numbers of participants, each from 3 to {most:,}, "
            "such as 13,26,52."
        )
    if not _STUDIES_A_COHORT <= simulations <= MOST_SIMULATIONS:
        raise InputError(
            f"simulations is {simulations}. Give {_STUDIES_A_COHORT} to {MOST_SIMULATIONS:,}."
        )


def estimate_power(
    population: Population, sizes: Sequence[int], simulations: int, seed: int, jobs: int | None
) -> list[Power]:
    """Simulate studies of each size, and run the tests of `mine` and `confirm` on each."""
    n_cohorts = -(-simulations // _STUDIES_A_COHORT)
    work = [(seed, size, number) for size in sizes for number in range(n_cohorts)]
    outcomes = run_parallel(partial(_simulate, population), work, jobs, "Simulating studies")
    found = []
    for size, studies in zip(sizes, np.reshape(outcomes, (len(sizes), -1, 4)), strict=True):
        segments, errors = studies[:, :2].mean(axis=0).tolist()
        passed, pattern = studies[:, 2:].T, population.pattern
        if isinstance(pattern, PilotPattern):
            weak, powers, strong = np.transpose(list(map(_curve, passed, pattern.strengths.T)))
            ranges = list(zip(weak.tolist(), strong.tolist(), strict=True))
        else:
            powers, ranges = passed.mean(axis=1), []
        find, confirm = (_with_luck(power, len(studies)) for power in powers.tolist())
        found.append(Power(size, segments, errors, len(studies), find, confirm, *ranges))
    return found


def _curve(passed: Ints, strengths: Floats) -> Floats:
    """The power at the weak end, the middle and the strong end of a pilot's truths.

    Each truth had few studies, so a curve through all of them is read. Their plain share would fall
    short of the power at the middle wherever that is high, since only the weak truths can move it.
    """
    points = np.quantile(strengths, [RANGE_TAIL, 0.5, 1 - RANGE_TAIL])
    features = np.c_[np.ones(len(passed)), np.resize(strengths, len(passed)) - points[1]]
    level, slope = fit_logistic(features, passed.astype(float), np.full(2, _CURVE_SD)).weights
    if slope <= 0:
        return np.full(3, passed.mean())
    return logistic(level + slope * (points - points[1])).round(3)


def _with_luck(power: float, simulations: int) -> Estimate:
    from scipy.stats import binomtest

    low, high = binomtest(round(power * simulations), simulations).proportion_ci(method="wilson")
    return Estimate(power, float(low), float(high))


def _simulate(
    population: Population, seed: tuple[int, int, int]
) -> list[tuple[int, int, bool, bool]]:
    """Draw a cohort's labels several times; each gives segments, errors, found, confirmed."""
    rng, studies = np.random.default_rng(seed), []
    cohort, first = population.recruit(seed[1], rng), seed[2] * _STUDIES_A_COHORT
    with threadpool_limits(1, "blas"):
        for study in range(first, first + _STUDIES_A_COHORT):
            labels, covered = population.pattern.draw(study, cohort, rng)
            null, test_seed = Null.of(cohort.design, labels), int(rng.integers(2**32))
            p_stated = stated_p_values(covered[None], null, PERMUTATIONS, test_seed)[0] or 1.0
            found = _finds(cohort, covered, null, test_seed)
            studies.append((len(labels), int(labels.sum()), found, p_stated <= ALPHA))
    return studies


def _finds(cohort: Recruits, covered: Bools, null: Null, seed: int) -> bool:
    """Whether `mine` would call some rule supported, with the pattern's among its candidates."""
    rules, own = cohort.coverage, np.flatnonzero(covered).astype(np.int32)
    indptr = np.append(rules.indptr, rules.indptr[-1] + len(own))
    coverage = ListedCoverage(indptr, np.append(rules.indices, own), rules.n_examples)
    context_only = np.append(cohort.context_only, False)
    lengths = np.ones(len(context_only), dtype=np.int64)
    selection = Selection(coverage, null, context_only, lengths, PERMUTATIONS, seed)
    rule = selection.next_rule(selection.adjusted)
    return rule is not None and selection.adjusted.p_value(rule) <= ALPHA
