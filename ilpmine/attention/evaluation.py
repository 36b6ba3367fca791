"""The paper's three evaluations: accuracy, transfer between views, and AUC against k-NN and SST."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ilpmine.attention.cues import change_scores
from ilpmine.attention.features import Preset
from ilpmine.attention.grid import WindowGrid
from ilpmine.attention.scorer import HeldOutScores, held_out_scores
from ilpmine.attention.table import LabelledWindows
from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.folds import Fold, grouped_folds
from ilpmine.evidence.intervals import Estimate, share_bootstrap
from ilpmine.evidence.metrics import Ranking, auc, drawn_points, roc_curve
from ilpmine.evidence.performance import WIDENING_FOR_REFITTING, auc_trials
from ilpmine.io.store.records import plain_values

DEFAULT_FOLDS = 10
_RIVAL_CELLS = 64
_SCORE_STEPS = 256


@dataclass(frozen=True)
class Measures:
    """How well scores fit the labels of some rows.

    `accuracy` calls a window marked above 0.5; it is NaN for k-NN and SST, which give no chances.
    Always answering "unmarked" or "marked" scores `majority_accuracy`, and guessing gives an
    average precision of `marked_share`. The AUC's interval resamples whole series.
    `within_series_auc` compares only windows of one series, so it gives no credit for telling
    which series get many marks.
    """

    auc: Estimate
    within_series_auc: float
    average_precision: float
    accuracy: float
    majority_accuracy: float
    marked_share: float


@dataclass(frozen=True)
class Method:
    """One method on unseen series and, if it learns, under the paper's split."""

    name: str
    unseen_series: Measures
    paper_split: Measures | None
    false_positive_rate: Floats
    true_positive_rate: Floats


@dataclass(frozen=True)
class Transfer:
    """A model of the marks in one view, scored on unseen series against those in another."""

    trained_on: str
    tested_on: str
    measures: Measures


@dataclass(frozen=True)
class ViewerModels:
    """One viewer's marks on unseen series, predicted from everyone's marks and from their own."""

    viewer: str
    pooled: Measures
    own: Measures


@dataclass(frozen=True)
class Evaluation:
    """The evaluations of one preset, which is the first of `methods`."""

    window: str
    series: int
    windows: int
    viewers: list[str]
    views: list[str]
    folds: int
    seed: int
    methods: list[Method]
    transfer: list[Transfer]
    per_viewer: list[ViewerModels]
    importance: dict[str, float]

    @property
    def auc(self) -> float:
        """The model's pooled AUC on series that it never saw."""
        return self.methods[0].unseen_series.auc.value

    def method(self, name: str) -> Method:
        """The results of context, paper, knn or sst."""
        return {method.name: method for method in self.methods}[name]

    def to_json(self) -> dict[str, Any]:
        """Everything as plain values, with the model's main figures on top."""
        rivals = {f"{n}_auc": self.method(n).unseen_series.auc.value for n in ("knn", "sst")}
        return vars(self.methods[0].unseen_series) | {"auc": self.auc} | rivals | plain_values(self)


def measure(
    table: LabelledWindows, scores: Floats, seed: int, rows: Bools | bool = True
) -> Measures:
    """Judge the scores of the chosen rows, leaving out those that have none."""
    used = rows & ~np.isnan(scores)
    if not used.any():
        return Measures(Estimate(np.nan), np.nan, np.nan, np.nan, np.nan, np.nan)
    labels, ranking = table.labels[used], Ranking(table.labels[used], scores[used])
    share = float(labels.mean())
    return Measures(
        _with_interval(ranking.auc(), labels, scores[used], table.series[used], seed),
        _within_series_auc(labels, scores[used], table.series[used]),
        ranking.average_precision(),
        float(np.mean((scores[used] > 0.5) == labels)),
        max(share, 1 - share),
        share,
    )


