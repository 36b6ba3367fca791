"""The statistics on invented tables, against pingouin, statsmodels and scipy."""

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.people.accuracy import HeldOutAccuracy
from ilpmine.evidence.people.adjustment import Adjustment, association_p
from ilpmine.evidence.people.differences import differences
from ilpmine.evidence.people.findings import PeopleSearch
from ilpmine.evidence.people.prediction import fit_people_model
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.reliability import retest_reliability, split_half_reliability
from ilpmine.evidence.people.scan import PeopleTest
from ilpmine.evidence.people.variables import Covariate, PersonOutcome
from ilpmine.mining.compare.question import as_covariate

TWO = ["control", "patient"]


def rates_of(rng, chances, sizes=20):
    """Rules that fire in each person's segments with the chances in (rules, people)."""
    person = np.repeat(np.arange(chances.shape[1]), sizes)
    masks = rng.random((len(chances), len(person))) < chances[:, person]
    every = np.ones(len(chances), dtype=bool)
    return PersonRates.of(ListedCoverage.from_masks(masks), person, every, every * 1)


def test_ranks_are_scipys():
    rng = np.random.default_rng(0)
    rates = rates_of(rng, rng.random((50, 17)) ** 3, rng.integers(1, 9, 17))
    assert (rates.ranks == stats.rankdata(rates.shares(slice(None)), axis=1) - 9).all()


def test_the_statistic_is_the_partial_correlation_of_ranks():
    rng = np.random.default_rng(1)
    rates, score, age = rates_of(rng, rng.random((5, 30))), *rng.normal(size=(2, 30))
    adjustment = Adjustment.of(PersonOutcome(score), [Covariate("age", {"age": age})])
    table = pd.DataFrame({"rate": rates.ranks[3], "score": stats.rankdata(score), "age": age})
    r = pingouin.partial_corr(table, "rate", "score", "age")["r"].iloc[0]
    wanted = np.sqrt(-28 * np.log(1 - r**2))
    assert PeopleTest(rates, adjustment).statistics[3] == pytest.approx(wanted, rel=1e-3)


@pytest.mark.parametrize("sessions", [2, 4])
def test_reliability_is_pingouins(sessions, monkeypatch):
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    rng = np.random.default_rng(sessions)
    table = rng.normal(size=(25, 1)) + rng.normal(size=(25, sessions)) + 0.3 * np.arange(sessions)
    long = pd.DataFrame(table).stack().rename_axis(["person", "visit"]).reset_index(name="value")
    theirs = pingouin.intraclass_corr(long, "person", "visit", "value").set_index("Type")
    ours = {"ICC(A,1)": retest_reliability(table, 16)}
    ours |= {"ICC(C,k)": split_half_reliability(table, 16)} if sessions == 2 else {}
    for kind, found in ours.items():
        wanted = [theirs["ICC"][kind], *theirs["CI95"][kind]]
        assert list(vars(found.icc).values()) == pytest.approx(wanted, abs=1e-6)


def test_shrout_and_fleiss_published_table():
    judges = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert retest_reliability(np.array(judges, float), 1).icc.value == pytest.approx(0.29, abs=5e-3)


def test_the_segments_needed_do_give_a_usable_reliability():
    rng = np.random.default_rng(2)
    chance = rng.beta(6, 24, (3000, 1))

    def measured(segments):
        return retest_reliability(rng.binomial(segments, chance, (3000, 2)) / segments, segments)

    assert measured(16).icc.value < 0.4
    assert measured(measured(16).segments_needed).icc.value == pytest.approx(0.7, abs=0.04)
    assert retest_reliability(rng.random((20, 2)), 16).segments_needed is None
    assert retest_reliability(np.ones((20, 2)), 16) is None


@pytest.mark.parametrize("groups", [[], TWO, ["a", "b", "c"]])
def test_effects_are_statsmodels(groups):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"age": rng.normal(70, 8, 45), "site": rng.choice(list("xyz"), 45)})
    table["y"] = rng.integers(len(groups), size=45) * 1.0 if groups else rng.normal(size=45)
    table["rate"] = 0.01 * table["age"] + rng.normal(table["y"], 1 + table["y"] ** 2)
    table.loc[4, "rate"] = np.nan
    outcome = PersonOutcome(table["y"].to_numpy(), groups)
    covariates = [as_covariate(table[name]) for name in ("age", "site")]
    formula = f"rate ~ {'C(y)' if groups else 'y'} + age + site"
    fit = smf.ols(formula, table).fit(cov_type="HC3", use_t=True)
    names = [name for name in fit.params.index if name == "y" or name.startswith("C(y)")]
    found = differences(table["rate"].to_numpy(), outcome, covariates)
    for name, ours in zip(names, found, strict=True):
        wanted = [fit.params[name], *fit.conf_int().loc[name], fit.bse[name], fit.pvalues[name]]
        ends = vars(ours.estimate).values()
        assert [*ends, ours.standard_error, ours.p] == pytest.approx(wanted, rel=1e-8)


def test_balance_is_kruskal_and_wallis():
    rng = np.random.default_rng(4)
    group, age = np.repeat([0.0, 1, 2], 12), rng.integers(60, 80, 36) * 1.0
    found = association_p(PersonOutcome(group, list("abc")), Covariate("age", {"age": age}))
    assert found == pytest.approx(stats.kruskal(*age.reshape(3, -1)).pvalue, rel=1e-6)


