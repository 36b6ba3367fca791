"""Words against their plain definition."""

import numpy as np

from ilpmine.core.words import Wording, spell

NOISE = np.random.default_rng(0).normal(size=4000)


def test_letters_are_equally_frequent_and_ignore_a_trend():
    plain, sloped = (spell(values, 2)[1] for values in (NOISE, NOISE + 0.01 * np.arange(4000)))
    inner = slice(plain.reach, -plain.reach)
    np.testing.assert_allclose(np.bincount(plain.codes[inner] % 5) / 4000, 0.2, atol=0.025)
    assert np.mean(plain.codes[inner] == sloped.codes[inner]) > 0.8


def test_no_word_covers_a_gap():
    values = NOISE.copy()
    values[1000] = np.nan
    for words in spell(values, 2):
        void = 100 + np.flatnonzero(words.codes[100:-100] < 0)
        assert len(void) == words.span
        assert abs(void.mean() - 1000) <= 1


def test_blocks_of_one_shape_are_more_alike():
    values = np.sin(np.arange(4000) / np.repeat([3, 5], 2000)) + 0.1 * NOISE
    table = Wording.of(values).likeness(np.arange(0, 4001, 250))
    np.testing.assert_allclose(table, table.T)
    assert table[:8, 8:].max() <= 0 <= min(table[:8, :8].min(), table[8:, 8:].min())


def test_a_pattern_is_rare_each_time_but_new_only_once():
    values = np.sin(np.arange(4000) * np.pi / 10)
    values[1500:1540] = values[3000:3040] = NOISE[:40]
    rare, new = (
        each.reshape(-1, 100).mean(axis=1) for each in Wording.of(values).strangeness(4000)
    )
    assert set(np.argsort(rare)[-2:]) == {15, 30}
    assert new.argmax() == 15
    assert new[15] > 2 * new[30]
