import itertools
import math
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ilpmine.api.learning import bottom_clause, learn_theory
from ilpmine.core.errors import InputError
from ilpmine.logic.clauses import Clause

HAS = """
:- modeh(1, p(+thing)). :- modeb(*, has(+thing, #feature)). :- determination(p/1, has/2).
"""
LINKS = """
:- modeh(1, p(+n)). :- modeb(2, link(+n, -n)). :- modeb(1, goal(+n)).
:- determination(p/1, link/2), determination(p/1, goal/1).
"""


def examples_of(numbers):
    return [f"p({number})" for number in numbers]


def texts(theory):
    return [rule.clause.text for rule in theory.rules]


def features(theory):
    return ["".join(sorted(lit.args[1] for lit in rule.clause.body)) for rule in theory.rules]


@pytest.fixture
def table_problem(write_problem):
    """A problem from strings of one-letter features, one string an example."""

    def write(positives, negatives, extra=""):
        rows = list(enumerate([*positives, *negatives]))
        facts = "".join(f"has({number}, {letter}).\n" for number, row in rows for letter in row)
        examples = examples_of(range(len(rows)))
        split = len(positives)
        return write_problem(HAS + facts + extra, examples[:split], examples[split:])

    return write


def test_the_planted_rules_of_the_trains_are_found(trains):
    theory = learn_theory(trains, folds=5)
    bodies = [sorted(literal.name for literal in rule.clause.body) for rule in theory.rules]
    assert bodies == [
        ["ahead_of", "cargo", "has_car", "open_top"],
        ["at_least", "has_car", "tonnes"],
    ]
    assert (theory.train_accuracy, theory.test_accuracy, theory.uncovered) == (1, 1, [])
    assert [fold.total for fold in theory.folds] == [12] * 5


SCORES = {
    "coverage": lambda p, n, length: p - n,
    "compression": lambda p, n, length: p - n - length + 1,
    "accuracy": lambda p, n, length: p / (p + n),
    "laplace": lambda p, n, length: (p + 1) / (p + n + 2),
    "auto_m": lambda p, n, length: (p + math.sqrt(p + n) * 0.4) / (p + n + math.sqrt(p + n)),
    "mestimate": lambda p, n, length: (p + 5 * 0.4) / (p + n + 5),
    "wracc": lambda p, n, length: (p + n) / 50 * (p / (p + n) - 0.4),
}


@pytest.mark.parametrize("evalfn", SCORES)
@pytest.mark.parametrize("seed", range(3))
def test_the_first_rule_is_the_best_of_a_full_enumeration(table_problem, evalfn, seed):
    rng = np.random.default_rng(seed)
    rows = [{x for x in "abcdefg" if rng.random() < (0.7 if k < 20 else 0.35)} for k in range(50)]
    noise, minacc, minpos = [(0, 0, 1), (3, 0.8, 3), (30, 0, 2)][seed]
    merits = []
    for size in range(4):
        for body in itertools.combinations("abcdefg", size):
            p, n = (sum(set(body) <= row for row in part) for part in (rows[:20], rows[20:]))
            if p >= minpos and n <= noise and p / (p + n) >= minacc:
                merits.append(SCORES[evalfn](p, n, size + 1))
    settings = {"evalfn": evalfn, "noise": noise, "minacc": minacc, "minpos": minpos, "m": 5}
    stem = table_problem(map_sorted(rows[:20]), map_sorted(rows[20:]))
    rules = learn_theory(stem, settings=settings | {"samplesize": 20}).rules
    first = rules[0].true_positives, rules[0].false_positives, len(rules[0].clause.body) + 1
    assert SCORES[evalfn](*first) == pytest.approx(max(merits), abs=1e-12)
    assert all(rule.false_positives <= noise and rule.new_positives >= minpos for rule in rules)


def map_sorted(rows):
    return [sorted(row) for row in rows]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["ab", "c"]),
        ({"minpos": 3}, ["ab"]),
        ({"minposfrac": 0.7}, []),
        ({"minscore": 3}, ["ab"]),
        ({"clauselength": 2}, ["c"]),
        ({"nodes": 2}, ["c"]),
        ({"noise": 1}, ["ab", "c"]),
        ({"noise": 1, "clauselength": 2, "minpos": 3}, ["a"]),
        ({"noise": 1, "clauselength": 2, "minpos": 3, "minacc": 0.9}, []),
    ],
)
def test_each_limit_holds(table_problem, settings, expected):
    stem = table_problem(["ab"] * 4 + ["c"] * 2, ["a", "b", "b"])
    assert features(learn_theory(stem, settings=settings)) == expected


def test_a_lone_example_is_uncovered_and_counts_as_an_error(table_problem):
    theory = learn_theory(table_problem(["a", "a", "z"], ["b"]))
    assert (features(theory), theory.uncovered, theory.train_accuracy) == (["a"], ["p(2)"], 0.75)


