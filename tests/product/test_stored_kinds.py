"""Each version of each stored kind has a simulated fixture, which is never regenerated."""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import ilpmine
from ilpmine.api import situations
from ilpmine.io.store.output import output_folder
from ilpmine.io.store.workspace import finish_swap
from ilpmine.simulate.situations import simulate_walks

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored"
# One file for each version, oldest first. The tests of each module open theirs whole.
FIXTURES = {
    "api.situations.CLUSTERING": ["printed/clusters.json"],
    "attention.model.MODEL": [f"v{n}/attention/model.json" for n in (1, 2, 3)],
    "changes.pipeline._PRINTED": ["printed/changes.json"],
    "evidence.forest.KIND": ["v1/forest/forest.npz"],
    "io.store.ownership._RECORD": ["interrupted/*/earlier/.ilpmine-files.json"],
    "io.store.swap._RECORD": ["interrupted/*/moves.json"],
    "learn.covering.theory._RECORD": ["printed/theory.json"],
    "mining.compare.storage.COMPARISON": ["comparison/result.json"],
    "mining.compare.storage.TABLES": ["comparison/data/tables.json"],
    "mining.confirm.result.CONFIRMATION": ["confirmation/result.json"],
    "mining.rule_set.RULE_SET": ["v2/result/mined/rules.json"],
    "mining.storage.RESULT": [f"v{n}/result/mined/result.json" for n in (1, 2)],
    "mining.storage.TABLES": ["v1/result/mined/data/tables.json"],
    "mining.storage.TRACES": [f"v{n}/result/mined/data/traces.npz" for n in (1, 2)],
    "report.situations.page._RECORD": ["printed/evaluation.json"],
    "situations.model.RECORD": ["v1/situations/model.json"],
}


def test_every_kind_is_listed():
    kinds = []
    for file in (ROOT / "ilpmine").rglob("*.py"):
        module = ".".join(file.relative_to(ROOT / "ilpmine").with_suffix("").parts)
        names = re.findall(r"(?m)^(.*?)(?: = )?\bRecordKind\(", file.read_text(encoding="utf-8"))
        kinds += [f"{module}.{name}" for name in names]
    assert sorted(kinds) == sorted(FIXTURES)


@pytest.mark.parametrize("place", FIXTURES)
def test_every_version_has_a_fixture(place):
    module, _, name = place.rpartition(".")
    kind, versions = getattr(import_module(f"ilpmine.{module}"), name), []
    for pattern in FIXTURES[place]:
        [path] = STORED.glob(pattern)
        fields = dict(np.load(path)) if path.suffix == ".npz" else json.loads(path.read_bytes())
        versions.append(int(fields.get("format_version", 1)))
        assert path.suffix == ".npz" or not kind.named or fields["kind"] == kind.name
    assert versions == list(range(1, kind.version + 1))


def test_a_write_that_an_earlier_release_left_half_done_is_undone(tmp_path):
    folder = shutil.copytree(STORED / "interrupted", tmp_path / "out")
    finish_swap(folder)
    assert {file.name: file.read_text() for file in folder.glob("*.txt")} == {
        "a.txt": "earlier",
        "b.txt": "earlier",
    }
    with output_folder(folder) as staging:
        (staging / "a.txt").write_text("new")
    assert [file.name for file in folder.glob("[!.]*")] == ["a.txt"]


def lost_fields(now, then):
    if isinstance(then, list) and then and now:
        return lost_fields(now[0], then[0])
    if not isinstance(then, dict):
        return []
    kept = [lost for name in then.keys() & now for lost in lost_fields(now[name], then[name])]
    return [*(then.keys() - now), *kept]


def test_what_only_other_programs_read_keeps_its_fields(examples, tmp_path):
    simulate_walks(2, 2, stay_s=8, seed=3).write(tmp_path / "walks")
    situations.cluster(tmp_path / "walks", clusters=3, out=tmp_path / "clusters")
    situations.evaluate(tmp_path / "walks", out=tmp_path / "evaluation")
    written = {
        name: json.loads((tmp_path / name / f"{name}.json").read_bytes())
        for name in ("clusters", "evaluation")
    }
    written["theory"] = ilpmine.learn_theory(examples / "trains").to_json()
    written["changes"] = ilpmine.find_changes(examples / "changes/wrist.csv").to_json()
    for name, now in written.items():
        then = json.loads((STORED / f"printed/{name}.json").read_bytes())
        assert lost_fields(now, then) == [], name
