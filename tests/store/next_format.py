"""A copy of marketday with one more column, made by the edits that CONTRIBUTING.md lists."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import marketday
from marketday.store import FORMAT

HERE = Path(__file__).parent
EDITS = {
    "schema.py": (r"(?s)(\nROW: Final = .*?\n)(    \}\n\))", r'\1        "hall": pl.String(),\n\2'),
    "store/migrations.py": (
        r"(?s)(\nMIGRATIONS: .*?\n)(\}\n)",
        rf'\1    {FORMAT + 1}: Migration(added_columns=("hall",)),\n\2',
    ),
    # The market "Hall 7" has the hall "7". No market in the fixture has one.
    "clean/rows.py": (
        r"\.select\(ROW\.names\(\)\)",
        r'.with_columns(hall=pl.col("market").str.extract("^Hall (.+)"))\g<0>',
    ),
}


def unpack_fixture(folder):
    """The store that the released code wrote, with its input files and `answers.json`."""
    with tarfile.open(HERE / "fixtures/format-1.tar.gz") as packed:
        packed.extractall(folder, filter="data")


class NextRelease:
    def __init__(self, folder):
        self.folder = folder
        package = shutil.copytree(Path(marketday.__file__).parent, folder / "marketday")
        for name, (pattern, replacement) in EDITS.items():
            text, count = re.subn(pattern, replacement, (package / name).read_text("utf-8"))
            assert count == 1, f"{name} has changed: update EDITS and the steps in the manual"
            (package / name).write_text(text, "utf-8")

    def start(self, store, *scenarios):
        """Run functions of `upgrade_scenarios.py` in the current folder, with the edited copy."""
        return subprocess.Popen(
            [sys.executable, HERE / "upgrade_scenarios.py", store, *scenarios],
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def finish(self, process, status=0):
        _, errors = process.communicate()
        assert process.returncode == status, errors

    def run(self, store, *scenarios, status=0):
        self.finish(self.start(store, *scenarios), status)
