"""Attention results in the terminal, and the tables and sentences that pages share with it."""

import math

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ilpmine.attention.evaluation import Evaluation, Measures
from ilpmine.attention.grid import composite, interpolated
from ilpmine.attention.habits import Habit
from ilpmine.attention.model import ModelCard
from ilpmine.attention.suggestions import Suggestions
from ilpmine.core.prose import counted
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.report.kit.numbers import estimate, p_value, percent
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import add_row, bar, heading, new_table, note, plain, sparkline

METHOD_NAMES = {"context": "With context", "paper": "Paper's forest", "knn": "k-NN", "sst": "SST"}
NO_HABIT = "These marks single out no shape beyond chance."
HABITS_NOTE = (
    "A window holds a shape if it occurs within half a window of it. p is corrected for the whole "
    "search, against marks rotated in time. It tests a sentence as a whole, not each part."
)
_LEGEND = "Within: the mean AUC inside each series. Avg prec.: average precision."
_REGIONS_LISTED = 15
_FEATURES_LISTED = 6
_LINE_WIDTH, _ENLARGED_WIDTH = 70, 24


def _cells(measures: Measures) -> list[str]:
    return [
        estimate(measures.auc),
        estimate(measures.within_series_auc),
        estimate(measures.average_precision),
        percent(measures.accuracy, 1),
    ]


def evaluation_finding(result: Evaluation) -> str:
    """The result in a sentence."""
    auc = result.methods[0].unseen_series.auc
    knn, sst = (result.method(name).unseen_series.auc.value for name in ("knn", "sst"))
    text = (
        f"On series that it never saw, the model ranks marked windows with an AUC of "
        f"{auc.value:.2f}, against {knn:.2f} for k-NN and {sst:.2f} for SST."
    )
    if result.series < 3:
        return f"{text} Two series are too few to tell that from chance."
    return text if auc.low > 0.5 else f"{text} That may be chance."


def evaluation_scope(result: Evaluation) -> str:
    """What was evaluated."""
    counts = (("viewer", result.viewers), ("view", result.views))
    people = ", ".join(counted(len(names), noun) for noun, names in counts)
    return (
        f"{result.series} series, {people}, {result.windows:,} labelled windows of "
        f"{result.window}, {result.folds} folds"
    )


def evaluation_tables(result: Evaluation) -> list[TextTable]:
    """The tables of an evaluation."""
    headers = [">AUC (95%)", ">Within", ">Avg prec.", ">Accuracy"]
    ours = result.methods[0].unseen_series
    unseen = [[METHOD_NAMES[m.name], *_cells(m.unseen_series)] for m in result.methods]
    split = [
        [METHOD_NAMES[m.name], *_cells(m.paper_split)] for m in result.methods if m.paper_split
    ]
    guessing = [
        "Majority class",
        "0.50",
        "0.50",
        estimate(ours.marked_share),
        percent(ours.majority_accuracy, 1),
    ]
    same = all(m.paper_split in (None, m.unseen_series) for m in result.methods)
    transfer = [
        [t.trained_on, t.tested_on, *_cells(t.measures), percent(t.measures.majority_accuracy, 1)]
        for t in result.transfer
    ]
    viewers = [[v.viewer, estimate(v.pooled.auc), estimate(v.own.auc)] for v in result.per_viewer]
    tables = [
        TextTable("Whole series left out", ["Method", *headers], [*unseen, guessing], _LEGEND),
        TextTable(
            "The paper's split: a viewer and series pair left out",
            ["Method", *headers],
            [*split, guessing],
            "Each series has one viewer, so the two splits are the same."
            if same
            else "Other viewers' marks on the same series stay in training, which can flatter.",
        ),
        TextTable(
            "Transfer between views, on unseen series",
            ["Trained", "Tested", *headers, ">Majority"],
            transfer,
        ),
        TextTable(
            "Each viewer, on unseen series",
            ["Viewer", ">AUC, pooled model", ">AUC, own model"],
            viewers,
        ),
    ]
    return [table for table in tables if table.rows]


