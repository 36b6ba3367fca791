"""A learned theory, or a bottom clause, in the terminal."""

from rich.console import Group, RenderableType

from ilpmine.learn.covering.theory import ShuffleTest, Theory
from ilpmine.logic.clauses import Clause
from ilpmine.report.kit.numbers import p_statement, percent
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import heading, plain

_SHOWN_UNCOVERED = 8


def theory_view(theory: Theory) -> RenderableType:
    """Return the rules, what they leave uncovered, and the accuracy."""
    parts: list[RenderableType] = [plain(_summary(theory), "bold")]
    if theory.timed_out:
        parts.append(plain("The time limit ended the search early.", "yellow"))
    if theory.rules:
        parts += [_rules_table(theory), *map(plain, _recursion_notes(theory))]
    elif theory.uncovered:
        parts.append(plain("Try a higher noise, clauselength, i or nodes, or a lower minpos."))
    if theory.uncovered:
        more = len(theory.uncovered) - _SHOWN_UNCOVERED
        listed = ", ".join(theory.uncovered[:_SHOWN_UNCOVERED])
        parts += [heading("Uncovered positives"), plain(listed + f" and {more} more" * (more > 0))]
    parts.append(_accuracy_table(theory))
    if theory.shuffles:
        parts.append(plain(_shuffle_verdict(theory.shuffles)))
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


def _recursion_notes(theory: Theory) -> list[str]:
    notes = []
    if theory.tabled:
        notes.append(f"The rules are recursive. Load them after `:- table {theory.tabled}.`")
    if theory.given:
        notes.append(f"The counts include the background's own: {' '.join(map(str, theory.given))}")
    return notes


def _shuffle_verdict(test: ShuffleTest) -> str:
    return (
        f"Shuffled labels did as well on the held-out folds in {test.as_accurate} of "
        f"{test.permutations} tries ({p_statement(test.p_value)}). Their mean accuracy was "
        f"{percent(test.mean_accuracy, 1)}."
    )


def _rules_table(theory: Theory) -> TextTable:
    rows = [
        [number, rule.clause.text, rule.true_positives, rule.false_positives, rule.new_positives]
        for number, rule in enumerate(theory.rules, 1)
    ]
    legend = "Pos and Neg count the training examples covered; New, those no earlier rule has."
    return TextTable("Rules", [">#", "Clause", ">Pos", ">Neg", ">New"], rows, legend)


def _accuracy_table(theory: Theory) -> TextTable:
    sets = {
        "Training": theory.train,
        "Test files": theory.holdout,
        f"Held out, {len(theory.folds)} folds": theory.cross_validation,
    }
    rows = [
        [name, percent(each.accuracy, 1), percent(each.majority_accuracy, 1), *vars(each).values()]
        for name, each in sets.items()
        if each is not None
    ]
    columns = ["Examples", ">Accuracy", ">Majority", ">TP", ">FN", ">FP", ">TN"]
    return TextTable("Accuracy", columns, rows, _accuracy_note(theory))


def _accuracy_note(theory: Theory) -> str:
    text = "Majority is the accuracy of always giving the commoner class."
    if theory.train.false_positives + theory.train.true_negatives == 0:
        text = "With no negative examples, accuracy is only the share of positives covered."
    if theory.folds:
        accuracies = [fold.accuracy for fold in theory.folds]
        return f"{text} Single folds ran from {min(accuracies):.1%} to {max(accuracies):.1%}."
    if theory.holdout is None:
        return f"{text} Training accuracy flatters: add --folds 10 to test on unseen examples."
    return text
