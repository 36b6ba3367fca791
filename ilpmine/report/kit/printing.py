"""Write many figures for print. Matplotlib takes half a second for each, so two processes do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ilpmine.core.second_process import SharedWork, second_process
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.style import save_for_print


class Panels(NamedTuple):
    """What `draw_charts` makes one figure of."""

    charts: Sequence[Chart | None]
    columns: int
    footnote: str


@contextmanager
def printing(figures: Mapping[str, Panels], folder: Path) -> Iterator[None]:
    """Write NAME.svg and NAME.pdf of each figure that has a chart, beginning during the block."""
    folder.mkdir(parents=True, exist_ok=True)
    work = [(folder / name, panels) for name, panels in figures.items() if any(panels.charts)]
    work.sort(key=lambda each: -len(each[1].charts))  # Small ones last, so that both end together.
    with second_process(None, "matplotlib.figure", __name__) as second:
        shared = SharedWork(_print, work, second, None)
        yield
        shared.finish("Drawing figures")


def _print(work: tuple[Path, Panels]) -> None:
    save_for_print(draw_charts(*work[1]), work[0])
