"""`compare`: false findings, power, intervals, a real study, and its growth to 1,000 people.

All but the last two are counts, which a busy machine does not change. They take about ten minutes.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ilpmine
from benchmarks.harness import Figure, path_from, run_ilpmine, scale_folder
from benchmarks.people_calibration import PERMUTATIONS, Pool, is_supported
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.folds import grouped_folds
from ilpmine.evidence.people.accuracy import HeldOutAccuracy
from ilpmine.evidence.people.differences import differences as effects_of
from ilpmine.evidence.people.findings import PeopleSearch
from ilpmine.evidence.people.prediction import fit_people_model
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.variables import PersonOutcome
from ilpmine.evidence.permutation import ALPHA
from ilpmine.mining.compare.question import read_outcome

SIMULATIONS = 200
POOL = 240
GENERATORS = ("kitchen", "headset")
POOLS_EACH = 2
SIZES = (24, 100)
# By what is simulated: the questions asked of it, as a name, the outcome and what is adjusted for.
NULLS = {
    "none": [("the outcome is unrelated", "group", [])],
    "age": [
        ("age drives both", "group", ["age"]),
        ("age drives both, for a score", "moca", ["age"]),
    ],
    "device": [("groups differ in device", "group", [])],
    "noise": [("groups differ in noise", "group", [])],
    "dropouts": [("groups differ in drop-outs", "group", [])],
    "segments": [("groups differ in number of segments", "group", [])],
    "spread": [("unequal groups of unequal spread", "group", [])],
    "length": [("groups differ in segment length", "group", [])],
    "mix": [("groups differ in the mix of subtasks", "group", [])],
}
HEADSET_ONLY = ("length", "mix")
SPIRALS = """time_unit = "ms"
subtasks = {{ from_trace = "test", cut = "2s" }}
signal.sensors = ["pressure"]
traces.files = "{folder}/{{group}}/{{participant}}.txt"
traces.columns = ["x", "y", "", "pressure", "grip", "time", "test"]
"""
COMPARE = ("compare", "study", "--outcome", "group", "--adjust", "age", "--out", "result")


def targets(work: Path) -> Iterator[Figure]:
    """Every figure of this area."""
    for differences in NULLS:
        yield from false_findings(differences)
    yield from skewed_tables()
    yield from power()
    yield from interval_coverage()
    yield from effect_coverage()
    yield from spirals(work)
    yield from growth(work)


def _pools(differences: str) -> Iterator[tuple[Pool, int, int]]:
    """Each pool with its seed and its share of the simulations."""
    generators = ["headset"] if differences in HEADSET_ONLY else GENERATORS
    for generator in generators:
        for number in range(POOLS_EACH):
            seed = 1000 + 10 * len(differences) + number
            pool = Pool.simulated(generator, differences, POOL, seed)
            yield pool, seed, SIMULATIONS // len(generators) // POOLS_EACH


def false_findings(differences: str) -> Iterator[Figure]:
    """How often a rule is supported though movement itself does not go with the outcome."""
    found: Counter[tuple[str, int, str]] = Counter()
    for pool, seed, count in _pools(differences):
        for size in SIZES:
            for number, who in enumerate(pool.draws(size, count, seed)):
                for name, outcome, adjust in NULLS[differences]:
                    asked = pool.shuffled(number) if differences == "none" else pool
                    search = asked.search(who, outcome, adjust, number)
                    found[name, size, "supported"] += is_supported(search)
                    found[name, size, "coincides"] += search.test(True).adjustment.coincides
    for name, _, _ in NULLS[differences]:
        for size in SIZES:
            wrong, coincide = (found[name, size, kind] for kind in ("supported", "coincides"))
            measured = f"{wrong} of {SIMULATIONS} ({coincide} could not be told apart)"
            met = wrong <= ALPHA * SIMULATIONS
            yield Figure(f"False findings, {size} people: {name}", measured, "at most 5%", met)


def skewed_tables(rules: int = 150, segments: int = 30) -> Iterator[Figure]:
    """Invented rates of independent rules. One group's are as high on average, but gamma-skewed."""
    rng, every = np.random.default_rng(2024), np.ones(rules, dtype=bool)
    for sizes in ((12, 12), (24, 24), (75, 25)):
        group, person, wrong = (
            np.repeat([0.0, 1.0], sizes),
            np.arange(sum(sizes)).repeat(segments),
            0,
        )
        for seed in range(SIMULATIONS):
            skew = rng.gamma(4 / 3, 3 / 4, (rules, len(group))) ** group
            chances = (rng.uniform(0.02, 0.2, (rules, 1)) * skew)[:, person]
            coverage = ListedCoverage.from_masks(rng.random(chances.shape) < chances)
            rates = PersonRates.of(coverage, person, every, every * 1)
            outcome = PersonOutcome(group, ["alike", "skewed"])
            wrong += is_supported(PeopleSearch(rates, outcome, [], (), PERMUTATIONS, seed))
        name = f"False findings, {sizes[0]} people beside {sizes[1]} with skewed rates"
        yield Figure(name, f"{wrong} of {SIMULATIONS}", "at most 5%", wrong <= ALPHA * SIMULATIONS)


def power() -> Iterator[Figure]:
    """How often a rule is supported when a pattern is in 10% of segments against 40%."""
    found: Counter[int] = Counter()
    for pool, seed, count in _pools("group"):
        for size in (24, 48):
            for number, who in enumerate(pool.draws(size, count, seed)):
                found[size] += is_supported(pool.search(who, "group", [], number))
    yield Figure("Power, 12 and 12 people", f"{found[24]} of {SIMULATIONS}")
    met = found[48] >= 0.9 * SIMULATIONS
    yield Figure("Power, 24 and 24 people", f"{found[48]} of {SIMULATIONS}", "at least 90%", met)


