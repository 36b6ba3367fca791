"""`ilpmine learn` on the examples that ship with Aleph, in both forms, and on recursive targets.

ILPMINE_ALEPH names `aleph_orig.pl`. The pack's `aleph.pl` and its `examples` folder lie beside it.
"""

import itertools
import json
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ilpmine
from benchmarks.harness import ILPMINE, Figure, path_from, run_command
from ilpmine.logic.terms import quote

# Aleph learns, and then the same process proves both theories. Examples kept as facts are no rules.
_DRIVER = """
compare_main(Ours, Record) :-
    induce,
    once(example(_, pos, Example)),
    functor(Example, Name, Arity),
    functor(Head, Name, Arity),
    findall((Head :- Body), ( clause(Head, Body), compare_is_rule(Head, Body) ), Theirs),
    read_file_to_terms(Ours, Terms, []),
    exclude(=((:- _)), Terms, Clauses),
    maplist(compare_covered(Head), [Clauses, Theirs], Results),
    open(Record, write, Out), write(Out, Results), close(Out).

compare_is_rule(Head, Body) :-
    \\+ ground(Head-Body),
    \\+ ( sub_term(Part, Body), compound(Part), functor(Part, Name, _), atom_concat($, _, Name) ).

compare_covered(Head, Clauses, [Positives, Negatives, General]) :-
    retractall(Head),
    forall(member(Clause, Clauses), assertz(Clause)),
    maplist(compare_proved, [pos, neg, rand], [Positives, Negatives, _]),
    aggregate_all(count, ( compare_possible(Head, Example), compare_holds(Example) ), General).

compare_proved(Class, Numbers) :-
    findall(Number, ( example(Number, Class, Example), compare_holds(Example) ), Numbers).

compare_holds(Example) :-
    \\+ \\+ ( call_with_depth_limit(Example, 50, Depth), integer(Depth) ).

% Without negatives, a theory is judged by how few of all well-typed examples it covers.
compare_possible(Head, Example) :-
    \\+ example(_, neg, _),
    functor(Head, Name, Arity),
    functor(Mode, Name, Arity),
    once('$aleph_global'(modeh, modeh(_, Mode))),
    Mode =.. [_|Slots],
    maplist([Slot, Value]>>( arg(1, Slot, Type), call(Type, Value) ), Slots, Values),
    Example =.. [Name|Values].
"""
# What the other examples need, and `learn` refuses or finds missing.
_NOT_FOR_INDUCE = ("is not supported: it asks for", "no such file", "no positive ex", "no modeh")


@dataclass(frozen=True)
class _Covered:
    positives: list[int]
    negatives: list[int]
    possible: int

    @property
    def score(self) -> tuple[int, int]:
        """Aleph's `coverage`; then, as under `posonly`, the less general the better."""
        return len(self.positives) - len(self.negatives), -self.possible

    def __str__(self) -> str:
        general = f", {self.possible} of all possible" * (self.possible > 0)
        return f"{len(self.positives)} positives, {len(self.negatives)} negatives{general}"


def targets(work: Path) -> Iterator[Figure]:
    """One row for each of Aleph's examples, and the time to learn a hierarchy."""
    yield _hierarchy(work)
    aleph = path_from("ILPMINE_ALEPH")
    if aleph is None:
        yield Figure.skipped("Aleph's examples", "ILPMINE_ALEPH")
        return
    folder = shutil.copytree(aleph.parent / "examples", work / "examples")
    (work / "driver.pl").write_text(_DRIVER)
    for path in [*sorted(folder.glob("*/*.b")), *sorted(folder.glob("*.pl"))]:
        yield _compare(aleph, path, str(path.relative_to(folder)), work)


def _compare(aleph: Path, path: Path, name: str, work: Path) -> Figure:
    try:
        with warnings.catch_warnings(action="ignore"):
            (work / "ours.pl").write_text(ilpmine.learn_theory(path).to_prolog())
    except ilpmine.InputError as error:
        reason = str(error).splitlines()[0].split(": ", 1)[1].split(". ")[0]
        if "was not found" in reason or any(text in reason for text in _NOT_FOR_INDUCE):
            return Figure(name, f"not a problem for `induce`: {reason}")
        return Figure(name, f"refused: {reason}", "runs", False)
    if path.suffix == ".b":
        load = f"consult({quote(str(aleph))}),read_all({quote(path.stem)})"
    else:
        library = quote(str(aleph.parent))
        load = f"asserta(file_search_path(library,{library})),consult({quote(path.name)})"
    driver, ours, record = (quote(str(work / n)) for n in ("driver.pl", "ours.pl", "record.json"))
    goals = ["-g", f"consult({driver})", "-g", load, "-g", f"compare_main({ours},{record})"]
    run_command(["swipl", "-q", *goals, "-t", "halt(0)"], cwd=path.parent)
    mine, theirs = (_Covered(*each) for each in json.loads((work / "record.json").read_text()))
    outcome = "the same examples" if mine == theirs else f"Aleph {theirs}"
    is_met = mine == theirs or mine.score > theirs.score
    return Figure(name, f"{mine}; {outcome}", "the same, or a better score", is_met)


def _hierarchy(work: Path) -> Figure:
    """Thirty people, each under one of the three before them, with every pair as an example."""
    bosses = {person: max(person - 1 - person * 7 % 3, 0) for person in range(1, 30)}
    above: dict[int, set[int]] = {0: set()}
    for person, boss in bosses.items():
        above[person] = {boss} | above[boss]
    stem = work / "hierarchy"
    stem.with_suffix(".b").write_text(
        ":- modeh(*, above(+person, -person)). :- modeb(*, above(+person, -person)).\n"
        ":- modeb(*, boss(+person, -person)).\n"
        ":- determination(above/2, boss/2), determination(above/2, above/2).\n"
        + "".join(f"boss(p{boss}, p{person}).\n" for person, boss in bosses.items())
    )
    for suffix, holds in (".f", True), (".n", False):
        pairs = [(a, b) for a, b in itertools.permutations(above, 2) if (a in above[b]) == holds]
        stem.with_suffix(suffix).write_text("".join(f"above(p{a}, p{b}).\n" for a, b in pairs))
    run_command([*ILPMINE, "learn", stem])  # Compiles, on a first run.
    run = run_command([*ILPMINE, "learn", stem, "--json"])
    theory = json.loads(run.stdout)
    measured = f"{run.wall_s:.1f} s, {len(theory['rules'])} rules, {theory['train_accuracy']:.0%}"
    is_met = run.wall_s < 5 and theory["train_accuracy"] == 1
    return Figure("hierarchy of 30, all 870 pairs: whole command", measured, "under 5 s", is_met)
