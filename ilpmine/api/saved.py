"""Open whatever result a command has stored."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from ilpmine.api.result import AppliedResult, MiningResult, SharedRules, ShownResult
from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.store.records import stored_kind
from ilpmine.io.store.workspace import finish_swap
from ilpmine.mining.prolog_files import edits_ignored
from ilpmine.mining.rule_set import RULE_SET
from ilpmine.mining.stated.hypotheses import result_or_rules
from ilpmine.mining.storage import RESULT_FILE, read_result

# By the `kind` in result.json, the module of this package whose `open_folder` reads it.
_OTHER_KINDS: dict[str | None, str] = {"comparison": "comparison", "confirmation": "confirming"}


def load_result(folder: str | Path) -> Any:
    """Open a result folder of any command, or a rules.json. No Prolog is run."""
    path = result_or_rules(folder)
    if stored_kind(path) == RULE_SET.name:
        return RULE_SET.read(path, SharedRules)
    path = path.parent if path.is_file() else path
    finish_swap(path)
    if module := _OTHER_KINDS.get(stored_kind(path / RESULT_FILE)):
        open_folder: Callable[[Path], Any] = import_module(f"ilpmine.api.{module}").open_folder
        return open_folder(path)
    result = read_result(path, (MiningResult, AppliedResult))
    for doubt in edits_ignored(path, result.rules):
        warn(doubt)
    return result


def export(
    result: str | Path,
    out: str | Path,
    *,
    anonymise: bool = False,
    video: str | Path | None = None,
    review: str | Path | None = None,
) -> None:
    """Write a saved result's report, figures, methods text, ELAN tiers and rules into `out`."""
    saved = load_result(result)
    if not hasattr(saved, "export"):
        raise InputError(f"{result} has nothing more to export. Give a folder that `mine` wrote.")
    links = {name: given for name, given in (("video", video), ("review", review)) if given}
    if links and not isinstance(saved, ShownResult):
        raise InputError(f"{result} has no moments. Leave out --video and --review.")
    saved.export(out, anonymise, **links)
