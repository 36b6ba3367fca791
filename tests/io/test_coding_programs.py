"""What ELAN, BORIS, The Observer, Datavyu and UXF write under their various options."""

import zipfile

import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from ilpmine.io.tables.intervals import read_intervals
from tests.io.writers import circle, left_out, write, write_rows, write_uxf

NAMES = "subtasks = 'Steps'\nerrors = 'Slips'\n"
PLAIN = [("cut", 0, 4, 0), ("pour", 4, 8, 1), ("stir", 8, 11, 0)]


@pytest.fixture
def read(folder):
    """Read P01's coding, given as rows whose cells are parted by bars."""
    (folder / "subtasks.csv").unlink()

    def study_of(text, settings=NAMES, name="P01.txt", files="{session}"):
        if text:
            write_rows(folder / "coded" / name, [row.split("|") for row in text.split("\n")])
        write(folder / "study.toml", f"[codings]\nfiles = 'coded/{files}'\n{settings}")
        return read_study(folder, require_labels=False)

    return study_of


def segments(study, session="P01"):
    own = study.segments[study.segments["session"] == session]
    return [*own[["subtask", "start", "end", "micro_error"]].itertuples(index=False, name=None)]


def eaf(children):
    times = enumerate([0, 4000, 8000, 11000, 5000, 6000])
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{ms}"/>' for n, ms in times)
    steps = "".join(aligned(f"s{n}", n, n + 1, step[0]) for n, step in enumerate(PLAIN))
    return (
        f"<ANNOTATION_DOCUMENT><HEADER/><TIME_ORDER>{slots}</TIME_ORDER>"
        f'<TIER TIER_ID="Notes" PARTICIPANT="Experimenter">{aligned("n", 0, 1, "hello")}</TIER>'
        f'<TIER TIER_ID="Steps" PARTICIPANT="ann">{steps}</TIER>'
        f'<TIER TIER_ID="Slips" PARENT_REF="Steps">{children}</TIER></ANNOTATION_DOCUMENT>'
    )


def annotation(kind, attributes, value):
    inner = f"<{kind} {attributes}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{kind}>"
    return f"<ANNOTATION>{inner}</ANNOTATION>"


def aligned(name, first, last, value):
    about = f'ANNOTATION_ID="{name}" TIME_SLOT_REF1="t{first}" TIME_SLOT_REF2="t{last}"'
    return annotation("ALIGNABLE_ANNOTATION", about, value)


def child(name, parent, value, more=""):
    about = f'ANNOTATION_ID="{name}" ANNOTATION_REF="{parent}" {more}'
    return annotation("REF_ANNOTATION", about, value)


@pytest.mark.parametrize(
    "children",
    [
        child("a", "s0", "") + child("b", "s1", "spill") + child("c", "s2", " "),
        aligned("a", 0, 1, "") + aligned("b", 4, 5, ""),
        child("a", "s0", "n") + child("b", "s1", "Y"),
    ],
)
def test_elans_blank_children_are_no_errors_but_a_drawn_blank_is(read, children):
    study = read(eaf(children), name="P01.eaf")
    assert segments(study) == PLAIN
    assert set(study.segments["participant"]) == {"ann"}


def test_subdivisions_follow_previous_annotation(tmp_path):
    parts = child("b", "s1", "late", 'PREVIOUS_ANNOTATION="a"') + child("a", "s1", "early")
    events = read_coding_file(write(tmp_path / "a.eaf", eaf(parts))).events
    assert {e.label: e.start for e in events if e.tier == "Slips"} == {"early": 4, "late": 6}


