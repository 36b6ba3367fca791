"""Motion-BIDS, XDF and C3D, written as their specifications say."""

import json
import struct
import sys

import ezc3d
import numpy as np
import pytest

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.io import limits
from ilpmine.io.study.reading import read_study
from tests.io.writers import write, write_rows

TIME = np.arange(300) / 50


def path_of(time, size=0.2):
    return np.column_stack([1 + size * np.cos(time), 1 + size * np.sin(time), 1 + time / 10])


def read(folder, settings):
    write(folder / "study.toml", settings)
    return read_study(folder, require_labels=False, jobs=1)


def spans(study):
    return study.segments[["subtask", "start", "end", "micro_error"]].to_numpy().tolist()


def write_motion(folder, name, system, points, latency=None):
    stem = folder / "motion" / f"{name}_tracksys-{system}"
    rows = [[f"{p}_{axis}", axis, "POS", p, "m"] for p in points for axis in "xyz"]
    rows += [[f"spin_{axis}", axis, "GYRO", "head", "rad/s"] for axis in "xyz"]
    columns = [*points.values(), np.ones((len(TIME), 3))]
    if latency is not None:
        rows, columns = [*rows, ["lag", "n/a", "LATENCY", "n/a", "s"]], [*columns, latency]
    head = ["name", "component", "type", "tracked_point", "units"]
    write_rows(stem.with_name(f"{stem.name}_channels.tsv"), [head, *rows])
    cells = [["n/a" if np.isnan(v) else v for v in row] for row in np.column_stack(columns)]
    write_rows(stem.with_name(f"{stem.name}_motion.tsv"), cells)


@pytest.fixture
def bids(tmp_path):
    write(tmp_path / "task-tea_motion.json", json.dumps({"SamplingFrequency": 50}))
    write(tmp_path / "participants.tsv", "participant_id\tgroup\nsub-01\tMCI\nsub-02\tn/a\n")
    events = "onset\tduration\ttrial_type\n0.5\t2\tcut\n3\t0\tslip\n2.5\t3\tpour\n4\tn/a\tbeep\n"
    for person in ("sub-01", "sub-02"):
        hand = path_of(TIME)
        hand[:5] = np.nan
        write_motion(tmp_path / person, f"{person}_task-tea", "vr", {"RightHand": hand})
        write(tmp_path / person / f"motion/{person}_task-tea_events.tsv", events)
    return tmp_path


def test_a_bids_folder_needs_no_more_than_its_draft(bids):
    assert "2 sessions of 2 participants, with 4 segments" in ilpmine.init_study(bids).read_text()
    study = read_study(bids)
    assert spans(study)[:2] == [["cut", 0.5, 2.5, 0], ["pour", 2.5, 5.5, 1]]
    assert list(study.segments["group"]) == ["MCI", "MCI", "", ""]
    trace = study.traces["sub-01_task-tea"]
    np.testing.assert_allclose(trace.positions["hand"][5:], path_of(TIME)[5:])
    np.testing.assert_allclose(trace.time, TIME)
    assert study.settings.length_unit == "m"


