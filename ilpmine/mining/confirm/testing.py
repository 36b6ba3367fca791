"""From stated rules and a coded study to verdicts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.prose import counted, listed, quoted
from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.answerable import why_unanswerable
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA, MOST_PERMUTATIONS
from ilpmine.evidence.selection import Selection
from ilpmine.evidence.stated import StatedEvidence, assess_stated
from ilpmine.io.study.answers import without_selected
from ilpmine.io.study.records import Study
from ilpmine.mining.confirm.result import (
    Confirmation,
    ConfirmationSettings,
    ConfirmedRule,
    Replication,
)
from ilpmine.mining.examples import choose_examples
from ilpmine.mining.provenance import study_overview
from ilpmine.mining.recognition import already_mined
from ilpmine.mining.result import Rule
from ilpmine.mining.stated.hypotheses import Hypotheses
from ilpmine.mining.stated.proof import ProvedRules, prove_hypotheses

SMALLEST_EFFECT = 2.0
FEWEST_PERMUTATIONS = 99
_SAME_EXPECTED = 0.01


@dataclass(frozen=True)
class ConfirmationOptions:
    """The choices of one run. See `ilpmine.confirm`."""

    smallest_effect: float = SMALLEST_EFFECT
    subtask_names: Mapping[str, str] = field(default_factory=dict)
    error_type: str | None = None
    permutations: int = 999
    seed: int = 0
    jobs: int | None = None
    trust: bool = False

    def __post_init__(self) -> None:
        if not FEWEST_PERMUTATIONS <= self.permutations <= MOST_PERMUTATIONS:
            raise InputError(
                f"permutations is {self.permutations}. "
                f"Give {FEWEST_PERMUTATIONS} to {MOST_PERMUTATIONS:,}."
            )
        if not 1 < self.smallest_effect < np.inf:
            raise InputError(
                f"The smallest effect is {self.smallest_effect}. Give an odds ratio above 1."
            )


def confirm_rules(
    hypotheses: Hypotheses, study: Study, options: ConfirmationOptions
) -> tuple[Confirmation, pd.DataFrame]:
    """Test the rules. Also return where they match, in seconds, for the segments that were used."""
    study = _without_selected(study)
    proved = prove_hypotheses(hypotheses, study, options.subtask_names, options.trust, options.jobs)
    _refuse_what_was_mined(hypotheses, proved)
    prepared, saved = proved.prepared, hypotheses.rule_set
    error_type = options.error_type or (saved.settings.error_type if saved else None)
    used, left_out = choose_examples(study.segments, error_type)
    rows = np.flatnonzero(used)
    labels = study.segments["micro_error"].to_numpy()[rows] == 1
    null = stated_null(prepared.null(rows, labels), proved, rows)
    if reason := why_unanswerable(null.design, labels):
        raise InputError(f"These rules cannot be tested here: {reason}")
    if len(proved.untestable) == len(proved.rules):
        raise InputError(*(f"Rule {key}: {why}" for key, why in proved.untestable.items()))

    hits = {rule.id: column[rows] for rule, column in zip(proved.rules, proved.hits.T, strict=True)}
    tested = [rule_id for rule_id in hits if rule_id not in proved.untestable]
    with stage("Testing the rules"):
        covered = np.array([hits[rule_id] for rule_id in tested])
        found = assess_stated(covered, null, options.permutations, options.seed)
    evidence = dict(zip(tested, found, strict=True))
    rules = [
        _confirmed(rule, hits[rule.id], null, evidence.get(rule.id), proved, hypotheses, options)
        for rule in proved.rules
    ]
    recipe = prepared.measured.recipe
    confirmation = Confirmation(
        summary=_summary(rules, options.smallest_effect),
        source=hypotheses.name,
        segments=len(rows),
        errors=int(labels.sum()),
        participants=len(set(null.design.participant)),
        rules=rules,
        allowed_for=null.names,
        origin=saved.origin if saved else None,
        study=study_overview(prepared, left_out, proved.doubts, options.seed),
        settings=ConfirmationSettings(
            recipe, options.permutations, options.seed, error_type, options.smallest_effect
        ),
        bins=proved.bins,
        versions=proved.versions,
    )
    _refuse_the_same_counts(confirmation)
    return confirmation, proved.matches[used[proved.matches["segment"]]]


def _without_selected(study: Study) -> Study:
    """A label that was given because a rule pointed at its segment would confirm that rule."""
    fair = without_selected(study)
    lost = study.segments["micro_error"].count() - fair.segments["micro_error"].count()
    warning = f"{counted(lost, 'label')} from a review that was not blind could not be used."
    return replace(fair, warnings=[*fair.warnings, *[warning] * bool(lost)])


def stated_null(null: Null, proved: ProvedRules, rows: Ints) -> Null:
    """Allow for what the rules say of context and, as mining does, for strong context besides."""
    for covered in proved.context_hits[rows].T:
        null = null.plus(covered)
    contexts = proved.contexts[rows].T
    everything = np.ones(len(contexts), dtype=bool)
    selection = Selection(ListedCoverage.from_masks(contexts), null, everything, everything * 1)
    selection.adjusted  # noqa: B018 - setting up this test takes strong context into its null
    return selection.null


def verdict_of(evidence: StatedEvidence, smallest_effect: float) -> Replication:
    """Failing to replicate takes evidence too: an interval that lies below the smallest effect."""
    if evidence.p_adjusted is not None and evidence.p_adjusted <= ALPHA:
        return "replicated"
    return "not_replicated" if evidence.effect.odds_ratio.high < smallest_effect else "inconclusive"


def _confirmed(
    rule: Rule,
    covered: Bools,
    null: Null,
    evidence: StatedEvidence | None,
    proved: ProvedRules,
    hypotheses: Hypotheses,
    options: ConfirmationOptions,
) -> ConfirmedRule:
    return ConfirmedRule(
        id=rule.id,
        clause=rule.clause,
        sentence=rule.sentence,
        verdict=verdict_of(evidence, options.smallest_effect) if evidence else "inconclusive",
        p_adjusted=evidence.p_adjusted if evidence else None,
        effect=evidence.effect if evidence else None,
        true_positives=int((covered & null.labels).sum()),
        false_positives=int((covered & ~null.labels).sum()),
        participants=len(set(null.design.participant[covered])),
        explained_by=evidence.explained_by if evidence else [],
        untested=proved.untestable.get(rule.id),
        discovery=rule if hypotheses.written is None else None,
    )


def _refuse_what_was_mined(hypotheses: Hypotheses, proved: ProvedRules) -> None:
    prepared = proved.prepared
    if seen := already_mined(prepared.recordings, hypotheses.recordings, prepared.measured.recipe):
        new, old = next(iter(seen.items()))
        raise InputError(
            f"The rules were mined on {counted(len(seen), 'recording')} of this study: "
            f"{listed(seen)}. For one, {quoted(new)} is the mined session {quoted(old)}. Rules "
            "always hold in the data that chose them, so leave these people out."
        )


def _refuse_the_same_counts(found: Confirmation) -> None:
    """A rules.json holds no recordings, but the mined study itself shows in its counts."""
    if found.origin is None:
        return
    sizes = attrgetter("participants", "segments", "errors")
    counts = attrgetter("true_positives", "false_positives", "participants")
    if sizes(found) == sizes(found.origin) and all(
        rule.discovery and counts(rule) == counts(rule.discovery) and _alike(rule, rule.discovery)
        for rule in found.rules
    ):
        raise InputError(
            "This is the study in which the rules were mined: every count is the same. Rules "
            "always hold in the data that chose them, so give a new cohort."
        )


def _alike(rule: ConfirmedRule, mined: Rule) -> bool:
    """Two cohorts can share their counts by luck, but not the spread of them over people too."""
    if rule.effect is None or mined.effect is None:
        return False
    return abs(rule.effect.expected - mined.effect.expected) < _SAME_EXPECTED


def _summary(rules: list[ConfirmedRule], smallest_effect: float) -> str:
    tally = Counter(rule.verdict for rule in rules)
    small = f"its odds ratio is below {smallest_effect:g}"
    if len(rules) == 1:
        return {
            "replicated": "The rule replicated: it goes with errors in this cohort.",
            "not_replicated": f"The rule did not replicate: in this cohort {small}.",
            "inconclusive": "The test is inconclusive: this cohort neither confirms the rule nor "
            "rules out an effect that matters.",
        }[rules[0].verdict]
    parts = [f"{tally['replicated'] or 'none'} replicated"]
    parts += [f"{tally['not_replicated']} clearly did not"] * bool(tally["not_replicated"])
    undecided = tally["inconclusive"]
    parts += [f"{undecided} {'is' if undecided == 1 else 'are'} inconclusive"] * bool(undecided)
    return f"Of {len(rules)} stated rules, {', '.join(parts)}."
