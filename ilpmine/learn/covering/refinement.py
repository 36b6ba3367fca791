"""Add one literal of a bottom clause to each of many clauses, and count what they cover."""

import inspect
import zlib
from typing import Any, NamedTuple

import numpy as np

from ilpmine.learn import fingerprints
from ilpmine.learn.covering import backtracking, scores
from ilpmine.learn.covering.backtracking import (
    DECIDED,
    FAILS,
    HOLDS,
    IS_INPUT,
    N_COSTLY,
    N_MISSES,
    STEPS,
    TOO_COSTLY,
    TRUE,
    UNDECIDED,
    Scratch,
    Store,
    compile_part,
    count_bits,
    kernel,
    part_key,
    part_row,
    run_part,
)
from ilpmine.learn.covering.scores import Criteria, beats, score
from ilpmine.learn.fingerprints import KEY, mix, njit_bare, probe

PARENT, LITERAL, POSITIVES, NEGATIVES, IS_CANDIDATE = range(5)  # The fields of a child.
NEXT, N_CHILDREN, EFFORT, N_ECHOES = range(4)  # The fields of a level's progress.
EFFORT_PER_NODE = 4  # A clause met again under other variable names costs 1.
# A large bottom clause offers each parent the same unconnected literal hundreds of times over.
_MAX_ECHOES = 40
_ODD = np.int64(0x5851F42D4C957F2D)
_PAUSE_STEPS = 20_000_000  # Return to Python this often, for Ctrl-C and the time limit.


class Level(NamedTuple):
    """One round of refinement: clauses of one length in, clauses one literal longer out."""

    bodies: np.ndarray
    covers: np.ndarray
    classes: np.ndarray  # The positives in play, then the negatives, as bitsets.
    head_roles: np.ndarray  # By head column: 1 is an input, -1 an output that the body must bind.
    first_literal: int
    last_literal: int
    is_last: bool
    is_decisive: bool  # No hook can object, so a candidate raises the bar at once.
    max_effort: int
    max_steps: int
    seen: np.ndarray
    links: np.ndarray  # By variable: the body positions that mention it, as a bit mask.
    parts: np.ndarray  # By body position: the members and key of the part that ends there.
    progress: np.ndarray
    bar: np.ndarray
    children: np.ndarray
    child_covers: np.ndarray
    child_scores: np.ndarray


def _cached_for(stamp: int) -> Any:
    """numba notices edits of this file alone, but keeps a closure's values in its cache key."""

    def refine(store: Store, scratch: Scratch, level: Level, criteria: Criteria) -> bool:
        return stamp >= 0 and _refine(store, scratch, level, criteria)

    return njit_bare(cache=True, nogil=True)(refine)


_INLINED = "".join(map(inspect.getsource, (backtracking, fingerprints, scores)))
refine = _cached_for(zlib.crc32(_INLINED.encode()))


@kernel
def _refine(store: Store, scratch: Scratch, level: Level, criteria: Criteria) -> bool:
    """Make the children that might yet beat the best clause. Return False to be called again."""
    depth, n_literals = level.bodies.shape[1], level.last_literal - level.first_literal
    pause = store.counters[STEPS] + _PAUSE_STEPS
    progress = level.progress
    while progress[NEXT] < len(level.bodies) * n_literals:
        parent = progress[NEXT] // n_literals
        body_print, parent_key = _enter(store, scratch, level, parent)
        for literal in range(level.first_literal + progress[NEXT] % n_literals, level.last_literal):
            progress[NEXT] += 1
            touched = _touched(store, scratch, level, literal, depth)
            if touched < 0:
                continue
            scratch.body[depth] = literal
            members, key, merged_keys = _join(store, scratch, level, depth, touched)
            is_first = _is_new(level, parent_key - merged_keys + key)
            if not is_first and touched == 0 and depth > 0:
                progress[N_ECHOES] += 1
                if progress[N_ECHOES] > _MAX_ECHOES:
                    continue
            # Several parents can give one set of literals. The last round needs only the keys.
            is_wanted = (
                is_first if level.is_last else _is_new(level, body_print + mix(_ODD, literal))
            )
            progress[EFFORT] += EFFORT_PER_NODE if is_first else is_wanted or level.is_last
            if is_wanted:
                _try_child(store, scratch, level, criteria, parent, members, part_row(store, key))
            if progress[EFFORT] >= level.max_effort or progress[N_CHILDREN] == len(level.children):
                return True
            if store.counters[N_MISSES] == len(store.misses):
                return True
            if store.counters[STEPS] > pause:
                return False
        store.counters[STEPS] += n_literals
        progress[N_ECHOES] = 0
    return True


