import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ilpmine.attention.cues import find_cues
from ilpmine.attention.features import FeatureSet
from ilpmine.attention.grid import WindowGrid
from ilpmine.core.errors import InputError
from ilpmine.io.signals.signal import Signal, read_signal

CONTEXT = FeatureSet("context", ())


def grid_of(values, window=10):
    return WindowGrid.cut(read_signal(np.asarray(values, dtype=float)), window)


def noise(rows=600):
    return np.random.default_rng(0).normal(size=rows)


@given(st.integers(1, 60), st.lists(st.tuples(st.integers(-5, 70), st.integers(0, 20)), max_size=6))
def test_a_window_is_marked_when_more_than_half_its_samples_are(rows, frames):
    framed = np.array([any(a <= row < a + n for a, n in frames) for row in range(rows)])
    expected = [framed[first : first + 10].mean() > 0.5 for first in range(0, rows, 10)]
    starts, lengths = np.array(frames, dtype=float).reshape(-1, 2).T
    assert grid_of(np.ones(rows)).labels(starts, starts + lengths).tolist() == expected


def test_the_papers_preset_is_its_nine_statistics():
    values = noise(30)
    features, names = FeatureSet("paper", ("value",)).compute(grid_of(values))
    w = values[10:20]
    expected = [
        10,
        w.max(),
        w.min(),
        w.mean(),
        w.var(),
        w.std(),
        *np.quantile(w, [0.5, 0.25, 0.75]),
    ]
    assert len(names) == 9
    np.testing.assert_allclose(features[1], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("cues", "planted"),
    [
        (["high", "extreme", "spread"], lambda t: 12.0 * (t == 305)),
        (["low", "extreme"], lambda t: -12.0 * (t == 305)),
        (["step_long", "sharp_long", "main_step"], lambda t: 6.0 * (t >= 305)),
        (["main_bend"], lambda t: 2.0 * np.abs(t - 305)),
        (["vary_long"], lambda t: 8 * noise() * (t >= 305)),
    ],
)
def test_cues_peak_at_what_they_describe(cues, planted):
    found = find_cues(grid_of(noise() + planted(np.arange(600))))
    assert {cue: found[cue].argmax() for cue in cues} == dict.fromkeys(cues, 30)


def test_the_main_changes_of_slope_and_roughness_and_the_tested_ones_are_cues():
    rows = np.arange(600)
    assert find_cues(grid_of(noise() + np.abs(rows - 305)))["main_turn"].argmax() == 30
    found = find_cues(grid_of(noise() * np.where(rows < 305, 1, 8)))
    assert (found["main_rough"].argmax(), found["tested"].argmax()) == (30, 30)
    assert not find_cues(grid_of(noise()))["tested"].any()


def test_words_show_a_window_of_another_shape_at_the_usual_size():
    values = np.sin(np.arange(600) / 2) + 0.05 * noise()
    values[300:310] = 0.7 * (-1) ** np.arange(10)
    found = find_cues(grid_of(values))
    assert (found["rare"].argmax(), found["new"].argmax()) == (30, 30)


def test_cues_ignore_unit_offset_and_the_order_of_columns():
    values = np.column_stack([noise().cumsum(), noise()[::-1]])
    plain, other = find_cues(grid_of(values)), find_cues(grid_of(values[:, ::-1] * 1000 + 5e4))
    for name in plain:
        np.testing.assert_allclose(other[name], plain[name], atol=1e-4, err_msg=name)


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([0.0, 1.0, -3.5, 1e12, np.nan]), min_size=0, max_size=50),
    st.sampled_from([1, 2, 2.5, 7, 100]),
)
def test_short_flat_and_gappy_signals_get_finite_features(values, window):
    grid = grid_of([*values, 1.0], window)
    features, names = CONTEXT.compute(grid)
    assert features.shape == (len(grid), len(names))
    assert np.isfinite(features).all()


def test_windows_in_a_gap_are_skipped_but_keep_their_place():
    time = np.r_[0:20, 50:70].astype(float)
    grid = WindowGrid.cut(Signal("gappy", time, noise(40)[:, None], ["value"]), 10)
    assert (grid.n_slots, grid.starts.tolist()) == (7, [0, 10, 50, 60])


def test_windows_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="shorter than the time between samples"):
        grid_of(noise(), 0.5)
    with pytest.raises(InputError, match="stray timestamp"):
        WindowGrid.cut(Signal("stray", np.array([0, 1, 2, 1e9]), np.ones((4, 1)), ["value"]), 2)
