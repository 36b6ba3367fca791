import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ilpmine.api import situations
from ilpmine.core.errors import InputError
from ilpmine.report.situations.view import evaluation_finding
from ilpmine.situations.clustering import cluster_windows
from ilpmine.situations.evaluation import SituationEvaluation
from ilpmine.situations.held_out import HeldOutTime


def test_hmm_centroids_part_windows_that_differ_only_in_rhythm():
    rng = np.random.default_rng(0)
    quick = np.arange(200) % 2 == 1
    values = np.where(quick[:, None], np.arange(10) % 2, np.arange(10) // 5)
    windows = (values + rng.normal(0, 0.1, values.shape))[..., None]
    assigned = cluster_windows(windows, 2, seed=0)
    assert len(set(zip(assigned, quick, strict=True))) == 2


def test_clusters_follow_the_planted_regimes(two_levels):
    segments = situations.cluster({"s": two_levels()[0]}, clusters=2).labelling.segments
    assert list(segments["label"][:2]) == list(segments["label"][2:])
    np.testing.assert_allclose(segments["start"], [0, 30, 60, 90], atol=0.8)


def test_one_label_a_place_spreads_and_the_map_places_the_rest(walks, agreement):
    few = walks.few_labels[walks.few_labels["label"] != "kitchen"]
    with pytest.warns(UserWarning, match="Only the map says where 'kitchen'"):
        result = situations.cluster(walks.signals, few, map=walks.map)
    assert agreement(result.labelling.segments, walks.labels) > 0.95
    assert agreement(result.labelling.segments, few) > 0.98
    assert set(result.clusters["label"]) == {"", *few["label"]}


@pytest.mark.parametrize("with_model", [True, False])
def test_changes_are_found_where_they_were_planted(walks, model, with_model):
    signal, truth = walks.signals["day03"], walks.labels[walks.labels["signal"] == "day03"]
    changes = situations.generalized_changes(signal, model if with_model else None)
    planted = signal["time"].searchsorted(truth["start"][1:])
    distances = np.abs(changes.rows[:, None] - planted)
    assert distances.min(axis=0).max() <= 10
    assert (distances.min(axis=1) > 10).sum() <= 1
    assert changes.score.shape == (len(signal),)
    assert changes.score[planted].min() > np.quantile(changes.score, 0.75)


@pytest.mark.parametrize("seed", range(2))
def test_noise_has_no_changes(seed):
    noise = np.random.default_rng(seed).normal(size=(1000, seed + 1))
    assert len(situations.generalized_changes(noise).rows) == 0


def test_flat_and_short_signals():
    assert not situations.generalized_changes(np.zeros(300)).score.any()
    with pytest.raises(InputError, match="longer recording"):
        situations.generalized_changes(np.arange(12.0))


def test_evaluation_counts_time_that_training_never_saw(two_levels):
    """Two people name the levels the other way round, so each one's model fails on the other."""
    signals = {"p1": two_levels(seed=1)[0], "p2": two_levels(seed=2)[0]}
    first = two_levels()[1].assign(signal="p1")
    labels = pd.concat([first, first.assign(signal="p2", label=["high", "low"] * 2)])
    result = situations.evaluate(signals, labels.reset_index(drop=True), groups={"first": ["a"]})
    assert result.groups == ["first", "all"]
    assert result.accuracy() < 0.03
    np.testing.assert_allclose(result.participants["seconds"], 120)


def test_acceptance_and_rejection_by_hand():
    seconds = {("a", "a"): 8, ("a", "b"): 2, ("b", "b"): 25, ("b", "a"): 5, ("c", "a"): 10}
    rows = [
        ("all", "p", method, *pair, float(time))
        for pair, time in seconds.items()
        for method in ("threshold", "map")
    ]
    columns = ["group", "participant", "method", "truth", "predicted", "seconds"]
    result = SituationEvaluation(
        "", "", HeldOutTime("", 2, pd.DataFrame(rows, columns=columns), None)
    )
    np.testing.assert_allclose(result.acceptance["acceptance"], [8 / 10, 25 / 30, 0])
    np.testing.assert_allclose(result.acceptance["rejection"], [25 / 40, 18 / 20, 1])
    assert result.accuracy() == 33 / 50


def evaluation_of(accuracies):
    rows = [
        (
            "all",
            f"p{who}",
            "map",
            truth,
            predicted,
            50 * (right if truth == predicted else 1 - right),
        )
        for who, right in enumerate(accuracies)
        for truth, predicted in ("aa", "ab", "ba", "bb")
    ]
    columns = ["group", "participant", "method", "truth", "predicted", "seconds"]
    held_out = HeldOutTime("participant", 5, pd.DataFrame(rows, columns=columns), None)
    return SituationEvaluation("", "", held_out)


def test_the_interval_holds_students_and_allows_for_people_not_yet_seen():
    accuracies = 0.8 + 0.05 * stats.norm.ppf(np.linspace(0.04, 0.96, 13))
    expected = stats.ttest_1samp(accuracies, 0).confidence_interval()
    low, high = evaluation_of(accuracies).interval
    assert 0.72 < low < expected.low < expected.high < high < 0.87


def test_too_few_participants_get_a_reason_in_place_of_an_interval():
    finding = evaluation_finding(evaluation_of([0.7, 0.8, 0.8, 0.9]))
    assert "80.0% of the time is labelled correctly (an interval takes 5 participants)" in finding


def test_one_recording_is_evaluated_by_interval(two_levels):
    signal, labels = two_levels()
    with pytest.warns(UserWarning, match="intervals are left out"):
        assert situations.evaluate({"s": signal}, labels).accuracy() > 0.97
    with pytest.raises(InputError, match="nothing can be held out"):
        situations.evaluate({"s": signal}, labels[:2])


@pytest.mark.filterwarnings("ignore:.*scores under")
def test_real_activities_of_new_people_are_recognised(data_dir, agreement):
    labels = pd.read_csv(data_dir / "hapt" / "labels.csv")
    known, new = labels[labels["participant"] <= "user20"], labels[labels["participant"] > "user20"]
    model = situations.train(data_dir / "hapt", known)
    files = {name: data_dir / "hapt" / "signals" / f"{name}.csv" for name in new["signal"]}
    main = new[~new["label"].str.contains("_to_")]
    assert agreement(situations.label(model, files).segments, main) >= 0.95
