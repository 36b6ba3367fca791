"""The application's log and the table of objects: what is read, dropped and refused."""

import pandas as pd
import pytest

from benchmarks.workshop import Workshop
from ilpmine.core.errors import InputError
from ilpmine.io.study.event_words import usual_kind
from ilpmine.io.study.reading import read_study
from tests.io.writers import write

LOG = """session,time,event,object
P01,1,Grab,cup
P01,2,slip,cup
P01,2.5,Wrong object,jar
P01,3,Release,Cup
P02,4,touch,jar
P02,9,fumble,
"""
EVENTS = '[events]\nfiles = "log.csv"\n'


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("touch", "OnGrab pick_up TouchStart OnCollisionEnter HeldObject tap Selected"),
        ("release", "Drop put_down GrabEnd touch-exit OnSelectExited letGo ungrab"),
        ("look", "GazeEnter look_at Fixation"),
        ("look_away", "GazeExit look_away"),
        ("other", "hover toast_ready tape TrialEnd"),
    ],
)
def test_usual_words(kind, words):
    assert {usual_kind(word) for word in words.split()} == {kind}


def test_nothing_is_read_unless_it_is_named(folder):
    write(folder / "events.csv", LOG)
    assert read_study(folder).scene is None


def test_codings_in_the_same_file_and_judgements_are_no_events(folder):
    write(folder / "log.csv", LOG)
    codings = '[codings]\nfiles = "log.csv"\nerrors = ["fumble", "touch"]\noffsets = 0\n'
    write(folder / "study.toml", EVENTS + codings)
    study = read_study(folder)
    events = study.scene.events[["event", "object", "time", "end"]]
    assert events.to_numpy().tolist() == [["Grab", "cup", 1, 3]]
    assert study.timed_errors["start"].tolist() == [4, 9]
    assert any("'slip', 'Wrong object' tell the outcome" in text for text in study.warnings)


def test_one_file_for_both_must_say_which_events_are_errors(folder, problems_of):
    write(folder / "log.csv", LOG)
    write(folder / "study.toml", EVENTS + '[codings]\nfiles = "log.csv"\noffsets = 0\n')
    assert "named for both [events] and [codings]" in problems_of(folder)[0]


def test_unpaired_events_are_named(folder):
    write(folder / "log.csv", "session,time,event,object\nP01,1,release,cup\nP02,1,touch,cup\n")
    write(folder / "study.toml", EVENTS)
    assert "row 2: this 'release' ends nothing" in read_study(folder).warnings[0]


@pytest.fixture
def shop(tmp_path):
    Workshop(participants=2, rounds=1).write(tmp_path)
    return tmp_path


def change(path, **columns):
    separator = ";" if path.name == "app.csv" else ","
    table = pd.read_csv(path, sep=separator).rename(columns={"Time (ms)": "ms"})
    table.assign(**columns).rename(columns={"ms": "Time (ms)"}).to_csv(path, index=False)


@pytest.mark.parametrize(
    ("file", "columns", "message"),
    [
        ("app.csv", {"ms": lambda t: t["ms"] + 3.6e6}, "on another clock"),
        ("app.csv", {"ms": lambda t: t["ms"] * 1000}, 'set time_unit = "ms"'),
        ("app.csv", {"ms": lambda t: t["ms"] - 900}, "far from the object at most logged touches"),
        ("app.csv", {"Participant": "X"}, "'X' match no session"),
        ("app.csv", {"Item": lambda t: t["Item"] + "2"}, "has no 'Base Plate2'.*Did you mean"),
        ("parts.csv", {"x": lambda t: t["x"] / 1000, "y": lambda t: t["y"] / 1000}, "never comes"),
        ("parts.csv", {"object": "Gear"}, "has a place already"),
        ("parts.csv", {"radius": 0}, "is no radius"),
    ],
)
def test_a_log_or_table_that_does_not_fit_is_refused(shop, file, columns, message):
    change(shop / file, **columns)
    with pytest.raises(InputError, match=message):
        read_study(shop, require_labels=False)


def test_some_unknown_objects_get_a_warning(shop):
    change(shop / "app.csv", Item=lambda t: t["Item"].replace("Gear", "Geer"))
    change(shop / "subtasks.csv", objects=lambda t: t["objects"].str.replace("Lid", "Lod"))
    said = " ".join(read_study(shop, require_labels=False).warnings)
    assert "has no 'Geer'. Did you mean 'Gear'?" in said
    assert "needs 'Lod', which has no place and no event. Did you mean 'Lid'?" in said


def test_places_take_the_traces_unit(shop):
    table = pd.read_csv(shop / "parts.csv", index_col="object")
    (table / 10).add_suffix(" (cm)").to_csv(shop / "parts.csv")
    objects = read_study(shop, require_labels=False).scene.objects
    assert objects[list(table)].to_numpy() == pytest.approx(table.to_numpy())
