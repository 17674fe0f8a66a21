import threading
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

from marketday.store import Store
from marketday.store.files import file_lock, locks


@pytest.fixture
def held(tmp_path):
    """The lock of the source "a". Any thread may release it."""
    Store(str(tmp_path)).create()
    lock = FileLock(tmp_path / "locks/a", thread_local=False)
    lock.acquire()
    yield lock
    lock.release()


def test_long_wait_logs_one_warning_that_names_the_lock(held, caplog, monkeypatch):
    monkeypatch.setattr(locks, "_ATTEMPT_SECONDS", 0.01)
    waits = count(1)
    with file_lock(Path(held.lock_file), lambda: next(waits) == 6 and held.release()):
        assert next(waits) == 7
    message = f"Waiting for the lock {held.lock_file}, which another process holds."
    assert [(r.levelname, r.message) for r in caplog.records] == [("WARNING", message)]


@pytest.mark.slow
def test_writer_needs_no_callback_to_wait_and_warn(held, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(locks.log, "filters", [lambda _: held.release() or True])
    (backstop := threading.Timer(30, held.release)).start()
    with Store(str(tmp_path)).writing("a"):
        backstop.cancel()
    assert "Waiting for the lock" in caplog.text


@pytest.mark.slow
def test_short_wait_logs_nothing(held, caplog):
    with file_lock(Path(held.lock_file), on_wait=held.release):
        assert not held.is_locked
    assert caplog.records == []


@pytest.mark.slow
def test_callback_can_give_up_and_nothing_is_logged(held, tmp_path, caplog):
    def give_up():
        raise InterruptedError

    with pytest.raises(InterruptedError), Store(str(tmp_path)).writing("a", on_wait=give_up):
        pytest.fail("the lock is held")
    assert caplog.records == []
