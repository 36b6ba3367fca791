"""rules.json: all that using mined rules elsewhere needs, and nothing about any person."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed
from ilpmine.core.types import Floats
from ilpmine.evidence.assessment import Assessment
from ilpmine.evidence.model import RuleModel
from ilpmine.evidence.performance import Performance
from ilpmine.io.store.records import RecordKind
from ilpmine.logic.terms import quote
from ilpmine.logic.tokens import tokens, without_comments
from ilpmine.mining.consistency import check_names
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.result import Result, Rule, RunSettings, Validation
from ilpmine.mining.vocabulary import USERS_FILE

RULES_FILE = "rules.json"
RULE_SET = RecordKind("set of rules", "export it again from the result")


@dataclass(frozen=True)
class Origin:
    """The cohort that a set of rules was counted on."""

    summary: str
    simulated: bool
    participants: int
    segments: int
    errors: int


@dataclass(frozen=True)
class RuleSet:
    """The fields are those of a result. Any change to them needs a migration in `RULE_SET`."""

    origin: Origin
    rules: list[Rule]
    subtask_rules: list[Rule]
    model_rules: list[Rule]
    model: RuleModel
    settings: RunSettings
    bins: FittedBins
    typical_spread: dict[str, float]
    assessment: Assessment
    validation: Validation | None
    versions: dict[str, str]
    background: dict[str, str]

    def __post_init__(self) -> None:
        check_names(self.settings.recipe, self.bins, self.every_rule.values())
        if len(self.model.weights) != len(self.model_rules):
            raise ValueError("the model's weights do not fit its rules")

    @classmethod
    def of(cls, result: Result) -> Self:
        """A result's rules, as they are."""
        used = result.used
        sizes = used["participant"].nunique(), len(used), result.n_errors
        shared = {each.name: getattr(result, each.name) for each in fields(cls)[1:]}
        return cls(Origin(result.summary, result.study.simulated, *sizes), **shared)

    @property
    def every_rule(self) -> dict[int, Rule]:
        """The findings, the rules about context and the model's rules, by id."""
        return {rule.id: rule for rule in self.rules + self.subtask_rules + self.model_rules}


def shareable(result: Result) -> RuleSet:
    """A result's rules without single segments' values, and without comments in its background.

    Raises `InputError` if the rules or the background name a participant or a session.
    """
    rule_set, background = RuleSet.of(result), dict(result.background)
    if USERS_FILE in background:
        background[USERS_FILE] = without_comments(background[USERS_FILE])
    texts = [background.get(USERS_FILE, ""), *(r.clause for r in rule_set.every_rule.values())]
    words = set(tokens("\n".join(texts)))
    ids = dict.fromkeys(result.segments[["participant", "session"]].to_numpy().ravel())
    if named := [name for name in ids if words & {quote(name), f"'{name}'", f'"{name}"'}]:
        raise InputError(
            f"There is no {RULES_FILE}, because the rules or {USERS_FILE} name {listed(named, 3)}, "
            "and that file must hold nobody's id. Describe people without ids, and mine again."
        )
    return _summarised(replace(rule_set, background=background))


def _summarised(part: Any) -> Any:
    """Drop the extremes of bins, which are one segment's values, and curves and null draws."""
    nothing: Floats = np.empty(0)
    match part:
        case Bins():
            return replace(part, lowest=np.nan, highest=np.nan)
        case Performance():
            return replace(part, roc=(nothing, nothing), precision_recall=(nothing, nothing))
        case Assessment():
            return replace(part, null_search=nothing, null_adjusted=nothing)
        case dict():
            return {key: _summarised(value) for key, value in part.items()}
    if hasattr(part, "__dataclass_fields__"):
        return replace(part, **{f.name: _summarised(getattr(part, f.name)) for f in fields(part)})
    return part
