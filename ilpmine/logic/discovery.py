"""Find SWI-Prolog, or say how to install it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_INSTALL_STEPS = {
    "darwin": "run `brew install swi-prolog`",
    "win32": "run `winget install SWI-Prolog.SWI-Prolog`",
}
_VARIABLES = ("LIBSWIPL_PATH", "SWI_HOME_DIR", "SWIPL")
_LINUX_STEP = "run `sudo apt-get install swi-prolog-nox`"
_CONDA_STEP = "`conda install -c conda-forge swi-prolog`"


def install_hint(platform: str = sys.platform) -> str:
    """One line that tells the user of this system how to get SWI-Prolog."""
    step = _INSTALL_STEPS.get(platform, _LINUX_STEP)
    other = "" if platform == "win32" else f" or {_CONDA_STEP}"
    return f"SWI-Prolog was not found. To install it, {step}{other}."


@contextmanager
def pyswip_pointed_at_swipl() -> Iterator[None]:
    """While pyswip is imported, name this environment's `swipl`, else the one on PATH.

    Left alone, pyswip misses a conda environment that is not activated, and ignores PATH on
    Windows. If there is no `swipl`, its own search still runs. A library and home that the user
    named come first, but a stale home is hidden, since Prolog would abort the process on it.
    """
    before = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    try:
        os.environ.update(_chosen(before))
        yield
    finally:
        for name in _VARIABLES:  # Ours would mislead another swipl that this process starts.
            os.environ.pop(name, None)
        os.environ.update(before)


def _chosen(named: dict[str, str]) -> dict[str, str]:
    library, home = named.get("LIBSWIPL_PATH"), named.get("SWI_HOME_DIR")
    is_home = bool(home and any(Path(home).glob("boot*.prc")))
    if library and home and (is_home or not Path(library).is_file()):
        return named  # A missing library is reported, not passed over.
    return _locate() or (named if is_home else {})


def _locate() -> dict[str, str]:
    folders = [Path(sys.prefix, "bin"), Path(sys.prefix, "Library", "bin")]
    program = shutil.which("swipl", path=os.pathsep.join(map(str, folders))) or shutil.which(
        "swipl"
    )
    if program is None:
        return {}
    printed = subprocess.run(
        [program, "--dump-runtime-variables"], capture_output=True, text=True, check=False
    ).stdout
    lines = (line.partition("=") for line in printed.splitlines())
    found = {name: value.rstrip(";").strip('"') for name, _, value in lines}
    library, home = found.get("PLLIBSWIPL", ""), found.get("PLBASE", "")
    if not (Path(library).is_file() and Path(home).is_dir()):
        return {}
    return {"LIBSWIPL_PATH": library, "SWI_HOME_DIR": home}
