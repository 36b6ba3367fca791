"""`splitvars`: let a clause use different variables for values that are equal in its seed."""

from collections import Counter
from dataclasses import replace
from itertools import islice, product

import numpy as np

from ilpmine.learn.covering.saturation import MAX_BOTTOM_LITERALS, Bottom
from ilpmine.logic.modes import INPUT, OUTPUT

_MOST_COPIES = 2  # Of a value, besides the head's.


def split_variables(bottom: Bottom) -> Bottom:
    """Give a value that arises twice several variables, and each literal every choice of them."""
    copies: dict[int, list[int]] = {}
    head, roles = list(bottom.head_arguments), np.zeros_like(bottom.head_roles)
    for position, (slot, column) in enumerate(zip(bottom.head.slots, bottom.columns, strict=True)):
        if head[position] >= 0:
            copies.setdefault(head[position], []).append(column)
            head[position], roles[column] = column, 1 if slot.kind == INPUT else -1
    rows, n_variables = bottom.literals.tolist(), bottom.n_variables
    made = Counter(row[1 + k] for row in rows for k in bottom.body_modes[row[0]].positions(OUTPUT))
    for variable, times in made.items():
        more = min(times, _MOST_COPIES) - (variable not in copies)
        copies.setdefault(variable, [variable]).extend(range(n_variables, n_variables + more))
        n_variables += more
    found = list(
        islice((x for row in rows for x in _choices(bottom, row, copies)), MAX_BOTTOM_LITERALS + 1)
    )
    return replace(
        bottom,
        head_arguments=tuple(head),
        head_roles=roles,
        literals=np.array(found[:MAX_BOTTOM_LITERALS], np.int32).reshape(
            -1, bottom.literals.shape[1]
        ),
        n_variables=n_variables,
        is_cut_short=bottom.is_cut_short or len(found) > MAX_BOTTOM_LITERALS,
    )


def _choices(
    bottom: Bottom, row: list[int], copies: dict[int, list[int]]
) -> "product[tuple[int, ...]]":
    end = 1 + len(bottom.body_modes[row[0]].slots)
    return product(*(copies.get(x, [x]) if 0 < k < end else [x] for k, x in enumerate(row)))
