"""`ilpmine learn` beside Aleph.

ILPMINE_EARLIER may name a checkout of an earlier release, to compare with as well.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.aleph import AlephRun, run_aleph
from benchmarks.harness import ILPMINE, Figure, path_from, run_command
from benchmarks.inputs import write_problem

TRAINS = Path(__file__).parents[1] / "examples" / "trains"
N_FOLDS = 10

# Learning alone: from reading the files to the proved rules, with the libraries already loaded.
_TIME_LEARNING = """
import sys, timeit, warnings, ilpmine
warnings.simplefilter("ignore")
ilpmine.learn_theory(sys.argv[1])
times = timeit.repeat(lambda: ilpmine.learn_theory(sys.argv[2]), "gc.enable()", number=1, repeat=5)
print(min(times), ilpmine.learn_theory(sys.argv[2], folds=10).test_accuracy)
"""


@dataclass(frozen=True)
class _Accuracy:
    ours: float
    theirs: float


def targets(work: Path) -> Iterator[Figure]:
    """Speed and held-out accuracy on each classic problem, and memory when joins explode."""
    run_command([*ILPMINE, "learn", TRAINS])  # Compiles, on a first run.
    yield from _exploding_joins(work)
    aleph, data = path_from("ILPMINE_ALEPH"), path_from("ILPMINE_DATA")
    if aleph is None or data is None:
        yield Figure.skipped("learn beside Aleph", "ILPMINE_ALEPH and ILPMINE_DATA")
        return
    accuracies: list[_Accuracy] = []
    for program in sorted((data / "ilp").glob("*/*.b")):
        folder = shutil.copytree(program.parent, work / program.stem, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        yield from _beside_aleph(aleph, folder / program.stem, accuracies)
    gain = 100 * float(np.mean([each.ours - each.theirs for each in accuracies]))
    yield Figure("held-out accuracy, mean gain", f"{gain:+.1f} points", "0 (aim +3)", gain >= 0)


def _beside_aleph(aleph: Path, stem: Path, accuracies: list[_Accuracy]) -> Iterator[Figure]:
    holdout = stem.parent / "test_real.f", stem.parent / "test_real.n"
    has_holdout = holdout[0].exists()
    single = run_aleph(aleph, stem, test=holdout if has_holdout else None)
    ours_s, accuracy = _time_learning(stem, TRAINS.parents[1])
    yield _ratio(f"{stem.name}: one run, learning", ours_s, single.learning_s, 20)
    if earlier := path_from("ILPMINE_EARLIER"):
        then_s, then = _time_learning(stem, earlier)
        measured = f"{ours_s:.2f} s and {accuracy:.1%}; then {then_s:.2f} s and {then:.1%}"
        is_met = ours_s <= then_s and accuracy >= then
        yield Figure(f"{stem.name}: beside the earlier release", measured, "no worse", is_met)
    whole = run_command([*ILPMINE, "learn", stem, "--json"])
    yield _ratio(f"{stem.name}: one run, whole command", whole.wall_s, single.command_s, None)

    folds = _fold_folder(stem)
    ours = run_command([*ILPMINE, "learn", stem, "--folds", folds, "--json"])
    theirs = [_aleph_fold(aleph, stem, folds, number) for number in range(1, N_FOLDS + 1)]
    theirs_s = sum(run.command_s for run in theirs)
    yield _ratio(f"{stem.name}: ten folds, whole commands", ours.wall_s, theirs_s, 20)

    by_folds = _Accuracy(json.loads(ours.stdout)["test_accuracy"], _accuracy(theirs))
    yield _accuracy_figure(f"{stem.name}: accuracy over ten folds", by_folds)
    accuracies.append(by_folds)
    if has_holdout:  # The problem's own measure, so it is the one that enters the mean.
        accuracies[-1] = _Accuracy(json.loads(whole.stdout)["test_accuracy"], _accuracy([single]))
        yield _accuracy_figure(f"{stem.name}: accuracy on its test files", accuracies[-1])


def _time_learning(stem: Path, checkout: Path) -> tuple[float, float]:
    """The best of five runs of one checkout's learner, and its accuracy over ten drawn folds."""
    command = [sys.executable, "-c", _TIME_LEARNING, TRAINS, stem]
    run = run_command(["env", f"PYTHONPATH={checkout}", *command], cwd=stem.parent)
    seconds, accuracy = map(float, run.stdout.split())
    return seconds, accuracy


