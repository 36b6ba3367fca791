"""Mining beside Aleph, and the whole command from 13 to 1,300 simulated participants."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

import ilpmine
from benchmarks.aleph import AlephRun, run_aleph
from benchmarks.harness import (
    ILPMINE,
    ROOT,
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
MINE_TARGET = {"13 people": 1}
TAGS = """
:- modeb(*, tag(+segment, #tag)).
tag(S, K) :- between(1, {}, K), term_hash(S-K, Hash), Hash mod 2 =:= 0.
"""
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
        yield Figure(f"Default `mine`, {people} people", measured, "10%", share <= 0.1)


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
    """Start-up, the ratios to Aleph, and to an earlier checkout, memory and `export`."""
    small, medium, large = (scale_folder(work, scale) for scale in (1, 10, 100))
    yield from _start_up(small)
    run_ilpmine(small, *MINE)
    if aleph := path_from("ILPMINE_ALEPH"):
        yield from _beside_aleph(aleph, small, 1)
        yield from _beside_aleph(aleph, medium, 10)
    else:
        yield Figure.skipped("Learning beside Aleph", "ILPMINE_ALEPH")
    yield from _refusal(medium)
    studies = {f"{PEOPLE * k:,} people": _study(scale_folder(work, k), k) for k in (1, 10, 100)}
    if data := path_from("ILPMINE_DATA"):
        studies["vertex_pursuit"] = data / "studies/vertex_pursuit"
    for name, study in studies.items():
        yield _beside_earlier(f"Default `mine`, {name}", work, study, MINE_TARGET.get(name, 2))
    yield _memory(large)
    yield from _export(small)
    yield from _export(medium)


def _beside_earlier(name: str, work: Path, study: Path, target: float) -> Figure:
    """Each checkout runs from its own folder, in turn; the largest study only once."""
    if not (earlier := path_from("ILPMINE_EARLIER")):
        return Figure.skipped(name, "ILPMINE_EARLIER")
    seconds: dict[Path, list[float]] = {ROOT: [], earlier: []}
    while len(seconds[ROOT]) < 3 and sum(seconds[earlier]) < 100:
        for checkout, times in seconds.items():
            with tempfile.TemporaryDirectory(dir=work) as out:
                times.append(run_command([*ILPMINE, "mine", study, "--out", out], checkout).wall_s)
    ours, theirs = map(min, seconds.values())
    measured = f"{ours:.1f} s; earlier {theirs:.1f} s: {theirs / ours:.1f}x"
    return Figure(name, measured, f"{target}x", theirs >= target * ours)


def _memory(folder: Path) -> Figure:
    """Of all the command's processes together, with shared pages counted once."""
    command, peak = psutil.Popen([*ILPMINE, *MINE], cwd=folder, stdout=subprocess.DEVNULL), 0
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [command, *command.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.25)
    return Figure("Memory, 1,300 people", f"{peak / 1e6:,.0f} MB", "under 2.5 GB", peak < 2.5e9)


def _export(folder: Path) -> Iterator[Figure]:
    run_ilpmine(folder, *MINE)
    seconds = run_ilpmine(folder, "export", "result", "--out", "exported").wall_s
    figures = len(list(folder.glob("exported/figures/*.pdf")))
    yield Figure(f"`export`, {figures} figures", f"{seconds:.1f} s", "under 3 s", seconds < 3)


def _refusal(folder: Path) -> Iterator[Figure]:
    """A predicate with so many constants, each of which holds for half of the segments."""
    study = read_study(_study(folder, 10))
    for constants in (1300, 6000):
        prepared = prepare(replace(study, background=TAGS.format(constants)), trust=True)
        began = time.perf_counter()
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            try:
                miner.fit(np.arange(len(study.segments)), study.settings)
            except ilpmine.InputError:
                seconds = time.perf_counter() - began
            else:
                seconds = np.inf
        name = f"Refusing {constants:,} constants, 130 people, from the start of the search"
        yield Figure(name, f"{seconds:.1f} s", "2 s", seconds <= 2)
