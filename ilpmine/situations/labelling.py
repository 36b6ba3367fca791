"""Decode a stream into segments under the map."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.timescale import Timescale
from ilpmine.situations.calibration import log_posteriors
from ilpmine.situations.kernels import best_path
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.model import SituationModel
from ilpmine.situations.stream import Stream, to_stream
from ilpmine.situations.transitions import USUAL_STAY_WINDOWS, SituationMap

THRESHOLD = 0.5
UNKNOWN = "unknown"

_CHANCE_FAILURES = 0.15
_DOUBTFUL_SHARE_TO_MENTION = 0.1
# No single window may rule a situation out: a knock on the sensor would force a change.
_LEAST_POSTERIOR = 1e-4
# Finite, so that labels which contradict the map still leave a path.
_AGAINST_A_KNOWN_LABEL = -1e3


@dataclass(frozen=True, eq=False)
class Labelling:
    """Segments (`signal`, `start`, `end`, `label`, `score`, `doubtful`), timed in seconds.

    `no_data_s` is the time without a label, for lack of data. `scales` describe each signal's
    own clock, on which `segments` gives its times.
    """

    in_seconds: pd.DataFrame
    no_data_s: float
    scales: dict[str, Timescale]

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The segments, with times written as the signals write them."""
        parts = [
            rows.assign(**{end: self._written(rows[end], str(name)) for end in ("start", "end")})
            for name, rows in self.in_seconds.groupby("signal", sort=False)
        ]
        return pd.concat(parts).sort_index() if parts else self.in_seconds

    def _written(self, seconds: pd.Series, signal: str) -> pd.Series:
        scale = self.scales[signal]
        times = (seconds / scale.unit_s).round(6 if scale.kind == "number" else 3)
        return scale.column(times.to_numpy()).set_axis(seconds.index)

    def totals(self) -> pd.DataFrame:
        """One row a situation: `visits`, `seconds`, and `doubtful_seconds` scored under 0.5."""
        seconds = self.in_seconds["end"] - self.in_seconds["start"]
        doubtful = seconds * self.in_seconds["doubtful"]
        table = pd.DataFrame({"visits": 1, "seconds": seconds, "doubtful_seconds": doubtful})
        totals = table.groupby(self.in_seconds["label"]).sum().round(3)
        return totals.sort_values("seconds", ascending=False, kind="stable").reset_index()

    def to_json(self) -> dict[str, Any]:
        """The segments and totals as plain values."""
        is_text = any(scale.kind != "number" for scale in self.scales.values())
        times = {end: self.segments[end].map(str) for end in ("start", "end") if is_text}
        return {
            "segments": self.segments.assign(**times).to_dict("records"),
            "situations": self.totals().to_dict("records"),
            "no_data_seconds": round(self.no_data_s, 3),
        }


def evidence_from(log_likelihoods: Floats, temperature: float) -> Floats:
    """What each window says for each situation, as a bounded log probability."""
    evidence = log_posteriors(log_likelihoods, temperature)
    return np.maximum(evidence, np.log(_LEAST_POSTERIOR), out=evidence)


def decode(stream: Stream, evidence: Floats, situation_map: SituationMap) -> Ints:
    """The most likely situation at each step. A visit lasts at least a window.

    Each unbroken run is decoded afresh, since anything may have happened in a gap.
    """
    overlap = stream.layout.steps_per_window
    stay, move = situation_map.log_weights(overlap)
    path = np.empty(len(evidence), dtype=np.int64)
    for run in stream.step_runs.slices():
        path[run] = best_path(evidence[run] / overlap, stay, move, overlap)
    return path


def visits(stream: Stream, path: Ints) -> Windows:
    """The steps of each unbroken visit to one situation."""
    first = np.union1d(np.flatnonzero(np.diff(path)) + 1, stream.step_runs.start)
    return Windows.packed(np.diff(first, append=len(path)))


