"""ELAN files (EAF 3.0) on the video's clock, one a session: the matches, and a tier of answers."""

import mimetypes
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pandas as pd

from ilpmine.io.study.formats.elan import ANSWER_TYPE, OFFSET_PROPERTY, SESSION_PROPERTY
from ilpmine.io.study.review_table import ADDED
from ilpmine.report.mining.presentation import Presentation, Span
from ilpmine.review.answer_file import AnswerFile, new_rows
from ilpmine.review.videos import find_videos

# An annotation's start and end in milliseconds, and its text.
Annotation = tuple[int, int, str]

_TIER_TYPE, _ANSWER_TIER = "ilpmine", "Answers"
_DOCUMENT = {
    "AUTHOR": "ilpmine",
    "DATE": "1970-01-01T00:00:00Z",  # the format demands a date, and a real one could identify
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": (
        "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
    ),
}
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\\/:*?"<>|]|^\.')
_LONGEST_STEM = 60  # characters of up to four bytes, within the usual limit of 255 bytes


@dataclass(frozen=True)
class ElanLinks:
    """Each session's video, the folder in which the files will end up, and a review's rows."""

    videos: Mapping[str, Path] = field(default_factory=dict)
    home: Path = Path()
    answers: pd.DataFrame | None = None


def elan_source(
    shown: Presentation, home: Path, video: str | Path | None, review: str | Path | None
) -> tuple[Presentation, ElanLinks]:
    """Find the videos, and take the answers and corrected offsets of a review."""
    result, videos = shown.result, find_videos(video, shown.result.segments)
    if review is None:
        return shown, ElanLinks(videos, home)
    answers = AnswerFile(Path(review).expanduser(), result)
    study = replace(result.study, video_offsets=result.study.video_offsets | answers.offsets())
    return type(shown)(replace(result, study=study)), ElanLinks(videos, home, answers.read())


def export_elan(shown: Presentation, folder: Path, links: ElanLinks | None = None) -> list[Path]:
    """Write SESSION.eaf for each session, with a tier for each rule, and return the files."""
    result, written = shown.result, dict[str, Path]()
    matches = dict(list(result.matches.groupby("session")))
    links = links or ElanLinks()
    rows = new_rows(result, "") if links.answers is None else links.answers
    asked = dict(list(rows.groupby("session")))
    folder.mkdir(parents=True, exist_ok=True)
    for session, segments in result.segments.groupby("session"):
        tiers = _tiers(shown, session, segments, matches.get(session, result.matches[:0]))
        stem = _NOT_IN_FILE_NAMES.sub("_", session)[:_LONGEST_STEM]
        name = stem if stem.casefold() not in written else f"{stem} ({len(written)})"
        written[name.casefold()] = path = folder / f"{name}.eaf"
        tiers[_ANSWER_TIER] = _answer_tier(shown, session, asked.get(session, rows[:0]))
        header = _header(session, shown.shift(session), links)
        document = _document(
            header, tiers, segments["participant"].iloc[0], "".join(rows["rater"][:1])
        )
        ElementTree.indent(document)
        ElementTree.ElementTree(document).write(path, "UTF-8", xml_declaration=True)
    return list(written.values())


def _tiers(
    shown: Presentation, session: str, segments: pd.DataFrame, matches: pd.DataFrame
) -> dict[str, list[Annotation]]:
    simulated = ", simulated" * shown.result.study.simulated
    found = list(zip(*(matches[name] for name in ("rule", "start", "end", "subtask")), strict=True))
    tiers = {
        f"Rule {rule.id} ({rule.verdict}{simulated})": [
            (start, end, f"Rule {rule.id}: {subtask}")
            for rule_id, start, end, subtask in found
            if rule_id == rule.id
        ]
        for rule in shown.result.rules
    }
    tiers |= shown.further_tiers(segments)
    shift, sample_s = shown.shift(session), 1 / shown.recipe.rate_hz
    return {name: _on_video(spans, shift, sample_s) for name, spans in tiers.items()}


