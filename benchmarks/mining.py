"""Mining beside Aleph, and the whole command from 13 to 1,300 simulated participants."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ilpmine
from benchmarks.aleph import AlephRun, run_aleph
from benchmarks.harness import (
    ILPMINE,
    Figure,
    best_time,
    path_from,
    run_command,
    run_ilpmine,
    scale_folder,
)
from ilpmine.evidence.design import Design
from ilpmine.evidence.null import Null
from ilpmine.evidence.selection import Selection
from ilpmine.io.study.reading import read_study
from ilpmine.learn.complete.search import RuleSpace
from ilpmine.logic.clauses import Clause
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare

SEED = 2027
PEOPLE = 13
ALEPH_NOISE = {1: 3, 10: 32}
LEARNING_TARGET = {1: 10, 10: 100}
MINE = ("mine", "study", "--out", "result")
DEPENDENCIES = "numpy, pandas, numba, pyswip, sklearn.ensemble, rich.console, typer, pydantic"


def _study(folder: Path, scale: int) -> Path:
    if not (folder / "study").exists():
        ilpmine.simulate_study(folder / "study", participants=PEOPLE * scale, seed=SEED)
    return folder / "study"


class _Learning:
    """The paper's vocabulary on one study, from loading the background to proved rules."""

    def __init__(self, folder: Path) -> None:
        self.study = read_study(folder)
        prepared = prepare(self.study, "paper")
        self.measured, self.vocabulary = prepared.measured, prepared.vocabulary
        self.labels = self.study.segments["micro_error"].to_numpy() == 1
        self.rows = np.arange(len(self.labels))
        # Aleph is handed finished facts, so compressing and binning are timed on neither side.
        with open_miner(self.measured, self.vocabulary) as miner:
            self.facts = miner.encode(miner.fit_bins(self.rows, None), self.rows).facts

    def run(self) -> None:
        with open_miner(self.measured, self.vocabulary) as miner:
            miner.problem.set_facts(self.facts)
            space = miner.candidates(self.rows, self.study.settings.search)
            design = Design.from_segments(self.study.segments)
            subtask_only = miner.context_only(space)
            selection = Selection(space, Null.of(design, self.labels), subtask_only, space.lengths)
            miner.prove(space, selection.take(self.study.settings.search.max_rules), self.rows)

    def best_scores(self, aleph: AlephRun, noise: int) -> tuple[int, int]:
        """Aleph's own score, T - F with F at most `noise`: of our best rule, and of its best."""
        with open_miner(self.measured, self.vocabulary) as miner:
            space: RuleSpace = miner.fit(self.rows, self.study.settings)
            theirs = miner.hits([Clause.parse(text) for text in aleph.clauses], self.rows)
        errors = np.add.reduceat(self.labels[space.indices].astype(int), space.indptr[:-1])
        others = np.diff(space.indptr) - errors
        ours = (errors - others)[others <= noise].max(initial=0)
        return int(ours), int((np.where(self.labels, 1, -1) @ theirs).max(initial=0))


def _beside_aleph(aleph: Path, folder: Path, scale: int) -> Iterator[Figure]:
    study, people = _study(folder, scale), PEOPLE * scale
    ilpmine.mine(study, folder / "paper", preset="paper", permutations=0, folds=0)
    settings = {"i": 4, "clauselength": 6, "minpos": 3, "noise": ALEPH_NOISE[scale]}
    stem, repeats = folder / "paper/aleph/micro_error", 5 if scale == 1 else 1
    runs = [run_aleph(aleph, stem, settings) for _ in range(repeats)]
    theirs = min(runs, key=lambda run: run.learning_s)
    learning = _Learning(study)
    seconds, target = best_time(learning.run, 5), LEARNING_TARGET[scale]
    ratio = theirs.learning_s / seconds
    measured = f"{seconds:.3f} s; Aleph {theirs.learning_s:.2f} s: {ratio:.0f}x"
    yield Figure(f"Learning, {people} people", measured, f"{target}x", ratio >= target)
    ours, best = learning.best_scores(theirs, ALEPH_NOISE[scale])
    name = f"Best rule by Aleph's score, {people} people"
    yield Figure(name, f"{ours}; Aleph {best}", "at least Aleph's", ours >= best)
    if scale > 1:
        run = run_ilpmine(folder, *MINE)
        share = run.wall_s / theirs.command_s
        measured = f"{run.wall_s:.1f} s; Aleph's one search {theirs.command_s:.1f} s: {share:.0%}"
        yield Figure(f"Default `mine`, {people} people", measured, "at most 100%", share <= 1)


def _start_up(folder: Path) -> Iterator[Figure]:
    seconds = min(run_command([*ILPMINE, "--help"]).wall_s for _ in range(5))
    yield Figure("`--help`", f"{seconds:.2f} s", "0.3 s", seconds <= 0.3)
    _study(folder, 1)
    with tempfile.TemporaryDirectory() as cache:
        command = ["env", f"NUMBA_CACHE_DIR={cache}", *ILPMINE, *MINE]
        cold, *warm = (run_command(command, folder).wall_s for _ in range(4))
    seconds = cold - min(warm)
    yield Figure("First-run compilation", f"{seconds:.1f} s", "under 15 s", seconds < 15)
    importing = [sys.executable, "-c", f"import {DEPENDENCIES}"]
    imports = min(run_command(importing).wall_s for _ in range(3))
    ratio = min(warm) / imports
    measured = f"{min(warm):.1f} s; importing the dependencies {imports:.1f} s: {ratio:.1f}x"
    yield Figure(f"Default `mine`, {PEOPLE} people", measured, "at most 3x", ratio <= 3)


def targets(work: Path) -> Iterator[Figure]:
    """Start-up, the ratios to Aleph, memory, growth, and the real studies."""
    small, medium, large = (scale_folder(work, scale) for scale in (1, 10, 100))
    yield from _start_up(small)
    run_ilpmine(small, *MINE)
    if aleph := path_from("ILPMINE_ALEPH"):
        yield from _beside_aleph(aleph, small, 1)
        yield from _beside_aleph(aleph, medium, 10)
    else:
        yield Figure.skipped("Learning beside Aleph", "ILPMINE_ALEPH")
    _study(medium, 10), _study(large, 100)
    base, grown = run_ilpmine(medium, *MINE), run_ilpmine(large, *MINE)
    for people, run, gigabytes in ((130, base, 2), (1300, grown, 4)):
        met = run.peak_mb < 1000 * gigabytes
        yield Figure(
            f"Memory, {people:,} people", f"{run.peak_mb:,.0f} MB", f"under {gigabytes} GB", met
        )
    growth = grown.wall_s / base.wall_s
    measured = f"{grown.wall_s:.0f} s: {growth:.1f}x the time of 130"
    yield Figure("Default `mine`, 1,300 people", measured, "at most 15x", growth <= 15)
    if not (data := path_from("ILPMINE_DATA")):
        yield Figure.skipped("Real studies", "ILPMINE_DATA")
        return
    for study in sorted((data / "studies").iterdir()):
        run = run_ilpmine(work, "mine", study, "--out", study.name)
        yield Figure(f"Default `mine`, {study.name}", f"{run.wall_s:.1f} s, {run.peak_mb:,.0f} MB")
