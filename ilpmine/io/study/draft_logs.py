"""What a draft says of tracker logs: where they are, their columns, clock and trials."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed
from ilpmine.core.resample import typical_rate
from ilpmine.io.study.drafting import Draft, draft_track, offer_labels
from ilpmine.io.study.formats import log_suffixes
from ilpmine.io.study.inventory import Inventory
from ilpmine.io.study.logs import open_log
from ilpmine.io.study.pattern_guess import guess_pattern
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.timing import TRIAL_NAMES, likely_unit, read_clock
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.files import read_text
from ilpmine.io.tables.headers import key_of, words_of
from ilpmine.io.tables.points import points_in
from ilpmine.io.tables.table import Table
from ilpmine.io.tables.timeline import FRAME_NAMES, is_frames, time_header

_TIME_WORD = re.compile(r"time|stamp|clock|tick|^(t|ts|ms|sec|secs|seconds|millis)$")
_RUN_NAMES = ("subtask", "step", "phase", *TRIAL_NAMES, "markers")


def draft_logs(found: Inventory, draft: Draft) -> Table | None:
    """Fill in `[traces]`. Return the first log, unless its columns are still a question."""
    paths = found.main_logs()
    _draft_files(paths, draft)
    if others := [path for path in found.logs if path not in paths]:
        names = listed((draft.relative(path) for path in others), 3)
        draft.traces.note(f"Passed over, as logs of something else: {names}.")
    table = open_log(paths[0], draft.settings())
    if not found.logs[paths[0]]:
        if not _draft_columns(table, found.prose, draft):
            return None
        table = open_log(paths[0], draft.settings())
    with suppress(InputError):
        _draft_clock(table, draft)
    draft_track(list(points_in(table)), draft)
    return table


def _draft_files(paths: list[Path], draft: Draft) -> None:
    folder, section = draft.folder, draft.traces
    pattern = guess_pattern(folder, paths, log_suffixes(), draft.sessions, "{participant}")
    if pattern is None:
        names = listed(map(draft.relative, paths), 3)
        return section.ask("files", "logs/{session}.csv", f"Which pattern fits {names}?")
    logs = find_files(folder, pattern, log_suffixes())
    keys = {log.key() for log in logs}
    if keys & draft.only_participants and "{participant}" not in pattern:
        pattern = pattern.replace("{session}", "{participant}")
    section.set("files", pattern, f"Found {counted(len(paths), 'tracker log')}.")
    if missed := sorted(set(paths) - {log.path for log in logs}):
        section.note(f"That leaves out {listed(map(draft.relative, missed), 3)}.")
    if not draft.sessions and "{participant}" not in pattern and len(paths) > 1:
        other = pattern.replace("{session}", "{participant}")
        section.ask("files", other, "Is each file another person? Then write instead:")
    draft.sessions |= keys
    return None


def _draft_columns(table: Table, prose: list[Path], draft: Draft) -> bool:
    """Take the names of a log's columns from a readme that lists just as many, or else ask."""
    width = len(table.columns)
    for path in prose:
        with suppress(InputError):
            for line in read_text(path).splitlines():
                names = [name.strip(" `*#") for name in re.split(r"[;,|\t]", line.strip(" |"))]
                names = names if len(names) == width else line.strip(" `#").split()
                keys = {key_of(name)[-1:] for name in names if len(words_of(name)) < 4}
                if len(names) == width and {"x", "y"} <= keys and any(map(_is_time_name, names)):
                    draft.traces.set("columns", names, f"Guessed from {draft.relative(path)}.")
                    return True
    rising = [at for at in range(width) if _rises(table, at)]
    example = ["time" if [at] == rising[:1] else "" for at in range(width)]
    question = (
        f"The logs have no header, and start {listed(table.columns, 30)}. Which columns are x, y "
        'and perhaps z? Name them in order; "" passes one over.'
    )
    draft.traces.ask("columns", example, question)
    return False


def _is_time_name(header: str) -> bool:
    return any(map(_TIME_WORD.search, words_of(header)))


def _rises(table: Table, column: str | int) -> bool:
    with suppress(InputError):
        steps = np.diff(table.times(column).values)
        return bool(len(steps) and (steps >= 0).mean() > 0.98 and (steps > 0).mean() > 0.2)
    return False


def _draft_clock(table: Table, draft: Draft) -> None:
    section = draft.traces
    named = [header for header in table.columns if _is_time_name(header) and not is_frames(header)]
    clocks = [header for header in named if _rises(table, header)]
    if header := table.find("time") or time_header(table) or next(iter(clocks), None):
        others = [clock for clock in clocks if clock != header]
        section.set("time", header, f"Or {listed(others)}." if others else "")
    elif not table.facts.rate_hz:
        if not table.find(*FRAME_NAMES):
            section.ask("time", "?", f"Which is the time? There are {listed(table.columns, 30)}.")
        return section.ask("frame_rate", 60, "If the rows are frames: how many are a second?")
    time = read_clock(table, draft.settings()).time
    time = time[~np.isnan(time)]
    if len(time) > 1 and (unit := likely_unit(rate := typical_rate(time))):
        note = f"Guessed: it makes the rate {rate / SECONDS_IN[unit]:.3g} Hz."
        section.set("time_unit", unit, note)
        if draft.longest_subtask > 2 * np.ptp(time) * SECONDS_IN[unit] + 100:
            draft.subtasks.set("time_unit", unit, "Guessed: as seconds, these outlast the logs.")
    return None


def draft_runs(table: Table, draft: Draft) -> bool:
    """Take the subtasks from a column of the logs, if one names trials or steps."""
    column = table.find(*_RUN_NAMES)
    if not column or (table.text(column)[1:] != table.text(column)[:-1]).mean() > 0.2:
        return False
    draft.subtasks.set("from_trace", column, "Each run of one value in this column is a subtask.")
    if not draft.has_codings:
        offer_labels(table, draft)
    return True
