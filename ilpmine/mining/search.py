"""The search on the whole study: candidates, their tests, the model, and Prolog's proofs."""

from dataclasses import dataclass, replace

import pandas as pd

from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.assessment import Assessment, Finding, assess
from ilpmine.evidence.model import RuleModel, fit_model
from ilpmine.logic.clauses import Clause
from ilpmine.mining import proving
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.miner import Miner
from ilpmine.mining.preparation import PreparedStudy
from ilpmine.mining.result import Rule


@dataclass(frozen=True, eq=False)
class SearchOutcome:
    """The outcome of one search. `clauses` and the columns of `hits` are those of `rules`."""

    bins: FittedBins
    assessment: Assessment
    model: RuleModel
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    clauses: dict[int, Clause]
    hits: Bools
    matches: pd.DataFrame


def search(
    miner: Miner, prepared: PreparedStudy, rows: Ints, labels: Bools, permutations: int, seed: int
) -> SearchOutcome:
    """Find, test and prove the rules of the segments `rows`."""
    settings, design = prepared.study.settings, prepared.design.take(rows)
    max_rules = settings.search.max_rules
    with stage("Listing candidate rules"):
        space = miner.fit(rows, settings)
    assessment = assess(
        space,
        labels,
        design,
        subtask_only=miner.context_only(space),
        lengths=space.lengths,
        timed=miner.timed(space),
        permutations=permutations,
        seed=seed,
        max_rules=max_rules,
    )
    model = fit_model(space, labels, design, lengths=space.lengths, max_rules=max_rules)

    findings = {each.rule: each for each in assessment.findings + assessment.subtask_findings}
    proving.add_wording(miner)
    chosen = list(dict.fromkeys([*findings, *model.rules]))
    proved, rules = miner.prove(space, chosen, rows), {}
    for position, (index, covered) in enumerate(zip(chosen, proved.T, strict=True)):
        tally = proving.counts(covered, labels.astype(float), design.participant)
        rule = proving.describe(miner, position + 1, space.clause(index), tally)
        rules[index] = _with_evidence(rule, findings.get(index))
    best = [rules[each.rule] for each in assessment.findings]
    clauses = {rules[each.rule].id: space.clause(each.rule) for each in assessment.findings}
    hits = proved[:, : len(best)]
    return SearchOutcome(
        miner.loaded.bins,
        assessment,
        model,
        best,
        [rules[each.rule] for each in assessment.subtask_findings],
        [rules[index] for index in model.rules],
        clauses,
        hits,
        proving.match_table(miner, clauses, hits, rows),
    )


def _with_evidence(rule: Rule, finding: Finding | None) -> Rule:
    if finding is None:
        return rule
    names = ("verdict", "p_search", "p_adjusted", "statistic", "statistic_search", "effect")
    rule = replace(rule, expected=finding.effect.expected)
    return replace(rule, **{name: getattr(finding, name) for name in (*names, "explained_by")})
