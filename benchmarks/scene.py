"""Rules about objects, their moments, and automatic cuts, on two simulated scenes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import ilpmine
from benchmarks.calibration import SIMULATIONS, Candidates, share
from benchmarks.harness import Figure
from benchmarks.workshop import Workshop
from ilpmine.core.movements import find_movements
from ilpmine.evidence.permutation import ALPHA
from ilpmine.io.study.reading import read_study
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare
from ilpmine.mining.result import Result

NULL_CAUSES = ("none", "subtask", "duration_relative", "habits", "fatigue+tracking")
NULL_COHORTS = 4
UNKNOWN_WORDS = ("greifen", "berühren", "loslassen")
WORKSHOPS = {
    "everything given": Workshop(),
    "no logged touch at the wrong object": Workshop(visit="stop"),
    "no radius": Workshop(radius=False),
    "no objects column": Workshop(needs=False),
    "no log, radius or objects column": Workshop("stop", (), radius=False, needs=False),
    "a German log and nothing else": Workshop(words=UNKNOWN_WORDS, places=False, needs=False),
    "the hand stops short": Workshop("short", radius=False, needs=False),
    "the hand does not stop": Workshop("swerve", radius=False, needs=False),
    "a layout for each person": Workshop(shuffled=True, needs=False),
    "a layout for each person, no table": Workshop(shuffled=True, needs=False, places=False),
}
KITCHENS = {
    "everything given": ("wrong_touch", ()),
    "no logged touch at the wrong object": ("wrong_reach", ()),
    "no log, radius or objects column": ("wrong_touch", ("log", "radius", "needs")),
    "a log and nothing else": ("wrong_touch", ("places", "needs")),
    "reaching with an object": ("wrong_carry", ("needs",)),
}


def targets(work: Path) -> Iterator[Figure]:
    """Every figure of this area."""
    for number, (name, shop) in enumerate(WORKSHOPS.items()):
        visits = replace(shop, seed=number).write(work / f"workshop{number}")
        yield _visits_figure(f"workshop, {name}", work / f"workshop{number}", visits)
    for number, (name, (error, withheld)) in enumerate(KITCHENS.items()):
        visits = write_kitchen(work / f"kitchen{number}", error, withheld, seed=number)
        yield _visits_figure(f"kitchen, {name}", work / f"kitchen{number}", visits)
    yield from map(_cuts_figure, (30, 100))
    yield from (_false_findings(work, cause) for cause in NULL_CAUSES)


def _cuts_figure(rate_hz: int) -> Figure:
    """The simulator logs a touch as each reach to an object ends."""
    cohort = ilpmine.simulate_study(rate_hz=rate_hz, scene=True)
    gaps = []
    for session, touches in cohort.events.query("event != 'release'").groupby("session"):
        ends = find_movements([cohort.traces[session][["x", "y"]].to_numpy()], rate_hz).stop
        gaps += np.abs(touches["time"].to_numpy()[:, None] - ends / rate_hz).min(axis=1).tolist()
    near = np.mean(np.array(gaps) <= 0.15)
    name = f"Simulated reaches that end within 0.15 s of an automatic cut, {rate_hz} Hz"
    return Figure(name, f"{near:.1%} of {len(gaps)}", "at least 90%", near >= 0.9)


def _false_findings(work: Path, cause: str) -> Figure:
    """Hands go to wrong objects in a tenth of the segments, and the labels take no notice."""
    found = 0
    for number in range(NULL_COHORTS):
        folder = work / f"null-{cause}-{number}"
        cohort = ilpmine.simulate_study(folder, seed=number, labels=cause, object_share=0.5)
        prepared = prepare(study := read_study(folder), jobs=1)
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            space = miner.fit(np.arange(len(study.segments)), study.settings)
            candidates = Candidates(cohort, space, miner.context_only(space), prepared.design)
        found += candidates.false_findings(range(number, SIMULATIONS, NULL_COHORTS))
    return Figure(
        f"False findings with objects and events, 13 simulated participants, labels from {cause}",
        share(found, SIMULATIONS),
        "at most 5%, within sampling error",
        binomtest(found, SIMULATIONS, ALPHA, alternative="greater").pvalue > 0.05,
    )


def write_kitchen(
    folder: Path, error: str, withheld: tuple[str, ...] = (), **options: int
) -> pd.DataFrame:
    """Write a kitchen whose errors are all of one kind, less some files. Return the errors."""
    cohort = ilpmine.simulate_study(
        folder, object_share=1, object_errors=(error,), rate_hz=50, **options
    )
    settings = (folder / "study.toml").read_text()
    for part, section in (("log", "events"), ("places", "objects")):
        settings = re.sub(rf"\[{section}\]\n.*\n", "", settings) if part in withheld else settings
    (folder / "study.toml").write_text(settings)
    if "radius" in withheld:
        cohort.objects.drop(columns="radius").to_csv(folder / "objects.csv", index=False)
    if "needs" in withheld:
        cohort.subtasks.drop(columns="objects").to_csv(folder / "subtasks.csv", index=False)
    return cohort.truth[cohort.truth["micro_error"] == 1]


def share_matched(result: Result, rule_id: int, events: pd.DataFrame) -> float:
    """The share of the events that a match of the rule overlaps."""
    matches = result.matches[result.matches["rule"] == rule_id]
    pairs = events.reset_index(names="event").merge(matches, on="session", suffixes=("", "_match"))
    overlap = (pairs["start_match"] <= pairs["end"]) & (pairs["start"] <= pairs["end_match"])
    return pairs.loc[overlap, "event"].nunique() / len(events)


def _visits_figure(name: str, folder: Path, visits: pd.DataFrame) -> Figure:
    result = ilpmine.mine(folder, folds=4, permutations=239)
    best, area = result.rules[0], result.validation.model.auc.value
    found = share_matched(result, best.id, visits)
    longest = np.ptp(result.matches.query("rule == 1")[["start", "end"]].to_numpy(), axis=1).max()
    is_said = best.verdict == "supported" and "wrong object" in best.sentence
    return Figure(
        f"Visits to a wrong object, 13 simulated participants: {name}",
        f"“{best.sentence}” is {best.verdict}; AUC {area:.3f}; "
        f"matches on {found:.0%} of the visits, at most {longest:.1f} s",
        "supported; AUC at least 0.95; at least 80%; under 3 s",
        is_said and area >= 0.95 and found >= 0.8 and longest < 3,
    )
