"""Whether new sessions are on the scale that the rules were mined on."""

from dataclasses import replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Ints
from ilpmine.io.headers import METRES_IN
from ilpmine.io.study import Study
from ilpmine.mining.preparation import Prepared

# Cohorts differ in speed by less than this, and neighbouring metric units by ten.
MAX_SCALE_RATIO = 4.0


def in_unit(study: Study, unit: str | None) -> Study:
    """Convert the positions, where both their unit and the wanted one are known lengths."""
    have, want = (
        METRES_IN.get((name or "").casefold()) for name in (study.settings.length_unit, unit)
    )
    if not have or not want or have == want:
        return study
    traces = {
        session: replace(
            trace, positions={k: xyz * (have / want) for k, xyz in trace.positions.items()}
        )
        for session, trace in study.traces.items()
    }
    return replace(study, traces=traces)


def typical_spread(prepared: Prepared, rows: Ints) -> dict[str, float]:
    """Each signal's median standard deviation within a segment; NaN if it never varies."""
    typical = {}
    for name, signal in prepared.signals.items():
        spread = signal.scales[rows, 0]
        varying = spread[spread > 1e-6 * np.nanmax(spread, initial=0)]
        typical[name] = float(np.median(varying)) if len(varying) else np.nan
    return typical


def refuse_other_units(prepared: Prepared, trained: dict[str, float]) -> None:
    """Refuse the study if a signal, in all of it or in one session, is on another scale."""
    problems = _scale_problems(prepared, np.flatnonzero(prepared.tracked), trained, "this study")
    if not problems:
        for session, rows in prepared.segments.groupby("session", sort=False).indices.items():
            where = f"session {session}"
            # One person may be far slower than a cohort, so a session gets more room.
            problems += _scale_problems(prepared, rows[prepared.tracked[rows]], trained, where, 2)
    if problems:
        raise InputError(*problems)


def _scale_problems(
    prepared: Prepared, rows: Ints, trained: dict[str, float], where: str, room: float = 1
) -> list[str]:
    problems, recipe = [], prepared.recipe
    unit = f" ({recipe.length_unit})" if recipe.length_unit else ""
    for name, spread in typical_spread(prepared, rows).items():
        ratio = spread / trained[name]
        if max(ratio, 1 / ratio) > MAX_SCALE_RATIO * room:
            size = f"{ratio:.3g} times" if ratio > 1 else f"1/{1 / ratio:.3g} of"
            problems.append(
                f"In {where}, {recipe.signal_words(name)} varies on {size} the scale of the "
                f"study that was mined, so its units probably differ. Convert it to that "
                f"study's units{unit * (name in recipe.hands)}, or state length_unit in both "
                "studies' study.toml."
            )
    return problems
