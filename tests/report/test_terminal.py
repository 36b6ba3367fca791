import re
from dataclasses import replace

import pytest
from rich.console import Console

from ilpmine.core.errors import InputError
from ilpmine.evidence.intervals import Estimate
from ilpmine.report.kit import numbers
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.mining import terminal
from ilpmine.rules.patterns import Pattern


def printed(view, width=80):
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(view)
    return captured.get()


def flowed(text):
    return " ".join(text.replace("│", " ").split())


def test_the_report_opens_with_the_finding_and_loses_nothing_at_80_columns(mined):
    text = printed(mined.view())
    assert "…" not in text
    assert mined.summary in flowed("".join(text.splitlines()[:4]))
    for rule in mined.rules:
        counts = f"{{{rule.true_positives}, {rule.false_positives}}}"
        assert f"Rule {rule.id} · {rule.verdict} · {{T, F}} = {counts}" in text
        assert rule.sentence in flowed(text)
        assert rule.clause.replace(" ", "") in flowed(text).replace(" ", "")
    assert re.search(rf"Baseline +{mined.validation.baseline.auc.value:.2f} \(", text)
    for part in (
        "Simulated",
        "optimistic",
        "task switches",
        "smoothing",
        "Kappa",
        "Warnings",
        "Limits",
    ):
        assert part in text


def test_a_rule_lists_every_match_on_the_video_clock(mined, markup, offset_s):
    text = printed(mined.view(rule=1), width=140)
    matches = mined.matches[mined.matches["rule"] == 1]
    lines = re.findall(r"^(Zed-\S+) .* (\d:\S+?)(?:–\S+)? .*\[([▁-█]{10})\]", text, re.MULTILINE)
    assert [line[:2] for line in lines] == [
        (match.session, clock_text(match.start + offset_s)) for match in matches.itertuples()
    ]
    assert markup in text


def test_a_sparkline_shows_the_speed_at_the_match(mined):
    session = mined.matches["session"].iloc[0]
    recording = mined.recordings[session]
    peak_s = recording.time[recording.channels["hand"].values.argmax()]
    rise = mined.matches[:1].assign(start=peak_s - 0.2, end=peak_s)
    (line,) = re.findall(
        r"\[([▁-█]{10})\]", printed(replace(mined, matches=rise).view(rule=1), 140)
    )
    assert line[0] < "▅" and line[-1] == "▇"


def test_a_rule_without_a_chain_is_drawn_on_the_signal_that_it_names(bare):
    pattern = Pattern(None, [], [], [])
    signal = bare.settings.recipe.signal_of(pattern, ["right", "up", "early"])
    rule = replace(bare.rules[0], signal=signal, pattern=pattern)
    assert "Lines show the right hand's speed" in printed(replace(bare, rules=[rule]).view(rule=1))


def test_a_long_list_of_matches_is_a_stated_sample(mined, monkeypatch):
    monkeypatch.setattr(terminal, "MOST_MATCHES", 4)
    text = printed(mined.view(rule=1))
    assert "An even sample of 4 of" in text
    assert text.count("Zed-") == 4


def test_an_unknown_rule_is_refused(mined):
    with pytest.raises(InputError, match="99"):
        mined.view(rule=99)


def test_apply_shows_moments_and_no_counts_for_uncoded_sessions(applied):
    text = printed(applied.view())
    best = applied.segments.loc[applied.segments["score"].idxmax()]
    first_row = text.split("Moments to check on video")[1].splitlines()[3]
    assert first_row.split()[:2] == [best["session"], best["subtask"]]
    assert "{T, F} =" not in text
    assert "from the start of the trace" in flowed(text)


def test_what_was_not_tested_is_said(bare):
    text = flowed(printed(bare.view()))
    assert "untested: not tested against chance; not a finding" in text
    assert "No validation was run" in text
    assert "Task switches were not tested" in text
    assert "[" in printed(bare.view(rule=1))
    assert "No movement pattern" in printed(replace(bare, rules=[]).view())


def test_a_p_value_just_over_the_threshold_does_not_round_onto_it():
    assert [numbers.p_value(p) for p in (0.05, 0.0502, 0.0001, None)] == [
        "0.050",
        "0.05020",
        "<0.001",
        "–",
    ]
    assert numbers.percent(Estimate(0.25, 0.1, 0.5)) == "25% (10–50%)"
    assert numbers.estimate(Estimate(0.02, -0.01, 0.05), "+.2f") == "+0.02 (-0.01 to +0.05)"
    assert numbers.odds_ratio(Estimate(float("nan"))) == "–"
    assert numbers.odds_ratio(Estimate(2064.9, 9.1, 468010.1)) == "2,100 (9.1–470,000)"
