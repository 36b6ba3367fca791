"""`plan` beside the power of whole studies. All are counts; they take about ten minutes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ilpmine
from benchmarks.calibration import PERMUTATIONS, Candidates
from benchmarks.confirming import PLANTED, NewCohort, mined_rule
from benchmarks.harness import Figure, path_from
from ilpmine.io.study.reading import read_study, study_from_frames
from ilpmine.mining.stated.hypotheses import open_hypotheses
from ilpmine.mining.stated.proof import prove_hypotheses
from ilpmine.simulate.kitchen import (
    PAPER_ERROR_RATE,
    PAPER_SEGMENTS_PER_SESSION,
    UNCODED_CORRECTION_RATE,
)

# The share of errors with a correction, and sizes at which its power is not yet all but 100%.
CASES = {0.5: (6, 13), 0.25: (13, 26, 52), 0.15: (13, 26, 52)}
PILOTS, STUDIES, SIMULATIONS = 8, 60, 100
# On the real movements: the share of trials that swerve, and the error rate in those and the rest.
SWERVING, RATE_IF_SWERVING, RATE_OTHERWISE = 0.12, 0.55, 0.1


def targets(work: Path) -> Iterator[Figure]:
    """Every figure of this area."""
    for share, sizes in CASES.items():
        yield from simulated_kitchen(share, sizes)
    yield from pilots_of_noise()
    if data := path_from("ILPMINE_DATA"):
        yield from real_movements(data / "studies/mousetrap_kh2017")


def found_in_whole_studies(share: float, size: int, studies: int = STUDIES) -> float:
    """The simulator plants exact counts. A real study's vary, so each study's are drawn first."""
    rng, segments, found = np.random.default_rng(size), round(size * PAPER_SEGMENTS_PER_SESSION), 0
    for seed in range(studies):
        errors = rng.binomial(segments, PAPER_ERROR_RATE)
        drawn = {
            "error_rate": errors / segments,
            "correction_share": rng.binomial(errors, share) / errors,
        }
        cohort = Candidates.of(participants=size, seed=seed, **PLANTED, **drawn)
        found += cohort.supported(cohort.labels, 0)
    return found / studies


def simulated_kitchen(share: float, sizes: Sequence[int]) -> Iterator[Figure]:
    """Plans from assumptions and from pilots of 13, whose first rules are tested on new people."""
    options, name = PLANTED | {"correction_share": share}, f"a correction in {share:.0%} of errors"
    found = [found_in_whole_studies(share, n, STUDIES if n < 50 else STUDIES // 4) for n in sizes]
    assumed = {"pattern_share": share, "false_alarm_rate": UNCODED_CORRECTION_RATE}
    yield from _beside(f"assumed, {name}", [ilpmine.plan(None, sizes, **assumed)], "find", [found])
    pilots = [mined_rule(700 + seed, **options) for seed in range(PILOTS)]
    new = ilpmine.simulate_study(participants=208, seed=77, **options)
    study, rng = study_from_frames(new.subtasks, new.traces), np.random.default_rng(0)
    confirmed = []
    for pilot in pilots:
        pool = NewCohort(new, prove_hypotheses(open_hypotheses(pilot, [1]), study))
        outcomes = [[pool.replicates(pool.people(n, rng), s) for s in range(25)] for n in sizes]
        confirmed.append(np.mean(outcomes, axis=1))
    yield from _from_pilots(name, pilots, sizes, found, confirmed)


def _from_pilots(
    name: str, pilots: list[Any], sizes: Sequence[int], found: Any, confirmed: Any = None
) -> Iterator[Figure]:
    plans = [ilpmine.plan(pilot, sizes, simulations=SIMULATIONS) for pilot in pilots]
    shown = sum(plan.pilot.shows_pattern for plan in plans)
    yield Figure(f"Pilots that show a pattern, {name}", f"{shown} of {len(plans)}")
    yield from _beside(f"pilots, {name}", plans, "find", [found] * len(plans))
    if confirmed is not None:
        yield from _beside(f"pilots, {name}", plans, "confirm", confirmed)


def _beside(name: str, plans: list[Any], aim: str, truths: Any) -> Iterator[Figure]:
    """Judged by the mean over pilots, since one pilot's effect is itself uncertain."""
    for place, truth in enumerate(np.transpose(truths)):
        powers = [plan.sizes[place] for plan in plans]
        planned = np.array([getattr(each, aim).value for each in powers])
        measured = f"planned {planned.mean():.0%}; whole studies {truth.mean():.0%}"
        if plans[0].pilot:
            weak, strong = np.round([getattr(each, f"{aim}_range") for each in powers], 1).T
            inside = ((weak <= truth.round(1)) & (truth.round(1) <= strong)).sum()
            measured += f"; plans {planned.min():.0%} to {planned.max():.0%}; {inside} in range"
        title = f"To {aim}, {name}, {powers[0].participants} people"
        yield Figure(title, measured, "within 10 points", abs(planned.mean() - truth.mean()) <= 0.1)


