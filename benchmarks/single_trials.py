"""False findings where each trial is a session with its own sensor noise, which drives the errors.

Run `python -m benchmarks.single_trials`.
"""

import numpy as np
import pandas as pd

from benchmarks.calibration import SIMULATIONS, Candidates, share
from benchmarks.headset import headset_cohort
from ilpmine.api.simulation import simulate_study
from ilpmine.io.study.reading import study_from_frames
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare
from ilpmine.simulate.kitchen import PAPER_ERROR_RATE, choose

LOG_NOISE_SD = 0.6
# Log odds of an error for each standard deviation of the log noise.
SLOPES = (1.5, 2.5)


def false_findings(
    subtasks: pd.DataFrame, traces: dict[str, pd.DataFrame], noise: float, slope: float, draws: int
) -> int:
    """Cut a cohort into its trials, add noise of about `noise` to each, and draw labels from it."""
    rng, trials = np.random.default_rng(0), {}
    level = pd.Series(rng.normal(size=len(subtasks)), [f"T{k}" for k in range(len(subtasks))])
    for (name, own), trial in zip(level.items(), subtasks.itertuples(), strict=True):
        trace = traces[trial.session]
        rows = trace[trace["time"].between(trial.start - 0.1, trial.end + 0.1)]
        spread = noise * np.exp(LOG_NOISE_SD * own) * (rows.columns != "time")
        trials[name] = rows + rng.normal(0, spread, rows.shape)
    table = subtasks[["participant", "subtask", "start", "end"]].assign(session=level.index)
    prepared = prepare(study := study_from_frames(table, trials, require_labels=False), jobs=1)
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        space = miner.fit(np.arange(len(study.segments)), study.settings)
        cohort = Candidates(None, space, miner.context_only(space), prepared.design)
    log_odds = slope * level[study.segments["session"]].to_numpy()
    return sum(cohort.supported(choose(rng, log_odds, PAPER_ERROR_RATE), s) for s in range(draws))


def main() -> None:
    """Print a row for each kind of movement, from two cohorts."""
    for slope in SLOPES:
        kitchen = headset = 0
        for seed in (11, 12):
            made = simulate_study(None, 60, seed, labels="none", rate_hz=30, sensor_noise_m=2e-4)
            kitchen += false_findings(made.subtasks, made.traces, 0.002, slope, SIMULATIONS // 2)
            trials, traces, _ = headset_cohort(40, "none", seed)
            headset += false_findings(trials, traces, 0.4, slope, SIMULATIONS // 2)
        print(f"| {slope} | {share(kitchen, SIMULATIONS)} | {share(headset, SIMULATIONS)} |")


if __name__ == "__main__":
    main()
