import gc
import io
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from ilpmine.cli.app import app

ROOT = Path(__file__).parents[1]
SLOWEST_FOLDERS = ("product", "mining", "attention", "io", "evidence", "report", "situations")
WITH_SECOND_PROCESS = {"command_line", "dependencies", "exports", "parallel", "second_process"}
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the tests that send one would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    """Give each folder to one worker, which then makes its fixtures once."""
    item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


def pytest_collection_modifyitems(items):
    """Begin with the slowest folders, so that the workers end together."""
    ranks = {folder: rank for rank, folder in enumerate(SLOWEST_FOLDERS)}
    items.sort(key=lambda item: ranks.get(item.path.parent.name, len(ranks)))


def pytest_collection_finish():
    gc.freeze()  # The libraries' lasting objects would be scanned again and again.


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """No core is free beside the tests, so only those about the second process start one."""
    os.environ.pop("LOKY_MAX_CPU_COUNT", None)
    if item.path.stem.removeprefix("test_") not in WITH_SECOND_PROCESS:
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.fixture(scope="session")
def data_dir():
    """The public data sets, which are not part of the project."""
    if not os.environ.get("ILPMINE_DATA"):
        pytest.skip("ILPMINE_DATA does not name a folder of public data sets")
    return Path(os.environ["ILPMINE_DATA"])


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def run_cli():
    """Run the command line in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = os.environ.get("ILPMINE_CHROMIUM") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    with sync_playwright() as playwright:
        if firefox := os.environ.get("ILPMINE_FIREFOX"):
            started = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            started = playwright.chromium.launch(executable_path=found, args=QUIET_BROWSER)
        yield started
        started.close()


@pytest.fixture
def page(browser):
    """A page in a real browser. A console error or a request off this machine fails the test."""
    faults = []

    def watch(request):
        address = urlsplit(request.url)
        if address.scheme not in ("file", "data", "blob") and address.hostname != "127.0.0.1":
            faults.append(f"request to {request.url}")

    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.on("request", watch)
    context.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def doc_commands(tmp_path, run_cli):
    """Run a page's `sh` and `python` blocks in order, beside a copy of the examples.

    Start-up is most of a small command, so only a block that needs a shell gets a new process.
    """

    def in_shell(code):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command, env = ["bash", "-ec", code], os.environ | {"PATH": path}
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def run_block(language, code):
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(code, {"__name__": "__main__"})
            return printed.getvalue()
        if not re.fullmatch(r"(ilpmine [\w ./=,+-]+\n)+", code):
            return in_shell(code)
        runs = [run_cli(*line.split()[1:]) for line in code.splitlines()]
        assert not any(run.exit_code for run in runs), [code, *(run.output for run in runs)]
        return "".join(run.stdout for run in runs)

    def run(name):
        shutil.copytree(ROOT / "examples", tmp_path / "examples", dirs_exist_ok=True)
        text = (ROOT / name).read_text(encoding="utf-8")
        blocks = re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
        assert blocks, f"{name} has no commands"
        with chdir(tmp_path):
            return "".join(run_block(*block) for block in blocks)

    return run
