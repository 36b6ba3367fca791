"""A forest fitted to labelled windows, and its scores on windows that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ilpmine.attention.features import Features, Preset
from ilpmine.attention.table import LabelledWindows
from ilpmine.core.parallel import run_parallel
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.folds import Fold
from ilpmine.evidence.forest import Forest, ForestSettings

TREES = 100
_MOST_ROWS_A_CLASS = 10_000
_MOST_UNMARKED_PER_MARKED = 12
_FEWEST_UNMARKED = 1_000
_ROWS_A_TREE = {"context": 1_500, "paper": 5_000}
_LARGEST_LEAF = 10
_MARKED_ROWS_PER_LEAF_ROW = 20
_SMOOTHING_SHARE_OF_FRAME = 0.25


@dataclass(frozen=True, eq=False)
class WindowScorer:
    """Gives each window the chance that it is marked.

    `odds_factor` undoes the thinning of the training rows. Scores are averaged with their
    neighbours' in a bell whose standard deviation is `smoothing` windows.
    """

    forest: Forest
    odds_factor: float
    smoothing: float

    def score(self, features: Features, lengths: Sequence[int]) -> Floats:
        """Score the windows of whole signals of these lengths, given one after another."""
        from scipy.ndimage import gaussian_filter1d

        share = self.forest.score(features).clip(0, 1)
        scores = share * self.odds_factor / (share * self.odds_factor + 1 - share)
        if not self.smoothing:
            return scores
        signals = np.split(scores, np.cumsum(lengths)[:-1])
        return np.concatenate([gaussian_filter1d(each, self.smoothing) for each in signals])


def fit_scorer(
    table: LabelledWindows, features: Features, rows: Ints, preset: Preset, seed: int
) -> WindowScorer:
    """Fit to some rows of the table, thinned so that rare marks still reach every tree."""
    rng = np.random.default_rng(seed)
    marked, unmarked = rows[table.labels[rows]], rows[~table.labels[rows]]
    most_unmarked = max(_MOST_UNMARKED_PER_MARKED * len(marked), _FEWEST_UNMARKED)
    kept_marked = rng.permutation(marked)[:_MOST_ROWS_A_CLASS]
    kept_unmarked = rng.permutation(unmarked)[: min(most_unmarked, _MOST_ROWS_A_CLASS)]
    thinning = [
        len(before) / len(after) if len(after) else 1.0
        for before, after in ((marked, kept_marked), (unmarked, kept_unmarked))
    ]
    kept = np.sort(np.concatenate([kept_marked, kept_unmarked]))
    leaf, smoothing = 1, 0.0
    if preset == "context" and len(marked):
        leaf = int(np.clip(len(marked) // _MARKED_ROWS_PER_LEAF_ROW, 1, _LARGEST_LEAF))
        smoothing = _SMOOTHING_SHARE_OF_FRAME * float(np.median(table.frame_lengths(rows)))
    settings = ForestSettings(TREES, leaf, max_rows_per_tree=_ROWS_A_TREE[preset])
    forest = Forest(features[table.window[kept]], table.labels[kept], settings, seed)
    return WindowScorer(forest, thinning[0] / thinning[1], smoothing)


class HeldOutScores(NamedTuple):
    """Each row's score, NaN if no fold could score it, and the forests' mean importances."""

    scores: Floats
    importances: Floats


def held_out_scores(
    table: LabelledWindows,
    features: Features,
    folds: Sequence[Fold],
    preset: Preset,
    seed: int,
    jobs: int | None,
    label: str,
) -> HeldOutScores:
    """Fit to each fold's training rows and score its test rows."""
    usable = [fold for fold in folds if len(fold.train) and len(fold.test)]
    tested = [np.unique(table.series[fold.test]) for fold in usable]
    work = [
        (fit_scorer(table, features, fold.train, preset, seed), table.spans[signals])
        for fold, signals in zip(usable, tested, strict=True)
    ]
    outcomes = run_parallel(partial(_score_signals, features), work, jobs, label)
    scores = np.full(len(table.labels), np.nan)
    for fold, (_, spans), (of_windows, _) in zip(usable, work, outcomes, strict=True):
        scores[fold.test] = of_windows[np.searchsorted(spans.rows(), table.window[fold.test])]
    importances = sum((found for _, found in outcomes), np.zeros(features.shape[1]))
    return HeldOutScores(scores, importances / (importances.sum() or 1.0))


def _score_signals(features: Features, work: tuple[WindowScorer, Windows]) -> tuple[Floats, Floats]:
    scorer, spans = work
    return scorer.score(features[spans.rows()], spans.lengths.tolist()), scorer.forest.importances()
