"""The one way into SWI-Prolog.

pyswip allows one open query in a process and cannot be interrupted. So one worker thread runs
every request in turn, while callers wait where Ctrl-C and time limits can reach them.
"""

import atexit
import ctypes
import itertools
import math
import os
import queue
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

from ilpmine.core.errors import InputError, InternalError
from ilpmine.core.resources import resource_dir
from ilpmine.logic.discovery import install_hint, pyswip_pointed_at_swipl
from ilpmine.logic.terms import quote, string_text

_POLL_S = 0.05
_PATIENCE_S = 2.0  # How long a request may ignore being interrupted.


class EndlessRecursion(InputError):
    """A call never ends, though it has answers within Aleph's default proof depth."""


@dataclass
class _Question:
    serial: int
    goal: str
    reply: Future[str] = field(default_factory=Future)

    def is_done_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            self.reply.exception(seconds)
        return self.reply.done()


class _Engine:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._requests: queue.SimpleQueue[_Question] = queue.SimpleQueue()
        self._serials = itertools.count()
        self._stuck: _Question | None = None
        started: Future[None] = Future()
        threading.Thread(target=self._serve, args=(started,), name="prolog", daemon=True).start()
        self.started = started

    def _serve(self, started: Future[None]) -> None:
        try:
            _start_prolog()
        except BaseException as error:
            started.set_exception(error)
            return
        started.set_result(None)
        while True:
            request = self._requests.get()
            if request.reply.set_running_or_notify_cancel():
                try:
                    request.reply.set_result(_run(request))
                except BaseException as error:
                    request.reply.set_exception(error)

    def is_usable(self) -> bool:
        return self._process == os.getpid() and (self._stuck is None or self._stuck.reply.done())

    def ask(self, goal: str, time_limit_s: float) -> str:
        if not self.is_usable():
            raise InputError(
                "Prolog cannot be used here: the process was forked, or an earlier goal would not "
                "stop. Start a new process (with multiprocessing, use the 'spawn' method)."
            )
        self.started.result()
        request = _Question(next(self._serials), goal)
        try:
            self._requests.put(request)
            return self._wait(request, time_limit_s)
        finally:
            if not request.reply.done() and not request.reply.cancel():
                self._interrupt(request)

    def _wait(self, request: _Question, time_limit_s: float) -> str:
        began = time.monotonic()
        while not request.is_done_within(_POLL_S):
            if not request.reply.running():
                began = time.monotonic()  # Another thread's request does not count.
            elif time.monotonic() - began > time_limit_s:
                raise TimeoutError
        return request.reply.result()

    def _interrupt(self, request: _Question) -> None:
        self._stuck = request
        give_up = time.monotonic() + _PATIENCE_S
        while not request.reply.done() and time.monotonic() < give_up:
            _call_aside(f"thread_signal(main,ilpmine:interrupt({request.serial}))")
            request.is_done_within(_POLL_S)


def _start_prolog() -> None:
    python_exit, arguments = sys.exit, sys.argv
    sys.argv = ["ilpmine"]  # pyswip encodes them on import, and fails on a path that is not UTF-8.
    try:
        with pyswip_pointed_at_swipl():
            import pyswip
    except Exception as error:  # pyswip reports a missing library with many different types.
        raise InputError(install_hint()) from error
    finally:
        sys.exit, sys.argv = python_exit, arguments  # pyswip replaces `exit` on import.
    # Its clean-up would run on the wrong thread, and the process is ending anyway.
    atexit.unregister(pyswip.core.cleanupProlog)
    goals = [
        # Whatever a user's program prints must not end up in --json output.
        "set_stream(user_error,alias(user_output)),set_output(user_error)",
        "set_prolog_flag(warn_override_implicit_import,false)",
        "set_module(ilpmine:base(system))",
    ]
    for path in sorted(resource_dir("prolog").glob("*.pl")):
        text = string_text(path.read_text(encoding="utf-8"))
        source = quote(f"ilpmine_{path.stem}")
        goals.append(f"open_string({text},S),load_files(ilpmine:{source},[stream(S)]),close(S)")
    for goal in goals:
        if not list(pyswip.Prolog.query(f"\\+ \\+ ({goal})")):
            raise InternalError(f"Prolog could not start: {goal[:60]}")


def _run(request: _Question) -> str:
    # pyswip's own `query` would have the goal's text, which can be megabytes, parsed twice.
    from pyswip import core

    frame = core.PL_open_foreign_frame()
    try:
        terms, goal = core.PL_new_term_refs(3), request.goal.encode(errors="replace")
        core.PL_put_integer(terms, request.serial)
        core.PL_put_chars(terms + 1, core.PL_STRING | core.REP_UTF8, len(goal), goal)
        flags = core.PL_Q_NODEBUG | core.PL_Q_CATCH_EXCEPTION
        if not core.PL_call_predicate(
            None, flags, core.PL_predicate("request", 3, "ilpmine"), terms
        ):
            return "-The program called abort/0. Remove the call."  # All else is caught in Prolog.
        reply = ctypes.c_char_p()
        with core.PL_STRINGS_MARK():
            core.PL_get_chars(terms + 2, ctypes.byref(reply), core.CVT_STRING | core.REP_UTF8)
            return (reply.value or b"-Prolog ran out of memory.").decode()
    finally:
        core.PL_discard_foreign_frame(frame)


def _call_aside(goal: str) -> None:
    """An engine leaves its thread a signal stack that it has freed, so that thread must end."""
    thread = threading.Thread(target=_call_with_own_engine, args=(goal,), daemon=True)
    thread.start()
    thread.join()


def _call_with_own_engine(goal: str) -> None:
    from pyswip import core

    core.PL_thread_attach_engine(None)
    term = core.PL_new_term_ref()
    core.PL_chars_to_term(goal.encode(), term)
    core.PL_call(term, None)
    core._lib.PL_thread_destroy_engine()


_engine: _Engine | None = None
_starting = threading.Lock()


def start() -> _Engine:
    """Start Prolog in the background, if it is not running yet."""
    global _engine
    with _starting:
        if _engine is None:
            _engine = _Engine()
        return _engine


def ask(goal: str, time_limit_s: float = math.inf) -> str:
    """Call a predicate of `prolog/`, less its last argument, and return that argument as text.

    Raises:
        InputError: SWI-Prolog is missing, or the goal threw an error.
        TimeoutError: The goal was stopped at the time limit.
    """
    reply = start().ask(goal, time_limit_s)
    if reply[0] != "+":
        raise (EndlessRecursion if reply[0] == "~" else InputError)(reply[1:])
    return reply[1:]


def tidy(goal: str) -> None:
    """Run a clean-up goal, unless Prolog is out of use."""
    engine = start()
    if engine.is_usable() and engine.started.done() and engine.started.exception() is None:
        ask(goal)
