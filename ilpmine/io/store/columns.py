"""A table's exact columns as plain values, which CSV cannot hold, and back."""

from typing import Any

import pandas as pd

from ilpmine.io.store.records import Fields


def stored_columns(table: pd.DataFrame) -> dict[Any, Fields]:
    """A table's exact columns as plain values."""
    return {
        name: {"type": str(cells.dtype), "values": cells.to_numpy(object, na_value=None).tolist()}
        for name, cells in table.items()
    }


def restored_table(stored: dict[str, Fields]) -> pd.DataFrame:
    """The inverse of `stored_columns`."""
    return pd.DataFrame(
        {name: pd.Series(each["values"], dtype=each["type"]) for name, each in stored.items()}
    )
