"""Score new sessions with a saved result's rules, bins and weights. Nothing is refitted."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.performance import Performance, measure_performance
from ilpmine.io.study.records import Study
from ilpmine.logic.clauses import Clause
from ilpmine.mining import proving
from ilpmine.mining.consistency import stored_clause
from ilpmine.mining.examples import other_errors
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare_with
from ilpmine.mining.provenance import segment_table, study_overview, versions
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.mining.result import Applied, Result, Rule
from ilpmine.mining.units import check_scale, in_unit
from ilpmine.mining.vocabulary import USERS_FILE, Vocabulary

_RATE_RATIO_WORTH_A_WARNING = 1.3


def apply_result(saved: Result, study: Study, jobs: int | None, trust: bool) -> Applied:
    """Prove the saved rules on every tracked segment of `study`, coded or not."""
    own = Recipe.for_study(study, saved.settings.recipe.preset)
    recipe = _saved_recipe(saved.settings.recipe, own, study)
    vocabulary = Vocabulary.saved(saved.background, trust, study.settings.search.time_limit)
    prepared = prepare_with(in_unit(study, recipe.length_unit), recipe, vocabulary, jobs)
    rows = np.flatnonzero(prepared.tracked)
    if not len(rows):
        raise InputError(
            "No segment was tracked for long enough to be scored. "
            "Run `ilpmine check` to see the gaps."
        )
    doubts = check_scale(prepared.measured, prepared.tracked, saved.typical_spread)

    segments = study.segments.iloc[rows]
    others = other_errors(segments, saved.settings.error_type)
    labels, people = (
        segments["micro_error"].mask(others).to_numpy(),
        segments["participant"].to_numpy(),
    )
    clauses = {
        key: stored_clause(rule, saved.settings.recipe) for key, rule in saved.every_rule.items()
    }
    with open_miner(prepared.measured, vocabulary) as miner:
        miner.load(saved.bins, rows)
        hits = pd.DataFrame(miner.hits(list(clauses.values()), rows), columns=list(clauses))
        listed = {rule.id: clauses[rule.id] for rule in saved.rules}
        matches = proving.match_table(miner, listed, hits[list(listed)].to_numpy(bool), rows)
        libraries = versions(miner.problem)

    def counted(rules: list[Rule]) -> list[Rule]:
        tallies = (proving.counts(hits[rule.id].to_numpy(), labels, people) for rule in rules)
        return [replace(rule, **tally) for rule, tally in zip(rules, tallies, strict=True)]  # type: ignore[arg-type]

    design, scores = prepared.design.take(rows), np.full(len(study.segments), np.nan)
    scores[rows] = saved.model.score(design, hits[[r.id for r in saved.model_rules]].to_numpy(bool))
    flagged, unseen = scores >= saved.model.threshold, saved.model.unseen_subtasks(design)
    table = segment_table(prepared, prepared.tracked, scores)
    doubts += _lacking(saved, clauses.values(), study) + _seen_before(saved, prepared.recordings)
    return Applied(
        summary=_summary(saved, len(rows), int(flagged.sum())),
        study=study_overview(prepared, [], doubts + _warnings(saved, study, own, unseen), 0),
        settings=replace(saved.settings, recipe=recipe),
        versions=libraries,
        bins=saved.bins,
        typical_spread=saved.typical_spread,
        rules=counted(saved.rules),
        subtask_rules=counted(saved.subtask_rules),
        model_rules=counted(saved.model_rules),
        model=saved.model,
        assessment=saved.assessment,
        validation=saved.validation,
        segments=table.assign(flagged=flagged, unseen_subtask=table["subtask"].isin(unseen)),
        matches=matches,
        background=saved.background,
        recordings=prepared.drawn(saved.bins),
        performance=_performance(labels, scores[rows], flagged[rows], people),
    )


def _saved_recipe(saved: Recipe, own: Recipe, study: Study) -> Recipe:
    """The saved recipe, but for what the new study says about its own logger's gaps."""
    if set(saved.hands) - set(own.hands) or saved.dimensions != own.dimensions:
        raise InputError(
            f"The rules were mined on {_tracking(saved)}, but this study has {_tracking(own)}. "
            "Choose the same coordinates under [columns] in its study.toml."
        )
    if missing := [name for name in saved.sensors if name not in own.sensors]:
        raise InputError(
            f"The rules were mined with the sensor {missing[0]}, which this study does not use. "
            "Name it under [signal] sensors in its study.toml."
        )
    stated = study.settings.signal.model_fields_set
    return replace(
        saved,
        max_gap_s=own.max_gap_s if "max_gap" in stated else max(saved.max_gap_s, own.max_gap_s),
        missing_rows=own.missing_rows if "missing_rows" in stated else saved.missing_rows,
    )


