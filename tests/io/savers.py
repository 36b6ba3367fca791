"""Ways of saving one study. Each takes a folder, the subtasks and the traces."""

import gzip
from datetime import timedelta

import pandas as pd
from openpyxl import Workbook

from tests.io import writers
from tests.io.writers import clock, write

TIMES = ["time", "start", "end"]


def load_example(folder, participants=None, seconds=1e9):
    subtasks = pd.read_csv(folder / "subtasks.csv").iloc[:, :6]
    wanted = subtasks["participant"].isin(participants or subtasks["participant"])
    subtasks = subtasks[wanted & (subtasks["end"] < seconds)]
    traces = {
        name: pd.read_csv(folder / f"traces/{name}.csv") for name in subtasks["session"].unique()
    }
    return subtasks, {name: log[log["time"] < seconds] for name, log in traces.items()}


def save(way, folder, subtasks, traces):
    folder.mkdir(exist_ok=True)
    WAYS[way](folder, subtasks, traces)
    return folder


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def with_times(table, spell):
    return table.assign(**{c: table[c].map(spell) for c in TIMES if c in table})


def every_table(suffix, write_table, settings=""):
    def save_tables(folder, subtasks, traces):
        (folder / "traces").mkdir()
        for name, table in {
            "subtasks": subtasks,
            **{f"traces/{n}": t for n, t in traces.items()},
        }.items():
            write_table(folder / f"{name}{suffix}", table)
        if settings:
            write(folder / "study.toml", settings)

    return save_tables


def as_text(spell, encoding="utf-8", settings="", suffix=".csv"):
    return every_table(suffix, lambda path, table: write(path, spell(table), encoding), settings)


def flags(no, yes):
    def spell(table):
        return csv(table.replace({"micro_error": {0: no, 1: yes}}))

    return as_text(spell)


def excel(path, table):
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [["Kitchen study"], [], list(table.columns)]:
        sheet.append(row)
    for row in with_times(table, lambda s: timedelta(seconds=s)).astype(object).to_numpy():
        sheet.append(list(row))
    book.save(path)


def date_time(seconds):
    return f"2024-03-05T{clock(seconds + 9 * 3600)}"


def own_names_and_milliseconds(folder, subtasks, traces):
    names = {"participant": "Person", "subtask": "Step", "micro_error": "Error?"}
    table = with_times(subtasks, lambda s: round(s * 1000)).drop(columns="session")
    write(folder / "coding sheet.csv", csv(table.rename(columns=names)))
    for name, log in traces.items():
        log = with_times(log, lambda s: round(s * 1000)).assign(HeadX=0.1, HeadY=1.7)
        log = log.rename(columns={"time": "GameTime", "x": "IndexTip.x", "y": "IndexTip.y"})
        write(folder / f"raw/log_{name}_hand.txt", csv(log, sep="\t"))
    write(
        folder / "study.toml",
        """time_unit = "ms"
        [subtasks]
        file = "coding sheet.csv"
        participant = "person"
        subtask = "step"
        micro_error = "Error?"
        [traces]
        files = "raw/log_{session}_hand.txt"
        time = "game time"
        track = "index tip"
        """,
    )


def uxf(folder, subtasks, traces, **options):
    """Decimal commas with semicolons are unity-experiment-framework report 101."""
    for name, trials in subtasks.groupby("participant"):
        trials = trials.drop(columns=["participant", "session"])
        writers.write_uxf(folder / "kitchen", name, trials, {"hand": traces[name]}, **options)


def annotations(folder, subtasks):
    """Return each session's codings on a video clock of its own, and write the offsets."""
    coded, offsets = {}, {}
    for number, (name, rows) in enumerate(subtasks.groupby("session")):
        shift = offsets[name] = 1.25 * number + 3
        spans = [(row.start + shift, row.end + shift, row) for row in rows.itertuples()]
        coded[name] = [("Subtasks", a, b, row.subtask) for a, b, row in spans]
        coded[name] += [
            ("Errors", a + 0.25, a + 0.5, "slip") for a, _, row in spans if row.micro_error
        ]
    write(folder / "offsets.csv", pd.Series(offsets, name="offset").rename_axis("session").to_csv())
    return coded


