import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from marketday import Workspace
from tests.support.skips import unavailable

pytestmark = pytest.mark.slow
PROGRAM = Path(sys.executable).with_name("marketday")


def completions(line):
    """What bash offers for Tab at the end of `line`, with the script that a user installs."""
    if not shutil.which("bash"):
        unavailable("bash is not installed")
    script = f"""
        eval "$('{PROGRAM}' --show-completion)"
        COMP_WORDS=(marketday {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _marketday_completion '{PROGRAM}'; echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.split()


def test_commands_and_options_are_completed():
    assert completions("doc") == ["doctor", "docs"]
    assert completions("analyze movers --mar") == ["--market"]


def test_crawl_completes_built_in_sources_and_definitions():
    Path("xian.toml").touch()
    assert completions("crawl xi") == ["xian.toml", "xinfadi", "xinfadi-html"]


def test_stored_sources_are_completed():
    Path("a.csv").write_text("date,market,product,unit,price\n2025-03-01,M,Leek,kg,2\n")
    Workspace("other").import_files("a.csv", source="mine", currency="EUR")
    assert completions("remove m") == []
    assert completions("--store other export --source m") == ["mine"]
    Path("marketday.toml").write_text('store = "other"')
    assert completions("remove m") == ["mine"]
    Path("marketday.toml").write_text("not valid")
    assert completions("remove m") == []
