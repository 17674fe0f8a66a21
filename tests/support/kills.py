"""Runs a command in a process of its own, and kills it at a chosen moment."""

import os
import subprocess
import sys
import time

KILLS = int(os.environ.get("SOAK_KILLS", 5))
# Says when its imports are done, so that each kill strikes the work and not the start.
COMMAND = """
import marketday.workspace, marketday.search, marketday.crawler.runner
from marketday.cli import main
print(flush=True)
main()
"""


def run_for(seconds, arguments, store):
    """Returns how long it ran, and whether it was killed."""
    command = [sys.executable, "-c", COMMAND, "--store", store, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        started = time.monotonic()
        try:
            process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            return seconds, True
    assert process.returncode == 0
    return time.monotonic() - started, False
