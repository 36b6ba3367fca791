"""Mine a study: search, test, and validate by participant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.second_process import SecondProcess
from ilpmine.core.types import Bools
from ilpmine.evidence.answerable import between_people
from ilpmine.evidence.context import ErrorContext, error_context
from ilpmine.evidence.folds import check_folds
from ilpmine.evidence.permutation import check_permutations
from ilpmine.io.study.records import Study
from ilpmine.logic import gateway
from ilpmine.mining import prolog_files
from ilpmine.mining.examples import choose_examples
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import PreparedStudy, prepare
from ilpmine.mining.provenance import segment_table, study_overview, versions
from ilpmine.mining.result import Mined, RunSettings
from ilpmine.mining.search import SearchOutcome, search
from ilpmine.mining.smoothing_check import check_smoothing
from ilpmine.mining.units import typical_spread
from ilpmine.mining.validation import CrossValidation, Validator
from ilpmine.mining.vocabulary.own_predicates import check_own_predicates, idle_predicates

MAX_SMOOTHING_S = 10.0


@dataclass(frozen=True)
class MiningOptions:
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
        check_permutations(self.permutations)
        check_folds(self.folds)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"seed is {self.seed}. Give a whole number from 0 to {2**32 - 1}.")
        if not all(0 <= window <= MAX_SMOOTHING_S for window in self.compare_smoothing_s):
            raise InputError(f"A smoothing window must be from 0 to {MAX_SMOOTHING_S:g} s.")


def mine_study(study: Study, options: MiningOptions, second: SecondProcess) -> Mined:
    """Prepare the traces, search, test, and validate by participant."""
    gateway.start()  # It takes as long as a small study's traces, and needs no Python meanwhile.
    if why := between_people(study.segments):
        raise InputError(why)
    prepared = prepare(study, options.preset, options.trust, options.jobs, second)
    measured, vocabulary, limits = prepared.measured, prepared.vocabulary, study.settings.search
    used, left_out = choose_examples(study.segments, options.error_type)
    rows = np.flatnonzero(used)
    labels = study.segments["micro_error"].to_numpy()[rows] == 1
    folds = CrossValidation(
        Validator.of(prepared, rows, labels, options.seed), options.folds, options.jobs, second
    )
    with open_miner(measured, vocabulary) as miner:
        doubts = check_own_predicates(miner.problem, vocabulary.texts)
        found = search(miner, prepared, rows, labels, options.permutations, options.seed)
        doubts += idle_predicates(miner.problem, miner.examples(rows), len(measured.signals))
        files = prolog_files.aleph_files(miner, rows, labels, limits.min_segments)
        libraries = versions(miner.problem)

    # Whatever comes before the wait for the folds is done while the second process works on them.
    checks = check_smoothing(prepared, found.clauses, rows, labels, options.compare_smoothing_s)
    overview = study_overview(prepared, left_out, doubts, options.seed)
    recordings, context = prepared.drawn(found.bins), _context(prepared, used, found, options)
    rules, scores = found.rules, np.full(len(used), np.nan)
    reported = list(zip(found.clauses.values(), found.hits.T, strict=True))
    n_findings = max(1, sum(rule.verdict == "supported" for rule in rules))
    validation, scores[rows] = folds.run(reported, n_findings)
    if validation is not None:
        rules = [replace(r, returns=n) for r, n in zip(rules, validation.recurrence, strict=True)]
    return Mined(
        summary=found.assessment.summary(),
        study=overview,
        settings=RunSettings(
            measured.recipe,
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
        typical_spread=typical_spread(measured, rows),
        rules=rules,
        subtask_rules=found.subtask_rules,
        model_rules=found.model_rules,
        model=found.model,
        assessment=found.assessment,
        validation=validation,
        segments=segment_table(prepared, used, scores),
        matches=found.matches,
        background=vocabulary.texts,
        recordings=recordings,
        context=context,
        smoothing_checks=list(checks),
        aleph_files=files,
    )


def _context(
    prepared: PreparedStudy, used: Bools, found: SearchOutcome, options: MiningOptions
) -> ErrorContext:
    """Errors by subtask and switch, and those that no rule which passed a test covers."""
    passed = [rule.verdict != "exploratory" for rule in found.rules]
    covered = np.zeros(len(used), dtype=bool)
    covered[used] = found.hits[:, np.array(passed, dtype=bool)].any(axis=1)
    segments = prepared.study.segments
    segments = segments.assign(micro_error=segments["micro_error"].where(used))
    return error_context(segments, prepared.design, covered, options.permutations, options.seed)


def try_background(study: Study, trust: bool = False) -> list[str]:
    """Load the study's background.pl, try its predicates on the first session, return doubts."""
    first = study.segments[study.segments["session"] == study.segments["session"].iloc[0]]
    prepared = prepare(replace(study, segments=first), trust=trust)
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        doubts = check_own_predicates(miner.problem, prepared.vocabulary.texts)
        miner.context_only(miner.fit(np.arange(len(first)), study.settings))
    return doubts
