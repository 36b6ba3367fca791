"""How mined rules hold when the traces are smoothed over other windows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ilpmine.core.types import Bools, Ints
from ilpmine.evidence.design import Design
from ilpmine.evidence.effects import effect_size
from ilpmine.io.study.reading import Study
from ilpmine.logic.clauses import Clause
from ilpmine.mining.fitting import Coding, open_miner
from ilpmine.mining.preparation import prepare
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Rule, SmoothingCheck
from ilpmine.mining.vocabulary import Vocabulary


def check_smoothing(
    study: Study,
    recipe: Recipe,
    vocabulary: Vocabulary,
    rules: Sequence[Rule],
    rows: Ints,
    labels: Bools,
    windows_s: Sequence[float],
) -> Iterator[SmoothingCheck]:
    """Refit tolerance and bins under each window, and prove the same clauses again."""
    clauses = [Clause.parse(rule.clause) for rule in rules]
    design = Design.from_segments(study.segments.iloc[rows])
    for window_s in sorted(set(windows_s)):
        prepared, _ = prepare(study, replace(recipe, smoothing_s=window_s))
        with open_miner(prepared, vocabulary) as miner:
            miner.load(Coding.fit(prepared, rows, study.settings.signal.tolerance), rows)
            hits = miner.hits(clauses, rows)
        for rule, covered in zip(rules, hits.T, strict=True):
            errors, others = int(labels[covered].sum()), int((~labels[covered]).sum())
            yield SmoothingCheck(
                window_s, rule.id, errors, others, effect_size(covered, labels, design)
            )
