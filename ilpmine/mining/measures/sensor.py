"""The level and spread of a sensor's readings."""

import numpy as np

from ilpmine.mining.measures.measure import Measure, Stretches
from ilpmine.mining.measures.moments import highest
from ilpmine.mining.measures.path import mean, peak


def _spread(sensor: Stretches) -> float:
    return float(np.concatenate(sensor.values).std())


MEAN_VALUE = Measure("mean_value", mean, "", "mean", of="sensor", place=1)
PEAK_VALUE = Measure(
    "peak_value", peak, "", "peak", of="sensor", moments={"at_least": highest}, place=2
)
SPREAD = Measure("spread", _spread, "", "standard deviation", of="sensor", place=3)