def _with_interval(
    value: float, labels: Bools, scores: Floats, series: Ints, seed: int
) -> Estimate:
    """Resample series. Rows are first merged into fine steps of score, so that draws stay cheap."""
    step = np.searchsorted(np.sort(scores), scores) * _SCORE_STEPS // len(scores)
    merged, sizes = np.unique((series * _SCORE_STEPS + step) * 2 + labels, return_counts=True)
    of_series, of_step = np.divmod(merged // 2, _SCORE_STEPS)
    ranking = Ranking(merged % 2, of_step)
    trials = auc_trials(labels, series)
    drawn = share_bootstrap(
        lambda times: ranking.auc(times * sizes), of_series, trials, seed, WIDENING_FOR_REFITTING
    )
    return Estimate(
        value, float(np.minimum(drawn.low, value)), float(np.maximum(drawn.high, value))
    )


def _within_series_auc(labels: Bools, scores: Floats, series: Ints) -> float:
    """The mean AUC of the series that have one. Rows come series by series."""
    cuts = np.flatnonzero(np.diff(series)) + 1
    areas = np.array(list(map(auc, np.split(labels, cuts), np.split(scores, cuts))))
    return float(np.nanmean(areas)) if np.isfinite(areas).any() else np.nan


def paper_folds(table: LabelledWindows, n_folds: int, seed: int) -> list[Fold]:
    """Leave out pairs of a viewer and a series, keeping that series' other viewers in training.

    Pairs are dealt to the folds series by series, so a fold holds at most one viewer of each. With
    as many folds as pairs, this is the paper's split exactly.
    """
    shuffled = np.random.default_rng(seed).permutation(len(table.grids))[table.series]
    viewer = np.unique(table.viewers, return_inverse=True)[1]
    pairs, pair = np.unique(shuffled * (viewer.max() + 1) + viewer, return_inverse=True)
    most_viewers = np.bincount(pairs // (viewer.max() + 1)).max()
    fold = pair % max(n_folds, most_viewers)
    return [Fold(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def evaluate_table(
    table: LabelledWindows,
    window: str,
    preset: str,
    n_folds: int,
    per_viewer: bool,
    seed: int,
    jobs: int | None,
) -> Evaluation:
    """Evaluate a preset beside the paper's forest, k-NN and SST, all on the same rows."""
    folds = grouped_folds(table.series, n_folds, seed)
    if not folds or len(np.unique(table.series[table.labels])) < 2:
        raise InputError(
            "Evaluation leaves whole series out, so it needs 2 or more folds and marked windows "
            "in at least two signals. Mark more, or split a long recording into several files."
        )
    model = _Trials(table, preset, folds, seed, jobs)
    methods = [model.method(n_folds)]
    if model.preset != "paper":
        methods.append(_Trials(table, "paper", folds, seed, jobs).method(n_folds))
    viewers, views = np.unique(table.viewers).tolist(), np.unique(table.views).tolist()
    return Evaluation(
        window=window,
        series=len(table.grids),
        windows=len(table.labels),
        viewers=viewers,
        views=views,
        folds=len(folds),
        seed=seed,
        methods=methods + _rivals(table, seed, jobs),
        transfer=model.transfer(views) if len(views) > 1 else [],
        per_viewer=[model.of_viewer(viewer) for viewer in viewers] if per_viewer else [],
        importance=grouped_importance(model.names, model.pooled.importances),
    )


def grouped_importance(names: list[str], importances: Floats) -> dict[str, float]:
    """Add up the features that are about the same thing, most important first."""
    about, group = np.unique(names, return_inverse=True)
    totals = np.bincount(group, importances)
    return {str(about[i]): float(totals[i]) for i in np.argsort(-totals, kind="stable")}


class _Trials:
    """One preset's forests, fitted to different rows of the same folds."""

    def __init__(
        self, table: LabelledWindows, preset: str, folds: list[Fold], seed: int, jobs: int | None
    ) -> None:
        chosen = table.feature_set(preset)
        self.preset: Preset = chosen.preset
        self._table, self._folds, self._seed, self._jobs = table, folds, seed, jobs
        self._features, self.names = table.features(chosen, jobs)
        self.pooled = self._held_out(folds, "unseen series")

    def method(self, n_folds: int) -> Method:
        table, scores = self._table, self.pooled.scores
        # Where each series has one viewer, the paper's split leaves whole series out too.
        if len({(each.signal, each.viewer) for each in table.viewings}) > len(table.grids):
            scores = self._held_out(paper_folds(table, n_folds, self._seed), "paper's split").scores
        unseen, split = (measure(table, each, self._seed) for each in (self.pooled.scores, scores))
        return Method(
            self.preset, unseen, split, *drawn_points(*roc_curve(table.labels, self.pooled.scores))
        )

    def transfer(self, views: list[str]) -> list[Transfer]:
        table, found = self._table, []
        for source in views:
            scores = self._trained_on(table.views == source, f"view {source}")
            found += [
                Transfer(source, view, measure(table, scores, self._seed, table.views == view))
                for view in views
            ]
        return found

    def of_viewer(self, viewer: str) -> ViewerModels:
        theirs = self._table.viewers == viewer
        own = self._trained_on(theirs, viewer)
        rows = theirs & ~np.isnan(own)
        both = (measure(self._table, each, self._seed, rows) for each in (self.pooled.scores, own))
        return ViewerModels(viewer, *both)

    def _trained_on(self, allowed: Bools, label: str) -> Floats:
        folds = [Fold(fold.train[allowed[fold.train]], fold.test) for fold in self._folds]
        return self._held_out(folds, label).scores

    def _held_out(self, folds: list[Fold], label: str) -> HeldOutScores:
        label = f"Growing {self.preset} forests: {label}"
        return held_out_scores(
            self._table, self._features, folds, self.preset, self._seed, self._jobs, label
        )


def _rivals(table: LabelledWindows, seed: int, jobs: int | None) -> list[Method]:
    found = run_parallel(_rival_scores, table.grids, jobs, "Scoring with k-NN and SST")
    methods = []
    for name in ("knn", "sst"):
        scores = np.concatenate([each[name] for each in found])[table.window]
        measures = replace(measure(table, scores, seed), accuracy=np.nan)
        methods.append(
            Method(name, measures, None, *drawn_points(*roc_curve(table.labels, scores)))
        )
    return methods


def _rival_scores(grid: WindowGrid) -> dict[str, Floats]:
    """Each window's highest score, divided by the root of its cells so that rates compare."""
    per_window = grid.cells_per_window(_RIVAL_CELLS)
    scores = change_scores(grid.cells(per_window), per_window)
    scores["knn"] /= np.sqrt(per_window * len(grid.signal.columns))
    return {name: grid.peaks(score, per_window) for name, score in scores.items()}
