"""Print the tables of docs/benchmarks.md. `python -m benchmarks.growth` times every command."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import VERDICTS, header, row

AREAS = (
    "mining",
    "evidence",
    "confirming",
    "planning",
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


def main() -> None:
    """Run the chosen areas."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
    options = parser.parse_args()
    for area in options.areas or AREAS:
        module = import_module(f"benchmarks.{area}")
        print(f"\n## {area.capitalize()}")
        with tempfile.TemporaryDirectory() as work:
            header("Figure", "Measured", "Target", "Outcome")
            for figure in module.targets(Path(work)):
                met = None if figure.met is None else bool(figure.met)
                row(figure.name, figure.measured, figure.target, VERDICTS[met])


if __name__ == "__main__":
    main()
