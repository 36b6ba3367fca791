"""What a result keeps of each session's scene and timed codings, to draw and to judge moments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.io.study.records import Study
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.recordings import Happening, Surroundings, Thing
from ilpmine.mining.scene.layout import Layout
from ilpmine.mining.vocabulary.scene import FILE, arrangement


def surroundings(
    study: Study, measured: MeasuredSegments, bins: FittedBins
) -> Iterator[tuple[str, Surroundings]]:
    """Each session's objects as the rules saw them, with its events and timed errors."""
    arranged, needed = dict[str, Layout](), dict[Any, list[str]]()
    if FILE in bins.families and FILE in measured.derived:
        arranged, needs = arrangement(measured, bins, np.arange(len(measured.segments)))
        needed = needs.pairs.groupby("segment")["object"].agg(list).to_dict()
    events = study.scene and study.scene.events.rename(columns={"time": "start"})
    logged = _by_session(events, ["event", "object"])
    coded = _by_session(study.timed_errors, ["label"])
    for session, rows in measured.segments.groupby("session", sort=False).indices.items():
        things = []
        if layout := arranged.get(str(session)):
            places = zip(layout.names, layout.places.tolist(), layout.radius.tolist(), strict=True)
            things = [Thing(*each) for each in places]
        own = [needed.get(row, []) for row in rows] if things else []
        yield (
            str(session),
            Surroundings(things, own, logged.get(session, []), coded.get(session, [])),
        )


def _by_session(table: pd.DataFrame | None, texts: list[str]) -> dict[object, list[Happening]]:
    found: dict[object, list[Happening]] = {}
    if table is not None:
        for session, start, end, *words in table[["session", "start", "end", *texts]].to_numpy():
            found.setdefault(session, []).append(Happening(start, end, *words))
    return found
