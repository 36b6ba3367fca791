"""The one way to write shares, estimates, p-values, durations and times for a reader."""

import math

from ilpmine.evidence.intervals import Estimate
from ilpmine.evidence.permutation import ALPHA
from ilpmine.rules.sentences import amount

MISSING = "–"


def estimate(value: Estimate | float | None, form: str = ".2f") -> str:
    """Write a number and, where it has one, its 95% interval; a dash if it is not known."""
    if not isinstance(value, Estimate):
        value = Estimate(math.nan if value is None else value)
    if not math.isfinite(value.value):
        return MISSING
    if not math.isfinite(value.low + value.high):
        return f"{value.value:{form}}"
    dash = " to " if value.low < 0 or "+" in form else "–"
    low = f"{value.low:{form}}".removesuffix("%")
    return f"{value.value:{form}} ({low}{dash}{value.high:{form}})"


def percent(share: Estimate | float | None, decimals: int = 0) -> str:
    """Write a share, and its interval if it has one, as percentages."""
    return estimate(share, f".{decimals}%")


def odds_ratio(value: Estimate | None) -> str:
    """Write an odds ratio and its interval."""
    if value is None or not math.isfinite(value.value):
        return MISSING
    interval = f" ({_ratio(value.low)}–{_ratio(value.high)})" if math.isfinite(value.high) else ""
    return _ratio(value.value) + interval


def _ratio(value: float) -> str:
    """A large ratio is known only roughly, so it gets two digits."""
    if value >= 100:
        return f"{float(f'{value:.2g}'):,.0f}"
    return f"{value:.{0 if value >= 10 else 1 if value >= 2 else 2}f}"


def p_value(p: float | None) -> str:
    """Write a p-value, with more digits where three would hide which side of 0.05 it is on."""
    if p is not None and p < 0.001:
        return "<0.001"
    return estimate(p, ".5f" if p is not None and p > ALPHA >= round(p, 3) else ".3f")


def p_statement(p: float) -> str:
    """Write "p = 0.012" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def duration(seconds: float) -> str:
    """Write a length of time in the unit that suits it."""
    if seconds < 120:
        return amount(seconds, "s")
    return amount(seconds / 60, "min") if seconds < 7200 else amount(seconds / 3600, "h")


def clock_text(seconds: float, decimals: int = 2) -> str:
    """Write a time as a video player does: m:ss.ss, or h:mm:ss.ss."""
    minutes, rest = divmod(round(abs(seconds), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    front = f"{hours}:{minutes:02d}" if hours else str(minutes)
    digits = decimals + 3 if decimals else 2
    return f"{'-' if round(seconds, decimals) < 0 else ''}{front}:{rest:0{digits}.{decimals}f}"
