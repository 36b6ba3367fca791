"""An evaluation's files: its tables, the ROC figure and an offline page."""

import math
from pathlib import Path

from ilpmine.io.store.output import write_csv
from ilpmine.io.store.records import RecordKind
from ilpmine.report.kit.chart import Chart, Line, roc_chart
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.style import colour, save_figure
from ilpmine.report.situations import view
from ilpmine.situations.evaluation import SituationEvaluation

_RECORD = RecordKind("situations evaluation", "evaluate again")


def write_evaluation(evaluation: SituationEvaluation, folder: Path) -> None:
    """Fill `folder` with the evaluation's files."""
    _RECORD.write(evaluation.to_json(), folder / "evaluation.json")
    write_csv(evaluation.acceptance, folder / "acceptance.csv")
    write_csv(evaluation.participants, folder / "participants.csv")
    roc = None if math.isnan(evaluation.change_auc["simple"]) else _roc(evaluation)
    if roc is not None:
        save_figure(draw_charts([roc]), folder / "change_roc.svg")
    confusion = evaluation.confusion()
    page = render_page(
        "situations/evaluation.html",
        evaluation.name,
        evaluation=evaluation,
        view=view,
        acceptance=list(evaluation.acceptance.groupby("label")),
        confusion=confusion.div(confusion.sum(axis=1), axis=0).fillna(0),
        roc=roc,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _roc(evaluation: SituationEvaluation) -> Chart:
    areas = evaluation.change_auc
    curves = [
        Line(*evaluation.change_roc(key), colour=colour(rank), label=f"{name} {areas[key]:.3f}")
        for rank, (key, name) in enumerate(view.DETECTOR_NAMES.items())
    ]
    return roc_chart("ROC curve and AUC", curves, "False acceptance", "Correct acceptance")
