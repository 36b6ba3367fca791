"""Long lines made fit to draw: broken at gaps, thinned, and packed for `web/series.js`."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from ilpmine.core.types import Floats

GAP_STEPS = 10


def usual_step(time: Floats) -> float:
    """Return the median time between samples, or 1 if there is none."""
    steps = np.diff(time)
    return float(np.median(steps[steps > 0])) if steps.any() else 1.0


def broken_at_gaps(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the known values, with one NaN wherever a line must not join two of them.

    That is after `GAP_STEPS` of the column's own usual steps, and at any empty cell of a column
    that is mostly filled. A slow sensor that fills every tenth row is thus one line.
    """
    known = np.flatnonzero(np.isfinite(values))
    time, skips = time[known], np.diff(known) > 1
    is_gap = np.diff(time) > GAP_STEPS * usual_step(time)
    gaps = np.flatnonzero(is_gap | skips if 2 * skips.sum() < len(skips) else is_gap)
    return np.insert(time, gaps + 1, time[gaps]), np.insert(values[known], gaps + 1, np.nan)


def thinned(time: Floats, values: Floats, most: int) -> tuple[Floats, Floats]:
    """Keep about `most` samples at their own times: the least and greatest of each block.

    So peaks survive. A break survives too, with its edges, if it is longer than a block.
    """
    if len(values) <= most:
        return time, values
    size, known = math.ceil(2 * len(values) / most), np.isfinite(values)
    blocks = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    extremes = [np.where(np.isnan(blocks), np.inf, side * blocks).argmin(1) for side in (1, -1)]
    peaks = (np.array(extremes) + size * np.arange(len(blocks))).ravel()
    rows = np.flatnonzero(known)
    wide = (np.diff(rows) > 1) & (np.diff(time[rows]) > size * usual_step(time))
    edges = rows[:-1][wide], rows[:-1][wide] + 1, rows[1:][wide], rows[:1], rows[-1:]
    kept = np.unique(np.concatenate([peaks[known[peaks]], *edges]))
    return time[kept], values[kept]


def packed(values: Floats, levels: float) -> dict[str, Any]:
    """Round to the most decimals that give at most `levels` steps, difference, and deflate.

    A difference d is coded as 2d + 1 or as -2d, and NaN as 0. All lowest bytes come first.
    """
    known = np.isfinite(values)
    decimals = _decimals(values[known], levels)
    whole = np.rint(values[known] * 10.0**decimals).astype(np.int64)
    steps = np.diff(whole, prepend=whole[:1])
    codes = np.zeros(len(values), "<u8")
    codes[known] = np.where(steps < 0, -2 * steps, 2 * steps + 1)
    width = (int(codes.max(initial=1)).bit_length() + 7) // 8
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    data = deflate.compress(codes.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes())
    text = base64.b64encode(data + deflate.flush()).decode()
    return {"packed": text, "width": width, "first": int(whole[:1].sum()), "decimals": decimals}


def _decimals(values: Floats, levels: float) -> int:
    """As few as write every value exactly, within `levels` and the integers that a double holds."""
    if not values.any():
        return 0
    largest = float(np.abs(values).max())
    most = math.log10(2**51) - math.log10(largest)
    most = math.floor(min(most, math.log10(levels) - math.log10(np.ptp(values) or largest), 300))
    exact = (
        decimals
        for decimals in range(min(most, 10))
        if all(np.array_equal(part.round(decimals), part) for part in (values[:50], values))
    )
    return next(exact, most)
