"""The simulated kitchen's objects, the log of what a hand touches, and errors about objects."""

import numpy as np
import pandas as pd

from ilpmine.simulate.kitchen_motion import Hand, Person, Vector
from ilpmine.simulate.kitchen_task import PLACES, Chore

OBJECT_ERRORS = ("wrong_touch", "wrong_reach", "wrong_carry", "extra_action")
WITHDRAWAL = "withdrawal"
DISTRACTORS = {"salt": (-0.14, 0.01, 0.01), "fork": (-0.2, -0.15, 0.05), "tea": (0.17, 0.03, 0.02)}
OBJECTS = {k: v for k, v in PLACES.items() if k not in ("rest", "counter")} | DISTRACTORS
RADIUS_M = 0.03
# A reach without a touch stops this far from the object's middle.
SHORT_OF_M = (0.02, 0.045)
NEAREST_WRONG_M = 0.12

_PLACES = {name: np.array(place) for name, place in OBJECTS.items()}


def object_table(dimensions: int) -> pd.DataFrame:
    """What objects.csv holds."""
    table = pd.DataFrame(OBJECTS, index=list("xyz")).T.iloc[:, :dimensions]
    return table.assign(radius=RADIUS_M).rename_axis("object").reset_index()


def needed_by(step: Chore) -> str:
    """The cell of a subtask's `objects` column."""
    return "; ".join(place for place in step.route if place in OBJECTS)


def possible(error: str, step: Chore) -> str:
    """An error that this step allows: nothing can be carried astray unless something is taken."""
    return "wrong_reach" if error == "wrong_carry" and not _carries(step) else error


def _carries(step: Chore) -> bool:
    return len(step.route) > 1 and step.route[1] != "rest"


class LoggingHand(Hand):
    """A hand among objects. `log` has the time, event and object of all that it touches."""

    def __init__(self, person: Person, rng: np.random.Generator, side_m: float = 0.0) -> None:
        super().__init__(person, rng, side_m)
        self.log: list[tuple[float, str, str]] = []

    def event_leg(self, step: Chore, event: str | None) -> int:
        drawn = super().event_leg(step, event)
        if event == "wrong_carry":
            return 1
        return 0 if event in (*OBJECT_ERRORS, WITHDRAWAL) else drawn

    def stray(self, step: Chore, event: str | None, target: Vector, spare_s: float) -> None:
        """At an ordinary pace: go to another object, to the right one twice, or off the table."""
        if event == WITHDRAWAL:
            self.reach(self.home + self.rng.normal((0, -0.05, 0), 0.01))
            return
        if event not in OBJECT_ERRORS:
            super().stray(step, event, target, spare_s)
            return
        name = step.route[0] if event == "extra_action" else self._wrong_object(step, target)
        way = _PLACES[name] - self.position
        short_m = self.rng.uniform(*SHORT_OF_M) * (event in ("wrong_reach", "wrong_carry"))
        self.reach(_PLACES[name] - way * short_m / max(float(np.linalg.norm(way)), 1e-9))
        if not short_m:
            self.log.append((self.clock_s, "touch", name))
        self._hover(self._vary(0.15, 0.4))
        if event == "extra_action":
            self.reach((self.position + self.home) / 2)

    def arrive(self, step: Chore, leg: int) -> None:
        place = step.route[leg]
        if place in OBJECTS:
            self.log.append(
                (self.clock_s, "grab" if _carries(step) and not leg else "touch", place)
            )
        if leg and _carries(step):
            self.log.append((self.clock_s + 0.02, "release", step.route[0]))

    def _wrong_object(self, step: Chore, target: Vector) -> str:
        """Any that the step does not need, and nearer ones more often."""
        apart = {
            name: [float(np.linalg.norm(place - end)) for end in (self.position, target)]
            for name, place in _PLACES.items()
            if name not in step.route
        }
        detours = {name: sum(d) for name, d in apart.items() if min(d) > NEAREST_WRONG_M}
        weights = np.array([*detours.values()]) ** -4.0
        return str(self.rng.choice([*detours], p=weights / weights.sum()))