def pilots_of_noise(cohorts: int = 4, draws: int = 100) -> Iterator[Figure]:
    """Only a pilot with a supported rule can get a sentence, so only those are mined in full."""
    supported = sentences = 0
    for seed in range(cohorts):
        pilot, rng = Candidates.of(seed=seed, labels="none"), np.random.default_rng(seed)
        for labels in (pilot.redrawn(rng) for _ in range(draws)):
            if pilot.supported(labels, 0):
                subtasks = pilot.cohort.subtasks.assign(micro_error=labels.astype(int))
                result = _mined(subtasks, pilot.cohort.traces)
                supported += 1
                sentences += ilpmine.plan(result, [6], simulations=20).pilot.shows_pattern
    measured = f"{sentences} of {cohorts * draws} ({supported} had a supported rule)"
    yield Figure("Pilots of noise that get a sentence for a grant", measured)


def real_movements(folder: Path, sizes: Sequence[int] = (15, 30)) -> Iterator[Figure]:
    """Real mouse movements, with simulated errors where the pointer swerves to the wrong side."""
    segments = read_study(folder).segments[["participant", "session", "subtask", "start", "end"]]
    traces = {path.stem: pd.read_csv(path) for path in (folder / "traces").glob("*.csv")}
    swerve = np.array([_swerve(traces[s.session], s.start, s.end) for s in segments.itertuples()])
    is_swerving = swerve > np.quantile(swerve, 1 - SWERVING)
    chance, rng = np.where(is_swerving, RATE_IF_SWERVING, RATE_OTHERWISE), np.random.default_rng(0)

    def recruit(size: int) -> Any:
        people = rng.choice(segments["participant"].unique(), size, replace=False)
        coded = segments.assign(micro_error=(rng.random(len(chance)) < chance).astype(int))
        coded = coded[coded["participant"].isin(people)]
        return _mined(coded, {session: traces[session] for session in coded["session"].unique()})

    studies = [[recruit(size) for _ in range(STUDIES // 2)] for size in sizes]
    found = [np.mean([s.rules[0].verdict == "supported" for s in each]) for each in studies]
    # A plan's assumptions are about a rule, so they are those of the one that best tells a swerve.
    matches = _mined(segments.assign(micro_error=is_swerving.astype(int)), traces).matches
    covered = np.isin(np.arange(len(chance)), matches.loc[matches["rule"] == 1, "segment"])
    assumed = ilpmine.plan(
        participants=sizes,
        segments=19,
        error_rate=chance.mean(),
        pattern_share=chance[covered].sum() / chance.sum(),
        false_alarm_rate=(1 - chance[covered]).sum() / (1 - chance).sum(),
    )
    yield from _beside("assumed, real movements", [assumed], "find", [found])
    for size, pilots in zip(sizes, studies, strict=True):
        yield from _from_pilots(f"{size} people's real movements", pilots[:PILOTS], sizes, found)


def _swerve(trace: pd.DataFrame, start: float, end: float) -> float:
    x = trace.loc[trace["time"].between(start, end), "x"].to_numpy()
    return float((-np.sign(x[-1]) * x).max())


def _mined(subtasks: pd.DataFrame, traces: dict[str, pd.DataFrame]) -> Any:
    return ilpmine.mine(subtasks, traces=traces, folds=0, permutations=PERMUTATIONS)
