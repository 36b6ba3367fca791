"""The null and the tests of stated rules, on labels and coverages made without any traces."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ilpmine.core.errors import InputError
from ilpmine.evidence.columns import GIVES_AWAY, NAMES_ROWS, further_columns
from ilpmine.evidence.design import Design, ListedCoverage
from ilpmine.evidence.effects import effect_size
from ilpmine.evidence.logistic import logistic
from ilpmine.evidence.null import Null
from ilpmine.evidence.runs import extra_variance
from ilpmine.evidence.stated import assess_stated, stated_p_values


def design_of(people, sessions=1, segments=16, subtasks=16):
    person, visit, place = np.indices((people, sessions, segments)).reshape(3, -1)
    subtask = np.random.default_rng(0).permuted(place.reshape(-1, segments), axis=1).ravel()
    names = person, person * sessions + visit, subtask % subtasks
    return Design(*(each.astype(str) for each in names), np.ones(len(person)))


def passes(null, masks, seed):
    test = null.test(ListedCoverage.from_masks(masks), 199, (seed,))
    return test.p_value(test.leaders(np.ones(len(masks), dtype=bool))[0]) <= 0.05


def in_runs(rng, shape, stay):
    """Flags that are set a quarter of the time, and repeat the last one with the chance `stay`."""
    flags, fresh = rng.random(shape) < 0.25, rng.random(shape) > stay
    for row in range(1, shape[-1]):
        flags[..., row] = np.where(fresh[..., row], flags[..., row], flags[..., row - 1])
    return flags


@pytest.mark.parametrize("sessions", [1, 2])
def test_runs_of_errors_inflate_nothing_unless_their_term_is_removed(sessions):
    design, rng, found = design_of(14, sessions, 20, 20), np.random.default_rng(0), np.zeros(2)
    for seed in range(40):
        null = Null.of(design, in_runs(rng, (len(design),), 0.6))
        masks = in_runs(rng, (100, len(design)), 0.8)
        found += [passes(each, masks, seed) for each in (null, null.without("runs of errors"))]
    assert found[0] <= 4 < found[1]


def test_strong_runs_in_a_large_study_count_against_even_a_brief_rule():
    design, rng = design_of(200), np.random.default_rng(3)
    labels = in_runs(rng, (len(design),), 0.6)
    null = Null.of(design, labels)
    assert null.swaps.dispersion > 1.02
    assert Null.of(design, rng.permutation(labels)).swaps.dispersion < 1.005
    brief = ListedCoverage.from_masks((design.place == 7)[None])
    factor = extra_variance(design, labels, null.swaps.dispersion, brief, np.array([0]))
    assert factor == pytest.approx(null.swaps.dispersion)


def test_a_movement_that_follows_each_error_is_not_the_next_ones_sign():
    design, rng = design_of(30), np.random.default_rng(1)
    labels = in_runs(rng, (len(design),), 0.6)
    after = np.roll(labels, 1) & (design.place > 0)
    [found] = assess_stated(after[None], Null.of(design, labels))
    assert found.p_plain == 0.001
    assert found.explained_by == ["runs of errors"]


def test_a_movement_that_belongs_to_hard_subtasks_is_explained_by_them():
    design, rng = design_of(30), np.random.default_rng(2)
    hard = design.subtask.astype(int) < 4
    covered, labels = rng.random((2, len(design))) < np.where(hard, 0.7, 0.1)
    [found] = assess_stated(covered[None], Null.of(design, labels))
    assert found.explained_by == ["subtask"]
    assert found.effect.odds_ratio.low < 1 < found.effect.odds_ratio.high


def test_a_condition_that_is_harder_for_some_people_explains_their_movement():
    design, rng = design_of(60), np.random.default_rng(7)
    far = rng.random(len(design)) < 0.5
    strain = rng.normal(0, 2, 60)[design.person] * (far - 0.5)
    measures = strain[:, None] + rng.normal(0, 0.5, (len(design), 4))
    design = replace(design, measures=measures, columns={"reach": np.where(far, "far", "near")})
    null = Null.of(design, rng.random(len(design)) < logistic(strain - 1.3))
    [found] = assess_stated(measures.T[:1] > 0.5, null)
    assert (found.p_plain, found.explained_by) == (0.001, ["reach"])


def test_idle_columns_cost_little_and_hide_no_real_one():
    design, rng = design_of(13), np.random.default_rng(8)
    columns = {f"c{number}": rng.normal(size=len(design)) for number in range(15)}
    labels = rng.random(len(design)) < logistic(2 * columns["c7"] - 2)
    pattern = (rng.random(len(design)) < np.where(labels, 0.5, 0.02))[None]
    masks = np.r_[pattern, columns["c7"][None] > 0.5]
    few, many = (
        assess_stated(masks, Null.of(replace(design, columns=each), labels))
        for each in ({"c7": columns["c7"]}, columns)
    )
    assert many[0].effect.expected < 1.2 * few[0].effect.expected
    assert many[1].explained_by == ["c7"]


def test_habits_and_sessions_both_keep_their_errors():
    design, rng = design_of(10, sessions=3), np.random.default_rng(3)
    labels = rng.random(len(design)) < np.where(design.visit % 3 == 0, 0.6, 0.2)
    null = Null.of(design, labels)
    for group in (
        design.session,
        np.char.add(design.participant, np.char.add("/", design.subtask)),
    ):
        for name in np.unique(group)[:30]:
            assert null.expected(group == name) == pytest.approx(
                labels[group == name].sum(), abs=0.05
            )


def test_long_sessions_are_compared_stretch_by_stretch():
    assert np.bincount(design_of(1, segments=100).stretch).tolist() == [20] * 5


def test_trials_that_are_each_a_session_are_compared_in_their_order():
    trials = [f"T{number}" for number in (10, 2, 1)]
    design = Design(np.array(["P"] * 3), np.array(trials), np.array(list("abc")), np.ones(3))
    assert design.stretch.tolist() == [0, 0, 0]
    assert design.place.tolist() == [2, 1, 0]


def test_stated_rules_hold_their_family_wise_rate_in_a_small_cohort():
    design, rng, false = design_of(8), np.random.default_rng(4), 0
    for seed in range(100):
        null = Null.of(design, rng.random(len(design)) < 0.2)
        false += min(stated_p_values(rng.random((3, len(design))) < 0.15, null, 199, seed)) <= 0.05
    assert false <= 9


def test_the_odds_ratio_is_unbiased_and_finite_for_a_perfect_rule():
    design, rng, found = design_of(20), np.random.default_rng(5), []
    for _ in range(30):
        covered = rng.random(len(design)) < 0.2
        null = Null.of(design, rng.random(len(design)) < logistic(2 * covered - 2))
        found.append(np.log(effect_size(covered, null).odds_ratio.value))
    assert np.mean(found) == pytest.approx(2, abs=0.2)
    perfect = effect_size(null.labels & covered, null)
    assert 20 < perfect.odds_ratio.value < perfect.odds_ratio.high < np.inf
    assert perfect.observed == (null.labels & covered).sum() > 2 * perfect.expected


@pytest.fixture
def table():
    rng, rows = np.random.default_rng(6), np.arange(200)
    labels, right = rng.random(200) < 0.25, rows % 4 < 2
    return pd.DataFrame(
        {
            "participant": (rows // 20).astype(str),
            "session": "first",
            "start": rows % 20,
            "subtask": (rows % 4).astype(str),
            "micro_error": labels.astype(float),
            "condition": np.where(rng.random(200) < 0.3 + 0.5 * labels, "Hard", " easy"),
            "distance": [f"{x:.3f}".replace(".", ",") for x in rng.uniform(0.1, 0.9, 200)],
            "rating": np.where(labels, "poor", rng.choice(["fair", "good"], 200)),
            "score": (rng.uniform(0, 5, 200) + 5 * ~labels).round(2).astype(str),
            "response": np.where(right ^ labels, "left", "right"),
            "note": np.where(labels & (rows < 90), "dropped it", ""),
            "clip": [f"clip {row}.mp4" for row in rows],
            "task": np.where(right, "toast", "coffee"),
        }
    )


def test_every_column_is_allowed_for_unless_it_is_the_outcome_or_a_name(table):
    used, left_out = further_columns(table)
    assert list(used) == ["condition", "distance"]
    assert set(used["condition"]) == {"hard", "easy"}
    assert used["distance"].min() >= 0.1
    away = dict.fromkeys(["rating", "score", "response", "note"], GIVES_AWAY)
    assert left_out == away | {"clip": NAMES_ROWS}


def test_a_loggers_trial_counter_adds_nothing_to_the_place_in_the_session():
    rng = np.random.default_rng(0)
    person, start = np.repeat(np.arange(6), 10), np.tile(np.arange(10.0), 6)
    table = pd.DataFrame({"participant": person, "session": "a", "start": start})
    table["subtask"], table["micro_error"] = rng.integers(3, size=60), rng.random(60) < 0.3
    table["trial"], table["index"], table["in_block"] = start + 1, start, start % 5 + 1
    assert list(further_columns(table.sample(frac=1, random_state=0))[0]) == ["in_block"]


def test_named_columns_replace_the_default(table):
    assert list(further_columns(table, ["Rating"])[0]) == ["rating"]
    assert further_columns(table, [])[0] == {}
    with pytest.raises(InputError, match="Did you mean 'condition'"):
        further_columns(table, ["conditon"])
