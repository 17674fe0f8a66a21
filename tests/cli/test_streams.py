import subprocess
import sys
from pathlib import Path

import pytest

from marketday import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="/dev/full")]
CLOSED = "Standard output is closed, so the output is incomplete.\n"


@pytest.fixture(autouse=True)
def prices(own_folder_and_settings):
    rows = "".join(f"2026-03-01,M,p{number},kg,2.5\n" for number in range(2000))
    Path("f.csv").write_text(f"date,market,product,unit,price\n{rows}")
    Workspace().import_files("f.csv", source="a", currency="CNY")


def shell(line):
    script = f'set -o pipefail; marketday() {{ "{sys.executable}" -m marketday "$@"; }}; {line}'
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize("command", ["export", "--version"])
def test_full_output_is_reported_once(command):
    status, message = shell(f"marketday {command} > /dev/full")
    assert (status, message.count("\n")) == (1, 1)
    assert message.startswith("Standard output cannot be written: No space left on device.")


@pytest.mark.parametrize(("line", "message"), [("--help >&-", CLOSED), ("export | head -1", "")])
def test_closed_output_is_a_failure(line, message):
    assert shell(f"marketday {line}") == (1, message)


@pytest.mark.parametrize("lost", ["2>&-", "2>/dev/full"])
def test_lost_messages_do_not_stop_the_work_but_fail_the_command(lost):
    assert shell(f"marketday import f.csv --source b --currency CNY -v >out {lost}") == (1, "")
    assert len(Workspace().prices(source="b")) == 2000
    assert "INFO" not in Path("out").read_text()


@pytest.mark.parametrize("name", ["o.xlsx", "o.parquet"])
def test_full_disk_leaves_a_message_and_no_file(name):
    status, message = shell(f"ulimit -f 2; marketday export -o {name}")
    assert (status, message) == (1, f"{name} cannot be written: File too large.\n")
    assert not [*Path().glob(name), *Path().glob(".*.part")]
