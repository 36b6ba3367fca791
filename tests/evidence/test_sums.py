"""The quick sums, and the rules that they let a test skip, against plain arithmetic."""

import numpy as np
import pytest

from ilpmine.evidence.design import Design, ListedCoverage
from ilpmine.evidence.null import Null
from ilpmine.evidence.sums import largest, rough_statistics


def random_rules(rng, n_rules, n_segments):
    return rng.random((n_rules, n_segments)) < rng.random((n_rules, 1)) ** 4


@pytest.mark.parametrize("n_segments", [1, 40, 5000])
def test_sums_equal_a_matrix_product(n_segments):
    rng = np.random.default_rng(n_segments)
    masks = random_rules(rng, 300, n_segments)
    excess, variance = rng.uniform(-1, 1, n_segments), rng.uniform(0, 0.25, n_segments)
    sums, squared = rough_statistics(ListedCoverage.from_masks(masks), excess, variance, 1.0)
    own = masks @ variance
    expected = np.maximum(masks @ excess, 0) ** 2 / (own * (1 - own / variance.sum()) + 1)
    np.testing.assert_allclose(sums, masks @ excess, atol=1e-3)
    np.testing.assert_allclose(squared, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("size", [3, 1000, 50_000])
def test_the_largest_are_those_of_a_full_sort(size):
    values = np.random.default_rng(size).normal(size=size).round(1).astype(np.float32)
    assert largest(values, 3).tolist() == sorted(np.argsort(-values, kind="stable")[:3])


@pytest.mark.parametrize("sessions", [1, 3])
def test_no_rule_that_matters_is_skipped(sessions):
    rng = np.random.default_rng(sessions)
    person, visit, subtask = np.indices((12, sessions, 10)).reshape(3, -1).astype(str)
    design = Design(person, np.char.add(person, visit), subtask, rng.uniform(1, 3, len(person)))
    coverage = ListedCoverage.from_masks(random_rules(rng, 4000, len(person)))
    null = Null.of(design, rng.random(len(person)) < 0.3)
    test, every = null.test(coverage, 0, (0,)), null.test(coverage, 0, (0,)).statistics
    among = rng.random(4000) < 0.7
    assert test.moments.highest(among) == every[among].max()
    for least in (-1, 0.2, 1.5):
        wanted = np.flatnonzero(among & (every >= least))
        assert test.moments.reaching(among, least)[0].tolist() == wanted.tolist()
