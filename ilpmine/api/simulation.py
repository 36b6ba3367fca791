"""Make a simulated study whose truth is known."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ilpmine.core.errors import InputError
from ilpmine.io.store.output import check_output_folder, output_folder
from ilpmine.simulate.kitchen import Cohort, KitchenOptions, simulate_kitchen, write_cohort
from ilpmine.simulate.people import simulate_people

KIND = "simulated study"


def simulate_study(
    folder: str | Path | None = None,
    participants: int = 13,
    seed: int = 0,
    *,
    people: str | None = None,
    **options: Any,
) -> Cohort:
    """Simulate people making breakfast in a Virtual Kitchen, and write the study to `folder`.

    Args:
        folder: Where to write the study and its truth.csv. None keeps it in memory only.
        participants: The cohort's size. Thirteen give the paper's 213 segments and 45 errors.
        seed: The same seed and options give the same cohort.
        people: What differs between people, for `compare`: "group", "score", "age", "device" or
            another of `ilpmine.simulate.people.DIFFERENCES`, joined by +. It adds participants.csv,
            and decides how many errors each person makes; all of them are corrections.
        **options: `labels` ("movement", "none", "fatigue" or other causes, joined by +),
            `sessions` for each participant, `dimensions` (2 or 3), `hands` (1 or 2), `rate_hz`,
            `sensor_noise_m`, `error_rate`, `correction_share` and `hesitation_share` of the errors
            (the rest leave no trace), `correction_m` and `correction_s` (how far a correction
            darts, and how long out and back take), and `errors_lengthen` their segments.
            `scene` adds objects and a log of touches. `object_share` of the errors are then among
            `object_errors`, and the other shares divide the rest.

    Returns:
        The cohort, with `subtasks`, `traces`, `truth` and `people` as pandas tables.
    """
    try:
        checked = KitchenOptions(participants=participants, seed=seed, **options)
    except ValidationError as error:
        raise InputError(*(_describe(problem) for problem in error.errors())) from None
    check_output_folder(folder, KIND)
    cohort = simulate_people(checked, people) if people else simulate_kitchen(checked)
    if folder is not None:
        with output_folder(folder, KIND) as staging:
            write_cohort(cohort, staging)
    return cohort


def _describe(problem: Any) -> str:
    if not problem["loc"]:
        return f"Cannot simulate this study: {problem['ctx']['error']}."
    return f"Cannot simulate with {problem['loc'][0]} = {problem['input']!r}. {problem['msg']}."
