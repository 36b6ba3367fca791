"""The covering search's counts against a separate, plain SWI-Prolog process."""

import itertools
import subprocess

import numpy as np
import pytest

from ilpmine.api.learning import learn_theory
from ilpmine.learn.covering import coverage
from ilpmine.learn.covering.learner import Learner
from ilpmine.learn.covering.settings import declared_settings
from ilpmine.logic.aleph_files import program_source, read_examples
from ilpmine.logic.modes import INPUT
from ilpmine.logic.problem import load_problem

PLAIN = """
:- op(500, fy, #), op(500, fy, *), style_check(-discontiguous), style_check(-singleton).
modeh(_, _). modeb(_, _). determination(_, _). set(_, _).
main(File) :-
    consult(File),
    read(Examples),
    repeat, read(Clause),
    (   Clause = (Head :- Body)
    ->  forall(member(Example, Examples), ( \\+ ( Head = Example, Body ) -> write(0) ; write(1) )),
        nl, fail
    ;   !
    ).
"""
AWKWARD = """
:- modeh(1, t(+n, +list)). :- modeh(1, t(+n, [+n|-list])). :- modeh(1, t(#n, -list)).
:- modeb(2, edge(+n, -n)). :- modeb(1, edge(-n, +n)). :- modeb(*, pair(+n, -n, -n)).
:- modeb(1, first_pair(+n, -n, -n)). :- modeb(1, larger(+n, +n, -n)). :- modeb(1, gteq(+n, #n)).
:- modeb(1, (+list) = ([-n|-list])). :- modeb(1, (+n) = (#n)). :- modeb(1, not(edge(+n, +n))).
:- modeb(1, member(-n, +list)). :- modeb(*, tagged(+n, tag(#word, -n))). :- modeb(1, sunny).
:- modeb(*, short(-list)).
:- determination(t/2, edge/2), determination(t/2, pair/3), determination(t/2, first_pair/3).
:- determination(t/2, larger/3), determination(t/2, gteq/2), determination(t/2, '='/2).
:- determination(t/2, not/1), determination(t/2, member/2), determination(t/2, tagged/2).
:- determination(t/2, sunny/0), determination(t/2, short/1).
first_pair(A, X, Y) :- pair(A, X, Y), !.
larger(X, Y, X) :- X >= Y, !.
larger(_, Y, Y).
gteq(X, Y) :- nonvar(Y), !, X >= Y.
gteq(X, X).
sunny.
short([]). short([1]). short([2]).
"""


def plain_coverage(stem, clauses, examples, tmp_path):
    (tmp_path / "plain.pl").write_text(PLAIN)
    given = f"[{','.join(examples)}].\n" + "\n".join(clause.text for clause in clauses) + "\n"
    goal = f"prompt(_, ''), main('{stem.name}.b')"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", tmp_path / "plain.pl"]
    run = subprocess.run(command, cwd=stem.parent, input=given, capture_output=True, text=True)
    return np.array([[flag == "1" for flag in line] for line in run.stdout.split()])


def random_body(rng, bottom, length):
    known, body = set(np.flatnonzero(bottom.head_roles > 0)), []
    rows = bottom.literals.tolist()
    inputs = [{row[1 + k] for k in bottom.body_modes[row[0]].positions(INPUT)} for row in rows]
    for _ in range(length):
        options = [k for k in range(len(rows)) if inputs[k] <= known and k not in body]
        if options:
            body.append(int(rng.choice(options)))
            mode, *arguments = rows[body[-1]]
            known |= set(arguments[: len(bottom.body_modes[mode].slots)])
    return tuple(body)


