"""A simulated Virtual Kitchen cohort whose people differ: by group, score, age or equipment."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import Collector, listening, stage
from ilpmine.core.prose import quoted, suggestion
from ilpmine.simulate.kitchen import (
    PAPER_SEGMENTS_PER_SESSION,
    Cohort,
    KitchenOptions,
    simulate_kitchen,
)

DIFFERENCES = {
    "none": "group and moca are unrelated to anything",
    "group": "patients correct their reach in 40% of segments, controls in 10%",
    "score": "people with a lower moca correct their reach more often",
    "age": "older people are slower, correct more, score lower and are more often patients",
    "device": "most patients, and few controls, are recorded at half the rate with more noise",
    "noise": "patients' sensors tend to be noisier",
    "dropouts": "patients' trackers tend to lose the hand more often",
    "segments": "controls come for three times as many sessions",
    "spread": "a quarter are patients, whose corrections vary far more around the same mean",
}
USUAL_RATE, CONTROL_RATE, PATIENT_RATE = 0.2, 0.1, 0.4
DROPOUT_S = 0.4
_SLOWEST_RATE_HZ = 10
_TIMES = ["start", "end", "segment_start", "time"]


@dataclass(frozen=True)
class _Traits:
    """One value a person. `corrections` is the share of their segments that have one."""

    table: pd.DataFrame
    corrections: np.ndarray
    slowness: np.ndarray
    rate_hz: np.ndarray
    noise_m: np.ndarray
    dropouts_a_second: np.ndarray
    sessions: np.ndarray


def simulate_people(options: KitchenOptions, differences: str) -> Cohort:
    """Simulate a cohort with the `DIFFERENCES` that are named, joined by +."""
    planted = _named(differences)
    if options.labels != "movement":
        raise InputError("Give either labels or people: with people, labels come from movement.")
    rng = np.random.default_rng(options.seed)
    traits = _draw_traits(rng, options, planted)
    people = []
    with stage("Simulating people", options.participants) as advance:
        for number in range(options.participants):
            with listening(Collector()):
                people.append(_one_person(rng, options, traits, number))
            advance()
    return replace(
        people[0],
        options=options,
        subtasks=pd.concat([each.subtasks for each in people], ignore_index=True),
        traces={name: trace for each in people for name, trace in each.traces.items()},
        truth=pd.concat([each.truth for each in people], ignore_index=True),
        events=pd.concat([each.events for each in people]) if options.scene else None,
        people=traits.table,
        differences=differences,
    )


def _named(differences: str) -> set[str]:
    names = {name.strip().casefold() for name in differences.split("+")}
    for name in sorted(names - set(DIFFERENCES)):
        raise InputError(
            f"people is {quoted(name)}.{suggestion(name, DIFFERENCES)} Choose among "
            f"{', '.join(DIFFERENCES)}, joined by +."
        )
    return names


def _draw_traits(rng: np.random.Generator, options: KitchenOptions, planted: set[str]) -> _Traits:
    n = options.participants
    age, decline, luck, noisy, lossy = rng.normal(size=(5, n))
    aged = age * ("age" in planted)
    patient = (1.2 * aged + luck).argsort().argsort() >= n * (0.75 if "spread" in planted else 0.5)
    side = patient - 0.5
    rate = np.where(patient, PATIENT_RATE, CONTROL_RATE) if "group" in planted else USUAL_RATE
    odds = rate / (1 - rate) * np.exp(0.8 * aged + decline * ("score" in planted))
    corrections = odds / (1 + odds)
    if "spread" in planted:
        evenness = np.where(patient, 2.0, 100.0)
        corrections = rng.beta(corrections * evenness, (1 - corrections) * evenness)
    older_device = (rng.random(n) < 0.5 + 0.6 * side) & ("device" in planted)
    moca = (
        25.5 - 2 * aged - 2 * decline - 1.2 * rng.normal(size=n) - 3 * side * ("group" in planted)
    )
    table = {
        "participant": [f"P{k + 1:0{max(2, len(str(n)))}d}" for k in range(n)],
        "group": np.where(patient, "patient", "control"),
        "age": np.round(70 + 7 * age).astype(int),
        "moca": np.round(moca).clip(0, 30).astype(int),
        "device": np.where(older_device, "older", "newer"),
    }
    noise = np.exp((1.2 * side + 0.5 * noisy) * ("noise" in planted)) * (1 + 2 * older_device)
    return _Traits(
        pd.DataFrame(table),
        corrections,
        slowness=np.exp(0.1 * aged),
        rate_hz=options.rate_hz / (1 + older_device),
        noise_m=options.sensor_noise_m * noise,
        dropouts_a_second=0.1 * np.exp(1.6 * side + 0.7 * lossy) * ("dropouts" in planted),
        sessions=options.sessions * np.where(~patient & ("segments" in planted), 3, 1),
    )


def _one_person(
    rng: np.random.Generator, options: KitchenOptions, traits: _Traits, number: int
) -> Cohort:
    """A cohort of one, recorded fast and played back slowly where the person is slow."""
    slowness, name = traits.slowness[number], traits.table["participant"][number]
    n_segments = round(PAPER_SEGMENTS_PER_SESSION * traits.sessions[number])
    own: dict[str, Any] = {
        "participants": 1,
        "sessions": int(traits.sessions[number]),
        "seed": int(rng.integers(2**32)),
        "rate_hz": max(_SLOWEST_RATE_HZ, traits.rate_hz[number]) * slowness,
        "sensor_noise_m": traits.noise_m[number],
        "error_rate": rng.binomial(n_segments, traits.corrections[number]) / n_segments,
        "correction_share": 1 - options.object_share,
        "hesitation_share": 0.0,
    }
    alone = simulate_kitchen(options.model_copy(update=own))

    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        times = (table.filter(_TIMES) * slowness).round(2)
        sessions = table["session"].str.replace("P01", name)
        owner = {"participant": name} if "participant" in table else {}
        return table.assign(session=sessions, **owner, **times)

    traces = {
        session.replace("P01", name): _lose(
            rng, trace.assign(time=(trace["time"] * slowness).round(5)), traits, number
        )
        for session, trace in alone.traces.items()
    }
    return replace(
        alone,
        subtasks=renamed(alone.subtasks),
        truth=renamed(alone.truth),
        events=None if alone.events is None else renamed(alone.events),
        traces=traces,
    )


def _lose(
    rng: np.random.Generator, trace: pd.DataFrame, traits: _Traits, number: int
) -> pd.DataFrame:
    time = trace["time"].to_numpy()
    count = rng.poisson(traits.dropouts_a_second[number] * time[-1])
    for start, length in zip(rng.uniform(0, time[-1], count), rng.random(count), strict=True):
        rows = np.searchsorted(time, [start, start + 2 * DROPOUT_S * length])
        trace.iloc[slice(*rows), 1:] = np.nan
    return trace