@kernel
def _enter(store: Store, scratch: Scratch, level: Level, parent: int) -> tuple[int, int]:
    """Note a parent's variables and parts. Fingerprint its set of literals, and its clause."""
    for variable in range(len(level.links)):
        level.links[variable] = 0
    body_print, clause_key = 0, 0
    for position in range(level.bodies.shape[1]):
        literal = np.int64(level.bodies[parent, position])
        touched = _touched(store, scratch, level, literal, position)
        scratch.body[position] = literal
        members, key, merged_keys = _join(store, scratch, level, position, touched)
        body_print += mix(_ODD, literal)
        clause_key += key - merged_keys
        for earlier in range(position):
            if members >> earlier & 1:
                level.parts[earlier, 0] = 0
        level.parts[position, 0], level.parts[position, 1] = members, key
        for slot in range(store.n_slots[scratch.literals[literal, 0]]):
            if scratch.literals[literal, 1 + slot] >= 0:
                level.links[scratch.literals[literal, 1 + slot]] |= 1 << position
    return body_print, clause_key


@kernel
def _touched(store: Store, scratch: Scratch, level: Level, literal: int, depth: int) -> int:
    """Return the body positions that a literal shares a variable with, head variables aside.

    Return -1 if the body has the literal already, or lacks one of its inputs.
    """
    mode, touched = scratch.literals[literal, 0], 0
    for slot in range(store.n_slots[mode]):
        variable = scratch.literals[literal, 1 + slot]
        if variable < 0:
            continue
        is_in_head, links = variable < len(level.head_roles), level.links[variable]
        if not is_in_head:
            touched |= links
        is_known = links != 0 or (is_in_head and level.head_roles[variable] > 0)
        if not is_known and store.slot_kinds[mode, slot] == IS_INPUT:
            return -1
    for position in range(depth):
        if scratch.body[position] == literal:
            return -1
    return touched


@kernel
def _join(
    store: Store, scratch: Scratch, level: Level, position: int, touched: int
) -> tuple[int, int, int]:
    """Return the members and key of a literal's part, and the summed keys of those it absorbs."""
    literal, members, merged_keys = scratch.body[position], 1 << position, 0
    if touched == 0 and scratch.lone_keys[literal] != 0:
        return members, scratch.lone_keys[literal], merged_keys
    for earlier in range(position):
        if level.parts[earlier, 0] & touched:
            members |= level.parts[earlier, 0]
            merged_keys += level.parts[earlier, 1]
    key = part_key(store, scratch, members)
    if touched == 0:
        scratch.lone_keys[literal] = key
    return members, key, merged_keys


@kernel
def _is_new(level: Level, fingerprint: int) -> bool:
    fingerprint |= 1 << 62  # Never 0, which marks an empty entry.
    entry = probe(level.seen, fingerprint)
    is_new = level.seen[entry, KEY] == 0
    level.seen[entry, KEY] = fingerprint
    return is_new


@kernel
def _binds_outputs(store: Store, scratch: Scratch, level: Level) -> bool:
    literal = scratch.body[level.bodies.shape[1]]
    for column in range(len(level.head_roles)):
        uses = level.links[column] + (level.head_roles[column] >= 0)
        for slot in range(store.n_slots[scratch.literals[literal, 0]]):
            uses += scratch.literals[literal, 1 + slot] == column
        if uses == 0:
            return False
    return True


