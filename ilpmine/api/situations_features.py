"""Turn video, sound and sensor files into one signal."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import pandas as pd

from ilpmine.io.store.overwriting import refuse_foreign_file
from ilpmine.situations.feature_inputs import MediaSource, Sensors, plan_features
from ilpmine.situations.features import FeatureSummary, feature_blocks, write_blocks
from ilpmine.situations.options import Duration


def features(
    media: MediaSource,
    sensors: Sensors = (),
    *,
    offsets: Mapping[str, Duration] | None = None,
    start: str | datetime | None = None,
) -> pd.DataFrame:
    """Return the colour moments and auditory features of a recording at 5 Hz.

    Args:
        media: A video or sound file, or several that were recorded at the same time.
        sensors: Signals to join by time: files, or a mapping from names to DataFrames. Their
            numeric times count from the start of the recording.
        offsets: By file name, how much later than its own clock says each file belongs.
        start: When the recording began. With it, times are date-times.
    """
    return pd.concat(
        feature_blocks(plan_features(media, sensors, offsets, start)), ignore_index=True
    )


def write_features(
    media: MediaSource,
    out: Path | str,
    sensors: Sensors = (),
    *,
    offsets: Mapping[str, Duration] | None = None,
    start: str | datetime | None = None,
) -> FeatureSummary:
    """Write what `features` returns to the CSV file `out`, holding only a minute at a time."""
    refuse_foreign_file(Path(out), "a table of features", "time,video_y_m00", "time,audio_mel_01")
    return write_blocks(feature_blocks(plan_features(media, sensors, offsets, start)), Path(out))
