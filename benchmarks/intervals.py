"""How often each 95% interval holds the truth. `python -m benchmarks.intervals` prints the table.

People differ in their error rates, in how well they are scored and in how well raters agree.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.calibration import Candidates
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.agreement import rater_agreement
from ilpmine.evidence.assessment import assess
from ilpmine.evidence.design import Design, ListedCoverage, covered_by
from ilpmine.evidence.effects import effect_size
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.intervals import Estimate, grouped_rate
from ilpmine.evidence.logistic import logistic
from ilpmine.evidence.metrics import Ranking, auc
from ilpmine.evidence.model import fit_baseline_model, fit_model
from ilpmine.evidence.null import Null
from ilpmine.evidence.performance import WIDENING_FOR_REFITTING, auc_gain, measure_performance
from ilpmine.situations.evaluation import accuracy_with_interval

SEGMENTS = 16
EVERYONE = 20_000

Rng = np.random.Generator
Trial = Iterator[tuple[str, Estimate, float]]
"""One simulated study: the name of each figure, its estimate, and the truth."""


def _people(rng: Rng, size: int, log_odds: float = -1.5) -> tuple[Ints, Bools]:
    person = np.arange(size).repeat(SEGMENTS)
    return person, rng.random(len(person)) < logistic(log_odds + rng.normal(0, 0.7, size)[person])


def _scored(rng: Rng, size: int, skill: float) -> tuple[Ints, Bools, Floats, Floats]:
    person, labels = _people(rng, size)
    shared = rng.normal(size=len(person)) + rng.normal(0, 0.3, size)[person]
    scores = shared + labels * skill * rng.lognormal(0, 0.3, size)[person]
    return person, labels, scores, 0.6 * shared + rng.normal(0, 0.8, len(person)) + 0.5 * labels


@cache
def _true_performance(skill: float) -> list[float]:
    _, labels, scores, rival = _scored(np.random.default_rng(0), EVERYONE, skill)
    ranking, flagged = Ranking(labels, scores), scores > skill / 2
    rates = flagged[labels].mean(), (~flagged[~labels]).mean(), labels.mean()
    return [ranking.auc(), ranking.average_precision(), *rates, ranking.auc() - auc(labels, rival)]


def fixed_scores(rng: Rng, size: int) -> Trial:
    """A saved model on new people, from useless to nearly perfect."""
    skill = float(rng.choice([0, 1, 2, 3]))
    person, labels, scores, rival = _scored(rng, size, skill)
    found = vars(measure_performance(labels, scores, scores > skill / 2, person))
    figures = {name: each for name, each in found.items() if isinstance(each, Estimate)}
    figures["error rate"] = grouped_rate(labels, person)
    figures["gain in AUC"] = auc_gain(labels, scores, rival, person)
    yield from zip(figures, figures.values(), _true_performance(skill), strict=True)


def _ratings(rng: Rng, size: int, slips: float) -> tuple[pd.DataFrame, Ints]:
    person, labels = _people(rng, size)
    wrong = rng.random((2, len(person))) < slips * rng.gamma(2, 0.5, size)[person]
    return pd.DataFrame((labels ^ wrong).T.astype(float)), person


@cache
def _true_kappa(slips: float) -> float:
    ratings, person = _ratings(np.random.default_rng(0), EVERYONE, slips)
    return rater_agreement(ratings, 0 * person).kappa.value


def raters(rng: Rng, size: int) -> Trial:
    """Two raters who each slip now and then."""
    slips = float(rng.choice([0.01, 0.05, 0.15]))
    yield "kappa", rater_agreement(*_ratings(rng, size, slips)).kappa, _true_kappa(slips)


def situations(rng: Rng, size: int) -> Trial:
    """People's accuracies are skewed, as on real wearable streams."""
    right, wrong = (9, 1.5) if rng.random() < 0.5 else (12, 0.6)
    found = accuracy_with_interval(rng.beta(right, wrong, size), rng.uniform(1, 2, size))
    yield "accuracy of situations", found, right / (right + wrong)


def stated_rule(rng: Rng, size: int) -> Trial:
    """A rule that session, length and subtask confound, in one session or two."""
    sessions, log_ratio = rng.integers(1, 3), rng.choice([0, 1.5, 3])
    person, visit, place = np.indices((size, sessions, SEGMENTS)).reshape(3, -1)
    session, subtask = person * sessions + visit, (place + person % 3) % SEGMENTS
    duration_s = rng.lognormal(0, 0.4, len(person))
    shared = np.log(duration_s) + rng.normal(0, 0.5, size * sessions)[session]
    shared += rng.normal(0, 0.5, SEGMENTS)[subtask]
    covered = rng.random(len(person)) < logistic(shared - 1.7)
    labels = rng.random(len(person)) < logistic(shared - 2 + log_ratio * covered)
    design = Design(person.astype(str), session.astype(str), subtask.astype(str), duration_s)
    found = effect_size(covered, Null.of(design, labels)).odds_ratio
    yield "odds ratio of a stated rule", found, np.exp(log_ratio)


