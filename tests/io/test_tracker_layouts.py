"""Other loggers' ways of writing the same movement."""

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.core.errors import InputError
from ilpmine.io.study.reading import read_study
from tests.io.writers import left_out, write

RATE = 50
TIME = np.arange(8 * RATE) / RATE
SUBTASKS = "participant,subtask,start,end,micro_error\nA,cut,0,4,0\nA,stir,4,7.9,1\n"


def path(time=TIME, seed=0, noise=4e-4):
    clean = np.column_stack(
        [0.3 + 0.2 * np.sin(1.5 * time), 1 + 0.1 * np.cos(time), 0.5 + time / 50]
    )
    return (clean + np.random.default_rng(seed).normal(0, noise, clean.shape)).round(4)


RIGHT = path()
LEFT = path(np.zeros_like(TIME), seed=1) - [0.6, 0, 0]


def log(position=RIGHT, time=TIME, **columns):
    return pd.DataFrame({"time": time, **columns, **dict(zip("xyz", position.T, strict=True))})


@pytest.fixture
def read(tmp_path):
    def read(trace, settings="", subtasks=SUBTASKS, name="A.csv"):
        write(
            tmp_path / "traces" / name,
            trace if isinstance(trace, str) else trace.to_csv(index=False),
        )
        write(tmp_path / "study.toml", settings)
        if subtasks:
            write(tmp_path / "subtasks.csv", subtasks)
        return read_study(tmp_path, require_labels=False)

    return read


def hand(study, point="hand"):
    return next(iter(study.traces.values())).positions[point]


@pytest.mark.parametrize(
    ("column", "names", "lag", "in_blocks"),
    [
        ("hand", ("Left", "Right"), 0, False),
        ("Side", ("L", "R"), 0.002, False),
        ("quelle", ("LeftController", "RightController"), 0.009, False),
        ("hand", ("left", "right"), 0, True),
        ("is_left", (True, False), 0, False),
    ],
)
def test_one_row_for_each_hand(read, column, names, lag, in_blocks):
    rows = pd.concat(
        [log(LEFT, **{column: names[0]}), log(path(TIME + lag), TIME + lag, **{column: names[1]})]
    )
    study = read(rows if in_blocks else rows.sort_values("time", kind="stable"))
    np.testing.assert_allclose(hand(study, "left"), LEFT)
    np.testing.assert_allclose(hand(study, "right")[1:], RIGHT[1:], atol=1.5e-3)
    assert (study.sessions[0].rate_hz, left_out(study)) == (RATE, {})


def test_one_row_for_each_marker_needs_a_choice(read):
    rows = [log(RIGHT + n, marker=name) for n, name in enumerate(["wrist", "thumb", "tip"])]
    rows = pd.concat(rows).sort_values("time", kind="stable")
    with pytest.raises(InputError, match="which of 'thumb', 'tip', 'wrist'"):
        read(rows)
    np.testing.assert_allclose(hand(read(rows, "[traces]\ntrack = 'thumb'")), RIGHT + 1)


def test_a_column_that_names_the_hand_in_use_or_an_object_parts_nothing(read):
    rows = log(hand=np.where(TIME < 4, "left", "right"), object=np.tile(["cup", "jar"], 200))
    np.testing.assert_allclose(hand(read(rows)), RIGHT)


LOST = (TIME > 4.2) & (TIME < 7.5)


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("is_tracked", True, False),
        ("HandDetected", 1, 0),
        ("likelihood", 0.98, 0.1),
        ("TrackingConfidence", "High", "Low"),
        ("tracking_lost", "no", "yes"),
    ],
)
def test_a_lost_hand_that_glides_to_the_head_is_not_movement(read, column, good, bad):
    rows = log(**{column: np.where(LOST, bad, good)})
    study = read(rows)
    assert (np.isnan(hand(study)[:, 0]) == LOST).all()
    assert study.segments["micro_error"].isna().tolist() == [False, True]
    assert column in study.warnings[0]
    assert not np.isnan(hand(read(rows, "[traces]\ntracked = []"))).any()


def test_each_hand_has_its_own_flag_and_other_flags_are_left_alone(read):
    both = {
        f"{side}Hand.{axis}": p[:, i]
        for side, p in (("Left", LEFT), ("Right", RIGHT))
        for i, axis in enumerate("xyz")
    }
    rows = pd.DataFrame({"time": TIME, **both, "HandDetectedR": ~LOST, "HandDetectedL": True})
    rows = rows.assign(gaze_valid=False, confidence=np.where(LOST, 0, 5), seen_l=~LOST, seen_r=1)
    study = read(rows)
    assert [np.isnan(hand(study, side)[:, 0]).sum() for side in ("left", "right")] == [
        0,
        LOST.sum(),
    ]
    study = read(rows, "[traces]\ntracked = ['seen_l', 'seen_r']")
    assert [np.isnan(hand(study, side)[:, 0]).sum() for side in ("left", "right")] == [
        LOST.sum(),
        0,
    ]


