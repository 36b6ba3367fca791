"""Times keep their meaning and their spelling, through every command that reads signals."""

import json
import warnings
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.api import attention, situations
from ilpmine.core.errors import InputError
from ilpmine.io.signals.marks import read_marked
from ilpmine.io.signals.marks_file import FrameChange, MarksFile, Place, frames_at
from ilpmine.io.signals.signal import read_signal
from ilpmine.io.tables.spelling import Spelling, spelled
from ilpmine.io.tables.zones import named_zone
from ilpmine.situations.labels import open_labelled
from tests.io.writers import write

STEP = np.r_[np.zeros(100), np.full(100, 5)] + np.random.default_rng(0).normal(0, 0.1, 200)
AUTUMN = pd.date_range("2024-10-27", periods=200, freq="2min", tz="Europe/Berlin")


def save(path, times, values=STEP, **others):
    return write(path, pd.DataFrame({"time": times, "v": values, **others}).to_csv(index=False))


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"])
def test_named_zones_agree_with_the_standard_library(name):
    moments = 1.70e9 + np.arange(0, 400 * 86400, 900.0)
    offsets = [
        datetime.fromtimestamp(t, ZoneInfo(name)).utcoffset().total_seconds() for t in moments
    ]
    zone = named_zone(name.lower())
    np.testing.assert_array_equal(zone.offset_at(moments), offsets)
    np.testing.assert_array_equal(zone.moments(moments + offsets), moments)


@pytest.mark.parametrize(
    ("times", "options", "written"),
    [
        (AUTUMN, [], "2024-10-27 02:20:00+01:00"),
        (AUTUMN.tz_localize(None), [], "2024-10-27 02:20:00"),
        (AUTUMN.tz_localize(None), ["--time-zone", "Europe/Berlin"], "2024-10-27 02:20:00"),
        (AUTUMN.tz_convert("UTC"), ["--time-zone", "Europe/Berlin"], "2024-10-27 02:20:00+01:00"),
        (AUTUMN.as_unit("ms").asi8, ["--time-zone", "+09:00"], "2024-10-27 10:20:00+09:00"),
        (AUTUMN.as_unit("ns").asi8, [], 1729992000000000000),
        (AUTUMN.strftime("%d.%m.%Y %H:%M:%S GMT%z"), [], "2024-10-27 02:20:00+01:00"),
        (
            pd.date_range("2024-03-04 22:00", periods=200, freq="2min").strftime("%T"),
            [],
            "01:20:00",
        ),
        ((45355 + np.arange(200) / 720).round(6), [], "2024-03-04 03:20:00"),
    ],
)
def test_times_run_evenly_and_come_back_as_written(tmp_path, run_cli, times, options, written):
    path = save(tmp_path / "s.csv", times)
    result = run_cli("changes", path, "--json", *options)
    (change,) = json.loads(result.stdout)["changes"]
    assert (change["index"], change["time"]) == (100, written)
    run_cli("changes", path, "--method", "knn", "--scores", tmp_path / "scores.csv", *options)
    assert (tmp_path / "scores.csv").read_text().splitlines()[101].startswith(f"{written},")
    with spelled(Spelling(time_zone=options[-1] if options else None)):
        signal = read_signal(path)
    np.testing.assert_allclose(np.diff(signal.time) * signal.time_unit_s, 120)


@pytest.mark.parametrize("rate", [1, 24, 30, 100, 128])
def test_seconds_since_midnight_are_no_day_numbers(tmp_path, rate):
    signal = read_signal(save(tmp_path / "s.csv", (45355.013 + np.arange(200) / rate).round(6)))
    assert not signal.is_datetime


def test_a_second_clock_is_no_sensor_but_a_ramp_is(tmp_path):
    time = np.arange(200) * 40_000_000 + 1_700_000_000_000_000_000
    path = save(tmp_path / "s.csv", time, seconds_elapsed=np.arange(200) / 25, depth=np.arange(200))
    with pytest.warns(UserWarning, match="left out 'seconds_elapsed'"):
        signal = read_signal(path)
    assert (signal.columns, signal.duration("2s")) == (["v", "depth"], pytest.approx(2e9))


def test_a_figure_shows_local_time(tmp_path):
    figure = ilpmine.find_changes(save(tmp_path / "s.csv", AUTUMN)).figure()
    figure.draw_without_rendering()
    dates = figure.axes[-1].child_axes[0].xaxis
    at = {label.get_text(): label.get_position()[0] * 86400 for label in dates.get_ticklabels()}
    assert at["04:00"] == pytest.approx(pd.Timestamp("2024-10-27 04:00+01:00").timestamp())
    assert dates.get_label_text() == "UTC+02:00, then UTC+01:00"


TOKYO = pd.date_range("2024-03-04", periods=200, freq="30min", tz="Asia/Tokyo")
NOON = pd.Timestamp("2024-03-05 12:00+09:00").timestamp()