def test_bids_systems_and_eeg_events_share_a_clock_through_scans(tmp_path):
    folder, name = tmp_path / "sub-01/ses-a", "sub-01_ses-a_task-tea"
    write_motion(folder, name, "a", {"LeftHand": path_of(TIME, 0.1)}, TIME)
    points = {"RightHand": path_of(TIME + 0.3), "Head": path_of(TIME, 0.01)}
    write_motion(folder, name, "b", points, TIME)
    write(folder / f"eeg/{name}_events.tsv", "onset\tduration\tvalue\tbad\n3\t2\tcut\t1\n")
    with pytest.raises(InputError, match="count from the start of another recording"):
        read(tmp_path, "")
    starts = {"eeg/{}_eeg.vhdr": 10, "motion/{}_tracksys-a_motion.tsv": 12}
    starts["motion/{}_tracksys-b_motion.tsv"] = 12.3
    rows = [[file.format(name), f"1900-01-01T09:00:{s:06.3f}"] for file, s in starts.items()]
    write_rows(folder / "sub-01_ses-a_scans.tsv", [["filename", "acq_time"], *rows])
    study = read(tmp_path, "subtasks.micro_error = 'bad'")
    assert spans(study) == [["cut", 1, 3, 1]]
    trace = study.traces[name]
    for side, size in (("left", 0.1), ("right", 0.2)):
        found, true = trace.positions[side], path_of(trace.time, size)
        np.testing.assert_allclose(found[20:280], true[20:280], atol=1e-4)
    head = read(tmp_path, "traces.track = 'head'").traces[name]
    np.testing.assert_allclose(head.positions["hand"], path_of(TIME, 0.01))


def test_bids_sidecars_are_obeyed_or_named(bids):
    sidecar = bids / "sub-01/motion/sub-01_task-tea_tracksys-vr_motion.json"
    write(sidecar, json.dumps({"SamplingFrequencyEffective": 40, "MissingValues": "-99"}))
    motion = sidecar.with_suffix(".tsv")
    write(motion, motion.read_text().replace("n/a", "-99"))
    trace = read(bids, "").traces["sub-01_task-tea"]
    assert (trace.time[40], np.isnan(trace.positions["hand"][:, 0]).sum()) == (1, 5)
    write(motion, motion.read_text().replace("\t1.0\n", "\n"))
    with pytest.raises(InputError, match=r"5 columns, but .*channels.tsv lists 6"):
        read(bids, "")
    write(sidecar, "{")
    with pytest.raises(InputError, match="not valid JSON"):
        read(bids, "")


def xdf_stream(number, name, kind, time, values, labels=(), offset=0.0):
    def chunk(tag, body):
        return struct.pack("<BIHI", 4, len(body) + 6, tag, number) + body

    is_text = isinstance(values[0], str)
    described = "".join(f"<channel><label>{c}</label><unit>meters</unit></channel>" for c in labels)
    header = (
        f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{50 * (not is_text)}"
        f"</nominal_srate><channel_count>{1 if is_text else values.shape[1]}</channel_count>"
        f"<channel_format>{'string' if is_text else 'double64'}</channel_format>"
        f"<desc><channels>{described}</channels></desc></info>"
    )
    cells = [bytes([1, len(v)]) + v.encode() if is_text else v.tobytes() for v in values]
    samples = [struct.pack("<Bd", 8, t - offset) + c for t, c in zip(time, cells, strict=True)]
    offsets = [chunk(4, struct.pack("<2d", t - offset, offset)) for t in (100, 103, 106)]
    body = struct.pack("<BI", 4, len(time)) + b"".join(samples)
    return b"".join([chunk(2, header.encode()), *offsets, chunk(3, body)])


@pytest.fixture
def xdf(tmp_path):
    time = 100 + np.delete(TIME, [50, 51, 52])  # Dropped frames must not shift the rest.
    markers = [100.5, 102.5, 103, 105.5], ["cut", "pour", "slip", ""]
    streams = [
        xdf_stream(1, "Cap", "EEG", time, path_of(time), ["Fx", "Fy", "Fz"]),
        xdf_stream(2, "LeftHand", "MoCap", time, path_of(time, 0.1), ["PosX", "PosY", "PosZ"]),
        xdf_stream(3, "RightHand", "Position", time + 0.007, path_of(time + 0.007), offset=40),
        xdf_stream(4, "Markers", "Markers", *markers, offset=-7),
    ]
    (tmp_path / "traces").mkdir()
    (tmp_path / "traces/P01.xdf").write_bytes(b"XDF:" + b"".join(streams))
    return tmp_path


