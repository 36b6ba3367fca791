"""A situation's colour follows from its name alone, so it is the same in every journal.

Where two colours in one journal would be hard to tell apart, stripes set the later one off.
"""

import colorsys
import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.report.kit.style import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, YELLOW

STRIPES = 6  # kinds, the first being none

# Clusters are numbered, so they can take the shared palette and five of Paul Tol's muted colours.
_NUMBERED = (
    *(BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW),
    *("#332288", "#999933", "#882255", "#44aa99", "#117733"),
)
# Lightness, red against green and yellow against blue. The second counts least, as many miss it.
_SEEN_AS = np.array([[0.45, 0.89, 0.16], [0.3, -0.3, 0], [0.35, 0.35, -0.7]])
_CLEARLY_APART = 0.15


class Swatch(NamedTuple):
    """How a situation is painted."""

    name: str
    colour: str
    stripes: int


def swatches(names: Iterable[str]) -> list[Swatch]:
    """Return a swatch for each name; the earlier ones are the last to get stripes."""
    found: list[Swatch] = []
    for name in dict.fromkeys(names):
        colour, nearest = _colour(name), np.full(STRIPES, _CLEARLY_APART)
        for other in found:
            distance = np.linalg.norm(_seen(colour) - _seen(other.colour))
            nearest[other.stripes] = min(nearest[other.stripes], distance)
        found.append(Swatch(name, colour, int(nearest.argmax())))
    return found


def _colour(name: str) -> str:
    numbered = re.fullmatch(r"cluster_(\d{1,2})", name)
    if numbered and int(numbered[1]) <= len(_NUMBERED):
        return _NUMBERED[int(numbered[1]) - 1]
    hue, lightness, saturation = (byte / 256 for byte in hashlib.sha256(name.encode()).digest()[:3])
    parts = colorsys.hls_to_rgb(hue, 0.33 + 0.39 * lightness, 0.4 + 0.25 * saturation)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def _seen(colour: str) -> Floats:
    return _SEEN_AS @ np.array(list(bytes.fromhex(colour[1:]))) / 255
