"""The per-segment measures that rules, the forest and participants.csv use."""

import numpy as np

from ilpmine.core.smooth import derivative
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.mining import kinematics
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Channel

# Each measure's unit, with {} for the unit of length. "count" marks whole numbers.
HAND_MEASURES = {
    "path_length": "{}",
    "path_ratio": "",
    "peak_speed": "{}/s",
    "mean_speed": "{}/s",
    "submovements": "count",
    "sparc": "",
    "log_jerk": "",
    "pauses": "count",
    "longest_pause": "s",
    "direction_changes": "count",
}
SENSOR_MEASURES = {"mean_value": "", "peak_value": "", "spread": ""}

# Thresholds follow the session's own brisk speed, so they hold in any unit and for slow movers.
BRISK_QUANTILE = 0.95
STILL_SHARE = 0.1
SUBMOVEMENT_SHARE = 0.1


def measure_columns(recipe: Recipe) -> dict[str, tuple[str, str]]:
    """Each measure's column name, with its signal and its measure."""
    return {
        measure if recipe.hands == [signal] else f"{signal}_{measure}": (signal, measure)
        for signal in recipe.signals
        for measure in (HAND_MEASURES if signal in recipe.hands else SENSOR_MEASURES)
    }


def measure_unit(measure: str, recipe: Recipe) -> str:
    """The unit in which a measure is given."""
    return (HAND_MEASURES | SENSOR_MEASURES)[measure].format(recipe.length_unit or "units")


def sensor_measures(channel: Channel, segments: Windows) -> Floats:
    """`SENSOR_MEASURES` as (segments, measures)."""
    return np.column_stack(
        list(segments.statistics(channel.values, ["mean", "max", "std"]).values())
    )


def hand_measures(channel: Channel, segments: Windows, rate_hz: float) -> Floats:
    """`HAND_MEASURES` as (segments, measures). Lost time is neither movement nor a pause."""
    table = np.full((len(segments), len(HAND_MEASURES)), np.nan)
    in_segments = channel.values[segments.rows()]
    tracked = in_segments[~np.isnan(in_segments)]
    if not len(tracked):
        return table
    # A hand that rests nearly all session has only its peak to go by.
    brisk = max(float(np.quantile(tracked, BRISK_QUANTILE)), 1e-3 * float(tracked.max()))
    velocity = derivative(channel.smoothed, rate_hz)
    for index, rows in enumerate(segments.slices()):
        stretches = list(Windows.runs(~np.isnan(channel.values[rows])).slices())
        if stretches:
            parts = [slice(rows.start + s.start, rows.start + s.stop) for s in stretches]
            found = _measure(channel, velocity, parts, brisk, rate_hz)
            table[index] = [found[name] for name in HAND_MEASURES]
    return table


def _measure(
    channel: Channel, velocity: Floats, parts: list[slice], brisk: float, rate_hz: float
) -> dict[str, float]:
    """Measure a segment from its tracked stretches; smoothness comes from the longest."""
    speeds, still = [channel.values[part] for part in parts], STILL_SHARE * brisk
    paths = [channel.smoothed[part] for part in parts]
    length = sum(float(np.linalg.norm(path[1:] - path[:-1], axis=1).sum()) for path in paths)
    straight = sum(float(np.linalg.norm(path[-1] - path[0])) for path in paths)
    rests = np.concatenate([Windows.runs(speed <= still).lengths for speed in speeds]) / rate_hz
    peak_distance = kinematics.MIN_PEAK_DISTANCE_S * rate_hz
    longest = max(speeds, key=len)
    moves = longest.max() > 1e-9 * brisk
    return {
        "path_length": length,
        "path_ratio": length / straight if moves and straight > 1e-9 * length else np.nan,
        "peak_speed": max(speed.max() for speed in speeds),
        "mean_speed": sum(speed.sum() for speed in speeds) / sum(map(len, speeds)),
        "submovements": sum(
            kinematics.count_submovements(speed, SUBMOVEMENT_SHARE * brisk, peak_distance)
            for speed in speeds
        ),
        "sparc": kinematics.sparc(longest, rate_hz) if moves else np.nan,
        "log_jerk": kinematics.log_dimensionless_jerk(longest, rate_hz) if moves else np.nan,
        "pauses": int((rests >= kinematics.MIN_PAUSE_S).sum()),
        "longest_pause": rests.max(initial=0),
        "direction_changes": sum(
            kinematics.count_direction_changes(velocity[part], channel.values[part], still)
            for part in parts
        ),
    }
