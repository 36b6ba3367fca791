import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.io.study.reading import read_study
from tests.io.writers import SUBTASKS, circle, write


@pytest.fixture
def folder(tmp_path):
    """A clean study: two people, each moving in a circle for twelve seconds at 50 Hz."""
    write(tmp_path / "study" / "subtasks.csv", SUBTASKS)
    for name in ("P01", "P02"):
        write(tmp_path / "study" / "traces" / f"{name}.csv", circle().to_csv(index=False))
    return tmp_path / "study"


@pytest.fixture
def with_trace(folder):
    """Read the clean study with another log for P01, and perhaps a study.toml."""

    def read(log: pd.DataFrame, settings=""):
        write(folder / "traces" / "P01.csv", log.to_csv(index=False))
        write(folder / "study.toml", settings)
        study = read_study(folder)
        assert (np.diff(study.traces["P01"].time) > 0).all()
        return study

    return read


@pytest.fixture
def problems_of():
    def problems(folder):
        with pytest.raises(InputError) as caught:
            read_study(folder)
        return caught.value.problems

    return problems
