"""Learn rules from a problem in Aleph's format."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.store.output import output_file
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.files import read_bytes
from ilpmine.learn.covering.induction import Learner
from ilpmine.learn.covering.settings import Settings, read_settings, with_depth_if_needed
from ilpmine.learn.covering.splits import draw_folds, make_splits
from ilpmine.learn.covering.theory import PROGRAM_TITLE, Theory
from ilpmine.learn.covering.validation import learn_and_test
from ilpmine.logic import aleph_files
from ilpmine.logic.aleph_files import Example, read_examples, with_suffix
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem, load_problem


def learn_theory(
    stem: str | Path,
    *,
    folds: int | str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    time_limit: str | float | None = None,
    seed: int = 0,
    trust: bool = False,
    out: str | Path | None = None,
) -> Theory:
    """Learn a theory from `STEM.b`, `STEM.f` and `STEM.n`.

    Args:
        stem: The files' path without a suffix; or one of them; or a folder with one `.b` file.
        folds: A number of folds to draw, or a folder with `NAME1.f`, `NAME1.n`, `NAME2.f` ...
        settings: Values that replace those of the `.b` file, such as `{"noise": 5}`.
        time_limit: Seconds, or text such as `2min`, after which the rules so far are returned.
        seed: Chooses the folds, where they are drawn. Learning itself is not random.
        trust: Run the Prolog files without the sandbox or its time bounds.
        out: A file to save the rules in, as Prolog.
    """
    limit_s = None if time_limit is None else parse_duration(time_limit, "time limit")
    if out is not None:
        _require_ours(Path(out))
    with _opened(stem, settings, trust) as (problem, path, chosen):
        train = _training_examples(problem, path, chosen)
        test = [
            example
            for name, is_positive in ((chosen.test_pos, True), (chosen.test_neg, False))
            if name is not None
            for example in read_examples(problem, _beside(path, name), is_positive)
        ]
        splits = make_splits(train, test, _folds(problem, path, train, folds, seed))
        theory = learn_and_test(problem, splits, chosen, f"{path}.b", limit_s)
    if out is not None:
        with output_file(Path(out)) as staging:
            staging.write_text(theory.to_prolog(), encoding="utf-8")
    return theory


def bottom_clause(
    stem: str | Path, number: int, *, settings: Mapping[str, Any] | None = None, trust: bool = False
) -> Clause:
    """Return the bottom clause of a positive example, counted from 1."""
    with _opened(stem, settings, trust) as (problem, path, chosen):
        positives = [e for e in _training_examples(problem, path, chosen) if e.is_positive]
        if not 1 <= number <= len(positives):
            raise InputError(f"There is no example {number}. Give one from 1 to {len(positives)}.")
        saturate = partial(_saturate, problem, positives[number - 1], f"{path}.b")
        return with_depth_if_needed(saturate, chosen)


def _saturate(problem: Problem, example: Example, name: str, settings: Settings) -> Clause:
    learner = Learner(problem, [example.text], settings, name)
    bottoms = learner.bottoms(0)
    if not bottoms:
        raise InputError(f"{example.place}: {example.text} fits no modeh. Add one that does.")
    learner.warn_of_limits()
    return bottoms[0].clause(range(len(bottoms[0].literals)))


def _require_ours(out: Path) -> None:
    if out.exists() and not read_bytes(out).startswith(PROGRAM_TITLE.encode()):
        raise InputError(f"{out} exists, and holds no rules from ilpmine. Give another name.")


@contextmanager
def _opened(
    stem: str | Path, settings: Mapping[str, Any] | None, trust: bool
) -> Iterator[tuple[Problem, Path, Settings]]:
    path = aleph_files.problem_stem(Path(stem))
    with load_problem([aleph_files.program_source(with_suffix(path, ".b"), trust)]) as problem:
        yield problem, path, read_settings(problem.declarations, (settings or {}).items())


def _training_examples(problem: Problem, stem: Path, settings: Settings) -> list[Example]:
    positive, negative = (
        _beside(stem, name) if name else with_suffix(stem, suffix)
        for name, suffix in ((settings.train_pos, ".f"), (settings.train_neg, ".n"))
    )
    positives = read_examples(problem, positive, True)
    if not positives:
        raise InputError(f"{positive}: there are no positive examples. Add some, one fact each.")
    is_given = settings.train_neg or negative.exists()
    negatives = read_examples(problem, negative, False) if is_given else []
    if not negatives:
        warn(f"{negative}: there are no negative examples, so nothing holds a rule back.")
    return positives + negatives


def _beside(stem: Path, name: str) -> Path:
    """Find a file that a setting names: in the problem's folder, else in the working folder."""
    return (
        Path(name)
        if Path(name).is_file() and not (stem.parent / name).exists()
        else stem.parent / name
    )


def _folds(
    problem: Problem, stem: Path, train: list[Example], folds: int | str | Path | None, seed: int
) -> list[list[Example]]:
    if isinstance(folds, str) and folds.removeprefix("-").isdecimal():
        folds = int(folds)
    if folds is None or folds == 0:
        return []
    if not isinstance(folds, str | Path):
        return draw_folds(train, int(folds), seed)
    folder = Path(folds) if Path(folds).exists() else stem.parent / folds
    return aleph_files.read_folds(problem, folder if folder.exists() else Path(folds), stem.name)


def __getattr__(name: str) -> Any:
    # scikit-learn takes longer to import than most problems take to learn.
    if name != "RuleLearner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ilpmine.api.estimator import RuleLearner

    return RuleLearner
