"""Why a study cannot tell whether errors go with movement: by its design, or by its size."""

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.design import Design, codes
from ilpmine.evidence.null import HABITS, Null
from ilpmine.evidence.permutation import ALPHA, MOST_SPENT
from ilpmine.evidence.swaps import Groups

FEWEST_ERRORS = 10
# With fewer, labels that never vary within a group may be luck.
FEWEST_OF_EACH_LABEL = 5

_BETWEEN_PEOPLE = (
    "the label does not vary within people, and mining compares segments of the same person. To "
    "ask what sets groups apart, use `ilpmine compare` with that column as the outcome."
)


def segments_unanswerable(segments: pd.DataFrame) -> str | None:
    """`why_unanswerable` for the coded rows of a table of segments."""
    coded = segments[segments["micro_error"].notna()]
    return why_unanswerable(Design.from_segments(coded), (coded["micro_error"] == 1).to_numpy())


def between_people(segments: pd.DataFrame) -> str | None:
    """Return the refusal of a label, such as patient or control, that is no micro-error at all."""
    if segments_unanswerable(segments) != _BETWEEN_PEOPLE:
        return None
    return f"micro_error: {_BETWEEN_PEOPLE}"


def why_unanswerable(design: Design, labels: Bools) -> str | None:
    """Name the cause if the label never varies among the segments that the tests compare."""
    if min(labels.sum(), (~labels).sum()) < FEWEST_OF_EACH_LABEL:
        return None
    subtask = codes(design.subtask)
    causes = [
        (design.person, _BETWEEN_PEOPLE),
        (
            design.visit,
            "the label does not vary within sessions, and mining compares segments of the same "
            "session. Code each segment, or compare the sessions' means in sessions.csv.",
        ),
        (
            subtask if subtask.max() < len(subtask) / 2 else 0 * subtask,
            "the label follows from the subtask alone, so movement cannot be told from the "
            "subtask. Code each segment for what happened in it.",
        ),
    ]
    return next((why for group, why in causes if not len(Groups.find(group, labels).rows)), None)


def why_too_small(null: Null, null_maxima: Floats) -> str | None:
    """Ask whether even a rule that covered half of the errors, and nothing else, would fail."""
    if 0 < len(null_maxima) < 1 / ALPHA - 1:
        return f"{len(null_maxima)} permutations cannot give a p-value of {ALPHA} or less."
    if (comparable := int(null.groups.totals.sum())) < FEWEST_ERRORS:
        few = f"only {comparable}" if comparable else "none"
        others = "repeats of their subtask" if null.habitual.any() else "segments of their session"
        return f"{few} of the errors can be compared with error-free {others}."
    swaps = null.without(HABITS).swaps if null.habitual.any() else null.swaps
    chance = swaps.chance[swaps.groups.labels == 1]
    ideal = (1 - chance).sum() / 2 / np.sqrt((chance @ (1 - chance) / 2 + 1) * (1 - MOST_SPENT))
    if len(null_maxima) and ideal < np.quantile(null_maxima, 1 - ALPHA):
        return "even a pattern in half of the errors and nowhere else would not have passed."
    return None