def test_xdf_streams_and_markers_meet_on_the_recorders_clock(xdf):
    codings = "[codings]\nfiles = 'traces/{session}'\nerrors = 'slip'\noffsets = 0"
    study = read(xdf, f"subtasks.from_trace = 'Markers'\n{codings}")
    assert [(name, error) for name, *_, error in spans(study)] == [("cut", 0), ("pour", 1)]
    np.testing.assert_allclose(study.segments["start"], [100.5, 102.5], atol=0.021)
    trace = study.traces["P01"]
    for side, size in (("left", 0.1), ("right", 0.2)):
        np.testing.assert_allclose(trace.positions[side], path_of(trace.time, size), atol=2e-3)
    one = read(xdf, "subtasks.cut = '2s'\ntraces.track = 'left'").traces["P01"]
    np.testing.assert_allclose(one.positions["hand"], path_of(one.time, 0.1), atol=1e-6)
    with pytest.raises(InputError, match=r"no point 'foot', only 'lefthand', 'righthand'"):
        read(xdf, "subtasks.cut = '2s'\ntraces.track = 'foot'")


def test_init_drafts_an_xdf_study(xdf):
    assert "it reads 1 session" in ilpmine.init_study(xdf).read_text()


@pytest.fixture
def c3d(tmp_path):
    capture, points = ezc3d.c3d(), np.ones((4, 3, len(TIME)))
    points[:3] = np.transpose([1000 * path_of(TIME, size) for size in (0.1, 0.2, 0.3)], (2, 0, 1))
    points[:3, 1, 100:110] = np.nan
    capture["parameters"]["POINT"]["RATE"]["value"] = [50]
    capture["parameters"]["POINT"]["UNITS"]["value"] = ["mm"]
    capture["parameters"]["POINT"]["LABELS"]["value"] = ["Ann:HEAD", "Ann:RFIN", "RElbow"]
    capture.add_parameter("POINT", "ANGLES", ["RElbow"])
    capture["header"]["points"]["first_frame"] = 3000
    capture["data"]["points"] = points
    capture.add_event([1, 3.0], "General", "slip")
    (tmp_path / "traces").mkdir()
    capture.write(str(tmp_path / "traces/P01.c3d"))
    write(tmp_path / "subtasks.csv", "participant,subtask,start,end\nP01,a,60,62\nP01,b,62,65\n")
    return tmp_path


def test_c3d_markers_and_events_of_a_cropped_trial(c3d):
    codings = "[codings]\nfiles = 'traces/{session}'\nerrors = 'slip'\noffsets = 0"
    study = read(c3d, f"length_unit = 'm'\ntraces.track = 'RFIN'\n{codings}")
    assert list(study.segments["micro_error"]) == [0, 1]
    hand, true = study.traces["P01"].positions["hand"], path_of(TIME)
    true[100:110] = np.nan
    np.testing.assert_allclose(hand, true, rtol=1e-6)
    with pytest.raises(InputError, match=r"only 'annhead', 'annrfin'\."):
        read(c3d, "traces.track = 'RElbow'")


@pytest.mark.parametrize(("kind", "library"), [("xdf", "pyxdf"), ("c3d", "ezc3d")])
def test_what_cannot_be_read_is_refused(request, monkeypatch, kind, library):
    folder = request.getfixturevalue(kind)
    path = folder / f"traces/P01.{kind}"

    def refused(match):
        with pytest.raises(InputError, match=match):
            read(folder, "subtasks.cut = '2s'\ntraces.track = ['left', 'right']")

    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_CELLS", 100)
        refused("past the limit")
        patch.setattr(limits, "MAX_FILE_BYTES", 1000)
        refused("more than the limit")
        patch.setitem(sys.modules, library, None)
        refused(r'pip install "\.\[lab\]"')
    path.write_bytes(path.read_bytes()[: 100 if kind == "xdf" else 5000])
    refused("cannot be read as XDF|ends before its last frame")
    write(path, "time,x,y\n" * 100)
    refused("does not start like one|not a plain C3D")
