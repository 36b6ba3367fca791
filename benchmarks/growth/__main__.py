"""Time every command at three sizes, through the command line and from Python, in one table."""

import argparse
import compileall
import shutil
import sys
import tempfile
from pathlib import Path

import ilpmine
from benchmarks.growth.cases import CASES, Case
from benchmarks.harness import ILPMINE, Run, header, row, run_command

MOST_GROWTH = 12

# The call alone, with the imports that it triggers but not those of its module.
_PYTHON = """
import os, time
import ilpmine.api.{module} as api
wall, cpu = time.perf_counter(), sum(os.times()[:4])
{call}
print(); print(time.perf_counter() - wall, sum(os.times()[:4]) - cpu)
"""


def prepared(case: Case, size: int, work: Path) -> Path:
    """The folder with a case's input at one size, and no earlier output."""
    folder = work / f"size{size}"
    folder.mkdir(parents=True, exist_ok=True)
    for write in case.needs:
        if not (folder / write.__name__).exists():
            write(folder / write.__name__, size)
    shutil.rmtree(folder / "out", ignore_errors=True)
    for output in folder.glob("*out.*"):
        output.unlink()
    return folder


def by_command(case: Case, size: int, work: Path) -> Run:
    """Run the whole command."""
    words = f"{case.command} {case.arguments.format(size=size)}".split()
    return run_command([*ILPMINE, *words], prepared(case, size, work), case.serves)


def by_python(case: Case, size: int, work: Path) -> Run:
    """Make the call in a new process."""
    script = _PYTHON.format(module=case.module, call=case.call.format(size=size))
    run = run_command([sys.executable, "-c", script], prepared(case, size, work))
    wall_s, cpu_s = map(float, run.stdout.split()[-2:])
    return Run(wall_s, cpu_s, run.peak_mb, run.stdout)


def measure(case: Case, sizes: list[int], work: Path, clock: str) -> list[str]:
    """The cells of a case's row."""
    by_command(case, sizes[0], work)  # Fills the compiler's cache.
    runs = [[way(case, size, work) for size in sizes] for way in (by_command, by_python)]
    seconds = [[getattr(run, clock) for run in each] for each in runs]
    is_tenfold = len(sizes) > 1 and sizes[-1] == 10 * sizes[-2]
    return [
        "`{}`{}{}".format(*case.name.partition(",")),
        f"{case.source.name}: {' / '.join(f'{size:,}' for size in sizes)} {case.source.unit}",
        *(" / ".join(f"{value:.{1 + (value < 1)}f}" for value in each) for each in seconds),
        "; ".join(_growth(*each[-2:]) for each in seconds) if is_tenfold else "",
        f"{max(each[-1].peak_mb for each in runs):,.0f}",
    ]


def _growth(before_s: float, after_s: float) -> str:
    ratio = after_s / max(before_s, 0.01)  # The tick of the processor's clock.
    return f"{ratio:.1f}x" if ratio <= MOST_GROWTH else f"**{ratio:.1f}x**"


def _is_named(case: Case, names: list[str]) -> bool:
    """A row goes by its whole name, or by that of its group of commands."""
    group, _, command = case.command.partition(" ")
    return case.name in names or (bool(command) and group in names)


def main() -> None:
    """Print the chosen rows."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="such as mine, 'mine, with objects' or attention")
    add("--skip", action="append", default=[], metavar="ROW", help="leave a row out")
    add("--sizes", type=int, choices=(1, 2, 3), default=3, help="how many, smallest first")
    add("--cpu", action="store_true", help="processor time, without that of workers left running")
    add("--inputs", type=Path, metavar="DIR", help="keep the inputs here, for the next run")
    options = parser.parse_args()
    for name in options.rows + options.skip:
        if not any(_is_named(case, [name]) for case in CASES):
            parser.error(f"no row {name!r}. Choose from: {'; '.join(c.name for c in CASES)}")
    compileall.compile_dir(ilpmine.__path__[0], quiet=1)  # As pip does when it installs.
    header("Command", "Input", "Command line (s)", "Python (s)", "Ten times the input", "Peak (MB)")
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.inputs or Path(scratch)).absolute()
        for case in CASES:
            if _is_named(case, options.rows or [case.name]) and not _is_named(case, options.skip):
                sizes = list(case.sizes[: options.sizes])
                row(*measure(case, sizes, work, "cpu_s" if options.cpu else "wall_s"))


if __name__ == "__main__":
    main()
