"""How well scores rank labelled examples: ROC and precision-recall curves and their areas."""

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.core.types import Floats

CURVE_POINTS = 200


class Ranking:
    """Labels ordered by falling score, sorted once so that rows can be re-weighted cheaply.

    Tied scores form one threshold. An area is NaN when a class that it needs is absent.
    """

    def __init__(self, labels: ArrayLike, scores: ArrayLike) -> None:
        values = np.asarray(scores, dtype=np.float64)
        self._positive = np.asarray(labels).astype(bool)
        if values.shape != self._positive.shape or np.isnan(values).any():
            raise ValueError("Every label needs one score, and no score may be NaN.")
        thresholds, rank = np.unique(-values, return_inverse=True)
        self._width = len(thresholds) + 1
        self._cell = rank + 1 + self._width * ~self._positive

    def counts(self, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the true and false positives at each threshold, starting from none flagged."""
        found = np.bincount(self._cell, weights, 2 * self._width).reshape(2, -1)
        true, false = found.cumsum(axis=1, dtype=np.float64)
        return true, false

    def auc(self, weights: Floats | None = None) -> float:
        """Return the chance that a positive outranks a negative, ties counting half."""
        true, false = self.counts(weights)
        pairs = true[-1] * false[-1]
        ranked = (false[1:] - false[:-1]) @ (true[1:] + true[:-1]) / 2
        return float(ranked / pairs) if pairs else np.nan

    def average_precision(self, weights: Floats | None = None) -> float:
        """Return the precision averaged over the positives, without interpolation."""
        true, false = self.counts(weights)
        if not true[-1]:
            return np.nan
        return float((true[1:] - true[:-1]) @ _share(true, true + false)[1:] / true[-1])


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the area under the ROC curve, or NaN unless both classes occur."""
    return Ranking(labels, scores).auc()


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """Return the false and the true positive rate at each threshold, from (0, 0) to (1, 1)."""
    true, false = Ranking(labels, scores).counts()
    return _share(false, false[-1]), _share(true, true[-1])


def precision_recall_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """Return the recall and the precision at each threshold, by rising recall."""
    true, false = Ranking(labels, scores).counts()
    return _share(true, true[-1])[1:], _share(true, true + false)[1:]


def drawn_points(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Keep enough of a curve to draw it, at even distances along it."""
    along = np.r_[0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))]
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], CURVE_POINTS)))
    return x[kept].round(4), y[kept].round(4)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