def test_the_three_strategies(table_problem):
    # After a, induce prefers c for what is left; b covers more of all the positives.
    stem = table_problem(["ab", "ab", "ab", "a", "a", "a", "bc", "c"], ["z"])
    found = {
        name: features(learn_theory(stem, settings={"strategy": name}))
        for name in ("induce", "induce_cover", "induce_max")
    }
    assert found == {
        "induce": ["a", "c"],
        "induce_cover": ["a", "b", "c"],
        "induce_max": ["a", "b", "c"],
    }


def test_induce_max_ignores_the_order_of_examples(trains, tmp_path):
    shutil.copytree(trains.parent, tmp_path / "copy")
    lines = trains.with_suffix(".f").read_text().splitlines()
    (tmp_path / "copy" / "trains.f").write_text("\n".join(reversed(lines)))
    first, second = (
        texts(learn_theory(stem, settings={"strategy": "induce_max"}))
        for stem in (trains, tmp_path / "copy")
    )
    assert first == second


def test_prune_bars_refinements_but_a_constraint_does_not(table_problem):
    rows = ["ab", "ab", "ab", "ab"], ["b"]
    constraint = "false :- hypothesis(_, Body, _), Body = has(_, a)."
    prune = "prune((_ :- has(_, _)))."
    assert features(learn_theory(table_problem(*rows))) == ["a"]
    assert features(learn_theory(table_problem(*rows, constraint))) == ["ab"]
    assert features(learn_theory(table_problem(*rows, prune))) == []


def test_recall_and_layers_bound_the_bottom_clause(write_problem):
    facts = "link(1, 2). link(1, 3). link(1, 4). link(2, 1). link(3, 5). goal(5)."
    stem = write_problem(LINKS + facts, ["p(1)"], ["p(9)"])
    expected = "p(A) :- link(A,B), link(A,C)"
    for layers, more in enumerate(["", ", link(B,A), link(C,D)", ", goal(D)"], 1):
        expected += more
        assert bottom_clause(stem, 1, settings={"i": layers}) == Clause.parse(expected + ".")


def test_recall_does_not_bound_coverage(write_problem):
    facts = "link(1, 9). link(2, 6). link(2, 7). link(2, 8). link(2, 9). link(3, 6). goal(9)."
    theory = learn_theory(write_problem(LINKS + facts, examples_of([1, 2]), ["p(3)"]))
    assert texts(theory) == ["p(A) :- link(A,B), goal(B)."]
    assert theory.rules[0].true_positives == 2


def test_equal_values_of_different_types_are_different_variables(write_problem):
    background = ":- modeh(1, p(+n)). :- modeb(1, q(+n, -n, -m)). :- determination(p/1, q/3)."
    stem = write_problem(background + " q(1, 1, 1).", ["p(1)"], ["p(2)"])
    assert bottom_clause(stem, 1).text == "p(A) :- q(A,A,_)."


def test_the_body_must_bind_the_heads_outputs(write_problem):
    background = """
    :- modeh(1, grand(+n, -n)). :- modeb(*, next(+n, -n)). :- determination(grand/2, next/2).
    next(X, Y) :- X < 6, Y is X + 1.
    """
    stem = write_problem(background, ["grand(1, 3)", "grand(2, 4)"], ["grand(9, 11)"])
    assert texts(learn_theory(stem)) == ["grand(A,B) :- next(A,C), next(C,B)."]


def test_constants_in_the_head_give_a_rule_for_each_class(write_problem):
    background = """
    :- modeh(1, class(+animal, #kind)). :- modeb(1, skin(+animal, #skin)).
    :- determination(class/2, skin/2).
    skin(1, fur). skin(2, fur). skin(3, scales). skin(4, scales).
    """
    positives = ["class(1, mammal)", "class(2, mammal)", "class(3, fish)", "class(4, fish)"]
    stem = write_problem(background, positives, ["class(1, fish)", "class(3, mammal)"])
    assert texts(learn_theory(stem)) == [
        "class(A,mammal) :- skin(A,fur).",
        "class(A,fish) :- skin(A,scales).",
    ]


def test_depth_makes_deeper_proofs_fail(write_problem):
    background = """
    :- modeh(1, p(+n)). :- modeb(1, down(+n)). :- determination(p/1, down/1).
    down(0).
    down(N) :- N > 0, M is N - 1, down(M).
    """
    stem = write_problem(background, examples_of([1, 2, 40]), ["p(-1)"])
    assert learn_theory(stem).uncovered == []
    assert learn_theory(stem, settings={"depth": 10}).uncovered == ["p(40)"]


def test_a_recursion_that_relies_on_alephs_depth_gets_it(write_problem):
    facts = "link(9, 1). link(9, 2). link(8, 3). goal(9).\nlink(X, Y) :- link(Y, X)."
    stem = write_problem(LINKS.replace("modeb(2", "modeb(*") + facts, ["p(1)", "p(2)"], ["p(3)"])
    with pytest.warns(UserWarning, match=r"in link\(1,_\): the recursion never ends"):
        theory = learn_theory(stem)
    assert (texts(theory), theory.settings.depth) == (["p(A) :- link(A,B), goal(B)."], 10)


