"""The sampler, the fits and the search test, against enumeration and plain matrix algebra."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression

from ilpmine.evidence import permutation
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.logistic import fit_logistic, fit_within_groups
from ilpmine.evidence.permutation import SwapTest
from ilpmine.evidence.swaps import Groups, Swaps


def arrangements(size, errors):
    return np.array([np.isin(range(size), chosen) for chosen in combinations(range(size), errors)])


def test_draws_follow_the_enumerated_conditional_distribution():
    rng, labels = np.random.default_rng(0), np.array([1, 0, 1, 0, 0, 1], dtype=bool)
    log_odds, every = rng.normal(size=6), arrangements(6, 3)
    exact = special.softmax(every @ log_odds)
    swaps = Swaps(Groups.find(np.zeros(6, dtype=int), labels), log_odds)
    np.testing.assert_allclose(swaps.chance, exact @ every, atol=1e-6)
    assert np.exp(swaps.log_likelihood) == pytest.approx(exact[(every == labels).all(1)][0])
    draws = np.hstack([swaps.draw(rng, 6) for _ in range(100)]).T
    counts = [(draws == one).all(axis=1).sum() for one in every]
    assert stats.chisquare(counts, exact * len(draws)).pvalue > 0.01


def test_a_huge_group_with_extreme_odds_keeps_its_total():
    rng = np.random.default_rng(1)
    labels = rng.random(3000) < 0.4
    swaps = Swaps(Groups.find(np.zeros(3000, dtype=int), labels), rng.normal(0, 15, 3000))
    assert swaps.chance.sum() == pytest.approx(labels.sum(), rel=1e-5)
    assert (swaps.draw(rng, 3000).sum(axis=0) == labels.sum()).all()


def test_the_ordinary_fit_matches_scikit_learn():
    rng = np.random.default_rng(2)
    features = rng.normal(size=(200, 4))
    labels = features @ [2, -1, 0, 0.5] > rng.logistic(size=200)
    expected = LogisticRegression(C=1.5**2, fit_intercept=False, tol=1e-9).fit(features, labels)
    fit = fit_logistic(features, labels, np.full(4, 1.5))
    np.testing.assert_allclose(fit.weights, expected.coef_[0], atol=2e-3)


def test_the_fit_within_groups_maximises_the_enumerated_likelihood():
    rng, group = np.random.default_rng(3), np.arange(30).repeat(5)
    features = rng.normal(size=(150, 2))
    labels = features @ [1.5, -0.5] + rng.normal(0, 1, 30)[group] > rng.logistic(size=150)

    def loss(weights):
        pairs = zip((features @ weights).reshape(30, 5), labels.reshape(30, 5), strict=True)
        fit = sum(x @ y - special.logsumexp(arrangements(5, y.sum()) @ x) for x, y in pairs)
        return weights @ weights / 8 - fit

    groups = Groups.find(group, labels)
    fit = fit_within_groups(features[groups.rows], groups, np.full(2, 2.0))
    np.testing.assert_allclose(fit.weights, optimize.minimize(loss, [0, 0]).x, atol=5e-3)


@pytest.fixture(scope="module")
def problem():
    """Rules from empty to nearly everything; the largest cover more errors than a byte counts."""
    rng = np.random.default_rng(4)
    group, labels = rng.integers(0, 40, 900), rng.random(900) < 0.45
    labels[group == 0] = True
    masks = rng.random((600, 900)) < rng.random((600, 1)) ** 5
    groups = Groups.find(group, labels)
    return masks, group, labels, Swaps(groups, np.zeros(len(groups.rows)))


def hypergeometric_moments(masks, group, labels):
    member = group[:, None] == np.unique(group)
    laws = stats.hypergeom(member.sum(0), labels @ member.astype(int), masks @ member.astype(int))
    return laws.mean().sum(1), laws.var().sum(1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_statistics_and_maxima_match_dense_algebra(problem, monkeypatch):
    monkeypatch.setattr(permutation, "_PAIRS_PER_CALL", 20_000)
    masks, group, labels, swaps = problem
    mean, variance = hypergeometric_moments(masks, group, labels)
    rng = np.random.default_rng((9,))
    draws = np.hstack([swaps.draw(rng, 900) for _ in range(2)])[:, :300].astype(float)
    draws[group == 0] = 1
    expected = ((masks @ np.c_[labels, draws]).T - mean) / np.sqrt(variance + 1)
    test = SwapTest(ListedCoverage.from_masks(masks), swaps, 300, (9,))
    np.testing.assert_allclose(test.statistics, expected[0], atol=1e-4)
    np.testing.assert_allclose(test.null_maxima(), expected[1:].max(axis=1), atol=1e-4)


def test_skipping_rules_and_stopping_early_change_no_verdict(problem):
    masks, _, labels, swaps = problem
    rng = np.random.default_rng(5)
    planted = rng.random((40, 900)) < 0.1 + np.linspace(0.02, 0.08, 40)[:, None] * labels
    coverage = ListedCoverage.from_masks(np.r_[planted, masks])
    quick, full = (SwapTest(coverage, swaps, 999, (1,)) for _ in range(2))
    full.null_maxima()
    p_quick, p_full = np.array([[test.p_value(r) for r in range(40)] for test in (quick, full)])
    passing = p_full <= 0.05
    assert 0 < passing.sum() < 40
    np.testing.assert_array_equal(p_quick[passing], p_full[passing])
    assert (p_quick[~passing] > 0.05).all()
    np.testing.assert_allclose(p_quick, p_full, atol=0.1)
