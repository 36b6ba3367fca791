"""What comes next and when, scored forward in time against Markov baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.io.signals import time_label
from ilpmine.situations.activity_log import ActivityLog
from ilpmine.situations.predictors import DAY_S, Markov, NextSituation, Wait

METHODS = ("forecast", "markov_2", "markov_1", "most_frequent")
WARM_UP_S = 7 * DAY_S

_REMEMBERED = 3


@dataclass(frozen=True, eq=False)
class Forecast:
    """The forecast from the end of a log, and how such forecasts fared within it.

    Attributes:
        log: The visits, and the faulty rows.
        chances: The chance of each situation coming next, highest first.
        next_start: The 10%, 50% and 90% points of when it starts, in seconds on the log's clock.
        trials: One row a scored forecast: when it was made (`time`), the `current` situation,
            the `actual` next one, each method's guess, and the actual and expected waits.
    """

    log: ActivityLog
    chances: pd.Series
    next_start: tuple[float, float, float]
    trials: pd.DataFrame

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

    def time_label(self, seconds: float) -> float | str | None:
        """A time as the log writes it; None if it is unknown."""
        if np.isnan(seconds):
            return None
        time = round(seconds) if self.log.is_datetime else round(seconds / self.log.time_unit_s, 3)
        return time_label(time, self.log.is_datetime)

    def to_json(self) -> dict[str, Any]:
        """Every figure as plain values."""
        earliest, expected, latest = map(self.time_label, self.next_start)
        return {
            "visits": len(self.log.codes),
            "current": self.log.names[self.log.codes[-1]],
            "next": [{"label": name, "chance": chance} for name, chance in self.chances.items()],
            "next_start": {"expected": expected, "earliest": earliest, "latest": latest},
            "scored": len(self.trials),
            "scored_from": self.time_label(self.trials["time"].iloc[0]),
            "accuracy": {method: self.accuracy(method) for method in METHODS},
            "against_markov_2": self.against(),
            "timing": self.timing(),
            "faulty_rows": self.log.faults.to_dict("records"),
        }


def forecast_log(log: ActivityLog, warm_up_s: float | None) -> Forecast:
    """Replay the log. Each forecast is made as a visit begins, from what came before alone."""
    count, codes, start = len(log.names), log.codes.tolist(), log.start.tolist()
    first_scored = _first_scored(log, warm_up_s)
    ours, wait, usual = NextSituation(count, log.is_datetime), Wait(log.is_datetime), Wait(False)
    guessers = [ours, Markov(count, 2), Markov(count, 1), Markov(count, 0)]
    rows = []
    with stage("Replaying the log", len(codes) - 1) as advance:
        for at in range(len(codes) - 1):
            history, now = tuple(codes[max(at + 1 - _REMEMBERED, 0) : at + 1]), start[at]
            current, actual, wait_s = codes[at], codes[at + 1], start[at + 1] - now
            if at >= first_scored:
                guesses = [each.chances(history, now).argmax() for each in guessers]
                names = [log.names[code] for code in (current, actual, *guesses)]
                waits = [*wait.quantiles(current, now), usual.quantiles(current, now)[1]]
                rows.append([now, *names, wait_s, *waits])
            for guesser in guessers:
                guesser.learn(history, now, actual)
            for timer in (wait, usual):
                timer.learn(current, now, wait_s)
            advance()
    waits = ["wait_s", "low_s", "expected_s", "high_s", "usual_s"]
    trials = pd.DataFrame(rows, columns=["time", "current", "actual", *METHODS, *waits])
    chances = pd.Series(ours.chances(tuple(codes[-_REMEMBERED:]), start[-1]), index=log.names)
    ranked = chances.drop(log.names[codes[-1]]).sort_values(ascending=False, kind="stable")
    early, expected, late = start[-1] + wait.quantiles(
        codes[-1], start[-1], log.end[-1] - start[-1]
    )
    return Forecast(log, ranked, (early, expected, late), trials)


def _first_scored(log: ActivityLog, warm_up_s: float | None) -> int:
    """The first visit after the warm-up: by default a week, or half the visits if that is less."""
    wait_s = WARM_UP_S if warm_up_s is None else warm_up_s
    first = max(int(np.searchsorted(log.start, log.start[0] + wait_s)), 1)
    if warm_up_s is None:
        return min(first, len(log.start) // 2)
    if first >= len(log.start) - 1:
        raise InputError("The warm-up leaves no forecast to score. Give a shorter one.")
    return first
