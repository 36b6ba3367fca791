import json
import sys

import pytest

import ilpmine
from ilpmine.io.study import formats
from tests.io.writers import write

DIARY = """
import json

import pandas as pd

from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, LayoutFormat, LogFormat, RecordedSession
from ilpmine.io.tables.table import read_table


def read_notes(source):
    notes = json.loads(source.path.read_text())
    return CodingFile(source.path, [Event(*note, str(source.path)) for note in notes])


def read_path(path, settings):
    return read_table(pd.DataFrame(json.loads(path.read_text())), name=str(path))


NOTES = CodingFormat("notes", lambda source: True, read_notes, suffixes=[".notes"])
PATH = LogFormat("path", lambda path: path.suffix == ".path", read_path)
DIARY = LayoutFormat(
    "diary",
    detect=lambda folder: sorted(folder.glob("*/hand.path")),
    read=lambda path, settings, problems: RecordedSession(*[path.parent.name] * 2, path, None),
    draft=lambda paths, draft: draft.sessions.update(path.parent.name for path in paths),
)
"""


@pytest.fixture
def diary_format(tmp_path_factory, monkeypatch):
    file = write(tmp_path_factory.mktemp("formats") / "diary.py", DIARY)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(file.parent)])
    formats.formats.cache_clear()
    yield
    formats.formats.cache_clear()
    del sys.modules[f"{formats.__name__}.diary"]


def test_one_file_adds_a_layout_its_logs_and_its_codings(diary_format, tmp_path):
    rows = [{"time": n / 10, "x": 1 + n / 100, "y": 1.0} for n in range(41)]
    notes = [["Steps", "cut", 0, 2], ["Steps", "stir", 2, 4], ["Errors", "reach", 3, 3]]
    for name in ("ann", "ben"):
        write(tmp_path / name / "hand.path", json.dumps(rows))
        write(tmp_path / "coded" / f"{name}.notes", json.dumps(notes))
    assert "Read as: notes." in ilpmine.init_study(tmp_path).read_text()
    study = ilpmine.check(tmp_path).study
    assert study.segments[["participant", "subtask", "micro_error"]].to_numpy().tolist() == [
        ["ann", "cut", 0], ["ann", "stir", 1], ["ben", "cut", 0], ["ben", "stir", 1],
    ]  # fmt: skip
    assert list(study.traces["ben"].positions["hand"][-1]) == [1.4, 1]
