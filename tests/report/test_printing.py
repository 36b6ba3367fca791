"""Every page, printed from a wide window, has its whole charts and every row."""

import io
import unicodedata
from collections import Counter

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from ilpmine.api import attention, situations
from ilpmine.api.review import review
from ilpmine.simulate.situations import simulate_walks

A4_WIDTH_PT = 595
# The tick labels and table cells that belong on paper, taken from the layout for it.
WANTED = """() => {
    dispatchEvent(new Event("beforeprint"));
    const shown = [...document.querySelectorAll(".tick, td, th, .legend span")]
        .filter((each) => each.getClientRects().length).map((each) => each.textContent);
    dispatchEvent(new Event("afterprint"));
    return shown;
}"""


def printed(page):
    """The text of the page as a PDF, without spaces, after checking that nothing is cut off."""
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Playwright prints only from Chromium")
    page.set_viewport_size({"width": 1900, "height": 1000})
    wanted = Counter("".join(text.split()) for text in page.evaluate(WANTED))
    sheets, lefts = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages, []

    def note_place(text, matrix, own, *_):
        lefts.extend([own[4] * matrix[0] + own[5] * matrix[2] + matrix[4]] * bool(text.strip()))

    text = "".join("".join(each.extract_text(visitor_text=note_place).split()) for each in sheets)
    text = unicodedata.normalize("NFKC", text)  # which parts ligatures
    assert max(lefts) < A4_WIDTH_PT
    assert len(wanted) > 5
    assert [each for each, n in wanted.items() if each.isascii() and text.count(each) < n] == []
    return text


def test_the_report_prints_every_moment_closed_card_and_its_filter(page, folder, mined):
    page.goto((folder / "report.html").as_uri())
    page.wait_for_selector("body.ready")
    text, total = printed(page), len(mined.presentation().moments)
    assert total > 10
    assert f"Showing{total}of{total}segments" in text
    assert all("".join(rule.clause.split()) in text for rule in mined.rules)
    expect(page.locator("#moments tbody tr")).to_have_count(10)
    expect(page.locator("#rule-1 pre")).to_be_hidden()
    page.select_option("#rule-filter", "1")
    page.select_option("#session-filter", "Zed-P02")
    assert "Shown:Rule1,Zed-P02." in printed(page)


def test_the_journal_prints_its_dates_and_legend(page, tmp_path):
    walks = simulate_walks(days=2, minutes=2, seed=11)
    situations.journal(walks.signals, walks.labels, out=tmp_path / "j.html", jobs=1)
    page.goto((tmp_path / "j.html").as_uri())
    page.wait_for_selector("body.ready")
    text = printed(page)
    assert "".join(sorted(set(walks.labels["label"]))) in text
    assert all(day in text for day in ("2024-03-04Mon", "2024-03-05Tue"))


def test_suggestions_and_marks_print_whole(page, examples, tmp_path):
    model, rooms = examples.parent / "tests/stored/v1/attention", examples / "attention"
    attention.suggest(model, rooms / "signals/room_01.csv", plot=tmp_path / "look.html")
    page.goto((tmp_path / "look.html").as_uri())
    page.wait_for_selector("body.ready")
    assert "2024-04-03" in printed(page)
    page.locator(".zoomable > .panels").press("+")
    page.reload()
    expect(page.locator(".zoomable .tick").first).to_have_text("04-01 12:00")
    with attention.mark(rooms, viewer="ann") as server:
        page.goto(server.url)
        expect(page.locator("#status")).to_have_text("Saved", timeout=60_000)
        assert "room_01,lineview,markedbyann" in printed(page)


def test_a_review_prints_its_answers(page, examples, tmp_path):
    result = examples.parent / "tests/stored/v1/result/applied"
    with review(result, tmp_path / "a.csv", rater="ann", blind=False) as server:
        page.goto(server.url)
        page.wait_for_selector("body.ready")
        for key in "enu":
            page.keyboard.press(key)
        expect(page.locator("#status")).to_have_text("Saved", timeout=60_000)
        expect(page.locator("body")).to_contain_text("3 answers given")  # The estimates follow.
        assert "unsure" in printed(page)
        page.goto("about:blank")
