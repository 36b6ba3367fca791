import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ilpmine.api import attention
from ilpmine.attention.evaluation import paper_folds
from ilpmine.attention.scorer import fit_scorer
from ilpmine.attention.table import LabelledWindows
from ilpmine.core.errors import InputError
from ilpmine.io.signals.marks import read_marked
from ilpmine.report.attention.pages import evaluation_figure, evaluation_page
from ilpmine.report.kit.style import save_figure
from ilpmine.simulate.attention import simulate_marks

STORED = Path(__file__).parents[1] / "stored" / "v1" / "attention"


@pytest.fixture(scope="module")
def evaluation(example):
    return attention.evaluate(example, "1h", folds=3, per_viewer=True)


def test_the_example_is_what_the_simulator_writes(example, tmp_path):
    simulate_marks().write(tmp_path)
    for written in tmp_path.rglob("*.csv"):
        assert written.read_text() == (example / written.relative_to(tmp_path)).read_text()


def test_the_example_gives_its_expected_results(example, evaluation):
    expected = json.loads((example / "expected.json").read_text())
    found = {method.name: method.unseen_series.auc.value for method in evaluation.methods}
    transfer = {
        f"{t.trained_on} to {t.tested_on}": t.measures.auc.value for t in evaluation.transfer
    }
    assert found == pytest.approx(expected["auc"], abs=0.02)
    assert transfer == pytest.approx(expected["transfer_auc"], abs=0.03)
    habits = attention.explain(example, "1h")
    for name, clauses in expected["rules"].items():
        assert {habit.clause for habit in habits[name]} == set(clauses)


def test_planted_differences_between_views_show(evaluation):
    precision = {
        (t.trained_on, t.tested_on): t.measures.average_precision for t in evaluation.transfer
    }
    assert precision["bar", "bar"] > precision["box", "bar"] + 0.1
    assert precision["box", "box"] > precision["bar", "box"] + 0.1


def test_a_choosy_viewer_is_best_served_by_their_own_model(tmp_path):
    simulate_marks(days=6).write(tmp_path)  # The example has too few marks to show it.
    viewers = attention.evaluate(tmp_path, "1h", folds=3, per_viewer=True).per_viewer
    choosy = next(each for each in viewers if each.viewer == "sim_b")
    assert choosy.own.average_precision > choosy.pooled.average_precision


def test_an_evaluation_is_drawn_as_a_page_and_a_figure(evaluation, tmp_path, page):
    (tmp_path / "roc.html").write_text(evaluation_page(evaluation), encoding="utf-8")
    save_figure(evaluation_figure(evaluation), tmp_path / "roc.svg")
    page.goto((tmp_path / "roc.html").as_uri())
    assert "Majority class" in page.inner_text("main")
    assert page.locator(".chart :is(svg, canvas)").count() >= 2
    assert "Feature importance" in (tmp_path / "roc.svg").read_text()


def test_the_papers_split_keeps_a_series_other_viewers_in_training(example):
    table = LabelledWindows.cut(read_marked(example), "1h")
    for n_folds in (2, 10, 24):
        folds = paper_folds(table, n_folds, seed=0)
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(
            range(len(table.labels))
        )
        for train, test in folds:
            trained, tested = (
                set(zip(table.series[r], table.viewers[r], strict=True)) for r in (train, test)
            )
            assert not trained & tested
            assert {series for series, _ in tested} <= {series for series, _ in trained}
    assert len(tested) == 1


def test_suggestions_find_planted_events_in_new_rooms(model_folder):
    model, rooms = attention.load_model(model_folder), simulate_marks(rooms=5, seed=99)
    lamps_found, on_events = [], []
    for name, signal in rooms.signals.items():
        found = attention.suggest(model, signal)
        events = rooms.truth[rooms.truth.signal == name]
        regions = pd.to_datetime([t for r in found.regions for t in (r.start, r.end)], unit="s")
        overlaps = (regions[::2].values[:, None] < events.end.values) & (
            regions[1::2].values[:, None] > events.start.values
        )
        on_events += overlaps.any(axis=1).tolist()
        lamps_found += overlaps.any(axis=0)[events.event == "lamp"].tolist()
    assert all(lamps_found)
    assert np.mean(on_events) >= 0.9


def test_random_marks_give_neither_trust_nor_sentences():
    rooms = simulate_marks(at_random=True, seed=1)
    card = attention.train(rooms.signals, pd.Timedelta("1h"), marks=rooms.marks).card
    assert "may be chance" in card.basis()
    assert card.habits == []


def test_thinning_rare_marks_leaves_scores_calibrated():
    starts = np.arange(0, 20_000, 200)
    marks = pd.DataFrame({"signal": "long", "start": starts, "end": starts + 1})
    table = LabelledWindows.cut(read_marked({"long": np.zeros(20_000)}, marks), 1)
    blank = np.zeros((20_000, 1), dtype=np.float32)
    scorer = fit_scorer(table, blank, np.arange(20_000), "context", seed=0)
    assert len(scorer.forest.labels) < 2_000
    assert scorer.score(blank, [20_000]).mean() == pytest.approx(1 / 200, rel=0.15)


