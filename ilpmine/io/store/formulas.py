"""The apostrophe that keeps a spreadsheet from running a user's text as a formula."""

import re

# Text that has such apostrophes already gets one more, so that taking one off restores it.
_FORMULA_START = re.compile(r"^(?='*[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)")
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def guarded(text: str) -> str:
    """Put an apostrophe before text that looks like a formula. A plain number gets none."""
    return _FORMULA_START.sub("'", text)


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return _GUARD.sub("", text)
