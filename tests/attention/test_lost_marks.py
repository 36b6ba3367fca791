"""Whatever is done on the marking page, and whatever goes wrong meanwhile, no frame is lost."""

import os
import random
import re
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from ilpmine.api import attention

PATIENCE_MS = 60_000
# Root may write anywhere, so the server runs in a namespace in which it is an ordinary user.
AS_USER = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []


@pytest.fixture
def folder(tmp_path):
    """Two signals of 100 s, on which Add frame gives 45 to 55 and an arrow moves by 1."""
    (tmp_path / "signals").mkdir()
    for name in ("a", "b"):
        pd.DataFrame({"time": range(100), "x": 1}).to_csv(
            tmp_path / f"signals/{name}.csv", index=False
        )
    return tmp_path


@pytest.fixture
def tabs(browser):
    """Opens tabs of one browser, in which a request may fail."""
    context = browser.new_context()

    def open_tab(url):
        tab = context.new_page()
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.goto(url)
        return settled(tab)

    yield open_tab
    context.close()


def settled(tab, status="Saved"):
    expect(tab.locator("#status")).to_have_text(status, timeout=PATIENCE_MS)
    return tab


def saved(folder):
    table = pd.read_csv(folder / "marks.csv").fillna(-1)
    return sorted(zip(table["signal"], table["start"], table["end"], strict=True))


def press(tab, key, times=1):
    for _ in range(times):
        tab.keyboard.press(key)


def test_a_frame_passes_through_another_and_undo_takes_the_newer_twin(folder, tabs):
    with attention.mark(folder, viewer="ann") as server:
        tab = tabs(server.url)
        for moves in (2, 4):
            tab.click("#add")
            press(tab, "ArrowRight", moves)
        settled(tab)
        assert saved(folder) == [("a", 47, 57), ("a", 49, 59)]
        press(tab, "Control+z", 6)
        tab.click("#add")
        press(tab, "ArrowRight")
        press(tab, "Control+z", 2)
        settled(tab)
    assert saved(folder) == [("a", 46, 56)]


def test_frames_drawn_while_the_server_is_down_are_saved_once_it_is_back(folder, tabs):
    with attention.mark(folder, viewer="ann") as server:
        kept, closed = tabs(server.url), tabs(server.url)
    for tab in (kept, closed):
        tab.click("#add")
        settled(tab, "Not saved")
    press(closed, "ArrowLeft")
    closed.close()
    with attention.mark(folder, viewer="ann") as again:
        assert again.url == server.url
        expect(kept.locator(".frame")).to_have_count(2, timeout=PATIENCE_MS)
        settled(kept)
        assert saved(folder) == [("a", 44, 54), ("a", 45, 55)]


def test_a_change_whose_answer_is_lost_is_not_made_twice(folder, tabs):
    with attention.mark(folder, viewer="ann") as server:
        tab = tabs(server.url)
        tab.evaluate("""() => {
            const real = fetch;
            fetch = (...asked) => (fetch = real)(...asked).then(() => Promise.reject());
        }""")
        tab.click("#add")
        settled(tab, "Not saved")
        settled(tab)
    assert saved(folder) == [("a", 45, 55)]


def test_a_refused_frame_holds_up_and_discards_no_other_signal(folder, tabs):
    (folder / "signals/0.csv").write_text("time,x\n2024-01-01 10:00,1\n2024-01-01 11:00,2\n")
    (folder / "marks.csv").write_text("signal,viewer,view,start,end\nb,bo,line,1,2\n")
    with attention.mark(folder, viewer="ann") as server:
        tab = tabs(server.url)
        tab.click("#add")
        expect(tab.locator("#unsaved")).to_contain_text("times are numbers", timeout=PATIENCE_MS)
        press(tab, "n")
        with tab.expect_response(lambda got: "change" in got.url and "frames" in got.json()):
            tab.click("#add")
        tab.click("#discard")
        settled(tab)
    assert saved(folder) == [("a", 45, 55), ("b", 1, 2)]


def test_a_name_typed_just_before_a_click_shows_its_frames(folder, tabs):
    (folder / "marks.csv").write_text("signal,viewer,view,start,end\na,bo,line,1,9\n")
    with attention.mark(folder) as server:
        tab = tabs(server.url)
        tab.fill("#viewer", "bo")
        tab.locator("#plot > .panels").click(delay=300)
        expect(tab.locator(".frame")).to_have_count(1)
        tab.click("#zoom-in")
        press(tab, "0")
        expect(tab.locator(".frame")).to_have_count(1)


class ModelTab:
    """What one tab has drawn: frames by identity, and a history of whole states."""

    def __init__(self, page):
        self.page = page
        self.frames, self.selected, self.history = {}, None, []

    def act(self, action, number):
        if action == "undo":
            press(self.page, "Control+z")
            self.frames, self.selected = self.history.pop() if self.history else (self.frames, None)
            self.selected = self.selected if self.selected in self.frames else None
            return
        if action != "add" and self.selected is None:
            return
        self.selected = number if action == "add" else self.selected
        self.history.append((dict(self.frames), self.selected))
        if action == "add":
            self.page.click("#add")
            self.frames[number] = 45
        elif action == "Delete":
            press(self.page, action)
            del self.frames[self.selected]
            self.selected = None
        else:
            press(self.page, action)
            self.frames[self.selected] += 1 if action == "ArrowRight" else -1


@contextmanager
def read_only(folder):
    folder.chmod(0o500)
    yield "Make its folder writable|Nothing there was changed"
    folder.chmod(0o700)


@contextmanager
def locked(folder):
    with FileLock(folder / ".marks.lock"):
        yield "another program is saving it"


def test_random_actions_in_two_tabs_end_as_a_simple_model_says(folder, tabs):
    command = [*AS_USER, sys.executable, "-m", "ilpmine", "attention", "mark", folder, "--viewer=a"]
    rng, numbers = random.Random(int(os.environ.get("ILPMINE_TEST_SEED", "1"))), iter(range(999))

    def act(count):
        for _ in range(count):
            action = rng.choices(
                ["add", "ArrowLeft", "ArrowRight", "Delete", "undo"], [3, 3, 3, 1, 3]
            )
            rng.choice(both).act(action[0], next(numbers))

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            both = [ModelTab(tabs(url)), ModelTab(tabs(url))]
            for trouble in (read_only, locked):
                act(15)
                for tab in both:
                    settled(tab.page)
                with trouble(folder) as message:
                    both[0].act("add", next(numbers))
                    act(8)
                    expect(both[0].page.locator("#unsaved")).to_contain_text(
                        re.compile(message), timeout=PATIENCE_MS
                    )
            for tab in both:
                settled(tab.page)
        finally:
            process.kill()
    starts = sorted(start for tab in both for start in tab.frames.values())
    assert saved(folder) == [("a", start, start + 10) for start in starts]
