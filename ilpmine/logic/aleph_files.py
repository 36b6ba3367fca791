"""Problems in Aleph's files: `STEM.b`, `STEM.f`, `STEM.n` and folders of folds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.tables.files import entries, read_text
from ilpmine.logic.problem import Problem, Source
from ilpmine.logic.terms import quote, split_list, string_text

_PROGRAM_SUFFIXES = (".pl", "", ".yap", ".prolog")


@dataclass(frozen=True)
class Example:
    """A labelled example: its canonical text, and where it was read."""

    text: str
    is_positive: bool
    place: str


def problem_stem(path: Path) -> Path:
    """Return the stem, given the stem, one of its files, or a folder with one `.b` file."""
    if with_suffix(path, ".b").is_file():
        return path
    if path.suffix in (".b", ".f", ".n") and path.with_suffix(".b").is_file():
        return path.with_suffix("")
    if path.is_dir():
        programs = [entry for entry in entries(path) if entry.suffix == ".b"]
        if len(programs) == 1:
            return programs[0].with_suffix("")
        raise InputError(f"{path}: holds {len(programs)} .b files. Name the problem's stem.")
    missing = path if path.suffix == ".b" else with_suffix(path, ".b")
    raise InputError(f"{missing}: there is no such file. Give the path of the .b file.")


def with_suffix(stem: Path, suffix: str) -> Path:
    """Add a suffix, keeping any dots in the stem."""
    return Path(f"{stem}{suffix}")


def program_source(path: Path, trusted: bool, loaded: set[Path] | None = None) -> Source:
    """Return a Prolog file as a source that finds the files it consults, each once."""
    loaded = set() if loaded is None else loaded
    loaded.add(path.resolve())
    return Source(str(path), read_text(path), trusted, partial(_find, path.parent, trusted, loaded))


def _find(folder: Path, trusted: bool, loaded: set[Path], name: str) -> Source | None:
    for suffix in _PROGRAM_SUFFIXES:
        if (path := with_suffix(folder / name, suffix)).is_file():
            return None if path.resolve() in loaded else program_source(path, trusted, loaded)
    raise InputError(f"{name} was not found in {folder}. Put the file there or correct its name.")


def read_examples(problem: Problem, path: Path, is_positive: bool) -> list[Example]:
    """Read a `.f` or `.n` file."""
    texts, lines = parse_examples(problem, read_text(path), str(path))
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
