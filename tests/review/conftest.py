import shutil

import numpy as np
import pytest

import ilpmine

OFFSET_S, FPS, BITS = 7.0, 25, 20


def _write_video(path, seconds, fps=FPS):
    """A video in which each frame shows its own number, as black and white stripes."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", fps, {"preset": "ultrafast", "g": str(2 * fps)}, width=8 * BITS, height=16
        )
        for number in range(round(seconds * fps)):
            row = np.repeat(255 * (number >> np.arange(BITS) & 1), 8).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.tile(row, (16, 1)), "gray")))
        container.mux(stream.encode())


@pytest.fixture(scope="session")
def write_video():
    return _write_video


@pytest.fixture(scope="session")
def cohort():
    return ilpmine.simulate_study(participants=3, seed=11, rate_hz=30, correction_share=0.8)


@pytest.fixture(scope="session")
def applied_folder(cohort, examples, tmp_path_factory):
    """An uncoded simulated study, and what stored rules say of it."""
    root = tmp_path_factory.mktemp("review")
    (root / "study/traces").mkdir(parents=True)
    uncoded = cohort.subtasks.drop(columns=["micro_error", "error_type"])
    uncoded.to_csv(root / "study/subtasks.csv", index=False)
    for session, trace in cohort.traces.items():
        trace.to_csv(root / f"study/traces/{session}.csv", index=False)
    (root / "study/study.toml").write_text(f"simulated = true\n[codings]\noffsets = {OFFSET_S}\n")
    ilpmine.apply(examples.parent / "tests/stored/v1/result/mined", root / "study", root / "result")
    return root / "result"


@pytest.fixture(scope="session")
def applied(applied_folder):
    return ilpmine.load_result(applied_folder)


@pytest.fixture(scope="session")
def videos(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    _write_video(folder / "P01.mp4", cohort.subtasks["end"].max() + OFFSET_S + 5)
    for session in ("P02", "P03"):
        shutil.copy(folder / "P01.mp4", folder / f"{session}.mp4")
    return folder


@pytest.fixture
def study(applied_folder, tmp_path):
    """A copy of the study that takes its codings from reviews/."""
    folder = shutil.copytree(applied_folder.with_name("study"), tmp_path / "study")
    with (folder / "study.toml").open("a") as settings:
        settings.write('files = "reviews/*"\n')
    return folder
