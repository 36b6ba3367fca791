import numpy as np
import pytest

from ilpmine.core.smooth import speed
from ilpmine.core.windows import Windows
from ilpmine.mining.measures import known_measures, measure_segments
from ilpmine.mining.measures.smoothness import log_dimensionless_jerk, sparc

RATE = 100
# The reference profile of Balasubramanian and others (2015).
REFERENCE = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)


def reach(start, end, seconds=1.0):
    phase = np.arange(int(seconds * RATE))[:, None] / (seconds * RATE)
    return np.add(start, np.subtract(end, start) * (10 * phase**3 - 15 * phase**4 + 6 * phase**5))


def measured(*pieces):
    path = np.vstack(pieces)
    measures = [
        each
        for each in known_measures().values()
        if each.of == "hand" and each.least_dimensions < 3
    ]
    values = measure_segments(measures, path, speed(path, RATE), Windows.packed([len(path)]), RATE)
    return {each.name: value for each, value in zip(measures, values[0], strict=True)}


def test_smoothness_reproduces_the_published_values():
    assert sparc(REFERENCE, RATE) == pytest.approx(-1.41403, abs=5e-6)
    assert log_dimensionless_jerk(REFERENCE, RATE) == pytest.approx(-5.81636, abs=5e-6)


@pytest.mark.parametrize(("rate", "expected"), [(100, -5.224), (100_000, -5.322)])
def test_log_jerk_of_a_minimum_jerk_reach(rate, expected):
    phase = np.arange(rate) / rate
    profile = 30 * phase**2 * (1 - phase) ** 2
    assert log_dimensionless_jerk(profile, rate) == pytest.approx(expected, abs=1e-3)


def test_one_straight_reach():
    found = measured(reach((0, 0), (0.3, 0.4)))
    assert (found["submovements"], found["direction_changes"], found["pauses"]) == (1, 0, 0)
    lengths = [found[name] for name in ("path_length", "path_ratio", "mean_speed", "peak_speed")]
    assert lengths == pytest.approx([0.5, 1, 0.5, 0.5 * 1.875], rel=1e-3)


def test_a_semicircle_is_half_pi_times_its_diameter():
    angle = np.linspace(0, np.pi, 200)
    found = measured(np.column_stack([np.cos(angle), np.sin(angle)]))
    assert found["path_ratio"] == pytest.approx(np.pi / 2, rel=1e-4)


@pytest.mark.parametrize(("between", "pauses"), [(1.0, 1), (np.nan, 0)])
def test_standing_still_is_a_pause_and_lost_tracking_is_not(between, pauses):
    found = measured(reach((0, 0), (1, 1)), np.full((60, 2), between), reach((1, 1), (0, 0.5)))
    assert (found["pauses"], found["submovements"]) == (pauses, 2)
    assert (found["longest_pause"] >= 0.6) == bool(pauses)
    assert found["direction_changes"] == pauses


def test_measures_of_place_on_a_path_that_goes_out_and_partly_back():
    found = measured(reach((0, 0), (3, 4)), reach((3, 4), (3, 0)), reach((3, 0), (2, 0)))
    expected = {"extent_x": 3, "extent_y": 4, "shift_x": 2, "shift_y": 0}
    expected |= {"retreat": 17**0.5 - 1.6}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.01)
