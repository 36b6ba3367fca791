"""Review: how often its intervals cover simulated truth, and seeking in an hour of video."""

import os
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import ilpmine
from benchmarks.harness import Figure
from ilpmine.api.result import ShownResult
from ilpmine.api.review import review
from ilpmine.review.answer_file import new_rows
from ilpmine.review.estimates import estimate_review
from ilpmine.review.sample import draw_sample, kinds_of

COHORTS, REVIEWS = 5, 80
BIASED_REVIEWS = 30
VIDEO_FPS = 10

_SEEK_TIMES = """async () => {
    const video = document.querySelector("video"), times = [];
    for (let jump = 1; jump <= 21; jump++) {
        const start = performance.now();
        video.currentTime = (jump * 0.618 % 1) * video.duration;
        await new Promise((done) => video.addEventListener("seeked", done, { once: true }));
        times.push(performance.now() - start);
    }
    return times.sort((a, b) => a - b);
}"""


def targets(work: Path) -> Iterator[Figure]:
    """Measure every target of `ilpmine review`."""
    training = ilpmine.simulate_study(seed=700)
    rules = ilpmine.mine(training.subtasks, traces=training.traces, permutations=99, folds=0)
    cohorts = [ilpmine.simulate_study(seed=701 + number) for number in range(COHORTS)]
    results = [ilpmine.apply(rules, each.subtasks, traces=each.traces) for each in cohorts]
    for done in (1, 0.5):
        trials = np.array([_trial(r, done, seed) for r in results for seed in range(REVIEWS)])
        covered, (value, truth, width) = trials[:, :3].mean(axis=0), np.nanmean(trials[:, 3:], 0)
        name = f"{len(trials)} simulated reviews, {done:.0%} finished"
        shares = ", ".join(f"{share:.1%}" for share in covered)
        title = f"{name}: coverage of precision, missed errors and sensitivity"
        yield Figure(title, shares, "95%", covered.min() >= 0.95)
        title = f"{name}: missed errors estimated, true, and the interval's width"
        yield Figure(title, f"{value:.1f}, {truth:.1f}, {width:.0f}")
    yield from _selection_alone(rules, work)
    yield _seeking(results[0], work)


def _trial(result: ShownResult, done: float, seed: int) -> list[float]:
    """A rater who is always right answers the first part of a review."""
    kinds, is_error = kinds_of(result), result.used["micro_error"] == 1
    rows, is_flagged = draw_sample(kinds, seed=seed), kinds == "flagged"
    said = pd.Series(np.where(is_error[rows.index], "error", "no error"), rows.index)
    rows = rows.assign(answer=said.where(rows["moment"] <= done * len(rows), ""), blind="yes")
    found = estimate_review(rows, kinds.value_counts().to_dict())
    truths = is_error[is_flagged].mean(), is_error[~is_flagged].sum(), is_flagged[is_error].mean()
    pairs = zip((found.precision, found.missed, found.sensitivity), truths, strict=True)
    covered = [each.low - 1e-9 <= truth <= each.high + 1e-9 for each, truth in pairs]
    return [*covered, found.missed.value, truths[1], found.missed.high - found.missed.low]


def _selection_alone(rules: ShownResult, work: Path) -> Iterator[Figure]:
    """Answers at random to half a review; then an error added to every flagged segment left."""
    study, found = work / "study", []
    ilpmine.simulate_study(study, seed=720, rate_hz=30)
    result = ilpmine.apply(rules, study)
    (study / "study.toml").write_text('length_unit = "m"\n[codings]\nfiles = "answers.csv"\n')
    for seed in range(BIASED_REVIEWS):
        rows = new_rows(result, "ann", 0.5, seed)
        is_done = rows["moment"] <= len(rows) / 2
        said = np.random.default_rng(seed).choice(["error", "no error"], len(rows), p=[0.25, 0.75])
        rows = rows.assign(answer=np.where(is_done, said, ""), blind="yes")
        added = rows[~is_done & (rows["drawn_as"] == "flagged")].assign(drawn_as="added")
        added = added.assign(start=added["start"] + 0.1, end=added["start"] + 0.1, answer="error")
        pd.concat([rows, added]).to_csv(study / "answers.csv", index=False)
        with warnings.catch_warnings(action="ignore"):
            confirmed = ilpmine.confirm(rules, study, permutations=99, jobs=1)
            mined = ilpmine.mine(study, permutations=99, folds=0, jobs=1)
        verdicts = [
            each["verdict"] for run in (confirmed, mined) for each in run.to_json()["rules"]
        ]
        found.append(["replicated" in verdicts, "supported" in verdicts])
    for verdict, count in zip(("replicated", "supported"), np.sum(found, axis=0), strict=True):
        name = f"Random answers, and errors added only where flagged: a rule is {verdict}"
        yield Figure(name, f"{count} of {BIASED_REVIEWS}", "about 5% at most")


def _write_hour(path: Path) -> None:
    """Drifting noise, with a key frame every 10 s as screen recorders leave them."""
    import av

    noise = np.random.default_rng(0).integers(0, 255, (180, 640), dtype=np.uint8)
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "g": str(10 * VIDEO_FPS)}
        stream = container.add_stream("libx264", VIDEO_FPS, options, width=320, height=180)
        for number in range(3600 * VIDEO_FPS):
            picture = np.ascontiguousarray(noise[:, number % 320 :][:, :320])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())


def _seeking(result: ShownResult, work: Path) -> Figure:
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("ILPMINE_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        return Figure.skipped("Seeking in an hour of video", "ILPMINE_CHROMIUM")
    (work / "videos").mkdir()
    _write_hour(work / "hour.mp4")
    for session in result.recordings:
        (work / f"videos/{session}.mp4").hardlink_to(work / "hour.mp4")
    server = review(result, work / "answers.csv", rater="ann", video=work / "videos")
    with server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(server.url)
        page.wait_for_selector("body.ready")
        page.wait_for_function("() => document.querySelector('video').readyState >= 2")
        page.click("#play")
        times_ms = page.evaluate(_SEEK_TIMES)
    name = f"Seeking in an hour of video ({(work / 'hour.mp4').stat().st_size / 1e6:.0f} MB)"
    measured = f"median {times_ms[10]:.0f} ms, slowest of 21 {times_ms[-1]:.0f} ms"
    return Figure(name, measured, "under 200 ms", times_ms[10] < 200)
