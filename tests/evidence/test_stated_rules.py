import numpy as np
import pytest

from ilpmine.evidence.design import Design
from ilpmine.evidence.null import Null
from ilpmine.evidence.stated import stated_p_values


@pytest.mark.parametrize("size", [1, 2, 4, 30])
def test_a_rule_of_any_size_passes_by_luck_one_time_in_twenty_at_most(size):
    rng, person = np.random.default_rng(size), np.repeat(np.arange(8), 16).astype(str)
    subtask = np.tile(np.arange(16), 8).astype(str)
    design, passed = Design(person, person, subtask, rng.lognormal(1, 0.3, 128)), 0
    for seed in range(100):
        null, covered = Null.of(design, rng.random(128) < 0.21), rng.permutation(128) < size
        passed += stated_p_values(covered[None], null, 239, seed)[0] <= 0.05
    assert passed <= 8