def test_the_time_limit_returns_the_rules_so_far(write_problem):
    background = HAS + "has(N, a) :- N < 9.\nhas(N, X) :- N == 9, var(X), repeat, fail."
    stem = write_problem(background, examples_of(range(10)), ["p(20)"])
    with pytest.warns(UserWarning, match="time limit"):
        theory = learn_theory(stem, time_limit="1s", trust=True)
    assert (features(theory), theory.uncovered, theory.timed_out) == (["a"], ["p(9)"], True)


def test_a_fold_learns_just_as_a_separate_run_does(table_problem, tmp_path):
    rng = np.random.default_rng(0)
    rows = [[x for x in "abcdef" if rng.random() < (0.6 if k < 30 else 0.4)] for k in range(60)]
    stem = table_problem(rows[:30], rows[30:], ":- set(noise, 2).")
    (tmp_path / "folds").mkdir()

    def save(name, keep):
        for suffix, numbers in (("f", range(30)), ("n", range(30, 60))):
            text = "".join(f"p({k}).\n" for k in numbers if keep(k))
            (tmp_path / f"{name}.{suffix}").write_text(text)

    separate = []
    for fold in range(3):
        held = f"folds/problem{fold + 1}"
        save(held, lambda k, fold=fold: k % 3 == fold)
        save("rest", lambda k, fold=fold: k % 3 != fold)
        files = {"train_pos": "rest.f", "train_neg": "rest.n"}
        files |= {"test_pos": f"{held}.f", "test_neg": f"{held}.n"}
        separate.append(learn_theory(stem, settings=files).holdout)
    assert learn_theory(stem, folds=tmp_path / "folds").folds == separate
    assert any(counts.accuracy < 1 for counts in separate)


def test_problems_in_two_threads_do_not_disturb_each_other(trains, table_problem):
    stems = [trains, table_problem(["a", "a", "b", "b"], ["c"], "has_car(t1, x). tonnes(_, 0).")]
    alone = [learn_theory(stem) for stem in stems]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(learn_theory, stems * 3)) == alone * 3


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (":- set(search, rls).", r"problem.b, line \d+: search = rls is not supported"),
        (":- set(evalfn, entropy).", "evalfn = entropy is not supported"),
        (":- set(refine, user).", "refine = user needs refine/2"),
        (":- set(evalfn, user).", "evalfn = user needs cost/3"),
        ("has(X, Y) :- example(_, Y, p(X)).", "would read the labels"),
        (":- set(minacc, 2).", "minacc is 2. It must be a number from 0 to 1"),
        (":- set(nodes, 1.5).", "nodes is 1.5. It must be a whole number"),
        (":- set(test_pos, 'gone.f').", "gone.f: there is no such file"),
        (":- modeb(1, not(p(+thing))). :- determination(p/1, not/1).", "under negation"),
        (":- determination(p, has).", "write a determination as"),
        (":- [absent].", r"line \d+: absent was not found"),
        ("has(X, _) :- shell(X).", "calls shell/1"),
        ("has(X, Y) :- Y is X / 0.", r"in has\(0,_\): .*zero"),
        ("prune(_) :- shell(ls).", "calls shell/1"),
    ],
)
def test_refusals_name_their_cause(table_problem, extra, message):
    with pytest.raises(InputError, match=message):
        learn_theory(table_problem(["a", "a"], ["b"], extra))


@pytest.mark.parametrize(
    ("positives", "negatives", "message"),
    [
        ([], ["p(1)"], "problem.f: there are no positive examples"),
        (["p(1)", "p(2"], ["p(3)"], "problem.f, line 2: Syntax error"),
        (["p(1)"], [":- p(3)"], "problem.n, line 1: an example must be a plain fact"),
        (["p(1)"], ["p(2)", "q(3)"], r"problem.n, line 2: q\(3\) is not an example of p/1"),
        (["q(1)"], ["q(2)"], "no modeh declares q/1"),
    ],
)
def test_bad_examples_are_named(write_problem, positives, negatives, message):
    with pytest.raises(InputError, match=message):
        learn_theory(write_problem(HAS + "has(1, a).", positives, negatives))


def test_nested_files_load_once_each_from_odd_folders(tmp_path):
    folder = tmp_path / "it's [1] $HOME 料理"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.b.b").write_text(":- [modes, 'sub/facts'].\r\n:- set(verbosity, 0).\r\n")
    (folder / "modes.yap").write_text(HAS)
    (folder / "sub" / "facts.pl").write_text(":- consult(more), ['../modes'].\nhas(1, a).")
    (folder / "sub" / "more.pl").write_text("has(2, a).\n:- [facts].")
    (folder / "a.b.f").write_text("p(1). p(2).")
    (folder / "a.b.n").write_text("p(3).")
    assert texts(learn_theory(folder / "a.b")) == ["p(A) :- has(A,a)."]
    (folder / "sub" / "more.pl").write_text("has(2, a).\n\nhas(3 b).")
    with pytest.raises(InputError, match=r"more\.pl, line 3: Syntax error"):
        learn_theory(folder)
