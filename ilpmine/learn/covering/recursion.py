"""The covering strategy for a target that calls itself.

The search on arrays only proposes clauses. It looks twice: with the theory so far answering
recursive calls, and with the positive examples answering too. Prolog then proves each proposal
within the whole theory, from the background alone, and only those counts choose.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from ilpmine.core.progress import Advance
from ilpmine.learn.covering.contest import NO_BAR, Contest, Entry, Shortlist
from ilpmine.learn.covering.induction import Induced, spread
from ilpmine.learn.covering.learner import Learner
from ilpmine.learn.covering.program import PROVED, RecursiveProgram
from ilpmine.learn.covering.scores import Merit
from ilpmine.logic.clauses import Clause
from ilpmine.logic.terms import read_term

_SEEDS = 6  # The simplest, and as many from among all. Few are one step from what is covered.
_PROVED_RECURSIVE, _PROVED_PLAIN = 24, 4  # Of one shortlist.
_SAMPLED, _PROVED_IN_FULL = 150, 3  # Examples of each class, and clauses, in a large problem.
_MOST_BASE_FACTS, _BASE_SEEDS = 20, 200


def induce_recursive(
    learner: Learner, positives: np.ndarray, negatives: np.ndarray, advance: Advance
) -> Induced:
    """Learn a theory from the marked examples. `advance` is told of each settled positive."""
    assert learner.program is not None
    run, timed_out = _RecursiveRun(learner, learner.program, positives, negatives), True
    with suppress(TimeoutError):
        while run.grow():
            pass
        run.shorten_base_cases()
        timed_out = False
    with learner.problem.until(None):
        clauses = run.reduced()
    advance(np.count_nonzero(positives))
    return Induced(clauses, None, timed_out)


class _RecursiveRun:
    def __init__(
        self,
        learner: Learner,
        program: RecursiveProgram,
        positives: np.ndarray,
        negatives: np.ndarray,
    ) -> None:
        self._learner, self._program = learner, program
        self._positives, self._negatives = positives, negatives
        self._sizes = np.array([len(text) for text in learner.texts])
        self._clauses: list[Clause] = []

    def grow(self) -> bool:
        """Add a clause, with any base cases that it needs. Say whether there was one."""
        learner, uncovered = self._learner, ~self._covered(self._clauses)
        in_play = self._positives & uncovered, self._negatives & uncovered
        if not in_play[0].any():
            return False
        contest = Contest(learner.settings, learner.texts, *in_play)
        seeds, tried = contest.positives.copy(), set[str]()
        has_base = bool(self._clauses or self._program.given)
        while seeds.any():  # A seed that failed before may succeed with the clauses added since.
            batch = self._sample(seeds)
            entries = self._proposals(batch, contest, [])
            if has_base:
                entries = self._proposals(batch, contest, self._texts(self._positives)) + entries
            new = {e.clause.text: e.clause for e in entries if e.clause.text not in tried}
            if best := self._best_of(new.values(), contest):
                self._clauses.append(best)
                return True
            tried.update(new)
            seeds[batch] = False
        return self._grow_from_base_cases(contest)

    def shorten_base_cases(self) -> None:
        """Before there is recursion, a long base case may cover more than the short, right one."""
        learner, recurses = self._learner, self._program.recursive_positions
        self._clauses = self.reduced()
        long = [clause for clause in self._clauses if len(clause.body) > 1 and not recurses(clause)]
        if not long or not any(map(recurses, self._clauses)):
            return
        errors = self._errors(self._clauses)
        learner.assume([])
        shortlist = Shortlist(learner.settings, learner.texts, self._positives, self._negatives)
        for seed in spread(self._positives, _BASE_SEEDS):
            learner.search(seed, shortlist)
        entries = sorted(
            shortlist.entries.values(), key=lambda e: (len(e.clause.body), -e.merit[0])
        )
        plain = [entry.clause for entry in entries if not recurses(entry.clause)][
            :_PROVED_RECURSIVE
        ]
        plain += map(self._fact, self._simplest(errors & self._positives, _SEEDS))
        for old in long:
            for new in (clause for clause in plain if len(clause.body) < len(old.body)):
                trial = [new if clause is old else clause for clause in self._clauses]
                if (self._errors(trial) <= errors).all() and self._may_stand(new, trial):
                    self._clauses = trial
                    break

    def _may_stand(self, clause: Clause, theory: list[Clause]) -> bool:
        return not self._learner.hooks.objects(clause, 1, 0) and self._ends(theory)

    def reduced(self) -> list[Clause]:
        """Return the theory without the clauses that later ones made needless, base cases first."""
        clauses, recurses = self._clauses, self._program.recursive_positions
        wanted = self._covered(clauses) & self._positives
        for clause in sorted(clauses, key=lambda c: (bool(recurses(c)), -len(c.body))):
            others = [other for other in clauses if other is not clause]
            if self._covered(others)[wanted].all():
                clauses = others
        return sorted(clauses, key=lambda clause: bool(recurses(clause)))

    def _texts(self, among: np.ndarray) -> list[str]:
        return list(compress(self._learner.texts, among))

    def _covered(self, clauses: Sequence[Clause]) -> np.ndarray:
        self._program.load(clauses)
        covered = self._positives | self._negatives
        covered[covered.nonzero()] = self._program.outcomes(self._texts(covered)) == PROVED
        return covered

    def _errors(self, clauses: Sequence[Clause]) -> np.ndarray:
        return self._covered(clauses) != self._positives

    def _simplest(self, among: np.ndarray, most: int) -> list[int]:
        (rows,) = among.nonzero()
        return rows[np.argsort(self._sizes[rows], kind="stable")[:most]].tolist()

    def _sample(self, seeds: np.ndarray) -> list[int]:
        wanted = max(self._learner.settings.samplesize, _SEEDS)
        return list(dict.fromkeys([*self._simplest(seeds, _SEEDS), *spread(seeds, wanted)]))

    def _proposals(self, seeds: list[int], contest: Contest, facts: list[str]) -> list[Entry]:
        """Search with the theory and `facts` answering recursive calls. The best come first."""
        learner = self._learner
        learner.assume(self._clauses, facts)
        shortlist = Shortlist(learner.settings, learner.texts, contest.positives, contest.negatives)
        for seed in seeds:
            learner.search(seed, shortlist)
        ranked = sorted(
            shortlist.entries.values(), key=lambda e: self._rank(e.merit, e.clause), reverse=True
        )
        recursive = [e for e in ranked if self._program.recursive_positions(e.clause)]
        plain = [e for e in ranked if not self._program.recursive_positions(e.clause)]
        return recursive[:_PROVED_RECURSIVE] + plain[:_PROVED_PLAIN]

    def _rank(self, merit: Merit, clause: Clause) -> tuple:
        """Of equals prefer the shorter, and the one that would also end without tabling."""
        positions = self._program.recursive_positions(clause)
        return merit, -len(clause.body), 0 not in positions, -len(positions)

    def _best_of(self, clauses: Iterable[Clause], contest: Contest) -> Clause | None:
        best, best_rank, n_sound = None, (contest.bar, 0, True, 0), 0
        simplest_first = sorted(clauses, key=lambda c: self._rank(NO_BAR, c), reverse=True)
        is_large = (contest.positives | contest.negatives).sum() > 4 * _SAMPLED
        for clause in self._screened(simplest_first, contest) if is_large else simplest_first:
            counts = self._gain([clause], contest)
            merit = counts and self._learner.hooks.merit(contest, clause, *counts)
            if (
                merit
                and self._rank(merit, clause) > best_rank
                and self._ends([*self._clauses, clause])
            ):
                best, best_rank = clause, self._rank(merit, clause)
            n_sound += bool(merit and best)
            is_perfect = best is clause and counts == (contest.positives.sum(), 0)
            if is_perfect or (is_large and n_sound == _PROVED_IN_FULL):
                break
        return best

    def _screened(self, clauses: list[Clause], contest: Contest) -> list[Clause]:
        """Order clauses by their gain on a sample of the examples, and drop the unsound."""
        texts, classes = self._learner.texts, (contest.positives, contest.negatives)
        positives, negatives = ([texts[k] for k in spread(each, _SAMPLED)] for each in classes)
        gains = {}
        for clause in clauses:
            self._program.load([*self._clauses, clause])
            if counts := self._program.counts(positives, negatives, contest.criteria.noise):
                gains[clause] = counts[0] - counts[1]
        return sorted(gains, key=gains.__getitem__, reverse=True)

    def _gain(self, added: list[Clause], contest: Contest) -> tuple[int, int] | None:
        """Count the examples in play that the theory proves with more clauses."""
        self._program.load([*self._clauses, *added])
        classes = self._texts(contest.positives), self._texts(contest.negatives)
        return self._program.counts(*classes, contest.criteria.noise)

    def _ends(self, whole: list[Clause]) -> bool:
        """Does every proof end, even with no base case to cut it short?"""
        recursive = [clause for clause in whole if self._program.recursive_positions(clause)]
        for clauses in [recursive, whole] if recursive else []:
            self._program.load(clauses)
            examples = self._texts(self._positives | self._negatives)
            if self._program.counts(examples, [], 0) is None:
                return False
        return True

    def _grow_from_base_cases(self, contest: Contest) -> bool:
        """Try recursive clauses that rest on single examples, such as `even(0)`, as base cases."""
        entries = self._proposals(
            self._sample(contest.positives), contest, self._texts(self._positives)
        )
        roots = [
            (entry.clause, self._simplest(contest.positives & ~entry.cover(), _MOST_BASE_FACTS))
            for entry in entries
            if self._program.recursive_positions(entry.clause)
        ]
        options = []
        for clause, rows in roots:
            counts = self._gain([*map(self._fact, rows), clause], contest)
            merit = counts and self._learner.hooks.merit(
                contest, clause, counts[0] - len(rows), counts[1]
            )
            if merit and merit > contest.bar:
                options.append((self._rank(merit, clause), clause, rows))
        for _, clause, rows in sorted(options, key=lambda option: option[0], reverse=True):
            rows, n_derived = self._needed(rows, clause, contest)
            if n_derived > len(rows) and self._ends(
                [*self._clauses, *map(self._fact, rows), clause]
            ):
                self._clauses += [*self._generalised(rows, clause, contest), clause]
                return True
        return False

    def _fact(self, row: int) -> Clause:
        return Clause.of(read_term(self._learner.texts[row]), ())

    def _needed(self, rows: list[int], clause: Clause, contest: Contest) -> tuple[list[int], int]:
        """Drop the base cases that prove only themselves. Also count what the others lead to."""

        def n_derived(kept: list[int]) -> int:
            return (self._gain([*map(self._fact, kept), clause], contest) or (0, 0))[0] - len(kept)

        most = n_derived(rows)
        for row in reversed(rows):
            others = [other for other in rows if other != row]
            if (derived := n_derived(others)) >= most:
                rows, most = others, derived
        return rows, most

    def _generalised(self, rows: list[int], clause: Clause, contest: Contest) -> list[Clause]:
        """Replace each base case by a rule, if some rule does just as well in its place."""
        bases = [self._fact(row) for row in rows]
        counts = self._gain([*bases, clause], contest)
        for position, row in enumerate(rows):
            for entry in self._proposals([row], contest, []):
                new = entry.clause
                trial = [*bases[:position], new, *bases[position + 1 :], clause]
                if not new.body or self._program.recursive_positions(new):
                    continue
                if self._gain(trial, contest) == counts and self._may_stand(
                    new, [*self._clauses, *trial]
                ):
                    bases[position] = new
                    break
        return bases
