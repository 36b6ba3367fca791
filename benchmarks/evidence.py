"""False findings, power, held-out AUC on real studies, and the choice of smoothing window.

These are counts and areas, not timings, so a busy machine does not change them. The whole run
takes about half an hour.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import ilpmine
from benchmarks import calibration
from benchmarks.calibration import COHORTS, NULL_CAUSES, SIMULATIONS, share, simulated
from benchmarks.harness import Figure, path_from
from ilpmine.evidence.design import Design
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.metrics import auc
from ilpmine.evidence.permutation import ALPHA
from ilpmine.io.study.reading import read_study
from ilpmine.io.study.records import Study
from ilpmine.mining.preparation import prepare_with
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.validation import Validator
from ilpmine.mining.vocabulary import Vocabulary

POWER_COHORTS = 40
REAL_STUDIES = ("vertex_pursuit", "mousetrap_kh2017")
WINDOWS_S = (0.05, 0.1, 0.15, 0.25, 0.5)
WINDOWS = f"smoothing of {' / '.join(map(str, WINDOWS_S))} s"
COHORTS_PER_WINDOW = 10
SMOOTHING_COHORTS = {
    "small, quick corrections": {"correction_m": 0.05, "correction_s": 0.3},
    "slow corrections": {"correction_m": 0.12, "correction_s": 1.0},
    "5 mm of sensor noise": {"correction_m": 0.1, "sensor_noise_m": 0.005},
    "30 Hz, 3 mm of noise": {"correction_m": 0.1, "sensor_noise_m": 0.003, "rate_hz": 30},
}


def targets(work: Path) -> Iterator[Figure]:
    """Every figure of this area."""
    for participants in COHORTS:
        yield from false_findings(participants)
    yield from power()
    yield from real_studies()
    yield from power_by_window()
    yield from simulated_auc_by_window()
    yield from real_auc_by_window()


def false_findings(participants: int) -> Iterator[Figure]:
    """How often a rule is supported though movement plays no part, or one rule is the truth."""
    for cause in NULL_CAUSES:
        count = calibration.false_findings(cause, participants)
        yield Figure(
            f"False findings, {participants} simulated participants, labels from {cause}",
            share(count, SIMULATIONS),
            "at most 5%, within sampling error",
            binomtest(count, SIMULATIONS, ALPHA, alternative="greater").pvalue > 0.05,
        )


def power() -> Iterator[Figure]:
    """How often a planted correction gives a supported rule at the paper's size."""
    for name, options in calibration.power_cases():
        found = calibration.detections(range(5000, 5000 + POWER_COHORTS), **options)
        title = f"Power, 13 simulated participants, a correction in {name}"
        target = () if "quarter" in name else ("at least 95%", found >= 0.95 * POWER_COHORTS)
        yield Figure(title, share(found, POWER_COHORTS), *target)


def real_studies() -> Iterator[Figure]:
    """The default run's held-out AUC beside its rivals'."""
    for name in REAL_STUDIES:
        title = f"Held-out AUC on {name}"
        if not (data := path_from("ILPMINE_DATA")):
            yield Figure.skipped(title, "ILPMINE_DATA")
            continue
        result = ilpmine.mine(data / "studies" / name)
        found = result.validation
        ours, baseline, forest = (p.auc.value for p in (found.model, found.baseline, found.forest))
        yield Figure(
            title,
            f"{ours:.3f} with {len(result.model.rules)} rules; "
            f"baseline {baseline:.3f}, forest {forest:.3f}",
            "no more than 0.01 below the better rival",
            ours >= max(baseline, forest) - 0.01,
        )


def power_by_window() -> Iterator[Figure]:
    """Power under each smoothing window. In half of the errors, every window finds the pattern."""
    seeds = range(2000, 2000 + COHORTS_PER_WINDOW)
    for name, options in SMOOTHING_COHORTS.items():
        options = options | {"correction_share": 0.25, "errors_lengthen": False}
        found = [calibration.detections(seeds, window, **options) for window in WINDOWS_S]
        yield Figure(
            f"Simulated cohorts with a finding, a correction in 25% of errors, {WINDOWS}: {name}",
            f"{' / '.join(map(str, found))} of {len(seeds)}",
        )


def simulated_auc_by_window() -> Iterator[Figure]:
    """Held-out AUC under each smoothing window, on 40 simulated participants."""
    for name, options in SMOOTHING_COHORTS.items():
        study = simulated(participants=40, seed=2100, errors_lengthen=False, **options)
        yield Figure(f"Held-out AUC, {WINDOWS}: {name} (simulated)", _auc_by_window(study))


def real_auc_by_window() -> Iterator[Figure]:
    """Held-out AUC under each smoothing window, on the real studies."""
    for name in REAL_STUDIES:
        title = f"Held-out AUC, {WINDOWS}: {name}"
        if data := path_from("ILPMINE_DATA"):
            yield Figure(title, _auc_by_window(read_study(data / "studies" / name)))
        else:
            yield Figure.skipped(title, "ILPMINE_DATA")


def _auc_by_window(study: Study) -> str:
    """The rule model's AUC over four folds; the rivals are left out to save time."""
    design, labels = (
        Design.from_segments(study.segments),
        study.segments["micro_error"].to_numpy() == 1,
    )
    rows, areas = np.arange(len(labels)), []
    for window in WINDOWS_S:
        recipe = replace(Recipe.for_study(study, "default"), smoothing_s=window)
        prepared = prepare_with(study, recipe, Vocabulary.for_study(study, recipe))
        validator = Validator.of(prepared, rows, labels, 0)
        scores = np.empty(len(rows))
        for fold in grouped_folds(design.participant, 4):
            fit, hits = validator.fit_rules(fold, n_findings=0)
            scores[fold.test] = fit.model.score(design.take(fold.test), hits)
        areas.append(f"{auc(labels, scores):.3f}")
    return " / ".join(areas)
