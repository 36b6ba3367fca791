import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ilpmine.api import situations
from ilpmine.report.situations.colours import swatches


def recording(start, minutes=60):
    time = pd.date_range(start, periods=minutes, freq="min")
    return pd.DataFrame({"time": time, "x": np.random.default_rng(0).normal(size=minutes)})


def labels_for(signals, wearers):
    rows = [
        (name, wearer, each["time"].iloc[0], each["time"].iloc[10], "walk")
        for (name, each), wearer in zip(signals.items(), wearers, strict=True)
    ]
    return pd.DataFrame(rows, columns=["signal", "participant", "start", "end", "label"])


@pytest.fixture
def show(page, tmp_path):
    def open_journal(*arguments, **options):
        situations.journal(*arguments, out=tmp_path / "j.html", jobs=1, **options)
        page.goto((tmp_path / "j.html").as_uri())
        page.wait_for_selector("body.ready")
        return page

    return open_journal


def test_rows_are_each_wearers_own_and_empty_days_and_rows_show_as_such(show):
    signals = {
        "ann_early": recording("2024-03-04 00:00"),
        "ann_late": recording("2024-03-04 23:00"),
        "bo_noon": recording("2024-03-04 12:00"),
        "bo_friday": recording("2024-03-08 12:00", 120),
    }
    signals["bo_friday"].loc[30:89, "x"] = np.nan
    page = show(signals, labels_for(signals, ["ann", "ann", "bo", "bo"]))
    expect(page.locator("#rows > div > :first-child")).to_have_text(
        ["2024-03-04 Mon · ann", "2024-03-04 Mon · bo", "2024-03-05 Tue", "2024-03-08 Fri · bo"]
    )
    expect(page.locator("#rows")).to_contain_text("nothing recorded for 3 days")
    expect(page.locator(".subtitle")).to_have_text("4 signals, 4 h recorded")
    expect(page.locator("#signal-name")).to_have_text("ann_early, ann_late")
    expect(page.locator("#range")).to_contain_text("2024-03-04 00:00:00 to 2024-03-05 00:00:00")

    page.locator("#rows button").last.click()
    page.click("#zoom-in")
    expect(page.locator("#range")).to_contain_text("12:30:00 to 2024-03-08 13:30:00")
    page.reload()
    expect(page.locator("#range")).to_contain_text("12:30:00 to 2024-03-08 13:30:00")
    page.go_back()
    expect(page.locator("#range")).to_contain_text("12:00:00 to 2024-03-08 14:00:00")
    page.go_back()
    expect(page.locator("#signal-name")).to_have_text("ann_early, ann_late")

    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("#hours .tick")).to_have_text(["00:00", "06:00", "12:00", "18:00", "24:00"])
    page.locator("#rows .panels").last.click(position={"x": 20, "y": 5})
    expect(page.locator("#pointed")).to_contain_text("2024-03-08 01:")


def test_the_journal_shows_the_doubt_that_label_reports(show, walks, model):
    strange = walks.signals["day03"].copy()
    strange.iloc[300:700, 1:] += 6
    with pytest.warns(UserWarning):
        doubtful = situations.label(model, strange).segments["doubtful"].max()
    page = show({"odd": strange}, model=model)
    expect(page.locator("#situations")).to_contain_text("doubtful")
    expect(page.locator("#viewer")).to_contain_text(f"{doubtful:.0%} doubtful")


def test_colours_follow_names_and_are_never_repeated():
    names = [f"room {number}" for number in range(15)]
    many, few = swatches(names), swatches(names[::4])
    assert len({each.colour for each in many}) == 15
    assert [each.colour for each in few] == [each.colour for each in many[::4]]