@pytest.mark.parametrize(
    "marks",
    [
        "signal,start,end\ns,2024-03-05 12:00:00,2024-03-05 13:00:00",
        "signal,viewer,view,start,end\ns,ann,line,2024-03-05 12:00,2024-03-05 13:00",
        "signal,viewer,view,start,end\ns,ann,line,2024-03-05T03:00Z,2024-03-05T04:00Z",
        "signal,viewer,view,start,end\ns,ann,line,2024-03-05 03:00:00,2024-03-05 04:00:00",
        "signal,viewer,view,start,end",
    ],
    ids=["typed", "typed in the page's columns", "zoned", "stored by the page in UTC", "none"],
)
def test_marks_keep_their_meaning_as_the_page_adds_one(tmp_path, marks):
    signal = read_signal(save(tmp_path / "signals/s.csv", TOKYO))
    write(tmp_path / "marks.csv", marks + "\n")
    file, place = MarksFile(tmp_path, {"s": None}), Place(signal, "ben", "line")
    file.change(place, FrameChange(None, (NOON + 7200, NOON + 9000)))
    assert list(frames_at(file.read(), place).values()) == [(NOON + 7200, NOON + 9000)]
    with warnings.catch_warnings(record=True, action="always") as warned:
        starts = sorted(start for each in read_marked(tmp_path).viewings for start in each.starts)
    assert starts == [NOON, NOON + 7200][-1 - marks.count("\n") :]
    assert len(warned) == ("03:00:00" in marks)
    assert "\n" in marks or "2024-03-05 14:00:00+09:00" in (tmp_path / "marks.csv").read_text()


def test_local_labels_meet_each_signal_in_its_own_zone(tmp_path):
    for name, zone in (("tokyo", "Asia/Tokyo"), ("lima", "America/Lima")):
        save(tmp_path / f"signals/{name}.csv", TOKYO.tz_localize(None).tz_localize(zone))
    rows = "".join(
        f"{name},2024-03-05 12:00,2024-03-05 13:00,lunch\n" for name in ("tokyo", "lima")
    )
    write(tmp_path / "labels.csv", "signal,start,end,label\n" + rows)
    found = open_labelled(tmp_path).each(
        lambda signal, own: signal.time_label(own["start"].item()), ""
    )
    assert found == ["2024-03-05 12:00:00-05:00", "2024-03-05 12:00:00+09:00"]


def routine(days=30):
    hours = [(0, "sleep"), (7, "breakfast"), (8, "work"), (18, "home")]
    local = [
        pd.Timestamp("2024-10-10") + pd.Timedelta(days=d, hours=h)
        for d in range(days)
        for h, _ in hours
    ]
    labels = [name for _ in range(days) for _, name in hours]
    return pd.DataFrame({"start": local[:-3], "end": local[1:-2], "label": labels[:-3]})


