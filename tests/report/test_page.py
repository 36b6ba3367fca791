import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.mining import explorer
from ilpmine.report.mining.anonymity import anonymised
from ilpmine.rules.patterns import Pattern


@pytest.fixture
def show(page, tmp_path):
    def open_report(text):
        (tmp_path / "report.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body.ready")
        return page

    return open_report


@pytest.fixture
def report(show, folder):
    return show((folder / "report.html").read_text(encoding="utf-8"))


def cells(table):
    return table.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    )


def test_numbers_equal_result_json(report, folder):
    stored = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    expect(report.locator(".finding")).to_have_text(stored["summary"])
    tiles = [stored["participants"], 8, stored["segments"], stored["errors"]]
    expect(report.locator(".tiles b")).to_have_text([str(number) for number in tiles])
    assert stored["rules"][0]["verdict"] == "supported"
    assert cells(report.locator("#ranking")) == [
        [
            f"Rule {rule['id']}",
            rule["sentence"],
            rule["verdict"],
            f"{rule['true_positives']} of {stored['errors']}",
            f"{rule['expected']:.1f}",
            str(rule["false_positives"]),
            str(rule["participants"]),
            f"{rule['p_adjusted']:.3f}",
        ]
        for rule in stored["rules"]
    ]
    aucs = [row[1][:4] for row in cells(report.locator("table[aria-label^=Validation]"))]
    validation = stored["validation"]
    rivals = [validation[key] for key in ("auc", "baseline_auc", "forest_auc")]
    assert aucs == [f"{auc:.2f}" for auc in (validation["findings"]["auc"]["value"], *rivals)]
    kappa = stored["study"]["agreement"]["kappa"]["value"]
    assert cells(report.get_by_label("Rater agreement"))[0][1].startswith(f"{kappa:.2f}")

    best = stored["rules"][0]
    totals = [text.split()[-1] for text in report.locator("#rule-1 h4").all_inner_texts()]
    hits = best["true_positives"]
    assert totals == [str(n) for n in (hits, best["false_positives"], stored["errors"] - hits)]
    expect(report.locator("#rule-1 pre")).to_be_hidden()
    report.locator("#rule-1 .clause summary").click()
    expect(report.locator("#rule-1 pre")).to_be_visible()
    expect(report.locator("#rule-1 pre")).to_have_text(best["clause"])


def test_choosing_a_rule_and_a_session_filters_the_view(show, mined, offset_s):
    best = mined.matches[mined.matches["rule"] == 1]
    matches = best[best["segment"] % 2 == 0].assign(rule=2)
    rule = replace(mined.rules[0], id=2, matched=matches["segment"].nunique())
    session = matches["session"].iloc[-1]
    both = pd.concat([best, matches], ignore_index=True)
    twice = replace(mined.assessment, findings=mined.assessment.findings[:1] * 2)
    result = replace(mined, rules=[mined.rules[0], rule], matches=both, assessment=twice)
    report = show(result.html())
    report.select_option("#rule-filter", str(rule.id))
    expect(report.locator("#rule-1")).to_be_hidden()
    expect(report.locator(f"#rule-{rule.id} .panel > svg").first).to_be_visible()
    expect(report.locator("#moment-count")).to_contain_text(f"of {rule.matched}")

    report.select_option("#session-filter", session)
    own = matches[matches["session"] == session]
    expect(report.locator("#session-name")).to_have_text(session)
    blocks = report.locator(f"#session-charts g[data-key='{rule.id}'] path")
    expect(blocks).to_have_attribute("d", re.compile(f"^(M[^M]+){{{len(own)}}}$"))
    expect(report.locator("#session-charts g[data-key='1']")).to_have_count(0)
    times = report.locator("#moments button").all_inner_texts()
    assert times == [
        f"{clock_text(start + offset_s)}–{clock_text(end + offset_s)}"
        for start, end in sorted(zip(own["start"], own["end"], strict=True))
    ]


