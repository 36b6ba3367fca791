"""Errors that come in runs, which would make any slowly changing rule look surer than it is.

Given the labels just before it, what is left of a label is independent of the rest. So those labels
join the baseline. That is exact only without fixed totals, and two corrections make up for them.
"""

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import kernels
from ilpmine.evidence.design import Design, ListedCoverage, RuleCoverage, group_means, unsigned

LAGS = (range(1, 2), range(2, 6))
# Runs that a study is too small to show are still allowed for up to this correlation.
UNSEEN_CORRELATION = 0.15


def earlier_labels(design: Design, labels: Bools) -> Floats:
    """Return a column for each of `LAGS`."""
    return np.column_stack([design.earlier(labels - labels.mean(), lags) for lags in LAGS])


def lag_bias(design: Design, labels: Bools, rows: Ints) -> Floats:
    """Return what to add to the likelihood's slope in their weights, when only `rows` move.

    Where a stretch's number of errors is fixed, one error makes the next less likely. The fit
    would read that as weaker runs.
    """
    stretch, moves = design.stretch[rows], np.isin(np.arange(len(design)), rows)
    rate = group_means(labels[rows].astype(float), stretch)
    pull = rate * (1 - rate) / np.maximum(np.bincount(stretch)[stretch] - 1, 1)
    return np.array([np.dot(pull, design.earlier(moves.astype(float), k)[rows]) for k in LAGS])


def extra_variance(
    design: Design, labels: Bools, dispersion: float, coverage: RuleCoverage, rules: Ints
) -> Floats:
    """Return by what factor each rule's count of errors varies more than the draws show.

    It grows with the runs in the labels times those in the rule, so a brief event pays nothing.
    Strong runs also make the baseline too sure of every label, which its `dispersion` shows.
    """
    errors = ListedCoverage.from_masks(labels[None])
    of_labels = _correlations(design, errors, np.zeros(1, dtype=np.int64))
    of_rules = _correlations(design, coverage, rules)
    return dispersion * (1 + (UNSEEN_CORRELATION + of_labels) * of_rules)


def _correlations(design: Design, coverage: RuleCoverage, rules: Ints) -> Floats:
    """How much likelier a covered segment is to follow another, within its stretch; at least 0."""
    size, found = np.bincount(design.stretch), np.zeros(len(rules))
    marked, count = np.zeros(len(design) + 1, dtype=np.uint8), np.zeros(len(size), dtype=np.int64)
    where = design.previous, design.stretch, size
    kernels.serial_correlations(
        coverage.indptr, unsigned(coverage), rules, *where, marked, count, found
    )
    return found.clip(0, 1)
