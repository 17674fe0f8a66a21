import hashlib
import random

import pytest

from marketday.errors import StoreError
from marketday.messages import Request, Response
from marketday.store import Store, archive_outline
from marketday.store.archive_outline import ArchiveOutline

URL = "http://market.test/"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(archive_outline, "_MAX_UNCACHED_BYTES", 0)
    store = Store(str(tmp_path))
    for seed in range(3):
        add_segment(store, seed)
    return store


def add_segment(store, seed):
    archive, chance = store.archive("a"), random.Random(seed)
    for size in (0, 3, chance.randrange(50_000)):
        body = chance.randbytes(size) + b"\r\n\r\n" * seed
        archive.add(Request(URL), Response(URL, 200, (), body))
        archive.add_file(Response("file:a", 200, (), body), chance.randbytes(size).hex(), "{}")
        archive.add_note("test", f'"价{body.hex()}"'.encode())
    archive.seal()


def segments_read(store, monkeypatch):
    """Also checks the outline against a scan."""
    paths, read = [], store.files.read
    with monkeypatch.context() as patch:
        patch.setattr(store.files, "read", lambda path: paths.append(path) or read(path))
        outline = ArchiveOutline(store, "a")
    scanned = [*store.archive("a").scan()]
    assert {*outline.refs()} == {ref for ref, r in scanned if r.type in ("response", "resource")}
    assert [(r.note, r.at, r.block) for r in outline.notes()] == [
        (r.note, r.at, r.block) for _, r in scanned if r.note
    ]
    assert [(file.ref, file.digest, file.at) for file in outline.files()] == [
        (ref, hashlib.sha256(r.block).hexdigest(), r.at)
        for ref, r in scanned
        if r.layout is not None
    ]
    return sum(path.startswith("archive/") for path in paths)


def test_only_new_segments_are_read(store, monkeypatch):
    archive = store.archive("a")
    assert [segments_read(store, monkeypatch) for _ in range(2)] == [3, 0]
    add_segment(store, 3)
    assert segments_read(store, monkeypatch) == 1
    archive.merge([entry.path for entry in archive.segments()[:2]])
    assert segments_read(store, monkeypatch) == 1
    store.files.delete(archive.segments()[-1].path)
    assert segments_read(store, monkeypatch) == 0
    store.files.write("cache/a/archive-outline", b"1\ndamaged")
    assert segments_read(store, monkeypatch) == 2


def test_segment_that_is_damaged_later_is_refused(store):
    ArchiveOutline(store, "a")
    path = store.archive("a").segments()[1].path
    store.files.write(path, store.files.read(path)[:-5])
    with pytest.raises(StoreError, match="marketday mend a"):
        ArchiveOutline(store, "a")


def test_large_file_is_archived_whole(store):
    archive, body = store.archive("a"), random.Random(1).randbytes(1000) * 9000
    ref = archive.add_file(Response("file:a", 200, (), body), "{}", "{}")
    assert archive.load(ref).block == body
    *_, file = ArchiveOutline(store, "a").files()
    assert (file.ref, file.digest) == (ref, hashlib.sha256(body).hexdigest())
