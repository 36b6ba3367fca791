import pytest


@pytest.fixture
def write_problem(tmp_path):
    """Write a problem's three files, and return its stem."""

    def write(background, positives, negatives, name="problem"):
        (tmp_path / f"{name}.b").write_text(background, encoding="utf-8")
        for suffix, examples in (("f", positives), ("n", negatives)):
            text = "".join(f"{example}.\n" for example in examples)
            (tmp_path / f"{name}.{suffix}").write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def trains(examples):
    return examples / "trains" / "trains"
