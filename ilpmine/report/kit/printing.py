"""Write many figures for print. Matplotlib takes half a second for each, so two processes do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ilpmine.core.second_process import SharedWork, second_process
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.style import print_files, save_for_print


class Panels(NamedTuple):
    """What `draw_charts` makes one figure of."""

    charts: Sequence[Chart | None]
    columns: int
    footnote: str


@contextmanager
def printing(figures: Mapping[str, Panels], folder: Path) -> Iterator[None]:
    """Write NAME.svg and NAME.pdf of each figure that has a chart, beginning during the block."""
    folder.mkdir(parents=True, exist_ok=True)
    drawn = [name for name, panels in figures.items() if any(panels.charts)]
    drawn.sort(key=lambda name: -len(figures[name].charts))  # Small ones last: both end together.
    with second_process(None, "matplotlib.figure", __name__) as second:
        shared = SharedWork(_print, [figures[name] for name in drawn], second, None)
        yield
        for name, files in zip(drawn, shared.finish("Drawing figures"), strict=True):
            save_for_print(files, folder / name)


def _print(panels: Panels) -> dict[str, bytes]:
    return print_files(draw_charts(*panels))
