"""Matching the subtasks' sessions to their traces, and reading those."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from ilpmine.core.parallel import run_parallel
from ilpmine.core.prose import counted, listed, quoted, suggestion
from ilpmine.io.problems import NAMED_OF_A_KIND, Problems
from ilpmine.io.study.placing import columns_by_key
from ilpmine.io.study.records import TraceSource
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import PLACE
from ilpmine.io.study.traces import SessionJob, SessionReading, read_session


def name_sessions(segments: pd.DataFrame, traces: Collection[str], problems: Problems) -> None:
    """Make sessions that are numbered within each participant unique, as `P01_2`."""
    owners = segments[segments["participant"] != ""].groupby("session")["participant"].nunique()
    shared = [session for session in owners.index[owners > 1] if session]
    if not any(session in traces for session in shared):
        joined = segments["participant"] + "_" + segments["session"]
        if shared or (joined.isin(traces).any() and not segments["session"].isin(traces).any()):
            segments["session"] = joined.where(segments["session"] != "", "")
        return
    for session in shared:
        rows = segments[segments["session"] == session]
        rarest = rows[rows["participant"] == rows["participant"].value_counts().index[-1]]
        problems.add(
            f"{rarest[PLACE].iloc[0]}: session {quoted(session)} belongs to the participants "
            f"{listed(rows['participant'].unique())}. Correct the id, or give each a session."
        )


def match_sessions(
    segments: pd.DataFrame, names: Collection[str], by_participant: bool = True
) -> dict[str, str]:
    """Return the session that each name stands for: its own, or a participant's only one."""
    firsts = segments.drop_duplicates("session")
    owners = dict(zip(firsts["session"].tolist(), firsts["participant"].tolist(), strict=True))
    counts = Counter(owners.values())
    exact = {p: session for session, p in owners.items() if by_participant and counts[p] == 1}
    exact |= {f"{participant}_{session}": session for session, participant in owners.items()}
    exact |= {session: session for session in owners}
    folded = {name.casefold(): session for name, session in exact.items()}
    found = {name: exact.get(name, folded.get(name.casefold())) for name in names}
    # A session's own name comes last, so that it wins where a caller keeps one name for each.
    ordered = sorted(found.items(), key=lambda pair: pair[0] == pair[1])
    return {name: session for name, session in ordered if session}


def read_sessions(
    segments: pd.DataFrame | None,
    sources: Mapping[str, TraceSource],
    where: str,
    settings: StudySettings,
    problems: Problems,
    jobs: int | None,
) -> dict[str, SessionReading]:
    """Read the traces that the segments need, or all of them if the segments are unreadable."""
    if segments is None:
        work = [SessionJob(name, source, settings) for name, source in sources.items()]
    else:
        by_participant = "{participant}" in (settings.traces.files or "")
        matched = match_sessions(segments, sources, by_participant)
        names = {session: name for name, session in matched.items()}
        _note_unmatched(segments, names, sources, where, problems)
        columns = list(columns_by_key(segments, settings))
        work = [
            SessionJob(session, sources[names[session]], settings, columns)
            for session in sorted(segments["session"].unique())
            if session in names
        ]
    readings = run_parallel(read_session, work, jobs, "Reading sessions", local=True)
    broken = [job.session for job, r in zip(work, readings, strict=True) if r.problems.found]
    if 0 < len(broken) <= len(work) / 3:
        last = next(r.problems.found for r in reversed(readings) if r.problems.found)
        setting = f"leave_out = {json.dumps(broken, ensure_ascii=False)}"
        last[-1] += f" To go on without, put {setting} at the top of study.toml."
    _include_problems(work, readings, problems)
    return {job.session: r for job, r in zip(work, readings, strict=True) if r.trace}


def _include_problems(
    work: list[SessionJob], readings: list[SessionReading], problems: Problems
) -> None:
    """Take over the sessions' problems, saying once what is wrong with many files alike."""
    alike: dict[str, list[str]] = {}
    for job, reading in zip(work, readings, strict=True):
        own_name = f"{job.source}: " if isinstance(job.source, Path) else job.session
        for problem in reading.problems.found:
            alike.setdefault(problem.replace(own_name, "", 1), []).append(problem)
        reading.problems.found = []
        problems.include(reading.problems)
    for same in alike.values():
        more = f" The same goes for {counted(len(same) - 1, 'more file')}."
        problems.add(*(same if len(same) < 4 else [same[0] + more]))


def _note_unmatched(
    segments: pd.DataFrame,
    names: dict[str, str],
    sources: Collection[str],
    where: str,
    problems: Problems,
) -> None:
    spare = sorted(set(sources) - set(names.values()))
    lacking = segments[~segments["session"].isin([*names, ""])].drop_duplicates("session")
    problems.add_rows(
        f"{place}: session {quoted(session)} has no trace. Add "
        f"{where.replace('{session}', session)}, or remove its rows."
        + (_near_miss(session, spare) if number < NAMED_OF_A_KIND else "")
        for number, (place, session) in enumerate(lacking[[PLACE, "session"]].to_numpy())
    )
    if spare:
        problems.leave_out("traces", "no subtask belongs to the session", len(spare))
        problems.warn(f"No subtask belongs to the traces {listed(spare)}, so they are not used.")


def _near_miss(session: str, spare: list[str]) -> str:
    for name in spare:
        if name.lstrip("0") == session:
            return f" There is a {quoted(name)}: a spreadsheet may have dropped the zeros."
    return suggestion(session, spare)