@pytest.mark.parametrize(("noise", "scale", "lost"), [(4e-4, 1, 50), (0, 1, 0), (2e-4, 1e-1, 0)])
def test_an_exact_repeat_is_a_frozen_tracker_only_among_noise(read, noise, scale, lost):
    position = path(np.r_[TIME[:100], np.full(50, TIME[99]), TIME[100:350]], noise=noise)
    position[100:150] = position[99]
    rows = log((position * scale).round(4))
    assert np.isnan(hand(read(rows))[:, 0]).sum() == lost
    assert not np.isnan(hand(read(rows, "[traces]\nrepeats = 'still'"))).any()


def test_coarse_rounding_does_not_double_the_peak_speed(read):
    def peak(position):
        return np.linalg.norm(position[12:] - position[:-12], axis=1).max()

    study = read(log(RIGHT.round(1)))
    assert peak(RIGHT.round(1)) > 1.8 * peak(RIGHT)
    assert peak(hand(study)) == pytest.approx(peak(RIGHT), rel=0.25)
    assert "rounded to 0.1" in study.warnings[0]
    assert not read(log(RIGHT.round(3))).warnings


@pytest.mark.parametrize(
    ("origin", "per_second"),
    [(1.7e12, 1e3), (1.7e15, 1e6), (1.7e18, 1e9), (6.38e17, 1e7), (45355.4, 1 / 86400)],
)
def test_the_size_of_the_times_tells_their_unit(read, origin, per_second):
    subtasks = pd.DataFrame(
        {"participant": "A", "subtask": ["cut", "stir"], "start": [0, 4], "end": [4, 7.9]}
    )
    subtasks[["start", "end"]] = origin + subtasks[["start", "end"]] * per_second
    study = read(log(time=origin + TIME * per_second), subtasks=subtasks.to_csv(index=False))
    assert study.sessions[0].rate_hz == RATE
    np.testing.assert_allclose(
        study.segments["end"] - study.traces["A"].time[0], [4, 7.9], atol=1e-3
    )


def test_frames(read):
    rows = log(time=np.arange(400)).rename(columns={"time": "Frame"})
    with pytest.raises(InputError, match=r"counts frames.*frame_rate"):
        read(rows)
    subtasks = "participant,subtask,start,end\nA,cut,100,300\n"
    study = read(rows, "[subtasks]\ntime_unit = 'frame'\n[traces]\nframe_rate = 50", subtasks)
    np.testing.assert_allclose(study.traces["A"].time, TIME)
    assert study.segments.loc[0, ["start", "end"]].tolist() == [2, 6]


@pytest.mark.parametrize(
    ("trace_zone", "subtask_form", "settings"),
    [
        ("+09:00", "2024-03-04 10:00:0{}", ""),
        ("+09:00", "2024-03-04T01:00:0{}Z", ""),
        ("", "2024-03-04T10:00:0{}+09:00", ""),
        ("", "2024-03-04T01:00:0{}Z", "time_zone = 'Asia/Tokyo'"),
        ("+09:00", "10:00:0{}", ""),
    ],
)
def test_subtasks_meet_their_trace_across_zones(read, trace_zone, subtask_form, settings):
    times = [f"2024-03-04T10:00:{second:06.3f}{trace_zone}" for second in TIME]
    subtasks = (
        f"participant,subtask,start,end\nA,cut,{subtask_form.format(2)},{subtask_form.format(5)}"
    )
    study = read(log(time=times), settings, subtasks)
    assert study.segments["start"][0] - study.traces["A"].time[0] == 2
    assert (
        study.timescales["A"].label(study.segments["start"][0])
        == f"2024-03-04 10:00:02{trace_zone}"
    )


@pytest.mark.parametrize(
    ("settings", "subtasks", "starts"),
    [
        ("[subtasks]\nfrom_trace = 'trial'", None, [0, 100, 200, 300]),
        ("", "participant,trial,micro_error\nA,02,1\nA,04,0\n", [100, 300]),
        ("", "participant,trial,start,end\nA,2,0.5,1.5\nA,3,1,2\n", [125, 250]),
    ],
)
def test_a_clock_that_restarts_with_each_trial(read, settings, subtasks, starts):
    study = read(
        log(time=np.tile(TIME[:100], 4), trial=np.repeat([1, 2, 3, 4], 100)), settings, subtasks
    )
    np.testing.assert_allclose(hand(study), RIGHT)
    assert list(np.searchsorted(study.traces["A"].time, study.segments["start"] - 1e-9)) == starts


