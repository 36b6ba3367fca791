"""Score new sessions with a saved result's rules, bins and weights. Nothing is refitted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.performance import Performance, measure_performance
from ilpmine.io.study.records import Study
from ilpmine.mining import proving
from ilpmine.mining.consistency import stored_clause
from ilpmine.mining.examples import other_errors
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import PreparedStudy
from ilpmine.mining.provenance import segment_table, study_overview, versions
from ilpmine.mining.recognition import already_mined
from ilpmine.mining.recordings import Recording
from ilpmine.mining.result import Applied, Rule
from ilpmine.mining.rule_set import RuleSet
from ilpmine.mining.transfer import lacking_columns, prepare_for, why_not_on
from ilpmine.mining.vocabulary import Vocabulary


def apply_rules(
    saved: RuleSet, mined: Mapping[str, Recording], study: Study, jobs: int | None, trust: bool
) -> Applied:
    """Prove the saved rules on every tracked segment of `study`, coded or not."""
    vocabulary = Vocabulary.saved(saved.background, trust, study.settings.search.time_limit)
    prepared, doubts = prepare_for(saved, study, vocabulary, jobs)
    rows, recipe = np.flatnonzero(prepared.study.tracked), prepared.measured.recipe
    segments = study.segments.iloc[rows]
    others = other_errors(segments, saved.settings.error_type)
    labels, people = (
        segments["micro_error"].mask(others).to_numpy(),
        segments["participant"].to_numpy(),
    )
    clauses = {key: stored_clause(rule, recipe) for key, rule in saved.every_rule.items()}
    refused = why_not_on(study, recipe, clauses)
    if refused and len(refused) == len(clauses):
        raise InputError(*refused.values())
    with open_miner(prepared.measured, vocabulary) as miner:
        miner.load(saved.bins, rows)
        hits = pd.DataFrame(miner.hits(list(clauses.values()), rows), columns=list(clauses))
        hits[list(refused)] = False
        listed = {rule.id: clauses[rule.id] for rule in saved.rules}
        matches = proving.match_table(miner, listed, hits[list(listed)].to_numpy(bool), rows)
        libraries = versions(miner.problem)

    coded = ~np.isnan(labels)
    null = prepared.null(rows[coded], labels[coded] == 1) if len(set(labels[coded])) > 1 else None

    def recounted(rules: list[Rule]) -> list[Rule]:
        found = []
        for rule in rules:
            covered = hits[rule.id].to_numpy(bool)
            rule = replace(rule, expected=null.expected(covered[coded]) if null else None)
            found.append(replace(rule, **proving.counts(covered, labels, people)))  # type: ignore[arg-type]
        return found

    design, scores = prepared.design.take(rows), np.full(len(study.segments), np.nan)
    usual = [r.matched / saved.origin.segments * (r.id in refused) for r in saved.model_rules]
    held = hits[[rule.id for rule in saved.model_rules]].to_numpy(float) + usual
    scores[rows] = saved.model.score(design, held)
    flagged, unseen = scores >= saved.model.threshold, saved.model.unseen_subtasks(design)
    table = segment_table(prepared, prepared.study.tracked, scores)
    doubts += lacking_columns(saved, clauses.values(), study) + _seen_before(mined, prepared)
    return Applied(
        summary=_summary(saved, len(rows), int(flagged.sum())),
        study=study_overview(prepared, [], doubts + _warnings(unseen, refused), 0),
        settings=replace(saved.settings, recipe=recipe),
        versions=libraries,
        bins=saved.bins,
        typical_spread=saved.typical_spread,
        rules=recounted(saved.rules),
        subtask_rules=[replace(rule, expected=None) for rule in recounted(saved.subtask_rules)],
        model_rules=recounted(saved.model_rules),
        model=saved.model,
        assessment=saved.assessment,
        validation=saved.validation,
        segments=table.assign(flagged=flagged, unseen_subtask=table["subtask"].isin(unseen)),
        matches=matches,
        background=saved.background,
        recordings=prepared.drawn(saved.bins),
        performance=_performance(labels, scores[rows], flagged[rows], people),
    )


def _summary(saved: RuleSet, n_scored: int, n_flagged: int) -> str:
    found = f"The saved model flags {n_flagged:,} of {n_scored:,} segments to check on video"
    if any(rule.verdict == "supported" for rule in saved.rules):
        return f"{found}."
    return f"{found}, but none of its rules was supported in the study that they came from."


def _warnings(unseen: list[str], refused: dict[int, str]) -> list[str]:
    warnings = [
        f"Rule {rule_id} was not used, and counts in every score as it did on average. {why}"
        for rule_id, why in refused.items()
    ]
    if unseen:
        names = ", ".join(unseen[:10]) + " and others" * (len(unseen) > 10)
        warnings.append(f"Training never saw these subtasks, scored as an average one: {names}.")
    return warnings


def _seen_before(mined: Mapping[str, Recording], prepared: PreparedStudy) -> list[str]:
    """Warn of the very recordings that were mined. Ids alone often repeat between studies."""
    recordings = prepared.recordings
    if not (seen := already_mined(recordings, mined, prepared.measured.recipe)):
        return []
    return [
        f"The rules were mined on {len(seen)} of these {len(recordings)} sessions, so their "
        "performance here is optimistic and is no validation."
    ]


def _performance(
    labels: Floats, scores: Floats, flagged: Bools, people: np.ndarray
) -> Performance | None:
    coded = ~np.isnan(labels)
    if len(set(labels[coded])) < 2:
        return None
    return measure_performance(labels[coded], scores[coded], flagged[coded], people[coded])
