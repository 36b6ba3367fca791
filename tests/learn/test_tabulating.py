"""Conditions that Prolog answers once for each distinct case, against its proof on each example."""

import numpy as np
import pytest

from ilpmine.learn.complete.bias import bias_source
from ilpmine.learn.complete.search import complete_search
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.problem import Source, load_problem

EXAMPLES = [f"s{k}" for k in range(60)]
MODES = ":- modeh(1, micro_error(+segment)). :- modeb(*, high(+segment, #kind, #edge)).\n"


def rules(definition, groups):
    rng = np.random.default_rng(0)
    grades = [EXAMPLES * 2, ["a"] * 60 + ["b"] * 60, rng.integers(0, 5, 120)]
    with load_problem([Source("own.pl", MODES + definition), bias_source()]) as problem:
        problem.set_facts({"grade": grades})
        tables, mode = LiteralTables(problem), problem.body_modes[0]
        tables.tabulate(mode)
        space = complete_search(problem, EXAMPLES, groups)
        for rule in range(len(space)):
            proved = problem.covers(space.clause(rule), EXAMPLES)
            assert np.flatnonzero(proved).tolist() == space.covered(rule).tolist()
        found = {space.clause(k).text: space.covered(k) for k in range(len(space))}
        return tables.kind(mode) == "facts", found


@pytest.mark.parametrize(
    ("body", "is_tabulated"),
    [
        ("grade(S, K, G), between(1, 4, E), G >= E", True),
        ("grade(S, _, G), member(K, [a, b]), between(1, 4, E), G >= E", True),
        ("grade(S, K, G), grade(S, b, E), G >= E", False),
        ("grade(S, a, G), K = a, between(1, 4, E), G >= E", False),
    ],
)
def test_tabulating_changes_no_rule(body, is_tabulated):
    groups = np.arange(60) // 10
    tabulated, found = rules(f"high(S, K, E) :- {body}.", groups)
    assert tabulated == is_tabulated
    assert len(found) > 3
    plain = rules(f"high(S, K, E) :- same(S, K, E). same(S, K, E) :- {body}.", groups)
    assert (plain[0], list(plain[1])) == (False, list(found))


def test_groups_are_counted_wherever_their_examples_stand():
    definition = "high(S, K, E) :- grade(S, K, E), E >= 0."
    groups = np.random.default_rng(1).choice(4, 60, p=[0.6, 0.3, 0.05, 0.05])
    everything = rules(definition, np.arange(60))[1]
    wanted = [text for text, covered in everything.items() if len(set(groups[covered])) >= 3]
    assert 0 < len(wanted) < len(everything)
    assert list(rules(definition, groups)[1]) == wanted
