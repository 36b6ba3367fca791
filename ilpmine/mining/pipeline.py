"""From a study to a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from ilpmine.core.errors import InputError
from ilpmine.core.parallel import Starter, second_process
from ilpmine.core.types import Bools
from ilpmine.evidence.context import ErrorContext, error_context
from ilpmine.io.study.reading import Study
from ilpmine.logic.clauses import Clause
from ilpmine.mining import prolog_files
from ilpmine.mining.examples import choose_examples
from ilpmine.mining.fitting import open_miner
from ilpmine.mining.own_predicates import check_own_predicates, idle_predicates
from ilpmine.mining.preparation import prepare
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Result, Settings
from ilpmine.mining.search import Found, search
from ilpmine.mining.smoothing_check import check_smoothing
from ilpmine.mining.study_facts import segment_table, study_facts, versions
from ilpmine.mining.units import typical_spread
from ilpmine.mining.validation import validate
from ilpmine.mining.vocabulary import Vocabulary

MAX_PERMUTATIONS = 100_000
MAX_SMOOTHING_S = 10.0


@dataclass(frozen=True)
class Options:
    """The choices of one run that study.toml does not hold. See `ilpmine.mine`."""

    preset: str = "default"
    permutations: int = 999
    folds: int | None = None
    seed: int = 0
    error_type: str | None = None
    compare_smoothing_s: Sequence[float] = ()
    jobs: int | None = None
    trust: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.permutations <= MAX_PERMUTATIONS:
            raise InputError(
                f"permutations is {self.permutations}. Give 0 to {MAX_PERMUTATIONS:,}."
            )
        if self.folds is not None and self.folds != 0 and self.folds < 2:
            raise InputError(f"folds is {self.folds}. Give 2 or more, or 0 for no validation.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}. Give a whole number from 0 to {2**32 - 1}.")
        if not all(0 <= window <= MAX_SMOOTHING_S for window in self.compare_smoothing_s):
            raise InputError(f"A smoothing window must be from 0 to {MAX_SMOOTHING_S:g} s.")


def mine_study(study: Study, options: Options) -> Result:
    """Prepare the traces, search, test, and validate by participant."""
    # Importing and growing the forests takes as long as the rest of a small study's run.
    forests = second_process(1 if options.folds == 0 else options.jobs, preload="sklearn.ensemble")
    # The matrices are small: further threads only wait for each other, and for that process.
    with forests as start, threadpool_limits(1, "blas"):
        return _mine(study, options, start)


def _mine(study: Study, options: Options, start: Starter) -> Result:
    recipe = Recipe.for_study(study, options.preset)
    vocabulary, limits = Vocabulary.for_study(study, recipe, options.trust), study.settings.search
    prepared, recordings = prepare(study, recipe, options.jobs)
    used, left_out = choose_examples(study.segments, prepared.tracked, options.error_type)
    rows = np.flatnonzero(used)
    labels = study.segments["micro_error"].to_numpy()[rows] == 1
    with open_miner(prepared, vocabulary) as miner:
        doubts = check_own_predicates(miner.problem, vocabulary.texts)
        found = search(miner, rows, labels, study.settings, options.permutations, options.seed)
        doubts += idle_predicates(miner.problem, miner.examples(rows), len(recipe.signals))
        files = prolog_files.aleph_files(miner, rows, labels, limits.min_segments)
        libraries = versions(miner.problem)

    rules, validation, scores = found.rules, None, np.full(len(used), np.nan)
    if options.folds != 0:
        reported = [
            (Clause.parse(r.clause), hit) for r, hit in zip(rules, found.hits.T, strict=True)
        ]
        validation, scores[rows] = validate(
            prepared, vocabulary, study.settings, rows, labels, reported,
            options.folds, options.seed, options.jobs, start,
        )  # fmt: skip
    if validation is not None:
        rules = [replace(r, returns=n) for r, n in zip(rules, validation.recurrence, strict=True)]

    windows_s = options.compare_smoothing_s
    study = replace(study, warnings=[*study.warnings, *doubts])
    return Result(
        command="mine",
        summary=found.assessment.summary(),
        study=study_facts(study, recipe, recordings, left_out, options.seed),
        settings=Settings(
            recipe,
            limits.min_segments,
            limits.min_participants,
            limits.max_rules,
            list(limits.without),
            options.permutations,
            validation.n_folds if validation else 0,
            options.seed,
            options.error_type,
        ),
        versions=libraries,
        bins=found.bins,
        typical_spread=typical_spread(prepared, rows),
        rules=rules,
        subtask_rules=found.subtask_rules,
        model_rules=found.model_rules,
        model=found.model,
        assessment=found.assessment,
        validation=validation,
        context=_context(study, used, found, options),
        performance=None,
        smoothing_checks=list(
            check_smoothing(study, recipe, vocabulary, rules, rows, labels, windows_s)
        ),
        segments=segment_table(study, prepared, used, scores),
        matches=found.matches,
        background=vocabulary.texts,
        aleph_files=files,
        recordings=recordings,
    )


def _context(study: Study, used: Bools, found: Found, options: Options) -> ErrorContext:
    """Errors by subtask and switch, and those that no rule which passed a test covers."""
    passed = [rule.verdict != "exploratory" for rule in found.rules]
    covered = np.zeros(len(used), dtype=bool)
    covered[used] = found.hits[:, np.array(passed, dtype=bool)].any(axis=1)
    segments = study.segments.assign(micro_error=study.segments["micro_error"].where(used))
    return error_context(segments, covered, options.permutations, options.seed)
