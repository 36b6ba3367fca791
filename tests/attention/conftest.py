import shutil

import pytest

from ilpmine.api import attention


@pytest.fixture(scope="session")
def example(examples):
    return examples / "attention"


@pytest.fixture(scope="session")
def model_folder(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("attention") / "model"
    attention.train(example, "1h", out=folder)
    return folder


@pytest.fixture
def unmarked(example, tmp_path):
    """Four rooms of the example, with no marks yet."""
    (tmp_path / "rooms" / "signals").mkdir(parents=True)
    for path in sorted((example / "signals").iterdir())[:4]:
        shutil.copy(path, tmp_path / "rooms" / "signals")
    return tmp_path / "rooms"