HEAD = "Begin Time - ss.msec|End Time - ss.msec|Steps|Slips\n"
EXPORTS = {
    "a column each": HEAD + "0|4|cut|\n4|8|pour|\n5|6||spill\n8|11|stir|",
    "repeated": HEAD + "0|4|cut|\n4|8|pour|\n5|6|pour|spill\n8|11|stir|",
    "sliced": HEAD + "0|4|cut|\n4|5|pour|\n5|6|pour|spill\n6|8|pour|\n8|11|stir|",
    "ids": HEAD + "0|4|cut [a1]| [a4]\n4|8|pour [a2]|spill [a5]\n8|11|stir [a3]|no [a6]",
    "sliced ids": HEAD + "0|4|cut [a1]|\n4|6|pour [a2]|spill [a5]\n6|8|pour [a2]|\n8|11|stir [a3]|",
    "end and duration": "End Time - msec|Duration - msec|Steps|Slips|CV Description\n"
    "4000|4000|cut||Slips\n8000|4000|pour|1|seen\n11000|3000|stir|0|Slips",
    "columns moved": "Steps|End Time - ss.msec|Begin Time - ss.msec|Slips|Note\n"
    "cut [a1]|4|0|0.0 [a4]|\npour [a2]|8|4|1.0 [a5]|odd\nstir [a3]|11|8||",
    "described codes": "Steps||0|4000|cut\nSteps||4000|8000|pour\nSteps||8000|11000|stir\n"
    "Slips||5000|6000|1|a slip\nSlips||9000|9500|0|all well",
    "media line and blanks": '"#file:///P01.mp4 -- offset: 0"\n\nSteps|0.0|4.0|4.0|cut\n'
    "Steps|4.0|8.0|4.0|pour\nSteps|8.0|11.0|3.0|stir\nSlips|0.0|4.0|4.0|\nSlips|5.0|6.0|1.0|",
    "frames beside seconds": "\n".join(
        f"{tier}||{a}.0|00:00:{a:02}:00|{b}.0|00:00:{b:02}:00|{label}"
        for tier, label, a, b in [*(("Steps", *step[:3]) for step in PLAIN), ("Slips", "x", 5, 6)]
    ),
}


@pytest.mark.parametrize("option", EXPORTS)
def test_elans_export_options_give_the_same_segments(read, option):
    assert segments(read(EXPORTS[option])) == PLAIN


@pytest.mark.parametrize(
    ("rows", "option"),
    [
        ("0|4|cut|\n5|5.5|pour|spill\n7|7.5|pour|drip\n8|11|stir|", "Repeat values"),
        ("0|2|cut|\n2|4|wash|\n5|6|pour|spill\n8|9|stir|\n9|11|dry|", "Repeat values"),
        ("0|3|cut|\n5|6|pour|spill\n9|11|stir|", "Repeat values"),
        ("0|4|cut|\n4|6|pour|spill\n8|11|stir|", "Repeat values"),
        ("0|3|cut [a1]|\n5|6|pour [a2]|spill [a4]", "Repeat values"),
        ("0|4|cut|\n4|6|pour|spill\n6|8|pour|\n8|11|stir|", "Sliced"),
    ],
)
def test_an_export_that_lost_a_subtasks_times_is_refused(read, folder, rows, option):
    with pytest.raises(InputError, match=rf"row [34]: .*{option}"):
        read(HEAD + rows)
    write(folder / "subtasks.csv", "participant,subtask,start,end\nP01,a,0,4\nP01,b,4,8\n")
    assert [row[3] for row in segments(read("", "errors = 'Slips'"))] == [0, 1]


@pytest.mark.parametrize(
    "rows",
    [
        "0|3|cut|no\n4|8|pour|spill\n9|11|stir|",
        "0|3|cut [a1]| [a4]\n4|8|pour [a2]|spill [a5]\n9|11|stir [a3]|",
        "0|3|cut|\n3.2|3.4||drip\n4|8|pour|spill\n9|11|stir|",
        "0|3|cut|\n1|2|cut|drip\n4|8|pour|spill\n9|11|stir|",
    ],
)
def test_a_code_for_a_whole_subtask_is_not_taken_for_a_lone_child(read, rows):
    assert segments(read(HEAD + rows))[1] == ("pour", 4, 8, 1)


def test_a_spoilt_time_in_an_export_without_header_is_named(read):
    rows = (
        "Steps|0.0|4.0|4.0|cut\nSteps|4.0|8.0|{}|pour\nSteps|8.0|{}|3.0|stir\nSlips|5.0|6.0|1.0|x"
    )
    assert segments(read(rows.format("?", "11.0"))) == PLAIN
    with pytest.raises(InputError, match=r"row 3, column 3: '\?' is not a time"):
        read(rows.format("4.0", "?"))


