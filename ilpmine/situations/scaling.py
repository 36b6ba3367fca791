"""Put features on a common scale, on which a Gaussian describes them well."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.types import Floats

_LARGEST_STANDARD_SCORE = 1e3


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardises each column, after a logarithm where `knee` is positive.

    The logarithm is `asinh(value / knee)`, which is linear near zero and so accepts zeros and
    negative values.
    """

    knee: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, frames: Floats) -> Self:
        """Learn the scale from complete frames (frames, features)."""
        knee = np.array([_knee(column) for column in frames.T])
        bent = _bend(frames, knee)
        spread = np.where(np.ptp(bent, axis=0) > 0, bent.std(axis=0), 1.0)
        return cls(knee, bent.mean(axis=0), spread)

    def __call__(self, frames: Floats) -> Floats:
        """Scale (..., frames, features), and append each feature's change since the frame before.

        The changes carry a situation's texture, which differs less between wearers than its
        levels do. NaN stays NaN.
        """
        scaled = _bend(frames, self.knee)
        scaled -= self.centre
        scaled /= self.spread
        # A logger's sentinel, such as 1e308, would overflow when squared.
        np.clip(scaled, -_LARGEST_STANDARD_SCORE, _LARGEST_STANDARD_SCORE, out=scaled)
        # The first frame has none before it, so the second stands in.
        changes = np.diff(scaled, axis=-2, prepend=scaled.take([1], axis=-2, mode="clip"))
        return np.concatenate([scaled, changes], axis=-1)


def _bend(frames: Floats, knee: Floats) -> Floats:
    bent = np.array(frames, dtype=float, order="C")
    logged = knee > 0
    bent[..., logged] = np.arcsinh(bent[..., logged] / knee[logged])
    return bent


def _knee(column: Floats) -> float:
    """Where a magnitude turns logarithmic; 0 if it is more Gaussian as it is (Box and Cox)."""
    if column.min() < 0 or np.ptp(column) == 0:
        return 0.0
    knee = float(np.quantile(column[column > 0], 0.01))
    bent = np.arcsinh(column / knee)
    log_slope = -np.log(np.hypot(column, knee)).mean()
    return knee if log_slope - np.log(bent.std()) > -np.log(column.std()) else 0.0
