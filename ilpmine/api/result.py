"""A mining result that can display, draw, tabulate and save itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ilpmine.api.outputs import export_folder, rule_json
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.io.store.output import output_folder, write_texts
from ilpmine.io.store.records import plain_values
from ilpmine.mining import tables
from ilpmine.mining.result import Applied, Mined, Result, rule_with_id
from ilpmine.mining.rule_set import RULE_SET, RULES_FILE, RuleSet, shareable
from ilpmine.mining.storage import result_json, write_result

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

    from ilpmine.report.mining.presentation import Presentation


class ShownResult(Result):
    """What both kinds of result can do. A notebook shows one as the full report."""

    @classmethod
    def folder_kind(cls) -> str:
        """What its folder is marked as, so that no other output replaces it."""
        return f"result of {cls.command}"

    def presentation(self) -> "Presentation":
        """What its views are drawn from."""
        raise NotImplementedError

    def _presented(self, anonymise: bool = False) -> "Presentation":
        from ilpmine.report.mining.anonymity import anonymised

        return (anonymised(self) if anonymise else self).presentation()

    def rule_table(self) -> pd.DataFrame:
        """rules.csv as a DataFrame."""
        return tables.rule_table(self)

    def participant_table(self) -> pd.DataFrame:
        """participants.csv as a DataFrame."""
        return tables.participant_table(self)

    def session_table(self) -> pd.DataFrame:
        """sessions.csv as a DataFrame."""
        return tables.session_table(self)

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
        return rule_json(self.rule(rule), self.match_table())

    def view(self, rule: int | None = None) -> "RenderableType":
        """The terminal report, or one rule with its matches, for `rich.print`."""
        from ilpmine.report.mining import terminal

        shown = self.presentation()
        return terminal.result_view(shown) if rule is None else terminal.rule_view(shown, rule)

    def html(self, anonymise: bool = False) -> str:
        """The text of report.html. `anonymise` replaces participants' and sessions' ids."""
        from ilpmine.report.mining.html import render_report

        return render_report(self._presented(anonymise), anonymise)

    def figure(self, name: str, session: str | None = None, rule: int | None = None) -> "Figure":
        """One of the report's figures, drawn by matplotlib."""
        from ilpmine.report.mining.figures import figure

        return figure(self.presentation(), name, session=session, rule=rule)

    def methods(self) -> str:
        """A methods paragraph from this run's settings and versions."""
        return self.presentation().methods()

    def save(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write every output, whole or not at all. `anonymise` applies to report.html alone."""
        with stage("Writing the result"), output_folder(folder, self.folder_kind()) as staging:
            write_result(self, staging)
            self._write_rules(staging)
            (staging / "report.html").write_text(self.html(anonymise), encoding="utf-8")

    def export(
        self,
        folder: str | Path,
        anonymise: bool = False,
        *,
        video: str | Path | None = None,
        review: str | Path | None = None,
    ) -> None:
        """Write what a paper needs: the report, figures, methods, ELAN tiers and the rules.

        The ELAN files link the videos that `video` names, and hold the answers and use the
        offsets of the file `review`.
        """
        from ilpmine.report.kit.printing import printing
        from ilpmine.report.mining.elan import elan_source, export_elan
        from ilpmine.report.mining.figures import all_figures

        if anonymise and (video or review):
            raise InputError("Videos and answers name people. Leave them out, or --anonymise.")
        shown = self._presented(anonymise)
        linked, links = elan_source(shown, Path(folder, "elan"), video, review)
        with export_folder(folder) as staging, printing(all_figures(shown), staging / "figures"):
            texts = {"report.html": self.html(anonymise), "methods.txt": self.methods()}
            write_texts(staging, texts | shown.further_texts())
            export_elan(linked, staging / "elan", links)
            self._write_rules(staging)

    def _write_rules(self, folder: Path) -> None:
        """Write rules.json, if the rules were found in this result's study."""

    def _repr_html_(self) -> str:
        from ilpmine.report.kit.page import notebook_frame

        return notebook_frame(self.html())


class MiningResult(ShownResult, Mined):
    """What `mine` returns."""

    def results(self) -> str:
        """A results paragraph that can be pasted into a manuscript."""
        from ilpmine.report.mining import results_text

        return results_text.paragraph(self)

    def presentation(self) -> "Presentation":
        from ilpmine.report.mining.mined import MinedPresentation

        return MinedPresentation(self)

    def rule_set(self) -> "SharedRules":
        """What rules.json holds: the rules, and nothing about any person."""
        return SharedRules(**vars(shareable(self)))

    def _write_rules(self, folder: Path) -> None:
        try:
            RULE_SET.write(shareable(self), folder / RULES_FILE)
        except InputError as reason:
            warn(str(reason))


class AppliedResult(ShownResult, Applied):
    """What `apply` returns."""

    def presentation(self) -> "Presentation":
        from ilpmine.report.mining.applied import AppliedPresentation

        return AppliedPresentation(self)


class SharedRules(RuleSet):
    """What `load_result` returns for a rules.json."""

    def to_json(self, rule: int | None = None) -> dict[str, Any]:
        """The file as plain values, or one rule."""
        return (
            RULE_SET.stamp(self) if rule is None else plain_values(rule_with_id(self.rules, rule))
        )

    def view(self, rule: int | None = None) -> "RenderableType":
        """The rules and where they come from, or one rule, for `rich.print`."""
        from ilpmine.report.confirming.rule_set import rule_set_view

        return rule_set_view(self, self.rules if rule is None else [rule_with_id(self.rules, rule)])
