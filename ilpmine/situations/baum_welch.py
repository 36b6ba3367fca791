"""hmmlearn's Gaussian HMM, with an expectation step that takes all windows at once.

hmmlearn visits sequences one at a time, which for thousands of ten-frame windows is nearly all
overhead. The loop, the priors, the maximisation step and the stopping rule remain hmmlearn's.
"""

from typing import Any

import numpy as np
from hmmlearn.base import ConvergenceMonitor
from hmmlearn.hmm import GaussianHMM

from ilpmine.core.types import Floats, Ints
from ilpmine.situations.hmm import Hmm


class PriorAwareMonitor(ConvergenceMonitor):
    """With priors the likelihood may dip while the posterior rises, so a dip is not logged."""

    def report(self, log_prob: float) -> None:
        """Record one iteration."""
        self.history.append(log_prob)
        self.iter += 1


class BatchedGaussianHMM(GaussianHMM):
    """A full-covariance `GaussianHMM` for sequences of one length, started from given values."""

    def parameters(self) -> Hmm:
        """The current estimate; raises ValueError if it is degenerate."""
        symmetric = (self.covars_ + self.covars_.transpose(0, 2, 1)) / 2
        return Hmm(self.startprob_, self.transmat_, self.means_, symmetric)

    def _init(self, frames: Floats, lengths: Ints) -> None:
        self.n_features = frames.shape[1]

    def _do_estep(self, frames: Floats, lengths: Ints) -> tuple[dict[str, Any], float]:
        hmm = self.parameters()
        densities = hmm.log_densities(frames)
        peaks = densities.max(axis=0)
        emissions = np.exp(densities - peaks).reshape(self.n_components, len(lengths), -1)
        posteriors, moves, log_scale = _forward_backward(hmm, emissions.transpose(2, 0, 1).copy())
        weights = posteriors.transpose(1, 2, 0).reshape(self.n_components, -1)
        statistics = {
            "start": posteriors[0].sum(axis=1),
            "trans": moves,
            "post": weights.sum(axis=1),
            "obs": weights @ frames,
            "obs*obs.T": np.stack([(frames.T * weight) @ frames for weight in weights]),
        }
        return statistics, log_scale + float(peaks.sum())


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
