"""Lazy evaluation, costs, refinement operators, limits on clauses, and positives alone."""

import time

import pytest

from ilpmine.api.learning import learn_theory
from ilpmine.core.errors import InputError

LETTERS = """
:- modeh(1, p(+thing)). :- modeb(*, has(+thing, #letter)). :- determination(p/1, has/2).
has(Word, Letter) :- sub_atom(Word, _, 1, _, Letter).
"""
WEIGHTS = """
:- modeh(1, p(+crate)). :- modeb(*, holds(+crate, -kg)). :- modeb(1, over(+kg, #kg)).
:- determination(p/1, holds/2), determination(p/1, over/2). :- lazy_evaluate(over/2).
holds(1, 50). holds(2, 70). holds(3, 90). holds(4, 10). holds(4, 40). holds(5, 20).
over(Kg, Limit) :- number(Kg), ( var(Limit) -> Limit = Kg ; Kg > Limit ).
"""
MIDWAY = "over([Ps, Ns], Limit) :- min_list(Ps, P), max_list(Ns, N), Limit is (P + N) / 2."
LINKS = """
:- modeh(1, p(+n)). :- modeb(*, link(+n, -n)). :- modeb(1, goal(+n)). :- set(i, 3).
:- determination(p/1, link/2), determination(p/1, goal/1).
link(1, 5). link(2, 5). link(5, 9). link(3, 6). link(6, 7). goal(9).
"""


@pytest.fixture
def learn(write_problem):
    """Learn p/1 from the arguments of its examples, and return the rules' bodies."""

    def run(background, positives, negatives, **options):
        examples = ([f"p({x})" for x in each] for each in (positives, negatives))
        theory = learn_theory(write_problem(background, *examples), **options)
        return [rule.clause.text.partition(" :- ")[2][:-1] for rule in theory.rules]

    return run


def test_a_lazy_threshold_comes_from_all_the_covered_examples(learn):
    assert learn(WEIGHTS + MIDWAY, [1, 2, 3], [4, 5]) == ["holds(A,B), over(B,45)"]


def test_positive_only_leaves_the_negatives_out(learn):
    lines = ":- positive_only(over/2). over([Ps, []], Limit) :- min_list(Ps, P), Limit is P - 1."
    assert learn(WEIGHTS + lines, [1, 2, 3], [4, 5]) == ["holds(A,B), over(B,49)"]
    assert learn(WEIGHTS + lines.partition(". ")[2], [1, 2, 3], [4, 5]) == []


def test_a_lazy_threshold_never_sees_a_held_out_example(write_problem, tmp_path):
    (tmp_path / "held.f").write_text("p(1).")
    stem = write_problem(WEIGHTS + MIDWAY, ["p(2)", "p(3)"], ["p(4)", "p(5)"])
    theory = learn_theory(stem, settings={"test_pos": "held.f"})
    assert (theory.rules[0].clause.body[1].args[1], theory.test_accuracy) == (55, 0)


def test_a_users_cost_chooses_the_rule(learn):
    words = ["abc", "abcd", "ab", "a"], ["z"]
    user = LETTERS + ":- set(evalfn, user), set(minpos, 2). "
    assert learn(LETTERS, *words) == ["has(A,a)"]
    (longest, *_) = learn(user + "cost(_, [_, _, L], -L).", *words)
    assert longest.count("has") == 3
    no_a = "cost(C, [P, N, _], X) :- ( in(C, has(_, a)) -> X = inf ; X is N - P )."
    assert learn(user + no_a, *words) == ["has(A,b)"]


def test_a_constraint_sees_counts_the_seed_and_the_target(learn):
    words = ["ab", "abc", "a"], ["z"]
    assert learn(LETTERS + "false :- hypothesis(_, _, [P|_]), P > 2.", *words) == ["has(A,b)"]
    assert learn(LETTERS + "aleph_false :- p(aardvark).", *words) == ["has(A,b)"]
    assert learn(LETTERS + "false :- example_saturated(E), example(_, pos, E).", *words) == []


REFINE = """
:- set(refine, user).
refine(false, p(_)).
refine(p(W), (p(W) :- has(W, b))).
refine((p(W) :- has(W, b)), (p(W) :- has(W, b), has(W, _))).
"""


def test_a_users_refinements_are_the_only_clauses_and_take_constants_from_the_seed(learn):
    assert learn(LETTERS, ["ab", "abc"], ["b"]) == ["has(A,a)"]
    assert learn(LETTERS + REFINE, ["ab", "abc"], ["b"]) == ["has(A,b), has(A,a)"]
    assert learn(LETTERS + REFINE + "prune((_ :- has(_, b))).", ["ab", "abc"], ["b"]) == []


def test_refinements_need_no_modes_without_a_bottom_clause(learn):
    background = """
    :- modeh(1, p(+n)). :- set(refine, user), set(construct_bottom, false).
    refine(aleph_false, (p(N) :- 0 =:= N mod D)) :- between(2, 9, D).
    """
    assert learn(background, [3, 9, 12], [2, 4, 7]) == ["0 =:= mod(A,3)"]


