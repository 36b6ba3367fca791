import itertools
import subprocess

import numpy as np
import pytest

from ilpmine.core.errors import InputError, InternalError
from ilpmine.learn.complete.bias import aleph_settings, bias_source
from ilpmine.learn.complete.search import complete_search
from ilpmine.learn.proof import prove_each
from ilpmine.logic.clauses import Clause
from ilpmine.logic.export import program_text
from ilpmine.logic.problem import Source, example_texts, load_problem

MODES = """
:- modeh(1, micro_error(+segment)).
:- modeb(*, diff_span(+segment, -point, -point, #change, #span)).
:- modeb(1, diff_span(+segment, +point, -point, #change, #span)).
:- modeb(*, speed(+segment, -point, #level)).
:- modeb(1, speed(+segment, +point, #level)).
:- modeb(1, current_subtask(+segment, #subtask)).
:- modeb(1, previous_subtask(+segment, #subtask)).
:- modeb(1, next_subtask(+segment, #subtask)).
"""
CHANGES = [f"{way}_{size}" for way in ("rise", "fall") for size in ("low", "middle", "high")]
SPANS = ["short", "middle", "long"]
LEVELS = ["low", "middle", "high"]
SUBTASKS = ["toast1", "toast2", "toast3", "coffee1", "coffee2", "coffee3"]


def random_segments(rng, n, n_points, changes=CHANGES, spans=SPANS, levels=LEVELS):
    def pick(options, size):
        return rng.choice(options, size).tolist()

    sizes = rng.integers(*n_points, n)
    return [
        {
            "levels": pick(levels, size),
            "steps": list(zip(pick(changes, size - 1), pick(spans, size - 1), strict=True)),
            "subtasks": pick(SUBTASKS, 3),
        }
        for size in sizes
    ]


def facts_of(segments):
    rows = {name: [] for name in ("speed", "diff_span")}
    first = 0
    for number, segment in enumerate(segments):
        name = f"s{number}"
        rows["speed"] += [(name, first + k, level) for k, level in enumerate(segment["levels"])]
        rows["diff_span"] += [
            (name, first + k, first + k + 1, *step) for k, step in enumerate(segment["steps"])
        ]
        for which, subtask in zip(
            ("previous", "current", "next"), segment["subtasks"], strict=True
        ):
            rows.setdefault(f"{which}_subtask", []).append((name, subtask))
        first += len(segment["levels"])
    return {name: list(zip(*table, strict=True)) for name, table in rows.items()}


def names(segments):
    return [f"s{number}" for number in range(len(segments))]


def mining_problem(background="", max_steps=None, modes=MODES, **options):
    sources = [Source("modes.pl", modes, True), bias_source(max_steps)]
    if background:
        sources.append(Source("background.pl", background))
    return load_problem(sources, **options)


def prove(problem, clause, examples, expected):
    prove_each(problem, [clause], example_texts(clause.head, examples), [expected])


def coverages(space):
    return {tuple(space.covered(r).tolist()): int(space.lengths[r]) for r in range(len(space))}


# Grows every clause literal by literal, asking only the exported prune/1 what is allowed.
BRUTE_FORCE = """
literal(S, _, current_subtask(S, T)) :- member(T, [toast1, toast2]).
literal(S, _, long(S, N)) :- between(1, 6, N), once(long(_, N)).
literal(S, Ps, speed(S, P, L)) :- point(Ps, P), member(L, [low, high]).
literal(S, Ps, first(S, P)) :- point(Ps, P).
literal(S, Ps, even(P)) :- S = S, member(P, Ps).
literal(S, Ps, diff_span(S, P, Q, C, short)) :-
    point(Ps, P), point(Ps, Q), P \\== Q, member(C, [rise_low, fall_low]).
point(Ps, P) :- ( member(P, Ps) ; true ).
covered(S, Body, Ss) :- findall(N, ( segment(N, S), \\+ \\+ Body ), Ss).
grow(S, Body0, Length0, Length-Ss) :-
    term_variables(S-Body0, [_|Ps]),
    literal(S, Ps, Literal),
    extend(Body0, Literal, Body),
    \\+ prune((micro_error(S) :- Body)),
    covered(S, Body, Covered),
    Covered = [_, _, _|_],
    Length1 is Length0 + 1,
    ( Length = Length1, Ss = Covered ; grow(S, Body, Length1, Length-Ss) ).
extend(true, Literal, Literal) :- !.
extend((A, B), Literal, (A, C)) :- !, \\+ ends(A, Literal), extend(B, Literal, C).
extend(A, Literal, (A, Literal)) :- \\+ ends(A, Literal).
ends(A, Literal) :- condition(A), \\+ condition(Literal).
condition(L) :- ( L = current_subtask(_, _) ; L = long(_, _) ), !.
main :- forall(distinct(R, grow(_, true, 0, R)), ( R = L-Ss, print([L|Ss]), nl )).
"""
RESEARCHER = """
:- modeb(*, first(+segment, -point)).
:- modeb(1, even(+point)).
:- modeb(1, long(+segment, #count)).
first(S, P) :- speed(S, P, _), \\+ diff_span(S, _, P, _, _).
even(P) :- P mod 2 =:= 0.
long(S, N) :- size(S, Size), ( var(N) -> N = Size ; Size >= N ).
size(S, Size) :- current_subtask(S, _), aggregate_all(count, speed(S, _, _), Size).
"""


