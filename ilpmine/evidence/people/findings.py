"""Pick the rules that set people apart, test each against the whole search, and give verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ilpmine.core.progress import stage
from ilpmine.evidence.people.adjustment import Adjustment, strength
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.scan import PeopleTest, cautious_strengths
from ilpmine.evidence.people.variables import Covariate, PersonOutcome, standardised
from ilpmine.evidence.permutation import ALPHA
from ilpmine.evidence.too_small import why_too_few_permutations

MOST_UNSUPPORTED = 3
# No real rate explains more of an outcome's variance than this.
IDEAL_SHARE = 0.65


@dataclass(frozen=True)
class PeopleFinding:
    """A rule, by its position among the rates, with its evidence.

    `statistic` and `p_adjusted` allow for the covariates; `statistic_search` and `p_search` do not.
    `p_beyond_scores` also allows for the usual scores, and is given for supported rules.
    """

    position: int
    verdict: str
    statistic: float
    statistic_search: float
    p_search: float | None
    p_adjusted: float | None
    explained_by: list[str]
    p_beyond_scores: float | None


@dataclass(frozen=True, eq=False)
class PeopleSearch:
    """One question about one cohort. The rates' rules were listed without seeing the outcome."""

    rates: PersonRates
    outcome: PersonOutcome
    covariates: Sequence[Covariate]
    scores: Sequence[Covariate] = ()
    permutations: int = 999
    seed: int = 0
    _tests: dict[tuple[bool, tuple[int, ...]], PeopleTest] = field(default_factory=dict)

    def test(self, adjusted: bool, earlier: tuple[int, ...] = ()) -> PeopleTest:
        """The test with or without the covariates, allowing for the rates of `earlier` rules."""
        adjusted = adjusted or not self.covariates
        if (adjusted, earlier) not in self._tests:
            adjustment = self._adjustment(self.covariates if adjusted else [], earlier)
            seed = self.seed, adjusted, len(earlier)
            self._tests[adjusted, earlier] = PeopleTest(
                self.rates, adjustment, self.permutations, seed
            )
        return self._tests[adjusted, earlier]

    def select(self, max_rules: int) -> list[PeopleFinding]:
        """Take rules one by one, each for what it adds to the earlier ones."""
        found: list[PeopleFinding] = []
        with stage("Testing rules against the whole search", max_rules) as advance:
            while len(found) < max_rules and (finding := self._next(found)):
                found.append(finding)
                advance()
        return found

    def stated(self) -> list[PeopleFinding]:
        """Test each rule as it stands, corrected for the number of rules."""
        return [self._finding(position, ()) for position in range(len(self.rates))]

    def why_too_small(self) -> str | None:
        """Ask whether even a rate that put everyone in the order of their outcome would fail."""
        test = self.test(adjusted=True)
        if not len(self.rates):
            return "no rule covers enough segments and participants to be tried."
        if why := why_too_few_permutations(self.permutations):
            return why
        if not self.permutations or test.adjustment.coincides:
            return None
        if not test.adjustment.remainder.size:
            return "there are hardly more people than things to allow for."
        places = np.argsort(np.argsort(self.outcome.values, kind="stable")).astype(float)
        order = standardised(places[:, None])
        shared = order.T @ Adjustment.of(self.outcome, []).remainder
        ideal = strength(
            np.minimum((shared**2).sum() / len(order), IDEAL_SHARE), test.adjustment.free
        )
        if ideal < np.quantile(test.null_maxima(), 1 - ALPHA):
            return "even a pattern that sorted these people almost perfectly would not have passed."
        return None

    def _next(self, found: list[PeopleFinding]) -> PeopleFinding | None:
        """The adjusted test's best or, if that fails, what a careless analysis would report."""
        verdicts = [each.verdict for each in found]
        if len(found) - verdicts.count("supported") == MOST_UNSUPPORTED:
            return None
        earlier, choices = tuple(each.position for each in found), []
        for adjusted in (True, False):
            if (position := self.test(adjusted, earlier).strongest()) is not None:
                choices.append(self._finding(position, earlier, *found[-1:]))
                if choices[-1].verdict != "exploratory":
                    return choices[-1]
                if "exploratory" in verdicts:
                    break
        # Once something has been found, rules that are no finding would only distract.
        return choices[0] if choices and {*verdicts} <= {"exploratory"} else None

    def _finding(
        self, position: int, earlier: tuple[int, ...], last: PeopleFinding | None = None
    ) -> PeopleFinding:
        """P-values never fall below the last rule's, so nothing passes after a failure."""
        plain, adjusted = self.test(False, earlier), self.test(True, earlier)
        for test in (plain, adjusted):
            test.settle(np.array([position]))
            if not earlier:
                test.null_maxima()  # They are reported, so the p-value may as well use them all.
        strengths = float(adjusted.statistics[position]), float(plain.statistics[position])
        if not self.permutations:
            return PeopleFinding(position, "untested", *strengths, None, None, [], None)
        floors = (last.p_search or 0.0, last.p_adjusted or 0.0) if last else (0.0, 0.0)
        p_search = max(floors[0], plain.p_value(position))
        p_adjusted = max(floors[1], adjusted.p_value(position))
        passes = "supported" if p_adjusted <= ALPHA else "associated"
        verdict = passes if min(p_search, p_adjusted) <= ALPHA else "exploratory"
        causes = self._explanation(position, earlier) if verdict == "associated" else []
        beyond = None
        if verdict == "supported" and self.scores:
            beyond = max(p_adjusted, self._p_with(position, [*self.covariates, *self.scores], ()))
        return PeopleFinding(position, verdict, *strengths, p_search, p_adjusted, causes, beyond)

    def _explanation(self, position: int, earlier: tuple[int, ...]) -> list[str]:
        """The covariates that each cost a rule its verdict, or else the fewest that do together."""

        def strength_with(covariates: list[Covariate]) -> float:
            return self._strength(position, covariates, earlier)

        bar = np.quantile(self.test(True).null_maxima(), 1 - ALPHA)
        if not bar:
            bar = np.quantile(self.test(False).null_maxima(), 1 - ALPHA)
        alone = {each: strength_with([each]) for each in self.covariates}
        left = sorted(alone, key=alone.__getitem__)
        # Any covariate can tip a rule that barely passed, so name only those that matter most.
        halfway = (strength_with([]) + alone[left[0]]) / 2 if left else 0
        chosen = [each for each in left if alone[each] < min(bar, halfway)]
        while left and not (chosen and strength_with(chosen) < bar):
            best = min(left, key=lambda each: strength_with([*chosen, each]))
            left.remove(best)
            chosen += [best] * (best not in chosen)
        return [each.name for each in chosen]

    def _p_with(
        self, position: int, covariates: list[Covariate], earlier: tuple[int, ...]
    ) -> float:
        """Strengths have nearly the same null whatever is allowed for, so its draws serve again."""
        maxima = self.test(True).null_maxima()
        matched = (maxima >= self._strength(position, covariates, earlier) - 1e-4).sum()
        return float((1 + matched) / (1 + len(maxima)))

    def _strength(
        self, position: int, covariates: Sequence[Covariate], earlier: tuple[int, ...]
    ) -> float:
        adjustment = self._adjustment(covariates, earlier)
        cautious = cautious_strengths(self.rates, np.array([position]), adjustment)[0]
        return float(cautious - self.rates.prices[position])

    def _adjustment(self, covariates: Sequence[Covariate], earlier: tuple[int, ...]) -> Adjustment:
        ranks = {str(each): self.rates.ranks[each].astype(float) for each in earlier}
        return Adjustment.of(self.outcome, [*covariates, Covariate("earlier rules", ranks)])
