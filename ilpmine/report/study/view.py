"""The result of checking a study, as JSON and for the terminal."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType
from rich.jupyter import JupyterMixin

from ilpmine.core.prose import counted
from ilpmine.evidence.agreement import Agreement
from ilpmine.evidence.intervals import TOO_FEW
from ilpmine.io.store.records import plain_values
from ilpmine.io.study.records import Study
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import bullets, heading, note, plain

_ROWS_SHOWN = 30
_ENCODINGS_SHOWN = 8
_SESSION_COLUMNS = {
    "session": "Session", "participant": "Person", "rate_hz": ">Hz", "duration_s": ">Length",
    "gaps": ">Gaps", "lost_s": ">Lost", "still_s": ">Still", "segments": ">Segments",
    "coded": ">Coded", "errors": ">Errors",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class StudyCheck(JupyterMixin):
    """What is wrong with a study's files, and what of them will be used.

    Attributes:
        study: As much as could be read. It is fit for mining only if `ok`.
        problems: Each with its place, cause and remedy.
        agreement: Of the raters, if there are several.
    """

    study: Study
    problems: list[str]
    agreement: Agreement | None

    @property
    def ok(self) -> bool:
        """Whether there are no problems."""
        return not self.problems

    @property
    def sessions(self) -> pd.DataFrame:
        """One row a session that could be read: its rate, gaps and counts."""
        counts = self.study.segments.groupby("session").agg(
            participant=("participant", "first"),
            segments=("subtask", "size"),
            coded=("micro_error", "count"),
            errors=("micro_error", "sum"),
        )
        rows = [asdict(summary) for summary in self.study.sessions]
        table = pd.DataFrame(rows or {"session": pd.Series(dtype="str")}).join(counts, on="session")
        whole = dict.fromkeys(["segments", "coded", "errors"], 0)
        return table.fillna(whole | {"participant": ""}).astype(dict.fromkeys(whole, int))

    @property
    def disagreements(self) -> pd.DataFrame:
        """One row a segment on which the raters differ, with each one's label and the consensus."""
        segments = self.study.segments[["participant", "session", "subtask", "start", "end"]]
        if self.agreement is None or self.study.ratings is None:
            return segments.iloc[:0]
        shift = segments["session"].map(self.study.video_offsets).fillna(0.0)
        table = segments.assign(
            video_start=(segments["start"] + shift).round(3),
            video_end=(segments["end"] + shift).round(3),
            consensus=self.study.segments["micro_error"],
        )
        return table.join(self.study.ratings.add_prefix("rater ")).iloc[self.agreement.disputed]

    def to_json(self) -> dict[str, Any]:
        """Return everything that the check found."""
        labels = self.study.segments["micro_error"]
        found = {
            "ok": self.ok,
            "problems": self.problems,
            "warnings": self.study.warnings,
            "simulated": self.study.settings.simulated,
            "participants": self.study.segments["participant"].nunique(),
            "segments": labels.count(),
            "errors": int(labels.sum()),
            "sessions": self.sessions.to_dict("records"),
            "left_out": [asdict(exclusion) for exclusion in self.study.exclusions],
            "ignored_columns": self.study.ignored_columns,
            "encodings": [asdict(decoding) for decoding in self.study.decodings],
            "agreement": self.agreement.to_json() if self.agreement else None,
            "disagreements": self.disagreements.to_dict("records"),
        }
        return dict(plain_values(found))

    def __rich__(self) -> RenderableType:
        return check_view(self)


def check_view(check: StudyCheck, every_row: bool = False, problems: bool = True) -> RenderableType:
    """Return the problems, then what will be used, then a verdict.

    Long tables are cut unless `every_row`. A caller that has shown the `problems` leaves them out.
    """
    study, limit = check.study, None if every_row else _ROWS_SHOWN
    parts: list[RenderableType] = []
    if problems and check.problems:
        parts += [heading("Problems"), bullets(check.problems, "red")]
    if study.warnings:
        parts += [heading("Warnings"), bullets(study.warnings, "yellow")]
    if study.sessions:
        parts += _sessions(check, limit)
    if study.decodings:
        parts.append(_encodings(study))
    if study.exclusions:
        parts.append(_left_out(study))
    if check.agreement:
        parts += _raters(check, check.agreement, limit)
    return Group(*parts, plain(""), _verdict(check))


