"""Run Aleph on a problem, for comparison. ILPMINE_ALEPH names its `aleph_orig.pl`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import run_command
from ilpmine.logic.terms import Term, quote, term_text

# Once `induce` is done, the learned clauses are ordinary clauses of the target predicate.
_DRIVER = """
compare_main(Stem, Settings, Tests, Record) :-
    get_time(Start),
    read_all(Stem),
    set(verbosity, 0),
    forall(member([Name, Value], Settings), set(Name, Value)),
    get_time(Read),
    induce,
    get_time(End),
    open(Record, write, Out, [encoding(utf8)]),
    findall(Count, ( member(File, Tests), compare_count(File, Count) ), Counts),
    Learning is End - Start,
    Search is End - Read,
    format(Out, "[~6f, ~6f, ~w]~n", [Learning, Search, Counts]),
    once(example(_, pos, Example)),
    functor(Example, Target, Arity),
    functor(Head, Target, Arity),
    forall(( clause(Head, Body), compare_is_rule(Head, Body), numbervars(Head-Body, 0, _) ),
           format(Out, "~q.~n", [(Head :- Body)])),
    close(Out).

% Leaves out examples kept as facts, and the clause that Aleph adds for its own use.
compare_is_rule(Head, Body) :-
    \\+ ground(Head),
    Body \\= ('$aleph_search'(_, _), _).

compare_count(File, [Proved, All]) :-
    read_file_to_terms(File, Examples, []),
    length(Examples, All),
    aggregate_all(count, ( member(Example, Examples), \\+ \\+ Example ), Proved).
"""


@dataclass(frozen=True)
class AlephRun:
    """One `induce`. Seeds that Aleph keeps as ground facts are not among the `clauses`."""

    command_s: float  # The whole swipl process.
    learning_s: float  # Reading the problem and inducing.
    search_s: float  # Inducing alone.
    cpu_s: float  # Of the whole process.
    peak_mb: float
    clauses: list[str]
    test_correct: int
    test_total: int


def run_aleph(
    aleph: Path,
    stem: Path,
    settings: Mapping[str, Term] | None = None,
    test: tuple[Path, Path] | None = None,
) -> AlephRun:
    """Run `induce` on `stem`, with further settings, and score it on held-out `.f` and `.n`."""
    with TemporaryDirectory() as folder:
        driver, record = Path(folder, "driver.pl"), Path(folder, "record.txt")
        driver.write_text(_DRIVER, encoding="utf-8")
        tests = tuple(str(path.absolute()) for path in test or ())
        arguments = (stem.name, tuple((settings or {}).items()), tests, str(record))
        goal = (
            f"consult({quote(str(aleph))}),consult({quote(str(driver))}),"
            f"compare_main({','.join(map(term_text, arguments))})"
        )
        run = run_command(["swipl", "-q", "-g", goal, "-t", "halt(0)"], cwd=stem.parent)
        first, *clauses = record.read_text(encoding="utf-8").splitlines()
    learning_s, search_s, counts = json.loads(first)
    (true_positives, positives), (false_positives, negatives) = counts or [(0, 0), (0, 0)]
    correct = true_positives + negatives - false_positives
    return AlephRun(
        run.wall_s,
        learning_s,
        search_s,
        run.cpu_s,
        run.peak_mb,
        clauses,
        correct,
        positives + negatives,
    )
