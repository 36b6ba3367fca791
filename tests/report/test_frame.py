import re

import matplotlib
import numpy as np
import pytest
from playwright.sync_api import expect
from rich.console import Console

from ilpmine.report.kit import style, terminal
from ilpmine.report.kit.chart import (
    Chart,
    Samples,
    Spans,
    chart_json,
)
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.kit.page import notebook_frame, render_page

MARKUP = '</script><img src=x onerror="alert(1)"> [bold]$\\frac$'


def drawn_points(page, examples, values):
    """Send values through the page's packing, and return the pixels of their line."""
    chart = Chart("", [Samples(0.0, 1.0, values)], y_range=(0, 100), height_px=100)
    page.set_content(render_page("frame.html", "A chart"))
    page.add_script_tag(path=examples.parent / "ilpmine/report/kit/web/chart.js")
    page.evaluate(
        "chart => Charts.mount(document.querySelector('main'), [chart])", chart_json(chart)
    )
    path = page.locator("g[data-key] path").get_attribute("d")
    return path, np.array(re.findall(r"[ML](\S+?) ([\d.-]+)", path), dtype=float)


def test_samples_reach_the_page_unchanged_and_break_at_gaps(page, examples):
    values = np.random.default_rng(0).uniform(0, 100, 500)
    values[200:210] = np.nan
    path, points = drawn_points(page, examples, values)
    np.testing.assert_allclose(100 - points[:, 1], values[np.isfinite(values)], atol=0.07)
    assert path.count("M") == 2


def test_a_single_peak_survives_in_a_very_long_line(page, examples):
    values = np.full(360_000, 10.0)
    values[123_457] = 90
    _, points = drawn_points(page, examples, values)
    assert 100 - points[:, 1].min() == pytest.approx(90, abs=0.07)


def test_a_page_in_a_notebook_frame_shows_its_title_as_text(page):
    page.set_content(notebook_frame(render_page("frame.html", MARKUP)))
    expect(page.frame_locator("iframe").locator("h1")).to_have_text(MARKUP)


def test_figures_keep_text_literal_repeat_exactly_and_leave_settings_alone():
    before = dict(matplotlib.rcParams)
    chart = Chart("$\\frac$ <b>", [Spans([0], [1], ["$\\sqrt$"])], x_range=(0, 1))
    first, second = (style.svg(draw_charts([chart])) for _ in range(2))
    assert first == second
    assert "$\\frac$ &lt;b&gt;" in first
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
