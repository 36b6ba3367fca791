"""Every command that writes one file reruns over its own, and spares anything else."""

import pytest

from ilpmine.io.store.ownership import manifest_beside


@pytest.fixture(scope="module")
def model(run_cli, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    assert run_cli("situations", "train", examples / "situations", "--out", path).exit_code == 0
    return path


def commands(examples, model):
    stored, wrist = examples.parent / "tests/stored/v1", examples / "changes/wrist.csv"
    room = examples / "attention/signals/room_01.csv"
    walk = min((examples / "situations/signals").iterdir())
    return {
        "thesis.pdf": ["changes", wrist, "--method", "symbols", "--plot"],
        "scores.csv": ["changes", wrist, "--method", "symbols", "--scores"],
        "rules.pl": ["learn", examples / "trains/trains", "--out"],
        "look.png": ["attention", "suggest", stored / "attention", room, "--plot"],
        "labels.csv": ["situations", "label", model, walk, "--out"],
        "journal.html": ["situations", "journal", walk, "--out"],
    }


@pytest.mark.parametrize(
    "name", ["thesis.pdf", "scores.csv", "rules.pl", "look.png", "labels.csv", "journal.html"]
)
def test_only_an_unedited_output_is_replaced(run_cli, examples, model, tmp_path, name):
    out = tmp_path / name
    command = [*commands(examples, model)[name], out]
    out.write_bytes(b"%PDF my thesis")
    assert (run_cli(*command).exit_code, out.read_bytes()) == (2, b"%PDF my thesis")
    out.unlink()
    assert [run_cli(*command).exit_code for _ in range(2)] == [0, 0]
    assert sorted(tmp_path.iterdir()) == [manifest_beside(out), out]
    edited = out.read_bytes() + b"\n% my note\n"
    out.write_bytes(edited)
    done = run_cli(*command)
    assert (done.exit_code, out.read_bytes()) == (2, edited)
    assert f"{out} has been changed since" in done.stderr


def test_a_journal_does_not_replace_an_evaluation(run_cli, examples, tmp_path):
    walks, page = examples / "situations", tmp_path / "report.html"
    assert run_cli("situations", "evaluate", walks, "--out", tmp_path).exit_code == 0
    before = page.read_bytes()
    done = run_cli("situations", "journal", walks, "--out", page)
    assert (done.exit_code, page.read_bytes()) == (2, before)
    assert "part of a saved situation evaluation" in done.stderr
