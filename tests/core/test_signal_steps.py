import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.core.resample import resample, typical_rate
from ilpmine.core.smooth import moving_average, speed


def uniform_motion(time):
    return np.column_stack([3 * time, 4 * time])


def test_irregular_samples_of_uniform_motion_keep_their_speed():
    time = np.cumsum(np.random.default_rng(0).uniform(0.005, 0.015, 500))
    regular = resample(time, uniform_motion(time), rate=100)
    assert np.allclose(np.diff(regular.time), 0.01, atol=1e-9)
    assert np.allclose(speed(moving_average(regular.values, 50), 100), 5, atol=1e-3)


def test_rate_of_a_clock_rounded_to_milliseconds():
    assert typical_rate(np.round(np.arange(600) / 60, 3)) == 60


def test_lost_tracking_splits_the_trace_and_short_dropouts_do_not():
    time = np.arange(400) / 100
    positions = uniform_motion(time)
    positions[50:55] = positions[200:300] = np.nan
    positions[300:] += 100
    regular = resample(time, positions)
    moving = speed(moving_average(regular.values, 21), regular.rate)
    assert np.flatnonzero(np.isnan(moving)).tolist() == list(range(200, 300))
    assert np.allclose(moving[~np.isnan(moving)], 5, atol=1e-6)
    assert (regular.lost, regular.still) == pytest.approx((1.01, 0))


def test_nothing_is_invented_before_the_first_or_after_the_last_tracked_sample():
    values = np.array([np.nan, np.nan, 1, 2, 3, np.nan])
    regular = resample(np.arange(6) / 100, values)
    np.testing.assert_array_equal(regular.values, values)


@pytest.mark.parametrize(
    ("jump", "reading", "still"),
    [(0, "auto", True), (50, "auto", False), (0, "lost", False), (50, "still", True)],
)
def test_missing_rows_are_standing_still_only_when_the_position_stayed(jump, reading, still):
    time = np.r_[np.arange(100), np.arange(300, 400)] / 100
    x = np.r_[np.arange(100), np.arange(100, 200) + jump].astype(float)
    regular = resample(time, x, missing_rows=reading)
    np.testing.assert_array_equal(regular.values[100:300], 99 if still else np.nan)
    assert (regular.still, regular.lost) == pytest.approx((2.01, 0) if still else (0, 2.01))


def test_one_stray_timestamp_is_refused_by_name():
    with pytest.raises(InputError, match=r"from time 0\.02 to 1\.7e\+09"):
        resample(np.array([0, 0.01, 0.02, 1.7e9]), np.zeros(4))


@pytest.mark.parametrize("width", [5, 21, 50])
def test_moving_average_equals_pandas_away_from_the_edges(width):
    values = pd.Series(np.random.default_rng(1).normal(size=300))
    expected = values.rolling(width, center=True).mean()
    if width % 2 == 0:
        expected = (expected + expected.shift(-1)) / 2
    inner = expected.notna()
    np.testing.assert_allclose(moving_average(values.to_numpy(), width)[inner], expected[inner])


@pytest.mark.parametrize("length", [1, 2, 3, 4, 10])
def test_a_stretch_shorter_than_the_window_is_smoothed_without_bias(length):
    line = np.arange(length) * 2.0 + 1
    np.testing.assert_allclose(moving_average(line, 50), line)
