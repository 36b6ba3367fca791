"""The compiled inner loops: Gaussian densities, the forward pass and Viterbi decoding.

The first two run across a block of frames or windows at once, so that the compiler can use
vector instructions although a model has only a few states.
"""

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats, Ints

_BLOCK = 256
# Each step shrinks the forward variable by at most the smallest transition probability.
_STEPS_BETWEEN_RESCALING = 12
_REORDER = {"reassoc", "contract"}


@njit(cache=True, fastmath=_REORDER)
def gaussian_log_densities(
    frames: Floats, means: Floats, whiteners: Floats, constants: Floats
) -> Floats:
    """Log density (states, frames), given each covariance's inverse Cholesky factor."""
    n_frames, n_features = frames.shape
    densities = np.empty((len(means), n_frames))
    centred = np.empty((n_features, _BLOCK))
    columns = np.empty((n_features, _BLOCK))
    white = np.empty(_BLOCK)
    for first in range(0, n_frames, _BLOCK):
        size = min(_BLOCK, n_frames - first)
        for k in range(size):
            for i in range(n_features):
                columns[i, k] = frames[first + k, i]
        for state in range(len(means)):
            out = densities[state, first : first + size]
            out[:] = constants[state]
            for i in range(n_features):
                mean, diagonal = means[state, i], whiteners[state, i, i]
                for k in range(size):
                    centred[i, k] = columns[i, k] - mean
                    white[k] = diagonal * centred[i, k]
                # Four columns a pass, since a pass is bound by memory and not by arithmetic.
                for j in range(0, i - 3, 4):
                    a, b, c, d = whiteners[state, i, j : j + 4]
                    for k in range(size):
                        near = a * centred[j, k] + b * centred[j + 1, k]
                        white[k] += near + c * centred[j + 2, k] + d * centred[j + 3, k]
                for j in range(i - i % 4, i):
                    weight = whiteners[state, i, j]
                    for k in range(size):
                        white[k] += weight * centred[j, k]
                for k in range(size):
                    out[k] -= 0.5 * white[k] * white[k]
    return densities


@njit(cache=True, fastmath=_REORDER)
def forward_log_likelihoods(
    emissions: Floats,
    peaks: Floats,
    initial: Floats,
    transitions: Floats,
    starts: Ints,
    length: int,
) -> Floats:
    """Log likelihood of each window; a frame's densities are `emissions * exp(peaks)`."""
    n_states = len(initial)
    totals = np.zeros(len(starts))
    alpha = np.empty((n_states, _BLOCK))
    prior = np.empty((n_states, _BLOCK))
    for first in range(0, len(starts), _BLOCK):
        rows = starts[first : first + _BLOCK]
        out = totals[first : first + _BLOCK]
        for state in range(n_states):
            prior[state] = initial[state]
        for step in range(length):
            for k in range(len(rows)):
                out[k] += peaks[np.uint64(rows[k] + step)]
            for state in range(n_states):
                for k in range(len(rows)):
                    alpha[state, k] = prior[state, k] * emissions[state, np.uint64(rows[k] + step)]
            if step == length - 1 or (step + 1) % _STEPS_BETWEEN_RESCALING == 0:
                _rescale(alpha, out)
            prior[:] = 0.0
            for source in range(n_states):
                for state in range(n_states):
                    weight = transitions[source, state]
                    for k in range(len(rows)):
                        prior[state, k] += weight * alpha[source, k]
    return totals


@njit(cache=True, fastmath=_REORDER)
def _rescale(alpha: Floats, totals: Floats) -> None:
    for k in range(len(totals)):
        mass = 0.0
        for state in range(len(alpha)):
            mass += alpha[state, k]
        totals[k] += np.log(mass)
        for state in range(len(alpha)):
            alpha[state, k] /= mass


@njit(cache=True)
def best_path(evidence: Floats, stay: Floats, move: Floats, shortest: int) -> Ints:
    """Viterbi path on which every visit lasts at least `shortest` steps.

    All arguments but the last are logarithms. The first and last visits may be shorter, since
    the recording cuts them off.
    """
    n_steps, n_situations = evidence.shape
    totals = np.zeros((n_steps + 1, n_situations))
    for step in range(n_steps):
        for j in range(n_situations):
            totals[step + 1, j] = totals[step, j] + evidence[step, j]
    # entry[t, j]: the best path that enters j at step t; source: the situation it came from.
    entry = np.full((n_steps, n_situations), -np.inf)
    source = np.zeros((n_steps, n_situations), dtype=np.int32)
    # entered[t, j]: where the best visit to j that is free to end at step t began.
    entered = np.zeros((n_steps, n_situations), dtype=np.int32)
    best = evidence[0].copy()
    for step in range(1, n_steps):
        for j in range(n_situations):
            for i in range(n_situations):
                if best[i] + move[i, j] > entry[step, j]:
                    entry[step, j], source[step, j] = best[i] + move[i, j], i
        for j in range(n_situations):
            best[j] += stay[j] + evidence[step, j]
            entered[step, j] = entered[step - 1, j]
            earliest = step + 1 - shortest
            latest = step if step == n_steps - 1 else earliest
            for begin in range(max(earliest, 1), latest + 1):
                fresh = entry[begin, j] + totals[step + 1, j] - totals[begin, j]
                if fresh > best[j]:
                    best[j], entered[step, j] = fresh, begin
    path = np.empty(n_steps, dtype=np.int64)
    stop, situation = n_steps, int(np.argmax(best))
    while stop > 0:
        begin = int(entered[stop - 1, situation])
        path[begin:stop] = situation
        stop, situation = begin, int(source[begin, situation])
    return path
