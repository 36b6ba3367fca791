"""report.html of a comparison: one offline page about groups, never about a person."""

from ilpmine.mining.compare.result import Comparison
from ilpmine.report.comparison import charts, methods, tables, wording
from ilpmine.report.comparison.privacy import withheld_warnings
from ilpmine.report.kit.page import render_page
from ilpmine.report.mining.wording import first_warnings


def render_comparison(comparison: Comparison, anonymised: bool = False) -> str:
    """Return the page. See `privacy` for what `anonymised` withholds."""
    warnings = comparison.study.warnings
    return render_page(
        "comparison/report.html",
        "Study" if anonymised else comparison.study.name,
        result=comparison,
        anonymised=anonymised,
        warnings=withheld_warnings(warnings) if anonymised else first_warnings(warnings),
        words=wording,
        tables=tables,
        charts=charts,
        methods=methods,
    )
