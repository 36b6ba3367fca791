"""The things other than movement that may explain the labels, as columns of a regression."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence import own_movement
from ilpmine.evidence.design import (
    MOST_LEVELS,
    Column,
    Design,
    codes,
    commonest,
    curve,
    group_means,
)
from ilpmine.evidence.runs import LAGS, earlier_labels

SESSION = "session"
CONTEXT = "context"
LENGTH = "segment length"
SUBTASK = "subtask"
PLACE = "place in the session"
TRACKING = "lost tracking"
RUNS = "runs of errors"
DRIFT = "drift in movement"

# A curve is enough for few errors. With many, a test would notice where it fits badly.
ERRORS_FOR_DETAIL = 100
FEW_VALUES = 8
FEW_COLUMNS = 2
# In standard deviations above chance, and as a share of the usual prior.
NOTABLE, QUIET_SHARE = 1.5, 0.05
MOST_CROSSED_LEVELS = 4
MOST_CROSSED_COLUMNS = 120

# Prior standard deviations, in log odds. They steady the fit of a few errors to many columns.
WIDE_SD = 2.5
SLOPE_SD = 2.0
LEVEL_SD = 1.5
DETAIL_SD = 1.0
MINOR_SD = 0.5

Block = tuple[Floats | Bools, float | list[float]]


@dataclass(frozen=True, eq=False)
class Term:
    """One possible explanation. If `lagged`, its columns are earlier labels."""

    name: str
    features: Floats
    prior_sd: Floats
    lagged: bool = False

    @classmethod
    def of(cls, name: str, *blocks: Block) -> "Term":
        """Join blocks of columns, each with its prior, leaving out columns that never vary."""
        features = np.column_stack([block for block, _ in blocks]).astype(float)
        sd = np.concatenate([np.full(np.c_[block].shape[1], sd) for block, sd in blocks])
        varies = (features != features[:1]).any(axis=0)
        return cls(name, features.compress(varies, axis=1), sd[varies])


def baseline_terms(design: Design, labels: Bools) -> list[Term]:
    """Describe every explanation that varies in this study."""
    detailed = labels.sum() >= ERRORS_FOR_DETAIL
    ranks = (
        None if design.measures is None else own_movement.relative_ranks(design, design.measures)
    )
    terms = [
        _length(design, detailed),
        Term.of(SUBTASK, (design.subtask[:, None] == design.common_subtasks, LEVEL_SD)),
        _previous_subtask(design),
        _place(design, detailed),
        *([] if design.recording is None else [_recording(design.recording, detailed)]),
        Term(RUNS, earlier_labels(design, labels), np.full(len(LAGS), SLOPE_SD), lagged=True),
        *([] if design.tracking is None else [_tracking(design.tracking, detailed)]),
        *(
            []
            if ranks is None
            else [Term.of(DRIFT, (own_movement.drift(design, ranks), DETAIL_SD))]
        ),
        *_columns(design, ranks, labels),
    ]
    return [term for term in terms if term.features.size]


def _length(design: Design, detailed: bool) -> Term:
    """Duration, both absolute and relative to the subtask."""
    duration = _standardised(np.log(design.duration_s))
    relative = _standardised(duration, codes(design.subtask))
    steps = [_steps(duration), _steps(relative)] if detailed else []
    return Term.of(
        LENGTH, (curve(duration), [SLOPE_SD, DETAIL_SD]), (curve(relative), MINOR_SD), *steps
    )


def _previous_subtask(design: Design) -> Term:
    """Several may each make the next subtask harder, by too little for any one to be noticed."""
    before = design.earlier(codes(design.subtask).astype(float) + 1, range(1, 2)).astype(np.int64)
    return Term.of(CONTEXT, (_indicators(before), DETAIL_SD))


def _recording(recording: Floats, detailed: bool) -> Term:
    return Term.of(SESSION, *(block for each in recording.T for block in _column(each, detailed)))


def _place(design: Design, detailed: bool) -> Term:
    """Fatigue and practice, by share of the session and by count; and any rest just before."""
    share = _standardised((design.place + 0.5) / np.bincount(design.visit)[design.visit])
    count = _standardised(np.log1p(design.place))
    blocks: list[Block] = [(curve(share), [SLOPE_SD, DETAIL_SD]), (count, DETAIL_SD)]
    blocks += [_steps(share), _steps(count)] if detailed else [(_steps(share)[0], MINOR_SD)]
    if design.start_s is not None:
        end_s = np.asarray(design.start_s + design.duration_s, dtype=np.float64)
        ended_s = design.earlier(end_s, range(1, 2))
        rest_s = np.where(design.place > 0, np.round(design.start_s - ended_s, 1).clip(0), 0)
        blocks.append((_standardised(np.log1p(rest_s)), DETAIL_SD))
    return Term.of(PLACE, *blocks)


def _tracking(tracking: Floats, detailed: bool) -> Term:
    blocks: list[Block] = [(tracking.sum(axis=1) > 0, WIDE_SD)]
    for trouble in {column.tobytes(): column for column in tracking.T}.values():
        blocks += [(trouble > 0, LEVEL_SD), (_standardised(np.sqrt(trouble)), DETAIL_SD)]
        if trouble.any():
            blocks.append(
                (trouble[:, None] > _edges(trouble[trouble > 0], 8 if detailed else 3), 1)
            )
    return Term.of(TRACKING, *blocks)


def _columns(design: Design, ranks: Floats | None, labels: Bools) -> Iterator[Term]:
    """Each further column; and how those of few levels combine with others and subtasks."""
    n_errors, blocks = int(labels.sum()), {}
    detailed = n_errors >= ERRORS_FOR_DETAIL
    levels = {name: codes(values.astype(str)) for name, values in design.columns.items()}
    for name, values in design.columns.items():
        varies = codes(design.person, levels[name]).max() > design.person.max()
        blocks[name] = _column(values, detailed) if varies else []
        if varies and ranks is not None and (shapes := _shapes(values, levels[name])).size:
            blocks[name].append((own_movement.response(design, ranks, shapes), DETAIL_SD))
    few = {name: level for name, level in levels.items() if level.max() < MOST_CROSSED_LEVELS}
    crossed = [
        (b, codes(few[a], few[b])) for a, b in combinations(few, 2) if blocks[b] or blocks[a]
    ]
    crossed += [(name, codes(few[name], design.subtask)) for name in few]
    room = min(n_errors, MOST_CROSSED_COLUMNS)
    for name, level in crossed:
        if level.max() < room:
            blocks[name].append((_indicators(level), DETAIL_SD if detailed else MINOR_SD))
            room -= level.max() + 1
    if len(blocks) > FEW_COLUMNS:
        blocks = {name: [_sifted(b, design, labels) for b in each] for name, each in blocks.items()}
    return (Term.of(name, *each) for name, each in blocks.items() if each)


def _sifted(block: Block, design: Design, labels: Bools) -> Block:
    """Tighten the prior of columns that show no sign of going with errors.

    They can lend little to any rule, and fitting many of them freely would use up the errors.
    """
    features, sd = np.c_[block[0]].astype(float), np.asarray(block[1])
    features = (features - group_means(features, design.stretch)) * sd
    information = labels.var() * features.T @ features
    inverse = np.linalg.inv(information + np.eye(len(information)))
    slope, by_chance = labels @ features, (inverse * information).sum()
    notable = slope @ inverse @ slope > by_chance + NOTABLE * np.sqrt(2 * by_chance)
    return block if notable else (block[0], (QUIET_SHARE * sd).tolist())


def _column(values: Column, detailed: bool) -> list[Block]:
    if values.dtype.kind != "f":
        return [(_indicators(values), SLOPE_SD)]
    missing = np.isnan(values)
    if len(np.unique(values)) <= 2:
        return [(_indicators(values.astype(str)), SLOPE_SD)]
    # Ranks, which no outlier can flatten; and the values too, since ranks hide a gap between them.
    score = _standardised(pd.Series(values).rank(pct=True).fillna(0.5).to_numpy())
    blocks: list[Block] = [(curve(score), [SLOPE_SD, DETAIL_SD]), (missing, WIDE_SD)]
    blocks.append(
        (_standardised(np.where(missing, np.nanmedian(values.astype(float)), values)), DETAIL_SD)
    )
    if len(np.unique(values)) <= FEW_VALUES:
        return [*blocks, (_indicators(values.astype(str)), LEVEL_SD)]
    return [*blocks, _steps(score) if detailed else (_steps(score)[0], MINOR_SD)]


def _shapes(values: Column, level: Ints) -> Floats:
    """The few ways in which one person's movement could follow a column."""
    if level.max() < MOST_CROSSED_LEVELS:
        return (level[:, None] == np.arange(level.max())).astype(float)
    if values.dtype.kind == "f":
        return pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    return np.zeros((len(level), 0))


def _indicators(values: Column | Ints) -> Bools:
    return values[:, None] == commonest(values, MOST_LEVELS, fewest_rows=2)


def _standardised(values: Floats, group: Ints | None = None) -> Floats:
    """Scale within each group, borrowing a little of the pooled spread for small groups."""
    group = np.zeros(len(values), dtype=np.int64) if group is None else group
    centred = values - group_means(values, group)
    variance = (np.bincount(group, centred**2) + 2 * centred.var()) / (np.bincount(group) + 2)
    return np.clip(centred / np.sqrt(variance + 1e-10)[group], -4, 4)


def _steps(values: Floats) -> tuple[Bools, float]:
    """Let the odds jump at any decile."""
    return values[:, None] > _edges(values, 10), DETAIL_SD


def _edges(values: Floats, parts: int) -> Floats:
    return np.unique(np.quantile(values, np.arange(1, parts) / parts, method="lower"))
