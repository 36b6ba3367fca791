"""Test stated rules on a new cohort."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ilpmine.api.outputs import export_folder
from ilpmine.io.store.output import check_output_folder, output_folder, write_csv, write_texts
from ilpmine.io.store.records import plain_values
from ilpmine.io.study.reading import StudySource, read_study
from ilpmine.mining.confirm.result import CONFIRMATION, Confirmation
from ilpmine.mining.confirm.testing import SMALLEST_EFFECT, ConfirmationOptions, confirm_rules
from ilpmine.mining.result import rule_with_id
from ilpmine.mining.stated.hypotheses import RulesLike, open_hypotheses
from ilpmine.mining.storage import RESULT_FILE
from ilpmine.mining.tables import firings
from ilpmine.report.confirming import confirmation as views
from ilpmine.report.confirming import wording
from ilpmine.report.kit.page import notebook_frame
from ilpmine.report.kit.style import print_files, save_for_print

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

_FOLDER_KIND = "result of confirm"


class ConfirmationResult(Confirmation):
    """What `confirm` returns. A notebook shows it as the report."""

    def to_json(self, rule: int | None = None) -> dict[str, Any]:
        """result.json as plain values, or one rule."""
        if rule is None:
            return CONFIRMATION.stamp({"command": "confirm"} | plain_values(self))
        return plain_values(rule_with_id(self.rules, rule))

    def view(self, rule: int | None = None) -> "RenderableType":
        """The terminal report, or that of one rule, for `rich.print`."""
        rules = self.rules if rule is None else [rule_with_id(self.rules, rule)]
        return views.confirmation_view(self, rules)

    def html(self) -> str:
        """The text of report.html."""
        return views.confirmation_page(self)

    def methods(self) -> str:
        """A methods paragraph from this run's settings and versions."""
        return wording.methods(self)

    def results(self) -> str:
        """A results paragraph."""
        return wording.results(self)

    def figure(self) -> "Figure | None":
        """The odds ratios of both cohorts, drawn by matplotlib, if any rule has one."""
        from ilpmine.report.kit.chart_figure import draw_charts

        chart = views.effect_chart(self)
        return draw_charts([chart], 1, " ".join(wording.notices(self))) if chart else None

    def export(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write the texts, the table and the figure. None of them names a person."""

        with export_folder(folder) as staging:
            self._write_texts(staging)
            if figure := self.figure():
                save_for_print(print_files(figure), staging / "effects")

    def _write_texts(self, folder: Path) -> None:
        write_csv(self.rule_table(), folder / "rules.csv")
        write_texts(folder, {"methods.txt": self.methods(), "results.txt": self.results()})

    def _repr_html_(self) -> str:
        return notebook_frame(self.html())


def confirm(
    rules: RulesLike,
    study: StudySource,
    out: str | Path | None = None,
    *,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: Mapping[str, Any] | None = None,
    rule_ids: Sequence[int] = (),
    subtask_names: Mapping[str, str] | None = None,
    smallest_effect: float = SMALLEST_EFFECT,
    preset: str = "default",
    error_type: str | None = None,
    permutations: int = 999,
    seed: int = 0,
    jobs: int | None = None,
    trust: bool = False,
) -> ConfirmationResult:
    """Test rules that were settled beforehand on a coded study, and say which replicate.

    Args:
        rules: A result of `mine` or its folder, a rules.json, a Prolog file, or "paper".
        study: A study folder, or the subtasks table as a DataFrame.
        out: The folder to write. Without it nothing is written.
        traces: With a DataFrame: each session's trace by name.
        settings: With a DataFrame: what study.toml would hold, as nested dicts.
        rule_ids: Which mined rules to test. By default, the supported ones.
        subtask_names: This study's name for each subtask that the rules call otherwise.
        smallest_effect: The odds ratio below which an effect does not matter.
        preset: For a Prolog file: "paper" keeps to the published smoothing and vocabulary.
        error_type: Test this type of error alone. By default, the type that was mined.
        permutations: Draws of the test.
        seed: Seed of the permutations.
        jobs: Processes for sessions. The result does not depend on it.
        trust: Run the rules' Prolog without the sandbox and its time bound.
    """
    options = ConfirmationOptions(
        smallest_effect, subtask_names or {}, error_type, permutations, seed, jobs, trust
    )
    check_output_folder(out, _FOLDER_KIND)
    hypotheses = open_hypotheses(rules, rule_ids, preset, trust)
    cut = hypotheses.rule_set.settings.recipe.cut if hypotheses.rule_set else None
    loaded = read_study(study, True, jobs, traces=traces, settings=settings, usual_cut=cut)
    found, matches = confirm_rules(hypotheses, loaded, options)
    result = ConfirmationResult(**vars(found))
    if out is not None:
        with output_folder(out, _FOLDER_KIND) as staging:
            CONFIRMATION.write(result.to_json(), staging / RESULT_FILE)
            result._write_texts(staging)
            write_csv(firings(matches, found.study, found.settings.recipe), staging / "matches.csv")
            (staging / "report.html").write_text(result.html(), encoding="utf-8")
    return result


def open_folder(folder: Path) -> ConfirmationResult:
    """Open a folder that `confirm` wrote."""
    return CONFIRMATION.read(folder / RESULT_FILE, ConfirmationResult)
