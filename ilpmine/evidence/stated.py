"""Test a few rules that were stated before the labels were seen."""

from dataclasses import dataclass

from ilpmine.core.types import Bools
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.effects import Effect, effect_size
from ilpmine.evidence.explanation import Explainer
from ilpmine.evidence.null import Null
from ilpmine.evidence.permutation import ALPHA, SwapTest, check_permutations

# About what one of a few stated rules must score.
PASSING_STATISTIC = 2.0


@dataclass(frozen=True)
class StatedEvidence:
    """One stated rule's evidence. The p-values are one-sided, and allow for all the rules stated.

    `p_adjusted` is under the null, and `p_plain` under shuffling within participants. If only the
    second passes, `explained_by` says why.
    """

    p_adjusted: float | None
    p_plain: float | None
    explained_by: list[str]
    effect: Effect


def assess_stated(
    covered: Bools, null: Null, permutations: int = 999, seed: int = 0
) -> list[StatedEvidence]:
    """Test each row of `covered`, which is (rules, segments), and measure its effect."""
    explainer, found = Explainer(null), []
    adjusted = stated_p_values(covered, null, permutations, seed)
    plain = stated_p_values(covered, null.only(), permutations, seed)
    for hits, p_adjusted, p_plain in zip(covered, adjusted, plain, strict=True):
        lost = p_plain is not None and p_adjusted is not None and p_plain <= ALPHA < p_adjusted
        explained_by = explainer.explain(hits, PASSING_STATISTIC) if lost else []
        found.append(StatedEvidence(p_adjusted, p_plain, explained_by, effect_size(hits, null)))
    return found


def stated_p_values(
    covered: Bools, null: Null, permutations: int = 999, seed: int = 0
) -> list[float | None]:
    """Return family-wise p-values alone, by Westfall and Young's step-down.

    Each rule is tested against the best of itself and the weaker rules.
    """
    check_permutations(permutations)
    p_values: list[float | None] = [None] * len(covered)
    if permutations:
        scores = _test(covered, null, 0, seed)
        order, floor = sorted(range(len(covered)), key=lambda rule: -scores.statistic(rule)), 0.0
        for rank, rule in enumerate(order):
            test = _test(covered[order[rank:]], null, permutations, seed)
            test.null_maxima()
            p_values[rule] = floor = max(floor, test.p_value(0))
    return p_values


def _test(covered: Bools, null: Null, permutations: int, seed: int) -> SwapTest:
    return null.test(ListedCoverage.from_masks(covered), permutations, (seed,))