@pytest.mark.parametrize(("seed", "max_steps"), [(0, 1), (1, 1), (2, 2)])
def test_complete_search_equals_brute_force_in_plain_prolog(seed, max_steps, tmp_path):
    rng = np.random.default_rng(seed)
    segments = random_segments(
        rng, 10, (2, 6), ["rise_low", "fall_low"], ["short"], ["low", "high"]
    )
    for segment in segments:
        segment["subtasks"][1] = str(rng.choice(["toast1", "toast2"]))
    groups = rng.integers(0, 4, len(segments))
    without = ["previous_subtask", "next_subtask"]
    with mining_problem(RESEARCHER, max_steps, without=without) as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments), groups, min_examples=3, min_groups=3)
        for rule in range(len(space)):
            prove(problem, space.clause(rule), names(segments), space.covered(rule))
        listing = "".join(f"segment({k}, {name}).\n" for k, name in enumerate(names(segments)))
        program = program_text(problem) + bias_source(max_steps).text + listing + BRUTE_FORCE
    (tmp_path / "all.pl").write_text(program, encoding="utf-8")
    command = ["swipl", "-q", "-g", "main", "-t", "halt", "all.pl"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    expected = {}
    for line in run.stdout.split():
        length, *covered = map(int, line.strip("[]").split(","))
        if len(set(groups[covered])) >= min(3, len(set(groups))):
            expected[tuple(covered)] = min(length, expected.get(tuple(covered), length))
    assert run.stderr == ""
    assert len(expected) > 20
    assert len(space) == len(expected)
    assert coverages(space) == expected


def test_three_step_chains_equal_a_plain_enumeration():
    segments = random_segments(np.random.default_rng(3), 30, (2, 9), CHANGES[:2], SPANS[:2])
    found = {}
    for number, segment in enumerate(segments):
        conditions = list(enumerate(segment["subtasks"]))
        rules = [(None, pair) for k in (1, 2) for pair in itertools.combinations(conditions, k)]
        for start, n_steps in itertools.product(range(len(segment["levels"])), range(4)):
            levels = segment["levels"][start : start + n_steps + 1]
            if len(levels) == n_steps + 1:
                steps = tuple(segment["steps"][start : start + n_steps])
                for shown in itertools.product(*((level, None) for level in levels)):
                    if steps or any(shown):
                        rules += [((steps, shown), condition) for condition in [None, *conditions]]
        for rule in rules:
            found.setdefault(rule, set()).add(number)
    with mining_problem() as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments), [0] * 30, min_examples=2)
    assert set(coverages(space)) == {tuple(sorted(c)) for c in found.values() if len(c) >= 2}


# Steps, the level at one point, and a subtask condition, as the paper words its five rules.
PAPER_RULES = [
    (
        [("rise_high", "short"), ("fall_middle", "short"), ("rise_high", "short")],
        (0, "middle"),
        None,
    ),
    (
        [("fall_middle", "middle"), ("rise_middle", "short"), ("rise_high", "middle")],
        (0, "middle"),
        None,
    ),
    ([("fall_middle", "short"), ("rise_middle", "short")], None, (0, "toast2")),
    ([("rise_high", "short"), ("fall_middle", "middle")], (0, "middle"), (2, "toast3")),
    ([("rise_high", "short"), ("fall_middle", "short")], (1, "low"), (1, "coffee2")),
]


