import numpy as np
import pytest

from ilpmine.core.errors import InputError
from ilpmine.learn.complete import chains, trial
from ilpmine.learn.complete.bias import bias_source
from ilpmine.learn.complete.search import complete_search
from ilpmine.logic.problem import Source, load_problem

TAGS = """
:- modeh(1, micro_error(+segment)). :- modeb(*, tag(+segment, #tag)). :- dynamic asked/1.
tag(S, K) :- assertz(asked(S)), between(1, {}, K), term_hash(S-K, Hash), Hash mod 2 =:= 0.
"""
EXAMPLES, GROUPS = [f"s{k}" for k in range(400)], np.arange(400) % 7


def tagged(n_tags):
    return load_problem([Source("mine.pl", TAGS.format(n_tags)), bias_source()])


def test_an_oversized_vocabulary_is_refused_before_most_examples_are_looked_at():
    with tagged(6000) as problem:
        with pytest.raises(InputError, match="too large"):
            complete_search(problem, EXAMPLES, GROUPS)
        assert problem.query("aggregate_all(count, distinct(_S, asked(_S)), N)") == [{"N": 24}]


def test_a_trial_changes_no_rule(monkeypatch):
    spaces = []
    for least in (3, 1000):
        monkeypatch.setattr(trial, "_WORTH_A_TRIAL", least)
        with tagged(12) as problem:
            space = complete_search(problem, EXAMPLES, GROUPS)
        spaces.append([(space.clause(k), space.covered(k).tolist()) for k in range(len(space))])
    assert spaces[0] == spaces[1]
    assert len(spaces[0]) == 12 + 66


def test_a_vocabulary_just_over_the_limit_is_refused_by_the_second_trial(monkeypatch):
    examples, groups = [f"s{k}" for k in range(1000)], np.arange(1000) % 7
    with tagged(40) as problem:
        pairs = len(complete_search(problem, examples, groups).indices)
    monkeypatch.setattr(chains, "_PAIRS_PER_CANDIDATE", pairs / 1.2 / chains.DEFAULT_MAX_CANDIDATES)
    with tagged(40) as problem:
        with pytest.raises(InputError, match="too large"):
            complete_search(problem, examples, groups)
        assert problem.query("aggregate_all(count, distinct(_S, asked(_S)), N)") == [{"N": 128}]