@pytest.mark.parametrize("form", ["zoned", "day numbers"])
def test_a_forecast_is_in_local_time(tmp_path, form):
    log = routine()[64:].copy()
    for end in ("start", "end"):
        days = (log[end] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
        log[end] = log[end].dt.tz_localize("Europe/Berlin") if form == "zoned" else days.round(6)
    found = situations.forecast(write(tmp_path / "log.csv", log.to_csv(index=False))).to_json()
    expected = found["next_start"]["expected"]
    assert expected.startswith("2024-11-08 07:") and expected.endswith("+01:00") == (
        form == "zoned"
    )


def test_a_stated_encoding_reaches_signals_and_labels_in_other_processes(tmp_path):
    for name in "ab":
        table = pd.DataFrame({"time": np.arange(200) / 10, "шаг": STEP})
        write(tmp_path / f"signals/{name}.csv", table.to_csv(index=False), "cp1251")
    rows = "".join(f"{name},0,10,чай\n{name},10,20,сон\n" for name in "ab")
    write(tmp_path / "labels.csv", "signal,start,end,label\n" + rows, "cp1251")
    model = situations.train(tmp_path, encoding="cp1251", jobs=2)
    assert sorted(model.names) == ["сон", "чай"]
    with pytest.raises(InputError, match=r"is not a time zone\. Did you mean 'Europe/Berlin'"):
        situations.train(tmp_path, time_zone="Europe/Berln")


ACTIGRAPH = """------ Data File Created By ActiGraph date format d/M/yyyy at 30 Hz ------
Start Time 10:00:00
Start Date 3/4/2024
Epoch Period (hh:mm:ss) 00:00:{}
--------------------------------------------------
"""
DEVICES = "Devices\n500\n,,Plate 1,Plate 2\nFrame,Sub Frame,Fz,Fz\n,,N,N\n"
SHIMMER = '"sep=\\t"\nS_Timestamp_Unix_CAL\tS_GSR_CAL\t\nms\tuS\t\n'


@pytest.mark.parametrize(
    ("text", "columns", "second"),
    [
        (
            "1700000000.0, 1700000000.0\n32.0, 32.0\n" + "1, 2\n" * 9,
            2,
            "2023-11-14 22:13:20.031250+00:00",
        ),
        (ACTIGRAPH.format("00") + "X,Y,Z\n" + "1,2,3\n" * 9, 3, "2024-04-03 10:00:00.033333"),
        (ACTIGRAPH.format("15") + "1,2,3\n" * 9, 3, "2024-04-03 10:00:15"),
        ("Sampling rate: 50 Hz\nemg,force\n" + "1,2\n" * 9, 2, 0.02),
        (SHIMMER + "".join(f"1.7000000000{n}0E12\t2\t\n" for n in range(9)), 1, 1700000000010),
        ("time,palm,,,tip,,\n" + "".join(f"{n},1,2,3,4,5,6\n" for n in range(9)), 6, 1),
        (DEVICES + "".join(f"{1 + n // 3},{n % 3},1,2\n" for n in range(9)), 2, 0.002),
    ],
    ids=["Empatica", "ActiGraph", "ActiGraph's epochs", "a rate", "Shimmer", "vectors", "Vicon"],
)
def test_wearables_files(tmp_path, text, columns, second):
    signal = read_signal(write(tmp_path / "s.csv", text))
    assert (signal.values.shape, signal.time_label(signal.time[1])) == ((9, columns), second)


@pytest.mark.parametrize("zoned", [True, False])
def test_the_journal_has_breakfast_at_seven_on_every_day_of_a_month(tmp_path, page, zoned):
    time = pd.date_range("2024-10-10", "2024-11-08 23:59", freq="10min", tz="Europe/Berlin")
    local = time.tz_localize(None)
    level = np.searchsorted([7, 8, 18], local.hour, side="right") + np.resize(STEP[:100], len(time))
    save(tmp_path / "home/signals/s.csv", time if zoned else local, level)
    write(tmp_path / "home/labels.csv", routine(31)[:119].to_csv(index=False))
    situations.journal(tmp_path / "home", out=tmp_path / "journal.html")
    page.set_viewport_size({"width": 1280, "height": 1400})
    page.goto((tmp_path / "journal.html").as_uri())
    days = page.locator("#rows .journal-row").all()
    assert len(days) == 30
    for day in days:
        day.scroll_into_view_if_needed()
        title, box = day.inner_text(), day.locator(":has(> .journal-view)").bounding_box()
        for hour, label in ((6.9, "sleep"), (7.1, "breakfast")):
            page.mouse.move(box["x"] + box["width"] * hour / 24, box["y"] + box["height"] / 2)
            pointed = page.inner_text("#pointed")
            assert f"{title[:10]} 0{int(hour)}:" in pointed and pointed.endswith(label)


def test_the_marking_page_keeps_the_stated_zone_and_encoding(tmp_path, page):
    table = pd.DataFrame({"time": TOKYO.tz_localize(None), "шаг": STEP})
    write(tmp_path / "signals/s.csv", table.to_csv(index=False), "cp1251")
    write(
        tmp_path / "marks.csv", "signal,viewer,start,end\ns,ann,2024-03-05T03:00Z,2024-03-05T04:00Z"
    )
    with attention.mark(
        tmp_path, viewer="ann", encoding="cp1251", time_zone="Asia/Tokyo"
    ) as server:
        page.goto(server.url)
        page.get_by_text("2024-03-05 12:00:00+09:00").wait_for()
        page.get_by_text("шаг").first.wait_for()


@pytest.mark.parametrize("lag", [0, 0.004])
def test_a_signal_with_a_row_for_each_hand_gets_columns_for_each(tmp_path, lag):
    time = np.arange(200) / 50
    left = pd.DataFrame({"time": time, "hand": "L", "x": -3 + STEP[:100].repeat(2) / 10, "y": 1.0})
    right = pd.DataFrame({"time": time + lag, "hand": "R", "x": STEP, "y": 2.0})
    rows = pd.concat([left, right]).sort_values("time", kind="stable")
    rows["is_tracked"] = (rows["hand"] == "R") | (rows["time"] < 3)
    with pytest.warns(UserWarning, match="take turns|tracking was lost in 50 rows"):
        signal = read_signal(write(tmp_path / "s.csv", rows.to_csv(index=False)))
    found = pd.DataFrame(signal.values, columns=signal.columns)
    np.testing.assert_allclose(found["R x"], STEP)
    np.testing.assert_allclose(found["L x"], left["x"].where(time < 3))


def test_a_column_of_labels_parts_no_signal(tmp_path):
    level = np.arange(200) // 10 % 2
    path = save(
        tmp_path / "s.csv", np.arange(200) / 50, level * 5.0, label=np.array(["sit", "run"])[level]
    )
    with pytest.warns(UserWarning, match="left out 'label'"):
        assert read_signal(path).values.shape == (200, 1)
