"""What the results of several commands write and print in the same way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ilpmine.core.progress import stage
from ilpmine.io.store.output import output_folder
from ilpmine.io.store.records import plain_values


@contextmanager
def export_folder(folder: str | Path) -> Iterator[Path]:
    """Yield the folder to fill with what a paper needs. Any result's exports may replace it."""
    with stage("Exporting"), output_folder(folder, "set of exports") as staging:
        yield staging


def rule_json(rule: Any, matches: pd.DataFrame) -> dict[str, Any]:
    """One rule as plain values, with its rows of matches.csv."""
    own = matches[matches["rule"] == rule.id].to_dict("records")
    return plain_values(rule) | {"matches": plain_values(own)}
