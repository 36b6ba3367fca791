import http.client
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

import ilpmine
from ilpmine.api.review import review

PATIENCE_MS, OFFSET_S, FPS = 60_000, 7.0, 25
FRAME_NUMBER = """() => {
    const video = document.querySelector("video");
    const canvas = new OffscreenCanvas(160, 16).getContext("2d");
    if (video.seeking || video.readyState < 2) return null;
    canvas.drawImage(video, 0, 0);
    const { data } = canvas.getImageData(0, 8, 160, 1);
    const bits = [...Array(20).keys()].map((bit) => (data[32 * bit + 16] > 128) * 2 ** bit);
    return [bits.reduce((sum, bit) => sum + bit)];
}"""


def settle(page):
    expect(page.locator("#status")).to_have_text("Saved", timeout=PATIENCE_MS)


def open_paused(page, url):
    """Space and Left leave the first moment paused at its start."""
    page.goto(url)
    page.wait_for_selector("body.ready")
    page.keyboard.press(" ")
    page.keyboard.press("ArrowLeft")


def frame_time(page, fps=FPS):
    return page.wait_for_function(FRAME_NUMBER).json_value()[0] / fps


def rows_of(path):
    return pd.read_csv(path, keep_default_na=False)


def test_answers_on_video_survive_a_kill_and_are_mined(page, applied_folder, cohort, videos, study):
    out = study / "reviews/ann.csv"
    command = [sys.executable, "-m", "ilpmine", "review", applied_folder, "--rater", "ann"]
    command += ["--out", out, "--video", videos / "{session}.mp4", "--no-browser"]
    truth = cohort.subtasks.set_index(["session", "start"])["micro_error"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            open_paused(page, process.stdout.readline().split()[-1])
            asked = rows_of(out)[:24]
            for row in asked.itertuples():
                expect(page.locator("#moment")).to_contain_text(f"Moment {row.moment} of")
                if row.moment <= 6:
                    assert frame_time(page) == pytest.approx(row.start + OFFSET_S, abs=0.1)
                page.keyboard.press("e" if truth[row.session, row.start] else "n")
            settle(page)
            page.goto("about:blank")
        finally:
            process.kill()
    mined = ilpmine.mine(study, permutations=0, folds=0, preset="paper")
    labels = mined.segments.set_index(["session", "start"])["micro_error"].dropna()
    assert labels.to_dict() == truth[zip(asked["session"], asked["start"], strict=True)].to_dict()


def test_playing_loops_over_the_moment_and_tells_nothing_of_the_flags(
    page, applied, videos, tmp_path
):
    with review(applied, tmp_path / "a.csv", rater="ann", video=videos) as server:
        with page.expect_response("**/state") as state:
            page.goto(server.url)
        assert not any(word in state.value.text() for word in ("flagged", "Score", "Rule", "other"))
        first = rows_of(tmp_path / "a.csv").iloc[0]
        page.select_option("#rate", "2")
        latest = page.evaluate(
            """start => new Promise(done => {
            const video = document.querySelector("video");
            let latest = 0;
            setInterval(() => video.currentTime < latest && latest > start + 0.2 ? done(latest)
                : latest = Math.max(latest, video.currentTime), 10);
        })""",
            first["start"] + OFFSET_S,
        )
        assert latest == pytest.approx(first["end"] + OFFSET_S, abs=1)
    with review(applied, tmp_path / "a.csv", rater="ann", blind=False) as server:
        page.goto(server.url)
        expect(page.locator("#findings")).to_contain_text("Score")
        page.keyboard.press("e")
        settle(page)
    assert rows_of(tmp_path / "a.csv")["blind"][0] == "no"


def test_types_notes_undo_added_errors_and_offsets_are_saved(page, applied, videos, tmp_path):
    out = tmp_path / "a.csv"
    with review(applied, out, rater="ann", video=videos) as server:
        open_paused(page, server.url)
        first = rows_of(out).iloc[0]
        page.click("#line-up summary")
        page.click("[data-shift='+1']")
        assert frame_time(page) == pytest.approx(first["start"] + OFFSET_S + 1, abs=0.1)
        for key, text in (("t", "wrong jar"), ("c", '=1 "<b>", né')):
            page.keyboard.press(key)
            page.keyboard.type(text)
            page.keyboard.press("Enter")
        for key in ("e", "1", "u", "n", "Control+z"):
            page.keyboard.press(key)
        expect(page.locator("#moment")).to_contain_text("Moment 4 of")
        other = next(name for name in ("P01", "P02") if name != rows_of(out)["session"][3])
        page.select_option("#session", other)
        expect(page.locator("#error")).to_be_disabled()
        expect(page.locator("#clock")).to_contain_text("Trace 0:00.00")
        page.locator("#trace > .panels").click()
        page.keyboard.press("m")
        settle(page)
        page.reload()
        expect(page.locator("#moment")).to_contain_text("Moment 4 of")
        expect(page.locator("#added tbody tr")).to_have_count(1)
        page.click("#summary summary")
        expect(page.locator("#answers")).to_contain_text('=1 "<b>", né')
        expect(page.locator("#estimates")).to_contain_text("after the last moment")
    rows = rows_of(out)
    assert rows["answer"][:4].tolist() == ["error", "error", "unsure", ""]
    assert rows["error_type"][:3].tolist() == ["wrong jar", "wrong jar", ""]
    assert float(rows["video_offset"][0]) == OFFSET_S + 1
    added = rows.iloc[-1]
    assert (added["session"], added["drawn_as"], added["answer"]) == (other, "added", "error")
    assert added["start"] == pytest.approx(applied.recordings[other].time.mean(), rel=0.1)


@pytest.mark.parametrize("why", ["No video of", "cannot play", "after the end"])
def test_without_a_usable_video_the_path_is_replayed(page, applied, write_video, tmp_path, why):
    (tmp_path / "P01.mp4").write_bytes(b"not a video" * 100)
    if why == "after the end":
        write_video(tmp_path / "P01.mp4", 1)
    for name in ("P02", "P03"):
        shutil.copy(tmp_path / "P01.mp4", tmp_path / f"{name}.mp4")
    video = None if why == "No video of" else tmp_path
    with review(applied, tmp_path / "a.csv", rater="ann", video=video) as server:
        page.goto(server.url)
        expect(page.locator("#no-video")).to_contain_text(why, timeout=PATIENCE_MS)
        hand = page.locator("#path circle").first
        expect(hand).not_to_have_attribute("cx", hand.get_attribute("cx"))
        page.goto("about:blank")


def test_the_server_gives_out_its_videos_in_parts_and_no_other_file(applied, videos, tmp_path):
    whole = (videos / "P01.mp4").read_bytes()
    with review(applied, tmp_path / "a.csv", rater="ann", video=videos) as server:

        def get(path, token=server.token, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", urlsplit(server.url).port)
            connection.request("GET", f"{path}?token={token}", headers=headers)
            with connection.getresponse() as response:
                return response.status, response.read()

        assert get("/files/0") == (200, whole)
        for asked, part in (("5-9", whole[5:10]), ("90-", whole[90:]), ("-7", whole[-7:])):
            assert get("/files/0", Range=f"bytes={asked}") == (206, part)
        assert get("/files/0", Range=f"bytes={len(whole)}-") == (416, b"")
        assert get("/files/0", token="wrong")[0] == 403
        for path in ("/files/3", "/files/../a.csv", "/a.csv", f"/files/{tmp_path}/a.csv"):
            assert get(path)[0] == 403
