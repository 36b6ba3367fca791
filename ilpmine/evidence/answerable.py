"""Why a study cannot tell whether errors go with movement, whatever its size."""

import pandas as pd

from ilpmine.core.types import Bools
from ilpmine.evidence.design import Design, codes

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
    return next((why for group, why in causes if codes(group, labels).max() == group.max()), None)
