"""What every kind of coding file comes down to: who marked what, and when, in which session."""

from dataclasses import dataclass, field
from pathlib import Path

from ilpmine.io.tables.cells import NO_WORDS

NOTHING_WRONG = {"none", "no error", "no errors", "no_error"}
DENIALS = {*NOTHING_WRONG, *NO_WORDS - {"f", "n"}, "0", "0.0", "0,0", "correct", "ok"}


@dataclass(frozen=True, slots=True)
class Event:
    """One annotation, in seconds on the video's clock. A point event ends where it starts.

    `tier` is ELAN's tier or BORIS's category, `label` the annotation or behaviour, and `modifier`
    what qualifies a behaviour. A start of NaN records that the session was coded, and nothing else.
    Ids that the file lacks are empty. A placeholder is a blank that the program made.
    """

    tier: str
    label: str
    start: float
    end: float
    place: str
    session: str = ""
    participant: str = ""
    rater: str = ""
    modifier: str = ""
    is_placeholder: bool = False

    @property
    def name(self) -> str:
        """What results call the event, as in `hold: cup`."""
        return ": ".join(filter(None, [self.label, self.modifier]))

    @property
    def denies_error(self) -> bool:
        """Whether the label says that there was no error, as `0`, `no` and `none` do."""
        return self.is_placeholder or self.label.casefold() in DENIALS


@dataclass(frozen=True, slots=True)
class Answer:
    """What a reviewer said of one segment, or an error that they added. Times are on the trace's
    clock unless `is_on_video`. `verdict` is empty where they were asked and have not answered.
    """

    verdict: str
    kind: str
    start: float
    end: float
    place: str
    session: str
    rater: str
    is_blind: bool = False
    is_on_video: bool = False


@dataclass
class CodingFile:
    """The events of one file.

    Attributes:
        tiers: Every tier, with or without events, if the format lists them.
        is_plain: Whether it is a user's own table, whose rows are errors unless said otherwise.
        has_subjects: Whether each event's participant is whoever acted, who may be someone else.
        answers: Those of a review, if the file holds one.
    """

    path: Path
    events: list[Event]
    tiers: list[str] | None = None
    warnings: list[str] = field(default_factory=list)
    is_plain: bool = False
    has_subjects: bool = False
    answers: list[Answer] | None = None