def null_cohort(rng, cause):
    """Forty people and 150 rules, none of which has to do with the outcome itself."""
    group, age = np.repeat([0.0, 1.0], [30, 10]), rng.normal(size=40)
    chances, sizes, covariates = rng.uniform(0.02, 0.4, (150, 1)) * np.ones(40), 30, []
    if cause == "spread":
        chances = chances * (1 + rng.uniform(-1, 1, (150, 40)) * (0.05 + 0.95 * group))
    if cause == "segments":
        sizes = np.where(group, 3, 60)
    if cause == "age":
        chances = chances * 2 / (1 + np.exp(-3 * (age - 0.5)))
        group = (age + 0.6 * rng.normal(size=40) > 0.4) * 1.0
        covariates = [Covariate("age", {"age": age})]
    rates = rates_of(rng, chances, sizes)
    return PeopleSearch(
        rates, PersonOutcome(group, TWO), covariates, (), 199, int(rng.integers(99))
    )


@pytest.mark.parametrize("cause", ["none", "spread", "segments", "age"])
def test_false_findings_are_rare(cause):
    rng, supported, naive = np.random.default_rng(5), 0, 0
    for _ in range(80):
        search = null_cohort(rng, cause)
        shares, ill = search.rates.shares(slice(None)), search.outcome.values == 1
        plain = stats.mannwhitneyu(shares[:, ill], shares[:, ~ill], axis=1, method="asymptotic")
        naive += plain.pvalue.min() <= 0.05 / len(shares)
        supported += [each.verdict for each in search.select(1)] == ["supported"]
    assert supported <= 5
    assert cause == "none" or naive >= 10, "the cause must be one that misleads a plain test"


def test_a_skewed_group_with_the_same_mean_gives_few_findings():
    """A sample of it that lacks its few high people looks both low and tight."""
    rng, group, supported = np.random.default_rng(10), np.repeat([0.0, 1.0], 12), 0
    for seed in range(60):
        chances = rng.uniform(0.02, 0.2, (150, 1)) * rng.exponential(1, (150, 24)) ** group
        search = PeopleSearch(
            rates_of(rng, chances, 100), PersonOutcome(group, TWO), [], (), 99, seed
        )
        supported += [each.verdict for each in search.select(1)] == ["supported"]
    assert supported <= 5


def test_a_pattern_that_one_group_never_shows_is_found():
    rng, group = np.random.default_rng(11), np.repeat([0.0, 1.0], 12)
    chances = np.full((150, 24), 0.2)
    chances[3] = group * rng.gamma(6, 0.05, 24)
    first = PeopleSearch(rates_of(rng, chances), PersonOutcome(group, TWO), []).select(1)[0]
    assert (first.position, first.verdict) == (3, "supported")


def test_age_is_named_as_the_explanation():
    rng = np.random.default_rng(6)
    age, height = rng.normal(size=(2, 120))
    rates = rates_of(rng, np.tile(0.6 / (1 + np.exp(-2 * age)), (20, 1)))
    covariates = [Covariate("height", {"h": height}), Covariate("age", {"age": age})]
    outcome = PersonOutcome(-age + rng.normal(0, 0.7, 120))
    first = PeopleSearch(rates, outcome, covariates).select(8)[0]
    assert (first.verdict, first.explained_by) == ("associated", ["age"])


def test_two_separate_patterns_are_both_found_in_either_direction():
    rng = np.random.default_rng(7)
    group = np.repeat([0.0, 1, 2], 20)
    chances = np.full((200, 60), 0.3)
    chances[11, group == 1], chances[42, group == 2] = 0.7, 0.03
    search = PeopleSearch(rates_of(rng, chances), PersonOutcome(group, list("abc")), [])
    found = search.select(8)
    assert {each.position for each in found} == {11, 42}
    assert {each.verdict for each in found} == {"supported"}


def test_a_pattern_of_one_subtask_is_found_though_each_person_does_it_once():
    group = np.repeat([0.0, 1.0], 20)
    masks = np.random.default_rng(8).random((500, 40 * 16)) < 0.2
    masks[0] = False
    masks[0, 16 * np.r_[0, 1, 22:40]] = True
    every = np.ones(500, dtype=bool)
    rates = PersonRates.of(ListedCoverage.from_masks(masks), np.arange(640) // 16, every, every * 1)
    first = PeopleSearch(rates, PersonOutcome(group, TWO), []).select(1)[0]
    assert (first.position, first.verdict) == (0, "supported")


def test_a_group_that_coincides_with_its_device_leaves_the_others_comparable():
    group = np.repeat([0.0, 1, 2], 15)
    device = [Covariate("device", {"device": (group == 2) * 1.0})]
    adjustment = Adjustment.of(PersonOutcome(group, list("abc")), device)
    assert adjustment.coincides
    assert adjustment.remainder.shape[1] == 1
    assert np.allclose(adjustment.remainder[group == 2], 0, atol=1e-6)


def test_the_model_finds_a_rule_among_noise_and_predicts_new_people():
    rng = np.random.default_rng(9)
    group, none = np.tile([0.0, 1.0], 30), np.empty((60, 0))
    chances = np.full((300, 60), 0.25)
    chances[7] = 0.1 + 0.3 * group
    model = fit_people_model(rates_of(rng, chances), group[:, None], none, 8)
    predictions = model.predict(none, rates_of(rng, chances).shares(model.positions).T)
    assert model.positions[0] == 7
    assert HeldOutAccuracy(PersonOutcome(group, TWO), predictions).value() > 0.95


def test_a_perfect_auc_keeps_an_interval_and_a_small_group_has_none():
    group = np.repeat([0.0, 1.0], 12)
    found = HeldOutAccuracy(PersonOutcome(group, TWO), group[:, None]).estimate()
    assert found.value == found.high == 1
    assert found.low < 0.85
    assert np.isnan(HeldOutAccuracy(PersonOutcome(group[8:], TWO), group[8:, None]).estimate().low)
