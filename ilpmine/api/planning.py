"""Plan a study: the power to find a rule and to confirm it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.jupyter import JupyterMixin

from ilpmine.api.saved import load_result
from ilpmine.core.errors import InputError
from ilpmine.io.store.output import check_output_folder, output_folder, write_csv
from ilpmine.io.store.records import plain_values
from ilpmine.io.study.reading import study_from_frames
from ilpmine.mining.miner import open_miner
from ilpmine.mining.plan.pilot import pilot_population
from ilpmine.mining.plan.population import Assumptions, Population
from ilpmine.mining.plan.power import StudyPlan, check_sizes, estimate_power
from ilpmine.mining.preparation import prepare
from ilpmine.mining.result import Mined
from ilpmine.report.confirming import plan as views
from ilpmine.report.kit.style import print_files, save_for_print
from ilpmine.simulate.kitchen import KitchenOptions, simulate_kitchen

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

_FOLDER_KIND = "study plan"
# Simulated people, whose movements give the search as many chances to be lucky as real ones do.
_STAND_INS = {"participants": 26, "labels": "none", "rate_hz": 50}


class PlanResult(StudyPlan, JupyterMixin):
    """What `plan` returns."""

    def table(self) -> pd.DataFrame:
        """power.csv as a DataFrame."""
        rows = [vars(s) | {"find": s.find.value, "confirm": s.confirm.value} for s in self.sizes]
        table = pd.DataFrame(rows)
        for aim in ("find", "confirm"):
            ranges = table.pop(f"{aim}_range").tolist()
            if self.pilot:
                table[[f"{aim}_if_weak", f"{aim}_if_strong"]] = ranges
        return table

    def sentence(self) -> str:
        """The plan in words, for a grant; or why this pilot can justify none."""
        return views.grant_text(self)

    def to_json(self) -> dict[str, Any]:
        """The plan as plain values."""
        return {"sentence": self.sentence()} | plain_values(self)

    def view(self) -> "RenderableType":
        """The table, the curves and the sentence, for `rich.print`."""
        return views.plan_view(self)

    def __rich__(self) -> "RenderableType":
        return self.view()

    def figure(self) -> "Figure":
        """Both curves, drawn by matplotlib."""
        from ilpmine.report.kit.chart_figure import draw_charts

        return draw_charts([views.power_chart(self)], 1, views.basis(self))

    def save(self, folder: str | Path) -> None:
        """Write the table, the figure and the sentence."""

        with output_folder(folder, _FOLDER_KIND) as staging:
            write_csv(self.table(), staging / "power.csv")
            (staging / "plan.txt").write_text(self.sentence() + "\n", encoding="utf-8")
            save_for_print(print_files(self.figure()), staging / "power")


def plan(
    pilot: str | Path | Mined | None = None,
    participants: Sequence[int] = (13, 26, 52),
    out: str | Path | None = None,
    *,
    segments: int | None = None,
    error_rate: float | None = None,
    pattern_share: float | None = None,
    false_alarm_rate: float | None = None,
    simulations: int = 200,
    seed: int = 0,
    jobs: int | None = None,
    trust: bool = False,
) -> PlanResult:
    """Estimate the power to find a rule with `mine`, and to replicate it with `confirm`.

    Args:
        pilot: A result of `mine`, or its folder. Power is then given that its pattern is real,
            and its first rule is the one to confirm.
        participants: The sizes of study to try.
        out: A folder for the table, the figure and the sentence.
        segments: Without a pilot: coded segments for each participant (16).
        error_rate: Without a pilot: the share of segments with an error (0.21).
        pattern_share: Without a pilot: the share of errors that the rule matches (0.25).
        false_alarm_rate: Without a pilot: the share of other segments that it matches (0.03).
        simulations: Studies of each size.
        seed: Seed of the simulations.
        jobs: Processes. The result does not depend on it.
        trust: Run the pilot's Prolog without the sandbox.
    """
    stated = {
        "segments": segments,
        "error_rate": error_rate,
        "pattern_share": pattern_share,
        "false_alarm_rate": false_alarm_rate,
    }
    given: dict[str, Any] = {name: value for name, value in stated.items() if value is not None}
    sizes, facts, assumptions = sorted(set(participants)), None, None
    check_output_folder(out, _FOLDER_KIND)
    if pilot is None:
        assumptions = Assumptions(**given)
        check_sizes(sizes, assumptions.segments, simulations)
        population = _assumed_population(assumptions)
    else:
        result = _open_pilot(pilot, given)
        check_sizes(sizes, len(result.used) / result.used["participant"].nunique(), simulations)
        population, facts = pilot_population(result, sizes[-1], trust)
    powers = estimate_power(population, sizes, simulations, seed, jobs)
    planned = PlanResult(powers, facts, assumptions, seed)
    if out is not None:
        planned.save(out)
    return planned


def _open_pilot(pilot: str | Path | Mined, assumed: dict[str, Any]) -> Mined:
    if assumed:
        raise InputError(f"A pilot gives its own {', '.join(assumed)}. Leave out one or the other.")
    result = load_result(pilot) if isinstance(pilot, str | Path) else pilot
    if not isinstance(result, Mined):
        raise InputError("A plan needs the pilot's segments. Give the folder that `mine` wrote.")
    return result


def _assumed_population(assumptions: Assumptions) -> Population:
    cohort = simulate_kitchen(KitchenOptions.model_validate(_STAND_INS))
    prepared = prepare(study_from_frames(cohort.subtasks, cohort.traces))
    settings = prepared.study.settings
    with open_miner(prepared.measured, prepared.vocabulary) as miner:
        space = miner.fit(np.arange(len(cohort.subtasks)), settings)
        context_only = miner.context_only(space)
    design = replace(prepared.design, tracking=None)
    population = Population.of(
        design, space, context_only, assumptions, settings.search.min_segments
    )
    return population.with_segments_each(assumptions.segments)
