"""A learned theory and how well it does. Every count comes from Prolog's proof."""

from dataclasses import asdict, astuple, dataclass, field
from typing import Any

import numpy as np

from ilpmine.io.store.records import RecordKind
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.clauses import Clause

_RECORD = RecordKind("theory", "learn it again", named=False)
PROGRAM_TITLE = "% Rules learned by ilpmine."


@dataclass(frozen=True)
class Counts:
    """A confusion matrix."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def of(cls, covered: np.ndarray, labels: np.ndarray) -> "Counts":
        """Count predictions against labels."""
        cells = covered & labels, ~covered & labels, covered & ~labels, ~covered & ~labels
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def total(self) -> int:
        """The number of examples."""
        return sum(vars(self).values())

    @property
    def accuracy(self) -> float:
        """The share of examples that are classified correctly."""
        return (self.true_positives + self.true_negatives) / self.total

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always answering with the commoner class."""
        positives = self.true_positives + self.false_negatives
        return max(positives, self.total - positives) / self.total

    def to_json(self) -> dict[str, Any]:
        """The counts and the accuracy."""
        return asdict(self) | {"accuracy": self.accuracy}


@dataclass(frozen=True)
class LearnedRule:
    """A clause and the training examples it covers. No earlier rule has its `new_positives`."""

    clause: Clause
    true_positives: int
    false_positives: int
    new_positives: int


@dataclass(frozen=True)
class ShuffleTest:
    """How often shuffled labels gave theories as accurate on the held-out folds."""

    permutations: int
    as_accurate: int
    mean_accuracy: float

    @property
    def p_value(self) -> float:
        """The share of labellings that did as well, the real one included."""
        return (self.as_accurate + 1) / (self.permutations + 1)


@dataclass(frozen=True)
class Theory:
    """What `learn_theory` returns.

    Attributes:
        rules: Learned from all the training examples.
        uncovered: The positive examples that no rule covers. They count as errors.
        holdout: How these rules do on the test files, if there are any.
        folds: How the rules learned without each fold do on it, if there are folds.
        timed_out: Whether the time limit ended any search early.
        shuffles: The permutation test, if one was asked for.
        given: The background's own clauses for a recursive target, which the counts include.
        tabled: The target as `Name/Arity` if the rules call it. Prolog must then table it.
    """

    settings: LearnSettings
    rules: list[LearnedRule]
    train: Counts
    uncovered: list[str]
    holdout: Counts | None
    folds: list[Counts]
    timed_out: bool
    shuffles: ShuffleTest | None = None
    given: list[Clause] = field(default_factory=list)
    tabled: str | None = None

    @property
    def p_value(self) -> float | None:
        """How often shuffled labels do as well on the held-out folds, if that was tested."""
        return self.shuffles.p_value if self.shuffles else None

    @property
    def cross_validation(self) -> Counts | None:
        """The held-out counts of all folds together."""
        return (
            Counts(*map(sum, zip(*map(astuple, self.folds), strict=True))) if self.folds else None
        )

    @property
    def train_accuracy(self) -> float:
        """The accuracy on the examples that the rules were learned from."""
        return self.train.accuracy

    @property
    def test_accuracy(self) -> float | None:
        """The held-out accuracy: over the folds if there are any, else on the test files."""
        counts = self.cross_validation or self.holdout
        return counts.accuracy if counts else None

    def to_prolog(self) -> str:
        """The rules as a Prolog program, with their counts as comments."""
        opening = f"{PROGRAM_TITLE}\n:- encoding(utf8).\n"
        if self.tabled:
            opening += f":- table {self.tabled}.\n"
        opening += "".join(f"\n% From the background.\n{clause}\n" for clause in self.given)
        return opening + "".join(
            f"\n% Covers {rule.true_positives} positive and {rule.false_positives} negative "
            f"examples.\n{rule.clause}\n"
            for rule in self.rules
        )

    def to_json(self) -> dict[str, Any]:
        """What `ilpmine learn --json` prints."""
        settings = {
            name: str(value) if isinstance(value, float) and np.isinf(value) else value
            for name, value in asdict(self.settings).items()
        }
        return {
            "format_version": _RECORD.version,
            "rules": [vars(rule) | {"clause": rule.clause.text} for rule in self.rules],
            "train_accuracy": self.train_accuracy,
            "test_accuracy": self.test_accuracy,
            "train": self.train.to_json(),
            "holdout": self.holdout.to_json() if self.holdout else None,
            "folds": [fold.to_json() for fold in self.folds],
            "p_value": self.p_value,
            "shuffles": asdict(self.shuffles) if self.shuffles else None,
            "tabled": self.tabled,
            "given": [clause.text for clause in self.given],
            "uncovered": self.uncovered,
            "timed_out": self.timed_out,
            "settings": settings,
        }
