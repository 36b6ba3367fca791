"""Reading studies: the same rules however one is saved, and real files."""

import sys
from collections.abc import Iterator
from pathlib import Path

import ilpmine
from benchmarks.harness import ROOT, Figure, path_from, run_command
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from tests.io.savers import WAYS, load_example, save

KITCHEN = ROOT / "examples" / "kitchen"
SPIRALS = """time_unit = "ms"
subtasks.from_trace = "test"
traces.files = "DATA/studies/spirals/{group}/{participant}.txt"
traces.columns = ["x", "y", "", "pressure", "angle", "time", "test"]
"""
# Run in a checkout, whose own package is then the one imported.
_TIME_CHECK = """
import sys, time, timeit, ilpmine
check = lambda: ilpmine.check(sys.argv[1])
print(min(timeit.repeat(check, "gc.enable()", time.process_time, repeat=7, number=1)))
"""


def targets(work: Path) -> Iterator[Figure]:
    """Mine the example in every saved form, and load the real samples."""
    subtasks, traces = load_example(KITCHEN)
    expected = _rules(KITCHEN)
    other = [way for way in WAYS if _rules(save(way, work / way, subtasks, traces)) != expected]
    measured = f"{len(WAYS) - len(other)} of {len(WAYS)}" + "".join(f"; not {w}" for w in other)
    yield Figure("Ways of saving the example that give its rules", measured, "all", not other)
    yield from _real_files(path_from("ILPMINE_DATA"), work)
    yield from _beside_earlier(path_from("ILPMINE_EARLIER"), work)


def _beside_earlier(earlier: Path | None, work: Path) -> Iterator[Figure]:
    if earlier is None:
        yield Figure.skipped("Processor time of `check`", "ILPMINE_EARLIER")
        return
    lossy = {"hands": 2, "dimensions": 3, "labels": "movement+tracking"}
    for name, people, options in (
        ("52 small logs", 52, {"rate_hz": 30}),
        ("40 logs of two hands that lose tracking", 40, lossy),
        ("4 logs at 2,000 Hz", 4, {"rate_hz": 2000, "dimensions": 3}),
    ):
        ilpmine.simulate_study(work / name, people, 41, **options)
        timed = [sys.executable, "-c", _TIME_CHECK, work / name]
        ours, theirs = (float(run_command(timed, each).stdout) for each in (ROOT, earlier))
        measured = f"{ours:.2f} s; earlier {theirs:.2f} s"
        yield Figure(f"Processor time of `check`, {name}", measured, "no slower", ours <= theirs)


def _rules(study: Path) -> list[tuple[str, int, int]]:
    rules = ilpmine.mine(study, permutations=0, folds=0).rules
    return [(rule.clause, rule.true_positives, rule.false_positives) for rule in rules]


def _real_files(data: Path | None, work: Path) -> Iterator[Figure]:
    if data is None:
        yield Figure.skipped("Real studies and formats", "ILPMINE_DATA")
        return
    (work / "study.toml").write_text(SPIRALS.replace("DATA", data.as_posix()), encoding="utf-8")
    found = ilpmine.check(work, require_labels=False)
    loaded = f"{len(found.study.traces)} people, {len(found.problems)} problems"
    yield Figure("Spirals, as published", loaded, "77 people, 0 problems", found.ok)
    for folder in sorted(path.parent for path in data.glob("studies/*/subtasks.csv")):
        count = len(ilpmine.check(folder).problems)
        yield Figure(f"Problems in {folder.name}, with no study.toml", str(count), "0", not count)
    formats = data / "formats"
    codings = [*formats.glob("*/*.eaf"), *formats.glob("*/*.tsv")]
    events = sum(len(read_coding_file(path).events) for path in codings)
    yield Figure("Events read from real ELAN and BORIS files", f"{events} in {len(codings)} files")
    trials = len(read_study(formats / "uxf", require_labels=False).segments)
    yield Figure("Trials read from a real UXF session", str(trials))
