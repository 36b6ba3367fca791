import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import ilpmine


def test_json_has_the_promised_fields(run_cli, trains):
    result = run_cli("learn", trains, "--folds", 3, "--set", "clauselength=4", "--json")
    found = json.loads(result.stdout)
    assert found["rules"][0] == {
        "clause": "escorted(A) :- has_car(A,B), tonnes(B,C), at_least(C,80).",
        "true_positives": 14,
        "false_positives": 0,
        "new_positives": 14,
    }
    assert found["train_accuracy"] == (60 - len(found["uncovered"])) / 60
    assert found["test_accuracy"] == pytest.approx(np.mean([f["accuracy"] for f in found["folds"]]))
    assert found["settings"]["clauselength"] == 4


def test_the_report_and_the_bottom_clause(run_cli, trains):
    report = run_cli("learn", trains.parent, "--set", "minpos=13").stdout
    assert "1 rule covers 15 of 26 positive examples and 0 of 34 negative ones." in report
    assert "and 3 more" in " ".join(report.split())
    assert "No acceptable rule" in run_cli("learn", trains, "--set", "minpos=50").stdout
    assert "    at_least(J,80)." in run_cli("learn", trains, "--bottom", 1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "nosie=3"], "Did you mean 'noise'?"),
        (["--set", "noise"], "NAME=VALUE"),
        (["--set", "noise=many"], "noise is many"),
        (["--strategy", "induce_tree"], "induce_tree is not supported"),
        (["--permutations", "-1"], "Give 0 to 10,000"),
        (["--folds", "1"], "from 2 to 60"),
        (["--folds", "nowhere"], "nowhere"),
        (["--bottom", "99"], "from 1 to 26"),
        (["--time-limit", "soon"], "not a positive duration"),
    ],
)
def test_bad_options_exit_2(run_cli, trains, arguments, message):
    result = run_cli("learn", trains, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_saved_rules_load_in_plain_prolog_and_replace_only_their_like(run_cli, trains, tmp_path):
    out = tmp_path / "rules.pl"
    assert [run_cli("learn", trains, "--out", out).exit_code for _ in range(2)] == [0, 0]
    goal = "predicate_property(escorted(_), number_of_clauses(N)), print(N)"
    run = subprocess.run(["swipl", "-q", "-g", goal, "-t", "halt", out], capture_output=True)
    assert (run.stdout, run.stderr) == (b"2", b"")
    out.write_text("mine.")
    assert run_cli("learn", trains, "--out", out).exit_code == 2
    assert out.read_text() == "mine."


def test_learn_reads_what_mine_exports(examples, tmp_path):
    ilpmine.mine(examples / "kitchen", tmp_path, preset="paper", permutations=0, folds=0)
    theory = ilpmine.learn_theory(tmp_path / "aleph" / "micro_error")
    assert theory.rules[0].true_positives >= 15
    assert "diff_span" in theory.rules[0].clause.text


@pytest.fixture
def labelled(trains):
    positives, negatives = (
        trains.with_suffix(suffix).read_text().split() for suffix in (".f", ".n")
    )
    return positives + negatives, ["yes"] * len(positives) + ["no"] * len(negatives)


def test_the_estimator_works_with_scikit_learn(trains, labelled):
    learner = ilpmine.RuleLearner(trains.with_suffix(".b"), nodes=np.int64(4000))
    assert cross_val_score(learner, *labelled, cv=3).min() > 0.85
    fitted = pickle.loads(pickle.dumps(clone(learner).fit(*labelled)))
    assert fitted.theory_.rules == ilpmine.learn_theory(trains).rules
    assert fitted.score(*labelled) == 1
    names = [text[len("escorted(") : -2] for text in labelled[0]]
    assert fitted.predict(names).tolist() == labelled[1]
    assert fitted.predict(["no such train"]).tolist() == ["no"]


def test_the_estimator_takes_a_table_of_arguments():
    background = """
    :- modeh(1, older(+person, +person)). :- modeb(1, age(+person, -age)).
    :- modeb(1, (+age) > (+age)). :- determination(older/2, age/2), determination(older/2, (>)/2).
    age('Ann B', 70). age('花子', 50). age(3, 30).
    """
    pairs = pd.DataFrame({"a": ["Ann B", "花子", "花子", 3], "b": ["花子", 3, "Ann B", "花子"]})
    learner = ilpmine.RuleLearner(background).fit(pairs, [1, 1, 0, 0])
    assert learner.predict([["Ann B", 3], [3, "Ann B"]]).tolist() == [1, 0]
    with pytest.raises(ilpmine.InputError, match="needs 2 values"):
        learner.predict([["Ann B", None]])
    with pytest.raises(ilpmine.InputError, match="two classes"):
        learner.fit(pairs, [1, 1, 1, 1])


def test_the_manual_runs(doc_commands):
    assert "2 rules cover 26 of 26 positive examples" in doc_commands("docs/learn.md")


def test_shuffled_labels_rarely_match_a_planted_theory(run_cli, trains):
    arguments = "learn", trains, "--folds", 2, "--permutations", 19, "--set", "nodes=200"
    found = json.loads(run_cli(*arguments, "--json").stdout)
    assert (found["p_value"], found["shuffles"]["as_accurate"]) == (0.05, 0)
    assert 0.4 < found["shuffles"]["mean_accuracy"] < 0.6
    assert "in 0 of 19 tries (p = 0.050)" in " ".join(run_cli(*arguments).stdout.split())


def test_labels_that_mean_nothing_get_spread_out_p_values(write_problem):
    rng, p_values = np.random.default_rng(0), []
    modes = ":- modeh(1, p(+n)). :- modeb(*, has(+n, #k)). :- determination(p/1, has/2)."
    for _ in range(12):
        facts = " ".join(f"has({n}, {k})." for n, k in np.argwhere(rng.random((24, 6)) < 0.4))
        examples = [f"p({n})" for n in range(24)]
        stem = write_problem(f"{modes} {facts}", examples[:12], examples[12:])
        p_values.append(ilpmine.learn_theory(stem, folds=2, permutations=9).p_value)
    assert 0.35 < np.mean(p_values) < 0.85
