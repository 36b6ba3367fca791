"""Run every module of the installed ilpmine in the working folder, and check the answers.

Usage: python scripts/run_every_module.py EXAMPLES
"""

import json
import pkgutil
import struct
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import av
import ezc3d
import numpy as np
import pandas as pd
from distributed import LocalCluster

import ilpmine

COMMAND = Path(sys.executable).with_name("ilpmine")


def printed(*arguments, code=0):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == code and "Traceback" not in done.stderr, (arguments, done.stderr)
    print("ran: ilpmine", *arguments[:2], flush=True)
    return done.stdout


def answer(*arguments):
    return json.loads(printed(*arguments, "--json"))


def check_loading(examples):
    for module in pkgutil.walk_packages(ilpmine.__path__, "ilpmine."):
        import_module(module.name)
    assert "--permutations" in printed("mine", "--help")
    assert printed("mine", code=2) == printed("mine", "nowhere", "--out", "x", code=2) == ""


def check_mining(examples):
    expected = json.loads((examples / "kitchen_objects/expected.json").read_text(encoding="utf-8"))
    best = answer("demo", "--out", "result")["rules"][0]
    assert (best["clause"], best["verdict"]) == (expected["rules"][0]["clause"], "supported")
    assert "has no problems" in printed("check", examples / "kitchen")
    assert "[codings]" in printed("init", examples / "unity_elan", "--print")
    assert "diff_span" in printed("show", "result")
    printed("export", "result", "--out", "exports")
    assert list(Path("exports").rglob("*.svg"))
    assert answer("simulate", "study", "--participants", 2, "--object-errors", 1)["simulated"]
    applied = answer("apply", "result", "study", "--out", "scored")["rules"][0]
    assert applied["clause"] == best["clause"] and applied["true_positives"] > 0


def check_reviewing(examples):
    from urllib.request import ProxyHandler, build_opener

    from ilpmine.api.review import review

    with review("scored", "answers.csv", rater="ann") as server:
        assert b"class Player" in build_opener(ProxyHandler({})).open(server.url).read()
    assert answer("review", "scored", "--out", "answers.csv", "--summary")["added"] == 0


def check_confirming(examples):
    answer("mine", examples / "kitchen", "--folds", 0, "--out", "pilot")
    answer("simulate", "second", "--participants", 8, "--seed", 5)
    confirmed = answer("confirm", "pilot/rules.json", "second", "--out", "confirmed")
    assert confirmed["rules"][0]["verdict"] == "replicated"
    assert len(answer("confirm", "paper", "second", "--out", "published")["rules"]) == 5
    planned = answer("plan", "pilot", "--participants", 26, "--simulations", 20)
    assert planned["sizes"][0]["confirm"]["value"] > 0.8


def check_comparing(examples):
    options = ["--outcome", "group", "--adjust", "age", "--folds", 2, "--out", "compared"]
    assert answer("compare", examples / "people", *options)["rules"][0]["verdict"] == "supported"


def check_lab_formats(examples):
    Path("lab").mkdir()
    time = np.arange(200) / 50
    path = np.array([1 + np.cos(time), 1 + np.sin(time), 1 + time])
    capture = ezc3d.c3d()
    capture["parameters"]["POINT"]["RATE"]["value"] = [50]
    capture["parameters"]["POINT"]["LABELS"]["value"] = ["hand"]
    capture["data"]["points"] = np.vstack([path, np.ones(200)])[:, None]
    capture.write("lab/a.c3d")
    about = {"name": "hand", "type": "MoCap", "channel_count": 3, "nominal_srate": 50}
    header = "".join(f"<{k}>{v}</{k}>" for k, v in (about | {"channel_format": "float32"}).items())
    samples = b"".join(struct.pack("<Bd3f", 8, *row) for row in zip(time, *path, strict=True))
    chunks = {2: f"<info>{header}</info>".encode(), 3: bytes([1, 200]) + samples}
    packed = [struct.pack("<BIHI", 4, len(body) + 6, tag, 1) + body for tag, body in chunks.items()]
    Path("lab/b.xdf").write_bytes(b"XDF:" + b"".join(packed))
    Path("lab/study.toml").write_text('traces.files = "{participant}"\nsubtasks.cut = "2s"')
    assert [each["rows"] for each in answer("check", "lab", "--uncoded")["sessions"]] == [200, 200]


def check_learning(examples):
    assert answer("learn", examples / "trains/trains")["train_accuracy"] == 1


def check_changes(examples):
    found = answer("changes", examples / "changes/wrist.csv", "--plot", "changes.pdf")["changes"]
    planted = pd.read_csv(examples / "changes/truth.csv")["index"]
    # The start of a gentle trend cannot be placed to the row.
    np.testing.assert_allclose([change["index"] for change in found], planted, atol=50)


def check_attention(examples):
    rooms = examples / "attention"
    with LocalCluster(
        n_workers=1, host="127.0.0.1", processes=False, protocol="tcp", dashboard_address=None
    ) as dask:
        options = ["--window", "1h", "--out", "model", "--scheduler", dask.scheduler_address]
        card = answer("attention", "train", rooms, *options)
    assert card["held_out"]["auc"]["value"] > 0.8
    signal = rooms / "signals/room_01.csv"
    assert answer("attention", "suggest", "model", signal, "--plot", "look.html")["regions"]
    assert answer("attention", "evaluate", rooms, "--window", "1h", "--view", "box", "--folds", 2)
    assert answer("attention", "explain", rooms, "--window", "1h")


def check_situations(examples):
    walks = examples / "situations"
    printed("situations", "train", walks, "--out", "model.json")
    printed("situations", "label", "model.json", walks, "--out", "labels.csv")
    found, true = (set(pd.read_csv(folder / "labels.csv")["label"]) for folder in (Path(), walks))
    assert found == true
    printed("situations", "journal", walks, "--out", "journal.html")
    printed("situations", "cluster", walks, "--labels", walks / "few_labels.csv", "--out", "spread")
    assert answer("situations", "evaluate", walks)
    assert answer("situations", "forecast", walks / "routine.csv")


def check_media(examples):
    with av.open("clip.mkv", "w") as clip:  # Two seconds of black, then two of white.
        stream = clip.add_stream("ffv1", rate=10, width=64, height=48, pix_fmt="yuv420p")
        for level in [0] * 20 + [255] * 20:
            picture = av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8), "rgb24")
            clip.mux(stream.encode(picture))
        clip.mux(stream.encode())
    printed("situations", "features", "clip.mkv", "--out", "features.csv")
    brightness = pd.read_csv("features.csv")["video_y_m00"]
    assert len(brightness) == 20 and brightness[:10].max() < brightness[10:].min()


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check(Path(sys.argv[1]))
