"""The complete search: every rule of the bias with enough support, found without labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.learn.arrays import example_type, offsets
from ilpmine.learn.complete.bias import read_bias
from ilpmine.learn.complete.chains import DEFAULT_MAX_CANDIDATES, Budget, Refiner
from ilpmine.learn.complete.graph import ExampleGraph
from ilpmine.learn.complete.joins import Join, Support, Tally
from ilpmine.learn.complete.rule_space import NO_LITERAL, RuleSpace
from ilpmine.learn.complete.trial import plan_trials
from ilpmine.learn.fingerprints import first_of_each
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Term

_JOINED_PER_PAIR = 3  # A last join this much over the limit on pairs is refused untried.


@dataclass(frozen=True)
class _Stems:
    """Rules that await their last condition: distinct coverages, shortest and then by text."""

    literals: np.ndarray
    is_open: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    example: np.ndarray
    node: np.ndarray


def complete_search(
    problem: Problem,
    examples: Sequence[Term],
    groups: Sequence[object] | np.ndarray,
    min_examples: int = 5,
    min_groups: int = 3,
    max_candidates: int | None = None,
) -> RuleSpace:
    """List every distinct coverage that a rule of the bias has, with its shortest rule.

    Args:
        problem: Loaded with `bias_source()` among its sources.
        examples: The argument of the head in each example.
        groups: Each example's group, such as its participant.
        min_examples: The fewest examples that a rule must cover.
        min_groups: The fewest groups that it must cover, or all if there are fewer.
        max_candidates: Refuse a search with more rules than this, before equal ones are merged.
    """
    if len(groups) != len(examples):
        raise ValueError("There must be one group for each example.")
    _, firsts, codes = np.unique(np.asarray(groups), return_index=True, return_inverse=True)
    # With each group's examples side by side, the joins count groups without remembering them.
    order = np.argsort(firsts[codes], kind="stable").astype(example_type(len(examples)))
    examples = [examples[position] for position in order.tolist()]
    support = Support(firsts[codes][order], max(min_examples, 1), min(min_groups, len(firsts)))
    budget = Budget(max_candidates or DEFAULT_MAX_CANDIDATES)
    bias, tables = read_bias(problem), LiteralTables(problem)
    trials, budget = plan_trials(problem, examples, support, budget)
    for few, among, scaled in trials:
        _search(problem, Refiner(ExampleGraph(tables, bias, few), bias, among, scaled), order)
    refiner = Refiner(ExampleGraph(tables, bias, examples), bias, support, budget)
    del tables  # They take nearly as much memory as the rules will.
    return _search(problem, refiner, order)


def _search(problem: Problem, refiner: Refiner, numbers: np.ndarray) -> RuleSpace:
    """The result calls the examples by their `numbers`."""
    support, budget = refiner.support, refiner.budget
    stems = _collect_stems(refiner)

    # Rules with a last condition far outnumber the rest, so only the survivors are ever built.
    join = Join(stems.starts, stems.stops, stems.example, stems.node, refiner.conditions)
    budget.check(pairs=join.size // _JOINED_PER_PAIR)
    chosen, lengths = _shortest_of_each(join.tally(support, budget.check), stems, refiner)
    budget.check(pairs=int(chosen.n_rows.sum(dtype=np.int64)))
    order = np.argsort(lengths, kind="stable")
    indptr = offsets(chosen.n_rows[order])
    places = np.empty(len(order), dtype=np.int64)
    places[order] = indptr[:-1]
    indices, _ = join.gather(chosen, places, numbers[stems.example], with_edges=False)
    return RuleSpace(
        indptr,
        indices,
        n_examples=len(support.groups),
        lengths=lengths[order].astype(np.int32),
        _head=problem.head.name,
        _catalogue=refiner.catalogue,
        _stems=stems.literals,
        _stem=chosen.parent[order],
        _ending=refiner.condition_literals[chosen.choice[order]],
    )


def _collect_stems(refiner: Refiner) -> _Stems:
    shapes, flags = zip(*refiner.stems(), strict=True)
    sizes = [len(rules.literals) for rules in shapes]
    width = max(rules.literals.shape[1] for rules in shapes)
    literals = np.full((sum(sizes), width), NO_LITERAL, dtype=np.int32)
    for rules, first in zip(shapes, offsets(np.array(sizes)), strict=False):
        literals[first : first + len(rules.literals), : rules.literals.shape[1]] = rules.literals
    is_open = np.repeat(flags, sizes)
    ranks = refiner.catalogue.text_ranks()[literals]
    order = np.lexsort((*ranks.T[::-1], (literals != NO_LITERAL).sum(axis=1)))
    fingerprint = np.concatenate([rules.fingerprint for rules in shapes]) + is_open
    # Conditions alone may take more than a chain can, so no chain may stand in for them.
    fingerprint += 2 * np.repeat([bool(rules.types) for rules in shapes], sizes)
    order = order[first_of_each(fingerprint[order])]
    indptr = offsets(np.concatenate([np.diff(rules.indptr) for rules in shapes]))
    example = np.concatenate([rules.example for rules in shapes])
    node = np.concatenate([refiner.condition_nodes(rules) for rules in shapes])
    return _Stems(literals[order], is_open[order], indptr[order], indptr[order + 1], example, node)


def _shortest_of_each(tally: Tally, stems: _Stems, refiner: Refiner) -> tuple[Tally, np.ndarray]:
    """Keep one rule for each coverage, in the tally's order, and return their lengths too."""
    has_ending = (refiner.condition_literals != NO_LITERAL)[tally.choice]
    lengths = (stems.literals != NO_LITERAL).sum(axis=1, dtype=np.int8)[tally.parent] + has_ending
    allowed = np.flatnonzero((lengths > 0) & (stems.is_open[tally.parent] | ~has_ending))
    order = allowed[np.argsort(lengths[allowed], kind="stable")]
    kept = np.sort(order[first_of_each(tally.fingerprint[order])])
    return tally.take(kept), lengths[kept]
