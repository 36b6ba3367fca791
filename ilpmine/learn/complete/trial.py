"""Trial searches on a few examples, so that an oversized vocabulary is refused quickly.

A rule with enough support among a few examples has it among all. So a trial meets no more rules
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

# Each trial's examples, and by how much it must be over a limit: so few may be unusually long.
_TRIALS = ((24, 1.5), (128, 1.0))
_WORTH_A_TRIAL = 4  # times its examples
# What a trial of many has let pass is not refused, after all its work, for being a little larger.
_GRACE = 1.5

Trial = tuple[Sequence[Term], Support, Budget]


@dataclass(frozen=True)
class _Scaled(Budget):
    scale: float

    def check(self, candidates: int = 0, bindings: int = 0, pairs: int = 0) -> None:
        super().check(candidates, int(bindings * self.scale), int(pairs * self.scale))


def plan_trials(
    problem: Problem, examples: Sequence[Term], support: Support, budget: Budget
) -> tuple[list[Trial], Budget]:
    """Return what each trial searches, and the whole's budget. The bundled modes need none."""
    bundled = {path.name for path in resource_dir("background").iterdir()}
    is_bundled = all(mode.file in bundled for mode in problem.modes)
    drawn, found = np.random.default_rng(0).permutation(len(examples)), list[Trial]()
    for size, margin in _TRIALS:
        if not is_bundled and len(examples) >= _WORTH_A_TRIAL * size:
            rows, scale = np.sort(drawn[:size]), len(examples) / size / margin
            few = replace(support, groups=support.groups[rows])
            found.append(([examples[k] for k in rows], few, _Scaled(budget.max_candidates, scale)))
    if len(found) == len(_TRIALS):
        budget = _Scaled(budget.max_candidates, 1 / _GRACE)
    return found, budget
