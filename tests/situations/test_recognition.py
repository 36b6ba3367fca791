import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ilpmine.api import situations
from ilpmine.core.errors import InputError
from ilpmine.situations.transitions import SituationMap, map_for

STORED = Path(__file__).parents[1] / "stored" / "v1" / "situations"


def third_day(walks):
    return walks.signals["day03"].copy(), walks.labels[walks.labels["signal"] == "day03"]


def test_an_unseen_day_is_labelled_along_the_map(walks, model, agreement):
    signal, truth = third_day(walks)
    segments = situations.label(model, signal).segments
    assert agreement(segments, truth) > 0.97
    assert set(itertools.pairwise(segments["label"])) <= set(map(tuple, walks.map.to_numpy()))
    assert list(segments["start"][1:]) == list(segments["end"][:-1])
    assert (segments["start"].min(), segments["end"].max()) == (
        truth["start"].min(),
        truth["end"].max(),
    )


def test_scores_are_calibrated_on_windows_that_were_held_out():
    """With many columns and few windows, an HMM tells its own noise from other noise."""
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 20))).add_prefix("c")
    labels = pd.DataFrame({"start": [0, 300], "end": [300, 600], "label": ["one", "other"]})
    assert situations.train({"noise": signal}, labels).summary()["acceptance"].max() < 0.7


def test_a_learned_map_forbids_nothing_and_firms_up_with_labels():
    def learned(rounds):
        start = 10.0 * np.arange(3 * rounds)
        labels = pd.DataFrame(
            {"signal": "s", "start": start, "end": start + 10, "label": list("abc") * rounds}
        )
        return map_for(labels, None, list("abc"), 2.0).moves

    assert learned(1)[0].tolist() == [0, 0.75, 0.25]
    assert 0 < learned(50)[0, 2] < 0.01


def test_a_move_through_an_unlabelled_place_stays_allowed():
    edges = pd.DataFrame(
        {"from": ["a", "hall", "b", "c"], "to": ["hall", "b", "c", "a"], "weight": 1}
    )
    moves = SituationMap.given(edges, list("abc"), np.ones(3)).moves
    assert moves.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


def test_a_place_that_nobody_labelled_is_doubted(walks, agreement):
    signal, truth = third_day(walks)
    model = situations.train(walks.signals, walks.labels[walks.labels["label"] != "kitchen"])
    with pytest.warns(UserWarning, match="never labelled"):
        segments = situations.label(model, signal, reject=True).segments
    expected = truth.replace("kitchen", "unknown")
    assert agreement(segments, expected[expected["label"] == "unknown"]) > 0.85
    assert agreement(segments, expected) > 0.9


def test_lost_time_gets_no_label_and_a_lost_sensor_a_warning(walks, model, agreement):
    signal, truth = third_day(walks)
    signal.iloc[300:400, 1:] = np.nan
    signal.iloc[600:900, 1] = np.nan
    signal.iloc[1000:1002, 1:] = np.nan
    with pytest.warns(UserWarning, match="For 60.0 s some columns are missing"):
        labelling = situations.label(model, signal.drop(range(1200, 1250)))
    assert labelling.no_data_s == pytest.approx(30)
    assert not labelling.segments.isna().any(axis=None)
    assert agreement(labelling.segments, truth) == pytest.approx(0.89, abs=0.02)


def test_years_without_data_are_skipped(two_levels):
    signal, labels = two_levels()
    model = situations.train({"s": signal}, labels)
    signal.loc[300:, "time"] += 1e9
    starts = situations.label(model, signal).segments["start"]
    np.testing.assert_allclose(starts, [0, 30, 1e9 + 60, 1e9 + 90], rtol=0, atol=0.8)


