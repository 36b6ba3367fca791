"""Coverage of one connected part of a clause, by backtracking over the literal tables.

Parts that share only head variables hold independently, so a clause's coverage is the AND of its
parts' bitsets. Each part keeps two bitsets for all seeds and folds: the examples decided so far,
and those where it holds. Bindings are never stored, so no join can exhaust memory.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from ilpmine.learn.fingerprints import COUNT, KEY, START, mix, njit_bare, probe

IS_INPUT, IS_OUTPUT, IS_CONSTANT = range(3)
HOLDS, FAILS, UNDECIDED, TOO_COSTLY = range(4)
N_PARTS, N_MISSES, STEPS, N_COSTLY = range(4)  # The counters.
DECIDED, TRUE = range(2)
_CALL, _N_BOUND, _N_FREE, _CURSOR, _LEFT, OPERANDS = range(6)  # The fields of a program's line.
_ODD = 0x2545F4914F6CDD1D

# For the pieces of `refinement.refine`, which are compiled into it.
kernel = njit_bare(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, cache=False)


class Store(NamedTuple):
    """What lasts from one search to the next."""

    entries: np.ndarray  # The literal tables' index and cells.
    cells: np.ndarray
    slot_kinds: np.ndarray  # By mode.
    n_slots: np.ndarray
    first_call: np.ndarray  # A mode has one kind of call for each set of outputs that is bound.
    table_of: np.ndarray  # By kind of call; -1 until it is first needed.
    is_complete: np.ndarray
    head_values: np.ndarray
    twins: np.ndarray  # The first example with the same value, by example and head column.
    part_index: np.ndarray
    part_bits: np.ndarray  # The last row is scratch space, for when the rest are taken.
    misses: np.ndarray  # Calls that Prolog has yet to answer.
    recent_misses: np.ndarray  # Fingerprints that keep most repeats out of `misses`.
    counters: np.ndarray


class Scratch(NamedTuple):
    """Working space for one bottom clause."""

    literals: np.ndarray
    lone_keys: np.ndarray  # By literal: its key as a part of its own, or 0 if not known yet.
    body: np.ndarray
    program: np.ndarray
    values: np.ndarray  # By variable.
    marks: np.ndarray  # By variable; all zero between calls.


@intrinsic
def _count_bits(_context: Any, word: Any) -> Any:
    """Count the set bits of a 64-bit word."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


count_bits: Any = _count_bits


@kernel
def part_key(store: Store, scratch: Scratch, members: int) -> int:
    """Fingerprint the body literals in the bit mask `members`, whatever their variables' names."""
    literals, marks = scratch.literals, scratch.marks
    n_head = store.head_values.shape[1]
    key, n_named, position = 0, 0, 0
    while members >> position:
        if members >> position & 1:
            literal = scratch.body[position]
            key = (key + 1 + literals[literal, 0]) * _ODD
            for slot in range(store.n_slots[literals[literal, 0]]):
                argument = np.int64(literals[literal, 1 + slot])
                if argument >= n_head:
                    if marks[argument] == 0:
                        scratch.values[n_named] = argument
                        n_named += 1
                        marks[argument] = n_head + n_named
                    argument = marks[argument]
                key = (key + argument) * _ODD
        position += 1
    for named in range(n_named):
        marks[scratch.values[named]] = 0
    return mix(key, n_named)


@kernel
def part_row(store: Store, key: int) -> int:
    """Return the row of a part's bitsets, which are empty for a new part."""
    entry = probe(store.part_index, key)
    if store.part_index[entry, KEY] == key:
        return store.part_index[entry, START]
    row = store.counters[N_PARTS]
    if row < len(store.part_bits) - 1:
        store.part_index[entry, KEY], store.part_index[entry, START] = key, row
        store.counters[N_PARTS] += 1
    for word in range(store.part_bits.shape[1]):
        store.part_bits[row, word, DECIDED] = store.part_bits[row, word, TRUE] = 0
    return row


