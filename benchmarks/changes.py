"""Change points: accuracy on TSSB and TCPD, false alarms, and speed beside other packages."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from ruptures import KernelCPD
from scipy.signal import butter, sawtooth, sosfiltfilt, square

from benchmarks.harness import ILPMINE, Figure, best_time, path_from, run_command
from benchmarks.inputs import mean_shifts
from ilpmine.api.changes import find_changes
from ilpmine.changes.annotations import accuracy
from ilpmine.changes.detect import detect_changes
from ilpmine.changes.scores import knn_score, sst_score
from ilpmine.simulate.changes import noise

SEED = 4071
WINDOW = 50
NOISE_LENGTHS = (50, 100, 200, 500, 1000, 5000)
SIGNALS_PER_LENGTH = 40

# Each peer is timed after a first call, which compiles it.
_PEER = """
import json, sys, time, warnings
import numpy as np
warnings.simplefilter("ignore")
{setup}
values, times = np.load(sys.argv[1]), []
run(values[:2000])
for _ in range(2):
    start = time.perf_counter()
    result = run(values)
    times.append(time.perf_counter() - start)
np.save(sys.argv[2], np.asarray(result, dtype=float))
print(json.dumps(min(times)))
"""
_FPOP = "from skchange.detectors import FPOP\nrun = lambda x: FPOP().fit_predict(x[:, None])"
_CLASP = """
import json, sys, time, warnings
import numpy as np
warnings.simplefilter("ignore")
from claspy.segmentation import BinaryClaSPSegmentation
series = list(np.load(sys.argv[1]).values())
run = lambda x: BinaryClaSPSegmentation(n_jobs=1).fit_predict(x).tolist()
run(series[0])
start = time.perf_counter()
found = [run(values) for values in series]
print(json.dumps([time.perf_counter() - start, found]))
"""
_FASTSST = f"import fastsst\nrun = fastsst.SingularSpectrumTransformation({WINDOW}).score_offline"
_STUMPY = f"import stumpy\nrun = lambda x: stumpy.aamp(x, {WINDOW})[:, 0]"


def targets(work: Path) -> Iterator[Figure]:
    yield from _tssb(work)
    yield from _tcpd()
    yield from _false_alarms()
    yield from _million_samples(work)
    yield from _long_shapes(work)
    yield from _scores(work)


def _tssb(work: Path) -> Iterator[Figure]:
    data = path_from("ILPMINE_DATA")
    if data is None:
        yield Figure.skipped("TSSB cover", "ILPMINE_DATA")
        return
    results = [
        find_changes(path, annotations=data / "tssb/annotations.csv")
        for path in sorted((data / "tssb/signals").glob("*.csv"))
    ]
    covers = np.array([result.accuracy.cover for result in results if result.accuracy])
    yield Figure(
        f"TSSB cover, {len(covers)} series, used in development",
        f"{covers.mean():.3f} (halves: {covers[::2].mean():.3f} and {covers[1::2].mean():.3f})",
        "at least 0.86",
        bool(covers.mean() >= 0.86),
    )
    some, python = results[::3], path_from("ILPMINE_PEER_PYTHON")
    name = f"Every third of them ({len(some)}), against claspy on one thread"
    if python is None:
        yield Figure.skipped(name, "ILPMINE_PEER_PYTHON")
        return
    series = [result.signal.values[:, 0] for result in some]
    np.savez(work / "series.npz", *series)
    theirs_s, found = json.loads(run_command([python, "-c", _CLASP, work / "series.npz"]).stdout)
    yield _ratio(name, best_time(lambda: list(map(detect_changes, series))), theirs_s, 20)
    theirs = [
        accuracy(rows, list(result.annotations.values()), len(result.signal.time)).cover
        for rows, result in zip(found, some, strict=True)
    ]
    yield Figure(f"{name}: cover", f"{covers[::3].mean():.3f} against {np.mean(theirs):.3f}")


def _tcpd() -> Iterator[Figure]:
    data = path_from("ILPMINE_DATA")
    if data is None:
        yield Figure.skipped("TCPD F1 and cover", "ILPMINE_DATA")
        return
    results = [
        find_changes(path, annotations=data / "tcpd/annotations.csv")
        for path in sorted((data / "tcpd/signals").glob("*.csv"))
        if not path.name.startswith("quality_control")  # these are synthetic
    ]
    real = [result for result in results if len(result.signal.columns) == 1]
    empty = [accuracy([], list(r.annotations.values()), len(r.signal.time)) for r in real]
    for name, measure, target in (("F1", "f1", 0.76), ("cover", "cover", 0.7)):
        mean = float(np.mean([getattr(result.accuracy, measure) for result in real]))
        baseline = np.mean([getattr(score, measure) for score in empty])
        yield Figure(
            f"TCPD {name}, {len(real)} real univariate series, used in development",
            f"{mean:.3f} (reporting no change: {baseline:.3f})",
            f"at least {target}",
            mean >= target,
        )


def _false_alarms() -> Iterator[Figure]:
    rng = np.random.default_rng(SEED)
    kinds: dict[str, Callable[[int], np.ndarray]] = {
        "white": lambda n: noise(n, 0.0, rng),
        "AR(1) 0.5": lambda n: noise(n, 0.5, rng),
        "AR(1) 0.9": lambda n: noise(n, 0.9, rng),
        "AR(1) 0.99": lambda n: noise(n, 0.99, rng),
        "smoothed over 20 samples": lambda n: np.convolve(
            rng.normal(size=n + 19), np.ones(20), "valid"
        ),
        "low-passed": lambda n: _low_passed(n, rng),
        "low-passed under white noise": lambda n: _low_passed(n, rng) + rng.normal(0, 0.2, n),
        "narrow-band": lambda n: _narrow_band(n, rng),
        "speed of low-passed noise": lambda n: np.hypot(_low_passed(n, rng), _low_passed(n, rng)),
        "periodic": lambda n: _wave(n, rng.uniform(5, max(12, n / 10)), rng),
        "two tones": lambda n: _plain_wave(np.sin, n, rng) + _plain_wave(np.sin, n, rng),
        "sawtooth": lambda n: _plain_wave(sawtooth, n, rng),
        "square": lambda n: _plain_wave(square, n, rng),
    }
    for kind, draw in kinds.items():
        lengths = np.repeat(NOISE_LENGTHS, SIGNALS_PER_LENGTH)
        share = float(np.mean([bool(detect_changes(draw(n))) for n in lengths]))
        name = f"Noise with a change found, {kind} ({len(lengths)} signals of 50 to 5,000 rows)"
        yield Figure(name, f"{share:.1%}", "at most 5%", share <= 0.05)


def _low_passed(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Noise at 100 Hz, filtered both ways at 1 to 10 Hz by a Butterworth filter of order 2 or 4."""
    sections = butter(rng.choice([2, 4]), rng.choice([1, 2, 4, 10]), fs=100, output="sos")
    values = sosfiltfilt(sections, rng.normal(size=n_rows + 2000))
    return values[1000:-1000] / values.std()


