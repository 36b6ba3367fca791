"""Compare people by group or by a score, and open a saved comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ilpmine.api.outputs import export_folder, rule_json
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.io.problems import Problems
from ilpmine.io.store.output import check_output_folder, output_folder, write_texts
from ilpmine.io.study.people import join_people
from ilpmine.io.study.reading import StudySource
from ilpmine.io.study.records import Study
from ilpmine.mining.compare import tables
from ilpmine.mining.compare.opening import read_for_comparison
from ilpmine.mining.compare.result import Comparison
from ilpmine.mining.compare.run import ComparisonOptions, compare_study
from ilpmine.mining.compare.storage import comparison_json, read_comparison, write_comparison
from ilpmine.mining.stated.hypotheses import RulesLike, open_hypotheses

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

FOLDER_KIND = "result of compare"


def compare(
    study: StudySource,
    out: str | Path | None = None,
    *,
    outcome: str,
    adjust: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    reference: str | None = None,
    rules: RulesLike | None = None,
    rule_ids: Sequence[int] = (),
    participants: pd.DataFrame | str | Path | None = None,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: Mapping[str, Any] | None = None,
    background: str | None = None,
    preset: str = "default",
    permutations: int = 999,
    folds: int | None = None,
    seed: int = 0,
    anonymise: bool = False,
    jobs: int | None = None,
    trust: bool = False,
) -> "ComparisonResult":
    """Find rules whose rate in a person goes with their group, or with a number such as a score.

    Args:
        study: A study folder, or the subtasks table as a DataFrame. No errors need be coded, and
            sessions without subtasks are cut into windows of 2 s.
        out: The folder to write. Without it nothing is written.
        outcome: A column of participants.csv, or of the subtasks if it is constant in each person.
        adjust: Such columns to allow for, as a list or parted by commas.
        ignore: What not to allow for of the recordings: rate, noise, tracking, length, mix or all.
        reference: The group that the others are compared with.
        rules: Test only these: a result or its folder, a rules.json, a Prolog file, or "paper".
        rule_ids: Which rules of a result to test; by default the supported ones.
        participants: A participants table other than the study's own, or for a DataFrame study.
        anonymise: Keep out of report.html whatever could identify a person.

    The other arguments are those of `ilpmine.mine`.
    """
    check_output_folder(out, FOLDER_KIND)
    if rule_ids and rules is None:
        raise InputError("Rules are named by number, but not their source. Give --rules too.")
    options = ComparisonOptions(
        *(preset, permutations, folds, seed),
        jobs=jobs,
        trust=trust,
        outcome=outcome,
        adjust=_names(adjust),
        ignore=_names(ignore),
        reference=reference,
        stated=None if rules is None else open_hypotheses(rules, rule_ids, preset, trust),
    )
    frames = {"traces": traces, "settings": settings, "background": background}
    loaded = read_for_comparison(study, options.stated, jobs, **frames)
    if participants is not None:
        loaded = _with_people(loaded, participants)
    result = ComparisonResult(**vars(compare_study(loaded, options)))
    if out is not None:
        result.save(out, anonymise)
    return result


def open_folder(folder: Path) -> "ComparisonResult":
    """Open a folder that `compare` wrote."""
    return ComparisonResult(**vars(read_comparison(folder)))


def _names(given: str | Sequence[str]) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]


def _with_people(study: Study, table: pd.DataFrame | str | Path) -> Study:
    source = table if isinstance(table, pd.DataFrame) else Path(table).expanduser()
    problems = Problems()
    segments = join_people(study.segments, source, study.settings.spelling(), problems)
    return replace(study, segments=segments, warnings=[*study.warnings, *problems.warnings])


class ComparisonResult(Comparison):
    """What `compare` returns. A notebook shows it as the full report."""

    def rule_table(self) -> pd.DataFrame:
        """rules.csv as a DataFrame."""
        return tables.rule_table(self)

    def score_table(self) -> pd.DataFrame:
        """scores.csv as a DataFrame."""
        return tables.score_table(self)

    def participant_table(self) -> pd.DataFrame:
        """participants.csv as a DataFrame."""
        return tables.participant_table(self)

    def session_table(self) -> pd.DataFrame:
        """sessions.csv as a DataFrame."""
        return tables.session_table(self)

    def match_table(self) -> pd.DataFrame:
        """matches.csv as a DataFrame."""
        return tables.match_table(self)

    def to_json(self, rule: int | None = None) -> dict[str, Any]:
        """result.json as plain values, or one rule with its matches."""
        if rule is None:
            return comparison_json(self)
        return rule_json(self.rule(rule), self.match_table())

    def view(self, rule: int | None = None) -> "RenderableType":
        """The terminal report, or one rule, for `rich.print`."""
        from ilpmine.report.comparison import terminal

        return terminal.comparison_view(self) if rule is None else terminal.rule_view(self, rule)

    def html(self, anonymise: bool = False) -> str:
        """The text of report.html."""
        from ilpmine.report.comparison.page import render_comparison

        return render_comparison(self, anonymise)

    def figure(self, name: str, rule: int | None = None, anonymise: bool = False) -> "Figure":
        """The figure "rule", "scores", "permutations" or "validation", drawn by matplotlib."""
        from ilpmine.report.comparison.figures import figure

        return figure(self, name, rule, anonymise)

    def methods(self) -> str:
        """A methods paragraph from this run's settings and versions."""
        from ilpmine.report.comparison.methods import methods_text

        return methods_text(self)

    def results(self) -> str:
        """A results paragraph that can be pasted into a manuscript."""
        from ilpmine.report.comparison.methods import results_text

        return results_text(self)

    def save(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write every output, whole or not at all. `anonymise` applies to report.html alone."""
        with stage("Writing the result"), output_folder(folder, FOLDER_KIND) as staging:
            write_comparison(self, staging)
            (staging / "report.html").write_text(self.html(anonymise), encoding="utf-8")

    def export(self, folder: str | Path, anonymise: bool = False) -> None:
        """Write what a paper needs: the report, its figures, and the methods and results text."""
        from ilpmine.report.comparison.figures import all_figures
        from ilpmine.report.kit.printing import printing

        figures = all_figures(self, anonymise)
        with export_folder(folder) as staging, printing(figures, staging / "figures"):
            texts = {"methods.txt": self.methods(), "results.txt": self.results()}
            write_texts(staging, texts | {"report.html": self.html(anonymise)})

    def _repr_html_(self) -> str:
        from ilpmine.report.kit.page import notebook_frame

        return notebook_frame(self.html())
