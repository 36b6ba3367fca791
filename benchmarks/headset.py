"""A second simulated cohort, made in another way than the kitchen, so that nothing is tuned to one.

A controller is pulled to random targets by a damped spring, and logged in centimetres at an uneven
10 Hz or so. The planted pattern is an aborted reach. Nobody codes errors.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

TRIALS = 24
_FINE_HZ = 60


def headset_cohort(participants: int, differences: str, seed: int, sessions: int = 1) -> tuple:
    """Return the trials, the traces and the people. `differences` are joined by +."""
    rng, planted = np.random.default_rng(seed), set(differences.split("+"))
    age = rng.uniform(55, 90, participants)
    old = np.clip((age - 68) / 10, 0, None) ** 2 / 3 * ("age" in planted)
    share = 0.25 if "spread" in planted else 0.5
    risk = 2.5 * old + rng.logistic(size=participants)
    patient = risk > np.quantile(risk, 1 - share)
    trials, traces = [], {}
    for number, ill in enumerate(patient):
        aborts = (0.4 if ill else 0.1) if "group" in planted else 0.2 + 0.3 * old[number]
        if "spread" in planted:
            aborts = 0.3 + rng.uniform(-1, 1) * (0.3 if ill else 0.03)
        other = "device" in planted and rng.random() < (0.85 if ill else 0.15)
        style = {
            "aborts": aborts,
            "lag_s": rng.gamma(60, 0.09 / 60) * (1 + 0.4 * old[number]),
            "rate_hz": 30 if other else rng.normal(10, 0.15),
            "noise_cm": rng.gamma(4, 0.03) * (3 if ill and "noise" in planted else 1),
            "loss": rng.gamma(2, 0.02 if ill else 0.004) * ("dropouts" in planted),
            "trials": 6 if ill and "segments" in planted else TRIALS,
            "wait_s": rng.gamma(30, 1 / 30) * (1.5 if ill and "length" in planted else 1),
            "far": (0.7 if ill else 0.4) if "mix" in planted else 0.5,
        }
        for visit in range(sessions):
            rows, traces[f"H{number}_{visit}"] = _session(rng, **style)
            trials += [(f"H{number}", f"H{number}_{visit}", *row) for row in rows]
    people = {
        "participant": [f"H{number}" for number in range(participants)],
        "group": np.where(patient, "patient", "control"),
        "age": age.round(),
        "moca": (29 - 5 * old - rng.gamma(2, 1.2, participants)).round(),
    }
    columns = ["participant", "session", "subtask", "start", "end"]
    return pd.DataFrame(trials, columns=columns), traces, pd.DataFrame(people)


def _session(rng, aborts, lag_s, rate_hz, noise_cm, loss, trials, wait_s, far) -> tuple:
    goals, rows = [np.zeros(3)] * _FINE_HZ, []

    def aim(goal: np.ndarray, seconds: float) -> None:
        goals.extend([goal] * round(seconds * _FINE_HZ))

    def away(distance_cm: float) -> np.ndarray:
        direction = rng.normal(size=3)
        return direction / np.linalg.norm(direction) * distance_cm * rng.uniform(0.8, 1.2)

    for _ in range(trials):
        start, kind = len(goals), "far" if rng.random() < far else "near"
        aim(np.zeros(3), rng.gamma(4, wait_s / 4))
        if rng.random() < aborts:
            aim(away(45), 0.2)
            aim(np.zeros(3), 0.6)
        aim(away(50 if kind == "far" else 25), rng.uniform(0.9, 1.4))
        aim(np.zeros(3), rng.uniform(0.9, 1.2))
        rows.append((f"{kind}_{rng.integers(4)}", start / _FINE_HZ, len(goals) / _FINE_HZ))
    aim(np.zeros(3), 1)
    path, keep = np.array(goals), np.exp(-1 / (lag_s * _FINE_HZ))
    for _ in range(3):
        path = lfilter([1 - keep], [1, -keep], path, axis=0)
    time = np.cumsum(rng.uniform(0.85, 1.15, int(len(goals) / _FINE_HZ * rate_hz)) / rate_hz)
    seen = np.column_stack([np.interp(time * _FINE_HZ, range(len(path)), x) for x in path.T])
    seen += noise_cm * rng.standard_t(6, seen.shape)
    kept = np.convolve(rng.random(len(time)) < loss, np.ones(3), "same") == 0
    return rows, pd.DataFrame(np.c_[time, seen][kept].round(3), columns=["time", "x", "y", "z"])