def test_a_fast_signal_is_told_by_its_spread():
    time = np.arange(6000) / 50
    shaking = np.sin(2 * np.pi * 10 * time) * (time // 30 % 2)
    signal = pd.DataFrame(
        {"time": time, "a": shaking + np.random.default_rng(0).normal(0, 0.1, 6000)}
    )
    labels = pd.DataFrame({"start": [0, 30], "end": [30, 60], "label": ["still", "shaking"]})
    model = situations.train({"s": signal}, labels)
    assert list(situations.label(model, signal).segments["label"]) == ["still", "shaking"] * 2
    with pytest.raises(InputError, match="5 rows a second"):
        situations.label(model, signal[::10])


def test_units_and_column_order_do_not_matter(two_levels):
    signal, labels = two_levels()
    plain = situations.label(situations.train({"s": signal}, labels), signal).segments
    other = pd.DataFrame(
        {"time_ms": signal["time"] * 1000, "a": signal["a"] * 1e-3, "b": signal["b"]}
    )
    model = situations.train(
        {"s": other}, labels.assign(start=labels["start"] * 1e3, end=labels["end"] * 1e3)
    )
    scaled = situations.label(model, other[["time_ms", "b", "a"]]).segments
    np.testing.assert_allclose(scaled["start"], plain["start"] * 1000)
    np.testing.assert_allclose(scaled["score"], plain["score"], atol=1e-3)


def test_a_signal_by_the_minute_gets_a_window_of_ten(two_levels):
    signal, labels = two_levels()
    model = situations.train(
        {"s": signal.assign(time=np.arange(600) * 60)},
        labels.assign(start=labels["start"] * 300, end=labels["end"] * 300),
    )
    assert model.layout.window == pytest.approx(600)


def test_a_saved_model_labels_alike_at_any_jobs(walks, model, tmp_path):
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(
        situations.label(tmp_path / "model.json", walks.signals, jobs=2).segments,
        situations.label(model, walks.signals).segments,
    )


def test_a_stored_model_of_version_one_still_opens(two_levels):
    segments = situations.label(STORED / "model.json", two_levels(seed=5)[0]).segments
    assert list(segments["label"]) == ["low", "high"] * 2
    np.testing.assert_allclose(segments["start"], [0, 30, 60, 90], atol=0.8)


def test_a_model_is_still_stored_as_in_version_one(tmp_path):
    situations.load_model(STORED / "model.json").save(tmp_path / "model.json")
    stored, again = (json.loads((at / "model.json").read_text()) for at in (STORED, tmp_path))
    assert again == stored


@pytest.mark.parametrize(
    "damage",
    [{"drift": [[1, 2]]}, {"temperature": None}, {"situations": []}, {"scaler": {}}, {"layout": 3}],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    stored = json.loads((STORED / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(stored | damage))
    with pytest.raises(InputError, match="damaged"):
        situations.load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "low"}, "at least two"),
        ({"signal": "t"}, "row 2, column signal: there is no signal 't'"),
        ({"end": [40, 60, 90, 120]}, "row 3: 'high' starts before 'low' of row 2 ends"),
        ({"start": [500, 600, 700, 800], "end": [550, 650, 750, 850]}, "runs from 0.0 to 119.8"),
        (
            {"start": "2024-01-01 10:00", "end": "2024-01-01 10:01"},
            "row 2: its times are date-times, but",
        ),
    ],
)
def test_bad_labels_are_named(two_levels, tmp_path, change, message):
    signal, labels = two_levels()
    labels.assign(**change).to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match=message):
        situations.train({"s": signal}, tmp_path / "labels.csv")


def test_bad_maps_are_named(two_levels):
    signal, labels = two_levels()
    with pytest.raises(InputError, match=r"'high'.*Did you mean 'hihg'"):
        situations.train({"s": signal}, labels, map=pd.DataFrame({"from": ["low"], "to": ["hihg"]}))
    with pytest.warns(UserWarning, match="can never be"):
        situations.train({"s": signal}, labels, map=pd.DataFrame({"from": ["low"], "to": ["high"]}))


def test_names_are_read_in_any_case(two_levels):
    signal, labels = two_levels()
    with pytest.warns(UserWarning, match=r"'Low\.' is read as 'low'"):
        model = situations.train(
            {"s": signal}, labels.assign(label=["low", "high", "Low.", "high"])
        )
    segments = situations.label(model, signal.rename(columns=str.upper)).segments
    assert list(segments["label"]) == ["low", "high"] * 2


def test_signals_that_cannot_be_labelled_are_named(walks, model):
    signal, _ = third_day(walks)
    with pytest.raises(InputError, match="audio_2"):
        situations.label(model, signal.drop(columns="audio_2"))
    for rows in (1, 9):
        with pytest.raises(InputError, match="fills a window"):
            situations.label(model, signal[:rows])
