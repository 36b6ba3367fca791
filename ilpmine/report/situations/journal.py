"""The data journal: days by hours, zooming to the signals with their labels and changes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted
from ilpmine.io.signals.signal import Signal
from ilpmine.report.kit.chart import chart_json
from ilpmine.report.kit.numbers import duration
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.samples import broken_at_gaps, usual_step
from ilpmine.report.kit.signal_charts import column_lines, signal_chart
from ilpmine.report.situations.colours import STRIPES, swatches
from ilpmine.situations.activation import changes_in
from ilpmine.situations.labelling import label_stream
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import Stream, to_stream

_FEWEST_ROWS = 200
_SCORE_COLUMN = "change score"
_BYTES_A_SAMPLE = 6  # of a value and its time, when packed


@dataclass(frozen=True)
class _Plan:
    model: SituationModel | None
    show_segments: bool
    bytes_per_signal: float


def journal_page(
    folder: LabelledFolder,
    model: SituationModel | None,
    model_name: str | None,
    max_bytes: float,
    jobs: int | None,
) -> str:
    """The page. `model` finds the changes; given a `model_name`, its segments are shown too."""
    plan = _Plan(model, model_name is not None, max_bytes / len(folder.sources))
    entries = folder.each(partial(_entry, plan), "Writing the journal", jobs)
    used = {span[2] for entry in entries for span in [*entry["segments"], *entry["labels"]]}
    # A model's own names come first, so that its stripes do not depend on the days that are shown.
    known = sorted(model.names) if model and model_name else []
    shown = sorted(each for each in swatches([*known, *sorted(used)]) if each.name in used)
    recorded_s = sum(end - start for entry in entries for start, end in entry["recorded"])
    data = {"is_datetime": folder.first.is_datetime, "swatches": shown, "signals": entries}
    return render_page(
        "situations/journal.html",
        folder.name,
        data=data | {"model_name": model_name},
        subtitle=f"{counted(len(entries), 'signal')}, {duration(recorded_s)} recorded",
        has_labels=not folder.labels.empty,
        has_doubts=any(entry["doubts"] for entry in entries),
        stripes=range(1, STRIPES),
    )


def _entry(plan: _Plan, signal: Signal, labels: pd.DataFrame) -> dict[str, Any]:
    """One signal as journal.js reads it, timed in seconds."""
    shown = replace(
        signal, time=signal.time * signal.time_unit_s, scale=replace(signal.scale, unit_s=1.0)
    )
    entry: dict[str, Any] = {"name": signal.name, "segments": [], "changes": [], "doubts": []}
    wearers = set(labels["participant"]) - {
        signal.name
    }  # With no participants, each signal is one.
    entry["wearer"] = ", ".join(sorted(wearers))
    entry["labels"] = labels[["start", "end", "label"]].to_numpy().tolist()
    entry["recorded"] = _recorded(shown)
    if plan.model is not None:
        stream = to_stream(signal, plan.model.layout)
        changes = changes_in(plan.model, signal, stream)
        entry["changes"] = shown.time[changes.rows].tolist()
        values = np.column_stack([shown.values, changes.score])
        shown = replace(shown, values=values, columns=[*shown.columns, _SCORE_COLUMN])
        if plan.show_segments:
            entry |= _segments(plan.model, stream)
    most = max(int(plan.bytes_per_signal / _BYTES_A_SAMPLE / len(shown.columns)), _FEWEST_ROWS)
    return entry | {"chart": chart_json(signal_chart(shown, column_lines(shown), 64), most)}


def _segments(model: SituationModel, stream: Stream) -> dict[str, Any]:
    """The segments as `label` reports them, and the stretches that it doubts."""
    segments = label_stream(model, stream)[["start", "end", "label", "score", "doubtful"]]
    parts = label_stream(model, stream, reject=True) if segments["doubtful"].any() else segments
    doubts = parts.loc[parts["doubtful"] > 0, ["start", "end"]]
    return {"segments": segments.to_numpy().tolist(), "doubts": doubts.to_numpy().tolist()}


def _recorded(signal: Signal) -> list[tuple[float, float]]:
    """The stretches whose rows have values."""
    time, filled = broken_at_gaps(signal.time, np.fmax.reduce(signal.values, axis=1))
    breaks = np.flatnonzero(np.isnan(filled))
    starts, ends = time[np.append(0, breaks + 1)], time[np.append(breaks, -1)] + usual_step(time)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
