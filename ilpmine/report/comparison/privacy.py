"""What an anonymised report withholds.

No view of a comparison names a person beside a value. But a warning quotes ids, an exact score or
a small group singles a person out, and a stretch of movement is theirs alone.
"""

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted
from ilpmine.core.types import Floats

SMALLEST_SHOWN = 5
MOST_BANDS = 6
WITHHELD = "*"


def banded(values: Floats) -> Floats:
    """Replace each value by the mean of its band, which holds at least `SMALLEST_SHOWN` people."""
    distinct, place, sizes = np.unique(values, return_inverse=True, return_counts=True)
    least = max(SMALLEST_SHOWN, len(values) // MOST_BANDS)
    band, filled = np.zeros(len(distinct), dtype=int), 0
    for k in range(1, len(distinct)):
        filled += sizes[k - 1]
        is_full = filled >= least and sizes[k:].sum() >= least
        band[k], filled = band[k - 1] + is_full, 0 if is_full else filled
    return pd.Series(values).groupby(band[place]).transform("mean").to_numpy()


def withheld_warnings(warnings: list[str]) -> list[str]:
    """Say only how many there are."""
    note = (
        f"The full result has {counted(len(warnings), 'warning')}, withheld since they name people."
    )
    return [note] * bool(warnings)
