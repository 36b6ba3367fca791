"""A recorded signal as charts that share its clock."""

from collections.abc import Sequence
from dataclasses import replace

from ilpmine.io.signals.signal import Signal
from ilpmine.report.kit.chart import Chart, Mark, Readings
from ilpmine.report.kit.samples import usual_step
from ilpmine.report.kit.style import colour


def column_lines(signal: Signal) -> list[Readings]:
    """Return a line for each column."""
    return [
        Readings(signal.time, signal.values[:, index], colour=colour(index), label=name)
        for index, name in enumerate(signal.columns)
    ]


def signal_chart(signal: Signal, marks: Sequence[Mark], height_px: int, title: str = "") -> Chart:
    """Return a panel from the signal's first sample to the end of its last."""
    whole = float(signal.time[0]), float(signal.time[-1]) + usual_step(signal.time)
    return on_time_axis(Chart(title, marks, x_range=whole, height_px=height_px), signal)


def on_time_axis(chart: Chart, signal: Signal) -> Chart:
    """Return the chart with its times shown as the signal's file writes them."""
    scale = signal.scale
    zone = scale.zone and scale.zone.during(signal.time[0], signal.time[-1])
    return replace(
        chart, x_is_clock=scale.kind == "clock", x_is_date=scale.is_datetime, x_zone=zone
    )
