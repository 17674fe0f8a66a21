"""Programs from conda-forge, installed on first use and kept for the next."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

# Read on import, because every test points XDG_CACHE_HOME at an empty folder.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "marketday-services")


class Unavailable(Exception):
    """A service cannot be installed on this machine."""


def installed(package: str, version: str, *, dependencies: bool = True) -> Path:
    """The folder that holds a package."""
    if sys.platform == "win32":
        raise Unavailable("The services need Linux or macOS.")
    prefix = CACHE / f"{package}-{version}"
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "complete").exists():
            _install(f"{package}={version}", prefix, dependencies)
            (prefix / "complete").touch()
    return prefix


def _install(wanted: str, prefix: Path, dependencies: bool) -> None:
    if not (micromamba := shutil.which("micromamba")):
        raise Unavailable(
            f"{wanted} is not in {CACHE} yet, and micromamba, which installs it, is not on PATH. "
            "Install micromamba and try again."
        )
    print(f"Installing {wanted} into {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(prefix), wanted]
    command += ["--override-channels", "--channel", "conda-forge"]
    command += [] if dependencies else ["--no-deps"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise Unavailable(f"micromamba could not install {wanted}:\n{done.stderr.strip()}")
