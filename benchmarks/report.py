"""The report's size, its share of the run and the time that it takes to open."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import ilpmine
from benchmarks.harness import Figure, run_command, run_ilpmine, scale_folder

SEED = 515
PEOPLE = 13
MOST_MB = 10

# A new process, so that the report's own imports and templates count against it.
_TIMED_RUN = """
import pathlib, time, ilpmine
from ilpmine.mining.storage import write_result
result = ilpmine.mine("study")
pathlib.Path("timed").mkdir()
write_result(result, pathlib.Path("timed"))
start = time.perf_counter()
pathlib.Path("timed/report.html").write_text(result.html(), encoding="utf-8")
print(time.perf_counter() - start)
"""


def _study(folder: Path, scale: int) -> None:
    if not (folder / "study").exists():
        ilpmine.simulate_study(folder / "study", participants=PEOPLE * scale, seed=SEED)


def _quick_result(folder: Path, scale: int) -> None:
    """Sessions and matches set the report's size; permutations and folds do not."""
    _study(folder, scale)
    options = ("--preset", "paper", "--permutations", "0", "--folds", "0")
    run_ilpmine(folder, "mine", "study", "--out", "result", *options)


def _opening_s(report: Path) -> float:
    """The best of three loads in a running browser, until every chart on show is drawn."""
    from playwright.sync_api import sync_playwright

    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("ILPMINE_CHROMIUM") or next(installed, None),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        for _ in range(3):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(report.resolve().as_uri())
            page.wait_for_selector("body.ready")
            times.append(time.perf_counter() - start)
            page.close()
    return min(times)


def _size(report: Path, scale: int) -> Figure:
    size_mb = report.stat().st_size / 1e6
    name = f"Size of report.html, {PEOPLE * scale:,} people"
    return Figure(name, f"{size_mb:.1f} MB", f"under {MOST_MB} MB", size_mb < MOST_MB)


def targets(work: Path) -> Iterator[Figure]:
    """Size, share of the default run and opening time, and that the size stays bounded."""
    for scale in (1, 10):
        folder, people = scale_folder(work, scale), f"{PEOPLE * scale} people"
        _study(folder, scale)
        run = run_command([sys.executable, "-c", _TIMED_RUN], folder)
        writing_s = float(run.stdout)
        share = writing_s / run.wall_s
        measured = f"{writing_s:.2f} s of {run.wall_s:.1f} s: {share:.0%}"
        yield Figure(f"Writing the report, {people}", measured, "under 25%", share < 0.25)
        yield _size(folder / "timed/report.html", scale)
        seconds = _opening_s(folder / "timed/report.html")
        yield Figure(f"Opening it in Chromium, {people}", f"{seconds:.2f} s", "1 s", seconds <= 1)
    _quick_result(scale_folder(work, 100), 100)
    yield _size(scale_folder(work, 100) / "result/report.html", 100)
