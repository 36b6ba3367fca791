"""Learn rules from a problem in Aleph's format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ilpmine.io.store.output import check_output_file, output_file
from ilpmine.io.store.ownership import FileKind
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.spelling import spelled, stating
from ilpmine.learn.covering.task import open_task
from ilpmine.learn.covering.theory import PROGRAM_TITLE, Theory
from ilpmine.learn.covering.validation import Effort
from ilpmine.logic.clauses import Clause

_RULES = FileKind("file of rules", (PROGRAM_TITLE,))


def learn_theory(
    stem: str | Path,
    *,
    folds: int | str | Path | None = None,
    permutations: int = 0,
    settings: Mapping[str, Any] | None = None,
    time_limit: str | float | None = None,
    seed: int = 0,
    trust: bool = False,
    out: str | Path | None = None,
    encoding: str | None = None,
) -> Theory:
    """Learn a theory from `STEM.b`, `STEM.f` and `STEM.n`, or from one `.pl` file.

    Args:
        stem: The files' path without a suffix; or one of them; or a folder with one problem.
        folds: A number of folds to draw, or a folder with `NAME1.f`, `NAME1.n`, `NAME2.f` ...
        permutations: How often to repeat the folds with shuffled labels, for a p-value.
        settings: Values that replace those of the `.b` file, such as `{"noise": 5}`.
        time_limit: Seconds, or text such as `2min`, after which the rules so far are returned.
        seed: Chooses drawn folds, shuffles, and the random examples of `posonly`.
        trust: Run the Prolog files without the sandbox or its time bounds.
        out: A file to save the rules in, as Prolog.
        encoding: Of the files, if it is not to be detected.
    """
    limit_s = None if time_limit is None else parse_duration(time_limit, "time limit")
    effort = Effort(limit_s, permutations, seed)
    check_output_file(out, _RULES)
    with spelled(stating(encoding, None)), open_task(Path(stem), settings or {}, trust) as task:
        theory = task.learn(folds, effort)
    if out is not None:
        with output_file(out, _RULES) as staging:
            staging.write_text(theory.to_prolog(), encoding="utf-8")
    return theory


def bottom_clause(
    stem: str | Path,
    number: int,
    *,
    settings: Mapping[str, Any] | None = None,
    trust: bool = False,
    encoding: str | None = None,
) -> Clause:
    """Return the bottom clause of a positive example, counted from 1."""
    with spelled(stating(encoding, None)), open_task(Path(stem), settings or {}, trust) as task:
        return task.bottom_clause(number)
