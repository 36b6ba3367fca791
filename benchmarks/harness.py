"""What every benchmark shares: measuring a command, and the records that it reports."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
ILPMINE = [sys.executable, "-m", "ilpmine"]
VERDICTS = {True: "met", False: "**missed**", None: ""}

# A child's peak memory counts its parent's at the fork, so a tiny process starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
if sys.argv[2] == "serves":
    with subprocess.Popen(sys.argv[3:], stdout=subprocess.PIPE) as server:
        status = not any(b"http://" in line for line in server.stdout)
        server.terminate()
else:
    status = subprocess.call(sys.argv[3:])
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{wall} {used.ru_utime + used.ru_stime} {used.ru_maxrss}")
sys.exit(status)
"""


@dataclass(frozen=True)
class Figure:
    """One measured result beside its target. `met` is None where there is no target."""

    name: str
    measured: str
    target: str = ""
    met: bool | None = None

    @classmethod
    def skipped(cls, name: str, variable: str) -> "Figure":
        """A figure that could not be measured because an environment variable is unset."""
        return cls(name, f"skipped: set {variable}")


@dataclass(frozen=True)
class Run:
    """What a command took and printed. The peak is that of its largest process."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: str


def run_command(
    command: Sequence[str | Path], cwd: Path | None = None, serves: bool = False
) -> Run:
    """Run a whole command in a new process and measure it; a server, until it gives its address."""
    kind = "serves" if serves else "ends"
    with tempfile.NamedTemporaryFile("r") as record:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, record.name, kind, *map(str, command)],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
        wall_s, cpu_s, peak = map(float, record.read().split())
    return Run(wall_s, cpu_s, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout)


@cache
def run_ilpmine(folder: Path, *arguments: str | Path) -> Run:
    """Run `ilpmine` in `folder` once, however many tables need the same run."""
    return run_command([*ILPMINE, *arguments], folder)


def scale_folder(work: Path, scale: int) -> Path:
    """The folder that an area's figures share at one scale."""
    folder = work / f"scale{scale}"
    folder.mkdir(exist_ok=True)
    return folder


def best_time(function: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several calls in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def path_from(variable: str) -> Path | None:
    """The path in ILPMINE_DATA, ILPMINE_ALEPH or ILPMINE_PEER_PYTHON, if it is set."""
    return Path(os.environ[variable]).absolute() if os.environ.get(variable) else None


def row(*cells: str) -> None:
    """Print one row of a table as soon as it is known."""
    print("|", " | ".join(cells), "|", flush=True)


def header(*titles: str) -> None:
    """Start a table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))
