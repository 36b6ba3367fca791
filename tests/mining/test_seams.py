"""A measure, or a family of predicates, is one new file and no edit elsewhere."""

import numpy as np
import pytest

import ilpmine
from ilpmine.mining import measures, vocabulary

HEIGHT = """
from ilpmine.mining.measures.measure import Measure

HEIGHT = Measure(
    "height",
    lambda hand: max(path[:, 1].max() for path in hand.paths),
    "{}",
    "greatest height",
    "how far up the hand went",
)
"""

PLACES = '''
from ilpmine.logic.problem import Coded
from ilpmine.mining.vocabulary.family import Family

PROLOG = """
:- modeb(1, even_place(+segment)).
wording(even_place(_), 'the segment has an even place').
"""


def facts(measured, bins, rows):
    return {"even_place": [Coded(rows[rows % 2 == 0], measured.names)]}


PLACES = Family("places.pl", "context", "odd and even places", PROLOG, facts=facts)
'''


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    def add(package, name, text):
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        forget()

    def forget():
        measures.known_measures.cache_clear()
        vocabulary.known_families.cache_clear()

    yield add
    forget()


def test_a_measure_reaches_rules_tables_and_methods(add_file, quick_mine, tmp_path):
    cohort = ilpmine.simulate_study(participants=6, rate_hz=30, labels="none")
    before = quick_mine(cohort.subtasks, traces=cohort.traces)
    add_file(measures, "height.py", HEIGHT)
    heights = quick_mine(cohort.subtasks, traces=cohort.traces).segments["height"]
    high = (heights > heights.quantile(0.8)).astype(int)
    subtasks = cohort.subtasks.drop(columns="error_type").assign(micro_error=high)
    result = quick_mine(subtasks, tmp_path / "out", traces=cohort.traces)
    assert any("greatest height is at least" in rule.sentence for rule in result.model_rules)
    assert "greatest height" in result.methods()
    assert "height" in result.participant_table()
    assert "height" not in before.participant_table()


def test_a_family_is_searched_in_its_role(add_file, quick_mine):
    add_file(vocabulary, "places.py", PLACES)
    cohort = ilpmine.simulate_study(participants=6, rate_hz=30, labels="none")
    even = 1 - np.arange(len(cohort.subtasks)) % 2
    subtasks = cohort.subtasks.drop(columns="error_type").assign(micro_error=even)
    result = quick_mine(subtasks, traces=cohort.traces)
    assert result.subtask_rules[0].sentence == "The segment has an even place."
    assert "odd and even places" in result.methods()
