"""Reading studies: the same rules however one is saved, and how `check` and `init` scale."""

from collections.abc import Iterator
from pathlib import Path

import ilpmine
from benchmarks.harness import Case, Figure, Job, path_from
from ilpmine.io.study.formats import read_coding_file
from ilpmine.io.study.reading import read_study
from tests.io.savers import WAYS, load_example, save

KITCHEN = Path(__file__).parents[1] / "examples" / "kitchen"
SEED = 41
SPIRALS = """time_unit = "ms"
subtasks.from_trace = "test"
traces.files = "DATA/studies/spirals/{group}/{participant}.txt"
traces.columns = ["x", "y", "", "pressure", "angle", "time", "test"]
"""


def targets(work: Path) -> Iterator[Figure]:
    """Mine the example in every saved form, and load the real samples."""
    subtasks, traces = load_example(KITCHEN)
    expected = _rules(KITCHEN)
    other = [way for way in WAYS if _rules(save(way, work / way, subtasks, traces)) != expected]
    measured = f"{len(WAYS) - len(other)} of {len(WAYS)}" + "".join(f"; not {w}" for w in other)
    yield Figure("Ways of saving the example that give its rules", measured, "all", not other)
    yield from _real_files(path_from("ILPMINE_DATA"), work)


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


def _job(arguments: list[str], function: str, study: Path, scale: int) -> Job:
    return Job(
        size=f"{13 * scale:,} sessions",
        arguments=[*arguments, study],
        setup=f"from ilpmine.api.study import {function}",
        code=f"{function}({str(study)!r})",
    )


def _plain(folder: Path, scale: int) -> Job:
    ilpmine.simulate_study(folder / "plain", 13 * scale, SEED, dimensions=3, rate_hz=50)
    return _job(["check"], "check", folder / "plain", scale)


def _unity_elan(folder: Path, scale: int) -> Job:
    study = save("uxf_with_elan", folder / "unity", *load_example(folder / "plain"))
    return _job(["check"], "check", study, scale)


def _init(folder: Path, scale: int) -> Job:
    return _job(["init", "--print"], "draft_study", folder / "plain", scale)


CASES = [
    Case("check", _plain),
    Case("check, UXF and two raters in ELAN", _unity_elan, scales=(1, 10)),
    Case("init", _init),
]
