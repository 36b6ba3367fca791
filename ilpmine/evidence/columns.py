"""Which of a study's further columns may explain its errors.

All of them do by default, since a researcher who forgets to name one must still be safe.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Column, codes, group_means
from ilpmine.evidence.metrics import auc
from ilpmine.io.study.answers import REVIEW
from ilpmine.io.tables import cells
from ilpmine.io.tables.own_names import first_name

OWN_COLUMNS = (
    *("participant", "session", "subtask", "start", "end"),
    *("micro_error", "error_type", "left_out", "objects"),
)
GIVES_AWAY = "it gives the outcome away"
NAMES_ROWS = "it only tells rows apart"
NOT_NAMED = "study.toml does not name it"


# No condition of an experiment sorts errors this well.
GIVING_AWAY_AUC = 0.98
FEWEST_TELLING = 5
MOSTLY = 0.9


def further_columns(
    segments: pd.DataFrame, named: Sequence[str] | None = None
) -> tuple[dict[str, Column], dict[str, str]]:
    """Return the columns to allow for, and why others are not. `named` replaces the default."""
    offered = {str(name): _values(segments[name]) for name in segments if name not in OWN_COLUMNS}
    # How a reviewed segment came to be coded depends on its movement, whatever the user names.
    used = {REVIEW: offered.pop(REVIEW)} if REVIEW in offered else {}
    if named is not None:
        used |= {name: offered[name] for name in _spelled(named, list(offered))}
        return used, {name: NOT_NAMED for name in offered if name not in used}
    coded = segments["micro_error"].notna().to_numpy()
    labels = (segments["micro_error"] == 1).to_numpy()[coded]
    subtask = codes(segments["subtask"].to_numpy())
    number = segments.groupby(["participant", "session"])["start"].rank(method="first").to_numpy()
    refused = {}
    for name, values in offered.items():
        level = codes(values.astype(str))
        if codes(subtask, level).max(initial=0) == subtask.max(initial=0):
            continue  # the subtask already says as much
        if values.dtype.kind == "f" and any(np.array_equal(values, number - k) for k in (0, 1)):
            continue  # it counts the segments from 1 or 0, as the place in the session does
        is_replaced_label = first_name(name) == "micro_error"
        if is_replaced_label or _gives_away(values[coded], subtask[coded], labels):
            refused[name] = GIVES_AWAY
        elif values.dtype.kind != "f" and (np.bincount(level)[level] == 1).mean() > MOSTLY:
            refused[name] = NAMES_ROWS
        else:
            used[name] = values
    return used, refused


def _spelled(named: Sequence[str], offered: list[str]) -> list[str]:
    known = {name.casefold(): name for name in offered}
    wanted = [name for name in named if name.casefold() not in (*OWN_COLUMNS[:5], REVIEW)]
    if problems := [
        f"study.toml: [evidence] adjust names {quoted(name)}, which is not a further column of "
        f"the subtasks. They have {listed(offered) if offered else 'none'}."
        + suggestion(name, offered)
        for name in wanted
        if name.casefold() not in known
    ]:
        raise InputError(*problems)
    return [known[name.casefold()] for name in wanted]


def _values(column: "pd.Series[str]") -> Column:
    """Numbers where nearly every filled cell is one, else text without case or padding."""
    text = column.astype("string").fillna("").str.strip().str.casefold()
    text = text.mask(text.isin(cells.MISSING - {"none"}), "")
    numeric = text.str.fullmatch(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?")
    if numeric.any() and numeric[text != ""].mean() > MOSTLY:
        try:
            return cells.as_numbers(pa.array(text.where(numeric, "").tolist(), pa.string()))
        except cells.CellError:
            # Commas that could be either mark: both readings give the same order.
            return pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    return text.to_numpy(dtype=str)


def _gives_away(values: Column, subtask: Ints, labels: Bools) -> bool:
    """Tell whether the column is the label in other words, or is filled in only for errors."""
    if min(labels.sum(), (~labels).sum()) < FEWEST_TELLING:
        return False
    level = codes(values.astype(str))
    filled = ~np.isnan(values) if values.dtype.kind == "f" else values != ""
    if filled.sum() >= FEWEST_TELLING and labels[filled].all():
        return True
    # A response is wrong or right only for its subtask.
    scores = [_others_rate(labels, level), _others_rate(labels, codes(subtask, level))]
    if values.dtype.kind == "f":
        scores += [sign * np.nan_to_num(values.astype(float)) for sign in (1, -1)]
    return max(auc(labels, score) for score in scores) >= GIVING_AWAY_AUC


def _others_rate(labels: Bools, level: Ints) -> Floats:
    """The error rate of the other segments of the same level, or a half if there is none."""
    others = np.bincount(level)[level] - 1
    errors = group_means(labels.astype(float), level) * (others + 1) - labels
    return np.where(others > 0, errors / np.maximum(others, 1), 0.5).round(6)
