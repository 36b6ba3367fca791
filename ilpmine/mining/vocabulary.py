"""Which Prolog files make up a run's background."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

from ilpmine.core.resources import resource_dir
from ilpmine.io.study.reading import Study
from ilpmine.learn.complete.bias import bias_source
from ilpmine.logic.problem import Problem, Source, load_problem
from ilpmine.mining.recipe import Recipe
from ilpmine.rules.facts import bundled_source, shape_sources

USERS_FILE = "background.pl"
PAPER_FILES = ("micro_error.pl", "subtasks.pl")
WIDER_FILES = ("task_switches.pl", "measures.pl", "change_points.pl")
SUBTASK_PREDICATES = (
    "current_subtask",
    "previous_subtask",
    "next_subtask",
    "after_task_switch",
    "before_task_switch",
)


@dataclass(frozen=True)
class Vocabulary:
    """Background texts, and the predicates whose modes are dropped. It can cross processes."""

    sources: Sequence[Source]
    without: Sequence[str] = ()
    time_limit_s: float | None = None

    @classmethod
    def for_study(cls, study: Study, recipe: Recipe, trust: bool = False) -> Self:
        """The preset's files, the bias, and the study's own background.pl."""
        search = study.settings.search
        names = PAPER_FILES + (WIDER_FILES if recipe.preset == "default" else ())
        sources = [
            *shape_sources(len(recipe.signals)),
            *map(bundled_source, names),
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

    def load(self) -> AbstractContextManager[Problem]:
        """Load the background into a module of its own."""
        return load_problem(self.sources, without=self.without, time_limit_s=self.time_limit_s)
