import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ilpmine.core.errors import InputError
from ilpmine.io.signals.marks import read_marked
from ilpmine.io.signals.marks_file import FrameChange, MarksFile, Place, frames_at
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.timescale import Timescale

WALK = Signal("walk", np.arange(100.0), np.zeros((100, 1)), ["x"])
ANN = Place(WALK, "ann", "line")


def marks_in(folder, text=None, encoding="utf-8"):
    if text is not None:
        (folder / "marks.csv").write_bytes(text.encode(encoding))
    return MarksFile(folder, {"walk": None})


def saved(marks, place=ANN):
    return sorted(
        frame for frame in frames_at(marks.read(), place).values() if frame[0] == frame[0]
    )


def test_whatever_was_typed_stays(tmp_path):
    typed = (
        "Marks of the pilot study;;;;;\r\n\r\nNote;Signal;Viewer;View;Start;End\r\n"
        '"Größe; ""odd""";walk.csv;ann;line;1,5;4\r\n# checked on Monday\r\n'
        "=A1;gone;bob;box;007;9\r\nkeep me;walk;ann;line;10;12\r\n"
    )
    marks = marks_in(tmp_path, typed, "utf-16")
    marks.change(ANN, FrameChange((1.5, 4.0), (2.5, 5.0)))
    marks.change(ANN, FrameChange((10.0, 12.0), None))
    marks.change(ANN, FrameChange(None, (20.25, 30.0)))
    expected = typed.replace("1,5;4", "2,5;5") + ";walk;ann;line;20,25;30\r\n"
    comment = '"# deleted: [""keep me"", ""walk"", ""ann"", ""line"", ""10"", ""12""]";;;;;'
    expected = expected.replace("keep me;walk;ann;line;10;12", comment)
    assert marks.path.read_bytes().decode("utf-8-sig") == expected


def test_missing_columns_are_added(tmp_path):
    marks = marks_in(tmp_path, "signal,start,end\nwalk,1,2")
    marks.change(ANN, FrameChange(None, (3.0, 4.0)))
    assert marks.path.read_text() == "signal,start,end,viewer,view\nwalk,1,2,,\nwalk,3,4,ann,line\n"


def test_dates_typed_another_way_keep_their_meaning(tmp_path):
    marks = marks_in(
        tmp_path, "signal,viewer,start,end\nwalk,ann,13/04/2024 10:00,13/04/2024 11:00\n"
    )
    ten = pd.Timestamp("2024-04-13 10:00").timestamp()
    place = Place(
        Signal("walk", ten + WALK.time, WALK.values, ["x"], Timescale("datetime")), "ann", "line"
    )
    marks.change(place, FrameChange(None, (ten + 0.25, ten + 9)))
    assert saved(marks, place) == [(ten, ten + 3600), (ten + 0.25, ten + 9)]


def test_a_unit_in_the_header_is_honoured(tmp_path):
    marks = marks_in(tmp_path, "signal,viewer,view,start (ms),end (ms)\nwalk,ann,line,1000,2000\n")
    marks.change(ANN, FrameChange((1.0, 2.0), (3.0, 4.5)))
    assert marks.path.read_text().endswith("end (ms)\nwalk,ann,line,3000,4500\n")
    assert read_marked({"walk": WALK}, marks.path).viewings[0].ends.tolist() == [4.5]


@pytest.mark.parametrize(
    "viewer", ["=cmd()", "-1", 'a,"b"', "NA", "007", "山田", "Zoë", "'=x", "#1"]
)
def test_names_come_back_as_they_were_and_are_never_formulas(tmp_path, viewer):
    marks, place = marks_in(tmp_path), Place(WALK, viewer, "bar")
    marks.change(place, FrameChange(None, (1.0, 2.0)))
    assert saved(marks, place) == [(1, 2)]
    assert ",=" not in marks.path.read_text(encoding="utf-8")


def test_two_spellings_of_a_name_are_pointed_out(tmp_path):
    marks = marks_in(tmp_path, "signal,viewer,view,start,end\nwalk,Ann,Box,1,2\nwalk,ann,box,3,4\n")
    with pytest.warns(UserWarning, match="'Ann', 'ann' count as different viewers"):
        viewings = read_marked({"walk": WALK}, marks.path).viewings
    assert [each.view for each in viewings] == ["box", "box"]


