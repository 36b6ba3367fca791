"""Recursive targets. A separate, plain SWI-Prolog recounts what is printed."""

import itertools
import math
import subprocess

import numpy as np
import pytest

import ilpmine
from ilpmine.api.learning import learn_theory
from ilpmine.core.errors import InputError

REACH = """
:- modeh(*, reach(+node, {0}node)). :- modeb(*, reach(+node, {0}node)).
:- modeb(*, edge(+node, -node)).
:- determination(reach/2, edge/2), determination(reach/2, reach/2).
"""
LISTS = """
:- mode(1, member(+item, +list)). :- modeb(1, (+list) = [-item|-list]).
:- determination(member/2, member/2), determination(member/2, '='/2).
"""
COUNTING = """
:- mode(1, even(+n)). :- modeb(1, up(+n, -n)). :- modeb(1, down(+n, -n)). :- set(i, 3).
:- determination(even/1, even/1), determination(even/1, up/2), determination(even/1, down/2).
up(N, M) :- M is N + 1.
down(N, M) :- N > 0, M is N - 1.
"""


def texts(theory):
    return [rule.clause.text for rule in theory.rules]


def plain_proofs(tmp_path, background, theory, examples):
    """What plain Prolog proves from the background and the saved rules."""
    (tmp_path / "background.pl").write_text(background)
    (tmp_path / "rules.pl").write_text(theory.to_prolog())
    goal = "read(Es), forall(nth0(_, Es, E), (E -> write(1) ; write(0)))"
    command = ["swipl", "-q", "-g", f"prompt(_, ''), {goal}", "-t", "halt"]
    listed = f"[{','.join(examples)}].\n"
    files = ["background.pl", "rules.pl"]
    run = subprocess.run(
        [*command, *files], cwd=tmp_path, input=listed, capture_output=True, text=True, timeout=60
    )
    assert run.stderr == ""
    return [flag == "1" for flag in run.stdout.strip()]


def graph(edges, n_nodes):
    """The facts, and every pair of different nodes with whether one reaches the other."""
    step = np.zeros((n_nodes, n_nodes), dtype=int)
    step[tuple(np.transpose(edges))] = 1
    closure = step
    for _ in range(n_nodes):
        closure = np.minimum(closure + closure @ step, 1)
    pairs = itertools.permutations(range(n_nodes), 2)
    facts = "".join(f"edge({a}, {b}).\n" for a, b in edges)
    return facts, {f"reach({a},{b})": bool(closure[a, b]) for a, b in pairs}


def split(truth):
    return [x for x in truth if truth[x]], [x for x in truth if not truth[x]]


RNG = np.random.default_rng(0)
GRAPHS = {
    "hierarchy": [(int(RNG.integers(max(k - 4, 0), k)), k) for k in range(1, 20)],
    "cycles": [(0, 1), (1, 2), (2, 0), (3, 3), *RNG.integers(20, size=(20, 2)).tolist()],
}


@pytest.mark.parametrize("second", "+-")
@pytest.mark.parametrize("shape", GRAPHS)
def test_reachability_holds_on_unseen_pairs(write_problem, tmp_path, shape, second):
    facts, truth = graph(GRAPHS[shape], 20)
    seen = dict(list(truth.items())[::3])
    unseen = {example: holds for example, holds in truth.items() if example not in seen}
    write_problem("", *split(unseen), name="held")
    stem = write_problem(REACH.format(second) + facts, *split(seen))
    theory = learn_theory(stem, settings={"test_pos": "held.f", "test_neg": "held.n"})
    assert texts(theory) == ["reach(A,B) :- edge(A,B).", "reach(A,B) :- edge(A,C), reach(C,B)."]
    assert (theory.tabled, theory.test_accuracy) == ("reach/2", 1)
    assert plain_proofs(tmp_path, facts, theory, unseen) == list(unseen.values())


