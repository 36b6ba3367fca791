"""The power to find a rule and to confirm it, at each number of participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.types import Bools
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA
from ilpmine.evidence.selection import Selection
from ilpmine.evidence.stated import stated_p_values
from ilpmine.mining.plan.pilot import Pilot
from ilpmine.mining.plan.population import Assumptions, Population, Recruits

MOST_SIZES = 20
MOST_SEGMENTS = 40_000
MOST_SIMULATIONS = 10_000
# One block of the test's draws. It is valid with any number.
PERMUTATIONS = 239
_STUDIES_A_COHORT = 20


@dataclass(frozen=True)
class Power:
    """Of `simulations` studies of one size, the shares that found a rule and that confirmed it."""

    participants: int
    segments: float
    errors: float
    simulations: int
    find: Estimate
    confirm: Estimate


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
        find, confirm = (_share(passed) for passed in studies[:, 2:].T)
        found.append(Power(size, segments, errors, len(studies), find, confirm))
    return found


def _share(passed: Bools) -> Estimate:
    """The interval shows the luck of the simulation alone."""
    from scipy.stats import binomtest

    interval = binomtest(int(passed.sum()), len(passed)).proportion_ci(method="wilson")
    return Estimate(float(passed.mean()), float(interval.low), float(interval.high))


def _simulate(
    population: Population, seed: tuple[int, int, int]
) -> list[tuple[int, int, bool, bool]]:
    """Draw a cohort's labels several times; each gives segments, errors, found, confirmed."""
    rng, studies = np.random.default_rng(seed), []
    cohort = population.recruit(seed[1], rng)
    with threadpool_limits(1, "blas"):
        for _ in range(_STUDIES_A_COHORT):
            labels, covered = population.pattern.draw(cohort.rows, cohort.design.person, rng)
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
