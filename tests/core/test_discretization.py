import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilpmine.core.bins import Bins
from ilpmine.core.piecewise import compress, default_tolerance, window_scales
from ilpmine.core.windows import STATISTICS, Windows

LEVELS = ("low", "middle", "high")
seeds = st.integers(0, 10_000)


def deviation(values, first, last):
    line = np.linspace(values[first], values[last], last - first + 1)
    return np.abs(values[first : last + 1] - line).max()


@given(seeds, st.floats(0.01, 5))
def test_each_line_keeps_the_tolerance_and_could_not_be_longer(seed, tolerance):
    rng = np.random.default_rng(seed)
    values = np.cumsum(rng.normal(size=200))
    values[rng.integers(0, 200, 4)] = np.nan
    windows = Windows.packed([0, 70, 1, 129])
    points = compress(values, windows, tolerance)
    covered = np.isnan(values)
    covered[points.row] = True
    for at in np.flatnonzero(points.joined):
        first, last = points.row[at - 1], points.row[at]
        assert points.window[at - 1] == points.window[at]
        assert deviation(values, first, last) <= tolerance + 1e-9
        if last + 1 < windows.stop[points.window[at]]:
            assert not deviation(values, first, last + 1) < tolerance - 1e-9
        covered[first:last] = True
    assert covered.all()


def test_a_triangle_keeps_its_three_corners():
    values = np.r_[np.arange(10.0), np.arange(10.0, -1, -1)]
    assert compress(values, Windows.packed([21]), 1e-6).row.tolist() == [0, 10, 20]


def test_the_default_tolerance_does_not_turn_noise_into_corners():
    windows = Windows.fixed(10_000, 500)
    wave = np.sin(np.arange(10_000) / 40)
    noisy = wave + np.random.default_rng(0).normal(0, 0.3, len(wave))
    clean_count, noisy_count = (
        len(compress(values, windows, default_tolerance(window_scales(values, windows))))
        for values in (wave, noisy)
    )
    assert noisy_count < 2 * clean_count


@given(seeds, st.integers(5, 500), st.sampled_from([3, 5]))
def test_distinct_values_fill_the_bins_equally(seed, count, n_bins):
    values = np.random.default_rng(seed).permutation(count) ** 1.5
    sizes = np.bincount(Bins.fit(values, "abcde"[:n_bins]).assign(values))
    assert len(sizes) == n_bins
    assert sizes.max() - sizes.min() <= 1


@given(st.lists(st.integers(0, 6), min_size=1, max_size=80), st.sampled_from([1e-3, 1, 1e3]))
def test_ties_leave_no_bin_empty_in_any_unit(counts, unit):
    values = np.array(counts, dtype=float)
    bins = Bins.fit(values * unit, LEVELS)
    assigned = bins.assign(values * unit)
    assert len(set(assigned)) == len(bins.names) == min(3, len(set(counts)))
    assert (assigned == Bins.fit(values, LEVELS).assign(values)).all()


def test_a_dominant_value_gets_one_bin_and_the_rest_share_the_others():
    values = np.r_[np.zeros(800), np.arange(1, 201)]
    assert np.bincount(Bins.fit(values, LEVELS).assign(values)).tolist() == [800, 100, 100]


def test_two_values_are_low_and_high_and_nan_has_no_bin():
    bins = Bins.fit(np.array([0, 0, 1e-15, 4, np.nan]), LEVELS)
    assert bins.names == ("low", "high")
    assert bins.assign(np.array([-9, 9, np.nan])).tolist() == [0, 1, -1]


@given(seeds)
def test_window_statistics_equal_pandas(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 2))
    values[rng.random(values.shape) < seed % 3 / 5] = np.nan
    start = rng.integers(0, 50, 6)
    windows = Windows(start, start + rng.integers(0, 10, 6))
    found = windows.statistics(values, STATISTICS)
    for index, rows in enumerate(windows.slices()):
        part = pd.Series(values[rows, 1]).dropna()
        slope = np.polyfit(part.index, part, 1)[0] if len(part) > 1 else np.nan
        expected = [len(part), part.max(), part.min(), part.mean(), part.var(ddof=0)]
        expected += [part.std(ddof=0), *part.quantile([0.5, 0.25, 0.75]), slope]
        actual = [found[name][index, 1] for name in STATISTICS]
        assert actual == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_intervals_include_their_start_and_exclude_their_end_on_any_clock():
    for shift in (0, 1.7e9):
        windows = Windows.from_intervals(
            shift + np.arange(100) / 100, [shift + 0.07], [shift + 0.29]
        )
        assert (windows.start[0], windows.stop[0]) == (7, 29)
    assert Windows.fixed_duration(np.array([0.0, 1, 2, 7]), 2).lengths.tolist() == [2, 1, 0, 1]
