"""A trained recogniser, and its file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.store.output import output_file
from ilpmine.io.store.ownership import FileKind
from ilpmine.io.store.records import RecordKind
from ilpmine.io.store.workspace import finish_swap
from ilpmine.situations.calibration import ScoreMap
from ilpmine.situations.hmm import Hmm, score_windows
from ilpmine.situations.scaling import Scaler
from ilpmine.situations.stream import FrameLayout, Stream
from ilpmine.situations.transitions import SituationMap

# The fields of `SituationModel` and of its parts are the stored form: to change one, migrate.
RECORD = RecordKind("situations model", "train the model again")
MODEL_FILE = FileKind(RECORD.name, (f'"kind": "{RECORD.name}"',))


@dataclass(frozen=True, eq=False)
class Situation:
    """One situation's HMM and score map.

    `windows` is how many it was fitted to. `acceptance` and `rejection` are the shares of
    held-out windows, inside and outside it, that fell on the right side of 0.5; they are None
    where no window could be held out.
    """

    name: str
    hmm: Hmm
    score_map: ScoreMap
    windows: int
    acceptance: float | None
    rejection: float | None


@dataclass(frozen=True, eq=False)
class SituationModel:
    """Everything that labelling needs.

    Where situations compete, their HMMs are widened by the covariance `drift`, and likelihoods
    are divided by `temperature`. A score judges one situation alone, by its HMM as fitted.
    """

    layout: FrameLayout
    scaler: Scaler
    situations: list[Situation]
    drift: Floats
    temperature: float
    map: SituationMap

    @property
    def names(self) -> list[str]:
        """The situations' names, in the order of every array."""
        return [situation.name for situation in self.situations]

    @cached_property
    def _rivals(self) -> list[Hmm]:
        return [situation.hmm.widened(self.drift) for situation in self.situations]

    def log_likelihoods(self, stream: Stream) -> Floats:
        """Log likelihood (steps, situations) of every window of `stream`, for comparing them."""
        frames = self.scaler(stream.frames)
        return score_windows(self._rivals, frames, stream.starts, self.layout.length)

    def scores(self, stream: Stream, path: Ints | None = None) -> Floats:
        """The score (steps, situations) of every window; given a path, only those on it.

        The log likelihood of a partly missing window is scaled up to that of a whole one.
        """
        frames, length = self.scaler(stream.frames), self.layout.length
        observed = 1 - np.isnan(stream.frames).mean(axis=1)
        share = Windows(stream.starts, stream.starts + length).sums(observed) / length
        scores = np.zeros((len(stream.starts), len(self.situations)))
        for code, situation in enumerate(self.situations):
            steps = np.arange(len(scores)) if path is None else np.flatnonzero(path == code)
            starts = stream.starts[steps]
            needed = Windows(
                starts, np.minimum(starts + length, np.append(starts[1:], len(frames)))
            )
            packed = Windows.packed(needed.lengths).start
            values = score_windows([situation.hmm], frames[needed.rows()], packed, length)[:, 0]
            scores[steps, code] = situation.score_map(values / share[steps])
        return scores

    def summary(self) -> pd.DataFrame:
        """One row a situation: windows, states, and held-out acceptance and rejection."""
        rows = [
            (each.name, each.windows, len(each.hmm.initial), each.acceptance, each.rejection)
            for each in self.situations
        ]
        return pd.DataFrame(rows, columns=["label", "windows", "states", "acceptance", "rejection"])

    def to_json(self) -> dict[str, Any]:
        """The summary as plain values; `save` writes the whole model."""
        return {
            "columns": self.layout.columns,
            "rate_hz": self.layout.rate,
            "window_s": self.layout.window,
            "map": self.map.source,
            "situations": self.summary().to_dict("records"),
        }

    def save(self, path: Path | str) -> None:
        """Write the model as one JSON file. Any other file at `path` is refused, not replaced."""
        with output_file(path, MODEL_FILE) as staging:
            RECORD.write(self, staging)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Open a saved model, or the one in a folder that `cluster` wrote."""
        file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
        if file.suffix.lower() == ".csv":
            raise InputError(f"{file} is a table, where a model is needed. Give the model first.")
        finish_swap(file.parent)
        model = RECORD.read(file, cls)
        with RECORD.reading(file):
            model._check()
        return model

    def _check(self) -> None:
        """The compiled loops trust these sizes."""
        count = len(self.situations)
        widths: set[float] = {len(self.layout.features_of(list(self.layout.columns)))}
        widths |= {len(array) for array in vars(self.scaler).values()}
        widths |= {hmm.means.shape[1] / 2 for hmm in self._rivals}
        if len(widths) > 1 or (*self.map.moves.shape, *self.map.stays.shape) != (count,) * 3:
            raise ValueError("its parts disagree in size")
        sizes = [self.temperature, self.layout.rate, self.layout.length, *self.scaler.spread]
        numbers = [*self.scaler.centre, *self.map.moves.ravel(), *self.map.stays]
        if not (count and np.all(np.array(sizes) > 0) and np.isfinite(numbers).all()):
            raise ValueError("it holds impossible values")
