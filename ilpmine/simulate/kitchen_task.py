"""The simulated breakfast task: where things stand and in which orders people do the steps."""

from typing import Literal, NamedTuple

import numpy as np

# Metres from the middle of a touch screen: right, up, towards the participant.
PLACES = {
    "rest": (0.00, -0.16, 0.12),
    "bread": (-0.22, -0.04, 0.02),
    "toaster": (-0.12, 0.11, 0.00),
    "lever": (-0.02, 0.04, 0.01),
    "plate": (-0.08, -0.11, 0.04),
    "knife": (0.07, -0.13, 0.05),
    "butter": (-0.23, 0.07, 0.01),
    "jelly": (-0.03, 0.14, 0.00),
    "coffee": (0.10, 0.12, 0.00),
    "sugar": (0.23, 0.10, 0.01),
    "milk": (0.25, -0.01, 0.02),
    "spoon": (0.22, -0.13, 0.05),
    "mug": (0.11, -0.04, 0.03),
    "counter": (0.03, -0.02, 0.03),
}


class Chore(NamedTuple):
    """A subtask: the places that the hand visits, then what it does at the last one."""

    name: str
    task: str
    route: tuple[str, ...]
    finish: Literal["release", "spread", "stir"] = "release"


TOAST = (
    Chore("insert_bread", "toast", ("bread", "toaster")),
    Chore("start_toaster", "toast", ("lever", "rest")),
    Chore("plate_toast", "toast", ("toaster", "plate")),
    Chore("take_butter", "toast", ("knife", "butter")),
    Chore("spread_butter", "toast", ("plate",), "spread"),
    Chore("take_jelly", "toast", ("knife", "jelly")),
    Chore("spread_jelly", "toast", ("plate",), "spread"),
)
COFFEE = (
    Chore("open_coffee", "coffee", ("coffee", "counter")),
    Chore("scoop_coffee", "coffee", ("spoon", "coffee")),
    Chore("add_coffee", "coffee", ("mug", "rest")),
    Chore("open_sugar", "coffee", ("sugar", "counter")),
    Chore("scoop_sugar", "coffee", ("spoon", "sugar")),
    Chore("stir_sugar", "coffee", ("mug",), "stir"),
    Chore("add_milk", "coffee", ("milk", "mug")),
    Chore("stir_milk", "coffee", ("spoon", "mug"), "stir"),
)
STEPS_PER_BREAKFAST = len(TOAST) + len(COFFEE)
MOST_REPEATS = 4

_REPEATED = ("scoop_coffee", "scoop_sugar", "add_milk", "stir_milk", "take_butter", "take_jelly")


def plan_breakfast(rng: np.random.Generator, repeats: int) -> list[Chore]:
    """Return one person's steps. Most make coffee while the bread toasts; some redo a step."""
    before_toast = rng.choice([0, 3, 6], p=[0.7, 0.15, 0.15])
    before_plating = rng.choice([6, 8]) if before_toast < 6 else 8
    order = (
        *COFFEE[:before_toast],
        *TOAST[:2],
        *COFFEE[before_toast:before_plating],
        *TOAST[2:],
        *COFFEE[before_plating:],
    )
    twice = set(rng.choice(_REPEATED, repeats, replace=False))
    return [step for step in order for _ in range(1 + (step.name in twice))]
