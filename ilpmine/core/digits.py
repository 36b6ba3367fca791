"""Round a column of numbers alike, so that what is stored or drawn stays short."""

import math

import numpy as np

from ilpmine.core.types import Floats


def decimals_for(values: Floats, digits: int) -> int:
    """The decimals that keep so many digits of the largest finite value."""
    largest = np.abs(values).max(where=np.isfinite(values), initial=0.0) or 1.0
    return digits - 1 - math.floor(math.log10(largest))
