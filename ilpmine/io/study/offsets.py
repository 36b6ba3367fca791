"""The offset of each session's video from its tracker: video time = tracker time + offset."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.io.problems import Problems
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.table import read_table


def read_offsets(
    folder: Path,
    settings: StudySettings,
    segments: pd.DataFrame,
    coded: Collection[str],
    participants: Mapping[str, str],
) -> dict[str, float]:
    """Return seconds by session. If any offset is given, every coded session needs one.

    `participants` has every session with a trace, be it used or not.
    """
    given, source = settings.codings.offsets, "study.toml, [codings] offsets"
    if given is None:
        return {}
    if isinstance(given, float):
        return dict.fromkeys(segments["session"].unique(), given)
    if isinstance(given, str):
        source = str(folder / given)
        given = _read_table(Path(source), settings)
    matched = match_sessions(segments, given)
    unused = {*coded, *participants, *participants.values(), *settings.leave_out}
    _require_known(set(given) - set(matched), unused, segments, source)
    offsets = {session: given[name] for name, session in matched.items()}
    if lacking := sorted(set(match_sessions(segments, coded).values()) - set(offsets)):
        raise InputError(
            f"{source}: there is no offset for {listed(lacking)}. Add each one's video time "
            "minus tracker time in seconds, or 0 if the clocks agree."
        )
    return offsets


def _require_known(names: set[str], unused: set[str], segments: pd.DataFrame, source: str) -> None:
    """Refuse a name that is nobody's, or that of someone with several sessions."""
    problems, sessions = Problems(), segments["session"].unique()
    spare = {name.casefold() for name in unused} - set(segments["participant"].str.casefold())
    problems.add_rows(
        f"{source}: {quoted(name)} is no session.{suggestion(name, sessions)} Correct it, or "
        f"remove it. The sessions are {listed(sessions)}."
        for name in sorted(names)
        if name.casefold() not in spare
    )
    problems.raise_any()


def _read_table(path: Path, settings: StudySettings) -> dict[str, float]:
    ids = (*NAMES["session"], *NAMES["participant"])
    table = read_table(path, [*ids, "offset"], spelling=settings.spelling())
    id_column = table.require(*ids)
    names = table.text(id_column, required=True)
    table.refuse(pd.Series(names).duplicated().to_numpy(), id_column, "has two offsets. Keep one.")
    seconds = table.times("offset", required=True).seconds()
    return dict(zip(names, seconds.tolist(), strict=True))
