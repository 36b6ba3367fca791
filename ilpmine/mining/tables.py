"""A result as the tables that researchers take to R, SPSS or a spreadsheet."""

import numpy as np
import pandas as pd

from ilpmine.io.study.people import person_columns
from ilpmine.io.tables.own_names import with_names_freed
from ilpmine.io.tables.timescale import Timescale
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.result import Result, StudyOverview

_COUNTS = ["id", "sentence", "clause", "true_positives", "false_positives", "participants"]
_TESTS = ["verdict", "p_search", "p_adjusted", "returns"]
_EFFECT = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]


def rule_table(result: Result) -> pd.DataFrame:
    """One row a rule. Evidence from another study than the counts has its name as a prefix."""
    rows = []
    for rule in result.rules:
        odds = rule.effect.odds_ratio if rule.effect else None
        effect = [odds.value, odds.low, odds.high] if odds else [np.nan] * 3
        fields = (getattr(rule, name) for name in _COUNTS + _TESTS)
        rows.append([*fields, *effect, "; ".join(rule.explained_by), rule.expected])
    evidence, source = [*_TESTS, *_EFFECT, "explained_by"], result.evidence_from
    table = pd.DataFrame(rows, columns=[*_COUNTS, *evidence, "expected_errors"])
    if source and result.assessment.test_version == 1 and table["expected_errors"].isna().all():
        return table.assign(evidence_from=source)  # as it was stored, and marked
    return table.rename(columns={name: f"{source}_{name}" for name in evidence if source})


def segment_table(result: Result) -> pd.DataFrame:
    """One row a segment, on the trace's clock, with 1 under each rule that fires in it."""
    hits = _rule_hits(result)
    given = with_names_freed(result.segments, list(hits.columns))
    table = on_trace_clock(given, result.study).join(hits)
    flags = ["micro_error", *table.select_dtypes(bool).columns]
    return table.astype(dict.fromkeys(flags, "Int64"))


def match_table(result: Result) -> pd.DataFrame:
    """One row a firing, on the trace's clock."""
    return firings(result.matches, result.study, result.settings.recipe)


def firings(matches: pd.DataFrame, study: StudyOverview, recipe: Recipe) -> pd.DataFrame:
    """matches.csv for any result that has matches."""
    columns = ["rule", "participant", "session", "subtask", "start", "end"]
    return on_trace_clock(matches, study)[columns + ["signal"] * (len(recipe.signals) > 1)]


def participant_table(result: Result) -> pd.DataFrame:
    """One row a person: their own columns, counts and rule hits, and their mean measures."""
    sessions = result.segments.groupby("participant", sort=False)["session"].nunique()
    table = sessions.to_frame("sessions").join(_totals(result, "participant")).reset_index()
    return with_person_columns(table, person_columns(result.segments))


def session_table(result: Result) -> pd.DataFrame:
    """The same for each session."""
    owners = result.segments[["participant", "session"]].drop_duplicates("session")
    table = owners.join(_totals(result, "session"), on="session").reset_index(drop=True)
    return with_person_columns(table, person_columns(result.segments))


def _totals(result: Result, unit: str) -> pd.DataFrame:
    segments, used = result.segments, result.segments["used"]
    owner = segments[unit]
    labels = segments["micro_error"].where(used).groupby(owner, sort=False)
    measured = ["duration", *result.settings.recipe.measure_columns, "score"]
    table = pd.DataFrame(
        {
            "segments": used.groupby(owner, sort=False).sum(),
            "coded_segments": labels.count(),
            "errors": labels.sum(min_count=1).astype("Int64"),
            "error_rate": labels.mean(),
        }
    )
    hits = _rule_hits(result).groupby(owner, sort=False).sum().add_suffix("_hits")
    means = segments[measured].where(used, axis=0).groupby(owner, sort=False).mean()
    return table.join([hits, means])


def with_person_columns(table: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Put the columns of `people`, which is indexed by participant, after a table's ids."""
    ids = table.filter(["participant", "session"])
    own = with_names_freed(people, table.columns)
    return ids.join(own, on="participant").join(table.drop(columns=ids.columns))


def _rule_hits(result: Result) -> pd.DataFrame:
    matches, segments = result.matches, result.segments
    hits = {
        f"rule_{rule.id}": segments.index.isin(matches["segment"][matches["rule"] == rule.id])
        for rule in result.rules
    }
    return pd.DataFrame(hits, segments.index, dtype="Int64").where(segments["used"], axis=0)


def on_trace_clock(table: pd.DataFrame, study: StudyOverview) -> pd.DataFrame:
    """Write `start` and `end` as the study's traces write their times."""
    scale = study.timescale or Timescale(
        "datetime" if study.is_datetime else "number", study.time_unit_s
    )
    unit_s = scale.unit_s if scale.kind == "number" else 1.0
    times = (table[["start", "end"]].round(6) / unit_s).round(9 if unit_s >= 1 else 3)
    return table.assign(**{end: scale.column(times[end]).set_axis(table.index) for end in times})