def habit_table(title: str, habits: list[Habit]) -> TextTable:
    """The table of what some viewers attend to."""
    rows = [
        [
            h.sentence,
            f"{h.windows:,}",
            *map(percent, (h.marked_share, h.other_share)),
            p_value(h.p_value),
        ]
        for h in habits
    ]
    headers = ["Shape", ">Windows", ">Marked", ">Elsewhere", ">p"]
    return TextTable(title, headers, rows, "" if rows else NO_HABIT)


def suggestion_finding(found: Suggestions) -> str:
    """The suggestions in a sentence."""
    if not found.regions:
        return f"Nothing stands out: no window reaches a score of {found.threshold:.2f}."
    share = (found.scores >= found.threshold).mean()
    return f"{counted(len(found.regions), 'region')} to look at, {share:.0%} of the signal."


def time_text(found: Suggestions, time: float) -> str:
    """A time on the signal's clock, for reading."""
    return str(found.signal.time_label(time)).removesuffix(".0")


def evaluation_view(result: Evaluation) -> RenderableType:
    """What `attention evaluate` prints."""
    tables = [*evaluation_tables(result), _importance(result.importance)]
    opening = [plain(evaluation_finding(result), "bold"), note(evaluation_scope(result))]
    return Group(*opening, *tables)


def model_view(card: ModelCard) -> RenderableType:
    """What `attention train` prints."""
    scope = (
        f"{card.marked_windows:,} of {card.windows:,} windows of {card.window} are marked. "
        f"Viewers: {', '.join(card.viewers)}. Views: {', '.join(card.views)}."
    )
    parts = [*_habits(card.habits), _importance(card.importance)]
    return Group(plain(card.basis(), "bold"), note(scope), *parts)


def habits_view(habits: dict[str, list[Habit]]) -> RenderableType:
    """What `attention explain` prints."""
    tables = (habit_table(f"What {name} attends to", each) for name, each in habits.items())
    return Group(*tables, "", note(HABITS_NOTE))


def suggestions_view(found: Suggestions) -> RenderableType:
    """What `attention suggest` prints."""
    shape = composite(found.signal.values)[:, 0]
    lines = Table.grid(padding=(0, 2))
    add_row(lines, "signal", _sketch(found, shape, found.edges[[0, -1]], _LINE_WIDTH))
    add_row(lines, "score", plain(sparkline(found.scores, _LINE_WIDTH, (0, 1)), "green"))
    regions = new_table(">", "Start", "End", ">Score", "Enlarged")
    for rank, region in enumerate(found.regions[:_REGIONS_LISTED], 1):
        times = (time_text(found, time) for time in (region.start, region.end))
        enlarged = _sketch(found, shape, np.array(region.surroundings), _ENLARGED_WIDTH)
        add_row(regions, rank, *times, estimate(region.score), enlarged)
    if len(found.regions) > _REGIONS_LISTED:
        regions.caption = f"and {len(found.regions) - _REGIONS_LISTED:,} more"
    return Group(
        plain(f"{found.signal.name}: {suggestion_finding(found)}", "bold"),
        note(found.basis),
        "",
        lines,
        *([heading("Regions"), regions] if found.regions else []),
        *_habits(found.habits),
    )


def _sketch(found: Suggestions, values: Floats, times: Floats, width: int) -> Text:
    """The mean of `width` equal stretches between two times, green where it is suggested."""
    edges = np.linspace(times[0], times[1], width + 1)
    stretches = Windows.from_intervals(found.signal.time, edges[:-1], edges[1:])
    inside = (edges[1:] > found.edges[0]) & (edges[:-1] < found.edges[-1])
    means = interpolated(stretches.statistics(values, ["mean"])["mean"])
    text = plain(sparkline(np.where(inside, means, np.nan), width))
    for region in found.regions:
        first, last = (np.array([region.start, region.end]) - edges[0]) / (edges[1] - edges[0])
        if last > 0 and first < width:
            text.stylize("green", max(int(first + 1e-6), 0), math.ceil(last - 1e-6))
    return text


def _habits(habits: list[Habit] | None) -> list[RenderableType]:
    return [] if habits is None else [habit_table("What draws the marks", habits)]


def _importance(importance: dict[str, float]) -> TextTable:
    top = list(importance.items())[:_FEATURES_LISTED]
    rows = [[name, f"{share:.0%}", bar(share / (top[0][1] or 1))] for name, share in top]
    return TextTable("What the forest relies on", ["Feature", ">Share", ""], rows)
