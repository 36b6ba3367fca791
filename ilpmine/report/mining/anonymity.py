"""Replace the ids in a result before it is shown to others."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted
from ilpmine.mining.result import Result

Kind = TypeVar("Kind", bound=Result)


def anonymised(result: Kind) -> Kind:
    """Return a copy for display, with new ids for people and sessions and no study name.

    Warnings are withheld, since they quote ids and file names.
    """
    people, sessions = _new_ids(result)

    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(
            participant=table["participant"].map(people), session=table["session"].map(sessions)
        )

    # Rows are reordered too, or their order would give away that of the real ids.
    segments = renamed(result.segments).sort_values("session", kind="stable")
    matches = renamed(result.matches)
    matches["segment"] = np.argsort(segments.index)[matches["segment"]]
    study, n_warnings = result.study, len(result.study.warnings)
    withheld = f"The full result has {counted(n_warnings, 'warning')}, withheld with the ids."
    offsets = {sessions[s]: offset for s, offset in study.video_offsets.items() if s in sessions}
    return replace(
        result,
        study=replace(
            study,
            name="Study",
            warnings=[withheld] * bool(n_warnings),
            shareable_warnings=None,
            video_offsets=offsets,
            agreement=_without_rater_names(study.agreement),
        ),
        segments=segments.reset_index(drop=True),
        matches=matches.sort_values(["rule", "segment"], kind="stable", ignore_index=True),
        recordings={new: result.recordings[old] for old, new in sessions.items()},
    )


def _without_rater_names(agreement: dict[str, Any] | None) -> dict[str, Any] | None:
    if agreement is None:
        return None
    names = {name: f"Rater {rank}" for rank, name in enumerate(agreement["raters"], 1)}
    pairs = [pair | {"raters": [names[n] for n in pair["raters"]]} for pair in agreement["pairs"]]
    return agreement | {"raters": list(names.values()), "pairs": pairs}


def _new_ids(result: Result) -> tuple[dict[str, str], dict[str, str]]:
    """Number people by a hash of their exact samples, which a reader of the report lacks."""
    pairs = result.segments[["participant", "session"]].drop_duplicates()
    own: dict[str, list[str]] = {}
    for person, session in pairs.itertuples(index=False):
        own.setdefault(person, []).append(session)

    order = sorted(own, key=lambda person: result.recordings[own[person][0]].fingerprint())
    people, sessions = {}, {}
    for rank, person in enumerate(order, 1):
        people[person] = f"Person {rank:0{len(str(len(own)))}}"
        for visit, session in enumerate(own[person], 1):
            suffix = f".{visit:0{len(str(len(own[person])))}}" if len(own[person]) > 1 else ""
            sessions[session] = people[person] + suffix
    return people, sessions
