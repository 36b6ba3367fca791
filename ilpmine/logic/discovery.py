"""Find SWI-Prolog, or say how to install it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_INSTALL_STEPS = {
    "darwin": "run `brew install swi-prolog`",
    "win32": "run `winget install SWI-Prolog.SWI-Prolog`",
}
_LINUX_STEP = "run `sudo apt-get install swi-prolog-nox`"
_CONDA_STEP = "`conda install -c conda-forge swi-prolog`"


def install_hint(platform: str = sys.platform) -> str:
    """One line that tells the user of this system how to get SWI-Prolog."""
    step = _INSTALL_STEPS.get(platform, _LINUX_STEP)
    other = "" if platform == "win32" else f" or {_CONDA_STEP}"
    return f"SWI-Prolog was not found. To install it, {step}{other}."


def point_pyswip_at_swipl() -> None:
    """Name the library and home of this environment's `swipl`, else of the one on PATH.

    Left alone, pyswip misses a conda environment that is not activated, and ignores PATH on
    Windows. If there is no `swipl`, its own search still runs.
    """
    if os.environ.get("LIBSWIPL_PATH") and os.environ.get("SWI_HOME_DIR"):
        return
    folders = [Path(sys.prefix, "bin"), Path(sys.prefix, "Library", "bin")]
    program = shutil.which("swipl", path=os.pathsep.join(map(str, folders))) or shutil.which(
        "swipl"
    )
    if program is None:
        return
    printed = subprocess.run(
        [program, "--dump-runtime-variables"], capture_output=True, text=True, check=False
    ).stdout
    lines = (line.partition("=") for line in printed.splitlines())
    found = {name: value.rstrip(";").strip('"') for name, _, value in lines}
    library, home = found.get("PLLIBSWIPL", ""), found.get("PLBASE", "")
    if Path(library).is_file() and Path(home).is_dir():
        os.environ.update(LIBSWIPL_PATH=library, SWI_HOME_DIR=home)
