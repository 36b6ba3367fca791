"""What rules can say. A file here that defines a `Family` adds it to every search."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Self

from ilpmine.core.plugins import defined_in
from ilpmine.core.resources import resource_dir
from ilpmine.io.study.records import Study
from ilpmine.learn.complete.bias import bias_source
from ilpmine.logic.problem import Problem, Source, load_problem
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.vocabulary.family import Family, Role
from ilpmine.mining.vocabulary.roles import own_roles
from ilpmine.rules.facts import bundled_source, shape_sources

USERS_FILE = "background.pl"


@cache
def known_families() -> list[Family]:
    """Every family, in its order of loading."""
    return sorted(defined_in(__name__, Family), key=lambda family: family.place)


@dataclass(frozen=True)
class Vocabulary:
    """Background texts, and the predicates whose modes are dropped. It can cross processes."""

    sources: Sequence[Source]
    without: Sequence[str] = ()
    time_limit_s: float | None = None

    @classmethod
    def for_study(cls, study: Study, recipe: Recipe, trust: bool = False) -> Self:
        """The signals' shapes, the families that apply, the bias and the study's background.pl."""
        search = study.settings.search
        sources = [
            *shape_sources(len(recipe.signals)),
            bundled_source("micro_error.pl"),
            *(family.source for family in known_families() if family.applies(study, recipe)),
            bias_source(search.max_steps),
        ]
        if study.background is not None:
            sources.append(Source(USERS_FILE, study.background, trusted=trust))
        return cls(sources, search.without, search.time_limit)

    @classmethod
    def saved(cls, texts: Mapping[str, str], trust: bool, time_limit_s: float | None) -> Self:
        """A result's background. It may come from anyone, so only our own text is trusted."""
        ours = {
            file.read_text(encoding="utf-8") for file in resource_dir("background").glob("*.pl")
        }
        sources = [
            Source(name, text, trusted=trust or text in ours) for name, text in texts.items()
        ]
        return cls(sources, (), time_limit_s)

    @property
    def texts(self) -> dict[str, str]:
        """Each file's text by name, in loading order."""
        return {source.name: source.text for source in self.sources}

    @property
    def families(self) -> list[Family]:
        """The families whose Prolog is among the texts."""
        return [family for family in known_families() if family.file in self.texts]

    def load(self) -> AbstractContextManager[Problem]:
        """Load the background into a module of its own."""
        return load_problem(self.sources, without=self.without, time_limit_s=self.time_limit_s)

    def roles(self, problem: Problem) -> dict[str, Role]:
        """The role of each predicate that rules may use. A built-in one has its file's."""
        by_file = {family.file: family.role for family in self.families}
        own = (
            own_roles(problem, self.texts, USERS_FILE, by_file) if USERS_FILE in self.texts else {}
        )
        return {
            mode.name: own.get(mode.name, by_file.get(mode.file, "movement"))
            for mode in problem.modes
            if not mode.is_head
        }