def test_a_subtask_done_twice_in_a_row_stays_two(read):
    study = read(HEAD + "0|4|cut|\n1|2||spill\n4|8|cut|\n8|11|stir|")
    assert segments(study) == [("cut", 0, 4, 1), ("cut", 4, 8, 0), ("stir", 8, 11, 0)]


@pytest.mark.parametrize(
    "text",
    [
        '"#P01.eaf"\nSteps||0.0|4.0|cut\nSlips||1.0|2.0|x\n\n"#P02.eaf"\nSteps||4.0|8.0|pour',
        "#C:\\a\\P01.eaf\nSteps||0.0|4.0|cut\nSlips||1.0|2.0|x\n#P02.eaf\nSteps||4.0|8.0|pour",
        "Steps|0.0|4.0|cut|P01.eaf\nSlips|1.0|2.0|1|seen|P01.eaf\nSteps|4.0|8.0|pour|P02.eaf",
        HEAD.strip() + "|File|File Path\n\nP01.eaf\n0|4|cut|\n1|2||x\n\nP02.eaf\n4|8|pour|",
        HEAD.strip() + "|Fichier\n0|4|cut||P01.eaf\n1|2||x|P01.eaf\n4|8|pour||P02.eaf",
    ],
)
def test_one_export_of_several_elan_files(read, text):
    study = read(text, name="all.txt", files="all.txt")
    assert (segments(study), segments(study, "P02")) == ([("cut", 0, 4, 1)], [("pour", 4, 8, 0)])


def boris(*marks, offset=0, observation="P01"):
    """A mark is subject, behaviour, modifier, and one time or two."""
    rows = sorted(
        (time + offset, status != "STOP", f"{who}|{what}|{'Steps' if times[1:] else 'Slips'}|"
         f"{modifier}|{status}")
        for who, what, modifier, *times in marks
        for time, status in zip(times, ["START", "STOP"] if times[1:] else ["POINT"], strict=True)
    )  # fmt: skip
    head = "Observation id|Time offset (s)|Time|Subject|Behavior|Behavioral category|Modifier #1"
    lines = [f"{observation}|{offset}|{time}|{rest}" for time, _, rest in rows]
    return "\n".join([f"{head}|Behavior type", *lines])


def test_boris_modifiers_name_and_pair_the_states(read):
    steps = ("", "hold", "cup", 0, 6), ("", "hold", "lid", 1, 2), ("", "wipe", "None", 6, 9)
    slips = ("", "slip", "None", 7), ("", "slip", "none", 4)
    assert segments(read(boris(*steps, *slips))) == [
        ("hold: cup", 0, 6, 0), ("hold: lid", 1, 2, 0), ("wipe", 6, 9, 1),
    ]  # fmt: skip
    assert segments(read("", "subtasks = 'hold/lid'\nerrors = 'slip'")) == [("hold: lid", 1, 2, 0)]


def test_a_modifier_no_needs_the_users_word(read):
    marks = ("", "cut", "", 0, 4), ("", "dry", "", 4, 8), ("", "slip", "no", 1)
    with pytest.raises(InputError, match=r'"slip/\*" to count every one'):
        read(boris(*marks, ("", "slip", "yes", 5)))
    for errors, labels in (("slip/*", [1, 1]), ("slip/yes", [0, 1])):
        study = read("", f"subtasks = 'Steps'\nerrors = '{errors}'")
        assert list(study.segments["micro_error"]) == labels


def test_boris_own_offset_is_not_counted_twice(read):
    text = boris(("", "cut", "", 1, 5), ("", "slip", "", 2), offset=3)
    assert segments(read(text, NAMES + "offsets = 1")) == [("cut", 0, 4, 1)]
    assert segments(read(text)) == [("cut", 4, 8, 1)]


