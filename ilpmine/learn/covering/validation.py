"""Learn a theory, repeat the learning without each fold, and have Prolog prove the counts."""

import math
import time
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import Advance, stage, warn
from ilpmine.learn.covering.contest import Contest
from ilpmine.learn.covering.induction import Induced, induce
from ilpmine.learn.covering.language import head_modes, indicator
from ilpmine.learn.covering.learner import Learner, configure
from ilpmine.learn.covering.program import ENDLESS, PROVED, RecursiveProgram
from ilpmine.learn.covering.random_examples import random_examples
from ilpmine.learn.covering.recursion import induce_recursive
from ilpmine.learn.covering.settings import LearnSettings, with_depth_if_needed
from ilpmine.learn.covering.splits import Split, Splits
from ilpmine.learn.covering.theory import Counts, LearnedRule, ShuffleTest, Theory
from ilpmine.learn.proof import prove_each
from ilpmine.logic.problem import Problem

MAX_PERMUTATIONS = 10_000


@dataclass(frozen=True)
class Effort:
    """How long learning may take in all, how often labels are shuffled, and the random seed."""

    time_limit_s: float | None = None
    permutations: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.permutations <= MAX_PERMUTATIONS:
            raise InputError(
                f"permutations is {self.permutations}. Give 0 to {MAX_PERMUTATIONS:,}."
            )


@with_depth_if_needed
def learn_and_test(
    settings: LearnSettings, problem: Problem, splits: Splits, name: str, effort: Effort
) -> Theory:
    """Run the main split, the folds and any shuffles. All runs share the time limit equally."""
    labels, train = splits.labels, splits.main.train
    if effort.permutations and (settings.evalfn == "posonly" or labels.all()):
        raise InputError("permutations need negative examples to learn from. Add some, or drop it.")
    with stage("Preparing the search (compiled on first use)"):
        runs = _Runs(settings, problem, splits, name, effort)
    main, *others = runs.learn_each()
    rows, covered = runs.prove(main, train)
    if runs.learner.program is None:
        runs.learner.hooks.warn_if_violated(main.clauses)
    tested = zip([main, *others], [splits.main, *splits.folds], strict=True)
    holdout, *folds = (Counts.of(runs.prove(x, run.test)[1], labels[run.test]) for x, run in tested)
    shuffles = runs.shuffle_test(folds) if effort.permutations else None
    runs.warn_of_limits()
    program = runs.learner.program
    return Theory(
        settings=settings,
        rules=_rules(main, rows, labels[train]),
        train=Counts.of(covered, labels[train]),
        uncovered=[splits.texts[k] for k in np.flatnonzero(train)[labels[train] & ~covered]],
        holdout=holdout if holdout.total else None,
        folds=[fold for fold in folds if fold.total],
        timed_out=runs.timed_out,
        shuffles=shuffles,
        given=program.given if program else [],
        tabled=program.tabled(main.clauses) if program else None,
    )


def proved_by(theory: Theory, problem: Problem, examples: list[str]) -> np.ndarray:
    """Mark the examples that a learned theory proves in a freshly loaded background."""
    configure(problem, theory.settings)
    clauses = [rule.clause for rule in theory.rules]
    if not (theory.tabled or theory.given):
        return np.asarray(problem.covers_each(clauses, examples).any(axis=0))
    head = [*theory.given, *clauses][0].head
    program = RecursiveProgram(problem, indicator(head.name, len(head.args)), [], examples)
    program.given = theory.given
    program.load(clauses)
    return program.outcomes(examples) == PROVED


