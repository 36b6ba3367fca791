"""Fit one HMM to a set of windows, under priors that rule out degenerate fits."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.situations.hmm import Hmm

# Frames are standardised, so this is a share of each feature's variance over all situations.
_PRIOR_VARIANCE = 0.1
_FRAMES_AT_THE_OVERALL_MEAN = 0.01
_FRAMES_PER_STATE_AND_FEATURE = 5
_GAIN_PER_FRAME_TO_GO_ON = 0.01


def fit_hmm(
    windows: Floats, max_states: int, *, start: Hmm | None = None, iterations: int = 30
) -> Hmm:
    """Fit standardised, complete windows (windows, frames, features) by Baum-Welch.

    Few windows get fewer states. Every state starts with one made-up frame for each feature and
    every transition with one made-up count, so that constant columns, unvisited states and a
    single window all give a proper model.
    """
    _, length, n_features = windows.shape
    frames = windows.reshape(-1, n_features)
    affordable = len(frames) // (_FRAMES_PER_STATE_AND_FEATURE * max(n_features, length))
    n_states = int(np.clip(affordable, 1, max_states))
    hmm = start if start and len(start.initial) == n_states else _initial_hmm(frames, n_states)
    before = -np.inf
    for _ in range(iterations):
        hmm, log_likelihood = _baum_welch_step(hmm, windows)
        if log_likelihood - before < _GAIN_PER_FRAME_TO_GO_ON * len(frames):
            break
        before = log_likelihood
    return hmm


def _baum_welch_step(hmm: Hmm, windows: Floats) -> tuple[Hmm, float]:
    """The next estimate, and the log likelihood of `hmm`. All windows are taken at once."""
    frames, n_states = windows.reshape(-1, windows.shape[2]), len(hmm.initial)
    densities = hmm.log_densities(frames)
    peaks = densities.max(axis=0)
    emissions = np.exp(densities - peaks).reshape(n_states, len(windows), -1)
    posteriors, moves, log_scale = _forward_backward(hmm, emissions.transpose(2, 0, 1).copy())
    counts = 1 + np.vstack([posteriors[0].sum(axis=1), moves])
    chances = counts / counts.sum(axis=1, keepdims=True)
    gaussians = _gaussians(frames, posteriors.transpose(1, 2, 0).reshape(n_states, -1))
    return Hmm(chances[0], chances[1:], *gaussians), log_scale + float(peaks.sum())


def _forward_backward(hmm: Hmm, emissions: Floats) -> tuple[Floats, Floats, float]:
    """Posteriors (frames, states, windows), expected transition counts and the log scale."""
    alpha = np.empty_like(emissions)
    scales = np.empty((len(emissions), emissions.shape[2]))
    prior = hmm.initial[:, None]
    for step, emission in enumerate(emissions):
        joint = prior * emission
        scales[step] = joint.sum(axis=0)
        alpha[step] = joint / scales[step]
        prior = hmm.transitions.T @ alpha[step]
    beta = np.ones_like(alpha[0])
    moves = np.zeros_like(hmm.transitions)
    for step in range(len(emissions) - 1, 0, -1):
        ahead = emissions[step] * beta / scales[step]
        alpha[step] *= beta
        moves += alpha[step - 1] @ ahead.T
        beta = hmm.transitions @ ahead
    alpha[0] *= beta
    return alpha, moves * hmm.transitions, float(np.log(scales).sum())


def _gaussians(frames: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each state's likeliest mean and covariance under the priors, from its `weights` of frames."""
    n_features, centre = frames.shape[1], frames.mean(axis=0)
    centred, sizes = frames - centre, weights.sum(axis=1)[:, None]
    sums = weights @ centred
    offsets = sums / (sizes + _FRAMES_AT_THE_OVERALL_MEAN)
    scatter = np.stack([(centred.T * weight) @ centred for weight in weights])
    scatter -= sums[..., None] * offsets[:, None]
    scatter += n_features * _PRIOR_VARIANCE * np.eye(n_features)
    return centre + offsets, (scatter + scatter.mT) / (2 * (sizes[..., None] + n_features))


def _initial_hmm(frames: Floats, n_states: int) -> Hmm:
    """States from halving the widest group along its main axis, which needs no random start."""
    groups = [frames]
    while len(groups) < n_states:
        spreads = [(len(group) - 1) * (group.var(axis=0).sum() + 1e-9) for group in groups]
        group = groups.pop(int(np.argmax(spreads)))
        centred = group - group.mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        cut = int(np.clip((along < 0).sum(), 1, len(group) - 1))
        groups += np.split(group[np.argsort(along, kind="stable")], [cut])
    ridge = _PRIOR_VARIANCE * np.eye(frames.shape[1])
    uniform = np.full(n_states, 1 / n_states)
    return Hmm(
        uniform,
        (np.eye(n_states) + uniform) / 2,
        np.stack([group.mean(axis=0) for group in groups]),
        np.stack([np.cov(group, rowvar=False, bias=True) + ridge for group in groups]),
    )
