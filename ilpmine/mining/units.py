"""Whether new sessions are on the scale that the rules were mined on."""

from dataclasses import replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Ints
from ilpmine.io.study.records import Study
from ilpmine.io.tables.headers import length_ratio
from ilpmine.mining.measured import MeasuredSegments

# Cohorts differ in speed by less than this, and neighbouring metric units by ten.
MAX_SCALE_RATIO = 4.0
MAX_SESSION_SCALE_RATIO = 20.0
# Centimetres and inches differ by little more than this, which a cohort of some size seldom does.
MAX_UNSTATED_SCALE_RATIO = 2.0
FEWEST_PEOPLE_OF_A_COHORT = 5
_MOVEMENT = "the speed"


def in_unit(study: Study, unit: str | None) -> Study:
    """Convert the positions, where both their unit and the wanted one are known lengths."""
    if (scale := length_ratio(study.settings.length_unit, unit)) == 1:
        return study
    traces = {
        session: replace(trace, positions={k: xyz * scale for k, xyz in trace.positions.items()})
        for session, trace in study.traces.items()
    }
    scene = study.scene
    if scene is not None:
        lengths = scene.objects.select_dtypes(float) * scale
        scene = replace(scene, objects=scene.objects.assign(**lengths))  # type: ignore[arg-type]
    return replace(study, traces=traces, scene=scene)


def typical_spread(measured: MeasuredSegments, rows: Ints) -> dict[str, float]:
    """Each signal's median standard deviation within a segment; NaN if it never varies."""
    typical = {}
    for name, signal in measured.signals.items():
        spread = signal.scales[rows, 0]
        varying = spread[spread > 1e-6 * np.nanmax(spread, initial=0)]
        typical[name] = float(np.median(varying)) if len(varying) else np.nan
    return typical


def check_scale(
    measured: MeasuredSegments, tracked: Bools, trained: dict[str, float], units_stated: bool
) -> list[str]:
    """Refuse data on another scale than the training study's, and return warnings of doubts.

    One person may move far less than a cohort, so a single session is refused only when no
    person could explain it.
    """
    recipe = measured.recipe
    unit = f" ({recipe.length_unit})" if recipe.length_unit else ""
    remedy = f"Convert it to that study's units{unit}, or state length_unit in both study.toml."
    is_cohort = measured.segments["participant"].nunique() >= FEWEST_PEOPLE_OF_A_COHORT
    most = MAX_UNSTATED_SCALE_RATIO if is_cohort and not units_stated else MAX_SCALE_RATIO
    problems = [
        f"In this study, {_difference(what, ratio)}, so its units probably differ. {remedy}"
        for what, ratio in _ratios(measured, np.flatnonzero(tracked), trained).items()
        if _factor(ratio) > (most if what == _MOVEMENT else MAX_SCALE_RATIO)
    ]
    if problems:
        raise InputError(*problems)
    warnings = []
    for session, rows in measured.segments.groupby("session", sort=False).indices.items():
        ratio = _ratios(measured, rows[tracked[rows]], trained)[_MOVEMENT]
        found = f"In session {session}, {_difference(_MOVEMENT, ratio)}"
        if _factor(ratio) > MAX_SESSION_SCALE_RATIO:
            problems.append(f"{found}, so its units probably differ. {remedy}")
        elif _factor(ratio) > MAX_SCALE_RATIO:
            warnings.append(f"{found}. Check its units before you trust its scores.")
    if problems:
        raise InputError(*problems)
    return warnings


def _ratios(measured: MeasuredSegments, rows: Ints, trained: dict[str, float]) -> dict[str, float]:
    """New scale over trained scale. An idle hand says nothing about units, so the busier counts."""
    recipe, spread = measured.recipe, typical_spread(measured, rows)
    now, then = (
        np.fmax.reduce([each[hand] for hand in recipe.hands]) for each in (spread, trained)
    )
    sensors = {f"the sensor {name}": spread[name] / trained[name] for name in recipe.sensors}
    return {_MOVEMENT: float(now / then)} | sensors


def _factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def _difference(what: str, ratio: float) -> str:
    size = f"{ratio:.3g} times" if ratio > 1 else f"1/{1 / ratio:.3g} of"
    return f"{what} varies on {size} the scale of the study that was mined"
