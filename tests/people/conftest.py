import shutil

import pytest

import ilpmine
from benchmarks.headset import headset_cohort


@pytest.fixture(scope="session")
def compared(examples, tmp_path_factory):
    """The folder that the example's documented run writes."""
    out = tmp_path_factory.mktemp("compared") / "result"
    ilpmine.compare(examples / "people", out, outcome="group", adjust="age", folds=3, jobs=1)
    return out


@pytest.fixture
def study(examples, tmp_path):
    """A copy of the example to change."""
    return shutil.copytree(examples / "people", tmp_path / "study")


@pytest.fixture(scope="session")
def headset():
    """Forty people, twice each, from the second simulator."""
    return headset_cohort(40, "group", seed=1, sessions=2)


@pytest.fixture(scope="session")
def quick():
    """Compare a simulated (trials, traces, people) with short rules and no validation."""

    def compare(cohort, out=None, **options):
        trials, traces, people = cohort
        usual = {
            "outcome": "group",
            "folds": 0,
            "permutations": 199,
            "jobs": 1,
            "participants": people,
            "settings": {"search": {"max_steps": 1}},
        }
        return ilpmine.compare(trials, out, traces=traces, **(usual | options))

    return compare
