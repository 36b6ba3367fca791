"""Learn a theory, repeat the learning without each fold, and have Prolog prove the counts."""

import math
import time
from itertools import compress

import numpy as np

from ilpmine.core.progress import stage, warn
from ilpmine.learn.covering.induction import Induced, Learner
from ilpmine.learn.covering.settings import LearnSettings, with_depth_if_needed
from ilpmine.learn.covering.splits import Split, Splits
from ilpmine.learn.covering.theory import Counts, LearnedRule, Theory
from ilpmine.learn.proof import prove_each
from ilpmine.logic.problem import Problem


@with_depth_if_needed
def learn_and_test(
    settings: LearnSettings, problem: Problem, splits: Splits, name: str, time_limit_s: float | None
) -> Theory:
    """Run the main split and the folds. They share the time limit equally."""
    with stage("Preparing the search (compiled on first use)"):
        learner = Learner(problem, splits.texts, settings, name)
    labels, runs = splits.labels, [splits.main, *splits.folds]
    results = _induce_each(learner, runs, labels, time_limit_s or math.inf)
    holdout, *folds = (
        Counts.of(_proved(problem, result, splits, run.test).any(axis=0), labels[run.test])
        for result, run in zip(results, runs, strict=True)
    )
    train = splits.main.train
    proved = _proved(problem, results[0], splits, train)
    covered = proved.any(axis=0)
    missed = np.flatnonzero(train)[labels[train] & ~covered]
    return Theory(
        settings=settings,
        rules=_rules(results[0], proved, labels[train]),
        train=Counts.of(covered, labels[train]),
        uncovered=[splits.texts[example] for example in missed],
        holdout=holdout if holdout.total else None,
        folds=[fold for fold in folds if fold.total],
        timed_out=any(result.timed_out for result in results),
    )


def _induce_each(
    learner: Learner, runs: list[Split], labels: np.ndarray, time_limit_s: float
) -> list[Induced]:
    end, results = time.monotonic() + time_limit_s, []
    with stage("Learning", sum(int((run.train & labels).sum()) for run in runs)) as advance:
        for number, run in enumerate(runs):
            deadline = time.monotonic() + (end - time.monotonic()) / (len(runs) - number)
            positives, negatives = run.train & labels, run.train & ~labels
            results.append(learner.induce(positives, negatives, deadline, advance))
    learner.warn_of_limits()
    if any(result.timed_out for result in results):
        warn("The time limit ended the search. These are the rules found so far.")
    return results


def _proved(problem: Problem, result: Induced, splits: Splits, among: np.ndarray) -> np.ndarray:
    found = map(np.flatnonzero, result.covers[:, among])
    return prove_each(problem, result.clauses, list(compress(splits.texts, among)), found)


def _rules(result: Induced, proved: np.ndarray, labels: np.ndarray) -> list[LearnedRule]:
    counts = [(proved & among).sum(axis=1).tolist() for among in (labels, ~labels)]
    new = np.diff(np.logical_or.accumulate(proved & labels).sum(axis=1), prepend=0)
    return list(map(LearnedRule, result.clauses, *counts, new.tolist()))
