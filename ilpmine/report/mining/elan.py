"""Matches as ELAN tiers (EAF 3.0) on the video's clock, one file a session."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pandas as pd

from ilpmine.report.mining.presentation import Presentation, Span

# An annotation's start and end in milliseconds, and its text.
Annotation = tuple[int, int, str]

_TIER_TYPE = "ilpmine"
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


def export_elan(shown: Presentation, folder: Path) -> list[Path]:
    """Write SESSION.eaf for each session, with a tier for each rule, and return the files."""
    result, written = shown.result, dict[str, Path]()
    matches = dict(list(result.matches.groupby("session")))
    folder.mkdir(parents=True, exist_ok=True)
    for session, segments in result.segments.groupby("session"):
        tiers = _tiers(shown, session, segments, matches.get(session, result.matches[:0]))
        stem = _NOT_IN_FILE_NAMES.sub("_", session)[:_LONGEST_STEM]
        name = stem if stem.casefold() not in written else f"{stem} ({len(written)})"
        written[name.casefold()] = path = folder / f"{name}.eaf"
        document = _document(tiers, segments["participant"].iloc[0])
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


def _document(tiers: dict[str, list[Annotation]], participant: str) -> Element:
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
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
    for number, (name, _, _, text) in enumerate(listed):
        aligned = SubElement(
            SubElement(elements[name], "ANNOTATION"),
            "ALIGNABLE_ANNOTATION",
            ANNOTATION_ID=f"a{number + 1}",
            TIME_SLOT_REF1=slots[number, 1],
            TIME_SLOT_REF2=slots[number, 2],
        )
        SubElement(aligned, "ANNOTATION_VALUE").text = _NOT_IN_XML.sub(" ", text)
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TIER_TYPE, TIME_ALIGNABLE="true")
    return document
