"""ELAN's .eaf files and its tab-delimited export."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.io.cells import plain_text
from ilpmine.io.events import CodingFile, Event
from ilpmine.io.files import read_bytes
from ilpmine.io.problems import quoted
from ilpmine.io.table import Table

_Span = tuple[float, float]

_TIME_HEADER = re.compile(r"(?i)(.+?) - (hh:mm:ss\.ms|ss\.msec|msec|PAL(?:-50)?|NTSC)")
_UNITS_S = {"ss.msec": 1.0, "hh:mm:ss.ms": 1.0, "msec": 1e-3}
_TIME_CELL = re.compile(r"\d[\d:]*([.,]\d+)?")
_EXPORT_REMEDY = "Export it again with Begin Time and End Time in ss.msec, or use the .eaf file."

EXPORT_HEADERS = [f"{end} Time - {unit}" for end in ("Begin", "End") for unit in _UNITS_S]


def read_eaf(path: Path) -> CodingFile:
    """Read every annotation, with times as ELAN shows them."""
    try:
        root = ElementTree.fromstring(read_bytes(path))
        slots = {
            slot.attrib["TIME_SLOT_ID"]: float(slot.get("TIME_VALUE", "nan")) / 1000
            for slot in root.iter("TIME_SLOT")
        }
        spans = _spans(root, slots)
        tiers = {plain_text(tier.attrib["TIER_ID"]): tier for tier in root.iter("TIER")}
        events = [e for name, tier in tiers.items() for e in _events(path, name, tier, spans)]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{path}: this ELAN file is damaged ({error}). Save it again from ELAN, or restore "
            "it from ELAN's backup (.eaf.001)."
        ) from None
    header = root.find("HEADER")
    if root.tag != "ANNOTATION_DOCUMENT" or header is None:
        raise InputError(f"{path}: this is not an ELAN file. Save it from ELAN as .eaf.")
    if header.get("TIME_UNITS", "milliseconds") != "milliseconds":
        raise InputError(f"{path}: its times are in frames. Save it again from a current ELAN.")
    coding = CodingFile(path, "ELAN", events, list(tiers))
    if any(media.get("TIME_ORIGIN", "0") != "0" for media in header.iter("MEDIA_DESCRIPTOR")):
        coding.warnings.append(
            f"{path}: a video is shifted against ELAN's timeline. Times are read as ELAN shows "
            "them, so measure this session's offset in ELAN and not in a video player."
        )
    return coding


def _spans(root: ElementTree.Element, slots: dict[str, float]) -> dict[str, _Span]:
    """Return the times of every annotation, by its id."""
    spans: dict[str, _Span] = {}
    for tier in root.iter("TIER"):
        aligned = {
            note.attrib["ANNOTATION_ID"]: (
                note.attrib["TIME_SLOT_REF1"],
                note.attrib["TIME_SLOT_REF2"],
            )
            for note in tier.iter("ALIGNABLE_ANNOTATION")
        }
        _share_out(dict(aligned.values()), slots)
        spans |= {name: (slots[first], slots[last]) for name, (first, last) in aligned.items()}
    children: dict[str, list[list[ElementTree.Element]]] = {}
    for tier in root.iter("TIER"):
        siblings: dict[str, list[ElementTree.Element]] = {}
        for note in tier.iter("REF_ANNOTATION"):
            siblings.setdefault(note.attrib["ANNOTATION_REF"], []).append(note)
        for parent, notes in siblings.items():
            children.setdefault(parent, []).append(notes)
    waiting = list(spans)
    while waiting:
        parent = waiting.pop()
        for notes in children.pop(parent, []):
            # Symbolic subdivisions have no times, and ELAN shows them as equal parts.
            edges = np.linspace(*spans[parent], len(notes) + 1).tolist()
            for index, note in enumerate(notes):
                spans[note.attrib["ANNOTATION_ID"]] = (edges[index], edges[index + 1])
                waiting.append(note.attrib["ANNOTATION_ID"])
    return spans


def _share_out(following: dict[str, str], slots: dict[str, float]) -> None:
    """Give unaligned slots even times between the aligned ones around them, as ELAN does."""
    for first in [slot for slot in following if not np.isnan(slots[slot])]:
        chain = [first, following[first]]
        while np.isnan(slots[chain[-1]]) and chain[-1] in following and len(chain) <= len(slots):
            chain.append(following[chain[-1]])
        if len(chain) > 2:
            times = np.linspace(slots[first], slots[chain[-1]], len(chain)).tolist()
            slots.update(zip(chain[1:-1], times[1:-1], strict=True))


def _events(
    path: Path, name: str, tier: ElementTree.Element, spans: dict[str, _Span]
) -> list[Event]:
    events = []
    for note in tier.findall("ANNOTATION/*"):
        start, end = spans[note.attrib["ANNOTATION_ID"]]
        label = plain_text(note.findtext("ANNOTATION_VALUE", ""))
        place = f"{path}, annotation {note.attrib['ANNOTATION_ID']} of {quoted(name)}"
        if not np.isfinite(start + end):
            raise InputError(f"{place}: it has no time. Align it with the video in ELAN.")
        participant = plain_text(tier.get("PARTICIPANT", ""))
        events.append(Event(name, label, start, end, place, participant=participant))
    return events


def has_export_header(table: Table) -> bool:
    """Tell whether a table is ELAN's export with a column for each tier."""
    return sum(bool(_TIME_HEADER.fullmatch(column)) for column in table.columns) >= 2


