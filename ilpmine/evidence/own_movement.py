"""How each person's own movement changes with time or a condition, as columns for the baseline.

Someone who tires more, or finds a condition harder, both moves differently and errs more. Their few
errors cannot show how much, but their movement can.
"""

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.design import Design, codes, group_means

DIRECTIONS = 3
SEGMENTS_A_WAVE = 3
# A change is real when its variance is this many times what chance gives.
REAL_CHANGE = 1.5


def relative_ranks(design: Design, measures: Floats) -> Floats:
    """Rank each measure, and take off what is usual for the subtask and for the stretch."""
    ranks = pd.DataFrame(measures).rank(pct=True).fillna(0.5).to_numpy()
    ranks = ranks - group_means(ranks, codes(design.subtask))
    return ranks - group_means(ranks, design.stretch)


def drift(design: Design, ranks: Floats) -> Floats:
    """Return each stretch's trend, and any quicker swings that the movement really has."""
    stretch = design.stretch
    size = np.bincount(stretch)[stretch]
    phase = (design.place - group_means(design.place.astype(float), stretch)) / size + 0.5
    # A quicker wave would be little more than each segment's own movement.
    waves = [np.cos(np.pi * k * phase) * (size >= SEGMENTS_A_WAVE * k + 2) for k in range(1, 7)]
    trend, _ = _fitted(ranks, waves[:2], stretch)
    swings = _real_part(ranks - trend, waves[2:], stretch, already=3 * (stretch.max() + 1))
    return np.c_[_scaled(trend @ _main_directions(trend)), swings]


def response(design: Design, ranks: Floats, shapes: Floats) -> Floats:
    """Return how each person's movement follows the columns of `shapes`, where it really does."""
    return _real_part(ranks, list(shapes.T), design.person, already=design.stretch.max() + 1)


def _real_part(ranks: Floats, shapes: list[Floats], group: Ints, already: int) -> Floats:
    """`already` counts the numbers that have been fitted to the ranks before."""
    fitted, count = _fitted(ranks, shapes, group)
    main, left = _main_directions(fitted), max(len(ranks) - already - count, 1)
    taken, rest = ((fitted @ main) ** 2).sum(axis=0), (((ranks - fitted) @ main) ** 2).sum(axis=0)
    return _scaled(fitted @ main[:, taken * left > REAL_CHANGE * rest * count + 1e-9])


def _fitted(values: Floats, shapes: list[Floats], group: Ints) -> tuple[Floats, float]:
    """Fit the shapes within each group by least squares, and count the numbers fitted."""
    fitted, units = np.zeros_like(values), [np.ones(len(values))]
    for shape in shapes:
        for unit in units:
            shape = shape - unit * group_means(unit * shape, group)
        size = np.sqrt(group_means(shape**2, group))
        units.append(np.divide(shape, size, out=np.zeros(len(size)), where=size > 1e-6))
        fitted += units[-1][:, None] * group_means(units[-1][:, None] * values, group)
    return fitted, sum(float(unit @ (unit / np.bincount(group)[group])) for unit in units[1:])


def _main_directions(values: Floats) -> Floats:
    return np.linalg.eigh(values.T @ values)[1][:, -DIRECTIONS:]


def _scaled(columns: Floats) -> Floats:
    return columns / (np.sqrt((columns**2).mean(axis=0)).max(initial=0) + 1e-10)
