"""The terminal view, the page in Chromium, exports, and what anonymising withholds."""

import json
from dataclasses import replace

import numpy as np
import pytest

import ilpmine
from ilpmine.evidence.intervals import Estimate
from ilpmine.report.comparison.privacy import banded


def test_show(compared, run_cli):
    shown = " ".join(run_cli("show", compared).stdout.split())
    for part in ("Rule 1 · supported", "Completion time", "Covariates alone", "no diagnosis"):
        assert part in shown
    assert any(bar in run_cli("show", compared, "--rule", 1).stdout for bar in "▁▂▃▄▅▆▇█")
    assert json.loads(run_cli("show", compared, "--rule", 1, "--json").stdout)["matches"]
    assert run_cli("show", compared, "--rule", 9).exit_code == 2


def test_the_command_explains_a_slip_and_writes_nothing(examples, run_cli, tmp_path):
    command = ("compare", examples / "people", "--out", tmp_path / "out", "--outcome")
    assert "Did you mean 'moca'" in run_cli(*command, "moka").stderr
    assert run_cli(*command, "group", "--ignore", "age").exit_code == 2
    assert not (tmp_path / "out").exists()


def test_the_page_draws_every_person(compared, page):
    page.goto((compared / "report.html").as_uri())
    chart = page.locator("#rule-1 .chart").first
    chart.scroll_into_view_if_needed()
    chart.locator("circle").first.wait_for()
    assert chart.locator("circle").count() == ilpmine.load_result(compared).participants
    assert {"control", "patient"} <= set(chart.locator("text title").all_text_contents())


def test_an_unreliable_rate_is_made_plain(compared):
    found = ilpmine.load_result(compared)
    rule = found.rules[0]
    shaky = replace(rule.reliability, icc=Estimate(0.09, -0.3, 0.4), segments_needed=None)
    page = replace(found, rules=[replace(rule, reliability=shaky)]).html()
    assert "too unsteady to describe one person" in page
    assert "do not use it to rank people" in page


def test_anonymising_withholds_what_singles_a_person_out(compared):
    found = ilpmine.load_result(compared)
    columns = found.columns.assign(
        home=["Zurich"] * 2 + ["Bern"] * (found.participants - 2),
        surname=[f"Surname{number}" for number in range(found.participants)],
    )
    study = replace(found.study, name="Clinic X", warnings=["Left out: 'P07'."])
    found = replace(found, columns=columns, study=study)
    full, anonymous = found.html(), found.html(anonymise=True)
    for secret in ("Zurich", "Clinic X", "P07", "One match each"):
        assert secret in full
        assert secret not in anonymous
    assert "Surname" not in full


@pytest.mark.parametrize("seed", range(5))
def test_no_band_holds_fewer_than_five(seed):
    values = np.random.default_rng(seed).poisson(3, 8 + 9 * seed) * 1.0
    assert np.unique(banded(values), return_counts=True)[1].min() >= 5


def test_export(compared, run_cli, tmp_path):
    assert run_cli("export", compared, "--out", tmp_path / "paper", "--anonymise").exit_code == 0
    assert "patient" in (tmp_path / "paper/figures/rule-1.svg").read_text(encoding="utf-8")
    methods = (tmp_path / "paper/methods.txt").read_text(encoding="utf-8")
    assert "allowing for age, sensor noise" in methods
    assert "Rule 1 (supported)" in (tmp_path / "paper/results.txt").read_text(encoding="utf-8")
