"""What comes next and when, scored forward in time against Markov baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Floats
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.zones import DAY_S
from ilpmine.situations.activity_log import ActivityLog
from ilpmine.situations.forecasters import Waits, markov_guesses, next_chances

WARM_UP_S = 7 * DAY_S

_MARKOV_ORDERS = {"markov_2": 2, "markov_1": 1, "most_frequent": 0}
METHODS = ("forecast", *_MARKOV_ORDERS)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The forecast from the end of a log, and how such forecasts fared within it.

    Attributes:
        log: The visits, and the faulty rows.
        chances: The chance of each situation coming next, highest first.
        next_start: The 10%, 50% and 90% points of when it starts, in seconds on the log's clock.
        trials: One row a scored visit: when it began (`time`), the `current` situation,
            the `actual` next one, each method's guess, and the actual and expected waits.
    """

    log: ActivityLog
    chances: pd.Series
    next_start: Floats
    trials: pd.DataFrame

    @property
    def current(self) -> str:
        """The last situation of the log."""
        return self.log.names[self.log.codes[-1]]

    def accuracy(self, method: str = "forecast") -> float:
        """The share of scored forecasts that named the next situation."""
        return float((self.trials[method] == self.trials["actual"]).mean())

    def against(self, baseline: str = "markov_2") -> dict[str, float]:
        """How often only the forecast or only the baseline was right, and a sign test's p."""
        from scipy.special import bdtr

        ours, theirs = (
            self.trials[name] == self.trials["actual"] for name in ("forecast", baseline)
        )
        wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
        p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
        return {"wins": wins, "losses": losses, "p": p}

    def timing(self) -> dict[str, float]:
        """Absolute errors of the wait, beside those of each situation's median wait so far."""
        wait = self.trials["wait_s"]
        ours, usual = ((self.trials[name] - wait).abs() for name in ("expected_s", "usual_s"))
        return {
            "mean_error_s": ours.mean(),
            "median_error_s": ours.median(),
            "baseline_mean_error_s": usual.mean(),
            "baseline_median_error_s": usual.median(),
            "within_80_interval": wait.between(self.trials["low_s"], self.trials["high_s"]).mean(),
        }

    def time_label(self, seconds: float) -> float | str:
        """A time as the log writes it."""
        scale = self.log.scale
        return scale.label(round(seconds / scale.unit_s, 3 if scale.kind == "number" else 0))

    def to_json(self) -> dict[str, Any]:
        """Every figure as plain values."""
        earliest, expected, latest = map(self.time_label, self.next_start)
        return {
            "visits": len(self.log.codes),
            "current": self.current,
            "next": [{"label": name, "chance": chance} for name, chance in self.chances.items()],
            "next_start": {"expected": expected, "earliest": earliest, "latest": latest},
            "scored": len(self.trials),
            "scored_from": self.time_label(self.trials["time"].iloc[0]),
            "accuracy": {method: self.accuracy(method) for method in METHODS},
            "against_markov_2": self.against(),
            "timing": self.timing(),
            "faulty_rows": self.log.faults.to_dict("records"),
        }


def forecast_log(log: ActivityLog, warm_up: str | float | None, seed: int) -> Forecast:
    """Replay the log: as a visit begins, forecast when the next will; as it ends, what it is."""
    first, names = _first_scored(log, warm_up), np.array(log.names)
    chances = next_chances(log, first, seed)
    waits, next_start = _replay_waits(log, first)
    trials = pd.DataFrame(
        {
            "time": log.start[first:-1],
            "current": names[log.codes[first:-1]],
            "actual": names[log.codes[first + 1 :]],
            "forecast": names[chances[:-1].argmax(axis=1)],
        }
    )
    for method, order in _MARKOV_ORDERS.items():
        trials[method] = names[markov_guesses(log.codes, order)[first:-1]]
    last = pd.Series(chances[-1], index=log.names).drop(log.names[log.codes[-1]])
    ranked = last.sort_values(ascending=False, kind="stable")
    return Forecast(log, ranked, next_start, trials.join(waits))


def _replay_waits(log: ActivityLog, first: int) -> tuple[pd.DataFrame, Floats]:
    """Each wait from `first` on beside its forecasts, and the forecast of the next start."""
    ours, usual = Waits(len(log.names), log.scale.is_datetime), Waits(len(log.names), False)
    rows, local = [], log.scale.local(log.start)
    with stage("Timing visits", len(log.codes) - 1) as advance:
        for at, wait_s in enumerate(np.diff(log.start).tolist()):
            visit = int(log.codes[at]), float(local[at])
            if at >= first:
                rows.append([wait_s, *ours.quantiles(*visit), usual.quantiles(*visit)[1]])
            ours.learn(*visit, wait_s)
            usual.learn(*visit, wait_s)
            advance()
    table = pd.DataFrame(rows, columns=["wait_s", "low_s", "expected_s", "high_s", "usual_s"])
    began = log.start[-1]
    return table, began + ours.quantiles(log.codes[-1], local[-1], log.end[-1] - began)


def _first_scored(log: ActivityLog, warm_up: str | float | None) -> int:
    """The first visit after the warm-up: by default a week, or half the visits if that is less."""
    wait_s = WARM_UP_S
    if warm_up is not None:
        wait_s = parse_duration(warm_up, "warm-up", unit_s=log.scale.unit_s) * log.scale.unit_s
    first = max(int(np.searchsorted(log.start, log.start[0] + wait_s)), 1)
    if warm_up is None:
        return min(first, len(log.start) // 2)
    if first >= len(log.start) - 1:
        raise InputError("The warm-up leaves no forecast to score. Give a shorter one.")
    return first