def _narrow_band(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    low = rng.uniform(2, 15)
    sections = butter(2, [low, low * rng.uniform(1.1, 2)], "band", fs=100, output="sos")
    return sosfiltfilt(sections, rng.normal(size=n_rows + 2000))[1000:-1000]


def _plain_wave(shape: Callable, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """At least four cycles of up to 80 rows, with or without noise."""
    cycles = np.arange(n_rows) / rng.uniform(5, min(80, n_rows / 4)) + rng.random()
    return shape(2 * np.pi * cycles) + rng.normal(0, rng.choice([0, 0.05, 0.3]), n_rows)


def _wave(n_rows: int, period: float, rng: np.random.Generator) -> np.ndarray:
    """A random waveform of five harmonics, with a little noise."""
    harmonics = np.arange(1, 6)
    angles = 2 * np.pi * (np.arange(n_rows)[:, None] * harmonics / period + rng.random(5))
    return np.sin(angles) @ (rng.uniform(0.5, 1.5, 5) / harmonics) + rng.normal(0, 0.2, n_rows)


def _long_shapes(work: Path) -> Iterator[Figure]:
    rng, every = np.random.default_rng(SEED), 2500
    for n_rows in (100_000, 1_000_000):
        waves = [_wave(every, rng.uniform(15, 60), rng) for _ in range(n_rows // every)]
        frame = pd.DataFrame({"time": np.arange(n_rows), "value": np.concatenate(waves).round(4)})
        frame.to_csv(work / "shapes.csv", index=False)
        command = [*ILPMINE, "changes", work / "shapes.csv", "--json"]
        if n_rows < 1_000_000:
            run_command(command)  # Fills the compiler's cache.
        run = run_command(command)
        found = [change["index"] for change in json.loads(run.stdout)["changes"]]
        f1 = accuracy(found, [range(every, n_rows, every)], n_rows, margin=20).f1
        yield Figure(
            f"{n_rows:,} rows in {len(waves)} regimes of shape, whole command with sentences",
            f"{run.wall_s:.1f} s, {run.peak_mb:.0f} MB, F1 {f1:.2f} within 20 rows",
            "under 10 s and 1 GB",
            run.wall_s < 10 and run.peak_mb < 1000,
        )


def _million_samples(work: Path) -> Iterator[Figure]:
    values, _ = mean_shifts(1_000_000, seed=SEED)
    found = [change.index for change in detect_changes(values)]
    ours = best_time(lambda: detect_changes(values), 5)
    ends: list[int] = []

    def run_ruptures() -> None:
        ends[:] = KernelCPD(kernel="linear").fit_predict(values, pen=2 * np.log(len(values)))

    theirs = best_time(run_ruptures, 2)
    name = "A million samples with mean shifts"
    yield _ratio(f"{name}, against ruptures' KernelCPD", ours, theirs, 20)
    same = len(set(found) & set(ends[:-1]))
    measured = f"{same} of its {len(ends) - 1}, and {len(found) - same} others"
    met = same == len(found) == len(ends) - 1
    yield Figure(f"{name}, changes at the same sample as KernelCPD", measured, "the same", met)
    name += ", against skchange's FPOP (mean only, white noise only)"
    peer = _run_peer(work, _FPOP, values)
    yield _ratio(name, ours, peer[0], 1) if peer else Figure.skipped(name, "ILPMINE_PEER_PYTHON")


def _scores(work: Path) -> Iterator[Figure]:
    values, _ = mean_shifts(100_000, seed=SEED)
    name = f"SST, 100,000 samples, window {WINDOW}, 5 components, against fastsst"
    if peer := _run_peer(work, _FASTSST, values):
        yield _ratio(name, best_time(lambda: sst_score(values, WINDOW, 5)), peer[0], 2)
    else:
        yield Figure.skipped(name, "ILPMINE_PEER_PYTHON")
    short = values[:30_000] / values[:30_000].std()
    name = f"k-NN, 30,000 samples, window {WINDOW}, all pairs, against stumpy's aamp"
    if peer := _run_peer(work, _STUMPY, short):
        # stumpy leaves out neighbours up to a quarter of a window away.
        score = partial(knn_score, short, WINDOW, exclusion=-(-WINDOW // 4) + 1, reach=len(short))
        yield _ratio(name, best_time(score), peer[0], 2)
        distances = score()
        error = np.abs(distances[~np.isnan(distances)] / peer[1] - 1).max()
        yield Figure("k-NN, largest relative difference from stumpy", f"{error:.0e}")
    else:
        yield Figure.skipped(name, "ILPMINE_PEER_PYTHON")


def _run_peer(work: Path, setup: str, values: np.ndarray) -> tuple[float, np.ndarray] | None:
    python = path_from("ILPMINE_PEER_PYTHON")
    if python is None:
        return None
    given, result = work / "peer_values.npy", work / "peer_result.npy"
    np.save(given, values)
    run = run_command([python, "-c", _PEER.format(setup=setup), given, result])
    return json.loads(run.stdout), np.load(result)


def _ratio(name: str, ours_s: float, theirs_s: float, target: float | None = None) -> Figure:
    ratio = theirs_s / ours_s
    measured = f"{ratio:.1f}x ({ours_s:.3f} s against {theirs_s:.3f} s)"
    if target is None:
        return Figure(name, measured)
    return Figure(name, measured, f"at least {target}x", ratio >= target)
