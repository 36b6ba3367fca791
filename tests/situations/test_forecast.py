import numpy as np
import pandas as pd
import pytest

from ilpmine.api import situations
from ilpmine.core.errors import InputError
from ilpmine.simulate.situations import simulate_routine
from ilpmine.situations.forecasters import markov_guesses


def test_markov_baselines_by_hand():
    codes = np.array([0, 1, 0, 2] * 3)
    assert markov_guesses(codes, 2)[6:].tolist() == [2, 0, 1, 0, 2, 0]
    # After 0, the successors 1 and 2 alternate, so the first order is always one behind or tied.
    assert markov_guesses(codes, 1)[[2, 6, 10]].tolist() == [1, 1, 1]


def test_no_forecast_sees_the_future():
    log = simulate_routine(9)
    whole, cut = (situations.forecast(part, warm_up="7d").trials for part in (log, log[:-8]))
    assert len(cut) > 3
    pd.testing.assert_frame_equal(cut, whole[: len(cut)])


def test_the_time_of_day_tells_what_comes_next_and_when():
    forecast = situations.forecast(simulate_routine(16, seed=1))
    assert forecast.accuracy() > forecast.accuracy("markov_2") + 0.05
    timing = forecast.timing()
    assert timing["mean_error_s"] < 0.7 * timing["baseline_mean_error_s"]
    assert 0.7 < timing["within_80_interval"] < 0.95
    assert forecast.chances.index[0] == "sleep"
    assert forecast.chances.sum() == pytest.approx(1)
    assert (forecast.next_start >= forecast.log.end[-1]).all()


@pytest.mark.filterwarnings("ignore:.*no date-times")
def test_a_random_log_is_not_forecast():
    steps = np.random.default_rng(0).integers(1, 5, 300)
    start = np.arange(300) * 100.0
    forecast = situations.forecast(
        pd.DataFrame({"start": start, "end": start + 90, "label": steps.cumsum() % 5})
    )
    assert forecast.accuracy() == pytest.approx(0.25, abs=0.1)
    assert forecast.against()["p"] > 0.05


def test_logs_that_cannot_be_forecast_are_named():
    log = simulate_routine(3)
    with pytest.raises(InputError, match="one person"):
        situations.forecast(log.assign(participant=np.arange(len(log)) % 2))
    for short in (log[:5], log[:0], log.assign(label="same")):
        with pytest.raises(InputError, match="A forecast takes"):
            situations.forecast(short)
    with pytest.raises(InputError, match="warm-up"):
        situations.forecast(log, warm_up="30d")


@pytest.mark.parametrize(("person", "reversed_rows"), [("A", [71, 80, 82]), ("B", [])])
def test_real_logs_beat_markov_and_their_faults_are_reported(data_dir, person, reversed_rows):
    with pytest.warns(UserWarning, match="is before the"):
        forecast = situations.forecast(data_dir / "ordonez" / f"{person}_adls.csv")
    faults = forecast.log.faults
    assert list(faults["row"][faults["action"] == "left out"]) == reversed_rows
    assert forecast.accuracy() > forecast.accuracy("markov_2")
