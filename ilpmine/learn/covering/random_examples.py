"""Learning from positives only: random examples show how general a clause is."""

from collections.abc import Sequence

import numpy as np

from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.modes import Mode, slot_list
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Verbatim, list_text, split_list, term_text


def random_examples(
    problem: Problem,
    heads: Sequence[Mode],
    positives: Sequence[str],
    settings: LearnSettings,
    seed: int,
) -> list[str]:
    """Draw each argument on its own: from its type's predicate, or else from the positives."""
    rng = np.random.default_rng(seed)
    pools = [(head, _values(problem, head, positives, settings.condition)) for head in heads]
    usable = [(head, pool) for head, pool in pools if all(pool)]
    examples = []
    for choice in rng.integers(len(usable), size=settings.gsamplesize) if usable else ():
        head, pool = usable[choice]
        drawn = [Verbatim(values[rng.integers(len(values))]) for values in pool]
        examples.append(term_text(head.fill(drawn)))
    return examples


def _values(
    problem: Problem, head: Mode, positives: Sequence[str], condition: bool
) -> list[list[str]]:
    width = len(head.slots)
    reply = problem.ask("head_values", head.goal, slot_list(range(width)), list_text(positives))
    cells = split_list(reply.split("\n", 1)[1])
    return [
        (not condition and split_list(problem.ask("type_values", slot.type))) or cells[k::width]
        for k, slot in enumerate(head.slots)
    ]