def read_export_by_column(path: Path, table: Table) -> CodingFile:
    """Read the export that has a header, in any language, and a column for each tier."""
    matches = {i: m for i, c in enumerate(table.columns) if (m := _TIME_HEADER.fullmatch(c))}
    names = list(dict.fromkeys(match[1] for match in matches.values()))
    times = []
    for name in names[:2]:
        usable = [i for i, m in matches.items() if m[1] == name and m[2].lower() in _UNITS_S]
        if usable:
            unit_s = _UNITS_S[matches[usable[0]][2].lower()]
            values = table.times(usable[0], required=True).values
            times.append(values / round(1 / unit_s))
    if len(times) < 2 or re.match(r"(?i)end|fin", names[0]):
        raise InputError(f"{path}: begin or end times are missing or in frames. {_EXPORT_REMEDY}")
    start, end = times
    if re.match(r"(?i)dur|dauer", names[1]):
        end = start + end
    others = {i: c for i, c in enumerate(table.columns) if c and i not in matches}
    file_column = table.find("file", "file name")
    sessions = [*map(_stem, table.text(file_column))] if file_column else [""] * len(table)
    tiers = {i: c for i, c in others.items() if c not in (file_column, table.find("file path"))}
    if (tier_column := table.find("tier")) and len(tiers) > 1:
        # A header added to the export that has a row for each annotation.
        tier_names, labels = table.text(tier_column), table.text(max(tiers))
        rows = zip(tier_names, labels, start, end, table.places(), sessions, strict=True)
        return CodingFile(path, "ELAN export", [Event(*row) for row in rows])
    places = table.places()
    events = [
        Event(tier, label, start[row], end[row], places[row], sessions[row])
        for index, tier in tiers.items()
        for row, label in enumerate(table.text(index))
        if label
    ]
    return CodingFile(path, "ELAN export", _without_repeats(events), list(tiers.values()))


def _without_repeats(events: list[Event]) -> list[Event]:
    """ELAN can repeat an annotation on the row of each one it spans; a tier never overlaps."""
    kept: list[Event] = []
    for event in sorted(events, key=lambda e: (e.session, e.tier, e.start, -e.end)):
        last = kept[-1] if kept else None
        same = last and (last.session, last.tier, last.label) == (
            event.session,
            event.tier,
            event.label,
        )
        if not (last and same and event.end <= last.end):
            kept.append(event)
    return kept


def _stem(file_name: str) -> str:
    return re.split(r"[\\/]", file_name)[-1].removesuffix(".eaf")


def read_export_by_row(path: Path, table: Table) -> CodingFile:
    """Read the export with no header: tier, perhaps participant, times, then the annotation."""
    columns = [table.text(index) for index in range(len(table.columns))]
    timed = [
        index
        for index, cells in enumerate(columns[:-1])
        if index and all(_TIME_CELL.fullmatch(cell) for cell in cells)
    ]
    # A participant's id may look like a time in milliseconds.
    if len(timed) > 2 and len(set(columns[timed[0]])) == 1 < len(set(columns[timed[1]])):
        timed = timed[1:]
    if len(timed) < 2 or any(columns[index][0].count(":") > 2 for index in timed[:2]):
        raise InputError(
            f"{path}: this is not a coding that ilpmine knows. An event table needs a header "
            f"with a time column, or start and end. If it is from ELAN: {_EXPORT_REMEDY}"
        )
    start, end = _begin_and_end(path, [_export_seconds(table, index) for index in timed])
    named = [index for index, cells in enumerate(columns) if cells[0].endswith(".eaf")]
    label = columns[timed[-1] + 1]
    participant = columns[1] if timed[0] > 1 else [""] * len(table)
    sessions = [_stem(name) for name in columns[named[0]]] if named else [""] * len(table)
    places = table.places()
    rows = zip(columns[0], label, start, end, places, sessions, participant, strict=True)
    return CodingFile(path, "ELAN export", [Event(*row) for row in rows])


def _export_seconds(table: Table, index: int) -> np.ndarray:
    whole_numbers = all(cell.isdigit() for cell in table.text(index))
    values = table.times(index).values
    return values / 1000 if whole_numbers else values


def _begin_and_end(path: Path, times: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each time may be written in several formats, side by side."""
    start = times[0]
    later = [values for values in times[1:] if not np.allclose(values, start, rtol=0, atol=2e-3)]
    if not later or (later[0] < start).any():
        raise InputError(f"{path}: no column holds the end times. {_EXPORT_REMEDY}")
    return start, later[0]
