from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from marketday.crawler import runner
from marketday.crawler.runner import clashing_names, require_valid
from marketday.practice import Response
from marketday.practice.server import Server
from marketday.sources.catalog import Catalog


def test_name_clashes_only_if_its_definitions_differ():
    ecb, xinfadi = map(Catalog().find, ["ecb", "xinfadi"])
    other = xinfadi.model_copy(update={"name": "ecb"})
    clashing = clashing_names([ecb, xinfadi, other, xinfadi, ecb])
    assert clashing == {"ecb"}
    assert require_valid(xinfadi, clashing) is xinfadi
    with pytest.raises(UsageError, match='Two definitions are named "ecb"'):
        require_valid(ecb, clashing)


def test_finished_source_keeps_no_connection_open(monkeypatch):
    def answer(request):
        connections.append(len(server._clients))
        return Response(b"product,avg\nleek,2\n", 404 if request.path == "/robots.txt" else 200)

    monkeypatch.setattr(runner, "_MAX_THREADS", 1)
    connections, server = [], Server(answer)
    paths = [Path(f"s{n}.toml") for n in range(6)]
    for path in paths:
        path.write_text(f"""
            request.url = "{server.url}/prices.csv"
            table.format = "csv"
            columns = {{ product = "product", avg = "avg" }}
            values = {{ date = "2025-06-10", market = "m", currency = "EUR" }}
        """)
    reports = Workspace().crawl(*paths, rate=0)
    server.stop()
    assert all(report.complete for report in reports)
    assert max(connections) <= 2  # the server may not have noticed the last one's end
