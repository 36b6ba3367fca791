"""A result as a folder of JSON, CSV, Prolog text and npz, and back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

import pandas as pd

from ilpmine.evidence.assessment import Assessment
from ilpmine.evidence.context import ErrorContext
from ilpmine.evidence.model import RuleModel
from ilpmine.evidence.performance import Performance
from ilpmine.io.store.columns import restored_table, stored_columns
from ilpmine.io.store.output import write_csv, write_tables, write_texts
from ilpmine.io.store.records import Fields, RecordKind, plain_values, write_json
from ilpmine.io.store.workspace import finish_swap
from ilpmine.mining import migrations, tables
from ilpmine.mining.consistency import check_names
from ilpmine.mining.match_timing import match_timing, timing_table
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.prolog_files import PROLOG_FILE, SIMULATED_NOTE, rules_text
from ilpmine.mining.recordings import Channel, Recording, Surroundings
from ilpmine.mining.result import (
    Result,
    Rule,
    RunSettings,
    SmoothingCheck,
    StudyOverview,
    Validation,
)

RESULT_FILE = "result.json"
TABLES_FILE = "data/tables.json"
_TRACES_FILE = "data/traces.npz"
_REMEDY = "mine the study again"
RESULT = RecordKind("result", _REMEDY, (migrations.result_from_version_1,))
TABLES = RecordKind("result", _REMEDY, named=False)
TRACES = RecordKind("result", _REMEDY, (migrations.traces_from_version_1,))
Kind = TypeVar("Kind", bound=Result)


@dataclass(frozen=True)
class ResultRecord:
    """result.json. Any change to its fields, or to theirs, needs a migration in `RESULT`."""

    command: Literal["mine", "apply"]
    summary: str
    study: StudyOverview
    settings: RunSettings
    versions: dict[str, str]
    bins: FittedBins
    typical_spread: dict[str, float]
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    model: RuleModel
    assessment: Assessment
    validation: Validation | None
    context: ErrorContext | None = None
    performance: Performance | None = None
    smoothing_checks: list[SmoothingCheck] = field(default_factory=list)

    def __post_init__(self) -> None:
        rules = self.rules + self.subtask_rules + self.model_rules
        check_names(self.settings.recipe, self.bins, rules)


@dataclass(frozen=True)
class TablesRecord:
    """data/tables.json: the exact tables, which CSV cannot hold, and the rules' background."""

    background: dict[str, str]
    segments: dict[str, Fields]
    matches: dict[str, Fields]
    recordings: dict[str, dict[Literal["start_s", "still_s", "lost_s"], float]]
    surroundings: dict[str, Surroundings] = field(default_factory=dict)


def result_json(result: Result) -> Fields:
    """What result.json holds and `--json` prints."""
    people = result.used["participant"].nunique()
    sizes = {"segments": len(result.used), "errors": result.n_errors, "participants": people}
    record = _built(ResultRecord, vars(result) | {"command": result.command})
    stored = RESULT.stamp(sizes | plain_values(record))
    for rule, written in zip(result.rules, stored["rules"], strict=True):
        written["timing"] = plain_values(match_timing(result, rule))
    if result.validation:
        for key, name in (("auc", "model"), ("baseline_auc", "baseline"), ("forest_auc", "forest")):
            stored["validation"][key] = stored["validation"][name]["auc"]["value"]
    return stored


def write_result(result: Result, folder: Path) -> None:
    """Fill an empty folder with everything but the report."""
    write_json(result_json(result), folder / RESULT_FILE)
    write_tables(
        folder,
        rules=tables.rule_table(result),
        participants=tables.participant_table(result),
        sessions=tables.session_table(result),
        segments=tables.segment_table(result),
        matches=tables.match_table(result),
    )
    if len(timing := timing_table(result)):
        write_csv(timing, folder / "timing.csv")
    note = SIMULATED_NOTE * result.study.simulated
    texts = {PROLOG_FILE: rules_text(result.rules)} | result.further_files()
    texts = {name: note + text.removeprefix(SIMULATED_NOTE) for name, text in texts.items()}
    texts[TABLES_FILE] = json.dumps(_tables_json(result), ensure_ascii=False)
    write_texts(folder, texts)
    arrays = {
        f"{number}_{position}_{part}": samples
        for number, recording in enumerate(result.recordings.values())
        for position, channel in enumerate(recording.channels.values())
        for part, samples in vars(channel).items()
    }
    TRACES.write_arrays(arrays, folder / _TRACES_FILE)


def _tables_json(result: Result) -> Fields:
    times = {
        session: {"start_s": each.start_s, "still_s": each.still_s, "lost_s": each.lost_s}
        for session, each in result.recordings.items()
    }
    # The columns are plain already, and too long to be walked again.
    head = TABLES.stamp({"background": result.background, "recordings": times})
    return head | {
        "surroundings": {
            session: plain_values(each.around)
            for session, each in result.recordings.items()
            if each.around != Surroundings()
        },
        "segments": stored_columns(result.segments),
        "matches": stored_columns(result.matches),
    }


def read_result(folder: Path, kinds: Sequence[type[Kind]]) -> Kind:
    """Open a folder that any release's `write_result` filled, as the one of `kinds` that it is."""
    finish_swap(folder)
    record = RESULT.read(folder / RESULT_FILE, ResultRecord)
    data = TABLES.read(folder / TABLES_FILE, TablesRecord)
    arrays = TRACES.read_arrays(folder / _TRACES_FILE)
    with RESULT.reading(folder):
        segments = restored_table(data.segments)
        parts = {
            "segments": segments,
            "matches": restored_table(data.matches),
            "background": data.background,
            "recordings": _recordings(record, data, arrays, segments),
            "aleph_files": {
                f"aleph/{file.name}": file.read_text(encoding="utf-8")
                for pattern in ("facts.pl", "micro_error.[bfn]")
                for file in sorted((folder / "aleph").glob(pattern))
            },
        }
        kind = next(kind for kind in kinds if kind.command == record.command)
        return _built(kind, vars(record) | parts)


def _built(kind: type, values: Fields) -> Any:
    """A dataclass, from those of `values` that it has a field for."""
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})


def _recordings(
    record: ResultRecord, data: TablesRecord, arrays: Fields, segments: pd.DataFrame
) -> dict[str, Recording]:
    recipe, recordings = record.settings.recipe, {}
    drawn = "0_0_lines" in arrays
    for number, (session, times) in enumerate(data.recordings.items()):
        channels = {}
        for position, signal in enumerate(recipe.signals):
            key = f"{number}_{position}"
            channels[signal] = (
                Channel(*(arrays[f"{key}_{part.name}"] for part in fields(Channel)))
                if drawn
                else Channel.of(arrays[f"{key}_raw"], signal, recipe)
            )
        recordings[session] = Recording(
            times["start_s"],
            recipe.rate_hz,
            channels,
            times["still_s"],
            times["lost_s"],
            data.surroundings.get(session, Surroundings()),
        )
    return recordings if drawn else migrations.draw_version_1(recordings, segments, record.bins)