def test_a_moment_zooms_to_its_segment_and_dragging_zooms_further(report):
    speed = report.locator("#session-charts .panel > svg").first
    names = speed.locator("text.halo > title")
    session, subtask, *_ = cells(report.locator("#moments"))[3]
    report.locator("#moments tbody tr").nth(3).locator("button").first.click()
    expect(report.locator("#session-name")).to_have_text(session)
    expect(speed).to_be_in_viewport()
    assert subtask in names.all_text_contents()
    assert names.count() <= 3
    box = speed.bounding_box()
    report.mouse.move(box["x"] + 500, box["y"] + 50)
    report.mouse.down()
    report.mouse.move(box["x"] + 600, box["y"] + 50)
    report.mouse.up()
    expect(names).to_have_text([subtask])
    report.click("#zoom-all")
    expect(names.nth(10)).to_be_attached()


def test_a_chance_rule_gives_no_moment_its_time_and_other_clocks_are_marked(show, mined):
    rules = [replace(rule, verdict="exploratory") for rule in mined.rules]
    offsets = {name: 2.0 for name in mined.recordings if name != "Zed-P01"}
    result = replace(mined, rules=rules, study=replace(mined.study, video_offsets=offsets))
    page = show(result.html())
    expect(page.locator("#moment-count")).to_contain_text(f"of {mined.n_errors} segments")
    errors = mined.used[mined.used["micro_error"] == 1]
    for session, shift, mark in (("Zed-P01", 0, " (trace)"), ("Zed-P02", 2, "")):
        page.select_option("#session-filter", session)
        assert [row[2] for row in cells(page.locator("#moments"))] == [
            f"{clock_text(row.start + shift)}–{clock_text(row.end + shift)}{mark}"
            for row in errors[errors["session"] == session].head(10).itertuples()
        ]


def test_the_address_keeps_the_view_and_examples_lead_to_their_trace(report):
    report.select_option("#rule-filter", "1")
    title = report.locator("#rule-1 .examples .title").first.inner_text()
    report.locator("#rule-1 [data-segment]").first.click()
    speed = report.locator("#session-charts .panel").first
    expect(speed.locator(".legend")).to_contain_text("match of rule 1")
    expect(speed).to_be_in_viewport()
    report.keyboard.press("-")
    report.wait_for_function("() => new Promise((done) => setTimeout(() => done(true), 300))")
    ticks = speed.locator(".tick").all_text_contents()
    report.reload()
    expect(speed.locator(".tick")).to_have_text(ticks)
    expect(speed.locator(".legend")).to_contain_text("match of rule 1")
    expect(report.locator("#session-name")).to_have_text(title.split(" · ")[0])
    expect(report.locator("#rule-filter")).to_have_value("1")
    expect(speed).to_be_in_viewport()
    for _ in range(2):
        report.go_back()
    expect(report.locator("#rule-1 [data-segment]").first).to_be_in_viewport()
    expect(speed.locator(".legend")).not_to_contain_text("match of rule")
    report.go_back()
    expect(report.locator("#rule-filter")).to_have_value("")


def test_the_top_menus_leave_the_page_where_it_is_and_links_take_the_focus(report):
    report.get_by_role("link", name="Evidence").press("Enter")
    expect(report.locator("#evidence")).to_be_focused()
    top = report.locator("#evidence").bounding_box()["y"]
    report.get_by_role("link", name="Methods").focus()
    for _ in range(2):
        report.keyboard.press("Tab")
    report.select_option("#rule-filter", "1")
    assert report.locator("#evidence").bounding_box()["y"] == pytest.approx(top, abs=2)


def test_markup_in_a_name_stays_text_and_a_phone_needs_no_sideways_scroll(report, markup):
    assert markup in [row[0] for row in cells(report.get_by_label("Errors by subtask"))]
    assert markup in report.locator("#session-charts title").all_text_contents()
    assert report.locator("img").count() == 0
    report.set_viewport_size({"width": 360, "height": 700})
    room = report.evaluate("document.documentElement.clientWidth")
    chart = report.locator("#session-charts .panel > svg").first
    expect(chart).to_have_attribute("width", str(room - 28))
    assert report.evaluate("document.documentElement.scrollWidth") == room
    name = report.locator("table[aria-label^=Validation] td").first
    before = name.bounding_box()["x"]
    name.evaluate("cell => cell.closest('.scroll').scrollBy(200, 0)")
    assert name.bounding_box()["x"] == before