@pytest.mark.parametrize("bottom", ["saturation", "false"])
def test_refinements_may_hold_lazy_literals(learn, bottom):
    lines = ":- set(refine, user). refine(false, (p(C) :- holds(C, K), over(K, _))). " + MIDWAY
    found = learn(WEIGHTS + lines, [1, 2, 3], [4, 5], settings={"construct_bottom": bottom})
    assert found == ["holds(A,B), over(B,45)"]


@pytest.mark.parametrize(
    ("settings", "n_rules"),
    [({"language": 2}, 1), ({"language": 1}, 0), ({"newvars": 2}, 1), ({"newvars": 1}, 0)],
)
def test_language_and_newvars_bound_a_clause(learn, settings, n_rules):
    expected = ["link(A,B), link(B,C), goal(C)"] * n_rules
    assert learn(LINKS, [1, 2], [3], settings=settings) == expected


def test_equalities_do_not_count_towards_clauselength(learn):
    background = """
    :- modeh(1, p(+n)). :- modeb(1, size(+n, -size)). :- modeb(1, (+size) = (#size)).
    :- determination(p/1, size/2), determination(p/1, '='/2). :- set(clauselength, 2).
    size(1, big). size(2, big). size(3, small).
    """
    assert learn(background, [1, 2], [3]) == ["size(A,B), B = big"]


def test_splitvars_parts_values_that_are_equal_by_chance(write_problem):
    background = """
    :- modeh(1, fits(+n, +n)). :- modeb(1, (+n) =< (+n)). :- determination(fits/2, (=<)/2).
    :- set(samplesize, 1).
    """
    stem = write_problem(background, ["fits(1, 1)", "fits(2, 2)", "fits(1, 3)"], ["fits(3, 1)"])
    plain, split = (learn_theory(stem, settings={"splitvars": on}) for on in ("false", True))
    assert plain.rules[0].clause.text == "fits(A,A)."
    assert [rule.clause.text for rule in split.rules] == ["fits(A,B) :- A =< B."]


@pytest.mark.parametrize("types", ["animal(X) :- skin(X, _). kind(fish). kind(bird).", ""])
def test_positives_alone_give_the_planted_classes(write_problem, types):
    background = """
    :- modeh(1, class(+animal, #kind)). :- modeb(1, skin(+animal, #skin)).
    :- modeb(1, breathes(+animal)). :- set(evalfn, posonly).
    :- determination(class/2, skin/2), determination(class/2, breathes/1).
    skin(X, Skin) :- between(0, 29, X), ( X < 15 -> Skin = scales ; Skin = feathers ).
    breathes(_).
    """
    positives = [f"class({k}, {'fish' if k < 15 else 'bird'})" for k in range(30)]
    theory = learn_theory(write_problem(background + types, positives, []), folds=3)
    assert {rule.clause.text for rule in theory.rules} == {
        "class(A,fish) :- skin(A,scales).",
        "class(A,bird) :- skin(A,feathers).",
    }
    assert (theory.train.total, theory.test_accuracy) == (30, 1)


def hooked(goal):
    """Each new hook, calling a goal."""
    return [
        f"{WEIGHTS} over([_, _], 0) :- {goal}.",
        f"{WEIGHTS} :- set(evalfn, user). cost(_, _, 0) :- {goal}.",
        f"{WEIGHTS} :- set(refine, user). refine(_, _) :- {goal}.",
        f"{WEIGHTS} :- set(refine, user), set(construct_bottom, false). "
        f"refine(false, (p(_) :- made)). made :- {goal}.",
        f"{WEIGHTS} :- modeb(1, p(+crate)), determination(p/1, p/1). p(_) :- {goal}.",
        f"{WEIGHTS} :- set(evalfn, posonly). crate(1) :- {goal}.",
    ]


@pytest.mark.filterwarnings("ignore:.*only counted")
@pytest.mark.parametrize("background", hooked("shell('touch {0}')"), ids=range(6))
def test_hooks_run_in_the_sandbox(learn, background, tmp_path):
    with pytest.raises(InputError, match="calls shell/1"):
        learn(background.format(tmp_path / "made"), [1, 2, 3], [4, 5])
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("background", hooked("repeat, fail")[:4], ids=range(4))
def test_the_time_limit_stops_a_hook(learn, background):
    with pytest.warns(UserWarning, match="time limit"):
        assert learn(background, [1, 2, 3], [4, 5], time_limit=0.2, trust=True) == []


def test_searchtime_ends_one_search_and_keeps_its_best(learn):
    slow = LETTERS + ":- set(searchtime, 0.5), set(samplesize, 1), set(noise, 1). "
    slow += "prune((_ :- _, _)) :- repeat, fail."
    began = time.monotonic()
    with pytest.warns(UserWarning, match="searchtime ended"):
        assert learn(slow, ["ab", "abc", "abd"], ["a", "b", "z"], trust=True) == ["has(A,a)"]
    assert time.monotonic() - began >= 0.5
