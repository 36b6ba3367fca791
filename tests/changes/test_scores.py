"""The fast scores against their plain definitions."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.changes.scores import knn_score, sst_score, symbol_score
from ilpmine.core.bins import Bins
from ilpmine.core.errors import InputError


def plain_knn(values, window, neighbours, reach=10**9):
    table = values.reshape(len(values), -1)
    table = (table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0)
    frames = sliding_window_view(table, window, axis=0).reshape(len(table) - window + 1, -1)
    score = np.full(len(table), np.nan)
    for start, frame in enumerate(frames):
        apart = np.abs(np.arange(len(frames)) - start)
        others = frames[(apart >= window) & (apart <= reach)]
        distances = np.sort(np.linalg.norm(others - frame, axis=1))
        score[start + window // 2] = distances[:neighbours].mean()
    return score


def plain_sst(series, window, components):
    scaled = 1 + (series - np.nanmin(series)) / (np.nanmax(series) - np.nanmin(series))
    span, lag = 2 * window - 1, window // 2
    score = np.full(len(series), np.nan)
    for row in range(span, len(series) - lag + 1):
        if np.isnan(scaled[row - span : row + lag]).any():
            continue
        past, sizes, _ = np.linalg.svd(sliding_window_view(scaled[row - span : row], window))
        test = np.linalg.svd(sliding_window_view(scaled[row - span + lag : row + lag], window))[0]
        rank = min(components, np.sum(sizes**2 > 1e-12 * np.sum(sizes**2)))
        score[row] = 1 - np.linalg.norm(past[:, :rank].T @ test[:, :1], 2) ** 2
    return score


def signal(kind, length=400):
    rng = np.random.default_rng(3)
    noise, rows = rng.normal(size=length), np.arange(length)
    return {
        "noise": noise,
        "walk": 1e6 + noise.cumsum(),
        "tones": np.sin(rows * np.where(rows < 200, np.pi / 5, 1.3)),
        "zeros": np.where((rows > 100) & (rows < 300), 0.0, noise),
        "gaps": np.where((rows % 190 > 183) | (rows == 0), np.nan, noise),
        "spike": np.where(rows == 150, 1e4, noise),
    }[kind]


KINDS = ["noise", "walk", "tones", "zeros", "gaps", "spike"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("window", "neighbours"), [(1, 1), (10, 1), (25, 3)])
def test_knn_matches_its_definition(kind, window, neighbours):
    values = signal(kind)
    expected = plain_knn(values, window, neighbours)
    np.testing.assert_allclose(knn_score(values, window, neighbours), expected, atol=1e-6)


def test_knn_matches_its_definition_on_long_tables_with_a_reach():
    values = np.random.default_rng(0).normal(size=(4500, 2)) * [1, 1000]
    expected = plain_knn(values, 6, 2, reach=300)
    np.testing.assert_allclose(knn_score(values, 6, 2, reach=300), expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("window", "components"), [(3, 1), (10, 2), (20, 3), (50, 5)])
def test_sst_matches_its_definition(kind, window, components):
    values = signal(kind)
    found, expected = sst_score(values, window, components), plain_sst(values, window, components)
    # A lone spike or a pure tone ties singular values, and then the definition itself is open.
    agree = np.isclose(found, expected, rtol=1e-4, atol=1e-10, equal_nan=True)
    assert agree.mean() >= (0.9 if kind in ("spike", "tones") else 1)


def test_sst_is_seamless_across_batches():
    values = np.random.default_rng(1).normal(size=8400)
    np.testing.assert_allclose(sst_score(values, 4), plain_sst(values, 4, 2), atol=1e-9)


def test_sst_of_a_long_window_peaks_at_a_change_of_period():
    rows = np.arange(6000)
    score = sst_score(np.sin(rows / np.where(rows < 3000, 20, 45)), 300, components=3)
    assert len(score) == 6000
    assert abs(np.nanargmax(score) - 3000) < 300


@pytest.mark.parametrize("score", [knn_score, sst_score, symbol_score])
def test_degenerate_input_gives_nan_or_zero(score):
    for values in ([], [1.0], [1.0, 2.0, 3.0], [np.nan] * 100):
        assert np.isnan(score(values, 10)).all()
        assert len(score(values, 100)) == len(values)
    assert np.nanmax(score(np.full(100, 0.1), 10)) == 0
    with pytest.raises(InputError, match="window is 0"):
        score([1.0, 2.0], 0)


def test_symbol_score_matches_scipy_on_the_same_symbols():
    from scipy.spatial.distance import jensenshannon

    values, window = signal("walk", 301), 40
    level, step = (
        Bins.fit(part, "abc").assign(part) for part in (values, np.diff(values, prepend=np.nan))
    )
    symbols, score = 3 * level + step, symbol_score(values, window)
    for row in (41, 150, 261):
        before, after = (np.bincount(symbols[at:][:window], minlength=9) for at in (row - 40, row))
        assert score[row] == pytest.approx(jensenshannon(before, after, base=2) ** 2, abs=1e-12)