def _ratio(name: str, ours_s: float, theirs_s: float, target: int | None) -> Figure:
    measured = f"{theirs_s / ours_s:.1f}x ({ours_s:.2f} s, Aleph {theirs_s:.1f} s)"
    if target is None:
        return Figure(name, measured)
    return Figure(name, measured, f"{target}x", theirs_s / ours_s >= target)


def _accuracy(runs: list[AlephRun]) -> float:
    return sum(run.test_correct for run in runs) / sum(run.test_total for run in runs)


def _accuracy_figure(name: str, accuracy: _Accuracy) -> Figure:
    measured = f"{accuracy.ours:.1%} (Aleph {accuracy.theirs:.1%})"
    return Figure(name, measured, "at most 1 point lower", accuracy.ours >= accuracy.theirs - 0.01)


def _facts(path: Path) -> list[str]:
    lines = (line.strip() for line in path.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("%")]


def _fold_folder(stem: Path) -> Path:
    """Return the problem's own folds, or deal its training examples into some."""
    folder = stem.parent / "folds"
    if not folder.exists():
        folder.mkdir()
        for suffix in ".f", ".n":
            facts = np.random.default_rng(0).permutation(_facts(stem.with_suffix(suffix)))
            for number in range(N_FOLDS):
                text = "\n".join(facts[number::N_FOLDS]) + "\n"
                (folder / f"{stem.name}{number + 1}{suffix}").write_text(text)
    return folder


def _aleph_fold(aleph: Path, stem: Path, folds: Path, number: int) -> AlephRun:
    """Run Aleph on the examples outside one fold, in their original order."""
    name = f"without{number}"
    held = folds / f"{stem.name}{number}.f", folds / f"{stem.name}{number}.n"
    for path in held:
        left_out = set(_facts(path))
        kept = [fact for fact in _facts(stem.with_suffix(path.suffix)) if fact not in left_out]
        (stem.parent / f"{name}{path.suffix}").write_text("\n".join(kept) + "\n")
    lines = stem.with_suffix(".b").read_text().splitlines()
    # The problem's own training and test files would replace the fold's.
    kept = [line for line in lines if "set(train_" not in line and "set(test_" not in line]
    (stem.parent / f"{name}.b").write_text("\n".join(kept) + "\n")
    return run_aleph(aleph, stem.parent / name, test=held)


def _exploding_joins(work: Path) -> Iterator[Figure]:
    """Dense graphs, in which a path of four edges has millions of bindings an example."""
    rng = np.random.default_rng(0)
    n_graphs, n_nodes = 100, 40
    facts = [
        f"edge(g{graph}, n{a}, n{b})."
        for graph in range(n_graphs)
        for a, b in np.argwhere(rng.random((n_nodes, n_nodes)) < 0.6)
        if a != b
    ]
    facts += [f"red(g{graph}, n{rng.integers(n_nodes)})." for graph in range(n_graphs // 2)]
    facts += [f"red(g{graph}, isolated)." for graph in range(n_graphs // 2, n_graphs)]
    modes = """
    :- modeh(1, reached(+graph)). :- modeb(*, edge(+graph, -node, -node)).
    :- modeb(1, red(+graph, +node)). :- set(clauselength, 6). :- set(noise, 5).
    :- determination(reached/1, edge/3). :- determination(reached/1, red/2).
    """
    # A few swapped labels leave seeds that no rule explains, whose searches go to full length.
    is_positive = (np.arange(n_graphs) < n_graphs // 2) ^ (np.arange(n_graphs) % 17 == 0)
    stem = write_problem(work / "dense", modes + "\n".join(facts), "reached(g{})", is_positive)
    run = run_command([*ILPMINE, "learn", stem, "--json"])
    bindings = n_graphs * n_nodes * (0.6 * (n_nodes - 1)) ** 4
    accuracy = json.loads(run.stdout)["train_accuracy"]
    yield Figure(
        f"dense graphs, {bindings:.0e} bindings of a four-edge path",
        f"{run.peak_mb:.0f} MB, {run.wall_s:.1f} s, training accuracy {accuracy:.0%}",
        "under 1 GB",
        run.peak_mb < 1000,
    )
