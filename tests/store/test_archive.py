import gzip
import json
import re
import subprocess
import sys
import time
import uuid

import pytest

from marketday.messages import FORM_TYPE, Request, Response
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


def test_merged_record_is_found_without_reading_the_other_segments(tmp_path):
    archive, url, refs = Store(str(tmp_path)).archive("a"), "http://market.test/", []
    for number in range(4):
        refs.append(archive.add(Request(url), Response(url, 200, (), b"%d" % number)))
        archive.seal()
    archive.merge([ref.segment for ref in refs[1:3]])
    for ref in (refs[0], refs[3]):
        (tmp_path / ref.segment).write_bytes(b"reading this would fail")
    assert [archive.load(ref).response().body for ref in refs[1:3]] == [b"1", b"2"]


def test_record_has_a_random_uuid_and_a_base32_sha1():
    record = warc.Record.new("resource", "text/plain", b"", {})
    assert re.fullmatch(r"<urn:uuid:[0-9a-f-]{36}>", record.fields["WARC-Record-ID"])
    assert uuid.UUID(record.id).version == 4
    assert record.fields["WARC-Block-Digest"] == "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"


@pytest.mark.slow
def test_replay_tools_tell_post_pages_apart_and_accept_the_digests(tmp_path):
    archive, url = Store(str(tmp_path)).archive("a"), "http://market.test/list"
    headers = (("Content-Encoding", "gzip"), ("Transfer-Encoding", "chunked"))
    for body in (b"page=1", b"page=2"):
        request = Request(url, "POST", (("Content-Type", FORM_TYPE),), body)
        archive.add(request, Response(url, 200, headers, gzip.compress(body)))
        archive.add_unanswered(request)
        archive.seal()
    archive.add_file(Response("file:///prices.csv", 200, (), b"garlic,2"), "{}", "{}")
    archive.seal()
    archive.merge([segment.path for segment in archive.segments()])
    (segment,) = tmp_path.rglob("*.warc.gz")

    def run(module, *arguments):
        offline = "import socket; socket.socket.connect = socket.getaddrinfo = None"
        code = f"{offline}; from {module} import main; main()"
        command = [sys.executable, "-c", code, *arguments, segment]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    lines = [line.split(" ", 2) for line in run("cdxj_indexer.main", "-p").splitlines()[:2]]
    assert [key for key, _, _ in lines] == [
        f"test,market)/list?__wb_method=post&page={number}" for number in (1, 2)
    ]
    pages = [record for _, record in archive.scan() if record.type == "response"]
    digests = [json.loads(entry)["digest"] for _, _, entry in lines]
    assert digests == [page.fields["WARC-Payload-Digest"] for page in pages]
    assert run("warcio.cli", "check", "-v").count("digest pass") == len([*archive.scan()])
