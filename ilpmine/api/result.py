"""A mining result that can display, draw, tabulate and save itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ilpmine.core.progress import stage
from ilpmine.io.store.output import output_folder, plain
from ilpmine.io.store.plain import to_plain
from ilpmine.mining import tables
from ilpmine.mining.result import Result
from ilpmine.mining.storage import result_json, write_result

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

FOLDER_KINDS = {"mine": "result of mine", "apply": "result of apply"}


class MiningResult(Result):
    """What `mine`, `apply` and `load_result` return. A notebook shows it as the full report."""

    def rule_table(self) -> pd.DataFrame:
        """rules.csv as a DataFrame."""
        return tables.rule_table(self)

    def participant_table(self) -> pd.DataFrame:
        """participants.csv as a DataFrame."""
        return tables.participant_table(self)

    def segment_table(self) -> pd.DataFrame:
        """segments.csv as a DataFrame."""
        return tables.segment_table(self)

    def match_table(self) -> pd.DataFrame:
        """matches.csv as a DataFrame."""
        return tables.match_table(self)

    def to_json(self, rule: int | None = None) -> dict[str, Any]:
        """result.json as plain values, or one rule with its matches."""
        if rule is None:
            return result_json(self)
        chosen, matches = to_plain(self.rule(rule)), self.match_table()
        return plain(chosen | {"matches": matches[matches["rule"] == rule].to_dict("records")})

    def view(self, rule: int | None = None) -> "RenderableType":
        """The terminal report, or one rule with its matches, for `rich.print`."""
        from ilpmine.report.mining import terminal

        return terminal.result_view(self) if rule is None else terminal.rule_view(self, rule)

    def html(self, anonymise: bool = False) -> str:
        """The text of report.html. `anonymise` replaces participants' and sessions' ids."""
        from ilpmine.report.mining.html import render_report

        return render_report(self, anonymise=anonymise)

    def figure(self, name: str, session: str | None = None, rule: int | None = None) -> "Figure":
        """One of the report's figures, drawn by matplotlib."""
        from ilpmine.report.mining.figures import figure

        return figure(self, name, session=session, rule=rule)

    def methods(self) -> str:
        """A methods paragraph from this run's settings and versions."""
        from ilpmine.report.mining.methods import methods_paragraph

        return methods_paragraph(self)

    def save(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write every output, whole or not at all. `anonymise` applies to report.html alone."""
        with (
            stage("Writing the result"),
            output_folder(Path(folder), FOLDER_KINDS[self.command]) as staging,
        ):
            write_result(self, staging)
            (staging / "report.html").write_text(self.html(anonymise), encoding="utf-8")

    def export(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write what a paper needs: the report, figures, the methods paragraph and ELAN tiers."""
        from ilpmine.report.mining.anonymity import anonymised
        from ilpmine.report.mining.elan import export_elan
        from ilpmine.report.mining.figures import export_figures

        shown = anonymised(self) if anonymise else self
        with stage("Exporting"), output_folder(Path(folder), "set of exports") as staging:
            (staging / "report.html").write_text(self.html(anonymise), encoding="utf-8")
            (staging / "methods.txt").write_text(self.methods() + "\n", encoding="utf-8")
            export_figures(shown, staging / "figures")
            export_elan(shown, staging / "elan")

    def _repr_html_(self) -> str:
        from ilpmine.report.kit.page import notebook_frame

        return notebook_frame(self.html())
