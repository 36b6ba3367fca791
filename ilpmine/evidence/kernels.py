"""The compiled loops behind the tests and the model.

They allocate nothing and use no array expressions, which keeps their first compilation short.
Unsigned indices spare numba its check for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats, Ints

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]
Rows = NDArray[np.unsignedinteger]

# Draws counted at once: a few SIMD additions for each covered segment.
BLOCK = 256
_AT_ONCE = 6
_ROWS_BEFORE_OVERFLOW = 42 * _AT_ONCE

_compile = njit(cache=True, nogil=True, error_model="numpy")


@_compile
def condition_on_totals(
    odds: Floats, bounds: Ints, totals: Ints, take: Singles, chance: Floats, scratch: Floats
) -> float:
    """Condition independent labels with these odds on each group's number of errors.

    Fills `take[i, j]`, the probability that row `i` is an error when `j` are still to be placed,
    and `chance[i]`, its probability overall. Returns the log of the normalising constant. Ratios
    of successive symmetric polynomials stand in for the polynomials, which would overflow.
    """
    log_constant = 0.0
    for group in range(len(totals)):
        total = totals[group]
        for j in range(total + 1):
            scratch[j] = 0.0
        for i in range(bounds[group + 1] - 1, bounds[group] - 1, -1):
            skip = 1.0
            for j in range(1, total + 1):
                both = scratch[j] + odds[i]
                take[i, j] = odds[i] / both
                skip, scratch[j] = scratch[j] / both, both * skip
        for j in range(1, total + 1):
            log_constant += np.log(scratch[j])
            scratch[j] = 1.0 if j == total else 0.0
        for i in range(bounds[group], bounds[group + 1]):
            for j in range(1, total + 1):
                moved = scratch[j] * take[i, j]
                scratch[j] -= moved
                scratch[j - 1] += moved
                chance[i] += moved
    return log_constant


@_compile
def centre_within(values: Floats, share: Floats, bounds: Ints, mean: Floats, out: Floats) -> None:
    """Take from each row its group's mean, weighted by `share`. `mean` is scratch space."""
    for group in range(len(bounds) - 1):
        for j in range(len(mean)):
            mean[j] = 0.0
        for i in range(bounds[group], bounds[group + 1]):
            for j in range(len(mean)):
                mean[j] += share[i] * values[i, j]
        for i in range(bounds[group], bounds[group + 1]):
            for j in range(len(mean)):
                out[i, j] = values[i, j] - mean[j]


@_compile
def draw_labels(
    take: Singles, bounds: Ints, totals: Ints, rows: Ints, uniform: Singles, left: Rows, out: Bytes
) -> None:
    """Fill `out[segment, draw]` with exact, independent draws."""
    for group in range(len(totals)):
        for draw in range(BLOCK):
            left[draw] = totals[group]
        for i in range(bounds[group], bounds[group + 1]):
            for draw in range(BLOCK):
                error = uniform[i, draw] < take[i, left[draw]]
                out[rows[i], draw] = error
                left[draw] -= error


@_compile
def sum_covered(indptr: Ints, indices: Rows, values: Ints, running: Ints, out: Ints) -> None:
    """Sum `values` over the segments that each rule covers. `running` is scratch space.

    Most rules are small, so one running total over all of them is far faster than a loop for each.
    It may wrap around, which its differences undo.
    """
    total = before = rule = 0
    for first in range(0, len(indices) + 1, len(running) - 1):
        part = indices[first : first + len(running) - 1]
        running[0] = total
        for k in range(len(part)):
            total += values[part[k]]
            running[k + 1] = total
        while rule < len(out) and indptr[rule + 1] <= first + len(part):
            after = running[np.uint64(indptr[rule + 1] - first)]
            out[rule], before = after - before, after
            rule += 1


@_compile
def unpack_scores(
    sums: Ints, unit: float, total: float, ridge: float, excess: Singles, squared: Singles
) -> None:
    """Fill each rule's excess and squared score. `total` is the variance of all segments.

    `sums` has the excess in the upper half of its bits and the variance in the lower, in `unit`s.
    """
    step, whole, prior = np.float32(unit), np.float32(total), np.float32(ridge)
    for rule in range(len(sums)):
        excess[rule] = np.float32(np.int32(sums[rule] >> 32)) * step
        variance, gain = np.float32(np.int32(sums[rule])) * step, max(excess[rule], np.float32(0))
        squared[rule] = gain * gain / (variance - variance * variance / whole + prior)


@_compile
def squared_sums(
    indptr: Ints, indices: Rows, rules: Ints, values: Singles, sums: Singles, out: Floats
) -> None:
    """Add up the rows of `values` that each of `rules` covers, and fill the squared length."""
    for position in range(len(rules)):
        rule = rules[position]
        for k in range(np.uint64(indptr[rule]), np.uint64(indptr[rule + 1])):
            row = indices[k]
            for j in range(np.uint64(len(sums))):
                sums[j] += values[row, j]
        for j in range(np.uint64(len(sums))):
            out[position] += sums[j] * sums[j]
            sums[j] = 0


