"""The one page frame: a single HTML file that opens offline and requests nothing."""

from __future__ import annotations

import html
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilpmine.core.prose import capitalised, counted
from ilpmine.report.kit import numbers
from ilpmine.report.kit.chart import chart_json

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(template: str, title: str, **context: Any) -> str:
    """Fill a template that extends `frame.html`.

    The name "mining/report.html" stands for report/mining/web/report.html, and a bare name for a
    file of report/kit/web. Every value is escaped. Templates inline a file with `script(name)` or
    `stylesheet(name)`, and hand data to scripts with `json_data(id, value)`.
    """
    return _environment().get_template(template).render(title=title, **context)


def notebook_frame(page: str, height_px: int = 760) -> str:
    """Wrap a page for `_repr_html_`, so that its styles and the notebook's stay apart."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts allow-downloads" '
        f'title="ilpmine report" style="width:100%;height:{height_px}px;border:1px solid #dde2e8">'
        "</iframe>"
    )


def _source(name: str) -> str:
    package, _, file = name.rpartition("/")
    return (Path(__file__).parents[1] / (package or "kit") / "web" / file).read_text("utf-8")


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FunctionLoader, StrictUndefined
    from jinja2.utils import htmlsafe_json_dumps
    from markupsafe import Markup

    def inline(tag: str, name: str) -> Markup:
        return Markup(f"<{tag}>\n{_source(name)}</{tag}>")

    def json_data(element_id: str | None, value: Any) -> Markup:
        # JSON.parse refuses NaN, so fail here and not in the reader's browser.
        text = htmlsafe_json_dumps(value, separators=(",", ":"), allow_nan=False)
        name = Markup(' id="{}"').format(element_id) if element_id else ""
        return Markup('<script type="application/json"{}>{}</script>').format(name, text)

    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        script=lambda name: inline("script", name),
        stylesheet=lambda name: inline("style", name),
        json_data=json_data,
        chart_json=chart_json,
        numbers=numbers,
        counted=counted,
        capitalised=capitalised,
    )
    environment.filters["chart_json"] = chart_json
    return environment
