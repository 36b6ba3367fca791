import numpy as np
import pandas as pd
import pytest

from ilpmine.api import situations
from ilpmine.simulate.situations import simulate_walks


@pytest.fixture(scope="session")
def walks():
    return simulate_walks(days=3, minutes=5, seed=11)


@pytest.fixture(scope="session")
def model(walks):
    """Trained on the first two days."""
    return situations.train(
        walks.signals, walks.labels[walks.labels["signal"] != "day03"], map=walks.map
    )


@pytest.fixture(scope="session")
def agreement():
    """The share of the truth's time on which segments carry its label."""

    def share(segments, truth):
        keys = ["label", "signal"] if truth["signal"].nunique() > 1 else ["label"]
        pairs = truth.merge(segments, on=keys)
        common = pairs[["end_x", "end_y"]].min(axis=1) - pairs[["start_x", "start_y"]].max(axis=1)
        return common[common > 0 * common].sum() / (truth["end"] - truth["start"]).sum()

    return share


@pytest.fixture
def two_levels():
    """A signal that is low for 30 s and high for 30 s, twice over, and its labels."""

    def make(rate=5, seed=0):
        time = np.arange(120 * rate) / rate
        noise = np.random.default_rng(seed).normal(size=(2, len(time)))
        level = 6 * (time // 30 % 2)
        signal = pd.DataFrame({"time": time, "a": noise[0] + level, "b": noise[1] - level})
        starts = np.arange(4) * 30.0
        return signal, pd.DataFrame(
            {"start": starts, "end": starts + 30, "label": ["low", "high"] * 2}
        )

    return make
