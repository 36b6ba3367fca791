"""The data journal: days by hours, zooming to the signals with their labels and changes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.windows import Windows
from ilpmine.io.problems import counted
from ilpmine.io.signals.signal import Signal
from ilpmine.report.kit.chart import chart_json
from ilpmine.report.kit.numbers import duration
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.samples import GAP_STEPS, usual_step
from ilpmine.report.kit.signal_charts import column_lines, signal_chart
from ilpmine.report.kit.style import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from ilpmine.situations.activation import changes_in
from ilpmine.situations.labelling import label_stream
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import to_stream

# The shared palette, then five of Paul Tol's muted colours.
_COLOURS = (
    *(BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW),
    *("#332288", "#999933", "#882255", "#44aa99", "#117733"),
)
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
    colours = [(name, _COLOURS[at % len(_COLOURS)]) for at, name in enumerate(sorted(used))]
    recorded_s = sum(end - start for entry in entries for start, end in entry["recorded"])
    data = {"is_datetime": folder.first.is_datetime, "colours": colours, "signals": entries}
    return render_page(
        "situations/journal.html",
        folder.name,
        data=data | {"model_name": model_name},
        subtitle=f"{counted(len(entries), 'signal')}, {duration(recorded_s)} recorded",
        has_labels=not folder.labels.empty,
    )


def _entry(plan: _Plan, signal: Signal, labels: pd.DataFrame) -> dict[str, Any]:
    """One signal as journal.js reads it, timed in seconds."""
    shown = replace(
        signal, time=signal.time * signal.time_unit_s, scale=replace(signal.scale, unit_s=1.0)
    )
    entry: dict[str, Any] = {"name": signal.name, "segments": [], "changes": []}
    entry["labels"] = labels[["start", "end", "label"]].to_numpy().tolist()
    entry["recorded"] = _recorded(shown)
    if plan.model is not None:
        stream = to_stream(signal, plan.model.layout)
        changes = changes_in(plan.model, signal, stream)
        entry["changes"] = shown.time[changes.rows].tolist()
        values = np.column_stack([shown.values, changes.score])
        shown = replace(shown, values=values, columns=[*shown.columns, _SCORE_COLUMN])
        if plan.show_segments:
            segments = label_stream(plan.model, stream)[["start", "end", "label", "score"]]
            entry["segments"] = segments.to_numpy().tolist()
    most = max(int(plan.bytes_per_signal / _BYTES_A_SAMPLE / len(shown.columns)), _FEWEST_ROWS)
    return entry | {"chart": chart_json(signal_chart(shown, column_lines(shown), 64), most)}


def _recorded(signal: Signal) -> list[tuple[float, float]]:
    """The stretches that have rows."""
    step = usual_step(signal.time)
    firsts = np.flatnonzero(np.append(True, np.diff(signal.time) > GAP_STEPS * step))
    runs = Windows.packed(np.diff(firsts, append=len(signal.time)))
    starts, ends = signal.time[runs.start], signal.time[runs.stop - 1] + step
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
