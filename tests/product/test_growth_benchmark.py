from typer.main import get_command

from benchmarks.growth.__main__ import measure
from benchmarks.growth.cases import CASES
from ilpmine.cli.app import app
from tests.product.test_manual import commands


def test_every_command_is_timed_across_a_tenfold_step():
    assert {f"ilpmine {case.command}" for case in CASES} == dict(commands(get_command(app))).keys()
    for case in CASES:
        assert case.name == "demo" or case.sizes[2] == 10 * case.sizes[1], case.name


def test_a_server_is_timed_until_it_gives_its_address(tmp_path):
    case = next(case for case in CASES if case.name == "attention mark")
    name, source, command_s, *_ = measure(case, [1], tmp_path, "cpu_s")
    assert (name, source) == ("`attention mark`", "8 rooms: 1 days")
    assert float(command_s) > 0
