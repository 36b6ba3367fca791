"""What the words of an application's log stand for: a touch, a look, or the end of one."""

import re
from collections.abc import Collection
from typing import Literal

import pandas as pd

from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.io.problems import Problems
from ilpmine.io.study.settings import EventSettings
from ilpmine.io.tables.headers import key_of, words_of

Kind = Literal["touch", "maybe_touch", "release", "look", "look_away", "other"]

_TOUCH = re.compile(
    r"\b(touch|grab|grasp|grip|pick|hold|held|carr[iy]|contact|collid|collision|select|click"
    r"|tap(ped|s)?\b|press|pinch|poke|hit\b|take|lift|drag|attach|interact|trigger enter"
    r"|(pointer|mouse) down|in hand)"
)
_RELEASE = re.compile(
    r"\b(releas|drop|put|let ?go|plac(e|ed)\b|set down|detach|deselect|un(grab|touch|select)"
    r"|(pointer|mouse|touch) up|lift off|trigger exit)"
)
_LOOK = re.compile(r"\b(look|gaz|fixat|glanc|eye)")
_ENDING = re.compile(r"\b(end|ended|exit|exited|stop|stopped|leave|off|out|away)\b")
_NOT_A_TOUCH = re.compile(r"\b(hover|near|proxim|highlight|spawn|appear|trial|subtask|task|step)")
_OUTCOME = re.compile(r"error|\berr\b|mistake|wrong|correct|fail|success|\bslip|distract")
# A word that follows another on the same object this often is taken to end it.
_FOLLOWING_SHARE = 0.8


def _spaced(name: str) -> str:
    """`OnGrabEnd` and `on_grab_end` as `on grab end`."""
    return " ".join(words_of(name))


def tells_outcome(name: str) -> bool:
    """Whether an event's name is a judgement, such as `wrong_object`, and not what happened."""
    return bool(_OUTCOME.search(_spaced(name)))


def usual_kind(name: str) -> Kind:
    """What a word means in most logs."""
    words = _spaced(name)
    if _LOOK.search(words):
        return "look_away" if _ENDING.search(words) else "look"
    if _RELEASE.search(words):
        return "release"
    if _TOUCH.search(words):
        return "release" if _ENDING.search(words) else "touch"
    return "other"


def stated_kinds(settings: EventSettings) -> dict[str, Kind]:
    """The kinds that study.toml gives, by the key of each word."""
    stated: dict[Kind, list[str]] = {
        "touch": settings.touch,
        "release": settings.release,
        "look": settings.look,
    }
    return {key_of(word): kind for kind, words in stated.items() for word in words}


def event_kinds(events: pd.DataFrame, settings: EventSettings, problems: Problems) -> pd.Series:
    """Each event's kind. A list in study.toml takes the place of the usual words for its kind."""
    stated, kinds = stated_kinds(settings), dict[str, Kind]()
    for word in events["event"].unique():
        usual = usual_kind(word)
        kinds[word] = stated.get(key_of(word), "other" if usual in stated.values() else usual)
    if "touch" not in kinds.values():
        unknown = [
            w for w, k in kinds.items() if k == "other" and not _NOT_A_TOUCH.search(_spaced(w))
        ]
        kinds |= _guessed(
            events[events["event"].isin(unknown) & (events["object"] != "")], problems
        )
    return events["event"].map(kinds)


def _guessed(events: pd.DataFrame, problems: Problems) -> dict[str, Kind]:
    """With no known word for a touch, go by the order of each object's events."""
    before = events.groupby(["session", "object"])["event"].shift()
    follows = (before.notna() & (before != events["event"])).groupby(events["event"]).mean()
    first = before.isna().groupby(events["event"]).mean()
    ends = (follows >= _FOLLOWING_SHARE) & (first < 0.05)
    kinds: dict[str, Kind] = {str(w): "release" if e else "maybe_touch" for w, e in ends.items()}
    if touches := [word for word, kind in kinds.items() if kind == "maybe_touch"]:
        problems.warn(
            f"The events {listed(touches)} are taken as touches wherever the hand is at their "
            "object. Say what they are with touch, release and look under [events] in study.toml."
        )
    return kinds


def unknown_words(words: Collection[str], settings: EventSettings) -> list[str]:
    """A problem for each word in study.toml that the log never has."""
    known = {key_of(word) for word in words}
    return [
        f"study.toml: [events] {key} names {quoted(word)}, but the events are "
        f"{listed(sorted(words))}.{suggestion(word, words) or ' Correct the name.'}"
        for key in ("touch", "release", "look", "ignore")
        for word in getattr(settings, key)
        if key_of(word) not in known
    ]
