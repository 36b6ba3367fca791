"""Each kind of fault in a tracker's log marks its own segment, and honest movement marks none."""

import numpy as np
import pytest

from ilpmine.io.study.records import Trace
from ilpmine.mining.tracking_quality import rate_and_noise, tracking_trouble

TIME = np.arange(0, 12, 1 / 60)
BOUNDS = np.array([[0, 3], [3, 6], [6, 9], [9, 11.9]])
FAULT = slice(250, 256)


def marked(time, position):
    found = tracking_trouble(Trace(time, {"hand": position}), BOUNDS, "auto")
    return np.flatnonzero(found.any(axis=1)).tolist()


@pytest.fixture
def position():
    path = 0.3 * np.c_[np.sin(2 * TIME), np.cos(3 * TIME)]
    return path + np.random.default_rng(0).normal(0, 0.0005, path.shape)


@pytest.mark.parametrize("fault", ["empty", "no rows", "frozen", "spike", "jitter"])
def test_a_brief_fault_marks_its_segment(position, fault):
    time = TIME
    if fault == "no rows":
        time, position = np.delete(TIME, FAULT), np.delete(position, FAULT, axis=0)
    elif fault == "spike":
        position[250:252] += 0.1
    elif fault == "jitter":
        position[185:355] += np.random.default_rng(1).normal(0, 0.004, (170, 2))
    else:
        position[FAULT] = np.nan if fault == "empty" else position[FAULT.start]
    assert marked(time, position) == [1]


def test_a_quick_dart_is_no_fault(position):
    position[250:274, 0] += 0.2 * np.sin(np.linspace(0, np.pi, 24)) ** 2
    assert marked(TIME, position) == []


def test_a_pointer_that_rests_and_is_put_back_between_trials_has_no_fault():
    pixels = np.round(300 * np.clip(TIME % 3 - 1, 0, 1) ** 2)[:, None] * [1.0, 2.0]
    logged = (TIME % 3 > 0.01) & (TIME % 3 < 2.7)
    found = tracking_trouble(
        Trace(TIME[logged], {"hand": pixels[logged]}), BOUNDS[:3] - [0, 0.3], "auto"
    )
    assert not found.any()


def test_the_noise_of_a_single_trial_is_measured_closely_in_each_hand():
    """Two seconds at 30 Hz. What the measure misses, a rule could find in its place."""
    rng, time = np.random.default_rng(1), np.arange(60) / 30
    reach = np.outer(np.tanh(6 * (time - 1)), [1, 0.5])
    planted, found = rng.normal(np.log(0.002), 0.6, (300, 2)), []
    for spreads in np.exp(planted):
        paths = (rng.uniform(0, 0.3) * reach + rng.normal(0, sd, reach.shape) for sd in spreads)
        found.append(rate_and_noise(Trace(time, dict(zip(("left", "right"), paths, strict=True)))))
    rate_hz, *noise = np.transpose(found)
    assert rate_hz == pytest.approx(30)
    assert (noise - planted.T).std(axis=1).max() < 0.18


def test_a_pointer_that_rests_has_no_noise(position):
    pixels = (1000 * position).round()
    pixels[:300] = pixels[300]
    assert np.isnan(rate_and_noise(Trace(TIME, {"hand": pixels}))[1])
