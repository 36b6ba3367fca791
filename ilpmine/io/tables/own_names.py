"""Keep a user's column when ilpmine needs its name: it gets `input_` in front."""

from collections.abc import Collection, Container

import pandas as pd

_PREFIX = "input_"


def free_name(name: str, taken: Container[str]) -> str:
    """Return the name with as many prefixes as it needs not to be taken."""
    while name in taken:
        name = _PREFIX + name
    return name


def with_names_freed(table: pd.DataFrame, ours: Collection[str]) -> pd.DataFrame:
    """Rename each column that has one of our names."""
    names = list(table.columns)
    for position, name in enumerate(names):
        if name in ours:
            names[position] = free_name(name, {*names, *ours})
    return table.set_axis(names, axis=1)


def first_name(name: str) -> str:
    """Return what a column was called before any renaming."""
    while name.startswith(_PREFIX):
        name = name.removeprefix(_PREFIX)
    return name
