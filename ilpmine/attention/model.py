"""A trained attention model: fitting it, and keeping it as JSON and a training table."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final, Literal, Self

import numpy as np
from pydantic import FiniteFloat

from ilpmine.attention.evaluation import Measures, grouped_importance, measure
from ilpmine.attention.features import FeatureSet, from_earlier_cues
from ilpmine.attention.habits import Habit, find_habits
from ilpmine.attention.scorer import WindowScorer, fit_scorer, held_out_scores
from ilpmine.attention.table import LabelledWindows
from ilpmine.core.prose import counted
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.forest import Forest
from ilpmine.evidence.metrics import precision_recall_curve
from ilpmine.io.store.output import output_folder
from ilpmine.io.store.records import RecordKind
from ilpmine.io.store.workspace import finish_swap

# Only the forest's table differs between versions, and `cue_set` tells how to bring it up to date.
_MIGRATIONS = (lambda old: old | {"cue_set": 1}, lambda old: old)
MODEL = RecordKind("attention model", "train the model again", migrations=_MIGRATIONS)
CUE_SET: Final = 3
CHECK_FOLDS = 4


@dataclass(frozen=True)
class ModelCard:
    """What a model learned from, and how it did on training series that were left out in turn.

    These are the fields of model.json. A window is suggested from a score of `threshold`. `habits`
    is None if none were sought. `odds_factor` and `smoothing` are the `WindowScorer`'s, and
    `cue_set` numbers the columns of its forest's table.
    """

    window: str
    features: FeatureSet
    signals: list[str]
    viewers: list[str]
    views: list[str]
    windows: int
    marked_windows: int
    samples_per_window: float
    threshold: float
    held_out: Measures
    importance: dict[str, float]
    habits: list[Habit] | None
    odds_factor: FiniteFloat
    smoothing: FiniteFloat
    cue_set: Literal[1, 2, 3]

    @property
    def beats_chance(self) -> bool:
        """Whether the interval of the held-out AUC lies above 0.5, on three series or more."""
        return len(self.signals) >= 3 and self.held_out.auc.low > 0.5

    def basis(self) -> str:
        """Say how far the model's suggestions can be trusted."""
        auc, learned = self.held_out.auc, f"Learned from {counted(len(self.signals), 'signal')}"
        if len(self.signals) < 3 or np.isnan(auc.low):
            return f"{learned}: too few to test it, so take its suggestions as guesses."
        tested = f"{learned}; AUC on unseen ones {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f})"
        if self.beats_chance:
            return f"{tested}."
        return f"{tested}, which may be chance. Take its suggestions as guesses."


@dataclass(frozen=True, eq=False)
class AttentionModel:
    """Predicts which windows of a signal its viewers would mark."""

    card: ModelCard
    scorer: WindowScorer

    def to_json(self) -> dict[str, Any]:
        """Everything but the forest, as in model.json."""
        return MODEL.stamp(self.card)

    def save(self, folder: Path | str) -> None:
        """Write the model into a folder, whole or not at all."""
        with output_folder(Path(folder), MODEL.name) as staging:
            MODEL.write(self.card, staging / "model.json")
            self.scorer.forest.save(staging / "forest.npz")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a saved model, given its folder or its model.json."""
        path = folder if folder.is_file() else folder / "model.json"
        finish_swap(path.parent)
        card, forest = MODEL.read(path, ModelCard), Forest.load(path.with_name("forest.npz"))
        if card.cue_set < CUE_SET and card.features.preset == "context":
            with MODEL.reading(path):
                forest.features = from_earlier_cues(forest.features, card.cue_set)
        card = replace(card, cue_set=CUE_SET)
        return cls(card, WindowScorer(forest, card.odds_factor, card.smoothing))


def fit_model(
    table: LabelledWindows, window: str, preset: str, rules: bool, seed: int, jobs: int | None
) -> AttentionModel:
    """Fit to every row, after a quick cross-validation that sets the threshold."""
    chosen, everyone = table.feature_set(preset), np.ones(len(table.labels), dtype=bool)
    features, names = table.features(chosen, jobs)
    folds = grouped_folds(table.series, CHECK_FOLDS, seed)
    held_out = held_out_scores(table, features, folds, chosen.preset, seed, jobs, "Checking")
    scorer = fit_scorer(table, features, np.flatnonzero(everyone), chosen.preset, seed)
    card = ModelCard(
        window=window,
        features=chosen,
        signals=[grid.signal.name for grid in table.grids],
        viewers=np.unique(table.viewers).tolist(),
        views=np.unique(table.views).tolist(),
        windows=len(table.labels),
        marked_windows=int(table.labels.sum()),
        samples_per_window=float(np.median([grid.length / grid.step for grid in table.grids])),
        threshold=_threshold(table.labels, held_out.scores),
        held_out=measure(table, held_out.scores, seed),
        importance=grouped_importance(names, scorer.forest.importances()),
        habits=find_habits(table, {"all": everyone}, seed)["all"] if rules else None,
        odds_factor=scorer.odds_factor,
        smoothing=scorer.smoothing,
        cue_set=CUE_SET,
    )
    return AttentionModel(card, scorer)


def _threshold(labels: Bools, scores: Floats) -> float:
    """The score with the best held-out F1, but never one that is no better than a random pick."""
    share = float(labels.mean())
    if np.isnan(scores).any():
        return (share + max(share, 0.5)) / 2
    recall, precision = precision_recall_curve(labels, scores)
    f1 = recall * precision / np.maximum(recall + precision, 1e-12)
    return float(np.clip(np.unique(scores)[::-1][np.argmax(f1)], share, max(share, 0.5)))
