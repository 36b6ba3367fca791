"""Confirmation against whole simulated studies, and what it and a plan cost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

import ilpmine
from benchmarks.calibration import NULL_CAUSES, ONE_RULE, PERMUTATIONS, share, simulated
from benchmarks.harness import ILPMINE, Figure, path_from, run_command
from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.stated import StatedEvidence, assess_stated
from ilpmine.io.study.reading import read_study, study_from_frames
from ilpmine.io.study.records import Study
from ilpmine.mining.confirm.testing import SMALLEST_EFFECT, stated_null, verdict_of
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare, prepare_with
from ilpmine.mining.stated.hypotheses import Hypotheses, open_hypotheses
from ilpmine.mining.stated.proof import ProvedRules, prove_hypotheses
from ilpmine.simulate.kitchen import PAPER_ERROR_RATE, Cohort, choose

SIMULATIONS = 200
PLANTED = {"hesitation_share": 0, "errors_lengthen": False}


def mined_rule(seed: int, **options: Any) -> Any:
    """A pilot of the paper's size."""
    cohort = ilpmine.simulate_study(seed=seed, **options)
    return ilpmine.mine(cohort.subtasks, traces=cohort.traces, folds=0, permutations=PERMUTATIONS)


@dataclass(frozen=True)
class NewCohort:
    """Stated rules proved on a simulated cohort, of which any people can be tested."""

    cohort: Cohort
    proved: ProvedRules

    @classmethod
    def of(cls, hypotheses: Hypotheses, **options: Any) -> Self:
        cohort = ilpmine.simulate_study(**options)
        study = study_from_frames(cohort.subtasks, cohort.traces, {"length_unit": "m"})
        return cls(cohort, prove_hypotheses(hypotheses, study))

    def people(self, size: int, rng: np.random.Generator) -> Ints:
        person = self.proved.prepared.design.person
        return np.flatnonzero(np.isin(person, rng.choice(person.max() + 1, size, replace=False)))

    def test(self, rows: Ints, seed: int, labels: Bools | None = None) -> list[StatedEvidence]:
        coded = self.cohort.subtasks["micro_error"].to_numpy() == 1 if labels is None else labels
        rows = rows[self.proved.prepared.study.tracked[rows]]
        null = stated_null(self.proved.prepared.null(rows, coded[rows]), self.proved, rows)
        testable = [rule.id not in self.proved.untestable for rule in self.proved.rules]
        return assess_stated(self.proved.hits[rows].T[testable], null, PERMUTATIONS, seed)

    def replicates(self, rows: Ints, seed: int, labels: Bools | None = None) -> bool:
        verdicts = [verdict_of(each, SMALLEST_EFFECT) for each in self.test(rows, seed, labels)]
        return "replicated" in verdicts


@cache
def _pilot_with_movement(hands: int) -> Any:
    return mined_rule(300, hands=hands)


