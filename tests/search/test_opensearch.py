import json
import logging
import sys
import threading
import traceback
import uuid
from base64 import b64decode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.search.opensearch.backend import OpenSearchBackend
from marketday.search.opensearch.connection import OpenSearchConnection
from services.daemon import free_ports
from tests.support.articles import write

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(opensearch, monkeypatch):
    address = f"{opensearch.url}/t{uuid.uuid4().hex}"
    monkeypatch.setenv("MARKETDAY_SEARCH", address)
    write("a", "cabbage")
    return OpenSearchConnection(address)


@contextmanager
def stand_in(response):
    """A fake server, for responses that a healthy node without logins never sends."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, body = response(self)
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_POST = do_DELETE = do_GET  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def indexes(cluster):
    return cluster.request("GET", f"/{cluster.prefix}*")


def index(**options):
    return Workspace().docs.index("articles", **options)


def test_schema_is_strict_and_a_rebuild_moves_the_alias(cluster):
    index()
    ((old, described),) = indexes(cluster).items()
    types = {name: field["type"] for name, field in described["mappings"]["properties"].items()}
    assert described["mappings"]["dynamic"] == "strict"
    assert {types[name] for name in ("identifiers", "tags", "section", "visibility")} == {"keyword"}
    abandoned, foreign = f"{cluster.prefix}-1000-0123abcd", f"{cluster.prefix}-2024"
    cluster.request("PUT", f"/{abandoned}", {"mappings": described["mappings"]})
    cluster.request("PUT", f"/{foreign}")
    index(rebuild=True)
    (new,) = indexes(cluster).keys() - {foreign}
    assert new not in (old, abandoned) and foreign in indexes(cluster)
    assert list(indexes(cluster)[new]["aliases"]) == [cluster.prefix]


def test_rejected_item_is_named_and_the_next_run_finishes_the_job(cluster):
    write("b", "cabbage", tags=["x" * 40_000])
    write("c", "cabbage", doc_id="c" * 600)
    with pytest.raises(MarketdayError, match=r"rejected 1 of the changes:\nb: illegal_argument"):
        index()
    write("b", "cabbage")
    changes = index()
    assert (changes.added, changes.unchanged) == (1, 2)


def test_other_format_needs_a_rebuild(cluster):
    index()
    cluster.request("PUT", f"/{cluster.prefix}/_mapping", {"_meta": {"marketday": 0}})
    with pytest.raises(MarketdayError, match=r"format 0.*`rebuild=True`"):
        index()
    assert index(rebuild=True).added == len(Workspace().docs.search("cabbage")) == 1


def test_another_programs_index_is_not_changed(cluster):
    cluster.request("PUT", f"/{cluster.prefix}")
    for rebuild in (False, True):
        with pytest.raises(MarketdayError, match="did not create"):
            index(rebuild=rebuild)
    assert list(indexes(cluster)) == [cluster.prefix]


def test_deleting_a_document_that_is_already_deleted_is_not_a_failure(cluster):
    index()
    backend = OpenSearchBackend(cluster.url)
    backend.apply("documents", [], ["never-indexed", "a"])
    assert backend.fingerprints("documents") == {}


def test_fingerprints_are_read_past_the_first_batch(cluster, monkeypatch):
    monkeypatch.setattr("marketday.search.opensearch.connection._BATCH_SIZE", 2)
    for name in "bcde":
        write(name)
    assert (index().added, index().unchanged) == (5, 5)


def test_bulk_request_does_not_create_an_index_when_the_alias_is_missing(cluster):
    (failure,) = cluster.bulk(cluster.prefix, [{"_id": "a", "_source": {}}])
    assert failure["error"]["type"] == "index_not_found_exception"
    assert indexes(cluster) == {}


def test_only_the_items_that_a_busy_server_rejected_are_retried():
    sent = []

    def response(request):
        sent.append([json.loads(line)["delete"]["_id"] for line in request.body.splitlines()])
        results = [{"status": 200}, {"status": 429, "error": {}}][: len(sent[-1])]
        return 200, {"items": [{"delete": result} for result in results]}

    actions = [{"_op_type": "delete", "_id": key} for key in "ab"]
    with stand_in(response) as host:
        assert list(OpenSearchConnection(f"http://{host}/p").bulk("p", actions)) == []
    assert sent == [["a", "b"], ["b"]]


def test_scan_that_misses_a_shard_is_an_error():
    page = {"_scroll_id": "s", "_shards": {"total": 2, "successful": 1}, "hits": {"hits": [{}]}}
    with (
        stand_in(lambda _: (200, page)) as host,
        pytest.raises(MarketdayError, match="incomplete results"),
    ):
        list(OpenSearchConnection(f"http://{host}/p").scan({}))


@pytest.mark.parametrize("status", [401, 400])
@pytest.mark.parametrize("in_url", [True, False])
def test_password_reaches_the_server_and_no_message_or_log(monkeypatch, caplog, status, in_url):
    logins = []

    def response(request):
        logins.append(b64decode(request.headers["authorization"].split()[1]))
        return status, {"error": {"type": "refused", "reason": "no"}}

    caplog.set_level(logging.DEBUG)
    with stand_in(response) as host, pytest.raises(MarketdayError, match=str(status)) as raised:
        if not in_url:
            monkeypatch.setenv("MARKETDAY_SEARCH_USER", "me")
            monkeypatch.setenv("MARKETDAY_SEARCH_PASSWORD", "hush/@#hush")
        monkeypatch.setenv("MARKETDAY_SEARCH", f"http://{'me:hush/@%23hush@' * in_url}{host}/p")
        Workspace().docs.search("cabbage")
    assert logins == [b"me:hush/@#hush"]
    assert "hush" not in caplog.text + "".join(traceback.format_exception(raised.value))


def test_no_connection_is_opened_until_every_file_is_valid(monkeypatch, run):
    (closed,) = free_ports(1)
    monkeypatch.setenv("MARKETDAY_SEARCH", f"http://me:hush@127.0.0.1:{closed}/p")
    write("a", revision=0)
    assert "OpenSearch" not in run("index", "articles", status=1).err
    write("a")
    said = run("index", "articles", status=1).err
    assert "cannot be reached" in said and "hush" not in said


@pytest.mark.parametrize("rest", ["", "/", "/Upper", "/a*", ":99999/p", "/p?x=1"])
def test_wrong_address_is_explained_without_being_quoted(rest):
    with pytest.raises(UsageError, match="index prefix") as raised:
        OpenSearchConnection(f"http://me:hush@127.0.0.1{rest}")
    assert "hush" not in str(raised.value)


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(UsageError, match=r"\[opensearch\]"):
        OpenSearchConnection("http://127.0.0.1:1/p")
