"""Terminal views of situation models, labels, evaluations and forecasts."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from ilpmine.core.prose import counted
from ilpmine.report.kit.numbers import duration, p_statement, percent
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import ACCENT, add_row, bar, heading, new_table, note, plain

if TYPE_CHECKING:
    from ilpmine.situations.discovery import Clustering
    from ilpmine.situations.evaluation import SituationEvaluation
    from ilpmine.situations.features import FeatureSummary
    from ilpmine.situations.forecasting import Forecast
    from ilpmine.situations.labelling import Labelling
    from ilpmine.situations.model import SituationModel

METHOD_NAMES = {
    "windows": "Single windows",
    "smoothed": "Decoded without map",
    "map": "Decoded with map",
}
DETECTOR_NAMES = {
    "generalized": "Generalized, on clusters",
    "generalized_labelled": "Generalized, on situations",
    "window_means": "Difference of window means",
    "simple": "Simple difference",
}
FORECASTER_NAMES = {
    "forecast": "History and time of day",
    "markov_2": "Second-order Markov",
    "markov_1": "First-order Markov",
    "most_frequent": "Most frequent",
}

_SEGMENTS_SHOWN = 30


def _bar(share: float) -> RenderableType:
    return plain(bar(share), ACCENT)


def features_view(summary: FeatureSummary) -> RenderableType:
    """What was extracted."""
    return plain(
        f"{counted(summary.rows, 'row')} at 5 Hz ({duration(summary.rows / 5)}) of "
        f"{counted(len(summary.columns), 'feature')}, written to {summary.path}"
    )


def model_view(model: SituationModel) -> RenderableType:
    """Each situation's HMM, its held-out equal-error rate, and where the map leads from it."""
    table = new_table("Situation", ">Windows", ">States", ">Accepted", ">Rejected", "Leads to")
    for each, moves in zip(model.situations, model.map.moves, strict=True):
        usual = [model.names[at] for at in (-moves).argsort(kind="stable") if moves[at] >= 0.15]
        rates = percent(each.acceptance, 1), percent(each.rejection, 1)
        add_row(
            table, each.name, each.windows, len(each.hmm.initial), *rates, ", ".join(usual) or "any"
        )
    layout = model.layout
    return Group(
        plain(
            f"{len(model.names)} situations from {counted(len(layout.columns), 'column')}",
            "bold",
        ),
        note(f"{layout.window:g} s windows at {layout.rate:.3g} Hz, {model.map.source} map\n"),
        table,
        note("\nShares of held-out windows inside and outside it, judged by score alone."),
    )


def _to_tenths(time: re.Match[str]) -> str:
    return f"{time[1]}.{time[2] or 0}"


def labelling_view(labelling: Labelling) -> RenderableType:
    """The first segments, and the time in each situation."""
    several = labelling.in_seconds["signal"].nunique() > 1
    shown = labelling.in_seconds[:_SEGMENTS_SHOWN]
    table = new_table(*["Signal"] * several, ">Start", ">Lasts", "Situation", ">Score", "")
    for row, start in zip(shown.itertuples(), labelling.segments["start"], strict=False):
        cells = [re.sub(r"(:\d\d:\d\d)(?:\.(\d)\d*)?", _to_tenths, str(start))]
        cells += [duration(row.end - row.start), row.label, f"{row.score:.2f}"]
        add_row(
            table,
            *[row.signal] * several,
            *cells,
            plain(f"{row.doubtful:.0%} doubtful" if row.doubtful else "", "yellow"),
        )
    parts: list[RenderableType] = [
        plain(counted(len(labelling.in_seconds), "segment"), "bold"),
        table,
    ]
    if more := len(labelling.in_seconds) - len(shown):
        parts.append(note(f"… and {more:,} more; --out or --json gives them all."))
    return Group(*parts, _totals(labelling))


def _totals(labelling: Labelling) -> RenderableType:
    totals = labelling.totals()
    table = new_table("Situation", ">Visits", ">Time", ">Doubtful", ">Share", "")
    for row in totals.itertuples():
        share = row.seconds / totals["seconds"].sum()
        times = duration(row.seconds), percent(row.doubtful_seconds / row.seconds, 1)
        add_row(table, row.label, f"{row.visits:,}", *times, percent(share, 1), _bar(share))
    lost = [note(f"{duration(labelling.no_data_s)} without data has no label.")]
    return Group(heading("Time in each situation"), table, *lost * bool(labelling.no_data_s))


