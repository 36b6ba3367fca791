"""`ilpmine changes` and `find_changes`, as users meet them."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from ilpmine import InputError, find_changes
from ilpmine.changes.annotations import accuracy
from ilpmine.simulate.changes import wrist_signal

STEP = np.random.default_rng(0).normal(size=600) + 6 * (np.arange(600) >= 300)


@pytest.fixture
def wrist(examples):
    return examples / "changes/wrist.csv"


def test_the_example_gives_its_recorded_result_and_the_planted_truth(run_cli, wrist):
    truth = wrist.with_name("truth.csv")
    printed = json.loads(run_cli("changes", wrist, "--annotations", truth, "--json").stdout)
    expected = json.loads(wrist.with_name("expected.json").read_text())
    found, planted = pd.DataFrame(printed.pop("changes")), pd.read_csv(truth)
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected.pop("changes")), rtol=1e-6)
    assert printed == expected
    assert found[["kind", "column"]].equals(planted[["kind", "column"]])
    assert (abs(found["index"] - planted["index"]) <= [0, 5, 5, 40]).all()
    pd.testing.assert_frame_equal(pd.read_csv(wrist), wrist_signal()[0])


@pytest.mark.parametrize("method", ["auto", "knn", "sst", "symbols"])
def test_every_method_finds_a_step_and_draws_it(run_cli, tmp_path, method):
    time = pd.date_range("2024-03-01", periods=600, freq="min")
    pd.DataFrame({"time": time, "[b]$x$": STEP}).to_csv(tmp_path / "step.csv", index=False)
    command = ("changes", tmp_path / "step.csv", "--method", method)
    (change,) = json.loads(run_cli(*command, "--json").stdout)["changes"]
    assert abs(change["index"] - 300) <= (0 if method == "auto" else 24)
    assert change["time"] == str(time[change["index"]])
    assert "[b]$x$" in run_cli(*command, "--plot", tmp_path / "step.svg").stdout
    assert "[b]$x$" in (tmp_path / "step.svg").read_text()


def test_scores_are_written_for_every_row(tmp_path):
    found = find_changes(STEP, "knn", window=20, scores=tmp_path / "scores.csv")
    assert found.window == 20
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scores.csv")["score"], found.score)


def test_a_saved_situation_model_is_used(run_cli, examples, tmp_path):
    from ilpmine.api.situations import generalized_changes

    folder, model = examples / "situations", tmp_path / "model"
    assert run_cli("situations", "train", folder, "--out", model).exit_code == 0
    signal = min((folder / "signals").iterdir())
    printed = run_cli(
        "changes", signal, "--method", "situations", "--model", model, "--json"
    ).stdout
    rows = [change["index"] for change in json.loads(printed)["changes"]]
    assert rows == generalized_changes(signal, model).rows.tolist() != []


def test_accuracy_matches_a_case_worked_by_hand():
    # Row 48 serves only one of the marks 45 and 50, and row 80 serves none.
    result = accuracy([48, 80], [[45, 50], []], 100)
    assert (result.precision, result.recall) == pytest.approx((2 / 3, (2 / 3 + 1) / 2))
    first = (45 * 45 / 48 + 5 * 3 / 50 + 50 * 30 / 52) / 100
    assert result.cover == pytest.approx((first + 0.48) / 2)


def test_annotations_by_time_by_row_and_by_annotator_agree():
    signal = pd.DataFrame({"time": 100 + np.arange(600) / 10, "x": STEP})
    table = pd.DataFrame({"annotator": ["a", "b"], "time": [130.01, None]})
    by_time = find_changes(signal, annotations=table)
    assert by_time.annotations == {"a": [300], "b": []}
    assert by_time.accuracy == find_changes(signal, annotations={"a": [300], "b": []}).accuracy
    assert find_changes(signal, annotations=[300]).accuracy.cover == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pelt"}, "no method"),
        ({"window": 400}, "half the signal"),
        ({"window": 0.1}, "between one row"),
        ({"columns": ["y"]}, "no numeric column"),
        ({"model": "saved"}, "only by --method situations"),
        ({"plot": "picture.bmp"}, ".png"),
        ({"scores": "scores.csv"}, "has no score"),
        ({"margin": -1}, "0 or more"),
        ({"annotations": [600]}, "0 to 599"),
        ({"annotations": pd.DataFrame({"series": ["other"], "index": [3]})}, "no row is about"),
    ],
)
def test_bad_options_name_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        find_changes(STEP, **options)


def test_the_input_is_never_overwritten(run_cli, tmp_path):
    path = tmp_path / "signal.csv"
    path.write_text("time,x\n0,1\n")
    assert run_cli("changes", path, "--method", "knn", "--scores", path).exit_code == 2
    assert path.read_text() == "time,x\n0,1\n"


@pytest.mark.parametrize("method", ["auto", "knn", "sst", "symbols"])
def test_one_row_gives_a_warning_and_no_change(run_cli, tmp_path, method):
    (tmp_path / "one.csv").write_text("time,x\n0,1\n")
    done = run_cli("changes", tmp_path / "one.csv", "--method", method, "--json")
    assert json.loads(done.stdout)["changes"] == []
    assert "one has" in done.stderr


def test_accuracy_on_real_series(data_dir):
    results = [
        find_changes(path, annotations=data_dir / "tcpd/annotations.csv")
        for path in sorted((data_dir / "tcpd/signals").glob("*.csv"))
        if not path.name.startswith("quality_control")
    ]
    scores = [result.accuracy for result in results if len(result.signal.columns) == 1]
    assert np.mean([score.f1 for score in scores]) >= 0.76
    assert np.mean([score.cover for score in scores]) >= 0.70


def test_the_manual_runs(doc_commands):
    assert "4 changes" in doc_commands("docs/changes.md")


def test_scores_replace_only_earlier_scores(tmp_path):
    scores = tmp_path / "scores.csv"
    find_changes(STEP[:400], "symbols", scores=scores)
    find_changes(STEP, "symbols", scores=scores)
    assert len(pd.read_csv(scores)) == len(STEP)
    scores.write_text("time,grip\n0,1\n")
    with pytest.raises(InputError, match="has been changed since"):
        find_changes(STEP, "symbols", scores=scores)
    assert scores.read_text() == "time,grip\n0,1\n"


def test_annotations_may_name_the_signal_as_its_file(wrist):
    marks = pd.DataFrame({"signal": ["wrist", "Wrist.csv", "ankle"], "index": [400, 900, 7]})
    assert find_changes(wrist, "symbols", annotations=marks).annotations == {"1": [400, 900]}


def test_columns_may_be_a_pandas_index():
    frame = pd.DataFrame({"a": STEP, "b": -STEP, "c": STEP[::-1]})
    assert find_changes(frame, columns=frame.columns[1:]).signal.columns == ["b", "c"]


def test_accuracy_on_real_changes_of_shape(data_dir):
    results = [
        find_changes(path, annotations=data_dir / "tssb/annotations.csv")
        for path in (data_dir / "tssb/signals").glob("*.csv")
    ]
    assert np.mean([result.accuracy.cover for result in results]) >= 0.86


def test_a_sentence_says_what_differs():
    (text,) = find_changes(pd.DataFrame({"grip": STEP})).sentences
    found = re.fullmatch(r"The column “grip” is (low|high) .* (\d+)% of .* (\d+)% after\.", text)
    level, before, after = found.groups()
    assert (int(after) - int(before)) * (1 if level == "high" else -1) >= 80


def test_changes_are_described_without_prolog(monkeypatch):
    def missing(sources):
        raise InputError("SWI-Prolog was not found.")

    monkeypatch.setattr("ilpmine.changes.sentences.load_problem", missing)
    with pytest.warns(UserWarning, match="without rules"):
        (text,) = find_changes(STEP).sentences
    assert f"mean of {STEP[:300].mean():.4g} before" in text


def test_the_page_holds_the_sentences_as_text(tmp_path):
    found = find_changes(pd.DataFrame({"<b>x": STEP}), plot=tmp_path / "step.html")
    page = (tmp_path / "step.html").read_text(encoding="utf-8")
    assert html.escape(found.sentences[0]) in page
    assert "<b>x" not in page
