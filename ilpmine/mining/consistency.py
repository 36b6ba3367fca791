"""Whether the parts of stored rules name each other rightly, as an edited file's may not."""

from collections.abc import Collection, Iterable

from ilpmine.core.bins import Bins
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


def _among(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
