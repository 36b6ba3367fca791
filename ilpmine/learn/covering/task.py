"""A problem in Aleph's files, opened for learning: its background, settings and examples."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.covering.induction import Learner
from ilpmine.learn.covering.settings import LearnSettings, read_settings, with_depth_if_needed
from ilpmine.learn.covering.splits import draw_folds, make_splits
from ilpmine.learn.covering.theory import Theory
from ilpmine.learn.covering.validation import learn_and_test
from ilpmine.logic import aleph_files
from ilpmine.logic.aleph_files import Example, read_examples, with_suffix
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem, load_problem

Folds = int | str | Path | None  # A number to draw, or a folder.


@dataclass(frozen=True)
class LearningTask:
    """Make one with `open_task`."""

    problem: Problem
    stem: Path
    settings: LearnSettings

    def learn(self, folds: Folds, seed: int, time_limit_s: float | None) -> Theory:
        """Learn from the training examples, and test on the test files and the folds."""
        train, settings = self._training_examples(), self.settings
        test = self._read(settings.test_pos, True) + self._read(settings.test_neg, False)
        splits = make_splits(train, test, self._folds(train, folds, seed))
        return learn_and_test(settings, self.problem, splits, f"{self.stem}.b", time_limit_s)

    def bottom_clause(self, number: int) -> Clause:
        """Return the bottom clause of a positive example, counted from 1."""
        positives = [example for example in self._training_examples() if example.is_positive]
        if not 1 <= number <= len(positives):
            raise InputError(f"There is no example {number}. Give one from 1 to {len(positives)}.")
        return _saturate(self.settings, self.problem, positives[number - 1], f"{self.stem}.b")

    def _training_examples(self) -> list[Example]:
        positive, negative = (with_suffix(self.stem, suffix) for suffix in (".f", ".n"))
        positives = self._read(self.settings.train_pos or positive.name, True)
        if not positives:
            raise InputError(f"{positive}: there are no positive examples. Add some as facts.")
        usual = negative.name if negative.exists() else None
        negatives = self._read(self.settings.train_neg or usual, False)
        if not negatives:
            warn(f"{negative}: there are no negative examples, so nothing holds a rule back.")
        return positives + negatives

    def _read(self, name: str | None, is_positive: bool) -> list[Example]:
        """Read a file from the problem's folder, else from the working folder."""
        if name is None:
            return []
        beside = self.stem.parent / name
        path = Path(name) if Path(name).is_file() and not beside.exists() else beside
        return read_examples(self.problem, path, is_positive)

    def _folds(self, train: list[Example], folds: Folds, seed: int) -> list[list[Example]]:
        if isinstance(folds, str) and folds.removeprefix("-").isdecimal():
            folds = int(folds)
        if not isinstance(folds, str | Path):
            return draw_folds(train, int(folds), seed) if folds else []
        beside = self.stem.parent / folds
        folder = beside if beside.exists() and not Path(folds).exists() else Path(folds)
        return aleph_files.read_folds(self.problem, folder, self.stem.name)


@contextmanager
def open_task(path: Path, overrides: Mapping[str, Any], trust: bool) -> Iterator[LearningTask]:
    """Load a problem for the length of the block. `overrides` replace its settings."""
    stem = aleph_files.problem_stem(path)
    with load_problem([aleph_files.program_source(with_suffix(stem, ".b"), trust)]) as problem:
        yield LearningTask(problem, stem, read_settings(problem.declarations, overrides.items()))


@with_depth_if_needed
def _saturate(settings: LearnSettings, problem: Problem, example: Example, name: str) -> Clause:
    learner = Learner(problem, [example.text], settings, name)
    bottoms = learner.bottoms(0)
    if not bottoms:
        raise InputError(f"{example.place}: {example.text} fits no modeh. Add one that does.")
    learner.warn_of_limits()
    return bottoms[0].clause(range(len(bottoms[0].literals)))
