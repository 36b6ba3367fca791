import json

import numpy as np
import pandas as pd
import pytest

from ilpmine.api.simulation import simulate_study
from ilpmine.evidence.metrics import auc


@pytest.fixture(scope="module")
def cohort():
    return simulate_study(participants=39, seed=3)


def durations(cohort):
    return cohort.subtasks["end"] - cohort.subtasks["start"]


def speeds_during(cohort, events):
    for event in events.itertuples():
        trace = cohort.traces[event.session]
        moved = trace[["x", "y"]].rolling(10, center=True).mean().diff(5).shift(-2) * 20
        yield np.hypot(moved["x"], moved["y"])[trace["time"].between(event.start, event.end)]


def test_the_example_is_what_its_command_writes(run_cli, examples, tmp_path):
    printed = json.loads(run_cli("simulate", tmp_path / "k", "--seed", 0, "--json").stdout)
    assert [printed[key] for key in ("participants", "segments", "errors")] == [13, 213, 45]
    tables = list((tmp_path / "k").rglob("*.csv"))
    assert len(tables) == 15
    for path in tables:
        committed = pd.read_csv(examples / "kitchen" / path.relative_to(tmp_path / "k"))
        pd.testing.assert_frame_equal(pd.read_csv(path), committed, atol=1.5e-4)
    assert "simulated = true" in (tmp_path / "k" / "study.toml").read_text()


def test_events_show_in_speed_at_their_planted_times(cohort):
    kinds = dict(list(cohort.truth.groupby("error_type")))
    peak = {k: np.median([s.max() for s in speeds_during(cohort, v)]) for k, v in kinds.items()}
    assert peak["correction"] > 1.8 * peak["no_trace"]
    assert all((s < 0.06).sum() > 30 for s in speeds_during(cohort, kinds["hesitation"]))


def test_the_truth_lists_every_error_inside_its_segment(cohort):
    errors = cohort.subtasks.query("micro_error == 1")
    truth = cohort.truth.query("micro_error == 1")
    assert truth["error_type"].tolist() == errors["error_type"].tolist()
    assert (truth["start"].to_numpy() >= errors["start"]).all()
    assert (truth["end"].to_numpy() <= errors["end"]).all()


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({"labels": "none"}, 0.42, 0.58),
        ({"labels": "duration"}, 0.75, 0.9),
        ({}, 0.6, 0.8),
        ({"errors_lengthen": False}, 0.42, 0.58),
    ],
)
def test_how_much_duration_tells(options, low, high):
    made = simulate_study(participants=39, seed=3, **options)
    assert low < auc(made.subtasks["micro_error"], durations(made)) < high


def test_the_source_of_labels_does_not_change_the_traces(cohort):
    other = simulate_study(participants=39, seed=3, labels="none")
    pd.testing.assert_frame_equal(other.traces["P07"], cohort.traces["P07"])


def test_two_hands_in_three_dimensions_over_sessions():
    made = simulate_study(participants=2, sessions=3, hands=2, dimensions=3, rate_hz=30)
    assert made.subtasks.groupby("participant")["session"].nunique().tolist() == [3, 3]
    trace = made.traces["P02_S3"]
    assert list(trace) == ["time", *(f"{h}_{a}" for h in ("left", "right") for a in "xyz")]
    assert trace["time"].diff().mean() == pytest.approx(1 / 30, rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--participants", 0], "participants = 0"),
        (["--participants", 10**7], "limit"),
        (["--labels", "luck"], "none, duration"),
        (["--corrections", 0.9], "more than 1"),
        (["--rate", "nan"], "rate_hz"),
    ],
)
def test_bad_options_write_nothing(run_cli, tmp_path, arguments, words):
    done = run_cli("simulate", tmp_path / "k", *arguments)
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert words in done.stderr


def test_the_manual_page_runs(doc_commands):
    assert "Wrote a simulated study" in doc_commands("docs/simulation.md")