def check_random_clauses(stem, tmp_path, n_clauses, every=1):
    rng = np.random.default_rng(0)
    with load_problem([program_source(stem.with_suffix(".b"), False)]) as problem:
        files = (read_examples(problem, stem.with_suffix(suffix), True) for suffix in (".f", ".n"))
        examples = [example.text for example in itertools.chain(*files)][::every]
        learner = Learner(problem, examples, declared_settings(problem.declarations), "problem")
        clauses, found = [], []
        for seed in rng.integers(len(examples), size=n_clauses // 5).tolist():
            for bottom, length in itertools.product(learner.bottoms(seed), range(1, 6)):
                if body := random_body(rng, bottom, min(length, 3 if every > 1 else 5)):
                    clauses.append(bottom.clause(body))
                    found.append(learner.coverage.of(bottom, body))
    assert len({row.tobytes() for row in found}) > 10
    np.testing.assert_array_equal(found, plain_coverage(stem, clauses, examples, tmp_path))


@pytest.fixture
def awkward(write_problem):
    rng = np.random.default_rng(1)
    facts = [f"edge({a}, {b})." for a, b in rng.integers(6, size=(12, 2))]
    facts += [f"pair({a}, {b}, {c})." for a, b, c in rng.integers(4, size=(14, 3))]
    facts += [f"tagged({a}, tag('W {w}', {b}))." for a, w, b in rng.integers(4, size=(8, 3))]
    examples = [f"t({rng.integers(6)}, {rng.integers(4, size=k % 3).tolist()})" for k in range(70)]
    return write_problem(AWKWARD + "\n".join(facts), examples[:35], examples[35:])


def test_random_clauses_of_awkward_modes(awkward, tmp_path):
    check_random_clauses(awkward, tmp_path, 200)


def test_full_caches_change_no_coverage(awkward, tmp_path, monkeypatch):
    monkeypatch.setattr(coverage, "_MAX_PARTS", 4)
    monkeypatch.setattr(coverage, "_MAX_MISSES", 7)
    check_random_clauses(awkward, tmp_path, 40)


def test_full_caches_change_no_theory(trains, monkeypatch):
    expected = learn_theory(trains)
    monkeypatch.setattr(coverage, "_MAX_PARTS", 4)
    monkeypatch.setattr(coverage, "_MAX_MISSES", 7)
    assert learn_theory(trains) == expected


@pytest.mark.filterwarnings("ignore:.*is not defined")
@pytest.mark.parametrize("name", ["mutagenesis", "alzheimer_amine", "pyrimidines"])
def test_learned_and_random_clauses_of_classic_problems(name, data_dir, tmp_path):
    stem = data_dir / "ilp" / name / name
    check_random_clauses(stem, tmp_path, 100, every=3)
    rules = learn_theory(stem).rules
    for suffix, field in ((".f", "true_positives"), (".n", "false_positives")):
        lines = stem.with_suffix(suffix).read_text().splitlines()
        examples = [line.strip()[:-1] for line in lines if line.strip().endswith(").")]
        covered = plain_coverage(stem, [rule.clause for rule in rules], examples, tmp_path)
        assert covered.sum(axis=1).tolist() == [getattr(rule, field) for rule in rules]


def test_exploding_joins_are_learned_without_storing_them(write_problem):
    # Three linked edges have 30**4 bindings in each graph, and only positives have a red node.
    background = """
    :- modeh(1, marked(+graph)). :- modeb(*, edge(+graph, -node, -node)).
    :- modeb(1, red(+graph, +node)). :- set(clauselength, 5).
    :- determination(marked/1, edge/3), determination(marked/1, red/2).
    edge(_, A, B) :- between(1, 30, A), between(1, 30, B), A =\\= B.
    red(Graph, 30) :- Graph < 10.
    """
    examples = [f"marked({number})" for number in range(20)]
    theory = learn_theory(write_problem(background, examples[:10], examples[10:]))
    assert [[literal.name for literal in rule.clause.body] for rule in theory.rules] == [
        ["edge", "red"]
    ]


def test_costly_clauses_are_passed_over_with_a_warning(trains, monkeypatch):
    monkeypatch.setattr(coverage, "MAX_PROOF_STEPS", 3)
    with pytest.warns(UserWarning, match="passed over"):
        theory = learn_theory(trains)
    assert theory.train.false_positives == 0
