"""Sessions with no table of subtasks: windows, movements and pairs of events."""

import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.core.movements import find_movements
from ilpmine.io.study.reading import read_study
from ilpmine.io.study.settings_file import read_settings
from tests.io.writers import write

PEOPLE = '[traces]\nfiles = "traces/{participant}.csv"\n'


def reaches(rate, seed=0, count=60, scale=1.0, noise=0.001):
    """Straight minimum-jerk reaches with rests between; also each one's start and end."""
    rng = np.random.default_rng(seed)
    durations, rests = rng.uniform(0.6, 1.4, count), rng.uniform(0.1, 1.5, count)
    ends = np.cumsum(durations + rests)
    time = np.arange(0, ends[-1] + 1, 1 / rate)
    phase = np.clip((time[:, None] - ends + durations) / durations, 0, 1)
    angle, length = rng.uniform(0, 2 * np.pi, count), rng.uniform(0.1, 0.5, count)
    shifts = length[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    path = (10 * phase**3 - 15 * phase**4 + 6 * phase**5) @ shifts
    path = scale * (path + rng.normal(0, noise, path.shape))
    return pd.DataFrame({"time": time, "x": path[:, 0], "y": path[:, 1]}), ends - durations, ends


@pytest.fixture
def uncut(folder):
    (folder / "subtasks.csv").unlink()
    return folder


@pytest.mark.parametrize(("rate", "scale"), [(30, 1), (100, 1), (100, 1000)])
def test_movements_end_where_reaches_do(rate, scale):
    trace, starts, ends = reaches(rate, scale=scale)
    found = find_movements([trace[["x", "y"]].to_numpy()], rate)
    for truth, cuts in ((starts, found.start / rate), (ends, found.stop / rate)):
        assert (np.abs(truth[:, None] - cuts).min(axis=1) <= 0.15).mean() >= 0.9
    assert abs(len(found) - len(starts)) <= 3


def test_noise_alone_is_no_movement():
    assert not len(find_movements([np.random.default_rng(0).normal(size=(6000, 3))], 100))


def test_windows_need_no_table_and_timed_errors_label_them(uncut):
    write(uncut / "errors.csv", "session,start,end\nP01,2.5,\nP02,3.5,8.2\n")
    codings = '[codings]\nfiles = "errors.csv"\noffsets = 0\n'
    write(uncut / "study.toml", f'[subtasks]\ncut = "2s"\n{codings}{PEOPLE}')
    study = read_study(uncut)
    assert study.segments["start"].tolist() == [0, 2, 4, 6, 8, 10] * 2
    assert study.segments["micro_error"].tolist() == [0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0]
    assert study.timed_errors["start"].tolist() == [2.5, 3.5]
    assert not study.warnings


def test_an_error_in_a_rest_goes_to_the_nearest_movement(uncut):
    trace, starts, ends = reaches(50, count=8)
    for name in ("P01", "P02"):
        write(uncut / "traces" / f"{name}.csv", trace.to_csv(index=False))
    write(uncut / "errors.csv", f"session,time\nP01,{ends[2] + 0.02}\nP02,{starts[5] - 0.02}\n")
    write(uncut / "study.toml", '[subtasks]\ncut = "movements"\n[codings]\nfiles = "errors.csv"\n')
    assert np.flatnonzero(read_study(uncut).segments["micro_error"]).tolist() == [2, 8 + 5]


def test_stated_subtasks_are_cut_within_themselves(folder):
    whole = read_study(folder).segments
    write(folder / "study.toml", '[subtasks]\ncut = "1s"\n')
    study = read_study(folder, require_labels=False)
    pieces = study.segments.merge(whole, on=["session", "subtask"], suffixes=("", "_whole"))
    assert len(pieces) > len(whole)
    assert (pieces["end"] <= pieces["end_whole"]).all()
    assert (pieces["micro_error"].isna() == (pieces["micro_error_whole"] == 1)).all()


LOG = """session,time,event,object
P01,1,Grab,cup
P01,3,Release,cup
P01,4,Grab,jar
P01,5,Grab,jar
P01,7,Release,
P02,2,Grab,cup
P02,6,Release,cup
"""


def test_pairs_of_events_make_subtasks_and_a_lone_one_is_named(uncut):
    write(uncut / "log.csv", LOG)
    pair = '[subtasks]\nfrom_events = { start = "grab", end = "release" }\n'
    write(uncut / "study.toml", f'{pair}[events]\nfiles = "log.csv"\n{PEOPLE}')
    study = read_study(uncut, require_labels=False)
    found = study.segments[["session", "subtask", "start", "end"]].to_numpy().tolist()
    assert found == [["P01", "cup", 1, 3], ["P01", "jar", 5, 7], ["P02", "cup", 2, 6]]
    assert "log.csv, row 4: this 'Grab' has no 'release' after it" in study.warnings[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('cut = "reaches"', 'write "movements", or a duration'),
        ('cut = "1us"', "past the limit"),
        ('from_events = "grab"', "from_events = { start"),
        ('from_events = { start = "grab" }', r"\[events\] lacks files"),
        ('from_events = { start = "grob" }\n[events]\nfiles = "log.csv"', "Did you mean 'Grab'"),
    ],
)
def test_settings_that_cannot_cut_are_refused(uncut, settings, message):
    write(uncut / "log.csv", LOG)
    write(uncut / "study.toml", f"[subtasks]\n{settings}\n")
    with pytest.raises(InputError, match=message):
        read_study(uncut, require_labels=False)


def test_a_plain_number_is_in_the_traces_unit(uncut):
    write(uncut / "study.toml", "[subtasks]\ncut = 2000\n[traces]\ntime_unit = 'ms'\n")
    assert read_settings(uncut).subtasks.cut == 2
