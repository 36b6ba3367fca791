"""What the views say of rules on the study that they were found in."""

from functools import cached_property

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from ilpmine.core.prose import counted
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.review_table import ERROR
from ilpmine.mining.result import Mined
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.numbers import estimate
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import plain
from ilpmine.report.mining import evidence_charts, methods, results_text, tables, wording
from ilpmine.report.mining.presentation import Presentation, evenly
from ilpmine.report.mining.session_charts import showcase_session

MODEL, BASELINE, FOREST = "Scoring model", "Baseline", "Random forest"
MOST_SUBTASKS_IN_TERMINAL = 16


class MinedPresentation(Presentation):
    """The evidence comes first. The moments are the errors and what passed rules match."""

    result: Mined
    template = "mining/mined.html"
    sample_is = "an even sample of"

    @cached_property
    def moments(self) -> pd.DataFrame:
        is_matched = self.segments.index.isin(self.passed_matches["segment"])
        return self.by_score(is_matched | (self.segments["outcome"] == ERROR))

    def moments_are(self) -> str:
        errors = int((self.moments["outcome"] == ERROR).sum())
        others = counted(len(self.moments) - errors, "other segment")
        more = f", and {others} that a supported or associated rule matches" * bool(
            self.passed_rules
        )
        return f"The {counted(errors, 'coded error')}{more}."

    def sessions_to_keep(self, most: int) -> list[str]:
        spread = evenly(pd.DataFrame({"session": self.sessions}), most)["session"]
        return [showcase_session(self), *spread]

    def moments_to_keep(self, sessions: list[str], most: int) -> pd.DataFrame:
        return evenly(self.moments[self.moments["session"].isin(sessions)], most)

    def performances(self) -> dict[str, Performance]:
        found = self.result.validation
        return {MODEL: found.model, BASELINE: found.baseline, FOREST: found.forest} if found else {}

    def notices(self) -> list[str]:
        first = self.result.assessment.test_version == 1
        return [
            *super().notices(),
            *filter(None, [wording.FIRST_TEST * first, wording.tracking(self.result)]),
        ]

    def performance_table(self) -> TextTable | None:
        if (validation := self.result.validation) is None:
            return None
        note = (
            " The baseline knows only segment length and subtask; the scoring model adds rules of "
            "its own, and the forest every measure. The model's gain in AUC is "
            f"{estimate(validation.gain_over_baseline, '+.2f')} over the baseline and "
            f"{estimate(validation.gain_over_forest, '+.2f')} over the forest."
        )
        models = self.performances()
        if validation.findings:
            name = f"{wording.best_rules(validation).removeprefix('the ').capitalize()} alone"
            models = {name: validation.findings} | models
            note = f" Each fold chose its own best rules, as the findings were chosen.{note}"
        return tables.performance(f"Validation: {validation.scheme}", models, note)

    def study_charts(self) -> dict[str, list[Chart]]:
        return {
            "permutations": evidence_charts.permutation_charts(self.result),
            "validation": evidence_charts.validation_charts(self),
            "subtasks": evidence_charts.context_charts(self.result),
        }

    def evidence_parts(self) -> list[RenderableType | None]:
        result = self.result
        return [
            tables.smoothing(result),
            self.performance_table(),
            *(Text(), plain(wording.prediction(result)), plain(wording.uncovered(result))),
            tables.model(result) if result.validation else None,
            tables.subtasks(result, MOST_SUBTASKS_IN_TERMINAL),
            tables.switches(result),
            tables.subtask_rules(result),
        ]

    def limits(self) -> list[str]:
        found = [
            "A rule shows that a movement goes with coded errors. It shows no cause, and it is "
            "not a diagnostic test.",
            "A rule that is not supported may still be real: rare patterns need many errors, and "
            "a measure that tracks segment length is seldom supported even when it is the cause.",
            "Counts and effect sizes come from the data that chose the rules. Only validation "
            "says how they do on other people.",
        ]
        if sum(rule.verdict == "supported" for rule in self.result.rules) > 1:
            found.append("Several supported rules may describe one behaviour.")
        return found

    def methods(self) -> str:
        return methods.paragraph(self.result, methods.MINING)

    def results(self) -> str:
        """The findings in one paragraph, ready for a manuscript."""
        return results_text.paragraph(self.result)

    def further_texts(self) -> dict[str, str]:
        return {"results.txt": self.results(), "references.txt": "\n".join(self.references())}

    def references(self) -> list[str]:
        """The works that the methods cite."""
        return methods.references(self.methods())