def test_a_restarting_clock_that_the_subtasks_cannot_follow_is_refused(read):
    rows = log(time=np.tile(TIME[:100], 4), trial=np.repeat([1, 2, 3, 4], 100))
    with pytest.raises(InputError, match="row 102: time goes back"):
        read(rows)
    with pytest.raises(InputError, match="trial '2' runs from 0 to 2 s"):
        read(rows, subtasks="participant,trial,start,end\nA,2,2,4\n")


def test_a_file_for_each_trial_and_the_patterns_other_fields(tmp_path):
    for group, person, trial in [("ill", "1", "1"), ("ill", "1", "2"), ("well", "1", "1")]:
        write(tmp_path / group / f"{person}-{trial}.csv", log().to_csv(index=False))
    rows = "participant,group,trial,micro_error\n1,ill,1,0\n1,ill,02,1\n1,well,1,0\n"
    write(tmp_path / "subtasks.csv", rows)
    write(tmp_path / "study.toml", "[traces]\nfiles = '{group}/{participant}-{trial}.csv'")
    segments = read_study(tmp_path).segments
    assert segments[["participant", "session", "subtask", "end"]].to_numpy().tolist() == [
        ["1_ill", "1_ill_1", "trial", 7.98],
        ["1_ill", "1_ill_2", "trial", 7.98],
        ["1_well", "1_well_1", "trial", 7.98],
    ]


@pytest.mark.parametrize(
    ("mark", "decimal", "top"), [(";", ",", ""), (" ", ".", "Pen 3\n"), (",", ".", "a,b,c,d\n")]
)
def test_no_header(read, mark, decimal, top):
    text = top + log().to_csv(index=False, header=False, sep=mark, decimal=decimal)
    np.testing.assert_allclose(
        hand(read(text, "[traces]\ncolumns = ['time', 'x', 'y', 'z']")), RIGHT
    )
    with pytest.raises(InputError, match=r"there are 4 columns, but .* names 3"):
        read(text, "[traces]\ncolumns = ['time', 'x', 'y']")


def test_no_header_and_no_names_is_said(read):
    with pytest.raises(InputError, match=r"there is no header.*\[traces\] columns"):
        read(log().to_csv(index=False, header=False))


def body(*columns, mark=",", end=""):
    return "".join(
        mark.join(f"{v:g}" for v in row) + end + "\n" for row in np.column_stack(columns)
    )


FRAME = np.arange(400)
MOTIVE = """Format Version,1.23,Take Name,a,Export Frame Rate,50,Length Units,Millimeters

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body Marker,Rigid Body Marker,Rigid Body Marker
,Name,Pen,Pen,Pen,Pen,Pen,Pen,Pen:Marker1,Pen:Marker1,Pen:Marker1
,ID,1,1,1,1,1,1,1A,1A,1A
,,Rotation,Rotation,Rotation,Position,Position,Position,Position,Position,Position
Frame,Time (Seconds),X,Y,Z,X,Y,Z,X,Y,Z
"""  # noqa: E501
VICON = """Devices
1000
,,Plate - Force,,
Frame,Sub Frame,Fx,Fy,Fz
,,N,N,N
1,0,1,2,3

Trajectories
50
,,Ann:Toe,,,Ann:Pen,,,
Frame,Sub Frame,X,Y,Z,X,Y,Z
,,mm,mm,mm,mm,mm,mm
"""
TRC = """PathFileType|4|(X/Y/Z)|a.trc
DataRate|CameraRate|NumFrames|NumMarkers|Units|OrigDataRate|OrigDataStartFrame|OrigNumFrames
50|50|400|2|mm|50|1|400
Frame#|Time|Toe|||Pen||
||X1|Y1|Z1|X2|Y2|Z2

""".replace("|", "\t")
MM = RIGHT * 1000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("A.csv", MOTIVE + body(FRAME, TIME, LEFT, MM, LEFT)),
        ("A.csv", VICON + body(FRAME + 1, FRAME * 0, LEFT, MM)),
        ("A.trc", TRC + body(FRAME + 1, TIME, LEFT, MM, mark="\t", end="\t")),
        ("A.csv", "time,pen_x,pen_y,pen_z\nms,mm,mm,mm\n" + body(TIME * 1000, MM)),
        ("A.csv", "time,pen_x_in,pen_y_in,pen_z_in\n" + body(TIME, MM / 25.4)),
    ],
    ids=["Motive", "Vicon", "TRC", "units", "inches"],
)
def test_stacked_headers_and_units(read, name, text):
    study = read(text, "length_unit = 'm'\n[traces]\ntrack = 'pen'", name=name)
    np.testing.assert_allclose(hand(study), RIGHT, atol=1e-5)
    np.testing.assert_allclose(study.traces["A"].time, TIME)