def from_codings(files, write_codings, in_uxf=False):
    def save_codings(folder, subtasks, traces):
        for name, log in traces.items():
            if in_uxf:
                trial = pd.DataFrame({"start": [0.0], "end": [log["time"].iloc[-1] + 0.01]})
                writers.write_uxf(folder / "kitchen", name, trial, {"hand": log})
            else:
                write(folder / f"traces/{name}.csv", csv(log))
        write_codings(folder, annotations(folder, subtasks))
        names = "subtasks = 'Subtasks'\nerrors = 'Errors'\noffsets = 'offsets.csv'"
        write(folder / "study.toml", f"[codings]\nfiles = '{files}'\n{names}")

    return save_codings


def file_each(files, write_coding, in_uxf=False):
    def write_codings(folder, coded):
        for name, events in coded.items():
            for rater in ("ann", "ben"):
                write_coding(folder / files.format(session=name, rater=rater), name, events)

    return from_codings(files, write_codings, in_uxf)


def event_table(folder, subtasks, traces):
    WAYS["plain"](folder, subtasks.drop(columns="micro_error"), traces)
    rows = [
        f"{name},{time}\n"
        for name, events in annotations(folder, subtasks).items()
        for time in [clock(start) for tier, start, _, _ in events if tier == "Errors"] or [""]
    ]
    write(folder / "errors.csv", "session,time\n" + "".join(rows))
    write(folder / "study.toml", "[codings]\nfiles = 'errors.csv'\noffsets = 'offsets.csv'")


def eaf(path, name, events):
    writers.write_eaf(path, events, ["Errors"], name)


WAYS = {
    "plain": as_text(csv),
    "tsv": as_text(lambda table: csv(table, sep="\t"), suffix=".tsv"),
    "gzip": every_table(".csv.gz", lambda p, t: p.write_bytes(gzip.compress(csv(t).encode(), 1))),
    "excel": every_table(".xlsx", excel),
    "parquet": every_table(".parquet", lambda path, table: table.to_parquet(path)),
    "german": as_text(lambda t: "Küche, Größe 2\n" + csv(t, sep=";", decimal=","), "cp1252"),
    "japanese": as_text(lambda table: "朝食の課題の記録\n" + csv(table), "cp932"),
    "byte_order_mark": as_text(lambda table: csv(table).replace("\n", "\r\n"), "utf-8-sig"),
    "unicode_text": as_text(lambda table: csv(table, sep="\t"), "utf-16", suffix=".TXT"),
    "headers": as_text(
        lambda t: csv(t.rename(columns=lambda c: f" {c.upper().replace('_', ' ')}"))
    ),
    "title_and_empty_rows": as_text(lambda t: "Study,,\n\n" + csv(t).replace("0\n", "0\n,,\n\n")),
    "yes_no": flags("no", "Yes"),
    "true_false": flags("FALSE", "TRUE"),
    "clock_times": as_text(lambda table: csv(with_times(table, clock))),
    "date_times": as_text(lambda table: csv(with_times(table, date_time))),
    "day_fractions": as_text(
        lambda table: csv(with_times(table, lambda s: s / 86400)), settings="time_unit = 'day'"
    ),
    "own_names_and_milliseconds": own_names_and_milliseconds,
    "uxf": uxf,
    "uxf_german": lambda *study: uxf(*study, sep=";", decimal=","),
    "uxf_with_elan": file_each("elan/{rater}/{session}.eaf", eaf, in_uxf=True),
    "elan": file_each("{session}_{rater}.eaf", eaf),
    "elan_rows": file_each("elan/{session}.txt", lambda p, _, e: writers.write_elan_rows(p, e)),
    "elan_columns": file_each(
        "elan/{session}.txt", lambda p, _, e: writers.write_elan_columns(p, e)
    ),
    "boris_tabular": file_each("boris/{session}.tsv", writers.write_boris_tabular),
    "boris_aggregated": from_codings(
        "boris.tsv",
        lambda folder, coded: writers.write_boris_aggregated(folder / "boris.tsv", coded),
    ),
    "event_table": event_table,
}
NEEDS_NO_EDIT = ["plain", "german", *list(WAYS)[list(WAYS).index("own_names_and_milliseconds") :]]
