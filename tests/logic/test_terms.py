import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilpmine.core.errors import InputError
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Coded, Source, load_problem
from ilpmine.logic.terms import Compound, Var, read_term, split_list, term_text

ODD_ATOMS = [
    *(
        "Toast 1",
        "it's",
        'say "hi"',
        "トースト を 焼く",
        "料理",
        "É",
        "😀",
        "a\\b",
        "a\\",
        "x\ny\tz\r",
    ),
    *("", " ", "[]", "{}", ",", "|", "-", "!", ";", "dynamic", "_x", "007", "1.5", "a,b", "f(x)"),
    *("\x00\x01", "\u3000", "%p", "/* c */", "'). :- halt. a('", "end_of_file", "$VAR", "1.0Inf"),
]
atomic = st.one_of(st.text(), st.sampled_from(ODD_ATOMS), st.integers(), st.floats(allow_nan=False))
terms = st.recursive(
    atomic,
    lambda inner: (
        st.lists(inner, max_size=3).map(tuple)
        | st.builds(
            Compound,
            st.sampled_from(["f", "-", "=", ",", "A b", "\\+", ":-", "*"]),
            st.lists(inner, min_size=1, max_size=3).map(tuple),
        )
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def problem():
    with load_problem([]) as loaded:
        yield loaded


@given(items=st.lists(terms, max_size=4).map(tuple))
def test_any_term_survives_prolog(problem, items):
    reply = problem.ask("canonical", term_text(items))
    assert read_term(reply) == items
    assert tuple(map(read_term, split_list(reply))) == items


def test_odd_names_stay_data_in_facts_and_clauses(problem):
    numbers = np.arange(len(ODD_ATOMS))
    problem.set_facts(
        {"plain": [numbers, ODD_ATOMS], "coded": [numbers, Coded(numbers, ODD_ATOMS)]}
    )
    assert [found["X"] for found in problem.query("plain(_N, X), coded(_N, X)")] == ODD_ATOMS
    for number, name in enumerate(ODD_ATOMS):
        clause = Clause.of(Compound("t", (Var("N"),)), (Compound("plain", (Var("N"), name)),))
        assert Clause.parse(clause.text) == clause
        assert np.flatnonzero(problem.covers(clause, numbers.tolist())).tolist() == [number]


def test_numbers_arrive_exactly(problem):
    values = [0.1, -2.5e-9, 1e22, 1 / 3, math.inf, -math.inf]
    problem.set_facts({"number_fact": [np.array([*values, math.nan])], "big": [[2**80]]})
    *found, last = (solution["X"] for solution in problem.query("number_fact(X)"))
    assert found == values
    assert math.isnan(last)
    assert problem.query("big(X)") == [{"X": 2**80}]


def test_clause_text_and_parts():
    clause = Clause.parse("p(X) :- q(X, Y, _), r(X, Z), Y = -1.5, \\+ s(Z), t(X, [Z|_]).")
    assert clause.text == "p(A) :- q(A,B,_), r(A,D), B = -1.5, \\+(s(D)), t(A,[D|_])."
    assert [[lit.name for lit in part] for part in clause.parts] == [["q", "="], ["r", "\\+", "t"]]


@pytest.mark.parametrize("text", ["p(X) :- ", "p(X) :- 3.", "X"])
def test_text_that_is_no_clause_is_refused(text):
    with pytest.raises(InputError):
        Clause.parse(text)


def test_a_value_has_one_number_whether_python_or_prolog_supplies_it():
    background = ":- modeb(1, given(+n, #x)). :- modeb(1, copied(+n, #x)).\n"
    background += "copied(N, X) :- given(N, X)."
    values = [*ODD_ATOMS, "plain", "é", "\\+", 7, -7, 0.1, 1e22]
    with load_problem([Source("mine.pl", background)]) as problem:
        problem.set_facts({"given": [np.arange(len(values)), values]})
        tables = LiteralTables(problem)
        direct, derived = (tables.table(mode, [0]) for mode in problem.modes)
        for key in tables.canonical([str(k) for k in range(len(values))]):
            keys = np.array([[key]])
            assert tables.answers(direct, keys)[1] == tables.answers(derived, keys)[1]
