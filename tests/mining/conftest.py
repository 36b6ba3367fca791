import shutil

import pandas as pd
import pytest

import ilpmine


@pytest.fixture(scope="session")
def mined(examples, tmp_path_factory):
    """The folder that the default run on the example writes."""
    out = tmp_path_factory.mktemp("mined") / "result"
    ilpmine.mine(examples / "kitchen", out)
    return out


@pytest.fixture
def study(examples, tmp_path):
    """A copy of the example to change."""
    return shutil.copytree(examples / "kitchen", tmp_path / "study")


@pytest.fixture
def frames(examples):
    """The example as (subtasks, traces)."""
    folder = examples / "kitchen"
    traces = {file.stem: pd.read_csv(file) for file in sorted((folder / "traces").iterdir())}
    return pd.read_csv(folder / "subtasks.csv"), traces


@pytest.fixture(scope="session")
def quick_mine():
    """Mine without permutations or folds, unless they are asked for."""

    def mine(study, out=None, **options):
        return ilpmine.mine(study, out, **({"permutations": 0, "folds": 0} | options))

    return mine
