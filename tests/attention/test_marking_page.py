import http.client
import json
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ilpmine.api import attention

PATIENCE_MS = 120_000
FIRST, HOURS = pd.Timestamp("2024-04-01"), 48
CHANGE = {"signal": "room_01", "viewer": "ann", "new": [FIRST.timestamp(), FIRST.timestamp() + 600]}


def settle(page):
    expect(page.locator("#status")).to_have_text("Saved", timeout=PATIENCE_MS)


def drag(page, from_hour, to_hour):
    box = page.locator("#plot > .panels > .overlay").bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * from_hour / HOURS, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * to_hour / HOURS, y, steps=2)
    page.mouse.up()
    settle(page)


def hours(table):
    return (table[["start", "end"]].apply(pd.to_datetime) - FIRST) / pd.Timedelta("1h")


def saved_hours(folder):
    return hours(pd.read_csv(folder / "marks.csv").dropna()).values.tolist()


def request(url, method="POST", path="/change", body=CHANGE, **headers):
    address = urlsplit(url)
    headers = {"X-Ilpmine-Token": address.query.removeprefix("token="), **headers}
    connection = http.client.HTTPConnection("127.0.0.1", address.port)
    connection.request(method, path, json.dumps(body), headers)
    with connection.getresponse() as response:
        answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_draw_reload_train_and_see_suggestions(page, unmarked, example, run_cli, tmp_path):
    truth = pd.read_csv(example / "truth.csv")
    events = {name: hours(rows).values for name, rows in truth.groupby("signal")}
    with attention.mark(unmarked) as server:
        page.goto(server.url)
        page.fill("#viewer", "ann")
        page.press("#viewer", "Enter")
        for name in ("room_01", "room_02", "room_03"):
            settle(page)
            for start, end in events[name]:
                drag(page, start - 0.25, end + 0.25)
            page.click("#next")
        page.click("#previous")
        page.reload()
        expect(page.locator(".frame")).to_have_count(3, timeout=PATIENCE_MS)
        expect(page.locator("#progress")).to_have_text("3 of 4 seen")
        drawn = np.concatenate([events[f"room_0{n}"] for n in (1, 2, 3)]) + np.array([-0.25, 0.25])
        np.testing.assert_allclose(saved_hours(unmarked), drawn, atol=0.1)
        page.click("#next")
        settle(page)
        page.click("#suggest")
        expect(page.locator("#suggested")).to_contain_text("shaded in green", timeout=PATIENCE_MS)
        assert page.inner_text("#suggested")[0] in "1234"
    run_cli("attention", "train", unmarked, "--window", "1h", "--out", tmp_path / "model")
    new_room = unmarked / "signals" / "room_04.csv"
    run_cli("attention", "suggest", tmp_path / "model", new_room, "--plot", tmp_path / "look.html")
    page.goto((tmp_path / "look.html").as_uri())
    start, end = page.locator(".region .note").first.inner_text().split(" to ")
    ((start, end),) = hours(pd.DataFrame({"start": [start], "end": [end]})).values
    assert any(start < to and since < end for since, to in events["room_04"])


def test_frames_are_moved_resized_deleted_and_kept_apart_by_view_and_tab(page, unmarked):
    with attention.mark(unmarked, viewer="ann") as server:
        other = page.context.new_page()
        for tab in (other, page):
            tab.goto(server.url)
            settle(tab)
        drag(page, 4, 8)
        drag(page, 6, 16)
        drag(page, 18, 20)
        assert saved_hours(unmarked) == [[14, 20]]
        page.keyboard.press("Delete")
        settle(page)
        expect(page.locator("#nothing")).not_to_be_checked()
        page.click("#undo")
        settle(page)
        drag(other, 30, 32)
        assert saved_hours(unmarked) == [[14, 20], [30, 32]]
        expect(other.locator(".frame")).to_have_count(2)
        for view in ("three-axis", "composite", "bar", "box"):
            page.select_option("#view", view)
            settle(page)
            expect(page.locator(".frame")).to_have_count(0)
            page.click("#add")
            settle(page)
    assert pd.read_csv(unmarked / "marks.csv")["view"].nunique() == 5


def test_a_change_that_cannot_be_saved_is_shown_and_retried(page, unmarked):
    with attention.mark(unmarked, viewer="ann") as server:
        page.goto(server.url)
        settle(page)
        (unmarked / "marks.csv").write_text("signal,start\n")
        page.click("#add")
        expect(page.locator("#unsaved")).to_contain_text("no column 'end'", timeout=PATIENCE_MS)
        (unmarked / "marks.csv").write_text("signal,start,end\n")
        page.click("#retry")
        settle(page)
    assert len(saved_hours(unmarked)) == 1


def test_only_the_served_page_is_answered(unmarked):
    with attention.mark(unmarked) as server:
        url, path = server.url, f"/?token={server.token}"
        assert server.server_address[0] == "127.0.0.1"
        assert request(url, **{"X-Ilpmine-Token": "guess"})[0] == 403
        assert request(url, Origin="http://site.invalid")[0] == 403
        assert request(url, Host="site.invalid")[0] == 403
        assert request(url, "GET", "/")[0] == 403
        assert request(url, "GET", path, Host="site.invalid")[0] == 403
        assert request(url, "GET", path)[0] == 200
        for wrong in (
            {"signal": "other"},
            {"new": [2, 1]},
            {"new": [0, 1e300]},
            {"viewer": "a\nb"},
        ):
            assert "error" in json.loads(request(url, body=CHANGE | wrong)[1])
    assert not (unmarked / "marks.csv").exists()


def test_a_saved_mark_survives_a_killed_server(unmarked):
    command = [sys.executable, "-m", "ilpmine", "attention", "mark", unmarked]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert request(process.stdout.readline().split()[-1])[0] == 200
        finally:
            process.kill()
    assert saved_hours(unmarked) == [[0, pytest.approx(1 / 6)]]
