"""Where the objects stand in each session, and how near a hand must come to be at one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.scene import AXES
from ilpmine.mining.scene.observed import Observed

# Shares of the typical distance between neighbouring objects.
RADIUS_SHARE = 0.35
NEAR_SHARE = 0.7
OTHER_LAYOUT_SHARE = 0.5
NEAR_RADII = 2.0
# A lone object has no neighbour, so the range of the hand's movements stands in.
LONE_SPACING_SHARE = 0.3
TOUCHES = ("touch", "maybe_touch")

Places = Mapping[str, Sequence[float | None]]
"""By object: x, y, z and radius. The last two may be missing."""


class Layout(NamedTuple):
    """One session's objects. A hand is at one within `radius`, and near it within `near`."""

    names: np.ndarray
    places: Floats
    radius: Floats
    near: Floats

    def offsets(self, points: Floats) -> Floats:
        """From each point to each object, leaving out an axis that the object lacks."""
        return np.where(np.isnan(self.places), 0, self.places - points[:, None])


def fit_places(observed: Observed, rows: Ints) -> dict[str, list[float | None]]:
    """The places that all sessions share: as stated, or where the segments `rows` touch them."""
    touches = _first_touches(observed.events[observed.events["segment"].isin(rows)])
    touches = touches[~touches["object"].isin(observed.objects["object"])]
    found = touches.groupby("object")[AXES].median().assign(radius=np.nan)
    stated = observed.objects[observed.objects["session"] == ""].set_index("object")
    return {
        str(name): [None if np.isnan(value) else float(f"{value:.6g}") for value in place]
        for table in (stated[[*AXES, "radius"]], found)
        for name, place in zip(table.index, table.to_numpy(float), strict=True)
    }


def _first_touches(events: pd.DataFrame) -> pd.DataFrame:
    """Later touches may find an object where it has been carried to."""
    touches = events[events["kind"].isin(TOUCHES) & (events["object"] != "")].dropna(subset="x")
    return touches.drop_duplicates(["session", "object"])


def layouts(
    observed: Observed, fitted: Places, sessions: Sequence[str]
) -> Iterator[tuple[str, Layout]]:
    """Each session's objects: by the table, else as training found them, else by its touches."""
    stated = _by_session(observed.objects)
    touched = _by_session(_first_touches(observed.events).assign(radius=np.nan))
    logged = set(observed.events["object"].unique())
    usual = {
        name: np.array(place, dtype=float)
        for name, place in fitted.items()
        if name in logged or not stated
    }
    for session in sessions:
        own, range_ = touched.get(session, {}), observed.ranges[session]
        shared = usual if _agree(own, usual, range_) else {}
        found = own | shared | stated.get("", {}) | stated.get(session, {})
        table = np.array([found[name] for name in sorted(found)]).reshape(-1, 4)
        spacing = _spacing(table[:, :3], range_)
        radius = np.where(np.isnan(table[:, 3]), RADIUS_SHARE * spacing, table[:, 3])
        near = np.maximum(NEAR_RADII * radius, NEAR_SHARE * spacing)
        yield session, Layout(np.array(sorted(found), dtype=object), table[:, :3], radius, near)


def _by_session(table: pd.DataFrame) -> dict[str, dict[str, Floats]]:
    found: dict[str, dict[str, Floats]] = {}
    places = table[[*AXES, "radius"]].to_numpy(float)
    for session, name, place in zip(table["session"], table["object"], places, strict=True):
        found.setdefault(session, {})[name] = place
    return found


def _agree(own: dict[str, Floats], usual: dict[str, Floats], range_: float) -> bool:
    """Whether a session's touches fit the usual layout. Some studies shuffle it for each."""
    both = [name for name in own if name in usual]
    if len(both) < 2:
        return True
    here, there = (np.array([places[name][:3] for name in both]) for places in (own, usual))
    apart = np.linalg.norm(np.nan_to_num(here - there), axis=1)
    return bool(np.median(apart) <= OTHER_LAYOUT_SHARE * _spacing(here, range_))


def _spacing(places: Floats, range_: float) -> float:
    apart = np.linalg.norm(np.nan_to_num(places[:, None] - places), axis=2)
    # Objects that stand in one spot, as a lid and its jar do, are not each other's neighbours.
    nearest = apart.min(axis=1, where=apart > 0.03 * apart.max(initial=0), initial=np.inf)
    return float(np.median(nearest)) if apart.any() else LONE_SPACING_SHARE * range_
