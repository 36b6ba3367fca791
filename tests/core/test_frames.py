import numpy as np
import pandas as pd
import pytest

from ilpmine.core.frames import average_frames


def test_frames_equal_a_grouping_by_pandas():
    rng = np.random.default_rng(0)
    time = np.sort(np.concatenate([rng.uniform(-3, 4, 300), rng.uniform(9e6, 9e6 + 2, 50)]))
    values = np.where(rng.random((350, 2)) < 0.2, np.nan, rng.normal(size=(350, 2)))
    frames = average_frames(time, values, 0.5, origin=0, statistics=("mean", "std"))
    groups = pd.DataFrame(values).groupby(time // 0.5)
    assert list(frames.numbers) == list(groups.size().index)
    assert list(frames.rows.lengths) == list(groups.size())
    np.testing.assert_allclose(frames.values, np.hstack([groups.mean(), groups.std(ddof=0)]))


@pytest.mark.parametrize("start", [0, 0.1, 1.7e9])
def test_rounding_moves_no_row_to_the_frame_before(start):
    frames = average_frames(start + np.arange(6000) / 60, np.arange(6000.0), 0.2)
    np.testing.assert_array_equal(frames.values[:, 0], 12 * np.arange(500) + 5.5)


def test_a_slow_signal_keeps_its_frames_and_the_others_are_missing():
    frames = average_frames(np.array([0.0, 600.15]), np.array([1.0, 2.0]), 0.2)
    found = frames.at(np.array([-1, 0, 1, 3000, 3001]))[:, 0]
    np.testing.assert_array_equal(found, [np.nan, 1, np.nan, 2, np.nan])
