"""False findings and power on simulated cohorts. `python -m benchmarks.calibration` prints both.

Candidate rules do not depend on labels, so a cohort is searched once and its labels are drawn many
times, each from the same causes as the first.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ilpmine.api.simulation import simulate_study
from ilpmine.core.types import Bools
from ilpmine.evidence.design import Design, covered_by
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA
from ilpmine.evidence.selection import Selection
from ilpmine.io.study.reading import study_from_frames
from ilpmine.io.study.records import Study
from ilpmine.learn.complete.search import RuleSpace
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare
from ilpmine.simulate.kitchen import PAPER_ERROR_RATE, Cohort, choose
from ilpmine.simulate.kitchen_causes import CAUSES

SIMULATIONS = 200
# One block of draws. The test is exact for any number, and 999 would take four times as long.
PERMUTATIONS = 239
COHORTS = {13: 8, 130: 2}
ONE_RULE = "one rule"
NULL_CAUSES = [*CAUSES, "habits+noise", "fatigue+tracking", "condition+runs+own_fatigue", ONE_RULE]
NUISANCES = [name for name in NULL_CAUSES[1:-1] if not name.startswith("duration")]


def simulated(smoothing_s: float | None = None, **options: Any) -> Study:
    """A simulated study in memory."""
    return _study(simulate_study(**options), smoothing_s)


def _study(cohort: Cohort, smoothing_s: float | None) -> Study:
    settings = {} if smoothing_s is None else {"signal": {"smoothing": smoothing_s}}
    return study_from_frames(cohort.subtasks, cohort.traces, settings)


@dataclass(frozen=True)
class Candidates:
    """A simulated cohort with its candidate rules."""

    cohort: Cohort
    space: RuleSpace
    context_only: Bools
    design: Design

    @classmethod
    def of(cls, smoothing_s: float | None = None, **options: Any) -> Self:
        """Simulate a cohort, and search it with the default vocabulary."""
        cohort = simulate_study(**options)
        prepared = prepare(study := _study(cohort, smoothing_s), jobs=1)
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            space = miner.fit(np.arange(len(study.segments)), study.settings)
            return cls(cohort, space, miner.context_only(space), prepared.design)

    @property
    def labels(self) -> Bools:
        """The labels that the cohort came with."""
        return self.cohort.subtasks["micro_error"].to_numpy() == 1

    def supported(
        self, labels: Bools, seed: int, most: int = 1, without: Sequence[str] = ()
    ) -> int:
        """Count the rules that `assess` would support, up to `most`, without its other work."""
        space, null = self.space, Null.of(self.design, labels).without(*without)
        selection = Selection(space, null, self.context_only, space.lengths, PERMUTATIONS, seed)
        for count in range(most):
            rule = selection.next_rule(selection.adjusted)
            if rule is None or selection.adjusted.p_value(rule) > ALPHA:
                return count
            selection.set_aside(rule)
        return most

    def redrawn(self, rng: np.random.Generator) -> Bools:
        """New labels from the cohort's causes."""
        log_odds = self.cohort.links.log_odds(self.design.duration_s, rng)
        return choose(rng, log_odds, PAPER_ERROR_RATE)

    def drawn_from_one_rule(self, rng: np.random.Generator) -> Bools:
        """Errors in 90% of the segments of a random movement rule, and in 10% of the others."""
        share = np.diff(self.space.indptr) / len(self.design)
        rule = rng.choice(np.flatnonzero(~self.context_only & (share > 0.1) & (share < 0.16)))
        return rng.random(len(self.design)) < np.where(covered_by(self.space, rule), 0.9, 0.1)

    def false_findings(self, seeds: range, without: Sequence[str] = ()) -> int:
        """Count the draws of labels in which some rule is supported."""
        return sum(self.supported(self.redrawn(_rng(s)), s, 1, without) for s in seeds)

    def supported_counts(self, seeds: range) -> list[int]:
        """How many rules are supported, up to two, in each draw of labels from one rule."""
        return [self.supported(self.drawn_from_one_rule(_rng(s)), s, 2) for s in seeds]


def _rng(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 13])


def false_findings(cause: str, participants: int, simulations: int = SIMULATIONS) -> int:
    """Count the simulations with a rule that the cause does not warrant."""
    found, n_cohorts = 0, COHORTS.get(participants, 2)
    for number in range(n_cohorts):
        first = 1000 * NULL_CAUSES.index(cause) if cause in NULL_CAUSES else 0
        seeds = range(first + number, first + simulations, n_cohorts)
        labels = "none" if cause == ONE_RULE else cause
        candidates = Candidates.of(participants=participants, seed=first + number, labels=labels)
        if cause == ONE_RULE:
            found += candidates.supported_counts(seeds).count(2)
        else:
            found += candidates.false_findings(seeds)
    return found


def detections(seeds: range, smoothing_s: float | None = None, **options: Any) -> int:
    """Count the new cohorts of the paper's size in which the planted corrections give a finding."""
    options = {"hesitation_share": 0, "errors_lengthen": False, "correction_share": 0.5} | options
    cohorts = (Candidates.of(smoothing_s, seed=seed, **options) for seed in seeds)
    return sum(each.supported(each.labels, 0) for each in cohorts)


def power_cases() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each setting in which power is measured, with its options."""
    yield "half of the errors", {}
    yield "half, and errors lengthen their segments", {"errors_lengthen": True}
    yield "half, two sessions each", {"sessions": 2}
    for nuisance in NUISANCES:
        yield f"half, with {nuisance}", {"labels": f"movement+{nuisance}"}
    yield "a quarter of the errors", {"correction_share": 0.25}


def share(count: int, simulations: int) -> str:
    """Write a count of simulations."""
    return f"{count / simulations:.1%} ({count} of {simulations})"


def main() -> None:
    """Print the table of false findings, or of power."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("causes", nargs="*", default=NULL_CAUSES, metavar="CAUSE")
    parser.add_argument("--participants", type=int, nargs="+", default=list(COHORTS))
    parser.add_argument("--simulations", type=int, default=SIMULATIONS)
    parser.add_argument("--power", action="store_true", help="print the table of power instead")
    options = parser.parse_args()
    n = options.simulations
    if options.power:
        print("| A correction in | Some rule is supported, 13 participants |\n|---|---|")
        for name, case in power_cases():
            print(f"| {name} | {share(detections(range(5000, 5000 + n), **case), n)} |", flush=True)
        return
    print(
        "| Labels from |", " | ".join(f"{size} participants" for size in options.participants), "|"
    )
    print("|---" * (1 + len(options.participants)) + "|")
    for cause in options.causes:
        cells = [share(false_findings(cause, size, n), n) for size in options.participants]
        print(f"| {cause} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
