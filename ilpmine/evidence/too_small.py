"""Whether a study has too few errors for any rule to pass."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.evidence.null import HABITS, Null
from ilpmine.evidence.permutation import ALPHA, MOST_SPENT

FEWEST_ERRORS = 10


def why_too_small(null: Null, null_maxima: Floats) -> str | None:
    """Ask whether even a rule that covered half of the errors, and nothing else, would fail."""
    if why := why_too_few_permutations(len(null_maxima)):
        return why
    if (comparable := int(null.groups.totals.sum())) < FEWEST_ERRORS:
        few = f"only {comparable}" if comparable else "none"
        others = "repeats of their subtask" if null.habitual.any() else "segments of their session"
        return f"{few} of the errors can be compared with error-free {others}."
    swaps = null.without(HABITS).swaps if null.habitual.any() else null.swaps
    chance = swaps.chance[swaps.groups.labels == 1]
    ideal = (1 - chance).sum() / 2 / np.sqrt((chance @ (1 - chance) / 2 + 1) * (1 - MOST_SPENT))
    if len(null_maxima) and ideal < np.quantile(null_maxima, 1 - ALPHA):
        return "even a pattern in half of the errors and nowhere else would not have passed."
    return None


def why_too_few_permutations(count: int) -> str | None:
    """Say so if not even the best rule could pass. With none, no test was asked for."""
    if 0 < count < 1 / ALPHA - 1:
        return f"{count} permutations cannot give a p-value of {ALPHA} or less."
    return None
