from pathlib import Path

import numpy as np
import pytest

from ilpmine.core.errors import InputError
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.forest import Forest, ForestSettings, held_out_chances
from ilpmine.evidence.metrics import auc

STORED = Path(__file__).parents[1] / "stored" / "v1" / "forest" / "forest.npz"


def test_a_saved_forest_grows_again_the_same(tmp_path):
    features = np.random.default_rng(0).normal(size=(80, 3))
    features[::7, 1], features[3, 2] = np.nan, np.inf
    forest = Forest(features, features[:, 0] > 0, ForestSettings(trees=10, balanced=True), seed=4)
    forest.save(tmp_path / "forest.npz")
    again = Forest.load(tmp_path / "forest.npz")
    np.testing.assert_array_equal(again.score(features), forest.score(features))
    assert forest.importances().argmax() == 0


def test_the_first_stored_format_opens_whole():
    forest = Forest.load(STORED)
    assert (forest.settings, forest.seed) == (ForestSettings(trees=5, min_leaf=1), 7)
    assert forest.features.ravel().tolist() == list(range(20))
    assert forest.score([[0], [19]]).tolist() == [0, 1]


def test_a_forest_that_saw_no_errors_scores_zero():
    assert Forest([[1], [2]], [0, 0], ForestSettings(trees=2)).score([[3]]).tolist() == [0]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "forest.npz").write_bytes(STORED.read_bytes()[:200])
    with pytest.raises(InputError, match=r"forest\.npz is damaged"):
        Forest.load(tmp_path / "forest.npz")


@pytest.mark.parametrize("n_people", [2, 7, 24])
def test_no_tree_that_scores_a_person_has_seen_their_labels(n_people):
    rng = np.random.default_rng(n_people)
    person, features = np.repeat(np.arange(n_people), 30), rng.normal(size=(30 * n_people, 3))
    labels, own = features[:, 0] + rng.normal(0, 0.5, len(person)) > 0, person == 1
    folds, settings = grouped_folds(person), ForestSettings(trees=12)
    chances, flipped = (
        held_out_chances(features, each, folds, settings, 0) for each in (labels, labels ^ own)
    )
    assert np.array_equal(chances[own], flipped[own])
    assert not np.array_equal(chances[~own], flipped[~own])
    assert auc(labels, chances) > 0.8
