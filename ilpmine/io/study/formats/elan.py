"""ELAN's .eaf files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.io.study.events import Answer, CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.study.review_table import ERROR, answer_meant
from ilpmine.io.tables.cells import plain_text
from ilpmine.io.tables.files import read_bytes

# How an export marks its tier of answers, and says which session and clock they are on.
ANSWER_TYPE, SESSION_PROPERTY, OFFSET_PROPERTY = (
    "ilpmine-answer",
    "ilpmine-session",
    "ilpmine-offset",
)

_Span = tuple[float, float]


def _read(source: CodingSource) -> CodingFile:
    """Read every annotation, with times as ELAN shows them."""
    path = source.path
    try:
        root = ElementTree.fromstring(read_bytes(path))
        slots = {
            slot.attrib["TIME_SLOT_ID"]: float(slot.get("TIME_VALUE", "nan")) / 1000
            for slot in root.iter("TIME_SLOT")
        }
        spans = _spans(root, slots)
        tiers = {plain_text(tier.attrib["TIER_ID"]): tier for tier in root.iter("TIER")}
        asked = {n: t for n, t in tiers.items() if t.get("LINGUISTIC_TYPE_REF") == ANSWER_TYPE}
        answers = [
            a for n, t in asked.items() for a in _answers(root, t, _events(path, n, t, spans))
        ]
        tiers = {name: tier for name, tier in tiers.items() if name not in asked}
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
    coding = CodingFile(
        path, _placeholders(events, tiers), list(tiers), answers=answers if asked else None
    )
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
        own = [note.attrib for note in tier.iter("ALIGNABLE_ANNOTATION")]
        aligned = {a["ANNOTATION_ID"]: (a["TIME_SLOT_REF1"], a["TIME_SLOT_REF2"]) for a in own}
        _share_out(dict(aligned.values()), slots)
        spans |= {name: (slots[first], slots[last]) for name, (first, last) in aligned.items()}
    children: dict[str, list[list[ElementTree.Element]]] = {}
    for tier in root.iter("TIER"):
        siblings: dict[str, list[ElementTree.Element]] = {}
        for note in tier.iter("REF_ANNOTATION"):
            siblings.setdefault(note.attrib["ANNOTATION_REF"], []).append(note)
        for parent, notes in siblings.items():
            children.setdefault(parent, []).append(_in_order(notes))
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


def _in_order(siblings: list[ElementTree.Element]) -> list[ElementTree.Element]:
    """Each part of a subdivision names the one before it, wherever it stands in the file."""
    after = {note.get("PREVIOUS_ANNOTATION"): note for note in siblings}
    ordered: list[ElementTree.Element] = []
    previous = None
    while (note := after.pop(previous, None)) is not None:
        ordered.append(note)
        previous = note.attrib["ANNOTATION_ID"]
    return ordered if len(ordered) == len(siblings) else siblings


def _placeholders(events: list[Event], tiers: dict[str, ElementTree.Element]) -> list[Event]:
    """ELAN fills dependent tiers with blank children, whose times nobody chose."""
    spans = {(event.tier, event.start, event.end) for event in events}
    symbolic = {name for name, tier in tiers.items() if tier.find("*/REF_ANNOTATION") is not None}

    def is_placeholder(event: Event) -> bool:
        parent = plain_text(tiers[event.tier].get("PARENT_REF", ""))
        return event.tier in symbolic or (parent, event.start, event.end) in spans

    return [e if e.label else replace(e, is_placeholder=is_placeholder(e)) for e in events]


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


def _answers(
    root: ElementTree.Element, tier: ElementTree.Element, events: list[Event]
) -> Iterator[Answer]:
    """`error: TYPE` is an error of that type, and so is any text that is no answer."""
    stated = {each.get("NAME"): each.text or "" for each in root.iter("PROPERTY")}
    offset = float(stated.get(OFFSET_PROPERTY, 0))
    whose = stated.get(SESSION_PROPERTY, ""), plain_text(tier.get("ANNOTATOR", ""))
    for event in events:
        word, _, kind = event.label.partition(":")
        verdict = answer_meant(word)
        said = (ERROR, event.label) if verdict is None else (verdict, kind.strip())
        times = event.start - offset, event.end - offset
        yield Answer(*said, *times, event.place, *whose, is_on_video=OFFSET_PROPERTY not in stated)


# An export that lies beside its .eaf file says the same thing again, so this ranks first.
ELAN = CodingFormat("ELAN", lambda source: True, _read, suffixes=[".eaf"], rank=10)
