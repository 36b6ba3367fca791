"""An evaluation's files: its tables, the ROC figure and an offline page."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from ilpmine.io.store.output import write_csv
from ilpmine.io.store.records import RecordKind
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.style import GREY, figure_style, new_figure, save_figure, svg
from ilpmine.report.situations.view import (
    DETECTOR_NAMES,
    METHOD_NAMES,
    duration_text,
    evaluation_finding,
    percent,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ilpmine.situations.evaluation import SituationEvaluation


def write_evaluation(evaluation: SituationEvaluation, folder: Path) -> None:
    """Fill `folder` with the evaluation's files."""
    record = RecordKind("situations evaluation", "evaluate again")
    record.write(evaluation.to_json(), folder / "evaluation.json")
    write_csv(evaluation.acceptance, folder / "acceptance.csv")
    write_csv(evaluation.participants, folder / "participants.csv")
    figure = None if math.isnan(evaluation.change_auc["simple"]) else roc_figure(evaluation)
    if figure is not None:
        save_figure(figure, folder / "change_roc.svg")
    confusion = evaluation.confusion()
    page = render_page(
        "situations/evaluation.html",
        evaluation.name,
        evaluation=evaluation,
        finding=evaluation_finding(evaluation),
        methods=METHOD_NAMES,
        acceptance=list(evaluation.acceptance.groupby("label")),
        confusion=confusion.div(confusion.sum(axis=1), axis=0).fillna(0),
        roc=None if figure is None else svg(figure),
        percent=percent,
        duration_text=duration_text,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def roc_figure(evaluation: SituationEvaluation) -> Figure:
    """The ROC of each change detector."""
    with figure_style():
        figure, axes = new_figure(size_in=(5.6, 4.8))
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        for rank, (method, name) in enumerate(DETECTOR_NAMES.items()):
            label = f"{name} ({evaluation.change_auc[method]:.3f})"
            axes.plot(*evaluation.change_roc(method), label=label, zorder=9 - rank, clip_on=False)
        axes.set(
            xlabel="False acceptance", ylabel="Correct acceptance", xlim=(-0.01, 1), ylim=(0, 1.01)
        )
        axes.legend(loc="lower right", title="Detector (area under the curve)", alignment="left")
    return figure
