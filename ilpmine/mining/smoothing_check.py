"""How mined rules hold when the traces are smoothed over other windows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.effects import chosen_effect
from ilpmine.logic.clauses import Clause
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import PreparedStudy, prepare_with
from ilpmine.mining.result import SmoothingCheck


def check_smoothing(
    prepared: PreparedStudy,
    clauses: Mapping[int, Clause],
    rows: Ints,
    labels: Bools,
    windows_s: Sequence[float],
) -> Iterator[SmoothingCheck]:
    """Refit tolerance and bins under each window, and prove the same clauses again."""
    study, vocabulary = prepared.study, prepared.vocabulary
    null = prepared.null(rows, labels)
    for window_s in sorted(set(windows_s)):
        recipe = replace(prepared.measured.recipe, smoothing_s=window_s)
        with open_miner(prepare_with(study, recipe, vocabulary).measured, vocabulary) as miner:
            miner.load(miner.fit_bins(rows, study.settings.signal.tolerance), rows)
            hits = miner.hits(list(clauses.values()), rows)
        for rule_id, covered in zip(clauses, hits.T, strict=True):
            errors, others = int(labels[covered].sum()), int((~labels[covered]).sum())
            effect = chosen_effect(covered, null, supported=False)
            yield SmoothingCheck(window_s, rule_id, errors, others, effect)