@_compile
def serial_correlations(
    indptr: Ints,
    indices: Rows,
    rules: Ints,
    previous: Ints,
    group: Ints,
    size: Ints,
    marked: Bytes,
    count: Ints,
    out: Floats,
) -> None:
    """Fill each rule's correlation with itself one row earlier, beyond what shuffling gives.

    `marked` and `count` are zeroed scratch space, by row and by group.
    """
    for position in range(len(rules)):
        first, last = indptr[rules[position]], indptr[rules[position] + 1]
        for k in range(first, last):
            marked[indices[k]] = 1
            count[group[indices[k]]] += 1
        pairs = variance = 0.0
        for k in range(first, last):
            g = group[indices[k]]
            pairs += marked[previous[indices[k]]] - (count[g] - 1) / size[g]
            variance += 1 - count[g] / size[g]
        for k in range(first, last):
            marked[indices[k]] = count[group[indices[k]]] = 0
        out[position] = pairs / (variance + 1)


@_compile
def standardise(
    indptr: Ints, indices: Rows, rules: Ints, table: Floats, group: Rows, seen: Floats, out: Singles
) -> None:
    """Fill the statistic, null mean, scale and highest possible statistic of each of `rules`.

    `table` has a segment's label, chance, share of its group's variance, and that variance. A rule
    with share `s` of a group varies by `s * (1 - s)` of it, since the group's total is fixed.
    `seen` is scratch space: the last rule that met each group, and its share so far.
    """
    for rule in rules:
        count = mean = variance = 0.0
        for k in range(np.uint64(indptr[rule]), np.uint64(indptr[rule + 1])):
            row = indices[k]
            g, share = group[row], table[row, 2]
            before = seen[g, 1] * (seen[g, 0] == rule)
            seen[g, 0], seen[g, 1] = rule, before + share
            count += table[row, 0]
            mean += table[row, 1]
            variance += table[row, 3] * share * (1 - 2 * before - share)
        scale = 1 / np.sqrt(variance + 1)
        out[0, rule], out[1, rule], out[2, rule] = (count - mean) * scale, mean, scale
        out[3, rule] = (indptr[rule + 1] - indptr[rule] - mean) * scale


def two_to_a_byte(draws: Bytes) -> tuple[Bytes, Rows]:
    """Pack a block of draws, since reading them is most of a scan's time.

    Also return where each segment's begin. Those that never hold an error share a last, blank row.
    """
    low, high = np.hsplit(draws[holds := draws.any(axis=1)], 2)
    rows = np.where(holds, np.cumsum(holds) - 1, len(low)).astype(np.uint64)
    blank = np.zeros(BLOCK // 2, dtype=np.uint8)
    return np.append(low | high << 4, blank), rows * np.uint64(len(blank))


@_compile
def raise_maxima(
    indptr: Ints,
    indices: Rows,
    labels: Bytes,
    where: Rows,
    mean: Singles,
    scale: Singles,
    ceiling: Singles,
    other_mean: Singles,
    other_scale: Singles,
    maxima: Singles,
    count: Bytes,
    carried: Singles,
    places: Rows,
    enough: float,
) -> None:
    """Raise each draw's maximum to `(errors covered - mean) * scale` of every rule above it.

    That value is capped by the same for the other mean and scale.
    A rule is skipped when its `ceiling`, or its best draw, cannot lift the lowest maximum.
    The scan ends once every maximum is `enough`.
    `labels` and `where` come from `two_to_a_byte`. `count`, `carried` and `places` are zeroed
    scratch space.
    """
    block, half, lowest = np.uint64(BLOCK), np.uint64(BLOCK // 2), np.float32(-np.inf)
    blank = np.uint64(len(labels)) - half
    for rule in range(len(indptr) - 1):
        k, stop = indptr[rule], indptr[rule + 1]
        if ceiling[rule] <= lowest or k == stop:
            continue
        size = np.uint64(0)
        for position in range(np.uint64(k), np.uint64(stop)):
            places[size] = place = where[indices[position]]
            size += np.uint64(place != blank)
        centre, factor, most = mean[rule], scale[rule], np.uint8(0)
        if (np.float32(size) - centre) * factor <= lowest:
            continue
        for spare in range(np.uint64(_AT_ONCE)):
            places[size + spare] = blank
        n_rows = int(np.int64(size))
        for first in range(0, max(n_rows, 1), _ROWS_BEFORE_OVERFLOW):
            if first:
                for j in range(block):
                    carried[j] += np.float32(count[j])
            for j in range(block):
                count[j] = 0
            for k in range(first, min(n_rows, first + _ROWS_BEFORE_OVERFLOW), _AT_ONCE):
                a, b, c = places[k], places[k + 1], places[k + 2]
                d, e, f = places[k + 3], places[k + 4], places[k + 5]
                for j in range(half):
                    some = labels[a + j] + labels[b + j] + labels[c + j]
                    both = np.uint8(some + labels[d + j] + labels[e + j] + labels[f + j])
                    count[j] += both & np.uint8(15)
                    count[half + j] += both >> np.uint8(4)
        other_centre, other_factor = other_mean[rule], other_scale[rule]
        for j in range(block):
            most = count[j] if count[j] > most else most
        if size <= _ROWS_BEFORE_OVERFLOW and (np.float32(most) - centre) * factor <= lowest:
            continue
        raised = False
        for j in range(block):
            errors = carried[j] + np.float32(count[j])
            value = min((errors - centre) * factor, (errors - other_centre) * other_factor)
            raised |= value > maxima[j]
            maxima[j] = value if value > maxima[j] else maxima[j]
            carried[j] = 0
        if raised or lowest == -np.inf:
            lowest = maxima[0]
            for j in range(block):
                lowest = min(lowest, maxima[j])
            if lowest >= enough:
                return