def test_membership_is_learned_though_no_example_is_anothers_tail(write_problem, tmp_path):
    rng = np.random.default_rng(1)
    drawn = [(rng.integers(9), rng.integers(9, size=4 + k // 60 * 20).tolist()) for k in range(90)]
    truth = {f"member({item},{items})": item in items for item, items in drawn}
    theory = learn_theory(write_problem(LISTS, *split(dict(list(truth.items())[:60]))), folds=3)
    assert texts(theory) == ["member(A,B) :- B = [A|_].", "member(A,B) :- B = [_|D], member(A,D)."]
    assert plain_proofs(tmp_path, "", theory, truth) == list(truth.values())


def test_a_single_example_can_be_the_base_case_and_no_rule_counts_up_for_ever(write_problem):
    stem = write_problem(COUNTING, *split({f"even({n})": n % 2 == 0 for n in range(13)}))
    assert texts(learn_theory(stem)) == ["even(0).", "even(A) :- down(A,B), down(B,C), even(C)."]
    stem.with_suffix(".b").write_text(COUNTING.replace(", determination(even/1, down/2)", ""))
    with pytest.warns(UserWarning, match="down/2"):
        assert learn_theory(stem).rules == []


def test_a_base_case_in_the_background_is_saved_with_the_rules(write_problem, tmp_path):
    truth = {f"even({n})": n % 2 == 0 for n in range(1, 13)}
    theory = learn_theory(write_problem(COUNTING + "even(0).", *split(truth)))
    assert ([str(clause) for clause in theory.given], len(theory.rules)) == (["even(0)."], 1)
    assert plain_proofs(tmp_path, "down(N, M) :- N > 0, M is N - 1.", theory, truth) == [
        *truth.values()
    ]


@pytest.mark.parametrize("also_in_background", [False, True])
def test_examples_that_only_support_each_other_prove_nothing(write_problem, also_in_background):
    pairs = [(k, k + 10) for k in range(8)]
    positives = [f"pal({a},{b})" for pair in pairs for a, b in (pair, pair[::-1])]
    background = ":- mode(1, pal(+n, +n)). :- determination(pal/2, pal/2).\n"
    background += "".join(f"{example}.\n" for example in positives) * also_in_background
    theory = learn_theory(write_problem(background, positives, ["pal(1,2)"]))
    assert (theory.rules, theory.train.true_positives) == ([], 0)


def test_the_background_may_call_the_target(write_problem, tmp_path):
    facts = "ill(0). ill(1). met(2, 0). met(3, 2). met(2, 3). met(4, 3). met(8, 9). met(9, 8).\n"
    facts += "exposed(X) :- met(X, Y), infected(Y).\n"
    modes = """
    :- modeh(1, infected(+n)). :- modeb(1, ill(+n)). :- modeb(1, exposed(+n)).
    :- determination(infected/1, ill/1), determination(infected/1, exposed/1).
    """
    truth = {f"infected({n})": n < 5 for n in range(10)}
    theory = learn_theory(write_problem(modes + facts, *split(truth)))
    assert [rule.true_positives for rule in theory.rules] == [2, 3]
    assert plain_proofs(tmp_path, facts, theory, truth) == list(truth.values())
    with pytest.raises(InputError, match="calls the target under negation"):
        learn_theory(write_problem(modes + facts.replace(", inf", ", \\+ inf"), *split(truth)))


def test_the_estimator_predicts_with_a_recursive_theory():
    facts, truth = graph(GRAPHS["cycles"], 20)
    examples, labels = list(truth), list(truth.values())
    learner = ilpmine.RuleLearner(REACH.format("+") + facts).fit(examples[::3], labels[::3])
    assert learner.predict(examples).tolist() == labels


def test_a_recursive_target_needs_no_negatives_to_run(write_problem):
    stem = write_problem(LISTS, ["member(1,[1])", "member(2,[2,3])"], [])
    with pytest.warns(UserWarning, match="no negative examples"):
        assert learn_theory(stem).uncovered == []


def test_a_base_case_that_fits_by_chance_gives_way_to_the_true_one(write_problem):
    # 1! = 1 and 2! = 2 invite a rule for f(A,A), which leaves 0! out.
    background = """
    :- mode(1, f(+n, -n)). :- modeb(1, times(+n, +n, -n)). :- modeb(1, down(+n, -n)). :- set(i, 3).
    :- determination(f/2, f/2), determination(f/2, times/3), determination(f/2, down/2).
    down(N, M) :- N > 0, M is N - 1.
    times(A, B, C) :- C is A * B.
    """
    truth = {f"f({n},{k})": k == math.factorial(n) for n in range(6) for k in (*range(8), 24, 120)}
    assert texts(learn_theory(write_problem(background, *split(truth)))) == [
        "f(0,1).",
        "f(A,B) :- down(A,C), f(C,D), times(A,D,B).",
    ]
