"""The rules and the whole problem as files that plain SWI-Prolog and Aleph read."""

from collections.abc import Sequence
from pathlib import Path

from ilpmine.core.types import Bools, Ints
from ilpmine.io.tables.files import read_text
from ilpmine.learn.complete.bias import aleph_settings
from ilpmine.logic.export import aleph_text, examples_text, program_text
from ilpmine.logic.tokens import tokens
from ilpmine.mining.miner import Miner
from ilpmine.mining.result import Rule

PROLOG_FILE = "rules.pl"
SIMULATED_NOTE = "% Simulated data: no real participant is described here.\n"


def rules_text(rules: Sequence[Rule]) -> str:
    """rules.pl: each clause under its sentence, counts and verdict."""
    lines = [":- encoding(utf8).", ":- dynamic micro_error/1."]
    for rule in rules:
        lines += [
            "",
            f"% Rule {rule.id}, {rule.verdict}: {{{rule.true_positives}, {rule.false_positives}}}",
            f"% {' '.join(rule.sentence.split())}",
            rule.clause,
        ]
    return "\n".join(lines) + "\n"


def was_edited(folder: Path, rules: Sequence[Rule]) -> bool:
    """Whether a result's rules.pl says something else than its rules. Comments do not count."""
    file = folder / PROLOG_FILE
    return file.is_file() and tokens(read_text(file)) != tokens(rules_text(rules))


def edits_ignored(source: object, rules: Sequence[Rule]) -> list[str]:
    """A warning, if `source` is a result folder whose rules.pl has been edited."""
    if not isinstance(source, str | Path) or not was_edited(Path(source).expanduser(), rules):
        return []
    return [
        f"{PROLOG_FILE} has been edited, and only the mined rules are used here. To test the "
        "edited ones, give that file to `ilpmine confirm`."
    ]


def aleph_files(miner: Miner, rows: Ints, labels: Bools, min_segments: int) -> dict[str, str]:
    """The mined problem in Aleph's format, by file name."""
    problem = miner.problem
    miner.add_raw_facts()
    # Aleph needs a bound on false positives, which the complete search has no use for.
    bounds = {"minpos": min(3, min_segments), "noise": max(1, round(len(rows) / 65))}
    return {
        "aleph/facts.pl": program_text(problem),
        "aleph/micro_error.b": aleph_text(problem, aleph_settings(problem) | bounds),
        "aleph/micro_error.f": examples_text(problem, miner.examples(rows[labels])),
        "aleph/micro_error.n": examples_text(problem, miner.examples(rows[~labels])),
    }
