"""The process pool, with real workers."""

import logging
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError

import pytest

from marketday.engine.local import LocalEngine

pytestmark = pytest.mark.slow


def test_workers_give_results_in_order_and_errors_and_log_records(caplog):
    with LocalEngine(2) as engine:
        assert engine.map(math.sqrt, [n * n for n in range(20)]) == [*range(20)]
        assert engine.start(eval, "__import__('os').getpid()")() != os.getpid()
        with pytest.raises(ValueError, match=r"domain|nonnegative"):
            engine.map(math.sqrt, [4, -1])
        engine.map(logging.getLogger("marketday.task").warning, ["from a worker"])
    assert caplog.messages == ["from a worker"] and not multiprocessing.active_children()


def test_tasks_run_here_after_a_worker_dies():
    with LocalEngine(2) as engine:
        task = engine.start(
            eval, f"(os := __import__('os')).getpid() == {os.getpid()} or os._exit(9)"
        )
        assert task() is True
        assert engine.map(math.sqrt, [4, 9]) == [2, 3]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal masks")
def test_ctrl_c_does_not_reach_a_worker_that_is_starting():
    with LocalEngine(2) as engine:
        task = engine.start(eval, "__import__('os').getpid()")
        (worker,) = multiprocessing.active_children()
        os.kill(worker.pid, signal.SIGINT)
        assert task() == worker.pid


def test_closing_ends_a_running_task():
    with LocalEngine(2) as engine:
        assert engine.spare_cores == 1
        task = engine.start(time.sleep, 600)
        assert engine.spare_cores == 0
    with pytest.raises(CancelledError):
        task()


def test_script_without_a_main_guard_runs_once_and_its_workers_end_with_it(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import os, time\n"
        "from marketday.engine.local import LocalEngine\n"
        "print('started', flush=True)\n"
        "engine = LocalEngine(2)\n"
        "print(engine.map(abs, [-1]), flush=True)\n"
        "engine.start(time.sleep, 600)\n"
        "os._exit(0)\n",
        encoding="utf-8",
    )
    # The output ends only when the worker has closed it too.
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stdout.splitlines() == ["started", "[1]"] and "Traceback" not in done.stderr