@kernel
def compile_part(store: Store, scratch: Scratch, members: int) -> tuple[int, int]:
    """Write a part's program. Return its length, and its head column if it uses just one."""
    literals, program, marks = scratch.literals, scratch.program, scratch.marks
    n_head = store.head_values.shape[1]
    length, column, position = 0, -1, 0
    while members >> position:
        if members >> position & 1:
            literal = scratch.body[position]
            mode = literals[literal, 0]
            call, output_bit, n_bound, n_free = store.first_call[mode], 1, 0, 0
            for slot in range(store.n_slots[mode]):
                argument = literals[literal, 1 + slot]
                is_bound = argument < n_head or marks[argument] > 0
                if 0 <= argument < n_head:
                    column = argument if column == -1 or column == argument else -2
                if store.slot_kinds[mode, slot] == IS_OUTPUT:
                    call += output_bit * is_bound
                    output_bit *= 2
                if is_bound:
                    program[length, OPERANDS + n_bound] = argument
                    n_bound += 1
            for slot in range(store.n_slots[mode]):
                argument = literals[literal, 1 + slot]
                if argument >= n_head and not 0 < marks[argument] <= length:
                    # A new variable that the literal repeats is compared the second time.
                    operand = ~argument if marks[argument] else argument
                    program[length, OPERANDS + n_bound + n_free] = operand
                    marks[argument] = length + 1
                    n_free += 1
            program[length, _CALL] = call
            program[length, _N_BOUND], program[length, _N_FREE] = n_bound, n_free
            length += 1
        position += 1
    for line in range(length):
        for free in range(program[line, _N_FREE]):
            operand = program[line, OPERANDS + program[line, _N_BOUND] + free]
            marks[max(operand, ~operand)] = 0
    return length, column


@kernel
def _open_call(store: Store, program: np.ndarray, values: np.ndarray, line: int) -> bool:
    """Point a line at the answers of its call. If there are none yet, note the call and say no."""
    call = program[line, _CALL]
    key = mix(0, store.table_of[call])
    for bound in range(program[line, _N_BOUND]):
        operand = program[line, OPERANDS + bound]
        key = mix(key, values[operand] if operand >= 0 else ~operand)
    entry = probe(store.entries, key)
    program[line, _CURSOR] = store.entries[entry, START]
    program[line, _LEFT] = store.entries[entry, COUNT]
    if store.entries[entry, KEY] != 0 or store.is_complete[call]:
        return True
    miss, recent = store.counters[N_MISSES], (key + call) & (len(store.recent_misses) - 1)
    if miss < len(store.misses) and store.recent_misses[recent] != key + call:
        store.recent_misses[recent] = key + call
        store.misses[miss, 0] = call
        for bound in range(program[line, _N_BOUND]):
            operand = program[line, OPERANDS + bound]
            store.misses[miss, 1 + bound] = values[operand] if operand >= 0 else ~operand
        store.counters[N_MISSES] += 1
    return False


@kernel
def run_part(store: Store, scratch: Scratch, length: int, example: int, max_steps: int) -> int:
    """Look for one way to satisfy the compiled part in one example."""
    program, values = scratch.program, scratch.values
    for column in range(store.head_values.shape[1]):
        values[column] = store.head_values[example, column]
    line, steps, is_new, outcome = 0, 0, True, FAILS
    while 0 <= line < length and steps < max_steps:
        steps += 1
        if is_new and not _open_call(store, program, values, line):
            outcome = UNDECIDED
        is_new = program[line, _LEFT] > 0
        if not is_new:
            line -= 1
            continue
        cursor, first = program[line, _CURSOR], OPERANDS + program[line, _N_BOUND]
        for free in range(program[line, _N_FREE]):
            operand = program[line, first + free]
            if operand >= 0:
                values[operand] = store.cells[cursor + free]
            elif values[~operand] != store.cells[cursor + free]:
                is_new = False
        program[line, _CURSOR] += program[line, _N_FREE]
        program[line, _LEFT] -= 1
        line += is_new
    store.counters[STEPS] += steps
    if line == length:
        return HOLDS
    return TOO_COSTLY if line >= 0 and outcome == FAILS else outcome
