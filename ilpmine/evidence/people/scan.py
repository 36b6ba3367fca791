"""Test every rule's rate against the outcome, and against the search's best by chance."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.kernels import Singles
from ilpmine.evidence.people.adjustment import Adjustment, strength
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.permutation import SearchTest

# Few at first, since they are enough to dismiss a weak rule.
_FIRST_DRAWS, _DRAWS_AT_ONCE = 64, 250
_RULES_AT_ONCE = 2048
_CHECKED_AT_ONCE = 256
# Below this share of its variance, what covariates leave of a rate is rounding.
_LEAST_LEFT = 1e-3
# Beyond this the cubic no longer describes a skew.
_MOST_LEAN = -1.5
# A spread that is fixed in log odds would give 2. But a sample that lacks its highest people has
# lost more of its spread than of its mean.
_SPREAD_POWER = 3
# More would guard no better, and would rank a strong rare rule below its longer paraphrases.
_MOST_STRETCH = 1.6
_TINY = 1e-30


class PeopleTest(SearchTest):
    """The null of people who trade what is left of their outcomes, after Freedman and Lane.

    Trading assumes that everyone varies alike, so as many draws flip signs instead, which leaves
    each person their own spread. Where a device nearly decides the group, what is left is a few
    people, whom some rare rule matches exactly; so groups are also drawn anew by their chances. At
    every quantile, the null is the highest of these.

    A rule's statistic is the strength of the partial correlation between its ranked rate and the
    outcome, in either direction, less its price. `settle` then lowers it by `cautious_strengths`;
    the draws stay as they are, so that can only make the test stricter.
    """

    def __init__(
        self,
        rates: PersonRates,
        adjustment: Adjustment,
        permutations: int = 0,
        seed: tuple[int, ...] = (),
    ) -> None:
        self.rates, self.adjustment, self.permutations = rates, adjustment, permutations
        self._seed, ranks = seed, rates.ranks
        total = _squares(ranks)
        left = total - _squares(ranks @ adjustment.basis.astype(np.float32))
        self._weights = np.divide(1, left, np.zeros_like(left), where=left > _LEAST_LEFT * total)
        explained = _squares(ranks @ adjustment.remainder.astype(np.float32)) * self._weights
        self.statistics = (strength(explained, adjustment.free) - rates.prices).astype(np.float32)

    def settle(self, positions: Ints) -> None:
        """Give some rules their final statistics."""
        cautious = cautious_strengths(self.rates, positions, self.adjustment)
        self.statistics[positions] = np.minimum(
            self.statistics[positions], cautious - self.rates.prices[positions]
        )

    def strongest(self, above: float = 0.0) -> int | None:
        """Return the first rule with the largest final statistic, if that is `above` a bar."""
        candidates = np.flatnonzero(self.statistics > above)
        order, best = candidates[np.argsort(-self.statistics[candidates], kind="stable")], above
        for first in range(0, len(order), _CHECKED_AT_ONCE):
            positions = order[first : first + _CHECKED_AT_ONCE]
            if self.statistics[positions[0]] <= best:
                break
            self.settle(positions)
            best = max(best, float(self.statistics[positions].max()))
        return int(np.argmax(self.statistics >= best - 1e-4)) if best > above + 1e-3 else None

    def _blocks(self, floor: float, enough: float) -> Iterator[Floats]:
        rng, prices = np.random.default_rng(self._seed), self.rates.prices
        # Within a run of one price, the largest correlation is the largest statistic.
        cuts = np.union1d(
            np.flatnonzero(np.diff(prices)) + 1, range(0, len(prices), _RULES_AT_ONCE)
        )
        ends = [*range(_FIRST_DRAWS, self.permutations, _DRAWS_AT_ONCE), self.permutations]
        for count in filter(None, np.diff([0, *ends]).tolist()):
            draws = self._draws(rng, count)
            best = np.zeros(draws[0].shape[1] if draws else count)
            for first, stop in pairwise([*cuts.astype(int), len(prices)] if draws else []):
                scaled = self.rates.ranks[first:stop] * np.sqrt(self._weights[first:stop, None])
                explained = np.square(scaled @ draws[0])
                for further in draws[1:]:
                    explained += np.square(scaled @ further)
                strongest = strength(explained.max(axis=0), self.adjustment.free)
                np.maximum(best, strongest - prices[first], out=best)
            yield np.sort(best.reshape(-1, count)).max(axis=0)

    def _draws(self, rng: np.random.Generator, count: int) -> list[Singles]:
        """For each column of the outcome, (people, each kind of draw), free of the rest."""
        remainder = self.adjustment.remainder
        orders = rng.permuted(np.tile(np.arange(len(remainder)), (count, 1)), axis=1)
        signs = rng.choice([-1.0, 1.0], orders.shape)
        found: list[Floats] = []
        groups = self.adjustment.regrouped(rng, count) if len(self.adjustment.chances) else None
        for place, column in enumerate(remainder.T):
            kinds = [column[orders], column * signs] + ([] if groups is None else [groups[place]])
            drawn = self.adjustment.residuals(np.vstack(kinds))
            for earlier in found:
                drawn -= earlier * (drawn * earlier).sum(axis=1, keepdims=True)
            found.append(drawn / np.sqrt(_squares(drawn) + 1e-12)[:, None])
        return [np.ascontiguousarray(each.T, dtype=np.float32) for each in found]


def cautious_strengths(rates: PersonRates, positions: Ints, adjustment: Adjustment) -> Floats:
    """Return the least of three strengths, for people who are not all alike under the null.

    Ranks can differ between groups whose mean rates are equal, if one has fewer segments or a wider
    spread; so the rates themselves must differ too, and in the same direction. Both allow for
    unequal spread. The third asks whether so few segments could differ as much by luck, and
    counts as far as people have unequal numbers of them.
    """
    shares = rates.shares(positions).astype(float)
    by_rank, ranks_fit = _allowing_for_spread(rates.ranks[positions].astype(float), adjustment)
    by_rate, fit = _allowing_for_spread(shares, adjustment, rates.sizes)
    mean = shares @ rates.sizes / rates.sizes.sum()
    usual = np.quantile(rates.sizes, 0.9)
    unequal = np.clip(2 - 2 / (usual * np.mean(1 / rates.sizes)), 0, 1)
    luck = unequal * mean * (1 - mean) * (fit**2 @ (1 / rates.sizes))
    by_count = _squares(fit) / np.sqrt(luck + _TINY)
    return np.minimum.reduce([by_rank, by_rate, by_count]) * ((fit * ranks_fit).sum(axis=1) > 0)


def _allowing_for_spread(
    values: Floats, adjustment: Adjustment, sizes: Ints | None = None
) -> tuple[Floats, Floats]:
    """Each row's strength under the larger of its usual and robust (HC2) variance, and its fit.

    With `sizes`, the values are rates among so many segments. A skewed group whose few high people
    were not drawn looks both low and tight. So its spread is also taken at the null's rate, and
    Hall's transformation of t takes out the skew that still works in a rule's favour.
    """
    basis, remainder, free = adjustment.basis, adjustment.remainder, adjustment.free
    left = adjustment.residuals(values)
    fit = left @ remainder @ remainder.T
    errors, explained = left - fit, _squares(fit) + _TINY
    free_share = np.maximum(1 - _squares(basis) - _squares(remainder), 1e-6)
    pulls = fit * errors / np.sqrt(free_share * explained[:, None])
    robust = _squares(pulls) + _TINY
    varies = _squares(left) > _LEAST_LEFT * len(basis) * values.var(axis=1) + 1e-12
    variance, skew = np.maximum(_squares(errors) / free_share.sum(), robust), np.zeros(len(values))
    if sizes is not None:
        hidden = _hidden_variance(errors**2 / free_share, values - errors, fit, sizes)
        variance = np.maximum(variance, robust + hidden)
        skew = np.minimum((pulls**2 * pulls).sum(axis=1) / robust**1.5, 0)
    t = varies * np.sqrt(explained / variance)
    lean = np.maximum(skew * t, _MOST_LEAN)
    t *= 1 + lean / 3 + lean**2 / 27
    return np.sqrt(free * np.log1p(t**2 / free_share.sum())), fit


def _hidden_variance(seen: Floats, fitted: Floats, fit: Floats, sizes: Ints) -> Floats:
    """How much more the fit would vary at the null's rate. `seen` is each person's variance.

    Only what people differ by beyond the luck of their segments grows, so a rule that one group
    never shows loses nothing.
    """
    weights = fit**2
    # If the difference is luck, it is mostly that of the side which varies more.
    share = _share_of_side(weights * seen, fit) / (_share_of_side(weights, fit) + _TINY)
    room, null_room = (np.maximum(p * (1 - p), 1e-6) for p in (fitted, fitted - share * fit))
    beyond_luck = weights * (seen - room / sizes)
    growth = np.minimum(null_room / room, _MOST_STRETCH) ** _SPREAD_POWER - 1
    hidden = beyond_luck * growth * (_sum_of_side(beyond_luck, fit) > 0)
    return hidden.sum(axis=1) / (weights.sum(axis=1) + _TINY)


def _share_of_side(parts: Floats, fit: Floats) -> Floats:
    return _sum_of_side(parts, fit) / (parts.sum(axis=1, keepdims=True) + _TINY)


def _sum_of_side(parts: Floats, fit: Floats) -> Floats:
    """Give each person the sum over all who are on their side of the fit, low or high."""
    low = (parts * (fit < 0)).sum(axis=1, keepdims=True)
    return np.where(fit < 0, low, parts.sum(axis=1, keepdims=True) - low)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
