"""What every kind of coding file comes down to: who marked what, and when, in which session."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Event:
    """One annotation, in seconds on the video's clock. A point event ends where it starts.

    `tier` is ELAN's tier or BORIS's category, and `label` the annotation or behaviour. A start of
    NaN records that the session was coded, and nothing else. Ids that the file lacks are empty.
    """

    tier: str
    label: str
    start: float
    end: float
    place: str
    session: str = ""
    participant: str = ""
    rater: str = ""


@dataclass
class CodingFile:
    """The events of one file.

    Attributes:
        kind: `ELAN`, `ELAN export`, `BORIS` or `event table`.
        tiers: Every tier, with or without events, if the format lists them.
    """

    path: Path
    kind: str
    events: list[Event]
    tiers: list[str] | None = None
    warnings: list[str] = field(default_factory=list)
