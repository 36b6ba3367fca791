"""The paper's twelve auditory features: eleven mel bands and energy, low-passed."""

from collections.abc import Iterable, Iterator

import numpy as np

from ilpmine.core.types import Floats

BANDS = 11
COLUMNS = [*(f"mel_{band + 1:02}" for band in range(BANDS)), "energy"]
SAMPLE_RATE_HZ = 16_000
TIME_CONSTANT_S = 0.4

_FFT_SIZE = 1024
_SPECTRA_PER_S = 15
_SPECTRA_PER_ROW = 3
_SILENCE = 1e-10
# Timestamps are rounded; only a piece further than this from its predecessor's end has moved.
_CLOCK_SLACK_S = 0.05


def mel_filters() -> Floats:
    """Triangles (bands, bins) that are evenly spaced in mels from 0 Hz to half the sample rate."""
    mels = np.linspace(0, 2595 * np.log10(1 + SAMPLE_RATE_HZ / 2 / 700), BANDS + 2)
    corners = 700 * (10 ** (mels / 2595) - 1)
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE_HZ)
    return np.array([np.interp(hertz, corners[b : b + 3], [0, 1, 0]) for b in range(BANDS)])


def sound_rows(pieces: Iterable[tuple[float, Floats]]) -> Iterator[Floats]:
    """Five rows a second from time 0, in decibels of full scale; NaN where there is no sound.

    The paper prints a filter coefficient of 0.999, which at 15 Hz would remember a minute. We
    follow its stated time constant.
    """
    keep = np.exp(-1 / (_SPECTRA_PER_S * TIME_CONSTANT_S))
    state = np.full(len(COLUMNS), np.nan)
    for index, level in enumerate(_levels(pieces), start=1):
        state = level if np.isnan(state[0]) else keep * state + (1 - keep) * level
        if index % _SPECTRA_PER_ROW == 0:
            yield state


def _levels(pieces: Iterable[tuple[float, Floats]]) -> Iterator[Floats]:
    """Fifteen spectra a second, scaled so that bands and energy are mean squares."""
    taper = np.hanning(_FFT_SIZE + 1)[:-1]
    filters = mel_filters().T * 2 / (_FFT_SIZE * (taper @ taper))
    starts = np.arange(_SPECTRA_PER_S) * SAMPLE_RATE_HZ // _SPECTRA_PER_S
    for second in _seconds(pieces):
        frames = second[starts[starts + _FFT_SIZE <= len(second), None] + np.arange(_FFT_SIZE)]
        bands = np.abs(np.fft.rfft(frames * taper)) ** 2 @ filters
        yield from 10 * np.log10(np.column_stack([bands, (frames**2).mean(axis=1)]) + _SILENCE)


def _seconds(pieces: Iterable[tuple[float, Floats]]) -> Iterator[Floats]:
    """The sound in whole seconds, and then the rest. Gaps are NaN, and overlaps are dropped."""
    held: list[Floats] = []
    filled = 0
    for piece in _on_the_clock(pieces):
        held.append(piece)
        filled += len(piece)
        if filled >= SAMPLE_RATE_HZ:
            *whole, rest = np.split(
                np.concatenate(held), range(SAMPLE_RATE_HZ, filled + 1, SAMPLE_RATE_HZ)
            )
            yield from whole
            held, filled = [rest], len(rest)
    if filled:
        yield np.concatenate(held)


def _on_the_clock(pieces: Iterable[tuple[float, Floats]]) -> Iterator[Floats]:
    position = 0
    for time, samples in pieces:
        late = round(time * SAMPLE_RATE_HZ) - position
        if abs(late) <= _CLOCK_SLACK_S * SAMPLE_RATE_HZ:
            late = 0
        for done in range(0, late, SAMPLE_RATE_HZ):
            yield np.full(min(SAMPLE_RATE_HZ, late - done), np.nan)
        kept = samples[max(-late, 0) :]
        position += max(late, 0) + len(kept)
        yield kept
