"""A comparison as a folder of JSON, CSV and Prolog text, and back."""

from dataclasses import dataclass, fields
from pathlib import Path

from ilpmine.io.store.columns import restored_table, stored_columns
from ilpmine.io.store.output import write_tables
from ilpmine.io.store.records import Fields, RecordKind, write_json
from ilpmine.mining.compare import tables
from ilpmine.mining.compare.result import Comparison, ComparisonRecord, Excerpt
from ilpmine.mining.storage import RESULT_FILE, TABLES_FILE

_REMEDY = "compare the study again"
COMPARISON = RecordKind("comparison", _REMEDY)
TABLES = RecordKind("comparison", _REMEDY, named=False)
_TABLE_NAMES = ("columns", "people", "sessions", "matches")


@dataclass(frozen=True)
class ComparisonTables:
    """data/tables.json: the exact tables, which CSV cannot hold, and the stretches to draw."""

    tables: dict[str, dict[str, Fields]]
    excerpts: dict[int, list[Excerpt]]


def comparison_json(comparison: Comparison) -> Fields:
    """What result.json holds and `--json` prints."""
    stored = COMPARISON.stamp(
        {f.name: getattr(comparison, f.name) for f in fields(ComparisonRecord)}
    )
    if validation := stored["validation"]:
        metric = validation["metric"]
        validation[metric] = validation["model"]["value"]
        for rival in ("baseline", "usual_scores", "forest"):
            validation[f"{rival}_{metric}"] = validation[rival]["value"]
    return stored


def write_comparison(comparison: Comparison, folder: Path) -> None:
    """Fill an empty folder with everything but the report."""
    write_json(comparison_json(comparison), folder / RESULT_FILE)
    write_tables(
        folder,
        rules=tables.rule_table(comparison),
        scores=tables.score_table(comparison),
        participants=tables.participant_table(comparison),
        sessions=tables.session_table(comparison),
        matches=tables.match_table(comparison),
    )
    exact = {name: stored_columns(getattr(comparison, name)) for name in _TABLE_NAMES}
    (folder / TABLES_FILE).parent.mkdir()
    TABLES.write(ComparisonTables(exact, comparison.excerpts), folder / TABLES_FILE)


def read_comparison(folder: Path) -> Comparison:
    """Open a folder that any release's `write_comparison` filled."""
    record = COMPARISON.read(folder / RESULT_FILE, ComparisonRecord)
    data = TABLES.read(folder / TABLES_FILE, ComparisonTables)
    with COMPARISON.reading(folder):
        restored = {name: restored_table(data.tables[name]) for name in _TABLE_NAMES}
        comparison = Comparison(**vars(record), **restored, excerpts=data.excerpts)
        # Looked up now, so that a missing column is reported as damage to the folder.
        comparison.columns[record.settings.outcome]
        comparison.people[[each.column for each in (*record.rules, *record.scores)]]
        return comparison
