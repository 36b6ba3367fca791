"""Recognise recordings by their movement, though renamed, rounded, shifted or cropped."""

from collections.abc import Mapping

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording

# A landmark is the course of the speed at these times around one of its peaks.
_OFFSETS_S = np.linspace(-1.5, 1.5, 24)
_PEAK_SHARE = 0.3
_MOST_PROBES = 15
# Landmarks of one movement, logged again at 30 Hz, lie this close; other people's do not.
_ALIKE = 0.08
_SHARE_ALIKE = 0.4
_FEWEST_ALIKE = 2


def already_mined(
    new: Mapping[str, Recording], mined: Mapping[str, Recording], recipe: Recipe
) -> dict[str, str]:
    """For each new session that repeats a mined one, that one's name. Both follow `recipe`."""
    from scipy.spatial import KDTree

    if not mined:
        return {}
    exact = {recording.fingerprint(): name for name, recording in mined.items()}
    known = [_landmarks(recording, recipe) for recording in mined.values()]
    owner = np.repeat(np.arange(len(known)), [len(each) for each in known])
    tree, names, found = KDTree(np.vstack(known)), list(mined), {}
    for name, recording in new.items():
        probes = _landmarks(recording, recipe)
        probes = probes[:: -(-len(probes) // _MOST_PROBES) or 1]
        distance, nearest = tree.query(probes, distance_upper_bound=_ALIKE)
        votes = np.bincount(owner[nearest[np.isfinite(distance)]], minlength=1)
        if twin := exact.get(recording.fingerprint()):
            found[name] = twin
        elif votes.max() >= max(_FEWEST_ALIKE, _SHARE_ALIKE * len(probes)):
            found[name] = names[votes.argmax()]
    return found


def _landmarks(recording: Recording, recipe: Recipe) -> Floats:
    """One row for each clear peak, of unit length, so that the unit of length plays no part."""
    from scipy.ndimage import maximum_filter1d

    speed = np.nansum([recording.channels[hand].values for hand in recipe.hands], axis=0)
    highest = maximum_filter1d(speed, max(3, round(recipe.rate_hz)))
    peaks = np.flatnonzero((speed == highest) & (speed > _PEAK_SHARE * np.quantile(speed, 0.99)))
    around = np.interp(peaks[:, None] + _OFFSETS_S * recipe.rate_hz, np.arange(len(speed)), speed)
    around /= np.linalg.norm(around, axis=1, keepdims=True) + np.finfo(float).tiny
    # One brief burst between rests looks like any other.
    return around[(around > 0.05).mean(axis=1) > 0.3]
