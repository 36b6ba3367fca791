import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from benchmarks import intervals
from ilpmine.core.errors import InputError
from ilpmine.evidence import metrics
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.intervals import group_bootstrap, grouped_rate
from ilpmine.evidence.performance import auc_gain, measure_performance


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6), st.integers(0, 3)), max_size=30))
def test_areas_and_curves_match_scikit_learn_with_ties_and_weights(rows):
    labels, scores, weights = np.array([(0, 3, 1), (1, 2, 1), *rows], dtype=float).T
    ranking = metrics.Ranking(labels, scores)
    assert ranking.auc(weights) == pytest.approx(
        reference.roc_auc_score(labels, scores, sample_weight=weights), abs=1e-12
    )
    assert ranking.average_precision(weights) == pytest.approx(
        reference.average_precision_score(labels, scores, sample_weight=weights), abs=1e-12
    )
    false, true, _ = reference.roc_curve(labels, scores, drop_intermediate=False)
    np.testing.assert_allclose(metrics.roc_curve(labels, scores), [false, true])
    precision, recall, _ = reference.precision_recall_curve(labels, scores)
    np.testing.assert_allclose(
        metrics.precision_recall_curve(labels, scores), [recall[-2::-1], precision[-2::-1]]
    )


def test_an_area_without_its_classes_is_nan():
    assert np.isnan(metrics.auc([1, 1], [0.2, 0.4]))
    assert np.isnan(metrics.Ranking([0, 0], [0.2, 0.4]).average_precision())


def test_a_rate_without_group_differences_is_wilsons():
    hits, groups = np.tile([1, 0, 0, 0], 500), np.arange(2000) // 4
    expected = stats.binomtest(500, 2000).proportion_ci(method="wilson")
    rate = grouped_rate(hits, groups)
    assert (rate.low, rate.high) == pytest.approx(tuple(expected), abs=1e-4)


def test_intervals_cover_the_truth_when_a_dozen_people_differ():
    rng, person = np.random.default_rng(0), np.arange(13).repeat(16)
    wilson = bootstrap = 0
    for _ in range(200):
        hits = rng.random(len(person)) < rng.beta(1.5, 3.5, 13)[person]
        rate = grouped_rate(hits, person)
        mean = group_bootstrap(lambda times, x=hits: x @ times / times.sum(), person, draws=200)
        wilson += rate.low <= 0.3 <= rate.high
        bootstrap += mean.low <= 0.3 <= mean.high
    assert min(wilson, bootstrap) >= 180


def test_performance_counts_flags_and_pairs_the_comparison():
    labels, person = np.tile([1, 0, 0, 1, 0], 8), np.arange(8).repeat(5)
    scores = np.tile([0.9, 0.6, 0.1, 0.3, 0.2], 8)
    found = measure_performance(labels, scores, scores > 0.5, person)
    assert found.auc.value == pytest.approx(5 / 6)
    assert (found.sensitivity.value, found.specificity.value) == pytest.approx((1 / 2, 2 / 3))
    noisy = np.random.default_rng(0).random(40)
    gain = auc_gain(labels, noisy, noisy, person)
    assert (gain.low, gain.high) == (0, 0)


@pytest.mark.parametrize(("people", "asked", "made"), [(13, None, 13), (60, None, 10), (4, 9, 4)])
def test_folds_keep_people_whole_and_test_each_row_once(people, asked, made):
    groups = np.random.default_rng(0).permutation(np.arange(people).repeat(3)).astype(str)
    folds = grouped_folds(groups, asked)
    assert len(folds) == made
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(groups)))
    assert all(set(groups[fold.train]).isdisjoint(groups[fold.test]) for fold in folds)


def test_one_person_has_no_folds_and_one_fold_is_refused():
    assert grouped_folds(["a", "a"]) == []
    with pytest.raises(InputError, match="2 or more"):
        grouped_folds(["a", "b"], 1)


def test_too_few_people_or_errors_give_no_interval():
    person = np.arange(12).repeat(10)
    scores = np.random.default_rng(0).random(120)
    four = np.isin(np.arange(120), [0, 20, 40, 60])
    found = measure_performance(four, scores + four, scores + four > 0.9, person)
    assert found.auc.value == 1
    assert np.isnan([found.auc.low, found.average_precision.low, found.sensitivity.low]).all()
    assert np.isnan(grouped_rate(scores < 0.5, person % 4).low)


@pytest.mark.parametrize("trial", ["raters", "situations"])
def test_skewed_figures_are_covered_with_six_people(trial):
    [held] = intervals.coverage(intervals.TRIALS[trial], 6, 50).values()
    assert len(held) > 40
    assert np.mean(held) >= 0.92