@kernel
def _try_child(
    store: Store,
    scratch: Scratch,
    level: Level,
    criteria: Criteria,
    parent: int,
    members: int,
    row: int,
) -> None:
    depth, child = level.bodies.shape[1], level.progress[N_CHILDREN]
    length = depth + 2
    best = (level.bar[0], int(level.bar[1]))
    positives, is_sure = _count(store, scratch, level, members, row, parent, np.int64(0), np.inf)
    if not beats(criteria, positives, 0, length, best):
        return
    # A clause that will not be refined needs no exact count once it has too many negatives.
    enough = criteria.noise if level.is_last else np.inf
    negatives, is_exact = _count(store, scratch, level, members, row, parent, np.int64(1), enough)
    if negatives < 0:
        return
    is_candidate = beats(criteria, positives, negatives, length, best)
    is_candidate = is_candidate and _binds_outputs(store, scratch, level)
    level.child_scores[child] = score(criteria, positives, negatives, length)
    if is_candidate and is_sure and is_exact and level.is_decisive:
        level.bar[0], level.bar[1] = level.child_scores[child], positives - negatives
    if is_candidate or not level.is_last:
        level.children[child, PARENT] = parent
        level.children[child, LITERAL] = scratch.body[depth]
        level.children[child, POSITIVES] = positives
        level.children[child, NEGATIVES] = negatives
        level.children[child, IS_CANDIDATE] = is_candidate
        level.progress[N_CHILDREN] += 1


@kernel
def _count(
    store: Store,
    scratch: Scratch,
    level: Level,
    members: int,
    row: int,
    parent: int,
    label: int,
    enough: float,
) -> tuple[int, bool]:
    """Count a child's examples of one class (-1 if too costly), and say if all were decided.

    The positives come first. An undecided example counts as covered until Prolog has answered.
    """
    bits, child = store.part_bits, level.progress[N_CHILDREN]
    count, is_sure, length, column = 0, True, 0, 0
    for word in range(level.covers.shape[1]):
        wanted = level.covers[parent, word] & level.classes[label, word]
        if wanted == 0:  # Most words hold the other class, and their bits need not be fetched.
            level.child_covers[child, word] *= label
            continue
        pending = wanted & ~bits[row, word, DECIDED]
        covered = wanted & bits[row, word, TRUE]
        if pending and length == 0:
            length, column = compile_part(store, scratch, members)
        while pending and count + count_bits(covered) <= enough:
            bit = pending & -pending
            pending ^= bit
            example = 64 * word + count_bits(bit - 1)
            twin = store.twins[example, column] if column >= 0 else example
            outcome = _decide(store, scratch, row, length, twin, level.max_steps)
            if outcome == TOO_COSTLY:
                store.counters[N_COSTLY] += 1
                return -1, False
            is_sure &= outcome != UNDECIDED
            covered |= bit * (outcome != FAILS)
            bits[row, word, DECIDED] |= bit * (outcome != UNDECIDED)
            bits[row, word, TRUE] |= bit * (outcome == HOLDS)
        level.child_covers[child, word] = covered | level.child_covers[child, word] * label
        count += count_bits(covered)
        if count > enough:
            break
    return count, is_sure


@kernel
def _decide(store: Store, scratch: Scratch, row: int, length: int, example: int, steps: int) -> int:
    bits, word, bit = store.part_bits, example >> 6, 1 << (example & 63)
    if bits[row, word, DECIDED] & bit:
        return HOLDS if bits[row, word, TRUE] & bit else FAILS
    outcome = run_part(store, scratch, length, example, steps)
    bits[row, word, DECIDED] |= bit * (outcome <= FAILS)
    bits[row, word, TRUE] |= bit * (outcome == HOLDS)
    return outcome
