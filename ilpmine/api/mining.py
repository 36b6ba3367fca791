"""Mine rules from a study, open a saved result, and apply it to new sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from ilpmine.api.result import AppliedResult, MiningResult, ShownResult
from ilpmine.core.resources import resource_dir
from ilpmine.io.store.output import check_output_folder
from ilpmine.io.study.reading import Study, StudySource, read_study
from ilpmine.io.tables.durations import parse_duration
from ilpmine.mining.apply import apply_rules
from ilpmine.mining.mine import MiningOptions, mine_study
from ilpmine.mining.processes import second_miner
from ilpmine.mining.prolog_files import edits_ignored
from ilpmine.mining.stated.hypotheses import RulesLike, open_rule_set

Shown = TypeVar("Shown", bound=ShownResult)


def mine(
    study: StudySource,
    out: str | Path | None = None,
    *,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: Mapping[str, Any] | None = None,
    background: str | None = None,
    preset: str = "default",
    permutations: int = 999,
    folds: int | None = None,
    seed: int = 0,
    error_type: str | None = None,
    compare_smoothing: Sequence[str | float] = (),
    anonymise: bool = False,
    jobs: int | None = None,
    trust: bool = False,
) -> MiningResult:
    """Find rules for when micro-errors occur, test them, and validate them by participant.

    Args:
        study: A study folder, or the subtasks table as a DataFrame.
        out: The folder to write. Without it nothing is written.
        traces: With a DataFrame: each session's trace by name.
        settings: With a DataFrame: what study.toml would hold, as nested dicts.
        background: With a DataFrame: the text of background.pl.
        preset: "paper" keeps to the published smoothing and vocabulary.
        permutations: Draws of each permutation test; 0 leaves the rules untested.
        folds: Validation folds; 0 turns validation off. By default each participant is left
            out in turn, and a large cohort gets ten folds.
        seed: Seed of the permutations, folds, intervals and forest.
        error_type: Mine this type alone. Errors of other types are left out.
        compare_smoothing: Other smoothing windows, such as "0.5s", to prove the rules under.
        anonymise: Replace participants' and sessions' ids in report.html.
        jobs: Processes for sessions and folds. The result does not depend on it.
        trust: Run background.pl without the sandbox and its time bound.
    """
    check_output_folder(out, MiningResult.folder_kind())
    options = MiningOptions(preset, permutations, folds, seed, error_type, (), jobs, trust)
    with second_miner(jobs, folds) as second:
        loaded = read_study(
            study, True, jobs, traces=traces, settings=settings, background=background
        )
        options = replace(options, compare_smoothing_s=_windows_s(compare_smoothing, loaded))
        mined = mine_study(loaded, options, second)
    return _finish(MiningResult(**vars(mined)), out, anonymise)


def _windows_s(windows: Sequence[str | float], study: Study) -> list[float]:
    unit_s = study.time_unit_s
    return [
        parse_duration(each, "compare_smoothing", unit_s=unit_s, allow_zero=True) * unit_s
        for each in (windows.split(",") if isinstance(windows, str) else windows)
        if each != ""
    ]


def demo(out: str | Path | None = None) -> MiningResult:
    """Mine the bundled simulated study of 13 people making breakfast among objects."""
    return mine(resource_dir("examples/kitchen_objects"), out)


def apply(
    result: RulesLike,
    study: StudySource,
    out: str | Path | None = None,
    *,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: Mapping[str, Any] | None = None,
    anonymise: bool = False,
    jobs: int | None = None,
    trust: bool = False,
) -> AppliedResult:
    """Score new sessions, coded or not, with a result's rules, bins, weights and background.

    `result` is a result, its folder or a rules.json. The other arguments are those of `mine`.
    """
    check_output_folder(out, AppliedResult.folder_kind())
    saved, mined = open_rule_set(result)
    doubts = edits_ignored(result, saved.rules)
    cut = saved.settings.recipe.cut
    loaded = read_study(study, False, jobs, traces=traces, settings=settings, usual_cut=cut)
    loaded = replace(loaded, warnings=[*loaded.warnings, *doubts])
    applied = apply_rules(saved, mined, loaded, jobs, trust)
    return _finish(AppliedResult(**vars(applied)), out, anonymise)


def _finish(result: Shown, out: str | Path | None, anonymise: bool) -> Shown:
    if out is not None:
        result.save(out, anonymise)
    return result
