from types import SimpleNamespace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from ilpmine.attention.rotation import rotated_labels, strongest_rules
from ilpmine.core.windows import Windows


def runs(rng, count):
    """Flags in runs of eight windows that start anywhere, as frames and slow shapes do."""
    return sliding_window_view(rng.random((count, 287)) < 0.03, 8, axis=1).any(axis=2)


def rules_found(covers, labels, rng, lengths=(40, 60, 80, 100)):
    table = csr_array(covers)
    space = SimpleNamespace(
        indptr=table.indptr, indices=table.indices, n_examples=280, lengths=np.ones(len(covers))
    )
    draws = rotated_labels(labels.astype(float), Windows.packed(lengths), np.arange(280), 99, rng)
    return [rule for rule, _ in strongest_rules(space, draws, 0.05)]


@pytest.mark.parametrize("lengths", [[280], [40, 60, 80, 100], [20] * 14, [10] * 20 + [80]])
def test_runs_of_marks_unrelated_to_the_signal_are_rarely_a_finding(lengths):
    rng = np.random.default_rng(0)
    findings = [bool(rules_found(runs(rng, 50), runs(rng, 1)[0], rng, lengths)) for _ in range(300)]
    assert np.mean(findings) <= 0.05


def test_a_planted_rule_is_found_once_though_it_has_a_twin():
    rng = np.random.default_rng(0)
    covers = runs(rng, 50)
    covers[8] = covers[7]
    assert rules_found(covers, covers[7], rng) == [7]
