"""Situations' names, as people type them."""

import unicodedata
from collections.abc import Iterable

import pandas as pd

from ilpmine.core.progress import warn
from ilpmine.io.problems import quoted

LABEL_HEADERS = ("situation", "activity", "location", "class")


def one_spelling(names: pd.Series, where: str, known: Iterable[str] = ()) -> pd.Series:
    """Read names that differ only in case, width or a full stop as one, and say so.

    A `known` spelling wins, and otherwise the most frequent one.
    """
    names = names.str.rstrip("\0")  # Padding from fixed-width exports.
    chosen = {_key(name): name for name in known}
    spelled = {name: chosen.setdefault(_key(name), name) for name in names.value_counts().index}
    for name, usual in spelled.items():
        if name != usual:
            warn(f"{where}: {quoted(name)} is read as {quoted(usual)}.")
    return names.map(spelled).astype(str)


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
