"""Faults of real loggers. Those reported against other tools name their report."""

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.core.smooth import moving_average, speed
from ilpmine.io.study.reading import read_study
from tests.io.writers import SUBTASKS, circle, left_out, write

AXES = ["x", "y"]


def regular(study):
    trace = study.traces["P01"]
    return trace.resampled(trace.positions["hand"], study.settings.signal)


def speeds(study):
    """What mining sees. The true speed is 0.2 throughout."""
    resampled = regular(study)
    return speed(moving_average(resampled.values, 0.2 * resampled.rate), resampled.rate)


def test_decimal_commas_in_a_comma_separated_log(folder, problems_of):
    """MixedRealityToolkit-Unity report 5184."""
    write(folder / "traces/P01.csv", circle().to_csv(index=False).replace(".", ","))
    (problem,) = problems_of(folder)
    assert "P01.csv, row 2: 6 cells under a header of 3. Decimal commas" in problem


def test_a_drifting_irregular_clock_is_followed_by_its_timestamps(with_trace):
    """pyxdf report 80: a nominal rate drifts against the markers."""
    time = np.cumsum(
        np.linspace(0.015, 0.025, 600) + np.random.default_rng(0).uniform(-3e-3, 3e-3, 600)
    )
    resampled = regular(with_trace(pd.DataFrame({"time": time, "x": 1 + time / 30, "y": 1.0})))
    np.testing.assert_allclose(resampled.values[:, 0], 1 + resampled.time / 30, atol=1e-6)


def test_a_clock_reset_is_refused(with_trace):
    """xdf-Matlab report 7."""
    log = circle()
    log.loc[300:, "time"] -= 6
    with pytest.raises(InputError, match=r"P01\.csv, row 302: time goes back from 5\.98 s to 0 s"):
        with_trace(log)


def test_logging_only_on_movement_is_standing_still(with_trace):
    """mousetrap report 9."""
    log = circle()
    log.loc[250:, "time"] += 3
    study = with_trace(log)
    assert (study.sessions[0].still_s, study.sessions[0].lost_s) == (pytest.approx(3.02), 0)
    assert speeds(study)[300:380].max() < 1e-9
    assert study.exclusions == []
    told = with_trace(log, "[signal]\nmissing_rows = 'lost'")
    assert left_out(told) == {"tracked for less than 50% of the time": 1}


def test_repeated_timestamps_keep_the_last_row(with_trace):
    """mousetrap report 13."""
    log = circle()
    log.loc[[100, 101], "time"] = log.loc[102, "time"]
    study = with_trace(log)
    assert left_out(study) == {"repeated timestamp; the last row is kept": 2}
    assert list(study.traces["P01"].positions["hand"][100]) == list(log.loc[102, AXES])


def test_nothing_is_invented_at_the_edges(with_trace):
    """kineticstoolkit reports 238 and 241, and movement report 761."""
    log = circle()
    log.loc[[0, 1, 2, 598, 599], AXES] = np.nan
    study = with_trace(log)
    resampled = regular(study)
    assert list(np.flatnonzero(np.isnan(resampled.values[:, 0]))) == [0, 1, 2, 598, 599]
    assert resampled.time[-1] <= log["time"].iloc[-1] + 1e-9
    np.testing.assert_allclose(speeds(study)[15:-15], 0.2, rtol=0.01)
    assert left_out(study) == {"lost tracking: no position": 5}


def test_too_short_a_log_or_segment_is_named(folder, problems_of):
    """NeuroKit report 1006."""
    write(folder / "subtasks.csv", SUBTASKS + "P01,P01,tap,11.5,11.51,1\nP02,P02,tap,11.5,11.6,1\n")
    study = read_study(folder)
    assert left_out(study) == {"shorter than two samples": 1}
    assert study.segments["micro_error"].fillna(-1).tolist() == [0, 1, 0, -1, 1, 0, 0, 1]
    assert "shorter than the smoothing window" in ilpmine.check(folder).study.warnings[-1]
    write(folder / "traces/P01.csv", "time,x,y\n0,1,1\n")
    assert "not two samples" in problems_of(folder)[0]


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (np.nan, "lost tracking: no position"),
        (3.4028235e38, "lost tracking: no position"),
        (0.0, "lost tracking: position written as zeros"),
        ("frozen", "lost tracking: position frozen until a jump"),
    ],
)
def test_lost_tracking_is_neither_a_pause_nor_a_dart(with_trace, fault, why):
    log = circle()
    log.loc[100:149, AXES] = log.loc[99, AXES].to_numpy() if fault == "frozen" else fault
    study = with_trace(log)
    assert left_out(study) == {why: 50}
    assert study.sessions[0].lost_s == pytest.approx(1.02)
    found = speeds(study)
    assert np.isnan(found[100:150]).all()
    np.testing.assert_allclose(found[~np.isnan(found)], 0.2, rtol=0.6)