def test_only_the_tracked_subjects_events_count(read):
    def marks(name):
        others = ("Tester", "explain", "", 0, 2), ("Tester", "slip", "", 3)
        return *others, (name, "cut", "", 2, 4), (name, "dry", "", 4, 8), ("", "slip", "", 5)

    expected = [("cut", 2, 4, 0), ("dry", 4, 8, 1)]
    study = read(boris(*marks("P01")))
    assert segments(study) == expected
    assert left_out(study)["they are another subject's"] == 2
    with pytest.raises(InputError, match=r"events of 'Child', 'Tester'.*subject = "):
        read(boris(*marks("Child")))
    with pytest.raises(InputError, match="Did you mean 'Child'"):
        read("", NAMES + "subject = 'Chld'")
    study = read("", NAMES + "subject = 'child'")
    assert (segments(study), set(study.segments["participant"])) == (expected, {"P01"})
    assert len(read("", NAMES + "subject = '*'").segments) == 3


def test_two_tracked_people_in_one_observation(read):
    marks = ("P01", "cut", "", 0, 4), ("P02", "dry", "", 1, 5), ("P02", "slip", "", 2)
    study = read(boris(*marks, observation="monday"), name="day.txt", files="day.txt")
    assert (segments(study), segments(study, "P02")) == ([("cut", 0, 4, 0)], [("dry", 1, 5, 1)])


@pytest.mark.parametrize("dropped", [[], ["Duration_sf"], ["Time_Relative_sf"]])
def test_observer_xt(read, folder, dropped):
    rows = [(5.5, 0, "slip", "spill", "State point"), (1, 0, "", "", "")]
    for name, start, end, _ in PLAIN:
        rows += [(start, end - start, name, "", "State start"), (end, 0, name, "", "State stop")]
    columns = ["Time_Relative_sf", "Duration_sf", "Behavior", "Modifier_1", "Event_Type"]
    log = pd.DataFrame(sorted(rows), columns=columns).assign(Observation="P01", Subject="")
    log["Time_Relative_hmsf"] = [f"00:00:{time:06.3f}" for time in log["Time_Relative_sf"]]
    text = log.drop(columns=dropped).to_csv(sep=";", decimal=",", index=False, quoting=1)
    write(folder / "coded/log.txt", '"Number of header lines:";"2"\r\n' + text, "utf-16")
    study = read("", "subtasks = ['cut', 'pour', 'stir']\nerrors = 'slip'", files="log.txt")
    assert (segments(study), study.segments["error_type"][1]) == (PLAIN, "slip: spill")


def test_datavyu_by_cell_and_by_frame(read):
    head = "Steps.ordinal|Steps.onset|Steps.offset|Steps.name|Steps.wrong|"
    head += "Slips.ordinal|Slips.onset|Slips.offset|Slips.kind|\n"
    cells = ["0|0|4000|cut|n", "1|4000|8000|pour|y", "2|8000|11000|stir|."]
    by_cell = f"{cells[0]}|0|5000|0|spill|\n{cells[1]}|||||\n{cells[2]}|||||"
    assert segments(read(head + by_cell)) == PLAIN
    assert segments(read("", "subtasks = 'Steps'\nerrors = 'Steps.wrong'")) == PLAIN
    with pytest.raises(InputError, match=r"'5\.250' is not in whole milliseconds"):
        read(head + by_cell.replace("5000", "5.250"))
    frames = [
        f"{s + 1}|{s}000|{cells[s // 4]}|{'1|5000|5400|x' if s == 5 else ''}" for s in range(11)
    ]
    assert segments(read("nFrame|time|" + head + "\n".join(frames))) == PLAIN


def test_a_datavyu_project(read, folder):
    lines = [
        "#4",
        "Steps (MATRIX,true,)-name|NOMINAL,note|NOMINAL",
        *(f"00:00:{a:02}:000,00:00:{b:02}:000,({name},one\\, two)" for name, a, b, _ in PLAIN),
        "Slips (NOMINAL,true,)",
        "00:00:05:250,00:00:05:500,over\\-reach",
    ]
    (folder / "coded").mkdir()
    with zipfile.ZipFile(folder / "coded/P01.opf", "w") as project:
        project.writestr("db", "\n".join(lines))
    study = read("")
    assert (segments(study), study.segments["error_type"][1]) == (PLAIN, "over-reach")
    assert study.timed_errors["start"].tolist() == [5.25]
    with pytest.raises(InputError, match="cannot be read as a Datavyu project"):
        read("not a zip", name="P01.opf")


