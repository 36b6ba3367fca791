"""A rules.json in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from ilpmine.core.prose import counted
from ilpmine.mining.result import Rule
from ilpmine.mining.rule_set import RuleSet
from ilpmine.report.kit.numbers import p_statement
from ilpmine.report.kit.terminal import heading, note, plain
from ilpmine.report.mining import wording


def rule_set_view(rule_set: RuleSet, rules: Sequence[Rule]) -> RenderableType:
    """Where some rules were found, what each says, and what a study needs to test them."""
    origin, recipe = rule_set.origin, rule_set.settings.recipe
    parts: list[RenderableType] = [
        plain(origin.summary, "bold"),
        plain(
            f"Mined on {counted(origin.segments, 'segment')} of "
            f"{counted(origin.participants, 'participant')}, with "
            f"{counted(origin.errors, 'coded error')}."
        ),
        *[plain(wording.SIMULATED, "yellow")] * origin.simulated,
    ]
    for rule in rules:
        tested = "" if rule.p_adjusted is None else f", {p_statement(rule.p_adjusted)}"
        parts += [heading(f"Rule {rule.id} · {rule.verdict}{tested}"), plain(rule.sentence)]
        parts += [plain(wording.coverage(rule)), note(rule.clause)]
    recording = (
        f"{counted(len(recipe.hands), 'hand')} in {recipe.dimensions} dimensions, in "
        f"{recipe.length_unit or 'an unstated unit'}, at {recipe.rate_hz:g} Hz, smoothed over "
        f"{recipe.smoothing_s:g} s. `ilpmine confirm` tests the supported rules on a new cohort."
    )
    return Group(*parts, heading("Recording"), plain(recording))
