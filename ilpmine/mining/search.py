"""The search on the whole study: candidates, their tests, the model, and Prolog's proofs."""

from dataclasses import dataclass, replace

import pandas as pd

from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.assessment import Assessment, Finding, assess
from ilpmine.evidence.design import Design
from ilpmine.evidence.model import RuleModel, fit_model
from ilpmine.io.study.settings import StudySettings
from ilpmine.mining import proving
from ilpmine.mining.fitting import Coding, Miner
from ilpmine.mining.result import Rule
from ilpmine.mining.vocabulary import SUBTASK_PREDICATES


@dataclass(frozen=True, eq=False)
class Found:
    """The outcome of one search. `hits` is (examples, rules)."""

    bins: Coding
    assessment: Assessment
    model: RuleModel
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    hits: Bools
    matches: pd.DataFrame


def search(
    miner: Miner, rows: Ints, labels: Bools, settings: StudySettings, permutations: int, seed: int
) -> Found:
    """Find, test and prove the rules of the segments `rows`."""
    segments, max_rules = miner.prepared.segments.iloc[rows], settings.search.max_rules
    design = Design.from_segments(segments)
    with stage("Listing candidate rules"):
        bins, space = miner.fit(rows, settings)
    assessment = assess(
        space,
        labels,
        design,
        subtask_only=space.uses_only(SUBTASK_PREDICATES),
        lengths=space.lengths,
        permutations=permutations,
        seed=seed,
        max_rules=max_rules,
    )
    model = fit_model(space, labels, design, lengths=space.lengths, max_rules=max_rules)

    findings = {each.rule: each for each in assessment.findings + assessment.subtask_findings}
    proving.add_wording(miner, bins)
    chosen = list(dict.fromkeys([*findings, *model.rules]))
    proved, rules = miner.prove(space, chosen, rows), {}
    for position, (index, covered) in enumerate(zip(chosen, proved.T, strict=True)):
        tally = proving.counts(covered, labels.astype(float), design.participant)
        rule = proving.describe(miner, bins, position + 1, space.clause(index), tally)
        rules[index] = _with_evidence(rule, findings.get(index))
    best = [rules[each.rule] for each in assessment.findings]
    hits = proved[:, : len(best)]
    return Found(
        bins,
        assessment,
        model,
        best,
        [rules[each.rule] for each in assessment.subtask_findings],
        [rules[index] for index in model.rules],
        hits,
        proving.match_table(miner, best, hits, rows),
    )


def _with_evidence(rule: Rule, finding: Finding | None) -> Rule:
    if finding is None:
        return rule
    names = ("verdict", "p_search", "p_adjusted", "statistic", "statistic_search", "effect")
    return replace(rule, **{name: getattr(finding, name) for name in names})
