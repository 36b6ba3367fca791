"""Grow every rule that the bias allows, short of its last condition."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.learn.arrays import distinct, offsets, run_starts
from ilpmine.learn.complete.bias import Bias, Move
from ilpmine.learn.complete.graph import Edges, ExampleGraph
from ilpmine.learn.complete.joins import Join, Support
from ilpmine.learn.complete.rule_space import NO_LITERAL, Catalogue

DEFAULT_MAX_CANDIDATES = 20_000_000
_PAIRS_PER_CANDIDATE = 25
_BINDINGS_PER_CANDIDATE = 4


@dataclass(frozen=True)
class Budget:
    """How large a search may be. Raising `max_candidates` above its default allows more memory."""

    max_candidates: int

    def check(self, candidates: int = 0, bindings: int = 0, pairs: int = 0) -> None:
        """Refuse a search that is known to reach these sizes."""
        scale = max(self.max_candidates, DEFAULT_MAX_CANDIDATES)
        for size, limit, what in (
            (candidates, self.max_candidates, "candidate rules"),
            (bindings, scale * _BINDINGS_PER_CANDIDATE, "ways to place its chains"),
            (pairs, scale * _PAIRS_PER_CANDIDATE, "pairs of a rule and an example it covers"),
        ):
            if size > limit:
                raise InputError(
                    f"The search is too large: it has more than {limit:,} {what}. In study.toml, "
                    "lower `[search] max_steps`, raise `min_segments` or leave predicates out "
                    "with `without`; or, if memory allows, raise `[search] max_candidates` "
                    f"above {self.max_candidates:,}."
                )


@dataclass(frozen=True)
class Rules:
    """Rules of one shape. Rule r has the bindings in rows `indptr[r]:indptr[r + 1]`."""

    literals: np.ndarray
    fingerprint: np.ndarray
    indptr: np.ndarray
    example: np.ndarray
    nodes: dict[int, np.ndarray]  # For each point that may still be used, its value in each row.
    types: tuple[str, ...]  # Of the chain's points, which are numbered from 0.

    def coverage(self) -> "Rules":
        """Forget the points, keeping one row for each covered example."""
        keep = run_starts(self.example)
        keep[self.indptr[:-1]] = True
        indptr = offsets(keep)[self.indptr]
        return replace(self, indptr=indptr, example=self.example[keep], nodes={})


class Refiner:
    """Extends rules by the moves of a bias."""

    def __init__(self, graph: ExampleGraph, bias: Bias, support: Support, budget: Budget) -> None:
        self.catalogue = Catalogue()
        self._bias, self.support, self.budget = bias, support, budget
        self._edges = {m: graph.edges(m) for m in (*bias.starts, *bias.properties, *bias.steps)}
        self.conditions, self.condition_literals = self._merge_conditions(graph)
        self._n_rules = self._n_bindings = 0

    def stems(self) -> Iterator[tuple[Rules, bool]]:
        """Yield rules by shape, the empty one first, and whether they may take a condition."""
        n_examples = len(self.support.groups)
        empty = Rules(
            np.zeros((1, 0), dtype=np.int32),
            np.zeros(1, dtype=np.int64),  # Not its coverage's: it must never displace a rule.
            np.array([0, n_examples]),
            np.arange(n_examples, dtype=np.int32),
            {},
            (),
        )
        yield from self._with_conditions(empty, self._bias.max_conditions_alone)
        for chains in self._chains(empty):
            yield from self._with_conditions(
                chains.coverage(), self._bias.max_conditions_with_chain
            )

    def condition_nodes(self, rules: Rules) -> np.ndarray:
        """Where each row finds its conditions: a chain's come after those of every example."""
        return rules.example + np.int32(len(self.support.groups) * bool(rules.types))

    def _with_conditions(self, rules: Rules, allowed: int) -> Iterator[tuple[Rules, bool]]:
        yield rules, allowed > 0
        for _ in range(allowed - 1):
            nodes = self.condition_nodes(rules)
            longer = self._join(rules, nodes, self.conditions, self.condition_literals)[0]
            rules = replace(longer, types=rules.types)
            yield rules, True

    def _chains(self, empty: Rules) -> Iterator[Rules]:
        bias = self._bias
        # A property that can start a chain is put first, so no rule is grown in two orders.
        can_start = {move.literal for move in bias.starts}
        for start in bias.starts:
            steps_left = bias.max_steps - (len(start.targets) - 1)
            if steps_left < 0:
                continue
            rules = self._extend(empty, start, None)
            if len(start.targets) == 1:
                others = [move for move in bias.properties if move.mode.name != start.mode.name]
                yield from self._grow(rules, others, steps_left)
            else:
                others = [move for move in bias.properties if move.literal not in can_start]
                for described in self._described(rules, others, 0):
                    yield from self._grow(described, bias.properties, steps_left)

    def _grow(self, rules: Rules, properties: list[Move], steps_left: int) -> Iterator[Rules]:
        last = len(rules.types) - 1
        rules = replace(rules, nodes={last: rules.nodes[last]})
        for described in self._described(rules, properties, last):
            yield described
            for step in _fitting(self._bias.steps if steps_left else [], rules.types[last]):
                longer = self._extend(described, step, last)
                yield from self._grow(longer, self._bias.properties, steps_left - 1)

    def _described(self, rules: Rules, properties: list[Move], point: int) -> Iterator[Rules]:
        if len(rules.literals) == 0:
            return
        yield rules
        for move in _fitting(properties, rules.types[point]):
            if len((described := self._extend(rules, move, point)).literals):
                yield described

    def _extend(self, rules: Rules, move: Move, point: int | None) -> Rules:
        edges = self._edges[move]
        new = tuple(range(len(rules.types), len(rules.types) + len(move.targets)))
        first = self.catalogue.first(move, new if point is None else (point, *new), edges.constants)
        literals = first + np.arange(len(edges.constants), dtype=np.int32)
        node = rules.example if point is None else rules.nodes[point]
        longer, rows, found = self._join(rules, node, edges, literals)
        if new:
            nodes = {k: column.take(found) for k, column in zip(new, edges.targets, strict=True)}
        else:
            nodes = {k: column.take(rows) for k, column in rules.nodes.items()}
        types = rules.types + tuple(move.mode.slots[slot].type for slot in move.targets)
        return replace(longer, nodes=nodes, types=types)

    def _join(
        self, rules: Rules, node: np.ndarray, edges: Edges, literals: np.ndarray
    ) -> tuple[Rules, np.ndarray, np.ndarray]:
        join = Join(rules.indptr[:-1], rules.indptr[1:], rules.example, node, edges)
        self._n_bindings += join.size
        self.budget.check(bindings=self._n_bindings)
        tally = join.tally(self.support, self.budget.check)
        if edges is self.conditions:
            tally = tally.take(literals[tally.choice] != NO_LITERAL)
        self._n_rules += len(tally)
        self.budget.check(candidates=self._n_rules)
        indptr = offsets(tally.n_rows)
        rows, found = join.gather(tally, indptr, np.arange(len(node), dtype=np.int32), True)
        longer = np.hstack(
            [rules.literals.take(tally.parent, axis=0), literals[tally.choice, None]]
        )
        return (
            Rules(longer, tally.fingerprint, indptr, rules.example.take(rows), {}, ()),
            rows,
            found,
        )

    def _merge_conditions(self, graph: ExampleGraph) -> tuple[Edges, np.ndarray]:
        """Put all conditions in one table, whose choice 0 is to add none. See `condition_nodes`."""
        examples = np.arange(len(self.support.groups), dtype=np.int64)
        pairs, literals = [examples << 32], [NO_LITERAL]
        joins_chain = [True]
        for move in self._bias.conditions:
            edges = graph.edges(move)
            first = self.catalogue.first(move, (), edges.constants)
            owners = np.repeat(examples, np.diff(edges.indptr))
            pairs.append(owners << 32 | edges.choice + len(literals))
            literals += range(first, first + len(edges.constants))
            joins_chain += [move.mode.name not in self._bias.without_chain] * len(edges.constants)
        merged = distinct(np.concatenate(pairs))
        choice = merged.astype(np.int32)
        common = np.bincount(choice, minlength=len(literals)) >= self.support.min_examples
        alone, with_chain = (merged[kept[choice]] for kept in (common, common & joins_chain))
        merged = np.r_[alone, with_chain + (len(examples) << 32)]
        indptr = offsets(np.bincount(merged >> 32, minlength=2 * len(examples)))
        renumbered = (np.cumsum(common) - 1).astype(np.int32)[merged.astype(np.int32)]
        edges = Edges(indptr, renumbered, [], [()] * int(common.sum()))
        return edges, np.array(literals, dtype=np.int32)[common]


def _fitting(moves: list[Move], point_type: str) -> list[Move]:
    return [m for m in moves if m.source is not None and m.mode.slots[m.source].type == point_type]
