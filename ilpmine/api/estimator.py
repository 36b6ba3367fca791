"""The rule learner as a scikit-learn classifier."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ilpmine.core.errors import InputError
from ilpmine.io.tables.durations import parse_duration
from ilpmine.learn.covering.settings import declared_settings
from ilpmine.learn.covering.splits import make_splits
from ilpmine.learn.covering.validation import Effort, learn_and_test, proved_by
from ilpmine.logic.aleph_files import Example, load_aleph_problem, parse_examples, program_source
from ilpmine.logic.problem import Problem, Source
from ilpmine.logic.terms import Compound, quote, term_text

_NOT_SETTINGS = ("background", "time_limit", "trust")


class RuleLearner(ClassifierMixin, BaseEstimator):
    """Learns Prolog rules that tell two classes of examples apart.

    `X` is a table with one column for each argument of the target, or a sequence. In a sequence,
    text such as `"parent(ann, bob)"` is read as Prolog, and any other value is the argument of a
    target that has just one. The greater of the two labels in `y` is the class that rules describe.

    Args:
        background: The path of a `.b` file, or its text: modes, determinations and clauses.
        time_limit: Seconds, or text such as `2min`, after which the rules so far are kept.
        trust: Run the background without the sandbox or its time bounds.

    The other arguments are the settings of `docs/learn.md`. None leaves the background's value.

    Attributes:
        theory_: The rules and their counts, as `learn_theory` returns them.
        classes_: The two labels.
    """

    def __init__(
        self,
        background: str | Path,
        *,
        strategy: str | None = None,
        i: int | None = None,
        clauselength: int | None = None,
        nodes: int | None = None,
        noise: float | None = None,
        minacc: float | None = None,
        minpos: int | None = None,
        minposfrac: float | None = None,
        minscore: float | None = None,
        depth: int | None = None,
        evalfn: str | None = None,
        m: float | None = None,
        samplesize: int | None = None,
        language: int | None = None,
        newvars: int | None = None,
        splitvars: bool | None = None,
        searchtime: float | None = None,
        time_limit: str | float | None = None,
        trust: bool = False,
    ) -> None:
        self.background, self.time_limit, self.trust = background, time_limit, trust
        self.strategy, self.i, self.clauselength, self.nodes = strategy, i, clauselength, nodes
        self.noise, self.minacc, self.minpos, self.minposfrac = noise, minacc, minpos, minposfrac
        self.minscore, self.depth, self.evalfn, self.m = minscore, depth, evalfn, m
        self.samplesize, self.language, self.newvars = samplesize, language, newvars
        self.splitvars, self.searchtime = splitvars, searchtime

    def fit(self, X: Any, y: Any) -> "RuleLearner":
        """Learn rules from labelled examples."""
        classes, labels = np.unique(np.asarray(y), return_inverse=True)
        if len(classes) != 2 or labels.shape != (len(X),):
            raise InputError("y must hold one label for each example, and exactly two classes.")
        limit_s = None if self.time_limit is None else parse_duration(self.time_limit, "time_limit")
        given = [item for item in self.get_params().items() if item[0] not in _NOT_SETTINGS]
        with self._load() as problem:
            settings = declared_settings(problem.declarations, given)
            examples = [
                Example(text, bool(label), f"X[{row}]")
                for row, (text, label) in enumerate(zip(_texts(problem, X), labels, strict=True))
            ]
            splits = make_splits(examples)
            self.theory_ = learn_and_test(settings, problem, splits, "background", Effort(limit_s))
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give the positive label to each example that Prolog proves with some rule."""
        check_is_fitted(self)
        with self._load() as problem:
            covered = proved_by(self.theory_, problem, _texts(problem, X))
        return self.classes_[covered.astype(int)]

    def _load(self) -> AbstractContextManager[Problem]:
        # Nothing stays in Prolog between calls, so a fitted learner can be copied and sent away.
        if isinstance(self.background, str) and ":-" in self.background:
            return load_aleph_problem(Source("background", self.background, self.trust))
        return load_aleph_problem(program_source(Path(self.background), self.trust))


def _texts(problem: Problem, examples: Any) -> list[str]:
    head = next((mode for mode in problem.modes if mode.is_head), None) or problem.head
    lines = []
    for number, row in enumerate(np.asarray(examples, dtype=object)):
        if isinstance(row, str) and row.startswith(f"{quote(head.name)}("):
            lines.append(row.rstrip().removesuffix("."))
            continue
        values = [
            v.item() if isinstance(v, np.generic) else v
            for v in np.atleast_1d(np.asarray(row, object))
        ]
        is_plain = all(isinstance(v, str | int | float | tuple) and v == v for v in values)
        if len(values) != head.arity or not is_plain:
            raise InputError(
                f"X[{number}] is {row!r}, but {head.name} needs {head.arity} values, each text or "
                "a number and none missing."
            )
        lines.append(term_text(Compound(head.name, tuple(values))))
    texts, _ = parse_examples(problem, "".join(f"{line}.\n" for line in lines), "X")
    if len(texts) != len(lines):
        raise InputError("Each item of X must be one example.")
    return texts
