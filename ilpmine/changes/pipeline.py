"""Search one signal by a chosen method, and describe what was found."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.changes.annotations import Accuracy
from ilpmine.changes.detect import FEWEST_ROWS, Change, detect_changes
from ilpmine.changes.scores import SCORE_METHODS, WINDOWS_NEEDED
from ilpmine.changes.search import default_window
from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.io.store.records import RecordKind

_PRINTED = RecordKind("list of changes", "search again", named=False)
_MOST_LEARNED = 100
_SIDES = ("mean_before", "mean_after", "sd_before", "sd_after")
FIELDS = ("index", "time", "kind", "column", "strength", *_SIDES)


@dataclass(frozen=True, eq=False, repr=False)
class FoundChanges:
    """The changes of a signal.

    Attributes:
        signal: What was searched.
        method: "auto", "knn", "sst", "symbols" or "situations".
        window: The window that was used, in rows.
        changes: In order of row.
        score: One value a row, for every method but "auto".
        annotations: Each annotator's rows, if any were given.
        accuracy: Agreement with the annotations.
    """

    signal: Signal
    method: str
    window: int
    changes: list[Change]
    score: Floats | None = None
    annotations: dict[str, list[int]] = field(default_factory=dict)
    accuracy: Accuracy | None = None

    @property
    def indices(self) -> list[int]:
        """The 0-based rows that start a new regime."""
        return [change.index for change in self.changes]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The `FIELDS` of each change. Means and deviations are of its column's two regimes."""
        signal, edges = self.signal, np.array([0, *self.indices, len(self.signal.time)])
        regimes = Windows(edges[:-1], edges[1:]).statistics(signal.values, ["mean", "std"])
        records = []
        for i, change in enumerate(self.changes):
            means, spreads = regimes["mean"][i : i + 2], regimes["std"][i : i + 2]
            column = _most_changed(means, spreads) if change.column is None else change.column
            time = signal.time_label(signal.time[change.index])
            own = change.index, time, change.kind, signal.columns[column], change.strength
            sides = np.append(means[:, column], spreads[:, column]).tolist()
            records.append(dict(zip(FIELDS, [*own, *sides], strict=True)))
        return records

    @cached_property
    def sentences(self) -> list[str]:
        """What differs across each change. On first use, rules are learned for the strongest."""
        from ilpmine.changes.sentences import learn_sentences

        edges, records = np.array([0, *self.indices, len(self.signal.time)]), self.records
        asked = {i: (edges[i : i + 3], records[i]["column"]) for i in self.strongest(_MOST_LEARNED)}
        try:
            learned = learn_sentences(self.signal, asked) if asked else {}
        except InputError as error:  # Finding changes must work without SWI-Prolog.
            warn(f"The changes are described without rules. {error}")
            learned = {}
        return [learned.get(i) or _plain_sentence(record) for i, record in enumerate(records)]

    def strongest(self, count: int) -> list[int]:
        """Return the places in `changes` of so many of the strongest, in order of row."""
        ranked = sorted(range(len(self.changes)), key=lambda i: -self.changes[i].strength)
        return sorted(ranked[:count])

    def to_frame(self) -> pd.DataFrame:
        """Return one row a change."""
        return pd.DataFrame(self.records, columns=list(FIELDS)).assign(sentence=self.sentences)

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        found = {
            "signal": self.signal.name,
            "rows": len(self.signal.time),
            "columns": self.signal.columns,
            "method": self.method,
            "window_rows": self.window,
            "changes": [r | {"sentence": self.sentences[i]} for i, r in enumerate(self.records)],
        }
        return _PRINTED.stamp(found | (asdict(self.accuracy) if self.accuracy else {}))

    def __repr__(self) -> str:
        return f"<{len(self.changes)} changes in {self.signal.name!r}, by method {self.method}>"


def search_signal(data: Signal, method: str, window: str | float | None) -> FoundChanges:
    """Run "auto" or one of `SCORE_METHODS`."""
    rows = None if window is None else _window_rows(data, window)
    if method == "auto":
        if np.isfinite(data.values).sum(axis=0).max() < FEWEST_ROWS:
            warn(f"{data.name} has fewer than {FEWEST_ROWS} values, too few to show a change.")
        rows = rows or default_window(len(data.time))
        return FoundChanges(data, method, rows, detect_changes(data.values, rows, data.time))
    chosen = SCORE_METHODS[method]
    rows = max(2, rows or chosen.default_window(len(data.time)))
    score = chosen.score(data.values, rows)
    if np.isnan(score).all():
        warn(
            f"{data.name} has no stretch of about {WINDOWS_NEEDED * rows} rows without "
            f"missing values, so there is no {method} score. Use a shorter window, or method auto."
        )
    return at_peaks(data, method, rows, chosen.peaks(score, rows), score)


def at_peaks(data: Signal, method: str, window: int, rows: Ints, score: Floats) -> FoundChanges:
    """Take these rows of a score as the changes."""
    peaks = [Change(row, "peak", None, float(score[row])) for row in rows.tolist()]
    return FoundChanges(data, method, window, peaks, score)


def _window_rows(data: Signal, window: str | float) -> int:
    rows, n_rows = data.duration(window, "--window") * typical_rate(data.time), len(data.time)
    if not 0.5 < rows <= max(1, n_rows / 2):
        raise InputError(
            f"A window of {window} is {rows:,.3g} rows of {data.name}, which has {n_rows:,}. "
            "Give one between one row and half the signal, or leave it out."
        )
    return round(rows)


def _plain_sentence(record: dict[str, Any]) -> str:
    """Say what is known of a change without a rule."""
    subject, kind = f"The column “{record['column']}”", record["kind"]
    if kind not in ("level", "spread"):
        return f"{subject} changes its {'behaviour' if kind == 'peak' else kind}."
    name, word = ("mean", "mean") if kind == "level" else ("sd", "standard deviation")
    before, after = record[f"{name}_before"], record[f"{name}_after"]
    return f"{subject} has a {word} of {before:.4g} before, and {after:.4g} after."


def _most_changed(means: Floats, spreads: Floats) -> int:
    """Return the column whose mean and spread differ most between two regimes."""
    distance = np.hypot(means[1] - means[0], spreads[1] - spreads[0])
    return int(np.nan_to_num(distance / (spreads.sum(axis=0) + 1e-9 * distance + 1e-300)).argmax())
