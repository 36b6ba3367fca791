"""A recorded signal as charts that share its clock."""

from collections.abc import Sequence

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
    return Chart(title, marks, x_range=whole, height_px=height_px, x_is_date=signal.is_datetime)
