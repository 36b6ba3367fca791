"""Which segments serve as examples, and why the others do not."""

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools
from ilpmine.io.study.records import Exclusion


def other_errors(segments: pd.DataFrame, error_type: str | None) -> Bools:
    """Errors of another type than the one being mined. They are neither errors nor error-free."""
    errors = (segments["micro_error"] == 1).to_numpy()
    if error_type is None or "error_type" not in segments:
        return np.zeros_like(errors)
    wanted = error_type.strip().casefold()
    return errors & ~np.array(
        [wanted in _types(cell) for cell in segments["error_type"].fillna("")]
    )


def choose_examples(
    segments: pd.DataFrame, error_type: str | None
) -> tuple[Bools, list[Exclusion]]:
    """Mark the coded segments. Reading has already counted the uncoded and untracked ones."""
    coded, errors = segments["micro_error"].notna().to_numpy(), segments["micro_error"] == 1
    others = other_errors(segments, error_type)
    if error_type is not None and ("error_type" not in segments or not (errors & ~others).any()):
        cells = segments.loc[errors].get("error_type", pd.Series(dtype=str)).dropna()
        known = sorted({name for cell in cells for name in _types(cell)})
        remedy = f"Choose one of: {', '.join(known)}." if known else "Add an error_type column."
        raise InputError(f"No error in this study has the error_type {error_type!r}. {remedy}")
    return coded & ~others, _left_out(segments, others, f"errors of another type than {error_type}")


def _types(cell: str) -> list[str]:
    return [name.strip().casefold() for name in cell.split(";") if name.strip()]


def _left_out(segments: pd.DataFrame, chosen: Bools, why: str) -> list[Exclusion]:
    seconds = float((segments["end"] - segments["start"])[chosen].sum())
    return [Exclusion("segments", why, int(chosen.sum()), seconds)] if chosen.any() else []
