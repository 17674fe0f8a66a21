import re
import time
import uuid

from marketday.messages import Request, Response
from marketday.store import Store, warc


def test_burst_of_pages_is_flushed_even_if_no_more_follow(tmp_path):
    archive, url = Store(str(tmp_path)).archive("a"), "http://market.test/"
    kept = [archive.add(Request(url), Response(url, 200, (), b"page")) for _ in range(50)]
    (draft,) = tmp_path.rglob("*.open")
    deadline = time.monotonic() + 30
    while draft.stat().st_size < kept[-1].offset + kept[-1].length:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    found = {record.id: (offset, size) for offset, size, record in warc.records(draft.read_bytes())}
    assert [found[page.id] for page in kept] == [page[2:] for page in kept]
    archive.seal()


def test_record_has_a_random_uuid_and_a_base32_sha1():
    record = warc.Record.new("resource", "text/plain", b"", {})
    assert re.fullmatch(r"<urn:uuid:[0-9a-f-]{36}>", record.fields["WARC-Record-ID"])
    assert uuid.UUID(record.id).version == 4
    assert record.fields["WARC-Block-Digest"] == "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