@pytest.mark.parametrize(
    "events",
    [
        "onset|duration|trial_type\n3.9|1.5|slip",
        "time|Duration (ms)|event\n3.9|1500|slip",
        "end|duration|event\n5.4|1.5|slip",
        "onset|offset|event\n3.9|5.4|slip",
        "start_ms|duration|event\n3900|1500|slip",
        "onset|duration|trial_type\n4.5|n/a|slip",
    ],
)
def test_a_duration_stands_for_either_end(read, folder, events):
    rows = "".join(f"P01,{name},{a},{b - a}\n" for name, a, b, _ in PLAIN)
    write(folder / "subtasks.csv", "participant,subtask,onset,duration\n" + rows)
    assert segments(read(events, "errors = 'slip'")) == PLAIN


def test_a_field_in_the_pattern_parts_sessions_and_becomes_a_column(read, folder):
    for room, rows in (("calm", "0|4|cut|"), ("loud", "4|8|pour|\n5|6||x")):
        write(folder / f"logs/{room}/P01.csv", circle().to_csv(index=False))
        write_rows(
            folder / f"coded/{room}/P01.txt", [r.split("|") for r in (HEAD + rows).split("\n")]
        )
    study = read(
        "", NAMES + "[traces]\nfiles = 'logs/{room}/{participant}'", files="{room}/{participant}"
    )
    assert segments(study, "P01_loud") == [("pour", 4, 8, 1)]
    assert list(study.segments["room"]) == ["calm", "loud"]


def test_an_offset_for_no_session_is_refused(read):
    assert segments(read(EXPORTS["sliced"], NAMES + "offsets = { P01 = 0, P02 = 3 }")) == PLAIN
    with pytest.raises(InputError, match=r"'P001' is no session. Did you mean 'P01'"):
        read("", NAMES + "offsets = { P01 = 0, P001 = 3 }")


def test_an_error_value_that_no_file_has_is_refused(tmp_path):
    for name, grades in (("P01", ["good", "Poor"]), ("P02", ["good", "2.0"])):
        trials = pd.DataFrame({"start": [0, 6], "end": [6, 11], "grade": grades})
        write_uxf(tmp_path, name, trials, {"hand": circle()})
    settings = "[subtasks]\nmicro_error = 'grade'\nerror_values = "
    write(tmp_path / "study.toml", settings + "['poor', 2]")
    assert list(read_study(tmp_path).segments["micro_error"]) == [0, 1, 0, 1]
    write(tmp_path / "study.toml", settings + "['pooor', 2]")
    with pytest.raises(InputError, match=r"error_values has 'pooor'.*Did you mean 'Poor'"):
        read_study(tmp_path)


@pytest.mark.parametrize("order", [("0", "1"), ("1", "0")])
def test_uxf_with_a_second_data_handler(tmp_path, order):
    write_uxf(tmp_path, "P01", pd.DataFrame({"start": [0, 6], "end": [6, 11]}), {"hand": circle()})
    path = tmp_path / "P01/S001/trial_results.csv"
    table = pd.read_csv(path)
    places = dict(zip(order, [table.pop("hand_movement_location_0"), "dynamodb:a:b"], strict=True))
    table = table.assign(**{f"hand_movement_location_{n}": places[n] for n in "01"})
    write(path, table.to_csv(index=False))
    assert len(read_study(tmp_path, require_labels=False).traces["P01_S001"].time) == 600


def test_marks_may_have_a_duration(tmp_path):
    marks = read_intervals(
        write(tmp_path / "a.csv", "start,duration (min)\n2024-03-01 10:00,1.5\n")
    )
    assert list(marks["end"] - marks["start"]) == [90]
