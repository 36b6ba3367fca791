"""Real files are encoded, and their features compared with values worked out from the content."""

import av
import numpy as np
import pandas as pd
import pytest

from benchmarks.inputs import write_recording
from ilpmine.api import situations
from ilpmine.core.errors import InputError

HEIGHT, WIDTH, SECONDS = 240, 320, 6
MELS = [f"audio_mel_{band:02}" for band in range(1, 12)]


def pictures():
    """Red for three seconds, then white in the lower right quarter of black."""
    red, corner = np.zeros((2, HEIGHT, WIDTH, 3), np.uint8)
    red[..., 0] = 255
    corner[HEIGHT // 2 :, WIDTH // 2 :] = 255
    return [red] * 30 + [corner] * 30


def band_centre_hz(band):
    return 700 * ((1 + 8000 / 700) ** (band / 12) - 1)


def tones(rate_hz):
    """The centre of band 3 at amplitude 0.5, then that of band 8 at 0.05."""
    time = np.arange(SECONDS * rate_hz) / rate_hz
    first, second = (np.sin(2 * np.pi * band_centre_hz(band) * time) for band in (3, 8))
    return np.where(time < 3, 0.5 * first, 0.05 * second)


@pytest.fixture(
    scope="module", params=[("mp4", "libx264", "aac", 44100), ("mkv", "ffv1", "flac", 16000)]
)
def table(request, tmp_path_factory):
    suffix, video, audio, rate_hz = request.param
    path = tmp_path_factory.mktemp("media") / f"walk.{suffix}"
    write_recording(path, pictures(), tones(rate_hz), rate_hz=rate_hz, codecs=(video, audio))
    return situations.features(path)


@pytest.fixture(scope="module")
def wav(tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "sound.wav"
    write_recording(path, None, tones(48000), rate_hz=48000, codecs=("", "pcm_s16le"))
    return path


def test_there_are_twenty_four_features_at_five_hertz(table):
    assert table.shape == (5 * SECONDS, 25)
    np.testing.assert_allclose(table["time"], np.arange(30) / 5)
    assert not table.isna().any(axis=None)


def test_colour_moments(table):
    video = table.filter(like="video_").to_numpy()
    np.testing.assert_allclose(video[:15] - np.repeat([76.2, 85.0, 255.5], 4), 0, atol=2)
    # The upper half of 0..n-1 holds this share of their sum.
    right, lower = ((3 * n - 2) / (4 * n - 4) for n in (WIDTH, HEIGHT))
    luma = 255 * np.array([1 / 4, right / 2, lower / 2, right * lower])
    np.testing.assert_allclose(video[15:] - [*luma, *[128] * 8], 0, atol=2)


def test_tones_land_in_their_bands_with_their_energy(table):
    for row, band, amplitude in ((13, 3, 0.5), (28, 8, 0.05)):
        level = 10 * np.log10(amplitude**2 / 2)
        assert table[MELS].iloc[row].idxmax() == MELS[band - 1]
        assert table["audio_energy"][row] == pytest.approx(level, abs=0.3)
        assert table[MELS[band - 1]][row] == pytest.approx(level, abs=0.6)


def test_the_filter_has_a_time_constant_of_four_tenths_of_a_second(table):
    """After the drop of 20 dB, 1/e of it is left at the end of the second row."""
    left = table["audio_energy"][15:19] - 10 * np.log10(0.05**2 / 2)
    assert left[16] == pytest.approx(20 / np.e, abs=0.7)
    np.testing.assert_allclose(left[1:] / left[:-1].to_numpy(), np.exp(-0.2 / 0.4), rtol=0.02)


def test_left_and_top_are_told_apart(tmp_path):
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    image[:, WIDTH // 2 :] = 255
    write_recording(tmp_path / "right.mp4", [image] * 10, None)
    row = situations.features(tmp_path / "right.mp4").iloc[0]
    assert [row["video_y_m01"], row["video_y_m10"]] == pytest.approx([191.4, 127.5], abs=2)


def test_sensors_are_joined_by_time_and_angles_wrap(wav):
    time = np.arange(0, 8, 1 / 60)
    gyro = pd.DataFrame({"time": time, "yaw": (349 + 10 * time) % 360, "pitch": time})
    pulse = pd.DataFrame(
        {"time": pd.date_range("2024-03-04 09:59:59", periods=9, freq="s"), "bpm": range(9)}
    )
    table = situations.features(
        wav, {"gyro": gyro, "pulse": pulse}, offsets={"gyro": "-1s"}, start="2024-03-04 10:00:00"
    )
    middle = 1 + np.arange(30) / 5 + 11 / 120
    assert table["time"][5] == pd.Timestamp("2024-03-04 10:00:01")
    np.testing.assert_allclose(table["pitch"], middle, atol=1e-6)
    np.testing.assert_allclose(table["yaw"], (349 + 10 * middle) % 360, atol=1e-6)
    np.testing.assert_allclose(table["bpm"], 1 + np.arange(30) / 5)


def test_a_late_second_file_starts_with_empty_cells(wav, tmp_path, run_cli):
    write_recording(tmp_path / "rear.mp4", pictures(), None)
    out = tmp_path / "features.csv"
    done = run_cli(
        "situations", "features", tmp_path / "rear.mp4", wav, "--offset", "sound=2s", "--out", out
    )
    table = pd.read_csv(out)
    assert "40 rows at 5 Hz" in done.stdout
    assert list(table["audio_energy"].isna()) == [True] * 10 + [False] * 30
    assert list(table["video_y_m00"].isna()) == [False] * 30 + [True] * 10


def test_silence_is_finite_and_long_files_are_written_whole(tmp_path):
    write_recording(
        tmp_path / "quiet.wav", None, np.zeros(130 * 8000), rate_hz=8000, codecs=("", "pcm_s16le")
    )
    situations.write_features(tmp_path / "quiet.wav", tmp_path / "quiet.csv")
    table = pd.read_csv(tmp_path / "quiet.csv", index_col="time")
    np.testing.assert_allclose(table.index, np.arange(650) / 5)
    assert (table == -100).all(axis=None)


def test_a_phone_held_upright_is_turned_upright(tmp_path):
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    image[:, WIDTH // 2 :] = 255
    with av.open(tmp_path / "turned.mp4", "w") as container:
        stream = container.add_stream("libx264", rate=10, width=WIDTH, height=HEIGHT)
        stream.set_display_rotation(90)  # Anticlockwise, which takes the right side to the top.
        for frame in [*(av.VideoFrame.from_ndarray(image) for _ in range(4)), None]:
            container.mux(stream.encode(frame))
    row = situations.features(tmp_path / "turned.mp4").iloc[0]
    assert [row["video_y_m01"], row["video_y_m10"]] == pytest.approx([127.5, 63.6], abs=2)


def test_a_title_that_is_not_utf8_does_not_stop_decoding(wav, tmp_path):
    tagged = tmp_path / "tagged.wav"
    title = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0" + "Küche\0".encode("cp1252")
    tagged.write_bytes(wav.read_bytes().replace(b"data", title + b"data", 1))
    pd.testing.assert_frame_equal(situations.features(tagged), situations.features(wav))


def test_damage_in_the_middle_costs_only_that_part(tmp_path):
    rng = np.random.default_rng(0)
    film = tmp_path / "film.mp4"
    write_recording(film, list(rng.integers(0, 256, (100, 48, 64, 3), dtype=np.uint8)), None)
    data = bytearray(film.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 5000] = bytes(5000)
    film.write_bytes(data)
    with pytest.warns(UserWarning, match="damaged video packet"):
        assert len(situations.features(film)) == 50


def test_bad_input_is_named_and_writes_nothing(wav, tmp_path):
    out, late = tmp_path / "out.csv", pd.DataFrame({"time": [900, 901], "a": [1, 2]})
    (tmp_path / "notes.mp4").write_text("not a film")
    for media, sensors, message in [
        (tmp_path / "notes.mp4", (), "could not be decoded"),
        (tmp_path / "absent.mp4", (), "no such file"),
        (wav, {"late": late}, "--offset late=-900.0s"),
        (wav, {"dated": late.assign(time=pd.to_datetime(late["time"], unit="s"))}, "--start"),
    ]:
        with pytest.raises(InputError, match=message):
            situations.write_features(media, out, sensors)
    assert not out.exists()
    with pytest.raises(InputError, match="is not a table of features"):
        situations.write_features(wav, wav)
