"""Chosen clauses as rules: every count, sentence and match comes from Prolog."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.logic.clauses import Clause
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.miner import Miner
from ilpmine.mining.pinpointing import pinpoint
from ilpmine.mining.result import Rule
from ilpmine.mining.vocabulary.grades import threshold
from ilpmine.rules.facts import Moments
from ilpmine.rules.matches import Match, find_matches
from ilpmine.rules.patterns import Threshold, chain_pattern
from ilpmine.rules.sentences import SignalWords, sentence, wording_facts

MATCH_COLUMNS = ["rule", "segment", "signal", "participant", "session", "subtask", "start", "end"]


def add_wording(miner: Miner) -> None:
    """Give Prolog the bins' real ranges in words."""
    recipe, bins = miner.measured.recipe, miner.loaded.bins
    words = {
        name: SignalWords(recipe.signal_words(name), recipe.signal_unit(name))
        for name in recipe.signals
    }
    facts = wording_facts(bins.shapes, words)
    for family in miner.vocabulary.families:
        facts |= family.wording_facts(recipe, bins)
    miner.problem.set_facts(facts)


def counts(covered: Bools, labels: Floats, participants: np.ndarray) -> dict[str, int]:
    """A rule's counts, by their names in `Rule`. A label of NaN is neither true nor false."""
    return {
        "true_positives": int((labels[covered] == 1).sum()),
        "false_positives": int((labels[covered] == 0).sum()),
        "matched": int(covered.sum()),
        "participants": len(set(participants[covered])),
    }


def describe(
    miner: Miner, rule_id: int, clause: Clause, tally: dict[str, int], words: str = ""
) -> Rule:
    """A rule with its structure and, unless `words` are given, its sentence. No evidence yet."""
    recipe = miner.measured.recipe
    pattern = chain_pattern(clause, recipe.signals, list(_thresholds(clause, miner.loaded.bins)))
    constants = [argument for literal in clause.body for argument in literal.args]
    return Rule(
        id=rule_id,
        clause=clause.text,
        sentence=words or sentence(miner.problem, clause),
        pattern=pattern,
        signal=recipe.signal_of(pattern, constants),
        **tally,  # type: ignore[arg-type]
    )


def _thresholds(clause: Clause, bins: FittedBins) -> Iterator[Threshold]:
    for literal in clause.body:
        match literal.name, literal.args:
            case "at_least" | "at_most", (_, str(measure), int(value) | float(value)):
                yield Threshold(measure, literal.name, value)
            case "at_least" | "at_most", (_, str(measure), str(grade)) if measure in bins.measures:
                fitted = bins.measures[measure]
                edge = threshold(fitted, literal.name, grade) if grade in fitted.names else None
                if edge is not None:
                    yield Threshold(measure, literal.name, edge)


def match_table(
    miner: Miner, clauses: Mapping[int, Clause], hits: Bools, rows: Ints
) -> pd.DataFrame:
    """Where each clause, by its rule's id, fires. One with no moment spans its whole segment."""
    found: list[tuple[int, int, str | None, float, float]] = []
    for (rule_id, clause), covered in zip(clauses.items(), hits.T, strict=True):
        found += [(rule_id, *match) for match in _matches(miner, clause, rows[covered])]
    table = pd.DataFrame(found, columns=["rule", "segment", "signal", "start", "end"]).astype(
        {"rule": np.int64, "segment": np.int64, "signal": "str", "start": float, "end": float}
    )
    segments = miner.measured.segments.iloc[table["segment"]].reset_index(drop=True)
    for side in ("start", "end"):
        table[side] = table[side].fillna(segments[side]).clip(segments["start"], segments["end"])
    return table.join(segments[["participant", "session", "subtask"]])[MATCH_COLUMNS]


def _matches(miner: Miner, clause: Clause, rows: Ints) -> Iterator[Match]:
    """Each with its segment's row as the example."""
    loaded, examples = miner.loaded, miner.examples(rows)
    thresholds, moments = list(_thresholds(clause, loaded.bins)), Moments.among(loaded.facts)
    for match in find_matches(miner.problem, clause, examples, loaded.shapes, moments):
        row = int(rows[match.example])
        part = None if match.signal else pinpoint(miner.measured, clause, thresholds, row)
        yield part or match._replace(example=row)
