"""A problem in Aleph's files, opened for learning: its background, settings and examples."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.covering.learner import Learner
from ilpmine.learn.covering.settings import (
    FileNames,
    LearnSettings,
    declared_settings,
    with_depth_if_needed,
)
from ilpmine.learn.covering.splits import draw_folds, make_splits
from ilpmine.learn.covering.theory import Theory
from ilpmine.learn.covering.validation import Effort, learn_and_test
from ilpmine.logic import aleph_files
from ilpmine.logic.aleph_files import Example, read_examples
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem

_USUAL_FOLDS = 10

Folds = int | str | Path | None  # A number to draw, or a folder.


@dataclass(frozen=True)
class LearningTask:
    """Make one with `open_task`."""

    problem: Problem
    file: Path  # The one with the background.
    settings: LearnSettings

    def learn(self, folds: Folds, effort: Effort) -> Theory:
        """Learn from the training examples, and test on the test files and the folds."""
        train, settings = self._training_examples(), self.settings
        test = self._read(settings.test_pos, True) + self._read(settings.test_neg, False)
        if effort.permutations and folds in (None, 0, "0"):
            folds = min(_USUAL_FOLDS, len({example.text for example in train}))
        splits = make_splits(train, test, self._folds(train, folds, effort.seed))
        return learn_and_test(settings, self.problem, splits, str(self.file), effort)

    def bottom_clause(self, number: int) -> Clause:
        """Return the bottom clause of a positive example, counted from 1."""
        positives = [example for example in self._training_examples() if example.is_positive]
        if not 1 <= number <= len(positives):
            raise InputError(f"There is no example {number}. Give one from 1 to {len(positives)}.")
        return _saturate(self.settings, self.problem, positives[number - 1], str(self.file))

    def _training_examples(self) -> list[Example]:
        positives, where = self._of_class(self.settings.train_pos, True)
        if not positives:
            raise InputError(f"{where}: there are no positive examples. Add some as facts.")
        negatives, where = self._of_class(self.settings.train_neg, False)
        if self.settings.evalfn == "posonly" and negatives:
            warn(f"{where}: under evalfn = posonly, negative examples are only counted.")
        if self.settings.evalfn != "posonly" and not negatives:
            warn(
                f"{where}: there are no negative examples, so nothing holds a rule back. "
                "To learn from positives alone, set evalfn to posonly."
            )
        return positives + negatives

    def _of_class(self, names: FileNames, is_positive: bool) -> tuple[list[Example], object]:
        """Return the training examples of one class, and where they were sought."""
        usual = self.file.with_suffix(".f" if is_positive else ".n")
        if names is not None:
            return self._read(names, is_positive), names
        has_sections = any(d.term.name == "begin_in_pos" for d in self.problem.declarations)
        if has_sections or (self.file.suffix != ".b" and not usual.exists()):
            return aleph_files.section_examples(self.problem, is_positive), self.file
        return self._read(usual.name if is_positive or usual.exists() else None, is_positive), usual

    def _read(self, names: FileNames, is_positive: bool) -> list[Example]:
        """Read files from the problem's folder, else from the working folder."""
        examples = []
        for name in [names] if isinstance(names, str) else names or ():
            beside = self.file.parent / name
            path = Path(name) if Path(name).is_file() and not beside.exists() else beside
            examples += read_examples(self.problem, path, is_positive)
        return examples

    def _folds(self, train: list[Example], folds: Folds, seed: int) -> list[list[Example]]:
        if isinstance(folds, str) and folds.removeprefix("-").isdecimal():
            folds = int(folds)
        if not isinstance(folds, str | Path):
            return draw_folds(train, int(folds), seed) if folds else []
        beside = self.file.parent / folds
        folder = beside if beside.exists() and not Path(folds).exists() else Path(folds)
        return aleph_files.read_folds(self.problem, folder, self.file.stem)


@contextmanager
def open_task(path: Path, overrides: Mapping[str, Any], trust: bool) -> Iterator[LearningTask]:
    """Load a problem for the length of the block. `overrides` replace its settings."""
    file = aleph_files.problem_file(path)
    with aleph_files.load_aleph_problem(aleph_files.program_source(file, trust)) as problem:
        yield LearningTask(
            problem, file, declared_settings(problem.declarations, overrides.items())
        )


@with_depth_if_needed
def _saturate(settings: LearnSettings, problem: Problem, example: Example, name: str) -> Clause:
    learner = Learner(problem, [example.text], settings, name)
    bottoms = learner.bottoms(0)[-1 if settings.splitvars else 0 :]
    if not bottoms:
        raise InputError(f"{example.place}: {example.text} fits no modeh. Add one that does.")
    learner.warn_of_limits()
    return bottoms[0].clause(range(len(bottoms[0].literals)))
