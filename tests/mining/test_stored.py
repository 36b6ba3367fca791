"""Simulated results that each format version wrote. Every later release must open them whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ilpmine

STORED = Path(__file__).parents[1] / "stored/v1/result"
NEWEST = STORED.parents[1] / "v2/result"
CONFIRMATION = STORED.parents[1] / "confirmation/result.json"


def assert_holds(opened, stored):
    """A later release may add fields, but must keep every one that was stored."""
    if isinstance(stored, dict):
        for name in stored.keys() - {"format_version"}:
            assert_holds(opened[name], stored[name])
    elif isinstance(stored, list):
        for now, then in zip(opened, stored, strict=True):
            assert_holds(now, then)
    else:
        assert opened == stored


@pytest.mark.parametrize("version", [STORED, NEWEST], ids=["v1", "v2"])
@pytest.mark.parametrize("name", ["mined", "applied"])
def test_a_stored_result_opens_whole(version, name, tmp_path):
    result = ilpmine.load_result(version / name)
    assert_holds(result.to_json(), json.loads((version / name / "result.json").read_bytes()))
    result.save(tmp_path / name)
    for table in ("rules", "participants", "segments", "matches"):
        stored = pd.read_csv(version / name / f"{table}.csv")
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / name / f"{table}.csv")[list(stored)], stored
        )


@pytest.mark.parametrize(
    "file",
    [NEWEST / "mined/result.json", NEWEST / "mined/rules.json", CONFIRMATION],
    ids=["result", "rules", "confirmation"],
)
def test_what_is_stored_changes_only_with_its_version(file):
    assert ilpmine.load_result(file).to_json() == json.loads(file.read_bytes())


@pytest.mark.parametrize(
    ("version", "rules"), [(STORED, "mined"), (NEWEST, "mined"), (NEWEST, "mined/rules.json")]
)
def test_a_stored_result_still_gives_its_scores(version, rules):
    scored = ilpmine.apply(version / rules, version / "study").segment_table()
    stored = pd.read_csv(version / "applied/segments.csv")
    assert scored["score"].tolist() == pytest.approx(stored["score"].tolist(), abs=1e-9)
    assert scored["rule_1"].tolist() == stored["rule_1"].tolist()


def test_a_result_without_its_data_says_so(tmp_path, run_cli):
    (tmp_path / "result.json").write_bytes((STORED / "mined/result.json").read_bytes())
    run = run_cli("show", tmp_path)
    assert run.exit_code == 2
    assert "tables.json" in run.stderr


def test_the_lines_drawn_for_version_1_pass_through_its_stored_matches():
    result = ilpmine.load_result(STORED / "mined")
    for match in result.matches.itertuples():
        corners = result.recordings[match.session].channels["hand"].lines[:, 0]
        assert np.nanmin(np.abs(corners - [[match.start], [match.end]]), axis=1).max() < 1e-9


def test_a_report_draws_what_was_stored(tmp_path, monkeypatch):
    result = ilpmine.load_result(STORED / "mined")
    result.save(tmp_path / "again")
    for step in ("recordings.moving_average", "recordings.speed", "recordings.Corners"):
        monkeypatch.setattr(f"ilpmine.mining.{step}", None)
    monkeypatch.setattr("ilpmine.logic.gateway.ask", None)
    assert ilpmine.load_result(tmp_path / "again").html() == result.html()


def test_the_folders_in_an_old_warning_stay_out_of_the_page(tmp_path):
    warning = r"C:\Users\annika\study\P01.csv: the last row is cut short."
    folder = changed_copy(tmp_path, lambda stored: stored["study"].update(warnings=[warning]))
    result = ilpmine.load_result(folder)
    assert result.study.warnings == [warning]
    assert "P01.csv: the last row" in result.html()
    assert "annika" not in result.html()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda stored: stored["rules"][0].update(verdict="suported"), "rules.0.verdict"),
        (lambda stored: stored.update(command="mien"), "command"),
        (lambda stored: stored["settings"]["recipe"].update(preset="papr"), "preset"),
        (lambda stored: stored["rules"][0]["pattern"]["steps"][0].update(span="shrt"), "shrt"),
        (lambda stored: stored["rules"][0]["pattern"].update(signal="hnad"), "hnad"),
        (lambda stored: stored["rules"][0]["pattern"].update(levels=["hihg", None]), "hihg"),
        (lambda stored: stored["rules"][0]["pattern"]["thresholds"][0].update(measure="x"), "'x'"),
        (lambda stored: stored["bins"]["shapes"]["hand"]["level"].update(names=["lo"]), "'lo'"),
        (lambda stored: stored["bins"]["measures"].update(sprc={}), "sprc"),
    ],
)
def test_a_misspelt_constant_is_named(tmp_path, change, named):
    with pytest.raises(ilpmine.InputError, match=f"damaged.*{named}"):
        ilpmine.load_result(changed_copy(tmp_path, change))


@pytest.mark.parametrize("literal", ["speed(A,_,hihg)", "at_most(A,sparc,hihg)"])
def test_a_misspelt_bin_in_a_clause_is_not_applied(tmp_path, literal):
    def change(stored):
        for rule in stored["rules"] + stored["model_rules"]:
            rule["clause"] = f"micro_error(A) :- {literal}."

    with pytest.raises(ilpmine.InputError, match=r"rule 1 is damaged \('hihg'"):
        ilpmine.apply(changed_copy(tmp_path, change), STORED / "study")


def test_an_empty_file_of_traces_is_named(tmp_path):
    folder = changed_copy(tmp_path, lambda stored: None)
    (folder / "data/traces.npz").write_bytes(b"")
    with pytest.raises(ilpmine.InputError, match=r"traces.npz is damaged"):
        ilpmine.load_result(folder)


def changed_copy(tmp_path, change):
    folder = shutil.copytree(STORED / "mined", tmp_path / "changed")
    stored = json.loads((folder / "result.json").read_bytes())
    change(stored)
    (folder / "result.json").write_text(json.dumps(stored))
    return folder
