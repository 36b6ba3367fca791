"""rules.json: small, free of people, and all that `apply` needs."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import ilpmine

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def newcomers():
    return ilpmine.simulate_study(participants=6, seed=12)


def applied(rules, cohort, traces=None, **options):
    return ilpmine.apply(rules, cohort.subtasks, traces=traces or cohort.traces, **options)


def test_it_holds_no_id_trace_date_or_path(quick_mine, tmp_path):
    cohort = ilpmine.simulate_study(participants=5, sessions=2, rate_hz=30)
    subtasks = cohort.subtasks.assign(participant="Who" + cohort.subtasks["participant"])
    background = """% Written on 2031-05-06 for /home/annika/study, after watching P02_S1.
    :- modeb(1, lunges(+segment)).
    lunges(S) :- point(S, _, _, V), V > 0.5. /* see
    WhoP03 */ wording(lunges(_), 'speed is 100% too high').
    """
    quick_mine(subtasks, tmp_path / "out", traces=cohort.traces, background=background, folds=2)
    text = (tmp_path / "out/rules.json").read_text(encoding="utf-8")
    for name in {*subtasks["participant"], *subtasks["session"], "annika", str(tmp_path)}:
        assert name not in text
    assert not re.search(r"\d{4}-\d\d-\d\d", text)
    assert "speed is 100% too high" in text
    assert len(text) < 100_000
    assert json.loads(text)["origin"]["participants"] == 5


def test_a_background_that_names_a_person_is_not_shared(quick_mine, newcomers, run_cli, tmp_path):
    background = ":- modeb(1, odd(+segment)).\nodd(S) :- segment(S, 'P02', _, _, _)."
    out = tmp_path / "out"
    result = quick_mine(newcomers.subtasks, out, traces=newcomers.traces, background=background)
    assert not (out / "rules.json").exists()
    with pytest.raises(ilpmine.InputError, match="name 'P02'"):
        result.rule_set()


def test_the_file_alone_gives_the_folders_scores(mined, newcomers, tmp_path, run_cli):
    alone = shutil.copy(mined / "rules.json", tmp_path / "supplement.json")
    from_file, from_folder = (
        applied(alone, newcomers, out=tmp_path / "a"),
        applied(mined, newcomers),
    )
    assert from_file.segment_table().equals(from_folder.segment_table())
    assert from_file.matches.equals(from_folder.matches)
    assert ilpmine.load_result(tmp_path / "a").rules == from_file.rules
    assert json.loads(run_cli("show", alone, "--json").stdout) == json.loads(alone.read_bytes())
    assert "Rule 1 · supported" in run_cli("show", alone).stdout


def test_its_prolog_runs_in_the_sandbox(mined, newcomers, tmp_path):
    stored = json.loads((mined / "rules.json").read_bytes())
    stored["background"]["subtasks.pl"] += f"\n:- shell('touch {tmp_path}/ran')."
    (tmp_path / "rules.json").write_text(json.dumps(stored))
    with pytest.raises(ilpmine.InputError):
        applied(tmp_path / "rules.json", newcomers)
    assert not (tmp_path / "ran").exists()


def test_a_result_of_version_1_exports_one(tmp_path, monkeypatch):
    monkeypatch.setattr("ilpmine.report.mining.figures.all_figures", lambda *_: {})
    old = STORED / "v1/result"
    ilpmine.load_result(old / "mined").export(tmp_path / "paper")
    scores = ilpmine.apply(tmp_path / "paper/rules.json", old / "study").segments["score"]
    np.testing.assert_allclose(scores, ilpmine.load_result(old / "applied").segments["score"])


def test_an_edited_rules_pl_is_mentioned_and_a_comment_is_not(mined, newcomers, tmp_path, run_cli):
    folder = shutil.copytree(mined, tmp_path / "result")
    with (folder / "rules.pl").open("a") as file:
        file.write("% my note\n")
    assert "edited" not in run_cli("show", folder).stderr
    with (folder / "rules.pl").open("a") as file:
        file.write("micro_error(S) :- at_least(S, pauses, 2).\n")
    assert "rules.pl has been edited" in run_cli("show", folder).stderr
    assert "rules.pl has been edited" in " ".join(applied(folder, newcomers).study.warnings)


def logged_every(cohort, rows):
    return {name: trace[::rows] for name, trace in cohort.traces.items()}


def test_a_slower_logger_gives_nearly_the_same_matches(mined, newcomers):
    fast, slow = applied(mined, newcomers), applied(mined, newcomers, logged_every(newcomers, 3))
    one, other = (each.segment_table()["rule_1"] == 1 for each in (fast, slow))
    assert (one & other).sum() >= 0.8 * (one | other).sum()
    assert np.corrcoef(fast.segments["score"], slow.segments["score"])[0, 1] > 0.9


def test_a_rule_that_a_slower_logger_would_change_is_not_used(mined, newcomers, tmp_path):
    stored = json.loads((mined / "rules.json").read_bytes())
    stored["model_rules"][-1]["clause"] = "micro_error(A) :- at_most(A,log_jerk,low)."
    (tmp_path / "rules.json").write_text(json.dumps(stored))
    slow = applied(tmp_path / "rules.json", newcomers, logged_every(newcomers, 3))
    assert slow.model_rules[-1].matched == 0
    assert "logged at 33.3 Hz, which changes the smoothness by log jerk" in " ".join(
        slow.study.warnings
    )
    assert applied(tmp_path / "rules.json", newcomers).model_rules[-1].matched > 0
    with pytest.raises(ilpmine.InputError, match=r"mined at 100 Hz .* logged at 5 Hz"):
        applied(mined, newcomers, logged_every(newcomers, 20))


def test_inches_that_are_not_stated_are_not_taken_for_centimetres(mined, newcomers):
    traces = {name: (t / 2.54).assign(time=t["time"]) for name, t in newcomers.traces.items()}
    with pytest.raises(ilpmine.InputError, match="units probably differ"):
        applied(mined, newcomers, traces)
