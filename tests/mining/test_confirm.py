"""`confirm` against planted truth."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ilpmine
from ilpmine.core.errors import InputError

STORED = Path(__file__).parents[1] / "stored"


def confirmed(rules, cohort, out=None, **options):
    return ilpmine.confirm(rules, cohort.subtasks, out, traces=cohort.traces, **options)


@pytest.fixture(scope="module")
def newcomers():
    return ilpmine.simulate_study(participants=8, seed=21)


@pytest.fixture(scope="module")
def unrelated():
    return ilpmine.simulate_study(participants=90, seed=22, labels="none", rate_hz=30)


def test_the_supported_rule_replicates_from_the_file_alone(mined, newcomers, tmp_path, run_cli):
    alone = shutil.copy(mined / "rules.json", tmp_path / "rules.json")
    result = confirmed(alone, newcomers, tmp_path / "out")
    assert result.to_json()["rules"] == confirmed(mined, newcomers).to_json()["rules"]
    stored = json.loads((tmp_path / "out/result.json").read_bytes())
    (rule,) = stored["rules"]
    assert (rule["verdict"], rule["discovery"]["verdict"]) == ("replicated", "supported")
    scored = ilpmine.apply(mined, newcomers.subtasks, traces=newcomers.traces)
    assert rule["true_positives"] == scored.rules[0].true_positives
    assert len(pd.read_csv(tmp_path / "out/matches.csv")) == (scored.matches["rule"] == 1).sum()

    (row,) = pd.read_csv(tmp_path / "out/rules.csv").itertuples()
    assert row.log_odds_ratio == pytest.approx(np.log(rule["effect"]["odds_ratio"]["value"]))
    assert 0.3 < row.standard_error < 2
    assert row.discovery_true_positives == rule["discovery"]["true_positives"]
    assert json.loads(run_cli("show", tmp_path / "out", "--json").stdout) == stored
    assert "Rule 1 · replicated" in run_cli("show", tmp_path / "out").stdout


def test_not_replicating_takes_evidence(mined, unrelated):
    (rule,) = confirmed(mined, unrelated).rules
    assert rule.verdict == "not_replicated"
    assert rule.effect.odds_ratio.low < 1 < rule.effect.odds_ratio.high < 2
    few = unrelated.subtasks.query("participant <= 'P06'")
    traces = {name: unrelated.traces[name] for name in few["session"].unique()}
    assert ilpmine.confirm(mined, few, traces=traces).rules[0].verdict == "inconclusive"


def test_context_cannot_replicate_a_rule_about_movement(unrelated, tmp_path):
    table = unrelated.subtasks
    switch = table["task"].ne(table["task"].shift()) & table["session"].duplicated()
    labels = np.random.default_rng(0).random(len(table)) < np.where(switch, 0.7, 0.1)
    (tmp_path / "rules.pl").write_text(
        "micro_error(S) :- after_task_switch(S), at_least(S, path_length, 0.1).\n"
        "micro_error(S) :- new(S).\nnew(S) :- after_task_switch(S).\n"
    )
    subtasks = table.assign(micro_error=labels.astype(int))
    with_movement, alone = ilpmine.confirm(
        tmp_path / "rules.pl", subtasks, traces=unrelated.traces
    ).rules
    assert with_movement.true_positives > 2 * with_movement.false_positives
    assert with_movement.verdict != "replicated"
    assert (alone.verdict, alone.p_adjusted) == ("inconclusive", None)


def test_mined_recordings_are_refused_under_any_name(mined, frames, newcomers):
    subtasks, traces = frames
    old = traces["P05"][150:]
    again = (old * 1000).round().assign(time=old["time"] + 500)
    rows = subtasks.query("session == 'P05' and start > 2")
    rows = rows.assign(
        participant="Q", session="Q", start=rows["start"] + 500, end=rows["end"] + 500
    )
    in_mm = {name: (t * 1000).assign(time=t["time"]) for name, t in newcomers.traces.items()}
    with pytest.raises(ilpmine.InputError, match=r"1 recording .* 'Q' is the mined session 'P05'"):
        ilpmine.confirm(
            mined,
            pd.concat([newcomers.subtasks, rows]),
            traces=in_mm | {"Q": again},
            settings={"length_unit": "mm"},
        )


def test_the_mined_study_is_refused_from_the_file_alone(mined, examples):
    with pytest.raises(ilpmine.InputError, match="every count is the same"):
        ilpmine.confirm(mined / "rules.json", examples / "kitchen")


def test_an_edited_rules_pl_is_tested_only_when_it_is_named(mined, newcomers, tmp_path):
    folder = shutil.copytree(mined, tmp_path / "result")
    as_mined = confirmed(folder, newcomers).rules[0]
    with (folder / "rules.pl").open("a") as file:
        file.write("micro_error(S) :- at_least(S, pauses, 2).\n")
    with pytest.raises(ilpmine.InputError, match=r"rules\.pl has been edited"):
        confirmed(folder, newcomers)
    first, *_, added = confirmed(folder / "rules.pl", newcomers).rules
    assert (first.sentence, first.true_positives) == (as_mined.sentence, as_mined.true_positives)
    assert added.sentence == "The number of pauses is at least 2."


def test_a_result_with_no_supported_rule_asks_which_to_test(newcomers):
    with pytest.raises(ilpmine.InputError, match="--rule 1"):
        confirmed(STORED / "v1/result/mined", newcomers)


# The paper's rules as a starting speed, steps of (change, seconds), and the subtask that has them.
PAPER = [
    (20, [(3.2, 0.8), (-2, 0.8), (3.2, 0.8)], None),
    (20, [(-2, 2), (2, 0.8), (3.2, 2)], None),
    (34, [(-2, 0.8), (2, 0.8)], "after toast2"),
    (20, [(3.2, 0.8), (-2, 2)], "before toast3"),
    (6, [(3.2, 0.8), (-2, 0.8)], "coffee2"),
]
ORDER = ["toast2", "after toast2", "coffee2", "before toast3", "toast3"] * 3


def zigzags(planted):
    """People whose speed zigzags at random about three levels. Errors hold the planted rules."""
    rng, rows, traces = np.random.default_rng(1), [], {}
    for person in "ABCDEFGHIJKLMNOP":
        corners = [(0.0, 20.0)]
        for subtask in ORDER:
            fits = [PAPER[k] for k in planted if PAPER[k][2] in (None, subtask)]
            is_error = bool(fits) and rng.random() < 0.4
            level, steps, _ = fits[-1] if is_error else (0, [], None)
            sign, start = np.sign(steps[-1][0]) if steps else 1, corners[-1][0] + 1
            sizes = rng.uniform(0.5, 3.5, (12 - len(steps), 2))
            filler = [(sign * (-1) ** k * by, span) for k, (by, span) in enumerate(sizes, 1)]
            corners.append((start, level or rng.choice([6, 20, 34])))
            for change, seconds in steps + filler:
                corners.append((corners[-1][0] + seconds, corners[-1][1] + change))
            rows.append((person, person, subtask, start, corners[-1][0], int(is_error)))
        clock = np.arange(0, corners[-1][0] + 1, 0.025)
        x = np.cumsum(10 + np.interp(clock, *zip(*corners, strict=True))) * 0.025
        traces[person] = pd.DataFrame({"time": clock, "x": x, "y": 0.0})
    columns = ["participant", "session", "subtask", "start", "end", "micro_error"]
    return pd.DataFrame(rows, columns=columns), traces


@pytest.mark.parametrize("planted", [[0, 2, 4], [1, 3]])
def test_the_papers_rules_replicate_where_they_are_planted(planted):
    subtasks, traces = zigzags(planted)
    settings = {"signal": {"tolerance": 0.12, "smoothing": 0}}
    rules = ilpmine.confirm("paper", subtasks, traces=traces, settings=settings).rules
    assert [k for k, rule in enumerate(rules) if rule.verdict == "replicated"] == planted


def test_the_manual_runs(doc_commands):
    printed = doc_commands("docs/confirming.md")
    assert "The rule replicated" in printed
    assert "The number of pauses is at least 2" in doc_commands("docs/stating-rules.md")


def test_a_rule_about_objects_travels_and_can_be_stated(quick_mine, tmp_path):
    for name, seed in (("first", 1), ("second", 2)):
        options = {"participants": 8, "seed": seed, "rate_hz": 30, "object_share": 1}
        ilpmine.simulate_study(tmp_path / name, **options)
    pilot = quick_mine(tmp_path / "first", tmp_path / "pilot", permutations=99)
    assert "action(" in pilot.rules[0].clause
    assert "P0" not in (tmp_path / "pilot/rules.json").read_text(encoding="utf-8")
    (tmp_path / "mine.pl").write_text(pilot.rules[0].clause)
    for rules in ("pilot/rules.json", "mine.pl"):
        rule = ilpmine.confirm(tmp_path / rules, tmp_path / "second").rules[0]
        assert rule.verdict == "replicated"
        assert rule.sentence.startswith(pilot.rules[0].sentence[:-1])
    assert ilpmine.plan(pilot, [13], simulations=20).sizes[0].find.value > 0.8


def test_a_missing_rule_is_answered_with_the_ids_that_there_are(mined, newcomers):
    with pytest.raises(InputError, match=r"no rule 1\. Choose among 2\."):
        confirmed(mined, newcomers, rule_ids=[2]).view(1)
