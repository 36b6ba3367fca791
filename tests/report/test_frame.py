import json
import re
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from playwright.sync_api import expect
from rich.console import Console

from ilpmine.report.kit import style, terminal
from ilpmine.report.kit.chart import (
    Chart,
    Readings,
    Row,
    Samples,
    Spans,
    chart_json,
)
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.kit.page import notebook_frame, render_page
from ilpmine.report.kit.samples import broken_at_gaps, thinned

MARKUP = '</script><img src=x onerror="alert(1)"> [bold]$\\frac$'


def plotted(page, chart, most_samples=10**7):
    """Send a chart through the page's packing, and draw it as the zoomable `plot`."""
    page.goto("about:blank")
    page.set_content(render_page("frame.html", "A chart"))
    page.evaluate(
        """async text => {
            window.plot = new Plot(append(document.body, "div"), { isZoomable: true });
            plot.show(await Plot.unpack([JSON.parse(text)]));
        }""",
        json.dumps(chart_json(chart, most_samples)),
    )


def line_chart(time, values):
    return Chart("", [Readings(time, values, label="x")], x_range=(time[0], time[-1]))


def read_out(page, share):
    box = page.locator(".overlay").bounding_box()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + 60)
    return page.inner_text(".readout")


@pytest.mark.parametrize(
    ("origin", "level", "spread"),
    [(0, 0, 1), (1_700_000_000, 101_325, 0.01), (-5, 0, 1e-30), (0, 1e40, 1e39)],
)
def test_readings_reach_the_page_unchanged(page, origin, level, spread):
    rng = np.random.default_rng(0)
    time = (origin + rng.uniform(0.01, 0.02, 500).cumsum()).round(4)
    values = rng.normal(level, spread, 500)
    plotted(page, line_chart(time, values))
    found = page.evaluate("['time', 'values'].map(name => [...plot.lines[0].series[name]])")
    assert found[0] == time.tolist()
    np.testing.assert_allclose(found[1], values, rtol=0, atol=spread * 1e-7)


@pytest.mark.parametrize("most_samples", [1500, 10**7])
def test_one_spike_and_one_gap_survive_in_a_million_samples(page, most_samples):
    values = np.random.default_rng(0).normal(10, 1, 1_000_000)
    values[750_001], values[100_000:200_000] = 90, np.nan
    chart = Chart("", [Samples(0, 1, values)], x_range=(0, 1e6), y_range=(0, 100), height_px=100)
    plotted(page, chart, most_samples)
    spike, line, above = page.evaluate("""() => [11, 90, 8].map((y) => {
        const paths = [...document.querySelectorAll("g[data-key] path")];
        const isInked = (point) => paths.some((path) => (
            path.getAttribute("fill") ? path.isPointInStroke(point) : path.isPointInFill(point)));
        const width = plot.overlay.clientWidth, columns = [...Array(width).keys()];
        return columns.filter((x) => isInked(new DOMPoint(x + 0.5, y))).map((x) => x / width);
    })""")
    assert spike == pytest.approx([0.75] * max(len(spike), 1), abs=0.002)
    assert not above
    assert [share for share in line if 0.102 < share < 0.198] == []
    assert len(line) > 0.75 * page.evaluate("plot.overlay.clientWidth")


def test_a_readout_never_gives_a_value_from_another_time(page):
    time = np.r_[0:400, 600:1001].astype(float)
    plotted(page, line_chart(time, 2 * time))
    assert re.fullmatch(r"250\s+·\s+x 500", read_out(page, 0.25))
    assert re.fullmatch(r"(499|500)[.\d]*\s+·\s+x: no data", read_out(page, 0.5))
    time = np.arange(10_000.0)
    plotted(page, line_chart(time, time), most_samples=20)
    assert read_out(page, 0.55).endswith("x: not kept in this page")


def test_labels_of_epoch_times_stay_apart_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 700})
    plotted(page, line_chart(1_700_000_000 + np.arange(500) / 100, np.ones(500)))
    boxes = [tick.bounding_box() for tick in page.locator(".tick").all()]
    assert len(boxes) > 1
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes))


def test_a_column_filled_in_every_tenth_row_is_one_line():
    time, values = np.arange(1000.0), np.full(1000, np.nan)
    values[::10] = 1
    assert not np.isnan(broken_at_gaps(time, values)[1]).any()
    values[300:500] = np.nan
    assert np.isnan(broken_at_gaps(time, values)[1]).sum() == 1
    assert np.isnan(broken_at_gaps(time[:5], np.array([1, 1, np.nan, 1, 1]))[1]).sum() == 1


def test_thinning_keeps_extremes_at_their_own_times():
    time, values = thinned(np.arange(9.0), np.array([4, 9, 1, 5, 7, 2, 3, 3, 6.0]), 6)
    assert (time.tolist(), values.tolist()) == ([0, 1, 2, 4, 5, 6, 8], [4, 9, 1, 7, 2, 3, 6])


def test_a_page_in_a_notebook_frame_shows_its_title_as_text(page):
    page.set_content(notebook_frame(render_page("frame.html", MARKUP)))
    expect(page.frame_locator("iframe").locator("h1")).to_have_text(MARKUP)


def test_figures_keep_text_literal_repeat_exactly_and_leave_settings_alone(tmp_path):
    before = dict(matplotlib.rcParams)
    marks = [Spans([0], [1], ["$\\sqrt$\x01"], label="_a\x0b"), Row("b\x1b", [0], [1])]
    chart = Chart("$\\frac$ <b>\x00", marks, "c\x02", x_range=(0, 1))
    for name in ("first.svg", "second.svg"):
        style.save_figure(draw_charts([chart], footnote="d\x03"), tmp_path / name)
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "second.svg").read_bytes()
    texts = {
        text.strip() for text in ElementTree.parse(tmp_path / "first.svg").getroot().itertext()
    }
    assert texts >= {"$\\frac$ <b>", "$\\sqrt$", "_a", "b", "c", "d"}
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0:00.00"),
        (59.999, "1:00.00"),
        (83.45, "1:23.45"),
        (3725, "1:02:05.00"),
        (-2, "-0:02.00"),
    ],
)
def test_clock_text(seconds, text):
    assert clock_text(seconds) == text


def test_sparklines_keep_short_peaks_and_show_gaps():
    values = np.zeros(400)
    values[150] = 1
    values[300:] = np.nan
    assert terminal.sparkline(values, width=4) == "▁█▁ "
    assert terminal.sparkline([], width=3) == "   "


def test_table_cells_are_never_markup_or_escape_codes():
    table = terminal.new_table("[red]Name", ">Count")
    terminal.add_row(table, "[bold]toast[/x]\x1b[2J", 3)
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(table)
    assert "[red]Name" in captured.get()
    assert "[bold]toast[/x] [2J" in captured.get()
