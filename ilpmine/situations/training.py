"""Fit an HMM to each situation, and calibrate it on windows that it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.situations.calibration import ScoreMap, fit_temperature
from ilpmine.situations.examples import Examples
from ilpmine.situations.fitting import fit_hmm
from ilpmine.situations.hmm import Hmm, score_stacked
from ilpmine.situations.model import Situation, SituationModel
from ilpmine.situations.scaling import Scaler
from ilpmine.situations.stream import Layout
from ilpmine.situations.transitions import map_for

DEFAULT_STATES = 4
MAX_SITUATIONS = 200
_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Recipe:
    """What training needs besides windows: the layout, a given map's edges, and the states."""

    layout: Layout
    edges: pd.DataFrame | None = None
    states: int = DEFAULT_STATES


def train_model(examples: Examples, labels: pd.DataFrame, recipe: Recipe) -> SituationModel:
    """Train on `examples`; the intervals in `labels` show how situations follow each other."""
    distinct, codes = np.unique(examples.label, return_inverse=True)
    names: list[str] = distinct.tolist()
    _check_count(names, recipe.layout)
    scaler = Scaler.fit(examples.windows.reshape(-1, examples.windows.shape[2]))
    windows = scaler(examples.windows)
    folds = _calibration_folds(examples, codes)
    drift = (recipe.layout.length - 1) * _between_signals(examples, windows)
    rivals = np.empty((len(examples), len(names)))
    situations = []
    with stage("Fitting HMMs", len(names)) as advance:
        for code, name in enumerate(names):
            member = codes == code
            hmm = fit_hmm(windows[member], recipe.states)
            judges = _fold_models(examples, windows, member, folds, recipe)
            alone = np.empty(len(examples))
            for held, judge in judges or [(np.full(len(examples), True), hmm)]:
                scores = score_stacked([judge, judge.widened(drift)], windows[held])
                alone[held], rivals[held, code] = scores.T
            situations.append(_calibrate(name, hmm, alone, member, bool(judges)))
            advance()
    temperature = fit_temperature(rivals, codes, recipe.layout.length)
    situation_map = map_for(labels, recipe.edges, names, recipe.layout.window)
    return SituationModel(recipe.layout, scaler, situations, drift, temperature, situation_map)


def _check_count(names: list[str], layout: Layout) -> None:
    if len(names) < 2:
        raise InputError(
            f"Telling situations apart takes at least two, and {len(names)} can be used. Label "
            f"intervals of at least {layout.window:g} s in each, where no column is empty."
        )
    if len(names) > MAX_SITUATIONS:
        raise InputError(
            f"There are {len(names)} different labels; the limit is {MAX_SITUATIONS}. "
            "Check that the label column names situations and holds no free text."
        )


def _between_signals(examples: Examples, windows: Floats) -> Floats:
    """The covariance of how one situation's mean differs from recording to recording.

    Such an offset, as from a sensor worn askew, is one fact, but an HMM counts it anew in each
    frame. Widening every state by it once for each further frame of a window undoes that.
    """
    groups = pd.DataFrame(windows.mean(axis=1)).groupby([examples.label, examples.signal])
    means, sizes = groups.mean(), groups.size().to_numpy()
    offsets = (means - means.groupby(level=0).transform("mean")).to_numpy()
    return (offsets.T * sizes) @ offsets / sizes.sum()


def _calibration_folds(examples: Examples, codes: Ints) -> Ints:
    """Folds by participant; a situation seen in only one fold is cut into stretches of time."""
    folds = np.unique(examples.participant, return_inverse=True)[1] % _FOLDS
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        if np.ptp(folds[rows]) == 0:
            in_order = rows[np.lexsort((examples.start[rows], examples.signal[rows]))]
            folds[in_order] = np.arange(len(rows)) * _FOLDS // len(rows)
    return folds


def _fold_models(
    examples: Examples, windows: Floats, member: Bools, folds: Ints, recipe: Recipe
) -> list[tuple[Bools, Hmm]]:
    """Each fold's windows with an HMM fitted without them; empty if there are too few."""
    held = [folds == fold for fold in np.unique(folds)]
    fitted = [member & ~_touching(examples, member & each, recipe.layout) for each in held]
    if not all(chosen.any() for chosen in fitted):
        return []
    return list(
        zip(held, (fit_hmm(windows[chosen], recipe.states) for chosen in fitted), strict=True)
    )


def _touching(examples: Examples, chosen: Bools, layout: Layout) -> Bools:
    """The chosen windows and their neighbours that share a frame with one."""
    order = np.lexsort((examples.start, examples.signal))
    signal, inside = examples.signal[order], chosen[order]
    near = np.diff(examples.start[order]) < layout.window - 0.5 / layout.rate
    overlap = near & (signal[1:] == signal[:-1])
    touching = chosen.copy()
    touching[order[1:][overlap & inside[:-1]]] = True
    touching[order[:-1][overlap & inside[1:]]] = True
    return touching


def _calibrate(name: str, hmm: Hmm, values: Floats, member: Bools, held_out: bool) -> Situation:
    score_map = ScoreMap.fit(values, member)
    accepted = score_map(values) >= 0.5
    acceptance = float(accepted[member].mean()) if held_out else None
    rejection = float(1 - accepted[~member].mean()) if held_out else None
    return Situation(name, hmm, score_map, int(member.sum()), acceptance, rejection)
