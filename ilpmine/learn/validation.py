"""Learn a theory, repeat the learning without each fold, and have Prolog prove the counts."""

import math
import time
from itertools import compress

import numpy as np

from ilpmine.core.progress import stage, warn
from ilpmine.learn.covering import Induced, Learner
from ilpmine.learn.proof import prove_each
from ilpmine.learn.settings import Settings
from ilpmine.learn.splits import Splits
from ilpmine.learn.theory import Counts, Rule, Theory
from ilpmine.logic.problem import Problem


def learn_and_test(
    problem: Problem, splits: Splits, settings: Settings, name: str, time_limit_s: float | None
) -> Theory:
    """Run the main split and the folds. They share the time limit equally."""
    learner = Learner(problem, splits.texts, settings, name)
    labels, runs = splits.labels, [splits.main, *splits.folds]
    end = time.monotonic() + (math.inf if time_limit_s is None else time_limit_s)
    results = []
    with stage("Learning", sum(int((run.train & labels).sum()) for run in runs)) as advance:
        for number, run in enumerate(runs):
            deadline = time.monotonic() + (end - time.monotonic()) / (len(runs) - number)
            results.append(
                learner.induce(run.train & labels, run.train & ~labels, deadline, advance)
            )
    learner.warn_of_limits()
    timed_out = any(result.timed_out for result in results)
    if timed_out:
        warn("The time limit ended the search. These are the rules found so far.")
    proved = _proved(problem, results[0], splits, splits.main.train)
    covered, train_labels = proved.any(axis=0), labels[splits.main.train]
    holdout, *folds = (
        Counts.of(_proved(problem, result, splits, run.test).any(axis=0), labels[run.test])
        for result, run in zip(results, runs, strict=True)
    )
    return Theory(
        *(settings, _rules(results[0], proved, train_labels), Counts.of(covered, train_labels)),
        uncovered=list(
            compress(compress(splits.texts, splits.main.train), train_labels & ~covered)
        ),
        holdout=holdout if holdout.total else None,
        folds=[fold for fold in folds if fold.total],
        timed_out=timed_out,
    )


def _proved(problem: Problem, result: Induced, splits: Splits, among: np.ndarray) -> np.ndarray:
    found = map(np.flatnonzero, result.covers[:, among])
    return prove_each(problem, result.clauses, list(compress(splits.texts, among)), found)


def _rules(result: Induced, proved: np.ndarray, labels: np.ndarray) -> list[Rule]:
    so_far = np.logical_or.accumulate(proved & labels).sum(axis=1)
    counts = (
        (proved & labels).sum(axis=1),
        (proved & ~labels).sum(axis=1),
        np.diff(so_far, prepend=0),
    )
    return [Rule(*row) for row in zip(result.clauses, *(c.tolist() for c in counts), strict=True)]