def test_deeplabcut(read):
    head = (
        "scorer"
        + ",net" * 6
        + "\nbodyparts,nose,nose,nose,paw,paw,paw\ncoords"
        + ",x,y,likelihood" * 2
    )
    text = head + "\n" + body(FRAME, LEFT[:, :2], FRAME * 0, RIGHT[:, :2], np.where(LOST, 0.2, 1))
    position = hand(read(text, "[traces]\ntrack = 'paw'\nframe_rate = 50"))
    np.testing.assert_allclose(position, np.where(LOST[:, None], np.nan, RIGHT[:, :2]))


@pytest.mark.parametrize("values", ["", "error_values = [1]"])
def test_missing_values_hold_in_the_label_column(read, values):
    subtasks = SUBTASKS.replace("4,0", "4,-99.0").replace("7.9,1", "7.9,0")
    subtasks += "A,dry,7.9,7.95,1\n"
    study = read(log(), f"missing_values = [-99, 0]\n[subtasks]\n{values}", subtasks)
    np.testing.assert_array_equal(study.segments["micro_error"], [np.nan, 0, 1])


def test_a_broken_session_can_be_left_out_and_the_check_says_so(read, tmp_path):
    write(tmp_path / "traces/B.csv", log().to_csv(index=False))
    write(tmp_path / "traces/C.csv", "time,x,y\n")
    subtasks = SUBTASKS + "B,cut,0,4,0\nC,cut,0,4,1\n"
    with pytest.raises(InputError, match=r'C\.csv.*leave_out = \["C"\]'):
        read(log(), "", subtasks)
    with pytest.raises(InputError, match=r"leave_out names 'CC'.*Did you mean 'C'"):
        read(log(), "leave_out = ['CC']", subtasks)
    assert list(read(log(), "leave_out = ['C']", subtasks).traces) == ["A", "B"]
    assert ilpmine.check(tmp_path).to_json()["left_out"][0]["what"] == "sessions"


def test_spirals_load_as_they_are(data_dir, tmp_path):
    settings = f"""time_unit = "ms"
        subtasks.from_trace = "test"
        traces.files = "{data_dir}/studies/spirals/{{group}}/{{participant}}.txt"
        traces.columns = ["x", "y", "", "pressure", "grip", "time", "test"]"""
    write(tmp_path / "study.toml", settings)
    segments = read_study(tmp_path, require_labels=False).segments
    assert segments.groupby("group")["participant"].nunique().to_dict() == {
        "control": 15,
        "parkinson": 62,
    }
    first = pd.read_csv(data_dir / "studies/spirals/control/C_0001.txt", sep=";", header=None)
    seconds = first.groupby(6)[5].agg(np.ptp) / 1000
    np.testing.assert_allclose((segments["end"] - segments["start"])[:2], seconds, atol=0.01)


def test_hands_that_take_turns_unnamed_are_refused_and_spellings_are_joined(read):
    rows = pd.concat([log(LEFT, hand="Left"), log(hand="Right")]).sort_values("time", kind="stable")
    with pytest.raises(InputError, match="as if several points took turns"):
        read(rows.drop(columns="hand"))
    rows.iloc[1, 1] = "RIGHT."
    np.testing.assert_allclose(hand(read(rows), "right"), RIGHT)


def test_a_row_of_units_under_the_subtasks_header(read):
    study = read(log(), subtasks="participant,subtask,start,end\n-,,ms,ms\nA,a,500,1500\n")
    assert study.segments[["subtask", "start", "end"]].to_numpy().tolist() == [["a", 0.5, 1.5]]


def test_a_rigid_body_is_followed_and_not_its_markers(read):
    head = MOTIVE.replace("Rigid Body Marker", "Marker")
    np.testing.assert_allclose(hand(read(head + body(FRAME, TIME, LEFT, MM, LEFT))), MM)


@pytest.mark.parametrize(("axes", "flag"), [("", "HandDetectedR"), ("righthand", "RightValid")])
def test_a_flag_for_the_only_hand(read, axes, flag):
    rows = log(**{flag: ~LOST}).rename(columns={axis: axes + axis for axis in "xyz"})
    assert (np.isnan(hand(read(rows))[:, 0]) == LOST).all()