def interval_coverage(count: int = 20) -> Iterator[Figure]:
    """How often the validation's interval holds what the model achieves on other people."""
    covered: Counter[str] = Counter()
    for differences in ("none", "age"):
        pool = Pool.simulated("headset", differences, 2 * POOL, seed=7)
        for size in (24, 60):
            for who in pool.draws(size, count, seed=7):
                for column in ("group", "moca"):
                    covered[column] += _covers(pool, who, read_outcome(pool.people[column]))
    for column, name in (("group", "AUC"), ("moca", "correlation")):
        measured, met = f"{covered[column]} of {4 * count}", covered[column] >= 0.92 * 4 * count
        yield Figure(f"Interval of the held-out {name} covers", measured, "at least 92%", met)


def _covers(pool: Pool, who: np.ndarray, outcome: PersonOutcome) -> bool:
    short = ~pool.of_context & (pool.space.lengths <= 2)
    everyone, none = np.arange(len(outcome)), np.empty((len(outcome), 0))
    whole = pool.rates(everyone, short)

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        model = fit_people_model(pool.rates(train, short), outcome.targets[train], none[train], 8)
        return model.predict(none[test], whole.shares(model.positions).T[test])

    held_out = np.empty((len(who), 1))
    for fold in grouped_folds(who, 6):
        held_out[fold.test] = predict(who[fold.train], who[fold.test])
    others = np.setdiff1d(everyone, who)
    truth = HeldOutAccuracy(outcome.take(others), predict(who, others)).value()
    found = HeldOutAccuracy(outcome.take(who), held_out).estimate()
    return found.low <= truth <= found.high


def effect_coverage(count: int = 40) -> Iterator[Figure]:
    """How often a rule's interval holds its difference between the groups of the whole pool."""
    covered: Counter[tuple[str, int, bool]] = Counter()
    for generator in GENERATORS:
        pool = Pool.simulated(generator, "group", POOL, seed=8)
        whole = pool.rates(np.arange(POOL), ~pool.of_context)
        outcome, rng = read_outcome(pool.people["group"]), np.random.default_rng(8)
        for size in (24, 48):
            for number, who in enumerate(pool.draws(size, count, seed=8)):
                search = pool.search(who, "group", [], number)
                chosen = {"a stated rule": int(rng.integers(len(whole)))}
                if is_supported(search):
                    chosen["a supported rule"] = search.test(True).strongest()
                for kind, position in chosen.items():
                    shares = whole.shares([position])[0].astype(float)
                    (truth,) = effects_of(shares, outcome)
                    (found,) = effects_of(shares[who], search.outcome, search.covariates)
                    found = found if "stated" in kind else found.chosen(supported=True)
                    low, high = found.estimate.low, found.estimate.high
                    if np.isfinite(low):
                        covered[kind, size, bool(low <= truth.estimate.value <= high)] += 1
    for kind, size in sorted({key[:2] for key in covered}):
        held, missed = covered[kind, size, True], covered[kind, size, False]
        name, met = f"Interval of {kind} covers, {size} people", held >= 0.92 * (held + missed)
        yield Figure(name, f"{held} of {held + missed}", "at least 92%", met)


def spirals(work: Path) -> Iterator[Figure]:
    """Pen traces of 62 people with Parkinson's disease and 15 controls, as they were published."""
    if (data := path_from("ILPMINE_DATA")) is None:
        yield Figure.skipped("Spirals", "ILPMINE_DATA")
        return
    (study := work / "spirals").mkdir()
    settings = SPIRALS.format(folder=(data / "studies/spirals").as_posix())
    (study / "study.toml").write_text(settings, encoding="utf-8")
    command = ("compare", study, "--outcome", "group", "--json", "--out")
    run_ilpmine(work, *command, "warm", "--folds", "2")  # Fills the compiler's cache.
    run = run_ilpmine(work, *command, "result")
    result = json.loads(run.stdout)
    ours, forest, baseline = (
        result["validation"][f"{name}auc"] for name in ("", "forest_", "baseline_")
    )
    rates = " and ".join(f"{batch['rate_hz']:.0f} Hz" for batch in result["batches"])
    yield Figure("Spirals: the whole command", f"{run.wall_s:.1f} s", "under 30 s", run.wall_s < 30)
    yield Figure("Spirals: batches noticed", rates, "two", len(result["batches"]) == 2)
    measured = f"{ours:.3f}; forest {forest:.3f}; covariates alone {baseline:.3f}"
    yield Figure("Spirals: held-out AUC", measured, "the forest's less 0.02", ours >= forest - 0.02)


def _cohort(folder: Path, scale: int) -> None:
    if not (folder / "study").exists():
        ilpmine.simulate_study(folder / "study", 100 * scale, people="group+age")


def growth(work: Path) -> Iterator[Figure]:
    """The whole command on 100 and on 1,000 simulated people."""
    runs = []
    for scale in (1, 10):
        _cohort(folder := scale_folder(work, scale), scale)
        runs.append(run_ilpmine(folder, *COMPARE))
    small, large = runs
    ratio = large.wall_s / small.wall_s
    measured = f"{ratio:.1f}x ({large.wall_s:.0f} s and {small.wall_s:.0f} s)"
    yield Figure("Time for 1,000 people over that for 100", measured, "at most 12x", ratio <= 12)
    yield Figure(
        "Memory for 1,000 people", f"{large.peak_mb:.0f} MB", "under 4 GB", large.peak_mb < 4000
    )