class _Runs:
    """Runs of one learner. Its examples are the problem's, and then any random ones of each run."""

    def __init__(
        self, settings: LearnSettings, problem: Problem, splits: Splits, name: str, effort: Effort
    ) -> None:
        self._splits, self._effort = splits, effort
        texts, self._random = list(splits.texts), []
        for run in (splits.main, *splits.folds) if settings.evalfn == "posonly" else ():
            heads, positives = (
                head_modes(problem, texts[0], name),
                self._texts(run.train & splits.labels),
            )
            drawn = random_examples(problem, heads, positives, settings, effort.seed)
            self._random.append(slice(len(texts), len(texts) + len(drawn)))
            texts += drawn
        self.learner = Learner(problem, texts, settings, name)
        self._end = time.monotonic() + (effort.time_limit_s or math.inf)
        self._runs_left = 1 + len(splits.folds) * (1 + effort.permutations)
        self.timed_out, self._n_endless = False, 0

    def learn_each(self) -> list[Induced]:
        """Learn from the main split, and without each fold."""
        labels, runs = self._splits.labels, [self._splits.main, *self._splits.folds]
        with stage("Learning", sum(int((run.train & labels).sum()) for run in runs)) as advance:
            return [self._learn(run, labels, advance, number) for number, run in enumerate(runs)]

    def prove(self, result: Induced, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return Prolog's proof of some examples: by each clause, and by the whole theory."""
        texts, program = self._texts(among), self.learner.program
        if result.covers is not None:
            found = map(np.flatnonzero, result.covers[:, : len(among)][:, among])
            rows = prove_each(self.learner.problem, result.clauses, texts, found)
            return rows, np.asarray(rows.any(axis=0))
        assert program is not None
        program.load(result.clauses)
        outcomes = program.outcomes(texts)
        self._n_endless += int((outcomes == ENDLESS).sum())
        return program.covers_each(result.clauses, texts), outcomes == PROVED

    def shuffle_test(self, folds: list[Counts]) -> ShuffleTest:
        """Repeat the whole cross-validation with the labels shuffled within each fold."""
        rng, splits = np.random.default_rng(self._effort.seed), self._splits
        n_endless, correct = self._n_endless, np.zeros(self._effort.permutations, dtype=np.int64)
        with stage("Shuffling the labels", len(correct)) as advance:
            for number in range(len(correct)):
                labels = splits.shuffled_labels(rng)
                for fold in splits.folds:
                    result = self._learn(fold, labels, lambda steps=1: None)
                    correct[number] += (self.prove(result, fold.test)[1] == labels[fold.test]).sum()
                advance()
        self._n_endless = n_endless
        observed = sum(fold.true_positives + fold.true_negatives for fold in folds)
        mean = float(correct.mean()) / sum(fold.total for fold in folds)
        return ShuffleTest(len(correct), int((correct >= observed).sum()), mean)

    def warn_of_limits(self) -> None:
        """Tell the user what the runs could not reach."""
        self.learner.warn_of_limits()
        if self.timed_out:
            warn("The time limit ended the search. These are the rules found so far.")
        if self._n_endless:
            warn(
                f"The proof of {self._n_endless} examples never ends or meets an error, so they "
                "count as not covered. Add examples like them to those learned from."
            )

    def _texts(self, among: np.ndarray) -> list[str]:
        return list(compress(self._splits.texts, among))

    def _learn(self, run: Split, labels: np.ndarray, advance: Advance, number: int = 0) -> Induced:
        learner = self.learner
        positives, negatives = np.zeros((2, len(learner.texts)), dtype=bool)
        positives[: len(labels)] = run.train & labels
        if self._random:
            negatives[self._random[number]] = True
        else:
            negatives[:] = run.train & ~labels
        if positives.any():
            learner.hooks.tell_examples(
                Contest(learner.settings, learner.texts, positives, negatives)
            )
        now = time.monotonic()
        with learner.problem.until(now + (self._end - now) / self._runs_left):
            strategy = induce if learner.program is None else induce_recursive
            result = strategy(learner, positives, negatives, advance)
        self._runs_left -= 1
        self.timed_out |= result.timed_out
        return result


def _rules(result: Induced, proved: np.ndarray, labels: np.ndarray) -> list[LearnedRule]:
    counts = [(proved & among).sum(axis=1).tolist() for among in (labels, ~labels)]
    new = np.diff(np.logical_or.accumulate(proved & labels).sum(axis=1), prepend=0)
    return list(map(LearnedRule, result.clauses, *counts, new.tolist()))
