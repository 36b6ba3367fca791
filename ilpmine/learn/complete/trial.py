"""A trial search on a few examples, so that an oversized vocabulary is refused quickly.

A rule with enough support among a few examples has it among all. So the trial meets no more rules
than the whole search would, and no more work for each example.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.resources import resource_dir
from ilpmine.learn.complete.chains import Budget
from ilpmine.learn.complete.joins import Support
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Term

_FEWEST_EXAMPLES = 24
_ONE_IN = 16
_WORTH_A_TRIAL = 4 * _FEWEST_EXAMPLES
_MARGIN = 1.5  # The few examples may be longer than the rest.


@dataclass(frozen=True)
class _TrialBudget(Budget):
    scale: float

    def check(self, candidates: int = 0, bindings: int = 0, pairs: int = 0) -> None:
        super().check(candidates, int(bindings * self.scale), int(pairs * self.scale))


def trial_of(
    problem: Problem, examples: Sequence[Term], support: Support, budget: Budget
) -> tuple[Sequence[Term], Support, Budget] | None:
    """Return what a trial searches. The bundled modes alone need none, nor does a small study."""
    bundled = {path.name for path in resource_dir("background").iterdir()}
    if len(examples) < _WORTH_A_TRIAL or all(mode.file in bundled for mode in problem.modes):
        return None
    size = max(len(examples) // _ONE_IN, _FEWEST_EXAMPLES)
    rows = np.sort(np.random.default_rng(0).choice(len(examples), size, replace=False))
    scaled = _TrialBudget(budget.max_candidates, len(examples) / size / _MARGIN)
    return [examples[row] for row in rows], replace(support, groups=support.groups[rows]), scaled
