"""What the attention functions write, and what they leave alone."""

from pathlib import Path

import pandas as pd
import pytest

from ilpmine import InputError
from ilpmine.api import attention

STORED = Path(__file__).parents[1] / "stored/v1/attention"


def test_a_model_is_saved_to_a_path_given_as_text(tmp_path):
    model = attention.load_model(STORED)
    model.save(str(tmp_path / "model"))
    assert attention.load_model(tmp_path / "model").card.signals == model.card.signals


def test_a_page_replaces_only_a_page_of_ours(example, tmp_path):
    signal, page = example / "signals/room_01.csv", tmp_path / "look.html"
    for _ in range(2):
        attention.suggest(STORED, signal, plot=page)
    assert "Where to look in room_01" in page.read_text(encoding="utf-8")
    page.write_text("<title>Notes</title>")
    with pytest.raises(InputError, match="has been changed since"):
        attention.suggest(STORED, signal, plot=page)
    with pytest.raises(InputError, match="is not a drawing of an attention evaluation"):
        attention.evaluate(example, "1h", plot=page)
    assert page.read_text() == "<title>Notes</title>"


def test_the_wrong_kind_of_input_is_named():
    with pytest.raises(InputError, match="holds a saved situations model"):
        attention.load_model(STORED.with_name("situations") / "model.json")
    with pytest.raises(InputError, match="This is one signal"):
        attention.train(pd.DataFrame({"x": [1, 2]}), 1)
