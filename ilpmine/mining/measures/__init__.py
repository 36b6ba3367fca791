"""The measures of a segment. A file here that defines a `Measure` adds it everywhere."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ilpmine.core.plugins import defined_in
from ilpmine.core.smooth import derivative
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.mining.measures.measure import Measure, Stretches

BRISK_QUANTILE = 0.95


@cache
def known_measures() -> dict[str, Measure]:
    """Every measure by name, in the order of the columns."""
    found = sorted(defined_in(__name__, Measure), key=lambda measure: measure.place)
    return {measure.name: measure for measure in found}


def measure_segments(
    measures: Sequence[Measure],
    smoothed: Floats,
    values: Floats,
    segments: Windows,
    rate_hz: float,
    other: Floats | None = None,
) -> Floats:
    """One signal's measures as (segments, measures). Lost time is neither movement nor a pause."""
    table = np.full((len(segments), len(measures)), np.nan)
    in_segments = values[segments.rows()]
    tracked = in_segments[~np.isnan(in_segments)]
    if not len(tracked):
        return table
    # A hand that rests nearly all session has only its peak to go by.
    brisk = max(float(np.quantile(tracked, BRISK_QUANTILE)), 1e-3 * float(tracked.max()))
    series = values, smoothed, derivative(smoothed, rate_hz)
    for index, rows in enumerate(segments.slices()):
        if parts := list(Windows.runs(~np.isnan(values[rows])).slices()):
            speeds, paths, velocities = ([each[rows][part] for part in parts] for each in series)
            others = [] if other is None else [other[rows][part] for part in parts]
            stretches = Stretches(speeds, paths, velocities, brisk, rate_hz, others)
            table[index] = [measure.compute(stretches) for measure in measures]
    return table
