"""Generalized change detection: change in which models explain the signal."""

import heapq
from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.calibration import log_posteriors
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import Stream

_WINDOWS_EACH_SIDE = 2
_CANDIDATE_SCORE = 0.2


@dataclass(frozen=True, eq=False)
class SituationChanges:
    """The `rows` of a signal that start a new regime, and a `score` from 0 to 1 for every row.

    `window` is the models' window, in the unit of the signal's time.
    """

    rows: Ints
    score: Floats
    window: float


def activations(log_likelihoods: Floats, temperature: float) -> Floats:
    """The activation vector of each step: the probability of each model given the window."""
    return np.exp(log_posteriors(log_likelihoods, temperature))


def contrast(stream: Stream, values: Floats) -> Floats:
    """The mean of `values` (steps, columns) from each step on, less their mean before it.

    It is zero within a window of a gap or an end, where one side is too short to tell.
    """
    runs, overlap = stream.step_runs, stream.layout.steps_per_window
    step = np.arange(len(values))
    first = np.maximum(step - _WINDOWS_EACH_SIDE * overlap, np.repeat(runs.start, runs.lengths))
    stop = np.minimum(step + _WINDOWS_EACH_SIDE * overlap, np.repeat(runs.stop, runs.lengths))
    totals = _running_totals(values)
    before = (totals[step] - totals[first]) / np.maximum(step - first, 1)[:, None]
    after = (totals[stop] - totals[step]) / (stop - step)[:, None]
    return (after - before) * (np.minimum(step - first, stop - step) >= overlap)[:, None]


def change_score(stream: Stream, active: Floats) -> Floats:
    """The share of activation that moves to other models at each step."""
    return np.minimum(np.abs(contrast(stream, active)).sum(axis=1) / 2, 1)


def changes_in(model: SituationModel, signal: Signal, stream: Stream) -> SituationChanges:
    """Score every row, and keep the peaks between which the activations really differ."""
    from scipy.signal import find_peaks

    active = activations(model.log_likelihoods(stream), model.temperature)
    score, overlap = change_score(stream, active), stream.layout.steps_per_window
    found = [np.empty(0, dtype=np.int64)]
    for run in stream.step_runs.slices():
        peaks = find_peaks(score[run], height=_CANDIDATE_SCORE, distance=overlap)[0]
        found.append(run.start + _supported(active[run] / overlap, peaks, len(active) / overlap))
    spans = Windows.from_intervals(signal.time * signal.time_unit_s, *stream.step_times)
    by_row = np.zeros(len(signal.time))
    by_row[spans.rows()] = np.repeat(score, spans.lengths)
    rows = np.unique(spans.start[np.concatenate(found)])
    return SituationChanges(rows, by_row, model.layout.window / signal.time_unit_s)


def _running_totals(values: Floats) -> Floats:
    totals = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=totals[1:])
    return totals


def _supported(counts: Floats, peaks: Ints, n_windows: float) -> Ints:
    """Drop the weakest peak until every one that is left pays for itself.

    Models that share one regime take turns by chance, which raises peaks. So each stretch is
    read as draws from a mix of models, and a change must beat the Bayesian information criterion.
    """
    totals = _running_totals(counts)
    edges = [0, *peaks.tolist(), len(counts)]
    before = dict(zip(edges[1:], edges, strict=False))
    after = {first: stop for stop, first in before.items()}

    def entry(peak: int) -> tuple[float, int, int, int]:
        left, right = totals[peak] - totals[before[peak]], totals[after[peak]] - totals[peak]
        gain = _cost(left + right) - _cost(left) - _cost(right) - np.log(n_windows)
        return gain, peak, before[peak], after[peak]

    kept = set(edges[1:-1])
    queue = sorted(map(entry, kept))
    while queue and queue[0][0] < 0:
        _, peak, first, stop = heapq.heappop(queue)
        if peak in kept and (first, stop) == (before[peak], after[peak]):
            kept.remove(peak)
            after[first], before[stop] = stop, first
            for neighbour in kept & {first, stop}:
                heapq.heappush(queue, entry(neighbour))
    return np.array(sorted(kept), dtype=np.int64)


def _cost(counts: Floats) -> float:
    """Minus the log likelihood of a stretch's mix, plus the price of the models that it uses."""
    total = counts.sum()
    entropy = -counts @ np.log(np.maximum(counts / total, 1e-300))
    return float(entropy + 0.5 * max(np.minimum(counts, 1).sum() - 1, 0) * np.log(max(total, 1)))