def clustering_view(clustering: Clustering) -> RenderableType:
    """How far the labels spread, or what the clusters are."""
    clusters = clustering.clusters
    if clusters is None:
        title = f"{counted(len(clustering.model.names), 'cluster')}, found without labels"
        remark = "Even noise gives clusters: look at them in the journal before naming them."
    else:
        taken = clusters[clusters["label"] != ""]
        title = (
            f"{counted(int(clusters['labelled'].sum()), 'labelled window')} spread to "
            f"{len(taken)} of {len(clusters)} clusters"
        )
        share = taken["windows"].sum() / clusters["windows"].sum()
        remark = f"Those hold {share:.0%} of the windows; decoding under the map settled the rest."
    return Group(plain(title, "bold"), note(remark), _totals(clustering.labelling))


def evaluation_finding(evaluation: SituationEvaluation) -> str:
    """The evaluation in a sentence."""
    spread = evaluation.why_no_interval
    if interval := evaluation.interval:
        spread = f"95% interval {interval[0]:.1%} to {interval[1]:.1%}"
    return (
        f"{evaluation.accuracy():.1%} of the time is labelled correctly ({spread}), "
        f"leaving {evaluation.held_out.unit}s out."
    )


def accuracy_table(evaluation: SituationEvaluation) -> TextTable:
    """Accuracy by method and sensor group."""
    rows = [
        [name, *(percent(evaluation.accuracy(method, group), 1) for group in evaluation.groups)]
        for method, name in METHOD_NAMES.items()
    ]
    return TextTable("Accuracy", ["Sensors", *(f">{group}" for group in evaluation.groups)], rows)


def evaluation_view(evaluation: SituationEvaluation) -> RenderableType:
    """Accuracy by sensor group, the paper's table, and the change detectors."""
    groups = [f">{group}" for group in evaluation.groups]
    parts: list[RenderableType] = [
        plain(evaluation_finding(evaluation), "bold"),
        accuracy_table(evaluation),
    ]
    for suffix, title in (
        ("", "by score alone"),
        ("_with_map", f"with the {evaluation.map_source} map"),
    ):
        table = new_table("Situation", *groups)
        for name, rows in evaluation.acceptance.groupby("label"):
            pairs = zip(rows[f"acceptance{suffix}"], rows[f"rejection{suffix}"], strict=True)
            add_row(table, name, *(f"{100 * a:7.1f} / {100 * r:5.1f}" for a, r in pairs))
        parts += [heading(f"Correct acceptance / rejection (%), {title}"), table]
    return Group(*parts, detector_table(evaluation))


def detector_table(evaluation: SituationEvaluation) -> TextTable:
    """The area under each change detector's ROC, or why there is none."""
    if math.isnan(evaluation.change_auc["simple"]):
        why = "Not measured: it takes labels that meet, and some longer than three windows."
        return TextTable("Change detection", [], [], why)
    rows = [[name, f"{evaluation.change_auc[key]:.3f}"] for key, name in DETECTOR_NAMES.items()]
    return TextTable("Change detection", ["Detector", ">AUC"], rows)


def forecast_view(forecast: Forecast) -> RenderableType:
    """The next situation and its start, and the forecaster's record."""
    earliest, expected, latest = map(forecast.time_label, forecast.next_start)
    chances = new_table("Next", ">Chance", "")
    for name, chance in forecast.chances[forecast.chances >= 0.005][:5].items():
        add_row(chances, name, f"{chance:.0%}", _bar(chance))
    rows = [[name, percent(forecast.accuracy(key), 1)] for key, name in FORECASTER_NAMES.items()]
    title = f"Record on the last {len(forecast.trials):,} of {len(forecast.log.codes):,} visits"
    against, timing = forecast.against(), forecast.timing()
    verdict = "more than chance explains" if against["p"] < 0.05 else "which chance could explain"
    return Group(
        plain(f"After {forecast.current}, most likely {forecast.chances.index[0]}", "bold"),
        plain(f"Expected at {expected}\n80% between {earliest} and {latest}\n"),
        chances,
        TextTable(title, ["Forecaster", ">Correct"], rows),
        note(
            f"\nWhere second-order Markov differed, it won {against['wins']} and "
            f"lost {against['losses']},\n"
            f"{verdict} ({p_statement(against['p'])}).\n"
            f"Starts were off by {duration(timing['mean_error_s'])} on average, against "
            f"{duration(timing['baseline_mean_error_s'])} without the clock;\n"
            f"{timing['within_80_interval']:.0%} fell in the 80% interval."
        ),
    )
