"""The detector against planted truth, noise and ruptures on the raw samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.inputs import mean_shifts
from ilpmine.changes import fits
from ilpmine.changes.detect import detect_changes
from ilpmine.simulate.changes import noise

ROWS = np.arange(1000.0)
WHITE, OTHER = np.random.default_rng(7).normal(size=(2, 1000))
LATE = ROWS >= 500


def rows_found(values, **options):
    return [change.index for change in detect_changes(values, **options)]


def without(values, start, stop):
    return np.where((start <= ROWS) & (stop > ROWS), np.nan, values)


def wave(period):
    return np.sin(np.cumsum(2 * np.pi / period + 0 * ROWS))


@pytest.mark.parametrize(
    "model", [fits.LINE, fits.STEP, fits.SLOPED_STEP, fits.BEND, fits.TWO_LINES]
)
def test_fits_match_least_squares(model):
    values, split, row = WHITE[:40] + 3, 13, ROWS[:40]
    step, bend = row >= split, np.maximum(row - split, 0)
    terms = [[row], [step], [step, row], [row, bend], [step, row, bend]][model - fits.LINE]
    squares = np.linalg.lstsq(np.column_stack([np.ones(40), *terms]), values)[1][0]
    gain = fits.fit(model, 40, split, fits.moments(values), fits.moments(values[:split]))[0]
    assert gain == pytest.approx(40 * values.var() - squares, rel=1e-9)


PLANTED = {
    "step": (WHITE + 5 * LATE, "level", 0),
    "small step": (WHITE + 0.7 * LATE, "level", 25),
    "clean step": (1.0 * LATE, "level", 0),
    "step on a slope": (WHITE + 0.05 * ROWS + 5 * LATE, "level", 0),
    "step in slow noise": (noise(1000, 0.9, np.random.default_rng(1)) + 5 * LATE, "level", 0),
    "step under a wave": (wave(30) + 0.1 * WHITE + LATE, "level", 3),
    "step in a gap": (without(WHITE + 5 * (ROWS >= 450), 400, 500), "level", 0),
    "step after a wild value": (np.where(ROWS == 300, 1e9, WHITE + 5 * LATE), "level", 0),
    "step with more spread": (WHITE * (1 + 2 * LATE) + 8 * LATE, "level", 1),
    "bend": (WHITE + 0.05 * np.maximum(ROWS - 500, 0), "trend", 15),
    "spread": (WHITE * (1 + 2 * LATE), "spread", 5),
    "sensor sticks": (np.where(LATE, 0, WHITE), "spread", 0),
    "period": (wave(np.where(LATE, 12, 30)) + 0.1 * WHITE, "shape", 5),
    "waveform": (np.where(LATE, np.sign(wave(50)), wave(50)) + 0.1 * WHITE, "shape", 10),
    "memory": (np.where(LATE, noise(1000, 0.8, np.random.default_rng(1)), WHITE), "shape", 15),
}


@pytest.mark.parametrize("name", PLANTED)
def test_one_planted_change_is_found_placed_and_named(name):
    values, kind, tolerance = PLANTED[name]
    (change,) = detect_changes(values)
    assert abs(change.index - 500) <= tolerance
    assert change.kind == kind


STEADY = {
    "empty": [],
    "one row": [1.0],
    "constant": np.full(500, 0.1),
    "all missing": np.full(50, np.nan),
    "clean line": 0.1 * ROWS,
    "noisy line": 0.01 * ROWS + WHITE,
    "line across a gap": without(0.1 * ROWS + WHITE, 400, 500),
    "spike": np.where(ROWS == 300, -9999, WHITE),
    "clean sine": wave(31),
    "slow sine": wave(200) + 0.05 * WHITE,
    "square wave": np.sign(wave(50)) + 0.05 * WHITE,
    "sawtooth": ROWS % 100 + WHITE,
    "square wave just off the samples": np.sign(wave(21.03)) + 0.01 * WHITE,
    "a few teeth": ROWS % 220 + 5 * WHITE,
    "slow clean sine": np.sin(np.arange(5000) / 153),
    "pulses": 3 * np.exp(-(((ROWS % 100 - 50) / 5) ** 2)) + 0.05 * WHITE,
    "forty columns": np.random.default_rng(2).normal(size=(300, 40)),
}


@pytest.mark.parametrize("name", STEADY)
def test_steady_signals_have_no_change(name):
    assert rows_found(STEADY[name]) == []


@pytest.mark.parametrize("memory", [0, 0.5, 0.9, 0.99])
def test_at_most_one_noise_signal_in_twenty_gets_a_change(memory):
    rng = np.random.default_rng(0)
    alarms = [bool(rows_found(noise(n, memory, rng))) for n in (40, 200, 1000) for _ in range(50)]
    assert np.mean(alarms) <= 0.05


def test_a_trend_across_missing_rows_is_no_jump():
    time = ROWS + 300 * LATE
    assert rows_found(0.1 * time + WHITE) == [500]
    assert rows_found(0.1 * time + WHITE, time=time) == []


def test_mean_shifts_agree_with_ruptures_on_the_raw_samples():
    from ruptures import KernelCPD

    values, planted = mean_shifts(50_000)
    exact = KernelCPD(kernel="linear").fit_predict(values, pen=2 * np.log(len(values)))[:-1]
    assert rows_found(values) == exact
    assert len(exact) == len(planted)


@pytest.mark.parametrize(
    ("means", "spreads", "every"),
    [([0, 2], [1, 1], 50), ([0, 1], [1, 1], 1000), ([0, 0], [1, 3], 500)],
)
def test_alternating_regimes_do_not_pass_for_slow_noise(means, spreads, every):
    regime = np.arange(20 * every) // every % 2
    shocks = np.random.default_rng(0).normal(size=len(regime))
    assert len(rows_found(np.take(means, regime) + np.take(spreads, regime) * shocks)) == 19


@pytest.mark.parametrize("width", [3, 8])
def test_gradual_steps_between_plateaus_are_found(width):
    centres = [120, 215, 370, 480, 640, 750, 890]
    values = sum((-1) ** i * np.tanh((ROWS - at) / width) / 2 for i, at in enumerate(centres))
    found = np.array(rows_found(values + 0.01 * WHITE))
    assert all(np.abs(found - at).min() <= 15 for at in centres)
    assert len(found) <= 3 * len(centres)


def test_columns_keep_their_own_changes_and_missing_values():
    sparse = np.where(ROWS % 2, np.nan, WHITE + 6 * (ROWS >= 300))
    table = np.column_stack([ROWS * np.nan, sparse, ROWS * 0, OTHER * np.where(ROWS >= 600, 9, 1)])
    level, spread = detect_changes(table)
    assert (level.index, level.column) == (300, 1)
    assert (spread.index, spread.column) == (pytest.approx(600, abs=2), 3)


def test_very_short_and_very_uneven_signals():
    assert rows_found([0, 0, 0, 0, 5, 5, 5, 5]) == [4]
    assert rows_found(WHITE + 1e4 * (ROWS >= 300) + 5 * (ROWS >= 700)) == [300, 700]


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (-1e-200, 0), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    values = WHITE * np.where(ROWS >= 700, 3, 1) + 4 * (ROWS >= 300)
    assert rows_found(scale * values + offset) == rows_found(values)


PIECES = st.tuples(
    st.integers(1, 120), st.sampled_from([0, 1, -40, np.nan, np.inf]), st.sampled_from([0, 0.1, 5])
)


@pytest.mark.filterwarnings("error")
@given(st.lists(PIECES, min_size=1, max_size=8), st.sampled_from([None, 1, 7, 1000]))
def test_any_signal_gives_ordered_changes_at_known_samples(pieces, window):
    values = np.concatenate([level + spread * WHITE[:size] for size, level, spread in pieces])
    found = rows_found(values, window=window)
    assert found == sorted(set(found) - {0})
    assert np.isfinite(values[found]).all()


def low_passed(n_rows, rng):
    from scipy.signal import butter, filtfilt

    values = filtfilt(*butter(4, 2 / 50), rng.normal(size=n_rows + 400))
    return values[200:-200] / values.std()


@pytest.mark.parametrize("white", [0, 0.1])
def test_smooth_noise_seldom_gets_a_change(white):
    rng = np.random.default_rng(1)
    signals = [low_passed(n, rng) + white * rng.normal(size=n) for n in (50, 200, 1000) * 40]
    assert np.mean([bool(rows_found(values)) for values in signals]) <= 0.05


def ramps(lengths):
    """Sawteeth that rise and fall in turn, and so all have one mean, spread and spectrum."""
    rng, rows = np.random.default_rng(2), np.arange(sum(lengths))
    signs = np.repeat((-1) ** np.arange(len(lengths)), lengths)
    return signs * (rows / 13.7 % 1 - 0.5) + 0.05 * rng.normal(size=len(rows))


def test_a_hundred_regimes_of_shape_are_found_and_placed():
    lengths = np.random.default_rng(0).integers(300, 600, 100)
    found, planted = detect_changes(ramps(lengths)), np.cumsum(lengths)[:-1]
    errors = np.abs(np.subtract.outer(planted, [change.index for change in found])).min(axis=1)
    assert len(found) <= 102
    assert np.median(errors) <= 2
    assert errors.max() <= 20


def test_a_change_of_shape_shows_through_gaps_and_other_columns():
    table = np.column_stack([WHITE, without(ramps([500, 500]), 200, 260), OTHER])
    (change,) = detect_changes(table)
    assert (change.index, change.kind, change.column) == (pytest.approx(500, abs=5), "shape", 1)


def test_weak_steps_add_up_over_columns_but_not_over_copies():
    table = np.random.default_rng(3).normal(size=(1000, 30)) + 0.2 * LATE[:, None]
    assert rows_found(table) == [pytest.approx(500, abs=10)]
    assert sum(bool(rows_found(column)) for column in table.T) <= 10
    assert rows_found(WHITE[:, None] * np.arange(1, 31) + 0.01 * table) == []


@pytest.mark.parametrize("steps", [np.where(LATE, 3.0, 1.0), np.linspace(0.5, 3, 1000)])
def test_a_change_of_sample_rate_is_no_change(steps):
    time = np.cumsum(steps)
    for values in (np.sin(time / 8) + 0.1 * WHITE, 0.02 * time + 0.3 * WHITE, WHITE):
        assert rows_found(values, time=time) == []
        assert rows_found(values + 9 * (ROWS >= 333), time=time) == [333]
    assert rows_found(np.sin(time / 8) + 0.1 * WHITE) != []


def test_a_long_signal_is_searched_for_shape_where_it_is_not_white():
    values = np.random.default_rng(4).normal(size=60_000)
    values[40_000:43_000] = ramps([3000]) / 0.29
    assert rows_found(values) == pytest.approx([40_000, 43_000], abs=10)


def filtered(sections, n_rows, rng, columns=1):
    from scipy.signal import sosfiltfilt

    return sosfiltfilt(sections, rng.normal(size=(columns, n_rows + 1000)))[:, 500:-500]


@pytest.mark.parametrize("kind", ["long", "steep", "narrow band", "short speed", "two tones"])
def test_steady_signals_that_swell_beat_or_touch_zero_seldom_get_a_change(kind):
    from scipy.signal import butter

    rng, low = np.random.default_rng(5), butter(4, 0.08, output="sos")
    draw = {
        "long": lambda: filtered(low, 5000, rng)[0],
        "steep": lambda: filtered(butter(8, 0.03, output="sos"), 500, rng)[0],
        "narrow band": lambda: filtered(butter(2, [0.1, 0.14], "band", output="sos"), 800, rng)[0],
        "short speed": lambda: np.hypot(*filtered(low, 60, rng, columns=2)),
        "two tones": lambda: wave(20) + wave(rng.uniform(9.9, 10.1)) + 0.05 * WHITE,
    }[kind]
    assert sum(bool(rows_found(draw())) for _ in range(40)) <= 2


def test_real_changes_in_smooth_noise_and_tones_are_still_found():
    smooth = low_passed(1000, np.random.default_rng(0))
    assert rows_found(smooth + 2 * LATE) == [500]
    assert rows_found(smooth * (1 + 3 * LATE)) == [pytest.approx(500, abs=10)]
    assert rows_found(wave(25) * (1 + LATE) + 0.2 * WHITE) == [pytest.approx(500, abs=10)]
