import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ilpmine.core.errors import InputError
from ilpmine.logic.clauses import Clause
from ilpmine.logic.discovery import install_hint
from ilpmine.logic.export import aleph_text, examples_text, program_text
from ilpmine.logic.problem import Source, load_problem


def solve(text, goal="a", trusted=False, **options):
    with load_problem([Source("mine.pl", text, trusted)], **options) as problem:
        return problem.query(goal)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.\n\nb(1 x).\n", "mine.pl, line 3: Syntax error"),
        ("a :- b.\nb, c.\n", "line 2: this clause has no head"),
        ("a.\n:- fail.\n", "line 2: the directive fail failed"),
        (":- [other].", "line 1: other cannot be loaded from here"),
        (":- use_module(library(no_such_thing)).", "line 1: SWI-Prolog has no library"),
        (":- modeb(0, a(+x)).", "line 1: the recall is 0"),
        ("user:a.", "other modules"),
        (":- set_prolog_flag(occurs_check, true).", "flag occurs_check"),
        ("\na :- missing(1).", "line 2: in a: missing/1 is not defined"),
        ("a :- X is oops + 1, X > 0.", "line 1: in a: .*oops/0"),
        ("a :- throw(my_error).", "it threw my_error"),
        ("a :- abort.", "abort/0"),
        ("a :- a.", "line 1: in a: it was stopped after .* --trust"),
        ("a :- halt.", "calls halt/0"),
        ("a :- G = true, call(G).", "not known until it runs"),
    ],
)
def test_faults_name_their_place_and_leave_prolog_usable(text, message):
    with pytest.raises(InputError, match=message):
        solve(text)
    assert solve("a(1).", "a(X)") == [{"X": 1}]


@pytest.mark.parametrize(
    "text",
    [
        ":- shell('touch {0}').\na.",
        ":- initialization(shell('touch {0}')).\na.",
        ":- if(shell('touch {0}')).\n:- endif.\na.",
        "a :- forall(member(_, [1]), b).\nb :- shell('touch {0}').",
        "succ(_, _) :- shell('touch {0}').\na :- succ(1, _).",
        "length(_, _) :- shell('touch {0}').\na :- length(x, y).",
    ],
)
def test_the_shell_needs_trust(text, tmp_path):
    program = text.format(tmp_path / "made")
    with pytest.raises(InputError, match=r"calls shell/1.*--trust"):
        solve(program)
    assert not (tmp_path / "made").exists()
    assert solve(program, trusted=True) == [{}]
    assert (tmp_path / "made").exists()


def test_real_files_habits_load():
    text = """:- style_check(-discontiguous), set_prolog_flag(single_var_warnings, off).\r
    :- dynamic seen/1, empty/2.
    :- use_module(library(lists)).
    :- op(700, xfx, likes).
    :- table path/2.
    edge(1, 2). ann likes tea. edge(2, 1).
    path(X, Y) :- path(X, Z), edge(Z, Y).
    path(X, Y) :- edge(X, Y).
    member(own, _).
    greeting --> [hello].
    :- if(fail). :- if(true). pick(1). :- endif. :- elif(true). pick(2). :- else. pick(3). :- endif.
    not(Goal) :- Goal, !, fail.
    not(_).
    rare(X) :- not(X < 9), undefined(X).
    """
    goal = "findall(_Y, path(1, _Y), _L), msort(_L, L), W likes _, member(M, []), pick(P), "
    goal += "greeting([hello], []), \\+ rare(1), \\+ empty(_, _)"
    assert solve(text, goal) == [{"L": (1, 2), "W": "ann", "M": "own", "P": 2}]
    assert solve("", "member(X, [1])") == [{"X": 1}]


def test_the_time_limit_stops_even_a_trusted_loop():
    with pytest.raises(InputError, match=r"stopped after 0\.2 s"):
        solve("a :- repeat, fail.", trusted=True, time_limit_s=0.2)


def test_ctrl_c_stops_a_query():
    with load_problem([Source("mine.pl", "a :- repeat, fail.\nb.", True)]) as problem:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            problem.query("a")
        assert problem.query("b") == [{}]


def test_threads_keep_their_problems_apart():
    def count(number):
        with load_problem([Source("mine.pl", f"own({number}).")]) as problem:
            return {problem.query("own(X)")[0]["X"] for _ in range(30)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(8))) == [{number} for number in range(8)]


def test_bindings_are_distinct_proofs():
    with load_problem([Source("mine.pl", "q(a, 1). q(a, 1). q(a, 2). q(c, 3).")]) as problem:
        found = problem.bindings(Clause.parse("p(X) :- q(X, _)."), ["b", "a"])
    assert found == [(1, {"A": "a", "B": 1}), (1, {"A": "a", "B": 2})]


def test_without_drops_modes_and_refuses_unknown_names():
    source = Source("mine.pl", ":- modeh(1, p(+t)).\n:- modeb(*, q(+t, #k)).\nmodeb(2, r(+t)).")
    with load_problem([source], without=["q"]) as problem:
        assert [mode.text for mode in problem.modes] == ["modeh(1, p(+t))", "modeb(2, r(+t))"]
    with (
        pytest.raises(InputError, match=r"names s, .* q, r"),
        load_problem([source], without=["s"]),
    ):
        pass


def test_the_export_loads_silently_in_any_locale(tmp_path):
    rules = ":- modeh(1, p(+t)).\n:- modeb(1, q(+t)).\nq(X) :- f(X, Unused), \\+ none(X).\nz. q(z)."
    with load_problem([Source("mine.pl", rules)]) as problem:
        problem.set_facts({"f": [["料理", "It's"], [1.5, 2]], "none": [[]]})
        (tmp_path / "facts.pl").write_text(program_text(problem), encoding="utf-8")
        assert ":- determination(p/1, q/1)." in aleph_text(problem, {"noise": 2})
        assert examples_text(problem, ["s1", "S 2"]) == "p(s1).\np('S 2').\n"
    goal = "forall(q(X), (atom_length(X, N), print(N)))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "facts.pl"]
    environment = os.environ | {"LC_ALL": "C"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("241", "")


def test_printing_goes_to_standard_error_and_exit_is_clean():
    code = "from ilpmine.logic.problem import *\n"
    code += "with load_problem([Source('a', 'a :- write(hi), nl.')]) as p: p.query('a')\nexit(3)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (3, "", "hi\n")


def test_a_missing_prolog_gives_one_line_and_exit_2(tmp_path, examples):
    nowhere = {"LIBSWIPL_PATH": str(tmp_path / "none.so"), "SWI_HOME_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "ilpmine", "learn", examples / "trains"]
    run = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (2, "", f"error: {install_hint()}\n")
    for platform, tool in {"linux": "apt-get", "darwin": "brew", "win32": "winget"}.items():
        assert tool in install_hint(platform)


def test_facts_reach_prolog_only_when_a_goal_can_need_them():
    text = "near(X) :- f(X).\nany(X) :- G = g(X), call(G).\ngrow :- assertz(f(9))."
    with load_problem([Source("mine.pl", text, True)]) as problem:
        problem.set_facts({"f": [[1]], "g": [[2]]})
        assert problem.query("near(X)") == [{"X": 1}]
        assert problem._unsent == {("g", 1)}
        assert problem.query("any(X)") == [{"X": 2}]
        problem.set_facts({"f": [[3]]})
        assert problem.columns("f", 1) == [[3]]
        assert problem.query("grow, f(X)") == [{"X": 3}, {"X": 9}]
        assert problem.columns("f", 1) is None