def test_suggest_gives_every_window_and_draws_them(run_cli, model_folder, example, tmp_path, page):
    signal = pd.read_csv(example / "signals" / "room_01.csv").drop(range(24, 48))
    signal.to_csv(tmp_path / "<b>room.csv", index=False)
    command = ("attention", "suggest", model_folder, tmp_path / "<b>room.csv")
    found = json.loads(run_cli(*command, "--json", "--plot", tmp_path / "look.html").stdout)
    assert len(found["windows"]) == 48
    in_gap = {"start": "2024-04-01 02:00:00", "end": "2024-04-01 03:00:00", "score": 0}
    assert found["windows"][2] == in_gap
    page.goto((tmp_path / "look.html").as_uri())
    assert page.inner_text("h1") == "Where to look in <b>room"
    assert page.locator(".region .chart:has(svg)").count() == len(found["regions"]) > 0
    printed = run_cli(*command, "--plot", tmp_path / "look.svg").stdout
    assert found["regions"][0]["start"] in printed
    assert "rises sharply" in printed
    assert "1: score" in (tmp_path / "look.svg").read_text()


def test_another_sensor_and_a_flat_signal_are_named(model_folder, example):
    signal = pd.read_csv(example / "signals" / "room_01.csv")
    with pytest.warns(UserWarning, match="Only its shape is used"):
        assert attention.suggest(
            model_folder, signal.rename(columns={"illuminance": "co2"})
        ).regions
    with pytest.warns(UserWarning, match="never changes"):
        assert not attention.suggest(model_folder, signal.assign(illuminance=300)).regions


def test_a_stored_model_opens_whole(example):
    model = attention.load_model(STORED)
    stored = json.loads((STORED / "model.json").read_text())
    assert json.loads(json.dumps(model.to_json())) == stored | {"format_version": 3, "cue_set": 3}
    best = attention.suggest(model, example / "signals" / "room_12.csv").windows.nlargest(
        1, "score"
    )
    events = pd.read_csv(example / "truth.csv", parse_dates=["start", "end"]).query(
        "signal == 'room_12'"
    )
    assert ((events.start < best.end.item()) & (events.end > best.start.item())).any()


def test_a_model_of_the_first_cues_ranks_windows_as_its_release_did(example, tmp_path):
    # The five best windows of each signal, as the release that stored the model scored them.
    released = {"05": {16, 17, 36, 39, 40}, "07": {4, 5, 39, 40, 43}, "11": {7, 8, 12, 43, 44}}
    attention.load_model(STORED).save(tmp_path / "again")
    for room, best in released.items():
        signal = example / f"signals/room_{room}.csv"
        scores = attention.suggest(STORED, signal).scores
        assert best <= set(np.argsort(-scores)[:7])
        assert attention.suggest(tmp_path / "again", signal).scores.tolist() == scores.tolist()


@pytest.mark.parametrize("version", [2, 3])
def test_models_of_later_versions_open(example, version):
    stored = STORED.parents[1] / f"v{version}/attention"
    card = json.loads((stored / "model.json").read_text()) | {"format_version": 3, "cue_set": 3}
    assert attention.load_model(stored).to_json() == card
    assert attention.suggest(stored, example / "signals/room_05.csv").scores.argmax() in (39, 40)


def test_a_table_of_version_2_keeps_every_column_under_its_name():
    old, new = (
        attention.load_model(STORED.parents[1] / f"v{version}/attention").scorer.forest.features
        for version in (2, 3)
    )
    # Both were trained on the same windows. Only 3 cues, a family and 8 leads have been added.
    known = old.any(axis=0)
    assert (~known).sum() == 3 * 3 + 14 + 8
    assert old[:, known] == pytest.approx(new[:, known], abs=1e-4)


def test_a_damaged_model_is_named(run_cli, example, tmp_path):
    shutil.copytree(STORED, tmp_path / "model")
    (tmp_path / "model" / "model.json").write_text(
        '{"format_version": 1, "kind": "attention model"}'
    )
    done = run_cli("attention", "suggest", tmp_path / "model", example / "signals" / "room_01.csv")
    assert (done.exit_code, "damaged" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "there are no marks"),
        (
            ["room_1,2024-04-01 01:00,2024-04-01 03:00"],
            "row 2, column signal: there is no signal 'room_1'",
        ),
        (["room_01,10,20"], "row 2: its times are numbers"),
        (["room_01,2023-04-01 01:00,2023-04-01 03:00"], "wholly outside"),
        (["room_01,,"], "no frame"),
        (["room_01,2024-04-01 01:00,2024-04-01 01:10"], "Use a shorter window"),
        (["room_01,2024-04-01 01:00,2024-04-01 03:00"], "at least two signals"),
    ],
)
def test_marks_that_cannot_be_used_are_explained(unmarked, rows, message):
    (unmarked / "marks.csv").write_text("\n".join(["signal,start,end", *rows, ""]))
    with pytest.raises(InputError, match=message):
        attention.evaluate(unmarked, "1h")


@pytest.mark.parametrize(("name", "window", "least"), [("tcpd", 10, 0.78), ("nab", "4h", 0.82)])
@pytest.mark.filterwarnings("ignore:.*time goes back")
def test_real_marks_are_predicted_on_unseen_series(data_dir, name, window, least):
    assert attention.train(data_dir / name, window, rules=False).card.held_out.auc.value >= least


def test_the_manual_runs(doc_commands):
    assert "Whole series left out" in doc_commands("docs/attention.md")
