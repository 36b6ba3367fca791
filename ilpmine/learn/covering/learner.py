"""What all runs on one problem share: its examples, bottom clauses, tables and counts."""

import math
import time
from collections.abc import Sequence

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.covering.contest import Contest
from ilpmine.learn.covering.coverage import MAX_PROOF_STEPS, ClauseCounter
from ilpmine.learn.covering.hooks import Hooks
from ilpmine.learn.covering.language import NO_VALUE, head_values, read_language, without_undefined
from ilpmine.learn.covering.lazy import LazyLiterals
from ilpmine.learn.covering.program import RecursiveProgram
from ilpmine.learn.covering.saturation import MAX_BOTTOM_LITERALS, Bottom, Saturator
from ilpmine.learn.covering.search import BottomSearch
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.learn.covering.splitting import split_variables
from ilpmine.learn.covering.user_refinement import UserSearch
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import term_text

_KEPT_BOTTOM_CELLS = 20_000_000


def configure(problem: Problem, settings: LearnSettings) -> None:
    """Give Prolog the proof depth, and the settings that the background may ask for."""
    problem.set_depth(settings.depth)
    problem.ask("tell_settings", term_text(tuple(settings.as_terms().items())))


class Learner:
    """Searches from any seed among fixed examples. It keeps nothing that depends on labels."""

    def __init__(
        self, problem: Problem, examples: Sequence[str], settings: LearnSettings, name: str
    ) -> None:
        self.problem, self.texts, self.settings = problem, examples, settings
        configure(problem, settings)
        self._tables = tables = LiteralTables(problem)
        language = read_language(problem, examples[0], name)
        self.program = None
        if language.recursive:
            self.program = RecursiveProgram(problem, language.target, language.recursive, examples)
        self.language = language = without_undefined(language, tables)
        needs_bottom = (settings.refine, settings.construct_bottom) != ("user", "false")
        if needs_bottom and not language.bodies:
            head = language.heads[0]
            raise InputError(
                f"{name}: no predicate can appear in a rule. Each needs a definition, a modeb and "
                f"a line such as `:- determination({head.name}/{head.arity}, name/2).`"
            )
        self._values = head_values(tables, language, examples)
        fits = [(self._values[:, each] != NO_VALUE).all(axis=1) for each in language.head_columns]
        self._fits = np.column_stack(fits)
        self._saturator = Saturator(tables, language, settings.i * needs_bottom)
        self._bottoms: dict[int, list[Bottom]] = {}
        self._bottom_cells = 0
        self._was_cut_short = self._ran_out_of_time = False
        self.coverage = ClauseCounter(tables, language, self._values)
        self.coverage.compile(Saturator(tables, language, 0).saturate(0, self._values[0]))
        self.hooks = Hooks(problem, settings, language.target, name)
        lazy = LazyLiterals(tables, language, self.coverage)
        self.keeps_to_seeds = not lazy.is_used and needs_bottom  # A clause covers its seed.
        self._search: BottomSearch | UserSearch = (
            UserSearch(problem, examples, self.hooks, settings, lazy.is_used)
            if settings.refine == "user"
            else BottomSearch(self.coverage, self.hooks, lazy, language, settings)
        )

    def bottoms(self, example: int) -> list[Bottom]:
        """Return an example's bottom clause under each head mode that it fits."""
        if example in self._bottoms:
            return self._bottoms[example]
        heads = np.flatnonzero(self._fits[example]).tolist()
        bottoms = [self._saturator.saturate(head, self._values[example]) for head in heads]
        if self.settings.splitvars:
            bottoms += [split_variables(bottom) for bottom in bottoms]
        self._was_cut_short |= any(bottom.is_cut_short for bottom in bottoms)
        self._bottom_cells += sum(bottom.literals.size for bottom in bottoms)
        if self._bottom_cells < _KEPT_BOTTOM_CELLS:
            self._bottoms[example] = bottoms
        return bottoms

    def search(self, seed: int, contest: Contest) -> None:
        """Enter a seed's best clauses in a contest, within `searchtime`."""
        bottoms, limit_s = self.bottoms(seed), self.settings.searchtime
        end = math.inf if limit_s is None else time.monotonic() + limit_s
        try:
            with self.problem.until(min(self.problem.deadline, end)):
                for bottom in bottoms:
                    self.hooks.tell_seed(self.texts[seed], bottom)
                    self._search.run(bottom, contest)
        except TimeoutError:
            self.problem.check_deadline()
            self._ran_out_of_time = True

    def assume(self, clauses: Sequence[Clause], facts: Sequence[str] = ()) -> None:
        """Let the search's recursive literals answer from these clauses and facts."""
        assert self.program is not None
        self.program.load(clauses, facts)
        self._tables.forget(self.language.recursive)
        self._saturator.forget(self.language.recursive)
        self.coverage.forget()
        self._bottoms, self._bottom_cells = {}, 0
        if isinstance(self._search, UserSearch):
            self._search.forget()

    def warn_of_limits(self) -> None:
        """Tell the user what the search could not reach."""
        if n_unfit := int((~self._fits.any(axis=1)).sum()):
            warn(f"{n_unfit} examples fit no modeh, so no rule can cover them.")
        if self._was_cut_short:
            warn(
                f"A bottom clause was cut short (the limit is {MAX_BOTTOM_LITERALS:,} literals). "
                "Lower i or the modes' recall to choose what is left out."
            )
        if self.coverage.n_costly:
            warn(
                f"Clauses that need more than {MAX_PROOF_STEPS:,} steps for one example were "
                "passed over."
            )
        if self._ran_out_of_time:
            warn("searchtime ended some searches, so another run may give other rules.")
