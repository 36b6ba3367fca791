"""The declared versions, and the private interfaces that an upper bound protects."""

import ctypes
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import NumbaError
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ilpmine.core.second_process import second_process
from ilpmine.learn.fingerprints import njit_bare
from ilpmine.logic import gateway

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def applying(lines, python):
    found = [Requirement(line) for line in lines if line and not line.startswith(("#", "ilpmine"))]
    versions = {"python_version": python, "python_full_version": f"{python}.0"}
    return [each for each in found if not each.marker or each.marker.evaluate(versions)]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_every_dependency_has_one_pin_within_its_bounds(python):
    pins = applying((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines(), python)
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    assert len(versions) == len(pins) and not any(pin.url for pin in pins)
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    for needed in applying(PROJECT["dependencies"] + extras, python):
        assert versions[canonicalize_name(needed.name)] in needed.specifier


def test_numba_still_compiles_without_reference_counts():
    assert njit_bare(lambda values: values[1])(np.arange(3)) == 1
    with pytest.raises(NumbaError, match="NRT"):
        njit_bare(lambda size: np.empty(size)[0])(3)


def test_loky_still_keeps_a_second_process_that_has_grown():
    grow = "import sys, time; sys.kept = b'x' * 350_000_000; time.sleep(1.1)"
    with second_process(None) as second:
        before = second.start(os.getpid)()
        second.start(partial(exec, grow, {}))()
        assert second.start(os.getpid)() == before


def test_pyswip_still_gives_the_library_that_ends_a_threads_engine():
    gateway.start().started.result()
    from pyswip import core

    def call():
        gateway._call_with_own_engine("true")
        return core._lib.PL_thread_self()

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(call).result() == -1


def test_interrupting_prolog_leaves_the_callers_signal_stack_alone():
    def signal_stack():
        found = (ctypes.c_size_t * 3)()
        ctypes.CDLL(None).sigaltstack(None, found)
        return list(found)

    before = signal_stack()
    with pytest.raises(TimeoutError):
        gateway.ask("[_]>>(repeat,fail)", time_limit_s=0.1)
    assert signal_stack() == before
