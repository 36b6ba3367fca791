"""Turn the options that a user gave into checked settings."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ilpmine.core.errors import InputError
from ilpmine.io.problems import listed
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.evaluation import ALL_SENSORS, sensor_groups
from ilpmine.situations.folder import SignalFolder, read_map
from ilpmine.situations.stream import Layout
from ilpmine.situations.training import Recipe

Duration = str | float

MAX_STATES = 32


def layout_for(signal: Signal, window: Duration | None) -> Layout:
    """The layout for `signal`; a plain number is in the unit of its time."""
    seconds = None if window is None else signal.duration(window, "window") * signal.time_unit_s
    return Layout.for_signal(signal, seconds)


def recipe_for(
    data: SignalFolder, map: TableSource | None, window: Duration | None, states: int
) -> Recipe:
    """Check the training options, and read the map."""
    if not 1 <= states <= MAX_STATES:
        raise InputError(f"states is {states}. Give a number from 1 to {MAX_STATES}.")
    edges = None if map is None else read_map(map, sorted(set(data.labels["label"])))
    return Recipe(layout_for(data.first, window), edges, states)


def groups_for(
    columns: tuple[str, ...], patterns: Mapping[str, Sequence[str]] | None
) -> dict[str, list[str]]:
    """Each sensor group's columns, from names and patterns or else from their first words."""
    groups = sensor_groups(columns) if patterns is None else {}
    for name, wanted in (patterns or {}).items():
        for pattern in [wanted] if isinstance(wanted, str) else wanted:
            found = [each for each in columns if each == pattern or fnmatchcase(each, pattern)]
            if not found:
                raise InputError(
                    f"The group {name} asks for {pattern}, which matches none of the columns "
                    f"{listed(columns)}. Correct it."
                )
            groups[name] = list(dict.fromkeys([*groups.get(name, []), *found]))
    return {name: found for name, found in groups.items() if name != ALL_SENSORS}