def test_only_a_tick_records_a_signal_as_dull(tmp_path):
    marks = marks_in(tmp_path)
    marks.change(ANN, FrameChange(None, (1.0, 2.0)))
    marks.change(ANN, FrameChange((1.0, 2.0), None))
    assert marks.read().empty
    marks.set_dull(ANN, True)
    assert marks.path.read_text().endswith("end\nwalk,ann,line,,\n")
    marks.change(ANN, FrameChange(None, (1.0, 2.0)))
    assert marks.path.read_text().endswith("end\nwalk,ann,line,1,2\n")


def test_a_note_stays_with_its_frame_through_a_twin_a_deletion_and_its_undoing(tmp_path):
    typed = "signal,viewer,view,start,end,note\nwalk,ann,line,1,2,odd\n"
    marks = marks_in(tmp_path, typed)
    marks.change(ANN, FrameChange(None, (1.0, 2.0)))
    marks.change(ANN, FrameChange((1.0, 2.0), (3.0, 4.0), 1))
    assert marks.path.read_text() == typed + "walk,ann,line,3,4,\n"
    marks.change(ANN, FrameChange((3.0, 4.0), None))
    marks.change(ANN, FrameChange((1.0, 2.0), None))
    assert marks.read().empty
    assert "odd" in marks.path.read_text()
    marks.change(ANN, FrameChange(None, (1.0, 2.0)))
    assert marks.path.read_text() == typed


@pytest.mark.parametrize(
    "name", [" lead", "trail ", "#1", "# a", "NA", "=x", "a.csv", "b\xa0c", "007"]
)
def test_frames_stay_on_a_signal_of_any_name(tmp_path, name):
    marks = MarksFile(tmp_path, {name: None})
    place = Place(Signal(name, WALK.time, WALK.values, ["x"]), "ann", "line")
    marks.change(place, FrameChange(None, (1.0, 2.0)))
    assert saved(marks, place) == [(1, 2)]
    assert [each.signal for each in read_marked({name: WALK}, marks.path).viewings] == [name]


def test_names_that_a_table_cannot_tell_apart_are_refused(tmp_path):
    marks = MarksFile(tmp_path, {" walk": None, "walk": None})
    place = Place(Signal(" walk", WALK.time, WALK.values, ["x"]), "ann", "line")
    with pytest.raises(InputError, match="cannot tell ' walk'"):
        marks.change(place, FrameChange(None, (1.0, 2.0)))


def test_an_unreadable_file_is_left_alone(tmp_path):
    typed = "signal,viewer,view,start,end\nwalk,ann,line,1,2\nwalk,ann,line,soon,9\n"
    marks = marks_in(tmp_path, typed)
    with pytest.raises(InputError, match="row 3"):
        marks.change(ANN, FrameChange(None, (3.0, 4.0)))
    assert marks.path.read_text() == typed


def test_a_failed_write_leaves_the_old_marks(tmp_path, monkeypatch):
    marks = marks_in(tmp_path)
    marks.change(ANN, FrameChange(None, (1.0, 2.0)))

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space"):
        marks.change(ANN, FrameChange(None, (3.0, 4.0)))
    assert saved(marks) == [(1, 2)]


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    frames = [(float(start), start + 1.0) for start in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda frame: marks_in(tmp_path).change(ANN, FrameChange(None, frame)), frames)
        )
    assert saved(marks_in(tmp_path)) == frames


FRAMES = st.sampled_from([None, (0.1, 0.30000000000000004), (1.0, 2.0), (1.0, 3.0)])


@settings(max_examples=15)
@given(st.lists(st.tuples(FRAMES, FRAMES), max_size=6))
def test_a_change_that_is_sent_twice_is_made_once(changes):
    with tempfile.TemporaryDirectory() as folder:
        marks, expected = marks_in(Path(folder)), []
        for old, new in changes:
            if old == new or (old and old not in expected):
                continue
            twins = expected.count(new or old)
            marks.change(ANN, FrameChange(old, new))
            marks.change(ANN, FrameChange(old, new, 0, twins))
            if old:
                expected.remove(old)
            expected += [new] if new else []
        assert saved(marks) == sorted(expected)


def test_marks_saved_in_format_1_open_whole():
    marked = read_marked(Path(__file__).parents[1] / "stored/v1/marks")
    ten = pd.Timestamp("2024-03-04 10:00").timestamp()
    found = [
        (each.signal, each.viewer, each.view, list(each.starts - ten), list(each.ends - ten))
        for each in marked.viewings
    ]
    assert found == [
        ("rest", "Zoë", "line", [], []),
        ("walk", "=bo", "box", [2], [4]),
        ("walk", "Zoë", "line", [1.25, 6], [3, 8.5]),
    ]
    assert marked.signals["walk"].values[:, 0].tolist() == [0, 1, 4, 4, 1] * 2
