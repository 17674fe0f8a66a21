"""A rename and a new folder survive a power failure only after their parent folder is synced."""

import errno
import os
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from marketday.messages import Request, Response
from marketday.store import Store, withdrawal
from marketday.store.files import open_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Each sync and rename, with its path relative to the test's folder."""
    found, fsync, replace = [], os.fsync, Path.replace

    def name(path):
        return "TEMP" if path.suffix == ".open" else path.relative_to(tmp_path).as_posix()

    def recording_fsync(descriptor):
        paths = (tmp_path, *tmp_path.rglob("*"))
        (path,) = (p for p in paths if os.path.samestat(p.stat(), os.fstat(descriptor)))
        found.append(f"sync {name(path)}")
        fsync(descriptor)

    def recording_replace(source, target):
        found.append(f"rename {name(target)}")
        return replace(source, target)

    monkeypatch.setattr(os, "fsync", recording_fsync)
    monkeypatch.setattr(Path, "replace", recording_replace)
    return found


def test_write_syncs_the_file_then_renames_then_syncs_each_new_folder_once(calls):
    files = open_files("new/store")
    files.write("a/one", b"1")
    parents = ["sync new/store", "sync new", "sync ."]
    assert calls == ["sync TEMP", "rename new/store/a/one", "sync new/store/a", *parents]
    calls.clear()
    files.write("a/two", b"2")
    assert calls == ["sync TEMP", "rename new/store/a/two", "sync new/store/a"]


def test_delta_commit_is_synced_after_the_files_that_it_refers_to(calls):
    (store := Store("s")).create()
    log = "sync s/prices/_delta_log"
    assert calls[:5] == [f"{log}/{0:020}.json", log, "sync s/prices", "sync s", "sync ."]
    assert calls[5:] == ["sync TEMP", "rename s/format.json", "sync s"]
    calls.clear()
    store.commit(store.snapshot().ledger("a"), [withdrawal(date(2025, 1, 1), datetime.now(UTC))])
    assert calls[2] == "sync s/manifests/prices/a"
    assert calls[-2:] == [f"{log}/{1:020}.json", log]


def test_archive_is_synced_when_it_is_sealed_and_not_for_each_page(calls):
    archive, url = Store(".").archive("a"), "http://market.test/"
    page = archive.add(Request(url), Response(url, 200, (), b"page"))
    assert calls == []
    archive.seal()
    folders = ["sync archive/a", "sync archive", "sync ."]
    assert calls == ["sync TEMP", f"rename {page.segment}", *folders]


def fail_on_folders(monkeypatch, code):
    real_open = os.open

    def failing_open(path, *arguments):
        if Path(path).is_dir():
            raise OSError(code, os.strerror(code))
        return real_open(path, *arguments)

    monkeypatch.setattr(os, "open", failing_open)


@pytest.mark.parametrize("code", [errno.EACCES, errno.EINVAL], ids=["Windows", "network drive"])
def test_write_works_where_a_folder_cannot_be_synced(monkeypatch, code):
    fail_on_folders(monkeypatch, code)
    open_files("store").write("file", b"1")
    assert Path("store/file").read_bytes() == b"1"


def test_disk_error_in_a_folder_sync_is_raised(monkeypatch):
    fail_on_folders(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        open_files("store").write("file", b"1")
