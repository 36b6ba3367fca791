"""Whether the parts of stored rules name each other rightly, as an edited file's may not."""

from collections.abc import Collection, Iterable

from ilpmine.core.bins import Bins
from ilpmine.core.errors import InputError
from ilpmine.logic.clauses import Clause
from ilpmine.mining.measured import GRADES, FittedBins
from ilpmine.mining.measures import known_measures
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Rule
from ilpmine.rules.shapes import FALLS, LEVELS, RISES, SPANS, STEADY


def check_names(recipe: Recipe, bins: FittedBins, rules: Iterable[Rule]) -> None:
    """Raise ValueError for a signal, measure or bin that is named and does not exist."""
    _among(recipe.measures, known_measures())
    _among(bins.measures, recipe.measure_columns)
    _among(recipe.signals, bins.shapes)
    named: list[tuple[Bins, Collection[str]]] = [(each, GRADES) for each in bins.measures.values()]
    for shape in bins.shapes.values():
        named += [(shape.level, LEVELS), (shape.rise, RISES), (shape.fall, FALLS)]
        named += [(shape.span, SPANS)]
    for fitted, names in named:
        _among(fitted.names, names)
        if len(fitted.names) != len(fitted.edges) + 1:
            raise ValueError(f"the bins {', '.join(fitted.names)} do not fit their edges")
    for rule in rules:
        pattern = rule.pattern
        _among(filter(None, [rule.signal, pattern.signal]), recipe.signals)
        shape = bins.shapes[rule.signal]
        _among(filter(None, pattern.levels), shape.level.names)
        _among((step.span for step in pattern.steps), shape.span.names)
        _among((s.change for s in pattern.steps), [*shape.rise.names, *shape.fall.names, STEADY])
        _among((each.measure for each in pattern.thresholds), recipe.measure_columns)


def stored_clause(rule: Rule, recipe: Recipe) -> Clause:
    """Read a rule's clause to prove it. A misspelt bin would match nothing, with no other sign."""
    clause, names_signal = Clause.parse(rule.clause), len(recipe.signals) > 1
    last_arguments: dict[tuple[str, int], list[Collection[str]]] = {
        ("diff_span", 5 + names_signal): [[*RISES, *FALLS, STEADY], SPANS],
        ("speed", 3 + names_signal): [LEVELS],
        ("at_least", 3): [GRADES],
        ("at_most", 3): [GRADES],
    }
    for literal in clause.body:
        allowed = last_arguments.get((literal.name, len(literal.args)), [])
        for argument, names in zip(reversed(literal.args), reversed(allowed), strict=False):
            if isinstance(argument, str) and argument not in names:
                raise InputError(
                    f"Saved rule {rule.id} is damaged ({argument!r} is not one of "
                    f"{', '.join(names)}). Restore the result, or mine the study again."
                )
    return clause


def _among(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
