import numpy as np
import pandas as pd
import pytest

import ilpmine

MARKUP = '</script><img src=x onerror=alert(1)>[/b]$\\x$ "朝"'
EPOCH_S = 1_700_000_000
OFFSET_S = 12.5


def named(table):
    """Ids that could only have come from the study."""
    return table.assign(
        participant="Zed-" + table["participant"], session="Zed-" + table["session"]
    )


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def offset_s():
    return OFFSET_S


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A result with video offsets, two raters, a warning, and markup as a subtask's name."""
    root = tmp_path_factory.mktemp("private-folder")
    cohort = ilpmine.simulate_study(participants=8, seed=1, rate_hz=50, correction_share=0.8)
    table = named(cohort.subtasks).replace({"subtask": {"plate_toast": MARKUP}})
    table = table.rename(columns={"micro_error": "Annika"})
    table["Benedikt"] = table["Annika"].mask(table.index < 3, 1 - table["Annika"])
    table.loc[5, "start"] -= 0.3
    (root / "study/traces").mkdir(parents=True)
    table.to_csv(root / "study/subtasks.csv", index=False)
    for session, trace in cohort.traces.items():
        trace.to_csv(root / f"study/traces/Zed-{session}.csv", index=False)
    (root / "study/study.toml").write_text(
        'simulated = true\n[subtasks]\nraters = ["Annika", "Benedikt"]\n'
        f"[codings]\noffsets = {OFFSET_S}\n"
    )
    ilpmine.mine(
        root / "study", root / "result", permutations=99, folds=2, compare_smoothing=["0.5s"]
    )
    return root / "result"


@pytest.fixture(scope="session")
def mined(folder):
    return ilpmine.load_result(folder)


@pytest.fixture(scope="session")
def applied(mined):
    """Uncoded sessions whose clock counts seconds since 1970."""
    cohort = ilpmine.simulate_study(participants=3, seed=2, rate_hz=50, correction_share=0.8)
    table = cohort.subtasks.assign(
        start=cohort.subtasks["start"] + EPOCH_S,
        end=cohort.subtasks["end"] + EPOCH_S,
        micro_error=np.nan,
    ).drop(columns="error_type")
    traces = {
        name: each.assign(time=each["time"] + EPOCH_S) for name, each in cohort.traces.items()
    }
    return ilpmine.apply(mined, table, traces=traces)


@pytest.fixture(scope="session")
def bare():
    """Two hands and a sensor, with lost tracking, and neither permutations nor folds."""
    cohort = ilpmine.simulate_study(participants=3, seed=3, rate_hz=30, hands=2, dimensions=3)
    traces = {}
    for name, trace in cohort.traces.items():
        trace = trace.assign(grip=np.sin(trace["time"]) - 2)
        trace.loc[pd.RangeIndex(200, 230), ["left_x", "right_x"]] = np.nan
        traces[name] = trace
    return ilpmine.mine(
        cohort.subtasks.drop(columns="task"),
        traces=traces,
        settings={"signal": {"sensors": ["grip"]}},
        preset="paper",
        permutations=0,
        folds=0,
    )
