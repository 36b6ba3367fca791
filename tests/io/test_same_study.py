"""The example study, saved again in each way that people save one, is the same study."""

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.io.study.reading import read_study
from tests.io.savers import NEEDS_NO_EDIT, WAYS, load_example, save
from tests.io.writers import write

# Excel files and date-times are slow to write, so most ways are tried on three people.
FEW = ["P01", "P02", "P03"]


@pytest.fixture(scope="module")
def few(examples, tmp_path_factory):
    subtasks, traces = load_example(examples / "kitchen", FEW, seconds=25)
    clean = save("plain", tmp_path_factory.mktemp("clean"), subtasks, traces)
    return subtasks, traces, read_study(clean)


def assert_same(study, clean):
    names = ["participant", "subtask", "micro_error"]
    pd.testing.assert_frame_equal(study.segments[names], clean.segments[names])
    assert (study.exclusions, len(study.traces)) == ([], len(clean.traces))
    for (session, trace), (name, other) in zip(
        study.traces.items(), clean.traces.items(), strict=True
    ):
        np.testing.assert_allclose(trace.time - trace.time[0], other.time, atol=1e-6)
        np.testing.assert_allclose(trace.positions["hand"], other.positions["hand"], atol=1e-12)
        times = study.segments.loc[study.segments["session"] == session, ["start", "end"]]
        expected = clean.segments.loc[clean.segments["session"] == name, ["start", "end"]]
        np.testing.assert_allclose(times - trace.time[0], expected, atol=1e-6)


@pytest.mark.parametrize("way", WAYS)
def test_each_way_gives_the_same_study(few, tmp_path, way):
    subtasks, traces, clean = few
    study = read_study(save(way, tmp_path, subtasks, traces))
    assert_same(study, clean)
    assert study.is_datetime == (way == "date_times")


@pytest.mark.parametrize("way", NEEDS_NO_EDIT)
def test_init_drafts_what_these_ways_need(few, tmp_path, run_cli, way):
    subtasks, traces, clean = few
    (save(way, tmp_path, subtasks, traces) / "study.toml").unlink(missing_ok=True)
    assert run_cli("init", tmp_path).exit_code == 0
    assert_same(read_study(tmp_path), clean)


def test_init_replaces_nothing_and_invents_nothing(examples, tmp_path, run_cli):
    assert "found no tracker logs" in run_cli("init", tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
    path = write(tmp_path / "study.toml", "# mine")
    assert "exists already" in run_cli("init", tmp_path).stderr
    assert (
        'files = "traces/{session}.csv"' in run_cli("init", examples / "kitchen", "--print").stdout
    )
    assert path.read_text() == "# mine"


def rules_of(study):
    rules = ilpmine.mine(study, permutations=0, folds=0).rules
    return [(rule.clause, rule.true_positives, rule.false_positives) for rule in rules]


def test_the_rules_are_the_same(examples, tmp_path):
    """The benchmark mines every way; this is the one furthest from the plain layout."""
    subtasks, traces = load_example(examples / "kitchen")
    expected = rules_of(examples / "kitchen")
    assert expected
    assert rules_of(save("uxf_with_elan", tmp_path, subtasks, traces)) == expected


def test_reading_in_parallel_changes_nothing(few, tmp_path):
    subtasks, traces, clean = few
    assert_same(read_study(save("plain", tmp_path, subtasks, traces), jobs=2), clean)
