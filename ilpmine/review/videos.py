"""Finding each session's video."""

from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import listed, quoted
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.tables.files import bare_name

# Those that browsers play come first.
SUFFIXES = (
    ".mp4",
    ".webm",
    ".m4v",
    ".mov",
    ".ogv",
    ".mkv",
    ".avi",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".mts",
)


def find_videos(pattern: str | Path | None, segments: pd.DataFrame) -> dict[str, Path]:
    """Return the video of each session that has one, by a folder or a pattern of file names."""
    if pattern is None:
        return {}
    given, sessions = Path(pattern).expanduser(), list(segments["session"].unique())
    files = find_files(Path(), str(given / "*" if given.is_dir() else given), SUFFIXES)
    named = [(found.key() or bare_name(found.path), found.path) for found in files]
    named = [(name, path) for name, path in named if path.suffix.lower() in SUFFIXES]
    meant = match_sessions(segments, {name for name, _ in named})
    if given.is_file() and named and len(sessions) == 1:
        return {sessions[0]: given.resolve()}
    videos: dict[str, Path] = {}
    for name, path in sorted(named, key=lambda each: SUFFIXES.index(each[1].suffix.lower())):
        first = videos.setdefault(meant[name], path) if name in meant else path
        if first != path and first.suffix.lower() == path.suffix.lower():
            raise InputError(
                f"{first} and {path} could each be the video of {quoted(meant[name])}. "
                "Give --video a pattern that fits only one."
            )
    if not videos:
        cause = f"none of {listed(path.name for _, path in named)} is" if named else "no video is"
        raise InputError(
            f"--video {pattern}: {cause} named after a session. The sessions are "
            f'{listed(sessions)}. Give a folder, or a pattern such as "videos/{{session}}.mp4".'
        )
    if lacking := [session for session in sessions if session not in videos]:
        warn(f"--video {pattern}: there is no video of {listed(lacking)}.")
    return {session: path.resolve() for session, path in videos.items()}
