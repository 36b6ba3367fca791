"""What differs between people's recordings, and could pass for a difference between the people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.people.adjustment import Adjustment
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.scan import PeopleTest
from ilpmine.evidence.people.variables import MIX, NOISE, RATE, Covariate, PersonOutcome
from ilpmine.evidence.terms import LENGTH, TRACKING
from ilpmine.io.study.records import Trace
from ilpmine.io.tables.headers import key_of
from ilpmine.mining.preparation import PreparedStudy

RECORDING_TERMS = (RATE, NOISE, TRACKING, LENGTH, MIX)

# A measure of the recordings that varies by less than this share is the same for everyone.
SAME_WITHIN = 0.02
LEAST_LOST = 0.005
BATCH_STEP = 0.08
MOST_BATCHES = 6
PEOPLE_FOR_A_MIX = 24
MOST_MIXES = 3
CONTEXT_STRENGTH = 3.0

_NOISE_ROWS = 12
_QUIET_SHARE = 0.1
_MEAN_FOURTH_DIFFERENCE = np.sqrt(70 * 2 / np.pi)  # of white noise with a spread of 1


def named_recording_terms(words: Sequence[str]) -> list[str]:
    """The terms that a user means by words such as "noise" or "length", or by "all"."""
    named = []
    for word in words:
        key = key_of(word)
        found = [
            term
            for term in RECORDING_TERMS
            if key in ("all", key_of(term), *{*term.split()} - {"of", "segment"})
        ]
        if not found:
            raise InputError(
                f"ignore is {quoted(word)}. Choose rate, noise, tracking, length, mix or all."
            )
        named += found
    return list(dict.fromkeys(named))


def recording_table(prepared: PreparedStudy) -> pd.DataFrame:
    """One row a session: its sample rate, its noise, and each hand's share of time lost."""
    study, rows = prepared.study, {}
    length_s, lost = prepared.design.duration_s, prepared.tracking[:, ::3]
    for session, own in study.segments.groupby("session", sort=False).indices.items():
        trace = study.traces[session]
        rows[session] = {"rate_hz": typical_rate(trace.time), "noise": _noise(trace)}
        shares = np.average(lost[own], axis=0, weights=length_s[own])
        for hand, share in zip(trace.positions, shares, strict=True):
            rows[session]["lost_share" if len(shares) == 1 else f"{hand}_lost_share"] = share
    return pd.DataFrame.from_dict(rows, orient="index")


def _noise(trace: Trace) -> float:
    """The sensor's spread from row to row, where the hand is quietest and so adds least to it."""
    found = []
    for position in trace.positions.values():
        rough = np.abs(np.diff(position, 4, axis=0)).mean(axis=1)
        blocks = rough[: len(rough) // _NOISE_ROWS * _NOISE_ROWS].reshape(-1, _NOISE_ROWS)
        # A frozen tracker repeats itself exactly, which says nothing of its noise.
        alive = blocks[(blocks > 0).mean(axis=1) > 0.5]
        if len(alive := alive[np.isfinite(alive).all(axis=1)]):
            found.append(np.quantile(alive.mean(axis=1), _QUIET_SHARE))
    return float(np.mean(found) / _MEAN_FOURTH_DIFFERENCE) if found else np.nan


def recording_covariates(
    recordings: pd.DataFrame,
    segments: pd.DataFrame,
    person: Ints,
    among: Ints | slice = slice(None),
) -> list[Covariate]:
    """Describe each person by the mean over their `segments`, in all that varies `among` people."""
    own = recordings.loc[segments["session"]].reset_index(drop=True)

    def by_person(table: pd.DataFrame) -> pd.DataFrame:
        means = table.groupby(person).mean()
        return means.fillna(means.iloc[among].median()).dropna(axis=1)

    length = (segments["end"] - segments["start"]).to_numpy()
    logs = by_person(own[["rate_hz", "noise"]].assign(segment_s=length).apply(np.log))
    logs = logs.loc[:, logs.iloc[among].agg(np.ptp) > SAME_WITHIN].add_prefix("log_")
    lost = by_person(own.filter(like="lost_share"))
    lost = lost.loc[:, lost.iloc[among].agg(np.ptp) > LEAST_LOST].apply(np.sqrt).add_prefix("root_")
    known_hz = own["rate_hz"][np.isin(person, np.arange(person.max() + 1)[among])]
    batch = pd.get_dummies(batches(own["rate_hz"], known_hz), prefix="batch", dtype=float)
    several = by_person(batch.iloc[:, 2:])  # The log of the rate already tells two batches apart.
    tables = {
        RATE: logs.filter(["log_rate_hz"]).join(several),
        NOISE: logs.filter(["log_noise"]),
        TRACKING: lost,
        LENGTH: logs.filter(["log_segment_s"]),
        MIX: _main_mixes(
            pd.crosstab(person, segments["subtask"].to_numpy(), normalize="index"), among
        ),
    }
    return [
        Covariate(name, {str(column): values.to_numpy() for column, values in table.items()})
        for name, table in tables.items()
        if table.shape[1]
    ]


def batches(rates_hz: pd.Series, known_hz: pd.Series) -> Ints:
    """Number the clusters of the known rates from 1, slowest first. An unbroken range is one."""
    distinct = np.unique(known_hz)
    steps = np.diff(np.log(distinct))
    widest = np.sort(np.argsort(-steps, kind="stable")[: MOST_BATCHES - 1])
    borders = (distinct[:-1] * np.exp(steps / 2))[widest[steps[widest] > BATCH_STEP]]
    return np.searchsorted(borders, rates_hz) + 1


def _main_mixes(shares: pd.DataFrame, among: Ints | slice) -> pd.DataFrame:
    """The main ways in which people's shares of each subtask differ: principal components."""
    centred = (shares - shares.iloc[among].mean()).to_numpy()
    _, sizes, ways = np.linalg.svd(centred[among], full_matrices=False)
    most = min(MOST_MIXES, max(1, len(centred[among]) // PEOPLE_FOR_A_MIX))
    mixes = centred @ ways[:most][sizes[:most] > 1e-6].T
    return pd.DataFrame(mixes.round(9), columns=[f"mix_{k + 1}" for k in range(mixes.shape[1])])


def with_context(
    covariates: list[Covariate], context: PersonRates, outcome: PersonOutcome
) -> list[Covariate]:
    """Add to the mix the rules of context alone that go with the outcome, such as another order.

    Otherwise that context together with any common movement would pass as a finding.
    """
    others = [each for each in covariates if each.name != MIX]
    mix: dict[str, Floats] = next((dict(c.columns) for c in covariates if c.name == MIX), {})
    for _ in range(MOST_MIXES if len(context) else 0):
        adjustment = Adjustment.of(outcome, [*others, Covariate(MIX, mix)])
        position = PeopleTest(context, adjustment).strongest(CONTEXT_STRENGTH)
        if position is None:
            break
        mix[f"mix_{len(mix) + 1}"] = context.shares([position])[0].astype(float)
    return others + [Covariate(MIX, mix)] * bool(mix)
