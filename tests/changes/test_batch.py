"""Level shifts of many segments, as mining uses them."""

import numpy as np
import pytest

from ilpmine.changes.batch import level_shifts
from ilpmine.core.windows import Windows


def test_shifts_are_exact_and_carry_their_levels():
    values = np.repeat(
        [1.0, 4.0, 2.0, 2.0, 0.0, 2.0, 7.0, 9.0], [137, 263, 300, 211, 150, 239, 9, 9]
    )
    values[20:40] = np.nan
    shifts = level_shifts(values, Windows.packed([400, 300, 600, 18, 0]))
    assert shifts.segment.tolist() == [0, 2, 2]
    assert shifts.row.tolist() == [137, 911, 1061]
    assert shifts.after.tolist() == pytest.approx([4, 0, 2], abs=0.1)
    assert shifts.before.tolist() == pytest.approx([1, 2, 0], abs=0.1)


def test_a_segment_depends_on_neither_its_neighbours_nor_the_unit():
    rng = np.random.default_rng(0)
    segments = Windows.packed(rng.integers(100, 900, 60))
    values = rng.normal(size=segments.stop[-1]).cumsum()
    together = level_shifts(values, segments)
    assert len(together.row) > 40
    alone = [level_shifts(1000 * values, segments[i]).row for i in range(len(segments))]
    assert np.concatenate(alone).tolist() == together.row.tolist()


def test_white_noise_seldom_has_a_shift():
    values = np.random.default_rng(0).normal(size=200_000)
    assert len(set(level_shifts(values, Windows.fixed(200_000, 400)).segment)) <= 0.05 * 500


def test_no_segments():
    assert len(level_shifts(np.zeros(5), Windows.packed([])).row) == 0
