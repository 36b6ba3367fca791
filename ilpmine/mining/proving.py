"""Chosen clauses as rules: every count, sentence and match comes from Prolog."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.logic.clauses import Clause
from ilpmine.mining.facts import measure_wording_facts, threshold
from ilpmine.mining.fitting import Coding, Miner
from ilpmine.mining.result import Rule
from ilpmine.rules.matches import find_matches
from ilpmine.rules.patterns import Threshold, chain_pattern
from ilpmine.rules.sentences import SignalWords, sentence, wording_facts

MATCH_COLUMNS = ["rule", "segment", "signal", "participant", "session", "subtask", "start", "end"]


def add_wording(miner: Miner, bins: Coding) -> None:
    """Give Prolog the bins' real ranges in words."""
    recipe = miner.prepared.recipe
    words = {
        name: SignalWords(recipe.signal_words(name), recipe.signal_unit(name))
        for name in recipe.signals
    }
    miner.problem.set_facts(
        wording_facts(bins.shapes, words) | measure_wording_facts(bins.measures, recipe)
    )


def counts(covered: Bools, labels: Floats, participants: np.ndarray) -> dict[str, int]:
    """A rule's counts, by their names in `Rule`. A label of NaN is neither true nor false."""
    return {
        "true_positives": int((labels[covered] == 1).sum()),
        "false_positives": int((labels[covered] == 0).sum()),
        "matched": int(covered.sum()),
        "participants": len(set(participants[covered])),
    }


def describe(
    miner: Miner, bins: Coding, rule_id: int, clause: Clause, tally: dict[str, int]
) -> Rule:
    """A rule with its sentence and structure, and no evidence yet."""
    thresholds = list(_thresholds(clause, bins))
    return Rule(
        id=rule_id,
        clause=clause.text,
        sentence=sentence(miner.problem, clause),
        pattern=chain_pattern(clause, miner.prepared.recipe.signals, thresholds),
        **tally,  # type: ignore[arg-type]
    )


def _thresholds(clause: Clause, bins: Coding) -> Iterator[Threshold]:
    for literal in clause.body:
        match literal.name, literal.args:
            case "at_least" | "at_most", (_, str(measure), grade) if measure in bins.measures:
                edge = threshold(bins.measures[measure], literal.name, str(grade))
                if edge is not None:
                    yield Threshold(measure, literal.name, edge)


def match_table(miner: Miner, rules: Sequence[Rule], hits: Bools, rows: Ints) -> pd.DataFrame:
    """Where each rule fires among `rows`. One without points spans its whole segment."""
    found: list[tuple[int, int, str | None, float, float]] = []
    for rule, covered in zip(rules, hits.T, strict=True):
        matched, clause = rows[covered], Clause.parse(rule.clause)
        matches = find_matches(miner.problem, clause, miner.examples(matched), miner.shapes)
        found += [(rule.id, matched[m.example], m.signal, m.start, m.end) for m in matches]
    table = pd.DataFrame(found, columns=["rule", "segment", "signal", "start", "end"]).astype(
        {"rule": np.int64, "segment": np.int64, "signal": "str", "start": float, "end": float}
    )
    segments = miner.prepared.segments.iloc[table["segment"]].reset_index(drop=True)
    return table.fillna(segments[["start", "end"]]).join(
        segments[["participant", "session", "subtask"]]
    )[MATCH_COLUMNS]
