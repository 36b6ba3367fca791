"""Each person's and each session's rates and scores, with their effects and reliability."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.evidence.people.differences import differences
from ilpmine.evidence.people.variables import Covariate
from ilpmine.mining.compare.cohort import ComparedCohort
from ilpmine.mining.compare.recording_terms import LENGTH, MIX
from ilpmine.mining.compare.result import ComparedRule, ComparedScore
from ilpmine.mining.compare.rule_search import TestedRules


def compared_rules(
    cohort: ComparedCohort, tested: TestedRules, searched: bool
) -> list[ComparedRule]:
    """Join each rule's proof, tests, effects and reliability."""
    rules = []
    for rule, finding, hits in zip(tested.rules, tested.findings, tested.hits.T, strict=True):
        evidence = {name: value for name, value in asdict(finding).items() if name != "position"}
        values = _on_all_segments(cohort, hits)
        compared = _compared(cohort, rate_column(rule.id), values, False, tested.search.covariates)
        for name in ("effects", "plain_effects") if searched else ():
            compared[name] = [e.chosen(finding.verdict == "supported") for e in compared[name]]
        rules.append(
            ComparedRule(
                **compared,
                **{name: getattr(rule, name) for name in ("id", "clause", "sentence", "pattern")},
                **evidence,
                signal=rule.signal,
                matched=int(hits.sum()),
                participants=len(set(cohort.person[hits])),
                note=tested.untestable.get(rule.id),
            )
        )
    return rules


def compared_scores(cohort: ComparedCohort, covariates: Sequence[Covariate]) -> list[ComparedScore]:
    """The length and mix of segments are what these scores measure, so they are not allowed for."""
    others = [each for each in covariates if each.name not in (LENGTH, MIX)]
    return [
        ComparedScore(
            **_compared(cohort, score.column, score.values, score.is_total, others),
            words=score.words,
            unit=score.unit,
        )
        for score in cohort.scores
    ]


def rate_column(rule_id: int) -> str:
    """The column that holds the share of segments which a rule covers."""
    return f"rule_{rule_id}_rate"


def _compared(
    cohort: ComparedCohort,
    column: str,
    values: Floats,
    is_total: bool,
    covariates: Sequence[Covariate],
) -> dict[str, Any]:
    outcome, by_person = cohort.question.outcome, cohort.visits.by_person(values, is_total)
    group = outcome.values if outcome.groups else np.zeros(len(outcome))
    return {
        "column": column,
        "means": pd.Series(by_person).groupby(group).mean().tolist(),
        "effects": differences(by_person, outcome, covariates),
        "plain_effects": differences(by_person, outcome),
        "reliability": cohort.visits.reliability(values, is_total),
    }


def _on_all_segments(cohort: ComparedCohort, values: np.ndarray) -> Floats:
    whole = np.full(len(cohort.visits.segments), np.nan)
    whole[cohort.rows] = values
    return whole


def person_and_session_tables(
    cohort: ComparedCohort, tested: TestedRules
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both hold the rates, scores and recordings; the first also the covariates as they entered."""
    visits, ids = cohort.visits, cohort.question.people.index
    recorded = cohort.recordings.loc[visits.segments["session"].to_numpy()[cohort.rows]]
    of_rows = {rate_column(r.id): hits for r, hits in zip(tested.rules, tested.hits.T, strict=True)}
    described = {"segment_s": cohort.prepared.design.duration_s[cohort.rows], **recorded}
    values = {name: (_on_all_segments(cohort, each), False) for name, each in of_rows.items()}
    values |= {score.column: (score.values, score.is_total) for score in cohort.scores}
    values |= {name: (_on_all_segments(cohort, each), False) for name, each in described.items()}
    counted = _on_all_segments(cohort, np.ones(len(cohort.rows)))
    people = {
        "participant": ids,
        "sessions": np.bincount(visits.sessions["person"]),
        "segments": np.bincount(cohort.person),
        **{name: visits.by_person(*each) for name, each in values.items()},
    }
    for covariate in tested.search.covariates[len(cohort.question.covariates) :]:
        people |= covariate.columns
    sessions = {
        "participant": ids[visits.sessions["person"]],
        "session": visits.sessions.index,
        "visit": visits.sessions["visit"].to_numpy() + 1,
        "segments": visits.by_session(counted, True).astype(int),
        **{name: visits.by_session(*each) for name, each in values.items()},
    }
    return pd.DataFrame(people), pd.DataFrame(sessions)
