"""What else differs with the outcome: people's other columns, their recordings, and batches."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ilpmine.evidence.people.adjustment import Adjustment, association_p
from ilpmine.evidence.people.variables import Covariate, PersonOutcome
from ilpmine.mining.compare.cohort import ComparedCohort
from ilpmine.mining.compare.question import as_covariate, is_descriptive
from ilpmine.mining.compare.recording_terms import batches
from ilpmine.mining.compare.result import Balance, Batch


def balances(cohort: ComparedCohort, allowed_for: Sequence[Covariate]) -> list[Balance]:
    """Every possible explanation, whether or not the tests allow for it."""
    question, used, found = cohort.question, {each.name: each for each in allowed_for}, []
    for name, column in question.people.drop(columns=question.outcome_name).items():
        if name in used or is_descriptive(column):
            known = np.flatnonzero(column.notna())
            covariate, outcome = as_covariate(column.iloc[known]), question.outcome.take(known)
            is_named = any(each.name == name for each in question.covariates)
            columns = [*covariate.columns] if is_named else []
            found.append(Balance(str(name), "column", columns, *_link(outcome, covariate)))
    recorded = {each.name: each for each in cohort.recording_covariates()}
    recorded |= {each.name: each for each in allowed_for[len(question.covariates) :]}
    for name, covariate in recorded.items():
        columns = [] if name in cohort.ignored else [*covariate.columns]
        found.append(Balance(name, "recording", columns, *_link(question.outcome, covariate)))
    return found


def _link(outcome: PersonOutcome, covariate: Covariate) -> tuple[float, bool]:
    if len(np.unique(outcome.values)) < 2:
        return np.nan, False
    return association_p(outcome, covariate), Adjustment.of(outcome, [covariate]).coincides


def coinciding(outcome: PersonOutcome, covariates: Sequence[Covariate]) -> list[str]:
    """The covariates that each leave nothing of the outcome, or else a few that do together."""
    if not Adjustment.of(outcome, covariates).coincides:
        return []
    if alone := [each.name for each in covariates if Adjustment.of(outcome, [each]).coincides]:
        return alone
    needed = sorted(covariates, key=lambda each: -association_p(outcome, each))
    for covariate in list(needed):
        if Adjustment.of(outcome, rest := [c for c in needed if c is not covariate]).coincides:
            needed = rest
    return [each.name for each in reversed(needed)]


def rate_batches(cohort: ComparedCohort) -> list[Batch]:
    """The clusters of sample rates, if there are several."""
    sessions, outcome = cohort.visits.sessions, cohort.question.outcome
    rates_hz = cohort.recordings["rate_hz"][sessions.index]
    members = outcome.columns if outcome.groups else np.ones((len(outcome), 1))
    table = pd.DataFrame({"rate_hz": rates_hz, "person": sessions["person"]})
    found = [
        Batch(
            own["rate_hz"].median(),
            members[own["person"].unique()].sum(axis=0).astype(int).tolist(),
        )
        for _, own in table.groupby(batches(rates_hz, rates_hz))
    ]
    return found if len(found) > 1 else []
