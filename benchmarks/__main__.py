"""Time every feature and print the Markdown tables of docs/benchmarks.md."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ILPMINE, Case, Job, run_command, run_ilpmine, scale_folder

AREAS = (
    "mining",
    "evidence",
    "confirming",
    "scene",
    "report",
    "review",
    "reading",
    "learning",
    "aleph_examples",
    "changes",
    "attention",
    "situations",
    "people",
)
VERDICTS = {True: "met", False: "**missed**", None: ""}


def row(*cells: str) -> None:
    """Print one row of a table as soon as it is known."""
    print("|", " | ".join(cells), "|", flush=True)


def header(*titles: str) -> None:
    """Start a table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))


def api_seconds(job: Job, folder: Path) -> float:
    """Time the call alone in a new process, with the imports that it triggers."""
    script = "\n".join(
        [
            "import time as _time",
            job.setup,
            "_start = _time.perf_counter()",
            job.code,
            "print(); print(_time.perf_counter() - _start)",
        ]
    )
    return float(run_command([sys.executable, "-c", script], folder).stdout.split()[-1])


def print_growth(cases: list[Case], work: Path, max_scale: int) -> None:
    """Time each case at each scale; growth is the command's time over that at the last scale."""
    header("Feature", "Input", "Command (s)", "Python (s)", "Peak (MB)", "Growth")
    for case in cases:
        previous = None
        for scale in (scale for scale in case.scales if scale <= max_scale):
            folder = scale_folder(work, scale)
            job = case.prepare(folder, scale)
            if previous is None:
                run_command([*ILPMINE, *job.arguments], folder)  # Fills the compiler's cache.
            run = run_ilpmine(folder, *job.arguments)
            growth = f"{run.wall_s / previous:.1f}x" if previous else ""
            times = f"{run.wall_s:.2f}", f"{api_seconds(job, folder):.2f}"
            row("" if previous else case.name, job.size, *times, f"{run.peak_mb:.0f}", growth)
            previous = run.wall_s


def main() -> None:
    """Run the chosen areas."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
    parser.add_argument("--only", choices=["targets", "growth"], help="print one kind of table")
    parser.add_argument("--max-scale", type=int, default=100, help="skip larger inputs")
    options = parser.parse_args()
    for area in options.areas or AREAS:
        module = import_module(f"benchmarks.{area}")
        print(f"\n## {area.capitalize()}")
        with tempfile.TemporaryDirectory() as work:
            if options.only != "growth":
                header("Figure", "Measured", "Target", "Outcome")
                for figure in module.targets(Path(work)):
                    met = None if figure.met is None else bool(figure.met)
                    row(figure.name, figure.measured, figure.target, VERDICTS[met])
            if options.only != "targets" and module.CASES:
                print_growth(module.CASES, Path(work), options.max_scale)


if __name__ == "__main__":
    main()