def _sessions(check: StudyCheck, limit: int | None) -> list[RenderableType]:
    shown = check.sessions.round(dict.fromkeys(["duration_s", "lost_s", "still_s"], 1))
    shown["rate_hz"] = shown["rate_hz"].map("{:g}".format)
    used = dict.fromkeys(column for row in check.study.sessions for column in row.columns)
    parts = [
        _cut_table("Sessions", [*_SESSION_COLUMNS.values()], shown[[*_SESSION_COLUMNS]], limit),
        note("Times are seconds. A gap is lost tracking, or standing still unlogged."),
        plain(f"Columns used: {', '.join(used)}"),
    ]
    if check.study.ignored_columns:
        parts.append(plain(f"Columns ignored: {', '.join(check.study.ignored_columns)}"))
    return parts


def _cut_table(
    title: str, headers: list[str], rows: pd.DataFrame, limit: int | None
) -> RenderableType:
    hidden = len(rows) - (limit or len(rows))
    more = f"… and {hidden:,} more; --all lists them." if hidden > 0 else ""
    return TextTable(title, headers, rows.iloc[:limit].to_numpy().tolist(), more)


def _encodings(study: Study) -> TextTable:
    """One file stands for all that were read alike."""
    firsts = {(each.encoding, each.example): each for each in reversed(study.decodings)}
    rows = [(each.file, each.encoding, each.example) for each in reversed(firsts.values())]
    advice = "If a name looks wrong, set encoding in study.toml."
    return TextTable("Encodings", ("File", "Read as", "Example"), rows[:_ENCODINGS_SHOWN], advice)


def _left_out(study: Study) -> TextTable:
    rows = [
        (f"{each.count:,}", each.what, each.why, f"{each.seconds:.1f}" if timed else "")
        for each in study.exclusions
        for timed in [each.seconds and each.what != "samples"]
    ]
    return TextTable("Left out", (">Count", "Of", "Why", ">Seconds"), rows)


def _raters(check: StudyCheck, agreement: Agreement, limit: int | None) -> list[RenderableType]:
    rows, names = check.disagreements, [*agreement.raters, "consensus"]
    labels = rows[[*(f"rater {name}" for name in agreement.raters), "consensus"]]
    words = labels.map(lambda label: {1: "error", 0: "none"}.get(label, "–"))
    times = rows[["video_start", "video_end"]].map("{:.2f}".format)
    headers = ["Session", "Subtask", ">Video from", ">to", *(f">{name}" for name in names)]
    table = _cut_table("", headers, rows[["session", "subtask"]].join([times, words]), limit)
    return [heading("Raters"), plain(_agreement_sentence(agreement)), table]


def _agreement_sentence(agreement: Agreement) -> str:
    if not agreement.segments:
        return "No segment was coded by two raters, so their agreement is unknown."
    kappa = agreement.kappa
    differ = (
        f"They differ on {len(agreement.disputed)} of {counted(agreement.segments, 'segment')}."
    )
    if pd.isna(kappa.value):
        return f"Kappa is undefined, since all labels are the same. {differ}"
    interval = "" if pd.isna(kappa.low) else f" (95% interval {kappa.low:.2f} to {kappa.high:.2f})"
    return (
        f"Kappa {kappa.value:.2f}{interval} for {', '.join(agreement.raters)}. {differ}"
        + f" {TOO_FEW}" * (not interval)
    )


def _verdict(check: StudyCheck) -> RenderableType:
    if not check.ok:
        return plain(f"{counted(len(check.problems), 'problem')} to fix before mining.", "bold red")
    study = check.study
    labels = study.segments["micro_error"]
    name = study.name + (" (simulated)" if study.settings.simulated else "")
    counts = (
        counted(study.segments["participant"].nunique(), "participant"),
        counted(int(labels.count()), "coded segment"),
        counted(int(labels.sum()), "error"),
    )
    return plain(f"{name} has no problems: {', '.join(counts)}.", "bold green")
