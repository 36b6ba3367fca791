"""A sentence on what differs across each change, by mining's bins, facts and learner."""

from collections.abc import Iterator, Mapping

import numpy as np

from ilpmine.core.progress import stage
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.learn.complete.bias import bias_source
from ilpmine.learn.complete.search import complete_search
from ilpmine.learn.proof import prove_each
from ilpmine.logic.problem import Problem, example_texts, load_problem
from ilpmine.rules.facts import ShapeTable, bundled_source, example_names, shape_sources
from ilpmine.rules.sentences import SignalWords, sentence, wording_facts
from ilpmine.rules.shapes import ShapeBins
from ilpmine.rules.signals import WindowedSignal

_WINDOWS_A_SIDE = 20
_SHORTEST_WINDOW, _LONGEST_WINDOW = 3, 128
_MAX_STEPS = 2
#: The least difference between the sides in the share of windows, and what a literal must add.
_LEAST_DIFFERENCE, _PRICE_A_LITERAL = 0.4, 0.1


def learn_sentences(signal: Signal, changes: Mapping[int, tuple[Ints, str]]) -> dict[int, str]:
    """Describe each change, given the three rows that bound its regimes, and its column.

    A change is left out if no rule tells the sides apart, both near the change and further off.
    """
    sources = [*shape_sources(1), bundled_source("regimes.pl"), bias_source(_MAX_STEPS)]
    rate, found = typical_rate(signal.time), {}
    has_unit = signal.is_datetime or signal.time_unit_s != 1
    time_unit = ("s", 1 / signal.time_unit_s) if has_unit else ("time units", 1.0)
    with stage("Describing changes", len(changes)) as advance, load_problem(sources) as problem:
        for key, (bounds, column) in changes.items():
            words = SignalWords(f"the column “{column}”", "", *time_unit)
            values = signal.values[:, signal.columns.index(column)]
            for sides in _sides(*bounds):
                windows = WindowedSignal.cut(values, signal.time, sides, rate)
                if text := _contrast(problem, windows, words):
                    found[key] = text
                    break
            advance()
    return found


def _sides(start: int, split: int, stop: int) -> Iterator[Windows]:
    """Spread windows over each regime, outward from the change: long ones, then shorter ones."""
    shorter, outward = min(split - start, stop - split), np.linspace(0, 1, _WINDOWS_A_SIDE)
    longest = min(max(shorter // 8, _SHORTEST_WINDOW), _LONGEST_WINDOW, shorter // 2)
    for length in (longest, longest // 2, longest // 5):
        if length >= _SHORTEST_WINDOW:
            before = split - length - outward * (split - start - length)
            starts = np.append(before, split + outward * (stop - split - length)).astype(np.int64)
            yield Windows(starts, starts + length)


def _contrast(problem: Problem, windows: WindowedSignal, words: SignalWords) -> str | None:
    rows, names = np.arange(len(windows.windows)), example_names(len(windows.windows))
    bins = {"signal": ShapeBins.fit(windows, rows)}
    shapes = ShapeTable.encode({"signal": windows}, bins, rows)
    problem.set_facts(shapes.facts(names) | wording_facts(bins, {"signal": words}))
    space = complete_search(problem, names, rows, _WINDOWS_A_SIDE // 3, 1)
    if not len(space):
        return None
    covers = np.zeros((len(space), len(rows)))
    covers[np.repeat(np.arange(len(space)), np.diff(space.indptr)), space.indices] = 1
    shares = covers.reshape(len(space), 2, 2, -1).mean(axis=3)  # by side, and by near or far
    gains = shares[:, 1] - shares[:, 0]
    scores = np.abs(gains.mean(axis=1)) - np.ptp(gains, axis=1) / 4
    best = int(np.argmax(scores - _PRICE_A_LITERAL * space.lengths))
    if scores[best] < _LEAST_DIFFERENCE:
        return None
    clause = space.clause(best)
    heads = example_texts(clause.head, names)
    (holds,) = prove_each(problem, [clause], heads, [space.covered(best)])
    before, after = holds.reshape(2, -1).mean(axis=1)
    text = sentence(problem, clause).removesuffix(".")
    return f"{text} in {before:.0%} of windows before, and {after:.0%} after."
