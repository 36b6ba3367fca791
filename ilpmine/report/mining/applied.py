"""What the views say of saved rules on new sessions."""

from functools import cached_property

import pandas as pd
from rich.console import RenderableType

from ilpmine.core.prose import counted
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.records import Exclusion
from ilpmine.io.study.review_table import MATCHED
from ilpmine.mining.result import Applied, Rule
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.table import TextTable
from ilpmine.report.mining import evidence_charts, methods, tables, terminal, wording
from ilpmine.report.mining.presentation import Presentation, Span
from ilpmine.review.sample import kinds_of


class AppliedPresentation(Presentation):
    """The moments come first: the flagged segments."""

    result: Applied
    template = "mining/applied.html"
    sample_is = "the highest-scoring"

    @cached_property
    def moments(self) -> pd.DataFrame:
        return self.by_score(self.result.segments["flagged"])

    def moments_are(self) -> str:
        flagged = f"The {counted(len(self.moments), 'segment')} that the model flags."
        if more := int((kinds_of(self.result) == MATCHED).sum()):
            return f"{flagged} Supported rules match {more:,} more, which each rule's list has."
        return flagged

    def sessions_to_keep(self, most: int) -> list[str]:
        return [*self.moments["session"].unique(), *self.sessions]

    def moments_to_keep(self, sessions: list[str], most: int) -> pd.DataFrame:
        return self.moments.head(most)

    def cohort(self) -> dict[str, int]:
        return super().cohort() | {"flagged segment": int(self.result.used["flagged"].sum())}

    def notices(self) -> list[str]:
        return [
            *super().notices(),
            "Matches and counts are those of the new sessions. Verdicts, p-values and effect "
            "sizes are those of the study in which the rules were found, and say nothing of "
            "whether they hold here. To test that, run `ilpmine confirm`.",
            *[wording.FIRST_TEST] * (self.result.assessment.test_version == 1),
        ]

    def coverage(self, rule: Rule) -> str:
        counts = super().coverage(rule)
        if rule.expected is not None:
            counts += f" That is {wording.errors_against(rule.true_positives, rule.expected)}."
        return counts

    def evidence(self, rule: Rule) -> list[str]:
        return [f"In training: {text[0].lower()}{text[1:]}" for text in super().evidence(rule)]

    def exclusions(self) -> list[Exclusion]:
        # Uncoded segments are scored like any other.
        return [each for each in super().exclusions() if each.why != "not coded"]

    def further_tiers(self, segments: pd.DataFrame) -> dict[str, list[Span]]:
        rows = segments[segments["flagged"]].itertuples()
        return {"Flagged": [(r.start, r.end, f"Score {r.score:.2f}: {r.subtask}") for r in rows]}

    def performances(self) -> dict[str, Performance]:
        return {"Saved model": self.result.performance} if self.result.performance else {}

    def performance_table(self) -> TextTable | None:
        found = self.performances()
        return tables.performance("On the coded new sessions", found) if found else None

    def study_charts(self) -> dict[str, list[Chart]]:
        return {"validation": evidence_charts.validation_charts(self)}

    def opening_parts(self) -> list[RenderableType | None]:
        return [terminal.moment_table(self)]

    def evidence_parts(self) -> list[RenderableType | None]:
        return [self.performance_table()]

    def limits(self) -> list[str]:
        return [
            "A flag is a moment to check on video, not a coded error and not a diagnosis.",
            "Scores hold only for a task, tracker and population like the training study's.",
            "Errors that leave no trace in movement are not found.",
        ]

    def methods(self) -> str:
        return methods.paragraph(self.result, methods.SCORING)