@pytest.mark.parametrize(("steps", "level", "subtask"), PAPER_RULES)
def test_each_published_rule_is_found_again(steps, level, subtask):
    rng = np.random.default_rng(4)
    segments = random_segments(rng, 213, (10, 20))
    parts = [*range(len(steps)), *(["level"] * bool(level)), *(["subtask"] * bool(subtask))]
    # Near misses lack one part each, so that no shorter rule explains the errors.
    for segment, missing in zip(segments, [None] * 45 + parts * 12, strict=False):
        for k, step in enumerate(steps):
            segment["steps"][3 + k] = ("fall_low", "long") if missing == k else step
        if level:
            segment["levels"][3 + level[0]] = "high" if missing == "level" else level[1]
        if subtask:
            segment["subtasks"][subtask[0]] = "toast1" if missing == "subtask" else subtask[1]
    with mining_problem() as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments), np.arange(213) % 13)
    gains = np.add.reduceat(np.where(space.indices < 45, 1, -1), space.indptr[:-1])
    body = space.clause(int(gains.argmax())).body
    assert [literal.args[3:] for literal in body if literal.name == "diff_span"] == steps
    assert [lit.args[2] for lit in body if lit.name == "speed"] == ([level[1]] if level else [])
    assert [lit.args[1] for lit in body if "subtask" in lit.name] == (
        [subtask[1]] if subtask else []
    )


@pytest.fixture
def segments():
    return random_segments(np.random.default_rng(5), 40, (4, 9))


def test_rules_parse_back_and_pass_the_exported_bias(segments):
    with mining_problem() as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments), np.arange(40) % 5)
        only_subtasks = space.uses_only(["current_subtask", "previous_subtask", "next_subtask"])
        for rule in range(len(space)):
            clause = space.clause(rule)
            assert Clause.parse(clause.text) == clause
            assert problem.query(f"prune(({clause.text[:-1]}))") == []
            assert only_subtasks[rule] == all("subtask" in lit.name for lit in clause.body)
        assert aleph_settings(problem) == {"i": 4, "clauselength": 9}
    assert only_subtasks.any()
    assert (np.diff(space.lengths) >= 0).all()


def test_replaced_facts_give_the_result_of_a_fresh_problem(segments):
    with mining_problem() as fresh, mining_problem() as reused:
        reused.set_facts(facts_of(segments[::-1]))
        complete_search(reused, names(segments), [0] * 40)
        spaces = []
        for problem in (fresh, reused):
            problem.set_facts(facts_of(segments))
            spaces.append(complete_search(problem, names(segments), [0] * 40))
    assert coverages(spaces[0]) == coverages(spaces[1])


@pytest.mark.parametrize("n_examples", [0, 3])
def test_too_few_examples_give_no_rules(segments, n_examples):
    with mining_problem() as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments)[:n_examples], [0] * n_examples)
    assert len(space) == 0
    assert space.uses_only(["speed"]).tolist() == []


def test_dropped_and_empty_predicates_give_no_rules(segments):
    with mining_problem(without=["diff_span"]) as problem:
        problem.set_facts(facts_of(segments) | {"speed": [[], [], []]})
        space = complete_search(problem, names(segments), [0] * 40)
    assert len(space) > 0
    assert space.uses_only(["current_subtask", "previous_subtask", "next_subtask"]).all()


@pytest.mark.parametrize(
    ("background", "options", "message"),
    [
        ("", {"max_candidates": 20}, r"\[search\] max_steps.*max_candidates"),
        (":- modeb(1, typo(+segment)).", {}, "background.pl, line 1: typo/1 has a mode but no"),
        ("\n:- modeb(1, near(+point, +point)).", {}, "line 2: .*near.* does not fit"),
        (":- set(noise, 3).", {}, r"line 1: set\(noise,3\) is only for"),
        ("false :- true.", {}, "Constraints"),
        ("prune(_).", {}, "prune/1 belongs to bias.pl"),
        ("speed(a, b, c).", {}, "line 1: speed/3 holds the measured data"),
        (":- modeb(1, odd(+segment, #x)).\nodd(_, _).", {}, "line 2: in odd.*unbound"),
    ],
)
def test_refusals_name_their_cause(segments, background, options, message):
    with pytest.raises(InputError, match=message), mining_problem(background) as problem:
        problem.set_facts(facts_of(segments))
        complete_search(problem, names(segments), [0] * 40, **options)


def test_a_disagreement_with_prolog_is_an_internal_error(segments):
    with mining_problem() as problem:
        problem.set_facts(facts_of(segments))
        space = complete_search(problem, names(segments), [0] * 40)
        with pytest.raises(InternalError):
            prove(problem, space.clause(0), names(segments), space.covered(0)[1:])