@cache
def _population() -> tuple[Design, Bools, Ints]:
    """Simulated people, and a sample of their rules, from which studies are drawn."""
    everyone = Candidates.of(participants=160, seed=7, labels="none")
    space, rng = everyone.space, np.random.default_rng(0)
    common = np.diff(space.indptr) > 0.04 * space.n_examples
    rules = np.flatnonzero(common & ((space.lengths == 1) | (rng.random(len(common)) < 0.2)))
    return everyone.design, np.array([covered_by(space, r) for r in rules]), space.lengths[rules]


def _study(rng: Rng, size: int) -> tuple[Bools, Floats, Bools]:
    """Mark a study's segments; also return everyone's chances of an error, and labels."""
    design, masks, _ = _population()
    cause = masks[rng.choice(np.flatnonzero(abs(masks.mean(axis=1) - 0.15) < 0.05))]
    chance = logistic(rng.choice([0, 2, 3.5]) * (cause - 0.2) - 1.5)
    inside = np.isin(design.person, rng.choice(design.person.max() + 1, size, replace=False))
    return inside, chance, rng.random(len(chance)) < chance


def mined_rule(rng: Rng, size: int) -> Trial:
    """The best rule of a search, whose truth is what it does among everyone."""
    (design, masks, lengths), (inside, chance, labels) = _population(), _study(rng, size)
    coverage, study = ListedCoverage.from_masks(masks[:, inside]), design.take(inside)
    found = assess(coverage, labels[inside], study, lengths=lengths, permutations=239, max_rules=1)
    for finding in found.findings:
        covered, effect = masks[finding.rule], finding.effect
        risk, rest = chance[covered].mean(), chance[~covered].mean()
        yield "odds ratio of a mined rule", effect.odds_ratio, risk / (1 - risk) / rest * (1 - rest)
        yield "error rate of a mined rule", effect.risk_covered, risk


def validation(rng: Rng, size: int) -> Trial:
    """Held-out figures, whose truth is how the folds' models do on people outside the study."""
    (design, masks, lengths), (inside, _, labels) = _population(), _study(rng, size)
    rows, held_out, truths = np.flatnonzero(inside), np.zeros((2, inside.sum())), []
    for fold in grouped_folds(design.person[rows], 5):
        train = rows[fold.train]
        known = labels[train], design.take(train)
        model = fit_model(ListedCoverage.from_masks(masks[:, train]), *known, lengths=lengths)
        baseline = fit_baseline_model(*known)
        scores = np.array([model.score(design, masks[model.rules].T), baseline.score(design)])
        held_out[:, fold.test] = scores[:, rows[fold.test]]
        outside = [Ranking(labels[~inside], each[~inside]) for each in scores]
        truths.append([*(each.auc() for each in outside), outside[0].average_precision()])
    ours, theirs, precision = np.mean(truths, axis=0)
    shared = design.person[rows], 0, WIDENING_FOR_REFITTING
    found = measure_performance(labels[rows], held_out[0], held_out[0] > 0.5, *shared)
    yield "held-out AUC", found.auc, ours
    yield "held-out average precision", found.average_precision, precision
    yield "held-out gain in AUC", auc_gain(labels[rows], *held_out, *shared), ours - theirs


TRIALS = {
    each.__name__: each
    for each in (fixed_scores, raters, situations, stated_rule, mined_rule, validation)
}


def coverage(trial: Callable[[Rng, int], Trial], size: int, runs: int) -> dict[str, list[bool]]:
    """For each figure, whether each interval that was given held the truth."""
    held: dict[str, list[bool]] = {}
    for seed in range(runs):
        for name, found, truth in trial(np.random.default_rng([seed, size]), size):
            given = [found.low <= truth <= found.high] * bool(np.isfinite(found.low))
            held[name] = held.get(name, []) + given
    return held


def main() -> None:
    """Print each figure's coverage at each size, with the number of intervals given."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.intervals", description=__doc__)
    parser.add_argument("trials", nargs="*", default=list(TRIALS), metavar="TRIAL")
    parser.add_argument("--participants", type=int, nargs="+", default=[5, 8, 13, 40])
    parser.add_argument("--simulations", type=int, default=200)
    options = parser.parse_args()
    print("| Figure |", " | ".join(f"{size} people" for size in options.participants), "|")
    print("|---" * (1 + len(options.participants)) + "|")
    for trial in options.trials:
        sizes = [coverage(TRIALS[trial], n, options.simulations) for n in options.participants]
        for name in sizes[-1]:
            held = [each.get(name) for each in sizes]
            cells = [f"{np.mean(each):.1%} of {len(each)}" if each else "none" for each in held]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
