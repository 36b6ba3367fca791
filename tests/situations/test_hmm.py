import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilpmine.situations.calibration import ScoreMap, equal_error_threshold
from ilpmine.situations.fitting import fit_hmm
from ilpmine.situations.hmm import Hmm, score_stacked, score_windows
from ilpmine.situations.kernels import best_path


def random_hmm(rng, states, features):
    factors = rng.normal(size=(states, features, features + 2))
    chances = rng.dirichlet(np.ones(states), states + 1)
    return Hmm(chances[0], chances[1:], rng.normal(0, 2, (states, features)), factors @ factors.mT)


def reference_for(hmm, **options):
    peer = pytest.importorskip("hmmlearn.hmm", reason="hmmlearn has no wheel for this Python")
    estimator = peer.GaussianHMM(len(hmm.initial), "full", **options)
    estimator.startprob_, estimator.transmat_ = hmm.initial, hmm.transitions
    estimator.means_, estimator.covars_ = hmm.means, hmm.covariances
    return estimator


@pytest.mark.parametrize(("states", "features", "length"), [(4, 12, 10), (1, 1, 2), (3, 7, 200)])
def test_window_scores_equal_hmmlearns(states, features, length):
    rng = np.random.default_rng(states)
    hmm = random_hmm(rng, states, features)
    frames = rng.normal(0, 2, (7000, features))
    frames[3000:3300] *= 1e3  # Far enough out to underflow a naive forward pass.
    starts = np.arange(0, len(frames) - length, 3)
    ours = score_windows([hmm], frames, starts, length)[:, 0]
    reference = reference_for(hmm)
    expected = [reference.score(frames[start : start + length]) for start in starts[::29]]
    np.testing.assert_allclose(ours[::29], expected, rtol=1e-10)


def test_missing_columns_are_integrated_out():
    rng = np.random.default_rng(0)
    hmm, windows = random_hmm(rng, 3, 4), rng.normal(size=(3, 10, 4))
    kept = [0, 3]
    marginal = Hmm(
        hmm.initial, hmm.transitions, hmm.means[:, kept], hmm.covariances[:, kept][..., kept]
    )
    expected = [
        reference_for(marginal).score(windows[0][:, kept]),
        reference_for(hmm).score(windows[1, :6]),
        0.0,
    ]
    windows[0, :, 1:3] = windows[1, 6:] = windows[2] = np.nan
    np.testing.assert_allclose(score_stacked([hmm], windows)[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize("iterations", [1, 30])
def test_the_fit_equals_hmmlearns_and_stops_when_it_does(iterations):
    rng = np.random.default_rng(1)
    frames, start = rng.normal(3, 2, (400, 3)), random_hmm(rng, 3, 3)
    ours = fit_hmm(frames.reshape(40, 10, 3), 3, start=start, iterations=iterations)
    priors = {
        "startprob_prior": 2.0,
        "transmat_prior": 2.0,
        "means_prior": frames.mean(axis=0),
        "means_weight": 0.01,
        "covars_prior": 0.3 * np.eye(3),
        "covars_weight": 6,  # hmmlearn subtracts the number of features from this.
    }
    theirs = reference_for(start, n_iter=iterations, tol=4, init_params="", **priors)
    theirs.fit(frames, np.full(40, 10))
    assert theirs.monitor_.iter < 30
    np.testing.assert_allclose(ours.initial, theirs.startprob_, atol=1e-9)
    np.testing.assert_allclose(ours.transitions, theirs.transmat_, atol=1e-9)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-9)
    np.testing.assert_allclose(ours.covariances, theirs.covars_, atol=1e-9)


def test_fit_recovers_planted_dynamics():
    rng = np.random.default_rng(2)
    state = np.cumsum(rng.random(6000) < 0.8) % 2
    frames = (2.0 * state - 1 + rng.normal(0, 0.3, 6000)).reshape(-1, 10, 1)
    hmm = fit_hmm(frames, 2)
    np.testing.assert_allclose(np.sort(hmm.means.ravel()), [-1, 1], atol=0.03)
    np.testing.assert_allclose(np.diag(hmm.transitions), 0.2, atol=0.03)


@pytest.mark.parametrize("kind", ["constant", "one window", "copied column", "one outlier"])
def test_degenerate_windows_give_a_proper_model(kind):
    rng = np.random.default_rng(3)
    windows = rng.normal(size=(1 if kind == "one window" else 60, 10, 3))
    if kind == "copied column":
        windows[..., 1] = windows[..., 0]
    if kind in ("constant", "one outlier"):
        windows[:] = 0
        windows[0, 9] = 1e3 * (kind == "one outlier")
    assert np.isfinite(score_stacked([fit_hmm(windows, 4)], rng.normal(0, 50, (20, 10, 3)))).all()


def test_a_degenerate_model_cannot_be_made():
    one = np.ones((1, 1))
    with pytest.raises(ValueError, match="not finite"):
        Hmm(one[0], one, one * np.nan, one[None])
    with pytest.raises(ValueError, match="positive definite"):
        Hmm(one[0], one, one, 0 * one[None])


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 3))
def test_viterbi_finds_the_best_allowed_path(seed, n_steps, shortest):
    rng = np.random.default_rng(seed)
    evidence, stay = rng.normal(0, 3, (n_steps, 3)), -rng.random(3) / 5
    move = np.where(
        (rng.random((3, 3)) < 0.7) & ~np.eye(3, dtype=bool), -rng.random((3, 3)), -np.inf
    )

    def worth(path):
        visits = [(code, len(list(steps))) for code, steps in itertools.groupby(path)]
        if any(length < shortest for _, length in visits[1:-1]):
            return -np.inf
        free = [1] + [shortest] * (len(visits) - 1)
        stays = sum(stay[c] * max(n - f, 0) for (c, n), f in zip(visits, free, strict=True))
        moves = sum(move[a, b] for (a, _), (b, _) in itertools.pairwise(visits))
        return evidence[np.arange(n_steps), path].sum() + stays + moves

    best = max(map(worth, itertools.product(range(3), repeat=n_steps)))
    assert worth(tuple(best_path(evidence, stay, move, shortest))) == pytest.approx(best)


def test_the_equal_error_threshold_scores_one_half():
    rng = np.random.default_rng(4)
    member = np.arange(24000) < 4000
    values = np.where(member, rng.normal(0, 1, 24000), rng.normal(-6, 2, 24000))
    threshold, score = equal_error_threshold(values, member), ScoreMap.fit(values, member)
    assert threshold == pytest.approx(-2, abs=0.1)  # Two standard deviations from either mean.
    assert score(threshold) == pytest.approx(0.5)
    assert score(np.median(values[values < threshold])) == pytest.approx(0.25, abs=0.01)
    assert score(np.median(values[values > threshold])) == pytest.approx(0.75, abs=0.01)


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=30))
def test_scores_rise_from_zero_to_one_even_with_ties(values):
    scores = ScoreMap.fit(np.array(values, float), np.arange(len(values)) % 2 == 0)(
        np.arange(-9, 9, 0.1)
    )
    assert (np.diff(scores) >= 0).all()
    assert 0 <= scores[0] <= 0.5 <= scores[-1] <= 1