def test_the_file_declares_its_traces_and_holds_no_path_or_date(mined, applied):
    assert any("subtasks.csv, row 7" in warning for warning in mined.study.warnings)
    text = mined.html()
    assert "contains participants’ movement traces" in text
    assert "<li>subtasks.csv, row 7: " in text
    assert "private-folder" not in text
    assert not re.search(r"\d{4}-\d\d-\d\d", text)
    assert not re.search(r"\b1[67]\d{8}\b", applied.html())


def test_anonymising_replaces_every_id_and_keeps_matches_on_their_segments(show, mined):
    text = mined.html(anonymise=True)
    assert "Zed-" in mined.html()
    assert not re.search("Zed-|Annika|Benedikt", text)
    expect(show(text).locator("#session-name")).to_contain_text("Person ")
    hidden = anonymised(mined)
    home = hidden.segments.iloc[hidden.matches["segment"]].reset_index(drop=True)
    assert home[["session", "subtask"]].equals(hidden.matches[["session", "subtask"]])
    assert not np.array_equal(hidden.segments["end"], mined.segments["end"])
    assert sorted(hidden.matches["start"]) == sorted(mined.matches["start"])


@pytest.mark.parametrize("limit", [("MOST_SESSIONS", 3), ("MOST_BYTES", 100_000)])
def test_a_sample_says_that_it_is_one(mined, monkeypatch, limit):
    assert "even sample" not in mined.html()
    monkeypatch.setattr(explorer, *limit)
    monkeypatch.setattr(explorer, "MOST_MOMENTS", 5)
    text = mined.html()
    held = len(re.findall(r'id="session-\d+"', text))
    assert 0 < held < 8
    assert f"traces of an even sample of {held} of 8 sessions" in text
    assert "list holds an even sample of 5 of" in text


def test_apply_lists_the_flagged_moments_first(show, applied):
    rows = cells(show(applied.html()).locator("#moments"))
    flagged = applied.segments[applied.segments["flagged"]].sort_values("score", ascending=False)
    assert [(row[0], row[1], row[5]) for row in rows[:3]] == [
        (row.session, row.subtask, f"{row.score:.2f}") for row in flagged.head(3).itertuples()
    ]
    assert all(re.fullmatch(r"([01]:\d\d\.\d\d–[01]:\d\d\.\d\d)+", row[2]) for row in rows)


def test_a_result_without_tests_or_rules_says_so(show, bare):
    page = show(bare.html())
    expect(page.locator("#ranking .badge").first).to_have_text("untested")
    expect(page.locator("#evidence")).to_contain_text("No validation was run")
    expect(page.locator("#evidence")).to_contain_text("Task switches were not tested")
    expect(page.locator("#session-charts .panel > svg")).to_have_count(3 * 3 + 1)
    page = show(replace(bare, rules=[], matches=bare.matches[:0]).html())
    expect(page.locator("#finding")).to_contain_text("No movement pattern went with errors")


def test_a_rule_about_a_single_point_is_drawn(show, mined):
    times, values = mined.recordings["Zed-P01"].channels["hand"].lines.T
    rule = replace(mined.rules[0], pattern=Pattern("hand", [], ["high"], []))
    time = times[np.nanargmax(values)]
    segment = mined.segments.query("session == 'Zed-P01' and start <= @time").index[-1]
    point = mined.matches[:1].assign(session="Zed-P01", segment=segment, start=time, end=time)
    page = show(replace(mined, rules=[rule], matches=point).html())
    expect(page.locator("#rule-1 .chart").first.locator("text.halo")).to_have_text("high")


def test_a_notebook_shows_the_working_report(page, applied):
    page.set_content(applied._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#session-filter").select_option("P03")
    expect(frame.locator("#session-name")).to_have_text("P03")
