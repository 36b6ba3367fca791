"""A random forest that is stored as its training table, settings and seed, never as a pickle."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.folds import Fold, balanced, training_error_rate
from ilpmine.io.store.records import RecordKind, rebuild

KIND = RecordKind("forest", "train the model again")


@dataclass(frozen=True)
class ForestSettings:
    """The size of a forest. `balanced` weights the classes equally."""

    trees: int = 100
    min_leaf: int = 3
    balanced: bool = False
    max_rows_per_tree: int | None = None


class Forest:
    """A scikit-learn random forest, grown on first use. Features may hold NaN."""

    def __init__(
        self,
        features: ArrayLike,
        labels: ArrayLike,
        settings: ForestSettings | None = None,
        seed: int = 0,
    ) -> None:
        self.features = _as_features(features)
        self.labels = np.asarray(labels, dtype=np.int64)
        self.settings = settings or ForestSettings()
        self.seed = seed

    @cached_property
    def _grown(self) -> Any:
        from sklearn import config_context
        from sklearn.ensemble import RandomForestClassifier

        most_rows = self.settings.max_rows_per_tree
        forest = RandomForestClassifier(
            n_estimators=self.settings.trees,
            min_samples_leaf=self.settings.min_leaf,
            class_weight="balanced" if self.settings.balanced else None,
            max_samples=most_rows if most_rows and most_rows < len(self.labels) else None,
            random_state=self.seed % 2**32,
        )
        with config_context(skip_parameter_validation=True):  # or it is repeated for every tree
            return forest.fit(self.features, self.labels)

    def probabilities(self, features: ArrayLike) -> Floats:
        """Return one column for each class that training saw, in rising order of class."""
        return np.asarray(self._grown.predict_proba(_as_features(features)))

    def score(self, features: ArrayLike) -> Floats:
        """Return each row's probability of class 1."""
        return np.asarray(self.probabilities(features) @ (self._grown.classes_ == 1))

    def importances(self) -> Floats:
        """Return each feature's share of the forest's decrease in impurity."""
        return np.asarray(self._grown.feature_importances_)

    def save(self, path: Path) -> None:
        """Write what is needed to grow the same forest again, as an npz file."""
        table = {"features": self.features, "labels": self.labels, "seed": self.seed}
        settings = json.dumps(asdict(self.settings))
        KIND.write_arrays(table | {"settings": settings}, path, compress=True)

    @classmethod
    def load(cls, path: Path) -> "Forest":
        """Read a forest that `save` wrote."""
        stored = KIND.read_arrays(path)
        with KIND.reading(path):
            settings = rebuild(ForestSettings, json.loads(str(stored["settings"])))
            return cls(stored["features"], stored["labels"], settings, int(stored["seed"]))


def held_out_chances(
    features: Floats, labels: Bools, folds: Sequence[Fold], settings: ForestSettings, seed: int
) -> Floats:
    """Return each row's `balanced` chance of class 1, from trees that never saw its fold.

    A tree sees only part of the rows anyway. So each leaves out about a quarter of the folds, and
    serves them all.
    """
    served = max(1, (len(folds) + 2) // 4)
    grove = replace(settings, trees=-(-settings.trees // served))
    chances = np.zeros(len(labels))
    for first in range(len(folds)):
        test = np.concatenate([folds[(first + k) % len(folds)].test for k in range(served)])
        train = np.setdiff1d(np.arange(len(labels)), test)
        seen = features[:, features[train].any(axis=0)]  # Less the held-out people's own subtasks.
        found = Forest(seen[train], labels[train], grove, seed + first).score(seen[test])
        chances[test] += balanced(found, training_error_rate(labels[train])) / served
    return chances


def _as_features(features: ArrayLike) -> NDArray[np.float32]:
    """Convert to the trees' own precision; they take NaN but refuse infinity."""
    largest = np.finfo(np.float32).max
    return np.clip(np.asarray(features, dtype=np.float64), -largest, largest).astype(np.float32)
