"""Problems in Aleph's files: `STEM.b`, `STEM.f` and `STEM.n`, or one `.pl` file, and folds."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ilpmine.core.errors import InputError
from ilpmine.io.tables.files import entries, read_text
from ilpmine.io.tables.spelling import stated_spelling
from ilpmine.logic.problem import Problem, Source, load_problem
from ilpmine.logic.terms import quote, read_term, split_list, string_text

_PROGRAM_SUFFIXES = (".pl", "", ".yap", ".prolog")
_ALEPH_ITSELF = ("aleph", "aleph5", "aleph6", "aleph_orig", "aleph_swi")  # Loading it is skipped.


@dataclass(frozen=True)
class Example:
    """A labelled example: its canonical text, and where it was read."""

    text: str
    is_positive: bool
    place: str


def problem_file(path: Path) -> Path:
    """Return the file with the background, given a stem, one of its files, or a folder."""
    beside = [path.with_suffix(".b")] if path.suffix in (".b", ".f", ".n") else []
    for candidate in (with_suffix(path, ".b"), *beside, with_suffix(path, ".pl")):
        if candidate.is_file():
            return candidate
    if path.is_file() and not beside:
        return path
    if path.is_dir():
        found = entries(path)
        for suffix in (".b", ".pl"):
            if len(programs := [entry for entry in found if entry.suffix == suffix]) == 1:
                return programs[0]
            if programs:
                raise InputError(f"{path}: holds {len(programs)} {suffix} files. Name the problem.")
        raise InputError(f"{path}: holds no .b or .pl file. Name the problem.")
    missing = path if path.suffix in (".b", ".pl") else with_suffix(path, ".b")
    raise InputError(f"{missing}: there is no such file. Give the path of the .b or .pl file.")


def load_aleph_problem(background: Source) -> AbstractContextManager[Problem]:
    """Load a background that may call Aleph's own helper predicates."""
    return load_problem([Source(background.name, ":- aleph.", background.trusted), background])


def with_suffix(stem: Path, suffix: str) -> Path:
    """Add a suffix, keeping any dots in the stem."""
    return Path(f"{stem}{suffix}")


def program_source(path: Path, trusted: bool, loaded: set[Path] | None = None) -> Source:
    """Return a Prolog file as a source that finds the files it consults, each once."""
    loaded = set() if loaded is None else loaded
    loaded.add(path.resolve())
    return Source(str(path), _text(path), trusted, partial(_find, path.parent, trusted, loaded))


def _text(path: Path) -> str:
    return read_text(path, stated_spelling().encoding)


def _find(folder: Path, trusted: bool, loaded: set[Path], name: str) -> Source | None:
    paths = (with_suffix(folder / name, suffix) for suffix in _PROGRAM_SUFFIXES)
    path = next(filter(Path.is_file, paths), None)
    if Path(name).stem in _ALEPH_ITSELF and (path is None or "aleph_version(" in _text(path)):
        return None
    if path is None:
        raise InputError(
            f"{name} was not found in {folder}. Put the file there or correct its name."
        )
    return None if path.resolve() in loaded else program_source(path, trusted, loaded)


def section_examples(problem: Problem, is_positive: bool) -> list[Example]:
    """Return the examples that the background lists in its `begin_in_pos` or `_neg` sections."""
    texts, places = problem.ask("section_examples", "pos" if is_positive else "neg").split("\n", 1)
    where: Any = read_term(places)
    pairs = zip(split_list(texts), where, strict=True)
    return [Example(text, is_positive, f"{file}, line {line}") for text, (file, line) in pairs]


def read_examples(problem: Problem, path: Path, is_positive: bool) -> list[Example]:
    """Read a `.f` or `.n` file."""
    texts, lines = parse_examples(problem, _text(path), str(path))
    places = (f"{path}, line {line}" for line in lines)
    return [Example(text, is_positive, place) for text, place in zip(texts, places, strict=True)]


def parse_examples(problem: Problem, text: str, name: str) -> tuple[list[str], Sequence[str]]:
    """Return the canonical text and the line of each fact in a text."""
    listed = problem.ask("read_examples", string_text(text), quote(name))
    texts, lines = map(split_list, listed.split("\n", 1))
    return texts, lines


def read_folds(problem: Problem, folder: Path, name: str) -> list[list[Example]]:
    """Read the held-out examples of each fold: `NAME1.f`, `NAME1.n`, `NAME2.f` and so on."""
    found: dict[str, dict[int, list[Path]]] = {}
    for path in entries(folder):
        if match := re.fullmatch(rf"({re.escape(name)}|.*?)(\d+)\.[fn]", path.name):
            found.setdefault(match[1], {}).setdefault(int(match[2]), []).append(path)
    folds = next(iter(found.values())) if len(found) == 1 else found.get(name, {})
    if len(folds) < 2:
        raise InputError(
            f"{folder}: there are no two folds here. Name their files {name}1.f, {name}1.n, "
            f"{name}2.f and so on."
        )
    for path, *others in folds.values():
        if not others:
            other = path.with_suffix(".n" if path.suffix == ".f" else ".f")
            raise InputError(f"{other}: there is no such file. Add it, even if it is empty.")
    return [
        [example for path in paths for example in read_examples(problem, path, path.suffix == ".f")]
        for _, paths in sorted(folds.items())
    ]
