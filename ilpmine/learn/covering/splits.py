"""One list of examples, and which of them each run trains and tests on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.logic.aleph_files import Example
from ilpmine.logic.clauses import as_literal
from ilpmine.logic.terms import read_term


@dataclass(frozen=True)
class Split:
    """Masks of the examples that a run learns from and is tested on."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Splits:
    """Every example of a problem, the main run, and a run for each fold."""

    texts: list[str]
    labels: np.ndarray
    main: Split
    folds: list[Split]

    def shuffled_labels(self, rng: np.random.Generator) -> np.ndarray:
        """Deal each fold's labels anew. Repeats of an example swap only with as many repeats."""
        labels = self.labels.copy()
        for fold in self.folds:
            repeats: dict[str, list[int]] = {}
            for row in np.flatnonzero(fold.test).tolist():
                repeats.setdefault(self.texts[row], []).append(row)
            for size in sorted(set(map(len, repeats.values()))):
                rows = np.array([each for each in repeats.values() if len(each) == size])
                labels[rows] = self.labels[rng.permutation(rows)]
        return labels


def make_splits(
    train: Sequence[Example], test: Sequence[Example] = (), folds: Sequence[Sequence[Example]] = ()
) -> Splits:
    """Number the examples so that one which is in both `train` and a fold is evaluated once."""
    numbers: dict[tuple[str, bool, int], int] = {}

    def positions(groups: Sequence[Sequence[Example]]) -> list[list[int]]:
        repeats: Counter[tuple[str, bool]] = Counter()

        def position(example: Example) -> int:
            key = example.text, example.is_positive
            repeats[key] += 1
            return numbers.setdefault((*key, repeats[key]), len(numbers))

        return [list(map(position, group)) for group in groups]

    groups = [*positions([train, test]), *positions(folds)]
    _require_one_target([*train, *test, *(example for fold in folds for example in fold)])
    masks = np.zeros((len(groups), len(numbers)), dtype=bool)
    for mask, group in zip(masks, groups, strict=True):
        mask[group] = True
    in_folds = masks[2:].any(axis=0)
    texts, labels = [key[0] for key in numbers], np.array([key[1] for key in numbers])
    runs = [Split(masks[0], masks[1]), *(Split(in_folds & ~held, held) for held in masks[2:])]
    _warn_of_overlap(texts, runs)
    return Splits(texts, labels, runs[0], runs[1:])


def draw_folds(examples: Sequence[Example], n_folds: int, seed: int) -> list[list[Example]]:
    """Deal the examples into folds with equal shares of each class. Repeats stay together."""
    labels = {example.text: example.is_positive for example in examples}
    if not 2 <= n_folds <= len(labels):
        raise InputError(f"folds is {n_folds}. It must be from 2 to {len(labels)} (the examples).")
    texts = list(labels)
    shuffled = [texts[k] for k in np.random.default_rng(seed).permutation(len(texts))]
    fold_of = {text: k % n_folds for k, text in enumerate(sorted(shuffled, key=labels.__getitem__))}
    folds: list[list[Example]] = [[] for _ in range(n_folds)]
    for example in examples:
        folds[fold_of[example.text]].append(example)
    return folds


def _require_one_target(examples: Sequence[Example]) -> None:
    first = as_literal(read_term(examples[0].text))
    opening = examples[0].text.partition("(")[0]
    for example in examples:
        name, _, arguments = example.text.partition("(")
        # Counting commas settles nearly every example without parsing it.
        if name == opening and arguments.count(",") + 1 == len(first.args):
            continue
        literal = as_literal(read_term(example.text))
        if (literal.name, len(literal.args)) != (first.name, len(first.args)):
            raise InputError(
                f"{example.place}: {example.text} is not an example of {first.name}/"
                f"{len(first.args)}, as the first one is. Learn one predicate at a time."
            )


def _warn_of_overlap(texts: list[str], runs: list[Split]) -> None:
    ids = {text: number for number, text in enumerate(texts)}
    codes = np.array([ids[text] for text in texts])
    shared = sum(int(np.isin(codes[run.test], codes[run.train]).sum()) for run in runs)
    if shared:
        warn(f"{shared} held-out examples are also trained on, which flatters the test accuracy.")
