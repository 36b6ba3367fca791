"""Simulated results that format version 1 wrote. Every later release must open them whole."""

import json
from pathlib import Path

import pandas as pd
import pytest

import ilpmine

STORED = Path(__file__).parents[1] / "stored/v1/result"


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


@pytest.mark.parametrize("name", ["mined", "applied"])
def test_a_stored_result_opens_whole(name, tmp_path):
    result = ilpmine.load_result(STORED / name)
    assert_holds(result.to_json(), json.loads((STORED / name / "result.json").read_bytes()))
    result.save(tmp_path / name)
    for table in ("rules", "participants", "segments", "matches"):
        stored = pd.read_csv(STORED / name / f"{table}.csv")
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / name / f"{table}.csv")[list(stored)], stored
        )


def test_a_stored_result_still_gives_its_scores():
    scored = ilpmine.apply(STORED / "mined", STORED / "study").segment_table()
    stored = pd.read_csv(STORED / "applied/segments.csv")
    assert scored["score"].tolist() == pytest.approx(stored["score"].tolist(), abs=1e-9)
    assert scored["rule_1"].tolist() == stored["rule_1"].tolist()


def test_a_result_without_its_data_says_so(tmp_path, run_cli):
    (tmp_path / "result.json").write_bytes((STORED / "mined/result.json").read_bytes())
    run = run_cli("show", tmp_path)
    assert run.exit_code == 2
    assert "tables.json" in run.stderr
