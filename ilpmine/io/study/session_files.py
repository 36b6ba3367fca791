"""Which session each tracker log is, and what else its path says of it."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.problems import Problems
from ilpmine.io.study.patterns import FoundFile
from ilpmine.io.study.placing import columns_by_key
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.timing import trial_key
from ilpmine.io.tables.files import same_name_problem
from ilpmine.io.tables.headers import key_of

# Nobody is in two of these, so one id in two of them is two people.
_GROUPINGS = {"group", "site", "cohort", "centre", "center", "diagnosis"}


@dataclass
class SessionFiles:
    """Logs by session. `parting` names the fields that tell apart logs with the same ids."""

    logs: dict[str, FoundFile] = field(default_factory=dict)
    parting: list[str] = field(default_factory=list)
    participants: dict[str, str] = field(default_factory=dict)

    @property
    def paths(self) -> dict[str, Path]:
        """Each session's log."""
        return {session: log.path for session, log in self.logs.items()}

    def name_segments(self, segments: pd.DataFrame, settings: StudySettings) -> None:
        """Give segments the session of the log whose path has their ids and values."""
        columns = [columns_by_key(segments, settings).get(key_of(name)) for name in self.parting]
        if not columns or None in columns:
            return
        sessions = {
            (log.key(), *(trial_key(log.columns[name]) for name in self.parting)): session
            for session, log in self.logs.items()
        }

        def session_of(participant: str, session: str, *values: str) -> str:
            keys = [
                (name, *map(trial_key, values)) for name in (session, f"{participant}_{session}")
            ]
            return next((sessions[key] for key in keys if key in sessions), "") or (
                session if session in self.logs else "_".join([session, *values])
            )

        rows = segments[["participant", "session", *columns]].to_numpy()
        segments["session"] = [session_of(*row) for row in rows]
        owners = segments["session"].map(self.participants).fillna("")
        segments["participant"] = owners.where(owners != "", segments["participant"])

    def add_columns(self, segments: pd.DataFrame) -> None:
        """Add the fields of the logs' pattern as columns, unless the subtasks have them."""
        names = [name for log in [*self.logs.values()][:1] for name in log.columns]
        if not names:
            return
        logs = {s: self.logs[name] for name, s in match_sessions(segments, self.logs).items()}
        for name in (name for name in names if name not in segments):
            values = {session: log.columns[name] for session, log in logs.items()}
            segments[name] = segments["session"].map(values).fillna("").astype("str")


def name_logs(logs: list[FoundFile], pattern: str, problems: Problems) -> SessionFiles:
    """Name each log's session by its ids and, where several share those, by its other fields."""
    if not logs:
        raise InputError(
            f"{pattern}: there are no such traces. Put each session's tracker log there, or run "
            "`ilpmine init` on the folder to describe another layout."
        )
    if not logs[0].key():
        raise InputError(
            "study.toml: [traces] files does not say whose each file is. "
            'Put {session} or {participant} in it, as in "logs/{session}.csv".'
        )
    values = pd.DataFrame([log.columns for log in logs], index=[log.key() for log in logs])
    varies = values.groupby(level=0).nunique().max() > 1 if logs[0].columns else {}
    files = SessionFiles(parting=[name for name in logs[0].columns if varies[name]])
    for log in logs:
        session = "_".join([log.key(), *(log.columns[name] for name in files.parting)])
        groups = [log.columns[name] for name in files.parting if name.casefold() in _GROUPINGS]
        if (first := files.logs.setdefault(session, log)) is not log:
            problems.add(same_name_problem(first.path, log.path))
        files.participants[session] = log.participant and "_".join([log.participant, *groups])
    return files
