"""The installed package works outside the checkout."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.mark.slow
def test_wheel_and_git_install_both_run_the_demo(tmp_path):
    output_of(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    for package in (*(tmp_path / "dist").glob("*.whl"), f"git+{ROOT.as_uri()}"):
        output_of(scripts / "pip", "install", "--quiet", package)
        assert "Every stored row equals" in output_of(scripts / "marketday", "demo")
        output_of(scripts / "pip", "uninstall", "--quiet", "--yes", "marketday")
