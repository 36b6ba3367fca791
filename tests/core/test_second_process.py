"""Work that two real processes share."""

import os
import time
from functools import partial

import pytest

from ilpmine.core.errors import InputError
from ilpmine.core.progress import Collector, listening, warn
from ilpmine.core.second_process import NO_SECOND_PROCESS, SharedWork, second_process


@pytest.fixture
def second():
    with second_process(None) as found:
        if found.pool is None:
            pytest.skip("There is one core.")
        yield found


def begun(function, second, tmp_path):
    """Work of which the second process has certainly claimed the first item."""
    work = SharedWork(partial(function, tmp_path / "begun", os.getpid()), range(6), second, None)
    while not (tmp_path / "begun").exists():
        time.sleep(0.01)
    return work


def square(mark, first_process, item):
    mark.touch()
    time.sleep(0.05)
    warn(f"item {item}")
    return item**2, os.getpid() == first_process


def square_or_die(mark, first_process, item):
    mark.touch()
    return item**2 if os.getpid() == first_process else os._exit(1)


def refuse(mark, _, item):
    mark.touch()
    if item == 0:
        raise InputError("The first item is wrong.")


def test_outcomes_and_warnings_come_from_both(second, tmp_path):
    with listening(collector := Collector()):
        squares, was_here = zip(*begun(square, second, tmp_path).finish("Squaring"), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25)
    assert set(was_here) == {True, False}
    assert sorted(collector.warnings) == [f"item {item}" for item in range(6)]


def test_nothing_is_lost_if_the_second_process_dies(second, tmp_path):
    assert begun(square_or_die, second, tmp_path).finish("Squaring") == [0, 1, 4, 9, 16, 25]
    assert second.start(os.getpid)() == os.getpid()


def test_a_call_that_it_dies_in_is_made_here(second, tmp_path):
    assert second.start(partial(square_or_die, tmp_path / "begun", os.getpid(), 3))() == 9


def test_an_error_there_is_raised_here(second, tmp_path):
    with pytest.raises(InputError, match="first item"):
        begun(refuse, second, tmp_path).finish("Refusing")


def test_an_offer_is_not_waited_for(second):
    second.start(partial(time.sleep, 0.5))
    outcome = second.offer(partial(abs, -3))
    assert outcome() is None
    second.wait()
    assert outcome() == 3


def test_one_process_does_it_all():
    assert SharedWork(abs, [-1, 2], NO_SECOND_PROCESS, None).finish("Working") == [1, 2]