def false_replications(cause: str, simulations: int = SIMULATIONS) -> int:
    """Test the best three rules of a real pattern, and of a pilot that had only this cause."""
    number = NULL_CAUSES.index(cause)
    misled = mined_rule(400 + number, labels=cause)
    pilots = _pilot_with_movement(len(misled.settings.recipe.hands)), misled
    found, rng = 0, np.random.default_rng(number)
    for result in pilots:
        rules = open_hypotheses(result, [rule.id for rule in result.rules[:3]])
        new = NewCohort.of(rules, participants=39, seed=500 + number, labels=cause)
        for seed in range(simulations // 2):
            log_odds = new.cohort.links.log_odds(new.proved.prepared.design.duration_s, rng)
            labels = choose(rng, log_odds, PAPER_ERROR_RATE)
            found += new.replicates(new.people(13, rng), seed, labels)
    return found


def _power_and_coverage() -> Iterator[Figure]:
    """The true effect is the estimate from 400 people, of whom fifty disjoint sets are tested."""
    replicated, covered, given, errors = 0, 0, 0, []
    for seed in range(4):
        options = PLANTED | {"correction_share": 0.5}
        new = NewCohort.of(
            open_hypotheses(mined_rule(seed, **options), [1]),
            **options | {"participants": 400, "seed": 900 + seed},
        )
        person = new.proved.prepared.design.person
        truth = new.test(np.arange(len(person)), 0)[0].effect.odds_ratio.value
        for group in range(50):
            (found,) = new.test(np.flatnonzero(person // 8 == group), group)
            odds = found.effect.odds_ratio
            replicated += verdict_of(found, SMALLEST_EFFECT) == "replicated"
            errors.append(np.log(odds.value / truth))
            given, covered = given + np.isfinite(odds.low), covered + (odds.low < truth < odds.high)
    yield Figure("Replicated with 8 new people", share(replicated, 200), "95%", replicated >= 190)
    yield Figure("The interval covers", share(covered, given), "92%", covered >= 0.92 * given)
    bias = f"{np.nanmean(errors):+.2f}, with a spread of {np.nanstd(errors):.2f}"
    yield Figure("Mean error of the log odds ratio", bias)


def _on_a_slower_clock(name: str, study: Study) -> Iterator[Figure]:
    """The largest change in the share of segments that a one-literal rule matches."""
    prepared = prepare(study)
    rows, vocabulary = np.flatnonzero(prepared.study.tracked), prepared.vocabulary
    with open_miner(prepared.measured, vocabulary) as miner:
        space, bins = miner.fit(rows, study.settings), miner.loaded.bins
        clauses = [space.clause(rule) for rule in np.flatnonzero(space.lengths == 1)]
        before = miner.hits(clauses, rows).mean(axis=0)
    kinds = np.array(
        [c.body[0].args[1] if c.body[0].name[:3] == "at_" else "lines" for c in clauses]
    )
    for rate_hz in (30, 20, 10):
        recipe = replace(prepared.measured.recipe, max_gap_s=3 / 10)
        slower = prepare_with(_logged_at(study, rate_hz), recipe, vocabulary)
        with open_miner(slower.measured, vocabulary) as miner:
            miner.load(bins, rows)
            change = np.abs(miner.hits(clauses, rows).mean(axis=0) - before)
        worst = {kind: change[kinds == kind].max() for kind in ("lines", "peak_speed", "log_jerk")}
        worst["other measures"] = change[~np.isin(kinds, list(worst))].max()
        text = ", ".join(f"{kind} {100 * value:.0f}" for kind, value in worst.items())
        yield Figure(f"{name} at {rate_hz} Hz: points of change", text)


def _logged_at(study: Study, rate_hz: float) -> Study:
    traces = {}
    for session, trace in study.traces.items():
        ticks = np.arange(trace.time[0], trace.time[-1], 1 / rate_hz)
        kept = np.unique(np.searchsorted(trace.time, ticks - 1e-6))
        positions = {hand: xyz[kept] for hand, xyz in trace.positions.items()}
        traces[session] = replace(trace, time=trace.time[kept], positions=positions)
    return replace(study, traces=traces)


def _speed(work: Path) -> Iterator[Figure]:
    for scale in (1, 10):
        _studies(work, scale)
        seconds = {
            command: min(
                run_command([*ILPMINE, command, "pilot", "new", "--out", command], work).wall_s
                for _ in range(2)
            )
            for command in ("apply", "confirm")
        }
        measured = f"{seconds['confirm']:.1f} s; `apply` {seconds['apply']:.1f} s"
        met = seconds["confirm"] <= 1.25 * seconds["apply"]
        yield Figure(f"`confirm`, {13 * scale} people", measured, "`apply` plus a quarter", met)
    for name, pilot in (("from a pilot", ["pilot"]), ("from assumptions", [])):
        wall_s = run_command([*ILPMINE, "plan", *pilot], work).wall_s
        yield Figure(f"`plan` {name}, three sizes", f"{wall_s:.0f} s", "under 60 s", wall_s < 60)


def _studies(folder: Path, scale: int) -> None:
    ilpmine.simulate_study(folder / "new", participants=13 * scale, seed=8)
    mined_rule(1).save(folder / "pilot")


def targets(work: Path) -> Iterator[Figure]:
    """Every figure of the page on confirming."""
    yield from _speed(work)
    for cause in (each for each in NULL_CAUSES if each != ONE_RULE):
        found = false_replications(cause)
        # Two standard errors above 5%.
        yield Figure(
            f"Replicated, labels from {cause}", share(found, SIMULATIONS), "5%", found <= 16
        )
    yield from _power_and_coverage()
    yield from _on_a_slower_clock("Simulated, 100 Hz,", simulated())
    if data := path_from("ILPMINE_DATA"):
        yield from _on_a_slower_clock("mousetrap", read_study(data / "studies/mousetrap_kh2017"))
