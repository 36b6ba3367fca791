"""A learned theory, or a bottom clause, in the terminal."""

from rich.console import Group, RenderableType

from ilpmine.learn.covering.theory import Counts, Theory
from ilpmine.logic.clauses import Clause
from ilpmine.report.kit.terminal import add_row, heading, new_table, note, plain

_SHOWN_UNCOVERED = 8


def theory_view(theory: Theory) -> RenderableType:
    """Return the rules, what they leave uncovered, and the accuracy."""
    parts: list[RenderableType] = [plain(_summary(theory), "bold")]
    if theory.timed_out:
        parts.append(plain("The time limit ended the search early.", "yellow"))
    if theory.rules:
        legend = "Pos and Neg count the training examples covered; New, those no earlier rule has."
        parts += [heading("Rules"), _rules_table(theory), note(legend)]
    else:
        parts.append(plain("Try a higher noise, clauselength, i or nodes, or a lower minpos."))
    if theory.uncovered:
        more = len(theory.uncovered) - _SHOWN_UNCOVERED
        listed = ", ".join(theory.uncovered[:_SHOWN_UNCOVERED])
        parts += [heading("Uncovered positives"), plain(listed + f" and {more} more" * (more > 0))]
    parts += [heading("Accuracy"), _accuracy_table(theory), note(_accuracy_note(theory))]
    return Group(*parts)


def bottom_view(clause: Clause) -> RenderableType:
    """Return a clause with one literal on each line."""
    head, *body = clause.literal_texts
    return plain(f"{head} :-\n    " + ",\n    ".join(body) + "." if body else f"{head}.")


def _summary(theory: Theory) -> str:
    train, n_rules = theory.train, len(theory.rules)
    if n_rules == 0:
        return "No acceptable rule was found."
    return (
        f"{n_rules} {'rule covers' if n_rules == 1 else 'rules cover'} {train.true_positives} of "
        f"{train.true_positives + train.false_negatives} positive examples and "
        f"{train.false_positives} of {train.false_positives + train.true_negatives} negative ones."
    )


def _rules_table(theory: Theory) -> RenderableType:
    table = new_table(">#", "Clause", ">Pos", ">Neg", ">New")
    for number, rule in enumerate(theory.rules, 1):
        counts = rule.true_positives, rule.false_positives, rule.new_positives
        add_row(table, number, rule.clause.text, *counts)
    return table


def _accuracy_table(theory: Theory) -> RenderableType:
    table = new_table("Examples", ">Accuracy", ">Majority", ">TP", ">FN", ">FP", ">TN")
    rows: list[tuple[str, Counts | None]] = [
        ("Training", theory.train),
        ("Test files", theory.holdout),
        (f"Held out, {len(theory.folds)} folds", theory.cross_validation),
    ]
    for name, counts in rows:
        if counts is not None:
            shares = f"{counts.accuracy:.1%}", f"{counts.majority_accuracy:.1%}"
            add_row(table, name, *shares, *vars(counts).values())
    return table


def _accuracy_note(theory: Theory) -> str:
    text = "Majority is the accuracy of always giving the commoner class."
    if theory.folds:
        accuracies = [fold.accuracy for fold in theory.folds]
        return f"{text} Single folds ran from {min(accuracies):.1%} to {max(accuracies):.1%}."
    if theory.holdout is None:
        return f"{text} Training accuracy flatters: add --folds 10 to test on unseen examples."
    return text
