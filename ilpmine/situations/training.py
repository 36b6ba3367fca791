"""Fit an HMM to each situation, and calibrate it on windows that it has not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.core.prose import listed
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.calibration import ScoreMap, fit_temperature
from ilpmine.situations.fitting import fit_hmm
from ilpmine.situations.hmm import Hmm, score_stacked
from ilpmine.situations.labels import LabelledFolder, read_map
from ilpmine.situations.model import Situation, SituationModel
from ilpmine.situations.scaling import Scaler
from ilpmine.situations.stream import Duration, FrameLayout
from ilpmine.situations.training_windows import TrainingWindows, gather_labelled
from ilpmine.situations.transitions import map_for

DEFAULT_STATES = 4
MAX_STATES = 32
MAX_SITUATIONS = 200
_FOLDS = 3


@dataclass(frozen=True, eq=False)
class TrainingPlan:
    """What training needs besides windows: the layout, a given map's edges, and the states."""

    layout: FrameLayout
    edges: pd.DataFrame | None = None
    states: int = DEFAULT_STATES

    @classmethod
    def for_folder(
        cls, folder: LabelledFolder, moves: TableSource | None, window: Duration | None, states: int
    ) -> Self:
        """Check the training options, and read the map."""
        if not 1 <= states <= MAX_STATES:
            raise InputError(f"states is {states}. Give a number from 1 to {MAX_STATES}.")
        edges = None if moves is None else read_map(moves, sorted(set(folder.labels["label"])))
        return cls(FrameLayout.for_signal(folder.first, window), edges, states)

    def unlabelled(self, examples: TrainingWindows) -> list[str]:
        """The situations that are on the map and have no labelled window."""
        mapped = set() if self.edges is None else {*self.edges["from"], *self.edges["to"]}
        return sorted(mapped - set(examples.label))


def train_on_folder(folder: LabelledFolder, plan: TrainingPlan, jobs: int | None) -> SituationModel:
    """Train on a folder's labels, and say where there are too few."""
    examples = gather_labelled(folder, plan.layout, jobs)
    if unlabelled := plan.unlabelled(examples):
        warn(f"The map has {listed(unlabelled)}, without labels; `cluster` can place them.")
    model = train_model(examples, folder.labels, plan)
    if few := [each.name for each in model.situations if each.acceptance is None]:
        warn(f"Too little of {listed(few)} is labelled to calibrate its score. Label more of it.")
    return model


def train_model(
    examples: TrainingWindows, labels: pd.DataFrame, plan: TrainingPlan
) -> SituationModel:
    """Train on `examples`; the intervals in `labels` show how situations follow each other."""
    distinct, codes = np.unique(examples.label, return_inverse=True)
    names: list[str] = distinct.tolist()
    _check_count(names, plan.layout)
    scaler = Scaler.fit(examples.windows.reshape(-1, examples.windows.shape[2]))
    windows = scaler(examples.windows)
    folds = _calibration_folds(examples, codes)
    drift = (plan.layout.length - 1) * _between_signals(examples, windows)
    rivals = np.empty((len(examples), len(names)))
    situations = []
    with stage("Fitting HMMs", len(names)) as advance:
        for code, name in enumerate(names):
            member = codes == code
            hmm = fit_hmm(windows[member], plan.states)
            judges = _fold_models(examples, windows, member, folds, plan)
            alone = np.empty(len(examples))
            for held, judge in judges or [(np.full(len(examples), True), hmm)]:
                scores = score_stacked([judge, judge.widened(drift)], windows[held])
                alone[held], rivals[held, code] = scores.T
            situations.append(_calibrate(name, hmm, alone, member, bool(judges)))
            advance()
    temperature = fit_temperature(rivals, codes, plan.layout.length)
    situation_map = map_for(labels, plan.edges, names, plan.layout.window)
    return SituationModel(plan.layout, scaler, situations, drift, temperature, situation_map)


def _check_count(names: list[str], layout: FrameLayout) -> None:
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


def _between_signals(examples: TrainingWindows, windows: Floats) -> Floats:
    """The covariance of how one situation's mean differs from recording to recording.

    Such an offset, as from a sensor worn askew, is one fact, but an HMM counts it anew in each
    frame. Widening every state by it once for each further frame of a window undoes that.
    """
    groups = pd.DataFrame(windows.mean(axis=1)).groupby([examples.label, examples.signal])
    means, sizes = groups.mean(), groups.size().to_numpy()
    offsets = (means - means.groupby(level=0).transform("mean")).to_numpy()
    return (offsets.T * sizes) @ offsets / sizes.sum()


def _calibration_folds(examples: TrainingWindows, codes: Ints) -> Ints:
    """Folds by participant; a situation seen in only one fold is cut into stretches of time."""
    folds = np.unique(examples.participant, return_inverse=True)[1] % _FOLDS
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        if np.ptp(folds[rows]) == 0:
            in_order = rows[np.lexsort((examples.start[rows], examples.signal[rows]))]
            folds[in_order] = np.arange(len(rows)) * _FOLDS // len(rows)
    return folds


def _fold_models(
    examples: TrainingWindows, windows: Floats, member: Bools, folds: Ints, plan: TrainingPlan
) -> list[tuple[Bools, Hmm]]:
    """Each fold's windows with an HMM fitted without them; empty if there are too few."""
    held = [folds == fold for fold in np.unique(folds)]
    fitted = [member & ~_touching(examples, member & each, plan.layout) for each in held]
    if not all(chosen.any() for chosen in fitted):
        return []
    return list(
        zip(held, (fit_hmm(windows[chosen], plan.states) for chosen in fitted), strict=True)
    )


def _touching(examples: TrainingWindows, chosen: Bools, layout: FrameLayout) -> Bools:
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
