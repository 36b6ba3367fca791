"""Prepare a new study so that saved rules mean there what they meant where they were mined."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.io.study.records import Study
from ilpmine.logic.clauses import Clause
from ilpmine.logic.tokens import tokens
from ilpmine.mining.measures.measure import LEAST_RATE_HZ
from ilpmine.mining.preparation import PreparedStudy, prepare_with
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.rule_set import RuleSet
from ilpmine.mining.units import check_scale, in_unit
from ilpmine.mining.vocabulary import USERS_FILE, Vocabulary
from ilpmine.mining.vocabulary.scene import lacking_events

# Rates this close count as the same hardware.
SAME_RATE_RATIO = 1.3
# On slower clocks the lines fall elsewhere; `python -m benchmarks confirming` measures by how much.
LEAST_RATE_OF_LINES_HZ = 20.0
_ABOUT_LINES = ("diff_span", "speed")
_CLOCK_SLACK = 0.97


def prepare_for(
    saved: RuleSet, study: Study, vocabulary: Vocabulary, jobs: int | None
) -> tuple[PreparedStudy, list[str]]:
    """Use the saved recipe and units, or refuse. Also return doubts about the transfer."""
    own = Recipe.for_study(study, saved.settings.recipe.preset)
    recipe = _saved_recipe(saved.settings.recipe, own, study)
    if _too_slow(recipe, own.logged_hz, LEAST_RATE_HZ):
        raise InputError(
            f"{_rates(recipe, own.logged_hz)}. Below {LEAST_RATE_HZ:g} Hz no rule keeps its "
            f"meaning. Mine the first study again with `[signal] rate = {own.logged_hz:g}`."
        )
    prepared = prepare_with(in_unit(study, recipe.length_unit), recipe, vocabulary, jobs)
    if not prepared.study.tracked.any():
        raise InputError(
            "No segment was tracked for long enough to be scored. "
            "Run `ilpmine check` to see the gaps."
        )
    is_stated = bool(recipe.length_unit and own.length_unit)
    doubts = check_scale(prepared.measured, prepared.study.tracked, saved.typical_spread, is_stated)
    if study.background and tokens(study.background) != tokens(
        saved.background.get(USERS_FILE, "")
    ):
        doubts.append("This study's background.pl is not used: the rules keep their own.")
    if own.cut != recipe.cut:
        doubts.append(
            f"The rules were mined on {_pieces(recipe)} and this study has {_pieces(own)}. Rules "
            "about a segment's length, measures or needed objects may mean something else here."
        )
    if saved.origin.simulated and not study.settings.simulated:
        doubts.append("The rules were mined on simulated data and say nothing about real people.")
    return prepared, doubts


def why_not_on(study: Study, recipe: Recipe, clauses: dict[int, Clause]) -> dict[int, str]:
    """For each rule that would mean something else on this study's clock or log, the reason."""
    logged_hz, columns = Recipe.for_study(study, recipe.preset).logged_hz, recipe.measure_columns
    reasons = {}
    for rule_id, clause in clauses.items():
        needs = {
            columns[name].measure.words: columns[name].measure.least_rate_hz
            for literal in clause.body
            for name in literal.args
            if isinstance(name, str) and name in columns
        }
        if any(literal.name in _ABOUT_LINES for literal in clause.body):
            needs["shape of the speed"] = LEAST_RATE_OF_LINES_HZ
        if lost := [what for what, hz in needs.items() if _too_slow(recipe, logged_hz, hz)]:
            reasons[rule_id] = (
                f"{_rates(recipe, logged_hz)}, which changes the {lost[0]}. For a rule that holds "
                f"at this rate, mine again with `[signal] rate = {logged_hz:g}`."
            )
        elif lacking := lacking_events(clause, study):
            reasons[rule_id] = (
                f"It rests on {lacking} in the application's log, and this study has none. Name "
                "its log under [events] in study.toml."
            )
    return reasons


def lacking_columns(saved: RuleSet, clauses: Iterable[Clause], study: Study) -> list[str]:
    """Warn of columns that the saved rules rely on and this study does not fill."""

    def filled(column: str) -> bool:
        return column in study.segments and bool(study.segments[column].fillna("").ne("").any())

    warnings, wanted = [], saved.settings.error_type
    names = {literal.name for clause in clauses for literal in clause.body}
    if names & {"after_task_switch", "before_task_switch"} and not filled("task"):
        warnings.append("This study has no task column, so rules about task switches never fire.")
    if wanted and (study.segments["micro_error"] == 1).any() and not filled("error_type"):
        warnings.append(
            f"The rules are about errors of the type {wanted}, and this study names no types. "
            "Add an error_type column before you trust the counts of errors."
        )
    return warnings


def _pieces(recipe: Recipe) -> str:
    return (
        f"windows of {recipe.cut:g} s"
        if isinstance(recipe.cut, float)
        else recipe.cut or "subtasks"
    )


def _too_slow(recipe: Recipe, logged_hz: float, least_hz: float) -> bool:
    mined_hz = np.fmin(recipe.rate_hz, recipe.logged_hz)
    return bool(logged_hz < min(mined_hz / SAME_RATE_RATIO, _CLOCK_SLACK * least_hz))


def _rates(recipe: Recipe, logged_hz: float) -> str:
    mined_hz = min(recipe.rate_hz, recipe.logged_hz)
    return f"The rules were mined at {mined_hz:g} Hz and this study was logged at {logged_hz:g} Hz"


def _saved_recipe(saved: Recipe, own: Recipe, study: Study) -> Recipe:
    """The saved recipe, but for what the new study says about its own logger's gaps."""
    if set(saved.hands) - set(own.hands) or saved.dimensions != own.dimensions:
        raise InputError(
            f"The rules were mined on {_tracking(saved)}, but this study has {_tracking(own)}. "
            "Choose the same coordinates under [traces] in its study.toml."
        )
    if missing := [name for name in saved.sensors if name not in own.sensors]:
        raise InputError(
            f"The rules were mined with the sensor {missing[0]}, which this study does not use. "
            "Name it under [signal] sensors in its study.toml."
        )
    stated = study.settings.signal.model_fields_set
    return replace(
        saved,
        max_gap_s=own.max_gap_s if "max_gap" in stated else max(saved.max_gap_s, own.max_gap_s),
        missing_rows=own.missing_rows if "missing_rows" in stated else saved.missing_rows,
    )


def _tracking(recipe: Recipe) -> str:
    hands = "one hand" if len(recipe.hands) == 1 else "two hands"
    return f"{hands} in {recipe.dimensions} dimensions"
