"""Real processes, killed, interrupted and racing."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator


def start(harness, *more):
    command = [sys.executable, "-m", "marketday", *harness.arguments(*more)]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )


@pytest.mark.parametrize("interrupt", [False, True], ids=["kill", "ctrl-c"])
@pytest.mark.slow
def test_stopped_crawl_leaves_an_intact_store_and_resumes(harness, market, interrupt):
    if interrupt and sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    reached, market.delay = threading.Event(), 0.05
    market.after(18, reached.set)
    process = start(harness, "--concurrency", 1)
    assert reached.wait(60)
    process.send_signal(signal.SIGINT) if interrupt else process.kill()
    err = process.communicate()[1]
    assert "Traceback" not in err and ("Stopped" in err) == interrupt
    assert harness.days().items() <= harness.truth.items()

    archive = Path(harness.workspace.store, "archive")
    for segment in archive.rglob("*.open"):
        segment.write_bytes(segment.read_bytes()[:-9])  # as if the last write was torn
    market.delay = 0
    assert harness.crawl().complete and harness.days() == harness.truth
    assert len(harness.asked) <= 15
    for segment in archive.rglob("*.*"):
        with segment.open("rb") as file:
            records = ArchiveIterator(file, check_digests="raise")
            assert sum(len(record.raw_stream.read()) for record in records) > 0


@pytest.mark.slow
def test_two_processes_at_once_double_no_day(harness, market):
    market.delay = 0.02
    both = [start(harness), start(harness)]
    assert [process.communicate() and process.returncode for process in both] == [0, 0]
    assert harness.days() == harness.truth
