"""A small seeded version of the calibration benchmark."""

import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import Candidates
from ilpmine.evidence.assessment import assess

DRAWS = range(20)
# A test that holds its 5% stays within this count 98 times in 100.
MOST_FALSE = 3

# Each adjustment, with a cause and a cohort's size at which nothing else can stand in for it.
NEEDED = [
    ("session", "noise", 13),
    ("session+lost tracking", "absent_hand", 10),
    ("personal habits", "habits+rate", 20),
    ("segment length", "duration", 30),
    ("place in the session", "warm_up", 20),
    ("lost tracking", "jitter", 13),
    ("lost tracking", "fatigue+freezes", 20),
    ("condition", "condition", 20),
    ("distance", "distance", 20),
    ("drift in movement", "own_fatigue", 40),
]


@pytest.fixture(scope="module")
def candidates():
    return Candidates.of(seed=21)


@pytest.mark.parametrize(("term", "cause", "participants"), NEEDED)
def test_a_cause_supports_no_rule_unless_its_term_is_removed(term, cause, participants):
    candidates = Candidates.of(labels=cause, participants=participants, seed=21)
    assert candidates.false_findings(DRAWS) <= MOST_FALSE
    assert candidates.false_findings(DRAWS[:12], without=term.split("+")) > MOST_FALSE


def test_one_true_rule_is_found_and_rarely_brings_a_second(candidates):
    counts = candidates.supported_counts(DRAWS)
    assert counts.count(2) <= MOST_FALSE
    assert counts.count(1) >= 15


@pytest.mark.parametrize("options", [{}, {"sessions": 2}, {"labels": "movement+fatigue+tracking"}])
def test_a_pattern_in_half_of_the_errors_is_supported(options):
    assert calibration.detections(range(2), **options) == 2


def test_the_benchmark_counts_what_the_full_assessment_supports(candidates):
    space, counts = candidates.space, set()
    for seed in range(6):
        rng = np.random.default_rng(seed)
        labels = candidates.drawn_from_one_rule(rng) ^ (rng.random(213) < 0.06 * seed)
        findings = assess(
            space,
            labels,
            candidates.design,
            subtask_only=candidates.context_only,
            lengths=space.lengths,
            permutations=calibration.PERMUTATIONS,
            seed=seed,
        ).findings
        count = candidates.supported(labels, seed, most=8)
        assert count == sum(finding.verdict == "supported" for finding in findings)
        counts.add(count)
    assert counts >= {0, 1}
