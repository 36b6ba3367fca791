"""Redraw labels on fixed simulated traces, and count how often rules come out supported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

from ilpmine.api.simulation import simulate_study
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.design import Design, codes, covered_by
from ilpmine.evidence.permutation import ALPHA
from ilpmine.evidence.selection import Selection
from ilpmine.io.study.reading import Study, study_from_frames
from ilpmine.learn.complete.search import RuleSpace
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare
from ilpmine.simulate.kitchen import PAPER_ERROR_RATE


def simulated(smoothing_s: float | None = None, **options: Any) -> Study:
    """A simulated study in memory."""
    cohort = simulate_study(**options)
    settings = {} if smoothing_s is None else {"signal": {"smoothing": smoothing_s}}
    return study_from_frames(cohort.subtasks, cohort.traces, settings)


@dataclass(frozen=True)
class Candidates:
    """A study's candidate rules. They do not depend on labels, so one search serves many draws."""

    space: RuleSpace
    subtask_only: Bools
    design: Design
    coded_labels: Bools

    @classmethod
    def of(cls, study: Study) -> Self:
        """Search with the default vocabulary."""
        prepared = prepare(study)
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            space = miner.fit(np.arange(len(study.segments)), study.settings)
            subtask_only = miner.context_only(space)
        labels = study.segments["micro_error"].to_numpy() == 1
        design = Design.from_segments(study.segments)
        return cls(space, subtask_only, design, labels)

    def supported(self, labels: Bools, seed: int, most: int = 1, permutations: int = 999) -> int:
        """Count the rules that `assess` would support, up to `most`, without its other work."""
        space = self.space
        selection = Selection(
            space, labels, self.design, self.subtask_only, space.lengths, permutations, seed
        )
        for count in range(most):
            rule = selection.next_rule(selection.adjusted)
            if rule is None or selection.adjusted.p_value(rule) > ALPHA:
                return count
            selection.set_aside(rule)
        return most

    def draw_from_one_rule(self, rng: np.random.Generator) -> Bools:
        """Errors in 90% of the segments of a random movement rule, and in 10% of the others."""
        share = np.diff(self.space.indptr) / len(self.design)
        rule = rng.choice(np.flatnonzero(~self.subtask_only & (share > 0.1) & (share < 0.16)))
        return rng.random(len(self.design)) < np.where(covered_by(self.space, rule), 0.9, 0.1)


def draw_labels(log_odds: Floats, rng: np.random.Generator) -> Bools:
    """Labels from a logistic model, at the paper's error rate."""
    latent = log_odds + rng.logistic(size=len(log_odds))
    return latent > np.quantile(latent, 1 - PAPER_ERROR_RATE)


def _duration(design: Design) -> Floats:
    log_duration = np.log(design.duration_s)
    return (log_duration - log_duration.mean()) / log_duration.std()


def _step(values: Floats, rng: np.random.Generator) -> Floats:
    return 3.0 * (rankdata(values) > rng.uniform(0.5, 0.85) * len(values))


def _relative(design: Design, rng: np.random.Generator) -> Floats:
    """Longer than is usual for the subtask: smoothly in half of the draws, else as a step."""
    subtask, duration = codes(design.subtask), _duration(design)
    excess = duration - (np.bincount(subtask, duration) / np.bincount(subtask))[subtask]
    return 1.5 * excess / excess.std() if rng.random() < 0.5 else _step(excess, rng)


def _offsets(rng: np.random.Generator, spread: float, *columns: np.ndarray) -> Floats:
    group = codes(*columns)
    return rng.normal(0, spread, group.max() + 1)[group]


HABITS = "personal habits over three sessions"

# Log odds in which movement plays no part.
NULL_CAUSES: dict[str, Callable[[Design, np.random.Generator], Floats]] = {
    "nothing": lambda design, rng: np.zeros(len(design)),
    "duration, smoothly": lambda design, rng: 1.5 * _duration(design),
    "a step in duration": lambda design, rng: _step(design.duration_s, rng),
    "duration, U-shaped": lambda design, rng: 2 * np.abs(_duration(design)),
    "duration relative to the subtask": _relative,
    "subtask and participant": lambda design, rng: (
        _offsets(rng, 1.5, design.subtask) + _offsets(rng, 1.0, design.participant)
    ),
    HABITS: lambda design, rng: _offsets(rng, 2.0, design.participant, design.subtask),
}


def false_findings(candidates: Candidates, cause: str, seeds: range) -> int:
    """Count the draws of labels from `cause` in which some rule is supported."""
    found = 0
    for seed in seeds:
        rng = np.random.default_rng([seed, list(NULL_CAUSES).index(cause)])
        labels = draw_labels(NULL_CAUSES[cause](candidates.design, rng), rng)
        found += candidates.supported(labels, seed)
    return found


def supported_counts(candidates: Candidates, seeds: range) -> list[int]:
    """How many rules are supported, up to two, in each draw of labels from one rule."""
    return [
        candidates.supported(candidates.draw_from_one_rule(np.random.default_rng(seed)), seed, 2)
        for seed in seeds
    ]


def detections(seeds: range, smoothing_s: float | None = None, **options: Any) -> int:
    """Count the new cohorts of the paper's size in which the planted corrections give a finding."""
    found = 0
    for seed in seeds:
        candidates = Candidates.of(simulated(smoothing_s, seed=seed, hesitation_share=0, **options))
        found += candidates.supported(candidates.coded_labels, seed)
    return found
