"""The annotations behind an ELAN export with a column for each tier.

The file does not say which options made it. By default a row is one annotation's time. "Repeat
values" copies an annotation onto the rows within it, and drops its own row if they are its
children. "Sliced" cuts every annotation wherever any other begins or ends.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from ilpmine.core.prose import quoted
from ilpmine.io.study.events import DENIALS, Event

_WITH_ID = re.compile(r"(.*?) ?\[(a(?:nn)?\d+)\]", re.DOTALL)
_FEW = 3  # So few annotations may all be alike by chance.
_REMEDY = 'Use the .eaf file, or export it without "Separate column for each tier".'


@dataclass(frozen=True)
class TierRow:
    """One row of one session, with the filled cells by tier."""

    start: float
    end: float
    place: str
    cells: dict[str, str]


def annotations(rows: list[TierRow], tiers: list[str]) -> tuple[list[Event], dict[Event, str]]:
    """Return a session's annotations, and the problem of each whose times cannot be trusted."""
    rows = sorted(rows, key=lambda row: (row.start, -row.end))
    is_sliceable = all(a.end <= b.start for a, b in pairwise(rows))
    events, doubts = [], dict[Event, str]()
    for tier in tiers:
        own = _outermost([row for row in rows if tier in row.cells], tier)
        has_ids = all(_WITH_ID.fullmatch(row.cells[tier]) for row in own)
        others = {other for other in tiers if other != tier and not _overlap(rows, own, other)}
        cutting = _cutting(own, tier, others) if is_sliceable else set()
        runs = _runs(own, tier, has_ids, cutting)
        found = [_event(run, tier) for run in runs]
        events += found
        children = {other for other in others if not _codes_whole(other, rows, tier)}
        suspects = dict.fromkeys(_lone_children(runs, children), "Repeat values")
        suspects |= _suspects(runs, tier, has_ids, others, is_sliceable)
        doubts |= {found[at]: _problem(found[at], option) for at, option in suspects.items()}
    return events, doubts


def _outermost(rows: list[TierRow], tier: str) -> list[TierRow]:
    """A tier never overlaps itself, so what lies within a row of the same value repeats it."""
    kept: list[TierRow] = []
    for row in rows:
        if not (kept and row.end <= kept[-1].end and row.cells[tier] == kept[-1].cells[tier]):
            kept.append(row)
    return kept


def _overlap(rows: list[TierRow], own: list[TierRow], other: str) -> bool:
    """Whether another tier has a row inside or across one of these, which then are whole."""
    spans = [(row.start, row.end) for row in own]
    spans = sorted({*spans, *((row.start, row.end) for row in rows if other in row.cells)})
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def _changed(a: TierRow, b: TierRow, others: set[str]) -> set[str]:
    return {other for other in others if a.cells.get(other) != b.cells.get(other)}


def _continues(a: TierRow, b: TierRow, tier: str) -> bool:
    return a.end == b.start and a.cells[tier] == b.cells[tier]


def _cutting(own: list[TierRow], tier: str, others: set[str]) -> set[str]:
    """Return the tiers that change only in the midst of this one's values, as drawn ones do."""
    inside, aligned = set[str](), set[str]()
    for a, b in pairwise(own):
        if not _continues(a, b, tier):
            aligned |= _changed(a, b, others) if a.end == b.start else {*a.cells, *b.cells}
        elif changed := _changed(a, b, others):
            inside |= changed
        else:
            return set()  # This tier does give the same value twice in a row.
    return inside - aligned - {other for row in own[:1] + own[-1:] for other in row.cells}


def _runs(own: list[TierRow], tier: str, has_ids: bool, cutting: set[str]) -> list[list[TierRow]]:
    runs = [own[:1]] if own else []
    for a, b in pairwise(own):
        if _continues(a, b, tier) and (has_ids or _changed(a, b, cutting)):
            runs[-1].append(b)
        else:
            runs.append([b])
    return runs


def _event(run: list[TierRow], tier: str) -> Event:
    event = Event(tier, run[0].cells[tier], run[0].start, run[-1].end, run[0].place)
    if match := _WITH_ID.fullmatch(event.label):
        return replace(event, label=match[1], is_placeholder=not match[1] and len(run[0].cells) > 1)
    return event


def _suspects(
    runs: list[list[TierRow]], tier: str, has_ids: bool, others: set[str], is_sliceable: bool
) -> dict[int, str]:
    """Return the annotations that may be pieces of longer ones, with the option to blame."""
    shared = [all(others & set(row.cells) for row in run) for run in runs]
    joints = [(a[-1], b[0]) for a, b in pairwise(runs)]
    same = [at for at, (a, b) in enumerate(joints) if a.cells[tier] == b.cells[tier]]
    has_one_value = len({run[0].cells[tier] for run in runs}) == 1 and len(runs) > _FEW
    repeats = has_one_value or any(not (shared[at] or shared[at + 1]) for at in same)
    suspects = {}
    for at in same:
        if shared[at] and shared[at + 1] and (has_ids or not repeats):
            suspects[at] = "Repeat values"
        elif is_sliceable and _continues(*joints[at], tier) and _changed(*joints[at], others):
            suspects[at] = "Sliced annotation output"
    return suspects


def _codes_whole(other: str, rows: list[TierRow], tier: str) -> bool:
    """Whether a tier that shares rows with `tier` is evidently not drawn inside its annotations.

    It is not if it also stands alone, ever says "no error", or has a value for each of many.
    """
    cells = [row.cells for row in rows if other in row.cells]
    labels = {_WITH_ID.sub(r"\1", each[other]).casefold() for each in cells}
    is_everywhere = len(cells) == sum(tier in row.cells for row in rows) > _FEW
    return is_everywhere or bool(labels & {"", *DENIALS}) or any(tier not in c for c in cells)


def _lone_children(runs: list[list[TierRow]], children: set[str]) -> list[int]:
    """Return the annotations that have a child's times, and room to be longer than that."""
    touches = [a[-1].end == b[0].start for a, b in pairwise(runs)]
    sides = [touches[max(at - 1, 0) : at + 1] or [False] for at in range(len(runs))]
    shared = [at for at, run in enumerate(runs) if all(children & set(row.cells) for row in run)]
    return [at for at in shared if not all(sides[at])]


def _problem(event: Event, option: str) -> str:
    return (
        f"{event.place}: {quoted(event.label)} may be only a piece of a longer subtask. With "
        f'"{option}", ELAN\'s export no longer says when that began and ended. {_REMEDY}'
    )
