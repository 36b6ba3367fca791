"""Aleph's one-file form, its harmless idioms, and slips in modes and determinations."""

import json
import warnings

import pytest

from ilpmine.api.learning import learn_theory
from ilpmine.core.errors import InputError

RED = ":- modeh(1, ok(+box)). :- modeb(1, red(+box)). :- determination(ok/1, red/1).\n"
FACTS = "red(a). red(b). red(c). red(d).\n"
GOOD, BAD = [f"ok({x})" for x in "abcd"], [f"ok({x})" for x in "wxyz"]
ONE_FILE = f"""
:- use_module(library(aleph)).
:- if(current_predicate(use_rendering/1)). :- use_rendering(prolog). :- endif.
:- aleph.
:- aleph_set(minpos, 1 + 1). :- set_random(seed(7)).
{RED}
:- begin_bg. {FACTS} :- end_bg.
:- begin_in_pos. {". ".join(GOOD)}. :- end_in_pos.
:- begin_in_neg. {". ".join(BAD)}. :- end_in_neg.
"""


def texts(theory):
    return [rule.clause.text for rule in theory.rules]


@pytest.mark.parametrize("named", ["boxes.pl", "boxes", "."])
def test_one_file_gives_what_three_files_give(tmp_path, write_problem, run_cli, named):
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "boxes.pl").write_text(ONE_FILE)
    three = learn_theory(write_problem(RED + FACTS + ":- set(minpos, 2).", GOOD, BAD), folds=2)
    result = run_cli("learn", tmp_path / "one" / named, "--folds", 2, "--json")
    assert json.loads(result.stdout) == three.to_json()
    assert (texts(three), three.test_accuracy) == (["ok(A) :- red(A)."], 1)


@pytest.mark.parametrize(
    "script",
    [
        ":- induce(Rules), forall(member(R, Rules), portray_clause(R)).",
        "main :- induce(_), show(theory), halt.\n:- initialization(main).",
        ":- sat(1), reduce. :- show(good). :- write_rules('x.pl'). :- halt.",
        ":- use_module('../somewhere/aleph.pl'). :- [aleph_orig].",
    ],
)
def test_lines_that_run_aleph_are_passed_over(tmp_path, script):
    (tmp_path / "boxes.pl").write_text(ONE_FILE + script)
    assert texts(learn_theory(tmp_path / "boxes.pl", trust=True)) == ["ok(A) :- red(A)."]


def test_a_bad_example_in_a_section_is_placed(tmp_path):
    (tmp_path / "boxes.pl").write_text(ONE_FILE.replace("ok(w)", "\nneg(ok(w))"))
    with pytest.raises(InputError, match=r"boxes\.pl, line 12: neg\(ok\(w\)\) is not an example"):
        learn_theory(tmp_path)


def test_alephs_defaults_written_out_change_nothing(write_problem):
    defaults = "language,+inf newvars,inf searchtime,+inf openlist,+inf tries,10 minscore,-inf "
    defaults += "max_features,+inf tree_type,'' mingain,0.05 splitvars,false refine,false m,'' "
    defaults += "search,bf confidence,0.95 construct_bottom,saturation gsamplesize,100"
    lines = "".join(f":- set({pair}).\n" for pair in defaults.split())
    with warnings.catch_warnings(action="error"):
        theory = learn_theory(write_problem(RED + FACTS + lines, GOOD, BAD))
    assert theory == learn_theory(write_problem(RED + FACTS, GOOD, BAD))


def test_lists_of_example_files(write_problem, tmp_path):
    stem = write_problem(RED + FACTS + ":- set(train_pos, ['problem.f', more]).", GOOD[:1], BAD)
    (tmp_path / "more").write_text("ok(b). ok(c).")
    assert learn_theory(stem).train.true_positives == 3


@pytest.mark.parametrize(("prior", "n_rules"), [("[1-pos, 9-neg]", 0), ("[0.9-pos, 0.1-neg]", 1)])
def test_the_prior_enters_the_m_estimate(write_problem, prior, n_rules):
    # The rule scores (4 + 4 * prior) / 8.
    lines = f":- set(evalfn, mestimate), set(m, 4), set(minscore, 0.8), set(prior, {prior})."
    assert len(learn_theory(write_problem(RED + FACTS + lines, GOOD, BAD)).rules) == n_rules


@pytest.mark.filterwarnings("ignore:.*only setting/2 sees it")
@pytest.mark.parametrize(
    "goal",
    [
        "setting(noise, 1), aleph_setting(clauselength, 4), setting(own, 3)",
        "aleph_member(b, [a, b]), aleph_member1(Y, [a, b]), Y == a, \\+ aleph_member2(_, [a])",
        "aleph_append([c], [a, b], [a, b, c]), aleph_reverse([a, b], [b, a])",
        "aleph_delete(b, [a, b], [a]), aleph_delete0(z, [a], [a]), aleph_delete_list([a], [a], [])",
        "clause_to_list((h :- a, b), [h, a, b]), list_to_clause([h], (h :- true))",
        "goals_to_list((true, a), [a]), list_to_goals([a, b], (a, b)), nlits((h :- a, b), 3)",
        "findall(L, in((h :- a, b), L), [h, a, b]), in((a, b), a, b), \\+ in(false, _)",
        "aleph_subsumes([p(A)], [q, p(A)]), aleph_random(R), R < 1, random(v, [1-v, 0-w])",
    ],
)
def test_backgrounds_may_call_alephs_helpers(write_problem, goal):
    background = f"{RED} :- set(own, 3). red(X) :- member(X, [a, b, c, d]), {goal}."
    theory = learn_theory(write_problem(background, GOOD, BAD), settings={"noise": 1})
    assert theory.train_accuracy == 1


def test_a_problems_own_definition_replaces_a_helper(write_problem):
    background = RED + "red(X) :- in(X, store). in(a, store). in(b, store)."
    assert learn_theory(write_problem(background, GOOD, BAD)).uncovered == ["ok(c)", "ok(d)"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (":- modeb(1, hue(+box, #c)). :- determination(ok/1, hue/1).", "hue/1, .* hue/2 has one"),
        (":- modeb(1, heavy(+box)). :- determination(ok/1, haevy/1).", "heavy/1 has one"),
        (":- modeb(1, not(big(+box))). :- determination(ok/1, big/1).", "not/1 has one"),
        (":- determination(ok/1, big/2).", r"`:- modeb\(\*, big\(\+type, -type\)\)\.`"),
        (":- modeb(1, big(+box)).", r"`:- determination\(ok/1, big/1\)\.`"),
        (":- determination(ok/2, red/1).", "for ok/2 has no effect, as the examples are of ok/1"),
        (":- lazy_evaluate(above/2).", "above/2 has no modeb"),
    ],
)
def test_a_slip_is_named_with_its_likely_fix(write_problem, lines, message):
    with pytest.warns(UserWarning, match=f"line 3: .*{message}") as caught:
        learn_theory(write_problem(RED + FACTS + lines, GOOD, BAD))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        (":- set(tree_type, regression).", "learning trees"),
        (":- induce_tree(_).", "learning trees"),
        (":- abducible(red/1).", "abduction"),
        (":- induce_features.", "feature construction"),
        (":- aleph_set(interactive, true).", "interactive learning"),
        ("go :- induce_incremental. :- go.", "interactive learning"),
    ],
)
def test_other_kinds_of_learning_are_refused_by_name(write_problem, line, feature):
    with pytest.raises(InputError, match=f"line 3: .* asks for {feature}"):
        learn_theory(write_problem(RED + FACTS + line, GOOD, BAD))
