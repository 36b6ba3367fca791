"""A review's estimates as text, for the terminal and the page."""

import json
import math
from dataclasses import replace

from rich.console import Group, RenderableType

from ilpmine.core.prose import counted
from ilpmine.evidence.intervals import Estimate
from ilpmine.io.study.review_table import FLAGGED, MATCHED, OTHER
from ilpmine.report.kit.numbers import estimate
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import note
from ilpmine.review.estimates import ReviewEstimates

_KINDS = {FLAGGED: "Flagged", MATCHED: "Unflagged, matching a supported rule", OTHER: "The rest"}


def estimate_tables(found: ReviewEstimates) -> list[TextTable]:
    """The answers so far, and what follows from them."""
    counts = [
        [_KINDS[kind], *vars(each).values()]
        for kind, each in found.tallies.items()
        if each.segments
    ]
    columns = ["Segments", ">All", ">Drawn", ">Error", ">No error", ">Unsure"]
    rows = [
        ["Precision: flagged segments with an error", _text(found.precision, ".0%")],
        ["Missed: errors in unflagged segments", _text(found.missed, ",.0f")],
        ["Sensitivity: errors that are flagged", _text(found.sensitivity, ".0%")],
    ]
    notes = [
        "They are about these sessions. Brackets hold exact 95% intervals, which let each unsure "
        "or skipped answer go either way; a figure without one is a full count."
    ]
    if found.added:
        notes.append(f"{counted(found.added, 'error')} added by hand: no part of these.")
    if found.not_blind:
        notes.append(f"{counted(found.not_blind, 'answer')} given with the scores on show.")
    return [
        TextTable("Answers", columns, counts),
        TextTable("Estimates", ["Of", ">Estimate"], rows, " ".join(notes)),
    ]


def summary_view(found: ReviewEstimates, offsets: dict[str, float]) -> RenderableType:
    """The tables, and the offsets that were corrected as study.toml takes them."""
    pairs = ", ".join(
        f"{json.dumps(name, ensure_ascii=False)} = {s}" for name, s in offsets.items()
    )
    corrected = note(
        f"\nVideo offsets that were set, for [codings] in study.toml:\noffsets = {{ {pairs} }}"
    )
    return Group(*estimate_tables(found), *[corrected] * bool(offsets))


def _text(value: Estimate, form: str) -> str:
    if math.isnan(value.value) and value.low < value.high:  # Some kind has no answer yet.
        return f"between {value.low:{form}} and {value.high:{form}}"
    return estimate(replace(value, low=math.nan) if value.low == value.high else value, form)
