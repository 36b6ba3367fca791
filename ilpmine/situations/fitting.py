"""Fit one HMM to a set of windows, under priors that rule out degenerate fits."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.situations.hmm import Hmm

# Frames are standardised, so this is a share of each feature's variance over all situations.
_PRIOR_VARIANCE = 0.1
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
    from ilpmine.situations.baum_welch import BatchedGaussianHMM, PriorAwareMonitor

    n_windows, length, n_features = windows.shape
    frames = windows.reshape(-1, n_features)
    affordable = len(frames) // (_FRAMES_PER_STATE_AND_FEATURE * max(n_features, length))
    n_states = int(np.clip(affordable, 1, max_states))
    if start is None or len(start.initial) != n_states:
        start = _initial_hmm(frames, n_states)
    estimator = BatchedGaussianHMM(n_states, n_iter=iterations, init_params="", **priors(frames))
    estimator.monitor_ = PriorAwareMonitor(
        _GAIN_PER_FRAME_TO_GO_ON * len(frames), iterations, False
    )
    estimator.startprob_, estimator.transmat_ = start.initial, start.transitions
    estimator.means_, estimator.covars_ = start.means, start.covariances
    return estimator.fit(frames, np.full(n_windows, length)).parameters()


def priors(frames: Floats) -> dict[str, object]:
    """The covariance type and priors, as arguments of hmmlearn's `GaussianHMM`."""
    n_features = frames.shape[1]
    return {
        "covariance_type": "full",
        "startprob_prior": 2.0,
        "transmat_prior": 2.0,
        "means_prior": frames.mean(axis=0),
        "means_weight": 0.01,
        "covars_prior": n_features * _PRIOR_VARIANCE * np.eye(n_features),
        # hmmlearn subtracts the number of features from this weight.
        "covars_weight": 2 * n_features,
    }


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
