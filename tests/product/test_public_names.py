"""What the manual of 0.1.0 shows must go on working. Add to these lists; never take away."""

import dataclasses
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import get_type_hints

import pytest

ROOT = Path(__file__).parents[2]
RELEASED = {
    "ilpmine": "InputError RuleLearner apply check cluster demo find_changes init_study "
    "learn_theory load_result mine simulate_study",
    "ilpmine.api.attention": "train load_model suggest evaluate explain mark",
    "ilpmine.api.situations": "features write_features train load_model label cluster "
    "generalized_changes evaluate forecast journal",
    "ilpmine.api.learning": "bottom_clause",
    "ilpmine.api.study": "draft_study",
    "ilpmine.changes.batch": "level_shifts",
    "ilpmine.changes.scores": "knn_score sst_score symbol_score",
    "ilpmine.evidence.assessment": "assess",
    "ilpmine.simulate.attention": "simulate_marks",
    "ilpmine.simulate.changes": "wrist_signal",
    "ilpmine.simulate.situations": "simulate_walks",
}
RETURNED = {
    "attention.train": "card save to_json",
    "attention.suggest": "windows regions habits to_json",
    "attention.evaluate": "auc method transfer importance to_json",
    "situations.train": "names summary save",
    "situations.label": "segments totals no_data_s",
    "situations.cluster": "model labelling clusters",
    "situations.generalized_changes": "rows score",
    "situations.evaluate": "accuracy acceptance confusion participants change_auc",
    "situations.forecast": "chances next_start accuracy timing trials log",
}


@pytest.mark.parametrize("module", RELEASED)
def test_every_released_name_imports(module):
    for name in RELEASED[module].split():
        assert callable(resolve_name(f"{module}:{name}")), name


@pytest.mark.parametrize("function", RETURNED)
def test_results_keep_their_released_attributes(function):
    result = get_type_hints(resolve_name(f"ilpmine.api.{function}"))["return"]
    held = {field.name for field in dataclasses.fields(result)} | set(dir(result))
    assert set(RETURNED[function].split()) - held == set()


def test_every_name_in_todays_manual_imports():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    names = set(re.findall(r"(?<![\w./-])ilpmine(?:\.\w+)+", text))
    assert len(names) > 15
    for name in sorted(names):
        resolve_name(name)  # It raises for a name that is gone.
