"""One log from a recording whose devices each have their own stream of samples."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed
from ilpmine.io.study.positions import position_columns
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.tables.headers import length_ratio, length_symbol, parse_header
from ilpmine.io.tables.points import points_in, side_of, untracked_rows, validity_of
from ilpmine.io.tables.table import Table, read_table

_ROWS_SHOWN = 500


@dataclass(frozen=True)
class DeviceStream:
    """One device's channels. `load` gives the time in seconds, and then a column for each."""

    name: str
    channels: list[str]
    load: Callable[[], np.ndarray]

    def frame(self) -> pd.DataFrame:
        """Return the samples."""
        return pd.DataFrame(self.load(), columns=["time (s)", *self.channels])


def axis_header(point: str, axis: str, unit: str) -> str:
    """Return a header that `points_in` understands, with the unit if it is a length."""
    known = length_symbol(unit)
    return f"{point} {axis}".strip() + (f" ({known})" if known else "")


def stream_points(streams: Sequence[DeviceStream]) -> list[str]:
    """Return the points of all streams, as `track` knows them."""
    return [*points_in(_header([c for each in _told_apart(streams) for c in each.channels], ""))]


def followed_samples(
    streams: Sequence[DeviceStream], settings: StudySettings, name: str
) -> pd.DataFrame:
    """Return the stream with the points to follow, or rows for each point if they are in several.

    Where the choice is unclear it is the start of every stream, so that all points are on show.
    """
    placed = _told_apart(streams)
    if settings.traces.position:
        placed += [each for each in streams if each.name not in {own.name for own in placed}]
    if not placed:
        channels = [channel for stream in streams for channel in stream.channels]
        raise InputError(
            f"{name}: no channels are a position's x and y; there are {listed(channels)}. Name "
            'them in study.toml: [traces] position = ["...", "..."].'
        )
    if len(placed) == 1:
        return placed[0].frame()
    header = _header([*dict.fromkeys(c for stream in placed for c in stream.channels)], name)
    try:
        points = position_columns(header, settings.traces)
    except InputError:
        heads = [stream.frame().head(_ROWS_SHOWN) for stream in placed]
        return pd.concat([head.loc[:, ~head.columns.duplicated()] for head in heads])
    owners = {p: next(s for s in placed if axes[0] in s.channels) for p, axes in points.items()}
    if len({stream.name for stream in owners.values()}) == 1:
        return next(iter(owners.values())).frame()
    if settings.traces.position:
        raise InputError(f"{name}: these points are in several streams. Choose them with track.")
    names = {axes[0]: point for point, axes in points_in(header).items()}
    unit = parse_header(next(iter(points.values()))[0]).unit or ""
    rows = [_point_rows(owners[p], names[axes[0]], axes, unit, name) for p, axes in points.items()]
    return pd.concat(rows).sort_values("time (s)", kind="stable")


def _header(channels: list[str], name: str) -> Table:
    return read_table(pd.DataFrame(columns=channels), name=name)


def _told_apart(streams: Sequence[DeviceStream]) -> list[DeviceStream]:
    """Return the streams with points. Where unclear, their names go before their channels'."""
    streams = [each for each in streams if points_in(_header(each.channels, each.name))]
    points = [set(points_in(_header(stream.channels, stream.name))) for stream in streams]
    uses = Counter(point for own in points for point in own)

    def is_unclear(stream: DeviceStream, own: set[str]) -> bool:
        lacks_side = side_of(stream.name) and not any(map(side_of, own))
        return len(streams) > 1 and bool(
            lacks_side or "" in own or max(map(uses.__getitem__, own)) > 1
        )

    return [
        replace(each, channels=[f"{each.name} {channel}" for channel in each.channels])
        if is_unclear(each, own)
        else each
        for each, own in zip(streams, points, strict=True)
    ]


def _point_rows(
    stream: DeviceStream, point: str, axes: list[str], unit: str, name: str
) -> pd.DataFrame:
    table = read_table(stream.frame(), name=name)
    scale = length_ratio(parse_header(axes[0]).unit, unit)
    rows = pd.DataFrame({"time (s)": table.numbers(0), "point": point})
    for axis, column in zip("xyz", axes, strict=False):
        rows[axis_header("", axis, unit)] = table.numbers(column) * scale
    lost = [untracked_rows(table, column) for column in validity_of(table, axes[0])]
    return rows.assign(tracked=1.0 - np.any([np.zeros(len(rows)), *lost], axis=0))
