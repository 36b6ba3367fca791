"""The simulated example as a regression, the pages in a real browser, and the manual."""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from ilpmine.api import situations
from ilpmine.simulate.situations import simulate_routine, simulate_walks


@pytest.fixture(scope="module")
def example(examples):
    return examples / "situations"


@pytest.fixture(scope="module")
def expected(example):
    return json.loads((example / "expected.json").read_text())


@pytest.fixture(scope="module")
def run_json(run_cli):
    def run(*arguments):
        done = run_cli("situations", *arguments, "--json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_the_example_is_what_the_simulator_gives(example):
    for name, table in (("labels", simulate_walks().labels), ("routine", simulate_routine())):
        stored = pd.read_csv(example / f"{name}.csv", parse_dates=["start", "end"])
        pd.testing.assert_frame_equal(stored, table, check_dtype=False)


def test_the_example_is_labelled_as_recorded(example, expected, run_json, tmp_path):
    few = ("--labels", example / "few_labels.csv", "--map", example / "map.csv")
    run_json("train", example, *few, "--out", tmp_path / "model.json")
    found = pd.DataFrame(
        run_json("label", tmp_path / "model.json", example / "signals/day04.csv")["segments"]
    )
    recorded = pd.DataFrame(expected["day04"])
    assert list(found["label"]) == list(recorded["label"])
    starts = [pd.to_datetime(each["start"], format="ISO8601") for each in (found, recorded)]
    assert (starts[0] - starts[1]).abs().max() <= pd.Timedelta("0.5s")


def test_the_example_is_evaluated_as_recorded(example, expected, run_json, tmp_path, page):
    result = run_json("evaluate", example, "--out", tmp_path / "out")
    for group, accuracies in expected["accuracy_by_group"].items():
        assert result["accuracy_by_group"][group] == pytest.approx(accuracies, abs=0.01)
        assert accuracies["map"] > accuracies["smoothed"] > accuracies["windows"]
    assert result["changes"]["auc"] == pytest.approx(expected["change_auc"], abs=0.01)
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator(".finding")).to_contain_text(f"{result['accuracy']:.1%}")
    expect(page.locator(".panel > svg")).to_be_visible()


def test_the_example_is_forecast_as_recorded(example, expected, run_json):
    accuracy = run_json("forecast", example / "routine.csv")["accuracy"]
    assert accuracy == pytest.approx(expected["forecast_accuracy"], abs=0.03)


@pytest.mark.parametrize("command", ["train", "journal"])
def test_other_files_are_never_replaced(example, run_cli, tmp_path, command):
    (tmp_path / "thesis.txt").write_text("mine")
    done = run_cli("situations", command, example, "--out", tmp_path / "thesis.txt")
    assert (done.exit_code, (tmp_path / "thesis.txt").read_text()) == (2, "mine")


def test_the_journal_zooms_from_days_to_changes(walks, model, tmp_path, page):
    name = "<b>lab</b>"
    situations.journal(
        walks.signals, walks.labels.replace("lab", name), model=model, out=tmp_path / "j.html"
    )
    page.goto((tmp_path / "j.html").as_uri())
    expect(page.locator("#rows button")).to_have_text(
        ["2024-03-04 Mon", "2024-03-05 Tue", "2024-03-06 Wed"]
    )
    page.locator("#rows .panels").nth(2).click()
    truth = walks.labels[walks.labels["signal"] == "day03"]
    expect(page.locator("#signal-name")).to_have_text("day03")
    expect(page.locator("#range")).to_contain_text(f"{len(truth) - 1} changes")
    page.get_by_role("button", name="Change ›").click()
    expect(page.locator("#range")).not_to_contain_text(f"{len(truth) - 1} changes")
    page.get_by_role("button", name=name).click()
    expect(page.get_by_role("button", name=name)).to_have_attribute("aria-pressed", "true")
    page.get_by_label("video_2").check()
    page.locator("#viewer > .panels").hover()
    expect(page.locator(".readout")).to_contain_text("video_2")


def test_a_journal_splits_at_midnight_and_says_when_it_thins(two_levels, tmp_path, page):
    signal = two_levels()[0]
    signal["time"] = pd.Timestamp("2024-03-04 23:59") + pd.to_timedelta(signal["time"], unit="s")
    situations.journal({"night": signal}, out=tmp_path / "j.html", megabytes=0.001)
    page.goto((tmp_path / "j.html").as_uri())
    expect(page.locator("#rows button")).to_have_count(2)
    expect(page.locator("#thinned")).to_be_visible()
    expect(page.locator("#situations")).to_contain_text("cluster_")


def test_the_manual_runs(doc_commands):
    printed = doc_commands("docs/situations.md")
    assert "Time in each situation" in printed
    assert "sleep" in printed