def doubtful_steps(stream: Stream, scores: Floats) -> Bools:
    """Where the score stays mostly under the threshold for several windows.

    At the equal-error threshold some windows fail by chance, so they are decoded like situations.
    """
    agrees = (scores >= THRESHOLD)[:, None] == [True, False]
    evidence = np.log(np.where(agrees, 1 - _CHANCE_FAILURES, _CHANCE_FAILURES))
    return decode(stream, evidence, SituationMap.free(np.full(2, USUAL_STAY_WINDOWS))) == 1


def segments_from(
    stream: Stream, path: Ints, names: list[str], scores: Floats, reject: bool
) -> pd.DataFrame:
    """One row a visit: `start`, `end`, `label`, mean `score`, and the share that is `doubtful`."""
    doubtful = doubtful_steps(stream, scores)
    if reject:
        path, names = np.where(doubtful, len(names), path), [*names, UNKNOWN]
    spans, (start, end) = visits(stream, path), stream.step_times
    score, share = (
        np.add.reduceat(each, spans.start) / spans.lengths for each in (scores, 1.0 * doubtful)
    )
    return pd.DataFrame(
        {
            "start": start[spans.start].round(6),
            "end": end[spans.stop - 1].round(6),
            "label": np.array(names)[path[spans.start]],
            "score": score.round(4),
            "doubtful": share.round(4),
        }
    )


def label_stream(
    model: SituationModel, stream: Stream, known: pd.DataFrame | None = None, reject: bool = False
) -> pd.DataFrame:
    """The segments of one stream. The path keeps to the `known` labels, where there are any."""
    evidence = evidence_from(model.log_likelihoods(stream), model.temperature)
    if known is not None:
        known = known[known["label"].isin(model.names)]
        middles = np.mean(stream.step_times, axis=0)
        spans = Windows.from_intervals(middles, known["start"], known["end"])
        codes = np.repeat(pd.Index(model.names).get_indexer(known["label"]), spans.lengths)
        evidence[spans.rows()] = _AGAINST_A_KNOWN_LABEL * (1 - np.eye(len(model.names))[codes])
    path = decode(stream, evidence, model.map)
    return segments_from(stream, path, model.names, model.scores(stream, path).sum(axis=1), reject)


def label_folder(
    model: SituationModel, folder: LabelledFolder, jobs: int | None, reject: bool = False
) -> Labelling:
    """Label every signal. Doubts become warnings."""
    found = folder.each(partial(_label_signal, model, reject), "Labelling", jobs)
    parts, scales, missing_s = zip(*found, strict=True)
    segments = pd.concat(parts, ignore_index=True)
    if empty := [name for name, part in zip(folder.sources, parts, strict=True) if part.empty]:
        problem = (
            f"{listed(empty)}: no stretch of data fills a window of {model.layout.window:g} s."
        )
        if segments.empty:
            raise InputError(f"{problem} Give a longer recording.")
        warn(problem)
    no_data_s, partial_s = map(sum, zip(*missing_s, strict=True))
    if partial_s:
        warn(f"For {partial_s:,.1f} s some columns are missing; labels there rest on the others.")
    seconds = segments["end"] - segments["start"]
    doubtful = seconds @ segments["doubtful"] / seconds.sum()
    if doubtful > _DOUBTFUL_SHARE_TO_MENTION:
        warn(
            f"{doubtful:.0%} of the time scores under {THRESHOLD} for its label. It may show "
            "situations that were never labelled, or sensors that were worn differently."
        )
    return Labelling(segments, no_data_s, dict(zip(folder.sources, scales, strict=True)))


def _label_signal(
    model: SituationModel, reject: bool, signal: Signal, known: pd.DataFrame
) -> tuple[pd.DataFrame, Timescale, tuple[float, float]]:
    """The segments, their clock, and the seconds without data and with only some columns."""
    stream = to_stream(signal, model.layout)
    segments = label_stream(model, stream, known, reject)
    segments.insert(0, "signal", signal.name)
    n_frames = round((stream.time[-1] - stream.time[0]) * model.layout.rate) + 1
    incomplete = np.isnan(stream.frames.sum(axis=1))[stream.runs.rows()]
    rate = model.layout.rate
    return segments, signal.scale, ((n_frames - len(incomplete)) / rate, incomplete.sum() / rate)
