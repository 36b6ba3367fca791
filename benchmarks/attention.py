"""Attention: AUC on unseen series, false sentences and the viewer's frame time."""

import os
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, path_from
from ilpmine.api import attention
from ilpmine.report.attention.marking import VIEWS
from ilpmine.simulate.attention import simulate_marks

REAL_SETS = (("tcpd", "10", 0.865), ("nab", "4h", 0.873))
RANDOM_COHORTS = 100

# The time from one frame to the next, while every frame zooms; the screen's rate is the floor.
_FRAME_TIME = """async () => {
    const times = [];
    for (let frame = 0; frame < 22; frame++) {
        document.getElementById(frame % 2 ? "zoom-out" : "zoom-in").click();
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, i) => time - times[i]).sort((a, b) => a - b)[10];
}"""


def targets(work: Path) -> Iterator[Figure]:
    """Measure every target of the attention module."""
    data = path_from("ILPMINE_DATA")
    for name, window, least in REAL_SETS:
        if data is None:
            yield Figure.skipped(f"{name}: attention AUC on unseen series", "ILPMINE_DATA")
        else:
            yield from _real_set(data / name, window, least)
    yield _false_sentences()
    yield _frame_time(work)


def _real_set(folder: Path, window: str, least: float) -> Iterator[Figure]:
    with warnings.catch_warnings(action="ignore"):
        result = attention.evaluate(folder, window)
    name = f"{folder.name}, window {window}"
    ours, paper, knn, sst = (method.unseen_series for method in result.methods)
    yield Figure(
        f"{name}: attention AUC on unseen series (the features were chosen on this set)",
        f"{result.auc:.3f} ({ours.auc.low:.2f} to {ours.auc.high:.2f})",
        f"at least {least}",
        result.auc >= least,
    )
    yield Figure(
        f"{name}: AUC of k-NN, SST and the paper's forest",
        ", ".join(f"{each.auc.value:.3f}" for each in (knn, sst, paper)),
        "k-NN and SST below ours",
        result.auc > max(knn.auc.value, sst.auc.value),
    )
    yield Figure(f"{name}: mean AUC within a series", f"{ours.within_series_auc:.3f}")
    yield Figure(
        f"{name}: average precision; accuracy",
        f"{ours.average_precision:.2f} (chance {ours.marked_share:.2f}); "
        f"{ours.accuracy:.1%} (majority class {ours.majority_accuracy:.1%})",
    )
    if len(result.viewers) > 1:
        split = [method.paper_split.auc.value for method in result.methods if method.paper_split]
        yield Figure(
            f"{name}: AUC under the paper's split, ours and the paper's forest",
            ", ".join(f"{each:.3f}" for each in split),
        )


def _false_sentences() -> Figure:
    found = 0
    for seed in range(1000, 1000 + RANDOM_COHORTS):
        rooms = simulate_marks(seed=seed, at_random=True)
        found += any(attention.explain(rooms.signals, "1h", marks=rooms.marks, seed=seed).values())
    name = "Simulated sets of random marks that get a sentence, testing at 5%"
    return Figure(name, f"{found} of {RANDOM_COHORTS}")


def _frame_time(work: Path) -> Figure:
    from playwright.sync_api import sync_playwright

    name = "Redrawing a million samples of three axes in Chromium, slowest view"
    chromium = os.environ.get("ILPMINE_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        return Figure.skipped(name, "ILPMINE_CHROMIUM")
    values = np.random.default_rng(0).normal(size=(1_000_000, 3))
    (work / "long/signals").mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(values.round(4), columns=list("xyz")).rename_axis("time")
    table.to_csv(work / "long/signals/long.csv")
    slowest_ms = 0.0
    with sync_playwright() as playwright, attention.mark(work / "long") as server:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.goto(server.url)
        for view in VIEWS:
            tab.select_option("#view", view)
            tab.wait_for_selector("#plot:not(.loading) svg")
            slowest_ms = max(slowest_ms, tab.evaluate(_FRAME_TIME))
    return Figure(name, f"{slowest_ms:.0f} ms", "30 frames a second", slowest_ms <= 1000 / 30)
