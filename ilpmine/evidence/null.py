"""The null of the tests: where errors would fall if movement played no part."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.design import Design, RuleCoverage, codes
from ilpmine.evidence.logistic import GroupedFit, fit_within_groups
from ilpmine.evidence.permutation import SwapTest
from ilpmine.evidence.runs import extra_variance, lag_bias
from ilpmine.evidence.swaps import Groups, Swaps
from ilpmine.evidence.terms import CONTEXT, SESSION, WIDE_SD, Term, baseline_terms

HABITS = "personal habits"

# With this many errors, those who repeat the task can decide alone whether a rule is a habit.
ERRORS_FOR_HABITS = 50
# One trial shows its sensor's noise only roughly. What the baseline misses widens a rule's luck.
MISMEASURED_RECORDING = 1.1


@dataclass(frozen=True, eq=False)
class Null:
    """Labels that keep their totals, and otherwise fall with the odds of a fitted baseline.

    Every participant keeps their number of errors. So does every stretch of a session if
    `by_session`, and every participant's subtask among the segments `habitual`. Only the labels of
    the segments `left` move. The fit begins at `start`, the weights of a null much like this one.
    """

    design: Design
    labels: Bools
    terms: tuple[Term, ...]
    by_session: bool
    habitual: Bools
    left: Bools
    start: Floats | None = None

    @classmethod
    def of(cls, design: Design, labels: Bools) -> "Null":
        """Allow for everything that the design knows."""
        labels, everyone = np.asarray(labels, dtype=bool), np.ones(len(design), dtype=bool)
        enough = labels[design.repeating].sum() >= ERRORS_FOR_HABITS
        terms = tuple(baseline_terms(design, labels))
        return cls(design, labels, terms, True, design.repeating | enough, everyone)

    @property
    def names(self) -> list[str]:
        """What this null allows for, besides the participant."""
        design = self.design
        session = self.by_session and design.stretch.max(initial=0) > design.person.max(initial=0)
        strata = [SESSION] * bool(session) + [HABITS] * bool(self.habitual.any())
        return list(dict.fromkeys([*strata, *(term.name for term in self.terms)]))

    def only(self, *names: str) -> "Null":
        """Allow for the participant and these alone."""
        return replace(
            self,
            terms=tuple(term for term in self.terms if term.name in names),
            by_session=self.by_session and SESSION in names,
            habitual=self.habitual & (HABITS in names),
            start=None,
        )

    def without(self, *names: str) -> "Null":
        """Allow for everything but these."""
        return self.only(*(name for name in self.names if name not in names))

    def plus(self, covered: Bools) -> "Null":
        """Also allow for a rule of context."""
        term = Term.of(CONTEXT, (covered, WIDE_SD))
        start = np.append(self._fit.weights, 0 * term.prior_sd)
        return replace(self, terms=(*self.terms, term), start=start)

    def leaving(self, covered: Bools) -> "Null":
        """Keep the labels of these segments where they are."""
        return replace(self, left=self.left & ~covered, start=self._fit.weights)

    @cached_property
    def groups(self) -> Groups:
        """The segments whose labels can change places."""
        design = self.design
        stretch = design.stretch if self.by_session else design.person
        if not self.habitual.any():
            return Groups.find(stretch, self.labels, self.left)
        group = codes(design.person, np.where(self.habitual, codes(design.subtask), -1 - stretch))
        return Groups.find(group, self.labels, self.left, stretch if self.by_session else None)

    @property
    def swaps(self) -> Swaps:
        """The distribution of the labels, with the baseline fitted."""
        return self._fit.swaps

    @cached_property
    def _fit(self) -> GroupedFit:
        return fit_within_groups(*self.regression(), self.start)

    def regression(self) -> tuple[Floats, Groups, Floats, Floats]:
        """Return the baseline's columns for the groups' rows, the groups, the priors and biases."""
        rows, terms = self.groups.rows, self.terms
        biases = (
            lag_bias(self.design, self.labels, rows) if term.lagged else 0 * term.prior_sd
            for term in terms
        )
        return (
            np.hstack([np.zeros((len(rows), 0)), *(term.features.take(rows, 0) for term in terms)]),
            self.groups,
            np.concatenate([np.zeros(0), *(term.prior_sd for term in terms)]),
            np.concatenate([np.zeros(0), *biases]),
        )

    def expected(self, covered: Bools) -> float:
        """Return the number of errors that these segments hold on average."""
        chance = self.labels.astype(float)
        chance[self.groups.rows] = self.swaps.chance
        return float(chance[covered].sum())

    def test(self, coverage: RuleCoverage, permutations: int, seed: tuple[int, ...]) -> SwapTest:
        """Set up the scan of these rules.

        Comparing a subtask only with its own repeats wastes much of the evidence. So rules are
        also scored as if there were no habits, though the labels are drawn with them.
        """
        wider = self._wider.swaps if self.habitual.any() else None
        measured = any(term.name == SESSION for term in self.terms)
        dispersion = self.swaps.dispersion * (MISMEASURED_RECORDING if measured else 1)
        runs = partial(extra_variance, self.design, self.labels, dispersion, coverage)
        doubt = runs if any(term.lagged for term in self.terms) else None
        return SwapTest(coverage, self.swaps, permutations, seed, wider, doubt)

    @cached_property
    def _wider(self) -> "Null":
        return self.without(HABITS)
