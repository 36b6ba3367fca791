"""An ergodic Gaussian HMM as plain arrays, and the scoring of many windows in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.situations.kernels import forward_log_likelihoods, gaussian_log_densities

SMALLEST_PROBABILITY = 1e-12
_WINDOWS_PER_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Hmm:
    """Initial (S) and transition (S, S) probabilities, means (S, D) and covariances (S, D, D).

    Raises ValueError unless the model is ergodic and every covariance is positive definite, so
    that a degenerate fit can never be scored.
    """

    initial: Floats
    transitions: Floats
    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        n_states, n_features = self.means.shape
        shapes = (self.initial.shape, self.transitions.shape, self.covariances.shape)
        if shapes != ((n_states,), (n_states, n_states), (n_states, n_features, n_features)):
            raise ValueError("an HMM's arrays disagree in shape")
        probabilities = np.vstack([self.initial, self.transitions])
        if not (probabilities >= SMALLEST_PROBABILITY).all():
            raise ValueError("an HMM is not ergodic")
        if not (np.isfinite(self.means).all() and np.isfinite(self.covariances).all()):
            raise ValueError("an HMM holds values that are not finite")
        np.linalg.cholesky(self.covariances)

    @cached_property
    def _gaussians(self) -> tuple[Floats, Floats, Floats]:
        return _factorise(self.means, self.covariances)

    def log_densities(self, frames: Floats, observed: Bools | None = None) -> Floats:
        """Log density (states, frames), marginal on the `observed` columns if they are given."""
        if observed is None or observed.all():
            return gaussian_log_densities(np.ascontiguousarray(frames), *self._gaussians)
        marginal = _factorise(self.means[:, observed], self.covariances[:, observed][..., observed])
        return gaussian_log_densities(np.ascontiguousarray(frames[:, observed]), *marginal)

    def widened(self, covariance: Floats) -> "Hmm":
        """The same model with `covariance` added to every state's."""
        return replace(self, covariances=self.covariances + covariance)


def _factorise(means: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
    factors = np.linalg.cholesky(covariances)
    half_log_determinants = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    constants = -half_log_determinants - 0.5 * means.shape[1] * np.log(2 * np.pi)
    return np.ascontiguousarray(means), np.ascontiguousarray(np.linalg.inv(factors)), constants


def score_windows(hmms: Sequence[Hmm], frames: Floats, starts: Ints, length: int) -> Floats:
    """Log likelihood (windows, HMMs) of the windows of `length` frames at the sorted `starts`.

    A frame's density is computed once however many windows hold it. Missing values are
    integrated out: they count neither for nor against any model.
    """
    scores = np.empty((len(starts), len(hmms)))
    for first in range(0, len(starts), _WINDOWS_PER_BATCH):
        batch = slice(first, first + _WINDOWS_PER_BATCH)
        rows = starts[batch]
        block = frames[rows[0] : rows[-1] + length]
        patterns = _missing_patterns(block)
        for index, hmm in enumerate(hmms):
            densities = _log_densities(hmm, block, patterns)
            peaks = densities.max(axis=0)
            densities -= peaks
            np.exp(densities, out=densities)
            scores[batch, index] = forward_log_likelihoods(
                densities, peaks, hmm.initial, hmm.transitions, rows - rows[0], length
            )
    return scores


def score_stacked(hmms: Sequence[Hmm], windows: Floats) -> Floats:
    """`score_windows` for windows that are already cut out, as (windows, frames, features)."""
    n_windows, length, n_features = windows.shape
    starts = np.arange(n_windows, dtype=np.int64) * length
    return score_windows(hmms, windows.reshape(-1, n_features), starts, length)


def _missing_patterns(block: Floats) -> list[tuple[Bools, Ints]]:
    """Each set of observed columns with its rows; empty when nothing is missing."""
    if not np.isnan(block.sum()):
        return []
    observed = ~np.isnan(block)
    packed = np.ascontiguousarray(np.packbits(observed, axis=1))
    codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return [(observed[rows[0]], rows) for rows in groups]


def _log_densities(hmm: Hmm, block: Floats, patterns: list[tuple[Bools, Ints]]) -> Floats:
    if not patterns:
        return hmm.log_densities(block)
    densities = np.zeros((len(hmm.initial), len(block)))
    for observed, rows in patterns:
        if observed.any():
            densities[:, rows] = hmm.log_densities(block[rows], observed)
    return densities