@pytest.mark.parametrize("rows", [slice(200, None), slice(200, 200), slice(200, 260)])
def test_a_jump_when_tracking_returns_is_not_bridged(with_trace, rows):
    log = circle()
    log.loc[rows, "x"] += 0.5
    log.loc[198:199, AXES] = np.nan
    study = with_trace(log)
    assert np.nanmax(speeds(study)) < 0.21
    assert left_out(study)["just after a jump that no hand makes"] > 0
    assert np.nanmax(speeds(with_trace(log, "[traces]\njumps = 'movement'"))) > 0.5


def test_a_tracker_that_glides_back_to_the_hand(with_trace):
    log = circle()
    log.loc[150:199, AXES] = np.nan
    log.loc[200:, "x"] += 0.3 * 0.6 ** np.arange(400)
    assert np.nanmax(speeds(with_trace(log))) < 0.21


def test_a_fast_reach_and_a_real_rest_at_the_origin_are_kept(with_trace):
    time = circle()["time"]
    phase = np.clip((time - 5) / 0.2, 0, 1)
    reach = 0.4 * (10 * phase**3 - 15 * phase**4 + 6 * phase**5)
    drift = 0.001 * np.clip(time - 2, 0, None)
    assert with_trace(pd.DataFrame({"time": time, "x": reach + drift, "y": drift})).exclusions == []


def test_a_mostly_untracked_segment_is_no_example(with_trace):
    log = circle()
    log.loc[420:560, AXES] = np.nan
    study = with_trace(log)
    assert left_out(study)["tracked for less than 50% of the time"] == 1
    assert study.segments["micro_error"].isna().tolist() == [False, False, True] + [False] * 3


@pytest.mark.parametrize(
    ("row", "time"), [(0, -1e9), (0, 1e9), (300, 1e12), (300, 0), (300, 6.8), (599, 1e9), (599, 0)]
)
def test_one_stray_timestamp_is_dropped_and_counted(with_trace, row, time):
    log = circle()
    log.loc[row, "time"] = time
    study = with_trace(log)
    assert left_out(study) == {"stray timestamp, far from its neighbours": 1}
    np.testing.assert_array_equal(study.traces["P01"].time, circle()["time"].drop(row))


def test_a_late_row_and_a_cut_last_row_are_counted(folder):
    lines = circle().to_csv(index=False).splitlines()
    lines[50], lines[51] = lines[51], lines[50]
    write(folder / "traces/P01.csv", "\n".join([*lines, "12.0,1."]))
    assert left_out(read_study(folder)) == {
        "timestamp earlier than a row before it": 1,
        "the file ends within the row": 1,
    }


def test_a_clock_that_leaps_is_refused_before_it_is_resampled(with_trace):
    log = circle()
    log.loc[590:, "time"] += 1e9
    with pytest.raises(InputError, match=r"row 592: time jumps .* limit of 10,000,000 samples"):
        with_trace(log)


@pytest.mark.parametrize("rate", [50, 1000])
@pytest.mark.parametrize("settings", ["", "time_unit = 's'", "[signal]\nrate = 100"])
def test_milliseconds_do_not_pass_as_seconds(with_trace, rate, settings):
    log = circle(rate)
    with pytest.raises(InputError, match='time_unit = "ms"'):
        with_trace(log.assign(time=log["time"] * 1000), settings)


def test_seconds_do_not_pass_as_milliseconds(with_trace):
    with pytest.raises(InputError, match="too fast for a tracker"):
        with_trace(circle(), "[traces]\ntime_unit = 'ms'")


def test_one_session_in_another_length_unit(with_trace):
    log = circle()
    log[AXES] *= 1000
    with pytest.raises(InputError, match="another length unit"):
        with_trace(log)
    study = with_trace(log.rename(columns={"x": "x_mm", "y": "Y (mm)"}), "length_unit = 'm'")
    np.testing.assert_allclose(study.traces["P01"].positions["hand"], circle()[AXES])


def test_a_leap_log_with_unnamed_axes(folder):
    rows = [f"{t}, 0.5, 0.5, 0.5, {x}, {y}, 0.1\n" for t, x, y in circle().to_numpy()]
    rows[7] = "0.14, NaN, NaN, NaN, NaN, NaN, NaN\n"
    for name in ("P01", "P02"):
        write(folder / f"traces/{name}.csv", "Time, Palm, , , IndexTip, , \n" + "".join(rows))
    with pytest.raises(InputError, match="which of 'indextip', 'palm'"):
        read_study(folder)
    write(folder / "study.toml", "[traces]\ntrack = 'index_tip'")
    hand = read_study(folder).traces["P01"].positions["hand"]
    assert list(hand[0]) == [1.2, 1.0, 0.1]
    assert np.isnan(hand[7]).all()
