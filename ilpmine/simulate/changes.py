"""Simulated signals with planted changes, and noise with none."""

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats

RATE_HZ = 20


def noise(n_rows: int, memory: float, rng: np.random.Generator) -> Floats:
    """Return stationary AR(1) noise of unit variance, in which neighbours correlate by `memory`."""
    from scipy.signal import lfilter

    shocks = rng.normal(size=n_rows)
    shocks[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(lfilter([1.0], [1.0, -memory], shocks))


def wrist_signal(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return two minutes of grip force and sway with one change of each kind, and the truth.

    The sensor drops out for two seconds and spikes once; neither is a change.
    """
    rng = np.random.default_rng(seed)
    rows = np.arange(120 * RATE_HZ)
    grip = 10 + 4 * (rows >= 400) - 0.01 * np.maximum(rows - 1900, 0)
    grip += 0.4 * noise(len(rows), 0.5, rng) * np.where(rows >= 900, 2.5, 1)
    sway = np.sin(np.cumsum(2 * np.pi / np.where(rows >= 1400, 12, 30)))
    sway += 0.2 * rng.normal(size=len(rows))
    grip[650:690] = sway[650:690] = np.nan
    grip[200] += 8
    signal = pd.DataFrame({"time": rows / RATE_HZ, "grip": grip.round(2), "sway": sway.round(2)})
    truth = pd.DataFrame(
        {
            "index": [400, 900, 1400, 1900],
            "kind": ["level", "spread", "shape", "trend"],
            "column": ["grip", "grip", "sway", "grip"],
        }
    )
    return signal, truth
