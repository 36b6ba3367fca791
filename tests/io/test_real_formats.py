"""Real output of other programs, with values read off the files."""

import shutil

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from tests.io.writers import write


@pytest.fixture
def formats(data_dir):
    return data_dir / "formats"


def spans(path):
    return [(e.tier, e.label, e.start, e.end) for e in read_coding_file(path).events]


def test_uxf(formats):
    study = read_study(formats / "uxf", require_labels=False)
    assert list(study.segments["subtask"]) == [f"trial {number}" for number in range(1, 11)]
    assert list(study.segments.loc[1, ["start", "end", "thrust"]]) == [
        14.33582,
        19.32296,
        "1.55982",
    ]
    logs = pd.concat(map(pd.read_csv, sorted(formats.glob("uxf/S001/trackers/*.csv"))))
    (trace,) = study.traces.values()
    np.testing.assert_allclose(trace.time, logs["time"], rtol=1e-12)
    np.testing.assert_allclose(trace.positions["hand"], logs[["pos_x", "pos_y", "pos_z"]])


def test_an_elan_file_and_its_export_agree(formats):
    events = spans(formats / "elan/test.eaf")
    assert events[1][2:] == (3.2, 5.05)
    assert "リンゴ" in events[1][1]
    assert sorted(events) == sorted(spans(formats / "elan/test.eaf.tsv"))
    assert read_coding_file(formats / "elan/test.eaf.tsv").events[0].participant == "P001"


def test_a_longer_elan_file(formats):
    path = formats / "elan/fables_01_03_aesop_64kb.eaf"
    text, events = path.read_text(encoding="utf-8"), spans(path)
    assert len(events) == text.count("<ANNOTATION>")
    for _, _, start, end in events:
        assert f'TIME_VALUE="{round(start * 1000)}"' in text
        assert f'TIME_VALUE="{round(end * 1000)}"' in text


def test_boris_aggregated(formats):
    path = formats / "boris/test_export_aggregated_events_test_full_1.tsv"
    expected = pd.read_csv(path, sep="\t")[["Behavior", "Start (s)", "Stop (s)"]]
    assert [list(span[1:]) for span in spans(path)] == expected.to_numpy().tolist()
    assert read_coding_file(path).events[0].session == "observation #2"


def test_boris_tabular(formats):
    events = read_coding_file(formats / "boris/test_export_events_tabular.tsv").events
    assert [(e.start, e.end) for e in events] == [
        (3.3, 7.75), (9.9, 16.2), (18.35, 24.475), (38.425, 46.1),
    ]  # fmt: skip
    assert (events[3].session, events[3].participant) == ("observation #1", "subject2")


def test_a_leap_task_log_from_a_drafted_study_toml(formats, tmp_path):
    expected = pd.read_csv(shutil.copy(formats / "leap_task_csv/left_ball_1.csv", tmp_path))
    path = ilpmine.init_study(tmp_path)
    labels = 'micro_error = "hit"\nerror_values = ["True"]'
    write(path, path.read_text().replace('# micro_error = "?"', labels))
    study = read_study(tmp_path, require_labels=False)
    trials = expected.groupby("trial")
    np.testing.assert_allclose(study.segments["start"], trials["global_time"].min(), rtol=1e-12)
    assert list(study.segments["micro_error"]) == list(trials["hit"].any())
    hand = study.traces["left_ball_1"].positions["hand"]
    kept = ~np.isnan(hand[:, 0])
    np.testing.assert_allclose(hand[kept], expected[["x_mm", "y_mm"]][kept], rtol=1e-12)
    assert kept.mean() > 0.95
    assert study.settings.length_unit == "mm"