def _tracking(recipe: Recipe) -> str:
    hands = "one hand" if len(recipe.hands) == 1 else "two hands"
    return f"{hands} in {recipe.dimensions} dimensions"


def _summary(saved: Result, n_scored: int, n_flagged: int) -> str:
    found = f"The saved model flags {n_flagged:,} of {n_scored:,} segments to check on video"
    if any(rule.verdict == "supported" for rule in saved.rules):
        return f"{found}."
    return f"{found}, but none of its rules was supported in the study that they came from."


def _warnings(saved: Result, study: Study, own: Recipe, unseen: list[str]) -> list[str]:
    warnings, rate = [], saved.settings.recipe.rate_hz
    if unseen:
        names = ", ".join(unseen[:10]) + " and others" * (len(unseen) > 10)
        warnings.append(f"Training never saw these subtasks, scored as an average one: {names}.")
    if max(rate / own.rate_hz, own.rate_hz / rate) > _RATE_RATIO_WORTH_A_WARNING:
        warnings.append(
            f"These sessions were recorded at {own.rate_hz:g} Hz and the training study at "
            f"{rate:g} Hz, which can shift the smoothness measures."
        )
    if study.background not in (None, saved.background.get(USERS_FILE)):
        warnings.append("This study's background.pl is not used: the rules keep their own.")
    if saved.study.simulated and not study.settings.simulated:
        warnings.append("The rules were mined on simulated data and say nothing about real people.")
    return warnings


def _lacking(saved: Result, clauses: Iterable[Clause], study: Study) -> list[str]:
    """Warn of columns that the saved rules rely on and this study does not fill."""

    def filled(column: str) -> bool:
        return column in study.segments and bool(study.segments[column].fillna("").ne("").any())

    warnings, wanted = [], saved.settings.error_type
    names = {literal.name for clause in clauses for literal in clause.body}
    if names & {"after_task_switch", "before_task_switch"} and not filled("task"):
        warnings.append("This study has no task column, so rules about task switches never fire.")
    if wanted and (study.segments["micro_error"] == 1).any() and not filled("error_type"):
        warnings.append(
            f"The rules are about errors of the type {wanted}, and this study names no types. "
            "Add an error_type column before you trust the counts of errors."
        )
    return warnings


def _seen_before(saved: Result, recordings: dict[str, Recording]) -> list[str]:
    """Warn of the very recordings that were mined. Ids alone often repeat between studies."""
    mined = saved.mined_recordings()
    n_seen = sum(each.fingerprint() in mined for each in recordings.values())
    if not n_seen:
        return []
    return [
        f"The rules were mined on {n_seen} of these {len(recordings)} sessions, so their "
        "performance here is optimistic and is no validation."
    ]


def _performance(
    labels: Floats, scores: Floats, flagged: Bools, people: np.ndarray
) -> Performance | None:
    coded = ~np.isnan(labels)
    if len(set(labels[coded])) < 2:
        return None
    return measure_performance(labels[coded], scores[coded], flagged[coded], people[coded])
