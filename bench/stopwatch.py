"""Runs a command, and prints its exit status, wall time, CPU time and peak memory as JSON.

It is a process of its own, because a child's peak memory starts at that of its parent.
"""

import json
import re
import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path


def watch(pid: int, peaks: dict[str, int]) -> None:
    """The system reports only the largest process. On Linux, this finds the others' peaks."""
    while True:
        with suppress(OSError):
            lists = Path(f"/proc/{pid}/task").glob("*/children")
            for each in [str(pid), *(n for path in lists for n in path.read_text().split())]:
                if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each}/status").read_text()):
                    peaks[each] = int(peak[1])
        time.sleep(0.2)


if __name__ == "__main__":
    start, peaks = time.perf_counter(), {}
    with subprocess.Popen(sys.argv[1:], stdout=sys.stderr) as process:
        threading.Thread(target=watch, args=[process.pid, peaks], daemon=True).start()
    wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    others = sorted(peaks.values())[:-1]
    megabytes = sum(others, used.ru_maxrss) / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([process.returncode, wall, used.ru_utime + used.ru_stime, megabytes]))
