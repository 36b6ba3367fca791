"""Open stated rules, whichever way they were given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.core.prose import readable
from ilpmine.io.tables.files import read_text
from ilpmine.logic.problem import Source
from ilpmine.mining.prolog_files import PROLOG_FILE, was_edited
from ilpmine.mining.recordings import Recording
from ilpmine.mining.result import Applied, Mined, Result, Rule
from ilpmine.mining.rule_set import RULE_SET, RULES_FILE, RuleSet
from ilpmine.mining.storage import RESULT_FILE, read_result
from ilpmine.rules.facts import bundled_source

PAPER = "paper"
_MOST_BYTES = 5_000_000

RulesLike = str | Path | Result | RuleSet


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Rules to test on a study, as mined rules or as Prolog text.

    Attributes:
        name: Where they come from, in words that fit "the rules of ...".
        rule_set: The recipe and thresholds to hold fixed. Without it, the study's own are fitted.
        mined: The rules of `rule_set` to test, if there is no `written` text.
        recordings: Those that chose the rules, where they are at hand.
        is_complete: Whether the study must have every subtask that the rules name.
    """

    name: str
    rule_set: RuleSet | None = None
    mined: Sequence[Rule] = ()
    written: Source | None = None
    preset: str = "default"
    recordings: Mapping[str, Recording] = field(default_factory=dict)
    is_complete: bool = False


def result_or_rules(given: str | Path) -> Path:
    """A path as it is, or the rules.json of a folder that has no result, such as an export."""
    path = Path(given).expanduser()
    has_only_rules = (path / RULES_FILE).exists() and not (path / RESULT_FILE).exists()
    return path / RULES_FILE if has_only_rules else path


def open_rule_set(source: RulesLike) -> tuple[RuleSet, Mapping[str, Recording]]:
    """The rules of a result, its folder or a rules.json, and the recordings that chose them."""
    if isinstance(source, str | Path):
        path = result_or_rules(source)
        if path.is_file() and path.suffix.casefold() == ".json" and path.name != RESULT_FILE:
            return RULE_SET.read(path, RuleSet), {}
        source = read_result(path.parent if path.is_file() else path, (Mined, Applied))
    if isinstance(source, RuleSet):
        return source, {}
    return RuleSet.of(source), source.mined_recordings()


def open_hypotheses(
    source: RulesLike, rule_ids: Sequence[int] = (), preset: str = "default", trust: bool = False
) -> Hypotheses:
    """Open a result, its folder, a rules.json, a Prolog file, or "paper".

    Of mined rules, those with `rule_ids` are taken, and by default the supported ones.
    """
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if isinstance(source, str) and source.casefold() == PAPER:
            return Hypotheses("the paper", written=bundled_source("paper_rules.pl"), preset=PAPER)
        if not path.exists():
            raise InputError(
                f"There is no {path}. Give a result folder, a {RULES_FILE}, a Prolog file, "
                f"or the word {PAPER}."
            )
        if path.is_file() and path.suffix.casefold() != ".json":
            return _written(path, preset, trust)
    rule_set, recordings = open_rule_set(source)
    if isinstance(source, str | Path) and path.is_dir() and was_edited(path, rule_set.rules):
        raise InputError(
            f"{path / PROLOG_FILE} has been edited. To test the edited rules give that file, and "
            f"to test the mined ones give {path / RESULT_FILE}."
        )
    chosen = _chosen(rule_set.rules, rule_ids)
    return Hypotheses("an earlier analysis", rule_set, chosen, recordings=recordings)


def _written(path: Path, preset: str, trust: bool) -> Hypotheses:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES:,} bytes. Give a Prolog file of rules.")
    text = Source(readable(path.name), read_text(path), trusted=trust)
    stated = Hypotheses(text.name, written=text, preset=preset, is_complete=True)
    if not (path.parent / RESULT_FILE).exists() or path.name != PROLOG_FILE:
        return stated
    # A result's own file speaks of that result's bins.
    rule_set, recordings = open_rule_set(path.parent)
    return replace(stated, rule_set=rule_set, recordings=recordings)


def _chosen(rules: list[Rule], rule_ids: Sequence[int]) -> list[Rule]:
    by_id = {rule.id: rule for rule in rules}
    choice = f"from 1 to {len(rules)}" if rules else "in a Prolog file"
    if unknown := [each for each in rule_ids if each not in by_id]:
        raise InputError(f"The result has no rule {unknown[0]}. Name rules {choice}.")
    chosen = [by_id[each] for each in dict.fromkeys(rule_ids)]
    if not (chosen := chosen or [rule for rule in rules if rule.verdict == "supported"]):
        raise InputError(
            f"None of the result's rules was supported. To test some all the same, name them "
            f"{choice}{', as in --rule 1' * bool(rules)}."
        )
    return chosen
