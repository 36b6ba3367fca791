import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.signals.folder import signal_files
from ilpmine.io.signals.signal import read_signal
from ilpmine.io.tables.intervals import read_intervals
from tests.io.writers import write


@pytest.mark.parametrize("name", ["tcpd", "nab", "occupancy", "hapt"])
def test_public_signals_keep_every_row(data_dir, name):
    for path in signal_files(data_dir / name).values():
        signal, expected = read_signal(path), pd.read_csv(path)
        np.testing.assert_allclose(signal.values, expected.iloc[:, 1:], rtol=1e-12)
        assert signal.time_label(signal.time[-1]) == expected.iloc[-1, 0]


def test_public_intervals(data_dir):
    marks = read_intervals(data_dir / "nab/marks.csv", ["signal"], allow_empty_times=True)
    assert marks.attrs["timescale"].is_datetime
    assert marks["start"][0] == pd.Timestamp("2014-02-26 13:45:00").timestamp()
    log = read_intervals(data_dir / "ordonez/A_adls.csv", ["activity"], allow_reversed=True)
    assert (len(log), (log["end"] < log["start"]).sum()) == (248, 3)


def test_arrays_series_and_frames():
    assert list(read_signal(np.array([5, 6])).time) == [0, 1]
    assert list(read_signal(pd.DataFrame({"a": [1, 2], "b": [3, 4]})).columns) == ["a", "b"]
    assert list(read_signal(pd.Series([5, 6], index=[0.5, 1.0])).time) == [0.5, 1]
    dated = read_signal(pd.Series([5, 6], pd.date_range("2024-03-01", periods=2)))
    assert dated.time_label(dated.time[1]) == "2024-03-02 00:00:00"


def test_date_and_time_in_two_columns_and_a_text_column(tmp_path):
    text = (
        "Date,Time,lux,room,door\n2024-03-01,23:59:30,4,hall,no\n2024-03-02,00:00:30,5,hall,yes\n"
    )
    with pytest.warns(UserWarning, match="left out 'room'"):
        signal = read_signal(write(tmp_path / "s.csv", text))
    assert (np.diff(signal.time)[0], signal.values.tolist()) == (60, [[4, 0], [5, 1]])


def test_durations_follow_the_unit_of_the_time_column(tmp_path):
    signal = read_signal(write(tmp_path / "s.csv", "time_ms,v\n0,1\n20,2\n"))
    assert (signal.duration("2s"), signal.duration(40)) == (2000, 40)


def test_a_clock_put_back_briefly_moves_no_row():
    time = np.r_[np.arange(100.0), 97, 98, np.arange(100.0, 200)]
    with pytest.warns(UserWarning, match="row 101: time goes back, in 2 rows"):
        signal = read_signal(pd.DataFrame({"time": time, "v": np.arange(len(time))}))
    assert list(signal.values[:, 0]) == list(range(len(time)))
    assert list(signal.time[99:103]) == [99, 99, 99, 100]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1.5\n1,2.5\n", "no header"),
        ("\n0,1.5\n1,2.5\n", "no header"),
        ("time,v\n", "no rows"),
        ("time,v\n0,a\n1,b\n", "none of the columns"),
        ("time,v\n0,1\n1,oops\n2,3\n", "row 3, column 'v': 'oops'"),
        ("time,v\n0,1\n,2\n", "row 3, column 'time': the cell is empty"),
        ("time,v\n3,1\n2,2\n1,3\n", "row 3.*sort the rows"),
    ],
)
def test_faulty_signals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_signal(write(tmp_path / "s.csv", text))


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,5,", "both start and end"), ("a,5,4", "before the start"), (",1,2", "'signal'.*empty")],
)
def test_faulty_intervals(tmp_path, row, message):
    path = write(tmp_path / "marks.csv", f"signal,start,end\na,,\n{row}\n")
    with pytest.raises(InputError, match=f"row 3.*{message}"):
        read_intervals(path, ["signal"], allow_empty_times=True)
