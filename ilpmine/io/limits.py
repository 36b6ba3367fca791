"""Limits on input, set well above real use so that a mistake is refused before it fills memory."""

from ilpmine.core.errors import InputError

MAX_FILE_BYTES = 1 << 30
"""Of one file, after unpacking."""

MAX_COLUMNS = 20_000

MAX_CELLS = 200_000_000
"""Of one table."""

MAX_SESSION_SAMPLES = 10_000_000
"""Of one session on its regular clock: 27 hours at 100 Hz."""

MAX_STUDY_SAMPLES = 300_000_000
"""Of all sessions on their regular clocks."""

MAX_PIECES = 100_000
"""Windows that one session is cut into."""

MAX_MAGNITUDE = 1e100
"""Of any number; the square of a much larger one overflows."""


def require_cells(source: object, n_rows: int, n_columns: int) -> None:
    """Refuse a table, or a recording of so many channels, that is too large."""
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{source}: the table is past the limit of {MAX_COLUMNS:,} columns or "
            f"{MAX_CELLS:,} cells. Split it, or drop the columns that are not needed."
        )
