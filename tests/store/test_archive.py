import time
import uuid

from marketday.messages import Request, Response
from marketday.store import Store, warc


def test_burst_of_pages_reaches_the_disk_though_no_more_follow(tmp_path):
    archive, url = Store(str(tmp_path)).archive("a"), "http://market.test/"
    kept = [archive.keep(Request(url), Response(url, 200, (), b"page")) for _ in range(50)]
    (draft,) = tmp_path.rglob("*.open")
    patience = time.monotonic() + 30
    while draft.stat().st_size < kept[-1].offset + kept[-1].length:
        assert time.monotonic() < patience
        time.sleep(0.02)
    found = {record.id: (offset, size) for offset, size, record in warc.records(draft.read_bytes())}
    assert [found[page.id] for page in kept] == [page[2:] for page in kept]
    assert {uuid.UUID(page.id).version for page in kept} == {4}
    archive.seal()
