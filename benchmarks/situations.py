"""Situations: accuracy on public data, scoring against hmmlearn, memory, and media speed."""

import json
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import ILPMINE, Figure, best_time, path_from, run_command
from benchmarks.inputs import write_film
from ilpmine.api import situations
from ilpmine.simulate.situations import simulate_walks
from ilpmine.situations.hmm import Hmm, score_stacked

MAIN = ["walking", "walking_upstairs", "walking_downstairs", "sitting", "standing", "laying"]


def _main_accuracy(confusion: pd.DataFrame) -> float:
    seconds = confusion.loc[MAIN]
    return float(np.trace(seconds[MAIN]) / seconds.to_numpy().sum())


def targets(work: Path) -> Iterator[Figure]:
    """Every figure that the documentation gives for situations."""
    data = path_from("ILPMINE_DATA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        if data is None:
            yield Figure.skipped("HAPT and Ordonez", "ILPMINE_DATA")
        else:
            yield from _recognition(data / "hapt")
            yield from _spreading(data / "hapt")
            yield from _forecasts(data / "ordonez")
    yield from _scoring()
    yield _media_speed(work)
    yield _hundred_days(work)


def _recognition(hapt: Path) -> Iterator[Figure]:
    result = situations.evaluate(hapt, groups={})
    decoded, plain, single = (
        _main_accuracy(result.confusion(m)) for m in ("map", "smoothed", "windows")
    )
    yield Figure(
        "HAPT, time in six activities labelled correctly, participants left out (5 folds)",
        f"{decoded:.1%} ({plain:.1%} without the map, {single:.1%} on single windows)",
        "at least 95%",
        decoded >= 0.95,
    )
    auc = result.change_auc
    yield Figure(
        "HAPT, AUC of generalized change detection on clusters",
        f"{auc['generalized']:.3f} (simple difference {auc['simple']:.3f}, "
        f"difference of window means {auc['window_means']:.3f})",
        "above the simple difference",
        auc["generalized"] > auc["simple"],
    )


def _spreading(hapt: Path) -> Iterator[Figure]:
    """Participants 1 to 15 were looked at while the method was chosen; these were not."""
    labels = pd.read_csv(hapt / "labels.csv")
    people = sorted(set(labels["participant"]))[15:]
    for size, scope in ((1, "one person's recordings"), (5, "five people's recordings")):
        groups = [people[first : first + size] for first in range(0, len(people), size)]
        trials = np.array([_one_shot(hapt, labels[labels["participant"].isin(g)]) for g in groups])
        alone, spread = trials.mean(axis=0)
        yield Figure(
            f"HAPT, one labelled interval a class, spread over {scope}",
            f"{spread:.1%} against {alone:.1%} from those intervals alone; "
            f"better in {(trials[:, 1] > trials[:, 0]).sum()} of {len(trials)} trials",
            "above the intervals alone",
            bool(spread > alone),
        )


def _one_shot(hapt: Path, labels: pd.DataFrame) -> tuple[float, float]:
    files = {name: hapt / "signals" / f"{name}.csv" for name in labels["signal"]}
    few = labels.groupby("label").head(1)
    truth = labels.drop(few.index).query("label in @MAIN")
    alone = situations.label(situations.train(files, few), files)
    spread = situations.cluster(files, few).labelling
    return _agreement(alone.segments, truth), _agreement(spread.segments, truth)


def _agreement(segments: pd.DataFrame, truth: pd.DataFrame) -> float:
    pairs = truth.merge(segments, on=["signal", "label"])
    common = pairs[["end_x", "end_y"]].min(axis=1) - pairs[["start_x", "start_y"]].max(axis=1)
    return float(common.clip(lower=0).sum() / (truth["end"] - truth["start"]).sum())


def _forecasts(ordonez: Path) -> Iterator[Figure]:
    for person in "AB":
        result = situations.forecast(ordonez / f"{person}_adls.csv")
        ours, markov = result.accuracy(), result.accuracy("markov_2")
        yield Figure(
            f"Ordonez {person}, next activity ({len(result.trials)} forecasts, "
            f"{len(result.log.faults)} faulty rows reported)",
            f"{ours:.1%} against {markov:.1%} (sign test p = {result.against()['p']:.2f})",
            "above second-order Markov",
            ours > markov,
        )


def _scoring() -> Iterator[Figure]:
    """Windows that share no frame, which is our worst case, in both of hmmlearn's forms.

    hmmlearn is timed at its fastest: one call for all windows, which gives only their sum.
    """
    from hmmlearn.hmm import GaussianHMM

    rng = np.random.default_rng(7)
    windows, factors = rng.normal(size=(50_000, 10, 12)), rng.normal(size=(4, 12, 24)) / 5
    chances, means = rng.dirichlet(np.ones(4), 5), rng.normal(size=(4, 12))
    full = factors @ factors.mT
    for kind, covariances in (("full", full), ("diag", np.diagonal(full, axis1=1, axis2=2))):
        peer = GaussianHMM(4, kind)
        peer.startprob_, peer.transmat_, peer.means_ = chances[0], chances[1:], means
        peer.n_features, peer.covars_ = 12, covariances
        hmm, some = Hmm(chances[0], chances[1:], means, peer.covars_), windows[:3000]
        error = np.abs(score_stacked([hmm], some)[:, 0] / list(map(peer.score, some)) - 1).max()
        ours = len(windows) / best_time(partial(score_stacked, [hmm], windows))
        theirs = len(some) / best_time(partial(peer.score, some.reshape(-1, 12), [10] * len(some)))
        yield Figure(
            f"Window scoring against hmmlearn, {kind} covariances",
            f"{ours / theirs:.0f}x ({ours:,.0f} windows a second); relative error {error:.0e}",
            "20x, equal to rounding",
            bool(ours >= 20 * theirs and error < 1e-10),
        )


def _media_speed(work: Path) -> Figure:
    film = write_film(work / "film.mp4", 180)
    run = run_command([*ILPMINE, "situations", "features", film, "--out", work / "film.csv"])
    return Figure(
        "Features of 3 minutes of simulated H.264 video with sound, whole command",
        f"{180 / run.wall_s:.0f}x real time, {run.peak_mb:.0f} MB",
        "20x",
        run.wall_s <= 180 / 20,
    )


def _hundred_days(work: Path) -> Figure:
    walks = simulate_walks(2, 12 * 60, stay_s=300, columns=12, seed=5)
    walks.write(work / "two_days")
    situations.train(walks.signals, walks.few_labels, out=work / "days.json")
    (work / "days").mkdir()
    for day in range(100):
        (work / "days" / f"{day:03}.csv").symlink_to(
            work / f"two_days/signals/day0{day % 2 + 1}.csv"
        )
    arguments = ["label", work / "days.json", work / "days", "--jobs", "2", "--json"]
    run = run_command([*ILPMINE, "situations", *arguments])
    hours = sum(each["seconds"] for each in json.loads(run.stdout)["situations"]) / 3600
    return Figure(
        "Labelling 100 days of 12 hours at 5 Hz (two simulated 12-column files under 100 names)",
        f"{hours:,.0f} h in {run.wall_s:.0f} s with two workers; the largest of the three "
        f"processes took {run.peak_mb:.0f} MB",
        "under 2 GB in all",
        3 * run.peak_mb < 2000,
    )
