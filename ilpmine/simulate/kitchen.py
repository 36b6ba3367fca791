"""A simulated Virtual Kitchen cohort, with the truth that was planted in it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ilpmine.core.progress import stage
from ilpmine.io.store.output import write_csv, write_tables
from ilpmine.simulate.kitchen_links import Links, named_causes
from ilpmine.simulate.kitchen_motion import Person
from ilpmine.simulate.kitchen_scene import (
    OBJECT_ERRORS,
    WITHDRAWAL,
    LoggingHand,
    needed_by,
    object_table,
    possible,
)
from ilpmine.simulate.kitchen_task import MOST_REPEATS, STEPS_PER_BREAKFAST, Chore, plan_breakfast

PAPER_SEGMENTS_PER_SESSION = 213 / 13
PAPER_ERROR_RATE = 45 / 213
MOST_ROWS = 200_000_000
SWITCH_LOG_ODDS = 1.0
PERSON_LOG_ODDS_SPREAD = 0.5
UNCODED_CORRECTION_RATE = 0.015
# Where errors add a reach, so must some harmless things, or any count of reaches gives them away.
WITHDRAWAL_RATE = 0.5

_TYPICAL_SESSION_S = 65
_SEGMENT_COLUMNS = ["participant", "session", "subtask", "start", "end", "task"]


class KitchenOptions(BaseModel):
    """What to simulate. The defaults give a cohort of the paper's size."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    participants: int = Field(13, ge=1)
    sessions: int = Field(1, ge=1)
    seed: int = Field(0, ge=0)
    labels: str = "movement"
    dimensions: Literal[2, 3] = 2
    hands: Literal[1, 2] = 1
    rate_hz: float = Field(100.0, ge=10, le=2000)
    sensor_noise_m: float = Field(0.001, ge=0, le=0.05)
    error_rate: float = Field(PAPER_ERROR_RATE, ge=0, le=1)
    correction_share: float = Field(0.55, ge=0, le=1)
    hesitation_share: float = Field(0.2, ge=0, le=1)
    correction_m: float = Field(0.16, gt=0, le=1)
    correction_s: float = Field(0.6, ge=0.1, le=2)
    errors_lengthen: bool = True
    scene: bool = False
    object_share: float = Field(0.0, ge=0, le=1)
    object_errors: tuple[Literal[OBJECT_ERRORS], ...] = Field(OBJECT_ERRORS, min_length=1)  # type: ignore[valid-type]

    @model_validator(mode="before")
    @classmethod
    def _suit_the_causes(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Some causes need a second session or a second hand to show, and some errors objects."""
        for cause in named_causes(str(given.get("labels", "movement"))):
            given = given | {name: 2 for name in cause.needs_two if given.get(name, 1) == 1}
        return given | ({"scene": True} if given.get("object_share") else {})

    @model_validator(mode="after")
    def _check_together(self) -> "KitchenOptions":
        if self.correction_share + self.hesitation_share > 1 + 1e-9:
            raise ValueError("the shares of corrections and hesitations add up to more than 1")
        rows = self.participants * self.sessions * self.rate_hz * _TYPICAL_SESSION_S
        if rows * self.hands > MOST_ROWS:
            raise ValueError(
                f"the traces would pass the limit of {MOST_ROWS:,} positions; "
                "ask for fewer participants or sessions, or a lower rate"
            )
        return self


@dataclass(frozen=True)
class Cohort:
    """A simulated study in metres and seconds. `truth` has one row for each planted event."""

    options: KitchenOptions
    subtasks: pd.DataFrame
    traces: dict[str, pd.DataFrame]
    truth: pd.DataFrame
    links: Links
    people: pd.DataFrame | None = None
    events: pd.DataFrame | None = None
    objects: pd.DataFrame | None = None
    differences: str = ""

    def to_json(self) -> dict[str, Any]:
        """Return the cohort's size and the options that reproduce it."""
        return {
            "simulated": True,
            "participants": self.options.participants,
            "sessions": len(self.traces),
            "segments": len(self.subtasks),
            "errors": int(self.subtasks["micro_error"].sum()),
            "options": self.options.model_dump()
            | ({"people": self.differences} if self.differences else {}),
        }


def simulate_kitchen(options: KitchenOptions) -> Cohort:
    """Simulate a cohort."""
    rng = np.random.default_rng(options.seed)
    plans = _plan_sessions(rng, options.participants * options.sessions)
    links = Links(options.labels, plans, options.sessions, options.seed)
    events, coded = _plant_events(rng, plans, options, links)
    pending = iter(events)
    rows, traces, log = [], {}, []
    with stage("Simulating sessions", len(plans)) as advance:
        for number, plan in enumerate(plans):
            participant, session = _names(number, options)
            if number % options.sessions == 0:
                person = Person.draw(
                    rng, options.sensor_noise_m, options.correction_m, options.correction_s
                )
            script = [(step, next(pending)) for step in plan]
            segments, trace, touched = _perform(script, person, rng, options)
            log += [(session, *each) for each in touched]
            traces[session] = links.recorded(number, trace, [each[1:3] for each in segments])
            rows += [(participant, session, *segment) for segment in segments]
            advance()
    table = pd.DataFrame(rows, columns=[*_SEGMENT_COLUMNS, "event_start", "event_end"]).round(2)
    table["event"] = events
    duration_s = (table["end"] - table["start"]).to_numpy()
    log_odds = None if links.with_movement else links.log_odds(duration_s)
    labels = coded if log_odds is None else choose(rng, log_odds, options.error_rate)
    table.insert(5, "micro_error", labels.astype(int))
    table["error_type"] = np.where(coded & links.with_movement, events, "")
    subtasks = table.drop(columns=["event", "event_start", "event_end"]).assign(**links.columns)
    cohort = Cohort(options, subtasks, traces, _truth(table), links)
    return _with_scene(cohort, plans, log) if options.scene else cohort


def _with_scene(cohort: Cohort, plans: list[list[Chore]], log: list[tuple[Any, ...]]) -> Cohort:
    """A cause that stretches the movements leaves the objects no fixed place."""
    return replace(
        cohort,
        subtasks=cohort.subtasks.assign(objects=[needed_by(s) for plan in plans for s in plan]),
        events=pd.DataFrame(log, columns=["session", "time", "event", "object"]).round(3),
        objects=object_table(cohort.options.dimensions) if cohort.links.keeps_places else None,
    )


def write_cohort(cohort: Cohort, folder: Path) -> None:
    """Write a study folder, and truth.csv beside it, into an existing folder."""
    from pyarrow import Table, csv

    write_tables(folder, subtasks=cohort.subtasks, truth=cohort.truth)
    if cohort.people is not None:
        write_csv(cohort.people, folder / "participants.csv")
    options = ", ".join(f"{name}={value!r}" for name, value in cohort.to_json()["options"].items())
    settings = f'# Simulated with {options}\nsimulated = true\nlength_unit = "m"\n'
    for name, key, table in (
        ("events", "files", cohort.events),
        ("objects", "file", cohort.objects),
    ):
        if table is not None:
            write_csv(table, folder / f"{name}.csv")
            settings += f'\n[{name}]\n{key} = "{name}.csv"\n'
    (folder / "study.toml").write_bytes(settings.encode())
    (folder / "traces").mkdir()
    with stage("Writing traces", len(cohort.traces)) as advance:
        for session, trace in cohort.traces.items():
            with (folder / "traces" / f"{session}.csv").open("wb") as file:
                file.write(f"{','.join(trace.columns)}\n".encode())
                csv.write_csv(
                    Table.from_pandas(trace), file, csv.WriteOptions(include_header=False)
                )
            advance()


def _names(number: int, options: KitchenOptions) -> tuple[str, str]:
    person, visit = divmod(number, options.sessions)
    participant = f"P{person + 1:0{max(2, len(str(options.participants)))}d}"
    return participant, participant if options.sessions == 1 else f"{participant}_S{visit + 1}"


def _plan_sessions(rng: np.random.Generator, n_sessions: int) -> list[list[Chore]]:
    """Spread just enough repeated steps over the sessions to match the paper's average."""
    extra = round((PAPER_SEGMENTS_PER_SESSION - STEPS_PER_BREAKFAST) * n_sessions)
    places = rng.choice(n_sessions * MOST_REPEATS, extra, replace=False)
    return [plan_breakfast(rng, n) for n in np.bincount(places % n_sessions, minlength=n_sessions)]


def _plant_events(
    rng: np.random.Generator, plans: list[list[Chore]], options: KitchenOptions, links: Links
) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    """Return each segment's event ("" for none) and whether a rater would code it."""
    switch = [i > 0 and s.task != plan[i - 1].task for plan in plans for i, s in enumerate(plan)]
    proneness = rng.normal(0, PERSON_LOG_ODDS_SPREAD, options.participants)
    proneness = proneness.repeat(options.sessions).repeat([len(plan) for plan in plans])
    proneness += links.log_odds() if links.with_movement else 0
    coded = choose(rng, proneness + SWITCH_LOG_ODDS * np.array(switch), options.error_rate)
    events = np.full(len(coded), "", dtype=object)
    events[rng.random(len(coded)) < UNCODED_CORRECTION_RATE] = "correction"
    if options.object_share:
        events[(events == "") & (rng.random(len(coded)) < WITHDRAWAL_RATE)] = WITHDRAWAL
    place = (rng.permutation(coded.sum()) + 0.5) / max(coded.sum(), 1)
    each = [options.object_share / len(options.object_errors)] * len(options.object_errors)
    rest = (1 - options.object_share) * np.array(
        [options.correction_share, options.hesitation_share]
    )
    kinds = np.array([*options.object_errors, "correction", "hesitation", "no_trace"], dtype=object)
    events[coded] = kinds[np.searchsorted(np.cumsum([*each, *rest]), place)]
    events[:] = list(map(possible, events, (step for plan in plans for step in plan)))
    return events, coded


def choose(rng: np.random.Generator, log_odds: NDArray[Any], rate: float) -> NDArray[np.bool_]:
    """Mark exactly `rate` of the segments, following a logistic model."""
    order = np.argsort(-(log_odds + rng.logistic(size=len(log_odds))))
    return np.isin(np.arange(len(order)), order[: round(rate * len(order))])


def _perform(
    script: list[tuple[Chore, str]],
    person: Person,
    rng: np.random.Generator,
    options: KitchenOptions,
) -> tuple[list[tuple[Any, ...]], pd.DataFrame, list[tuple[float, str, str]]]:
    """Act out one session. With two hands, the left does the toast and the right the coffee."""
    sides = {"": 0.0} if options.hands == 1 else {"left_": -0.15, "right_": 0.15}
    hands = [LoggingHand(person, rng, side_m) for side_m in sides.values()]
    segments, clock_s, previous = [], 1.0, None
    for step, event in script:
        hand = hands[0 if step.task == "toast" else -1]
        if previous not in (None, hand):
            previous.reach(previous.home)
        hand.clock_s = clock_s
        planted = hand.perform(step, event or None, pad=not options.errors_lengthen)
        segments.append((step.name, clock_s, hand.clock_s, step.task, *planted))
        clock_s, previous = hand.clock_s, hand
    n_rows = int((clock_s + 1) * options.rate_hz)
    columns = {"time": np.round(np.arange(n_rows) / options.rate_hz, 5)}
    for prefix, hand in zip(sides, hands, strict=True):
        recorded = hand.record(n_rows, options.rate_hz, options.dimensions)
        columns |= {prefix + axis: values for axis, values in zip("xyz", recorded, strict=False)}
    log = sorted(each for hand in hands for each in hand.log)
    return segments, pd.DataFrame(columns), log


def _truth(table: pd.DataFrame) -> pd.DataFrame:
    names = {
        "start": "segment_start",
        "event": "error_type",
        "event_start": "start",
        "event_end": "end",
    }
    columns = ["participant", "session", "subtask", *names, "micro_error"]
    return table.loc[table["event"] != "", columns].rename(columns=names).reset_index(drop=True)
