"""A result as a folder of JSON, CSV, Prolog text and npz, and back."""

import json
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.store.output import FORMAT_VERSION, plain, read_stored, write_csv, write_json
from ilpmine.io.store.plain import from_plain, to_plain
from ilpmine.mining import tables
from ilpmine.mining.prolog_files import SIMULATED_NOTE, rules_text
from ilpmine.mining.recordings import Recording
from ilpmine.mining.result import Result

KIND = "result"
_TABLES = ("segments", "matches")
_BULKY = (*_TABLES, "background", "aleph_files", "recordings")


def result_json(result: Result) -> dict[str, Any]:
    """What result.json holds and `--json` prints."""
    stored = {
        "format_version": FORMAT_VERSION,
        "kind": KIND,
        "segments": len(result.used),
        "errors": result.n_errors,
        "participants": result.used["participant"].nunique(),
    }
    for field in fields(result):
        if field.name not in _BULKY:
            stored[field.name] = to_plain(getattr(result, field.name))
    if validation := result.validation:
        stored["validation"] |= {
            "auc": validation.model.auc.value,
            "baseline_auc": validation.baseline.auc.value,
            "forest_auc": validation.forest.auc.value,
        }
    return plain(stored)


def write_result(result: Result, folder: Path) -> None:
    """Fill an empty folder with everything but the report."""
    write_json(result_json(result), folder / "result.json")
    write_csv(tables.rule_table(result), folder / "rules.csv")
    write_csv(tables.participant_table(result), folder / "participants.csv")
    write_csv(tables.segment_table(result), folder / "segments.csv")
    write_csv(tables.match_table(result), folder / "matches.csv")
    note = SIMULATED_NOTE * result.study.simulated
    texts = {"rules.pl": rules_text(result.rules)} | result.aleph_files
    texts = {name: note + text.removeprefix(SIMULATED_NOTE) for name, text in texts.items()}
    texts["data/tables.json"] = json.dumps(_tables_json(result), ensure_ascii=False)
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    arrays = {
        f"{number}_{position}": recording.raw[signal]
        for number, recording in enumerate(result.recordings.values())
        for position, signal in enumerate(result.settings.recipe.signals)
    }
    np.savez(folder / "data/traces.npz", **arrays)  # type: ignore[arg-type]


def _tables_json(result: Result) -> dict[str, Any]:
    """The exact tables, which CSV cannot hold, and the background that the rules need."""
    stored: dict[str, Any] = {"format_version": FORMAT_VERSION, "background": result.background}
    for name in _TABLES:
        table = getattr(result, name)
        stored[name] = {
            column: {
                "type": str(values.dtype),
                "values": values.to_numpy(object, na_value=None).tolist(),
            }
            for column, values in table.items()
        }
    stored["recordings"] = {
        session: {"start_s": each.start_s, "still_s": each.still_s, "lost_s": each.lost_s}
        for session, each in result.recordings.items()
    }
    return stored


def read_result(folder: Path) -> Result:
    """Open a folder that `write_result` filled."""
    stored = read_stored(folder / "result.json", KIND)
    data = read_stored(folder / "data/tables.json")
    try:
        empty = dict.fromkeys(_TABLES) | {"background": data["background"]}
        result = from_plain(Result, stored | empty)
        result.segments, result.matches = (_table(data[name]) for name in _TABLES)
        result.recordings = _recordings(folder, data, result.settings.recipe.signals)
        result.aleph_files = {
            f"aleph/{file.name}": file.read_text(encoding="utf-8")
            for pattern in ("facts.pl", "micro_error.[bfn]")
            for file in sorted((folder / "aleph").glob(pattern))
        }
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(
            f"The result in {folder} is incomplete or damaged ({error}). Restore the whole "
            "folder, or mine the study again."
        ) from None
    return result


def _table(stored: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series(each["values"], dtype=each["type"]) for name, each in stored.items()}
    )


def _recordings(folder: Path, data: dict[str, Any], signals: list[str]) -> dict[str, Recording]:
    with np.load(folder / "data/traces.npz") as arrays:
        return {
            session: Recording(
                raw={name: arrays[f"{number}_{position}"] for position, name in enumerate(signals)},
                **times,
            )
            for number, (session, times) in enumerate(data["recordings"].items())
        }