def _answer_tier(shown: Presentation, session: str, rows: pd.DataFrame) -> list[Annotation]:
    """The drawn segments with "?" or their answers. An added error answers for its segment."""
    spans: dict[tuple[float, float], str] = {}
    starts, ends = shown.of_session("segments", session, "start", "end")
    for row in rows.sort_values("moment").itertuples():
        nearest = np.abs(starts - row.start).argmin()
        if row.drawn_as == ADDED:
            nearest = np.maximum(starts - row.start, row.start - ends).argmin()
        said = ": ".join(filter(None, [row.answer, row.error_type])) if row.answer else "?"
        spans[starts[nearest], ends[nearest]] = said
    ordered = sorted(spans)
    following = [*(start for start, _ in ordered[1:]), np.inf]
    apart = [
        (s, min(e, limit), spans[s, e]) for (s, e), limit in zip(ordered, following, strict=False)
    ]
    return _on_video(apart, shown.shift(session), 0)


def _header(session: str, shift_s: float, links: ElanLinks) -> Element:
    header = Element("HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if video := links.videos.get(session):  # ELAN writes its URLs without escapes.
        media_type = mimetypes.guess_type(video)[0] or "video/*"
        url = f"file:///{video.as_posix().lstrip('/')}"
        media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=media_type)
        with suppress(ValueError):  # They are on different drives.
            relative = Path(os.path.relpath(video, links.home.resolve())).as_posix()
            media.set(
                "RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}"
            )
    SubElement(header, "PROPERTY", NAME=SESSION_PROPERTY).text = _NOT_IN_XML.sub(" ", session)
    SubElement(header, "PROPERTY", NAME=OFFSET_PROPERTY).text = repr(float(shift_s) + 0.0)
    return header


def _on_video(spans: list[Span], shift_s: float, shortest_s: float) -> list[Annotation]:
    """ELAN takes no negative time, no empty annotation and no overlap within a tier."""
    merged: list[Annotation] = []
    for start, end, text in sorted(spans):
        start_ms = max(0, round(1000 * (start + shift_s)))
        end_ms = round(1000 * (max(end, start + max(shortest_s, 0.002)) + shift_s))
        if merged and start_ms < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end_ms, merged[-1][1]), merged[-1][2]
        elif end_ms > start_ms:
            merged.append((start_ms, end_ms, text))
    return merged


def _document(
    header: Element, tiers: dict[str, list[Annotation]], participant: str, rater: str
) -> Element:
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    document.append(header)
    order = SubElement(document, "TIME_ORDER")
    listed = [(name, *each) for name, annotations in tiers.items() for each in annotations]
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(listed))

    # Every edge has a slot of its own, so that dragging one in ELAN moves no other.
    edges = sorted(
        (each[side], number, side) for number, each in enumerate(listed) for side in (1, 2)
    )
    slots = {}
    for position, (time_ms, number, side) in enumerate(edges, 1):
        slots[number, side] = f"ts{position}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{position}", TIME_VALUE=str(time_ms))
    owner = {"LINGUISTIC_TYPE_REF": _TIER_TYPE, "PARTICIPANT": _NOT_IN_XML.sub(" ", participant)}
    elements = {name: SubElement(document, "TIER", owner, TIER_ID=name) for name in tiers}
    elements[_ANSWER_TIER].attrib |= {"LINGUISTIC_TYPE_REF": ANSWER_TYPE, "ANNOTATOR": rater}
    for number, (name, _, _, text) in enumerate(listed):
        aligned = SubElement(
            SubElement(elements[name], "ANNOTATION"),
            "ALIGNABLE_ANNOTATION",
            ANNOTATION_ID=f"a{number + 1}",
            TIME_SLOT_REF1=slots[number, 1],
            TIME_SLOT_REF2=slots[number, 2],
        )
        SubElement(aligned, "ANNOTATION_VALUE").text = _NOT_IN_XML.sub(" ", text)
    for kind in (_TIER_TYPE, ANSWER_TYPE):
        SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="true")
    return document
