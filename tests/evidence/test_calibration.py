"""A small seeded version of the calibration benchmark."""

import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import HABITS, NULL_CAUSES, Candidates, simulated
from ilpmine.evidence.assessment import assess

DRAWS = range(30)
# A test that holds its 5% stays within this count 98 times in 100.
MOST_FALSE = 4


@pytest.fixture(scope="module")
def candidates():
    return Candidates.of(simulated(seed=21))


@pytest.mark.parametrize("cause", NULL_CAUSES)
def test_labels_that_owe_nothing_to_movement_rarely_support_a_rule(candidates, cause):
    if cause == HABITS:
        candidates = Candidates.of(simulated(participants=8, sessions=3, seed=22))
    assert calibration.false_findings(candidates, cause, DRAWS) <= MOST_FALSE


def test_one_true_rule_is_found_and_rarely_brings_a_second(candidates):
    counts = calibration.supported_counts(candidates, DRAWS)
    assert counts.count(2) <= MOST_FALSE
    assert counts.count(1) >= 22


def test_a_pattern_in_half_of_the_errors_is_supported():
    assert calibration.detections(range(4), correction_share=0.5, errors_lengthen=False) == 4


def test_the_benchmark_counts_what_the_full_assessment_supports(candidates):
    space, counts = candidates.space, set()
    for seed in range(8):
        rng = np.random.default_rng(seed)
        labels = candidates.draw_from_one_rule(rng) ^ (rng.random(213) < 0.04 * seed)
        options = {"subtask_only": candidates.subtask_only, "lengths": space.lengths, "seed": seed}
        findings = assess(space, labels, candidates.design, **options).findings
        count = candidates.supported(labels, seed, most=8)
        assert count == sum(finding.verdict == "supported" for finding in findings)
        counts.add(count)
    assert counts >= {0, 1}
