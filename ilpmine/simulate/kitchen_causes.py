"""Things other than movement that make errors likelier. Most also leave a mark on the traces."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.types import Floats, Ints
from ilpmine.simulate.changes import noise


@dataclass
class Circumstances:
    """Who does each segment and when, and what the causes do to it. All have a row a segment.

    Attributes:
        place: From 0 at the start of the session to 1 at its end.
        gain: Multiplies the size of every movement.
        flourish: Whether the hand wiggles, out of habit.
        lost_s: For how long tracking is lost.
        frozen: Whether the tracker then repeats its last position, instead of logging none.
        noise_m: Further sensor noise.
        thinning: One row in so many is logged.
    """

    person: Ints
    session: Ints
    subtask: Ints
    place: Floats
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        size = len(self.person)
        self.gain, self.thinning = np.ones(size), np.ones(size, dtype=np.int64)
        self.lost_s, self.noise_m = np.zeros((2, size))
        self.flourish, self.frozen, self.one_handed = np.zeros((3, size), dtype=bool)

    @property
    def habit(self) -> Ints:
        """Number each person's subtasks."""
        return self.person * (self.subtask.max() + 1) + self.subtask


Rng = np.random.Generator
LogOdds = Callable[[Rng, Floats], Floats]
"""Draws each segment's log odds of an error, given its standardised log duration."""


@dataclass(frozen=True)
class Cause:
    """`arrange` alters the circumstances and returns the log odds that go with them."""

    meaning: str
    arrange: Callable[[Circumstances, Rng], LogOdds]
    needs_two: tuple[str, ...] = ()
    needs_duration: bool = False


def _fixed(log_odds: NDArray[Any]) -> LogOdds:
    return lambda rng, duration: log_odds


def _each(rng: Rng, group: Ints) -> Floats:
    """One standard normal value for each group."""
    return rng.normal(size=group.max() + 1)[group]


def _step(values: Floats, rng: Rng) -> Floats:
    return np.where(values > np.quantile(values, rng.uniform(0.5, 0.85)), 3.0, 0.0)


def _bad_sessions(at: Circumstances, rng: Rng) -> NDArray[np.bool_]:
    """One session of each person's."""
    sessions = (at.session.max() + 1) // (at.person.max() + 1)
    return at.session % sessions == rng.integers(sessions, size=at.person.max() + 1)[at.person]


def _relative_duration(at: Circumstances, rng: Rng) -> LogOdds:
    def log_odds(rng: Rng, duration: Floats) -> Floats:
        usual = np.bincount(at.subtask, duration) / np.bincount(at.subtask)
        excess = duration - usual[at.subtask]
        return 1.5 * excess / excess.std() if rng.random() < 0.5 else _step(excess, rng)

    return log_odds


def _tracking(at: Circumstances, rng: Rng) -> LogOdds:
    troubled = rng.random(len(at.person)) < 0.25
    at.lost_s += troubled * rng.uniform(0.15, 0.9, len(troubled))
    return _fixed(3.0 * troubled)


def _freezes(at: Circumstances, rng: Rng) -> LogOdds:
    at.frozen[:] = True
    return _tracking(at, rng)


def _jitter(at: Circumstances, rng: Rng) -> LogOdds:
    troubled = rng.random(len(at.person)) < 0.25
    at.noise_m += 0.006 * troubled
    return _fixed(3.0 * troubled)


def _rate(at: Circumstances, rng: Rng) -> LogOdds:
    at.thinning[bad := _bad_sessions(at, rng)] = 5
    return _fixed(2.0 * bad)


def _noise(at: Circumstances, rng: Rng) -> LogOdds:
    at.noise_m[bad := _bad_sessions(at, rng)] += 0.005
    return _fixed(2.0 * bad)


def _absent_hand(at: Circumstances, rng: Rng) -> LogOdds:
    # Rules need a hand to hold, so the errors go with the sessions that have it.
    at.one_handed |= ~(bad := _bad_sessions(at, rng))
    return _fixed(2.0 * bad)


def _condition(at: Circumstances, rng: Rng) -> LogOdds:
    far = rng.random(len(at.person)) < 0.4
    at.gain[far] *= 1.6
    at.columns["condition"] = np.where(far, "far", "near")
    return _fixed(2.5 * far)


def _difficulty(at: Circumstances, rng: Rng) -> LogOdds:
    distance = rng.lognormal(0, 0.3, len(at.person)).round(3)
    at.gain *= distance
    at.columns["distance"] = distance
    return _fixed(4.0 * distance)


def _fatigue(at: Circumstances, rng: Rng) -> LogOdds:
    at.gain *= 1.3 - 0.8 * at.place
    return _fixed(4.0 * at.place)


def _own_fatigue(at: Circumstances, rng: Rng) -> LogOdds:
    tiredness = (0.3 + _each(rng, at.person)) * (at.place - 0.5)
    at.gain *= np.exp(-0.8 * tiredness)
    return _fixed(3.0 * tiredness)


def _warm_up(at: Circumstances, rng: Rng) -> LogOdds:
    at.flourish |= (at.place < 0.1) | (at.place > 0.95)
    return _fixed(3.0 * at.flourish)


def _runs(at: Circumstances, rng: Rng) -> LogOdds:
    at.gain *= np.exp(0.35 * noise(len(at.person), 0.85, rng))
    return lambda rng, duration: 3.0 * noise(len(at.person), 0.8, rng)


def _habits(at: Circumstances, rng: Rng) -> LogOdds:
    at.flourish |= (awkward := _each(rng, at.habit) > 0.85)
    return lambda rng, duration: 2.0 * awkward + 1.5 * _each(rng, at.habit)


def _of_duration(meaning: str, log_odds: LogOdds) -> Cause:
    return Cause(meaning, lambda at, rng: log_odds, needs_duration=True)


_SESSIONS = ("sessions",)

CAUSES = {
    "none": Cause("nothing", lambda at, rng: _fixed(np.zeros(len(at.person)))),
    "duration": _of_duration("segment length, smoothly", lambda rng, duration: 1.5 * duration),
    "duration_step": _of_duration("a step in length", lambda rng, duration: _step(duration, rng)),
    "duration_u": _of_duration("short and long segments", lambda rng, duration: 2 * abs(duration)),
    "duration_relative": Cause("length for the subtask", _relative_duration, needs_duration=True),
    "subtask": Cause(
        "subtask and participant",
        lambda at, rng: lambda rng, _: 1.5 * _each(rng, at.subtask) + _each(rng, at.person),
    ),
    "habits": Cause("personal habits", _habits, _SESSIONS),
    "tracking": Cause("lost tracking", _tracking),
    "freezes": Cause("a tracker that freezes", _freezes),
    "jitter": Cause("bursts of sensor noise", _jitter),
    "rate": Cause("a session with another sample rate", _rate, _SESSIONS),
    "noise": Cause("a session with more noise", _noise, _SESSIONS),
    "absent_hand": Cause("sessions without one hand", _absent_hand, ("sessions", "hands")),
    "condition": Cause("a condition with longer reaches", _condition),
    "distance": Cause("a column of target distances", _difficulty),
    "fatigue": Cause("fatigue", _fatigue),
    "own_fatigue": Cause("fatigue or practice at each person's own pace", _own_fatigue),
    "warm_up": Cause("fumbling at the start and the end of a session", _warm_up),
    "runs": Cause("runs of errors while vigour drifts", _runs),
}
