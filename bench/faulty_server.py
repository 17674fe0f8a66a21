"""Serves a site on loopback, with faults that pass or last, and counts the requests."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum, auto
from typing import Self
from urllib.parse import urlencode

from bench.source_kinds import Page, Site, html
from marketday.practice import Request, Response
from marketday.practice.server import Server

_NOT_FOUND = Response(b"Not Found", 404, content_type="text/plain")
_LOGIN = html('<form method="post"><input name="user"><input type="password" name="key"></form>')


class Fault(StrEnum):
    UNAVAILABLE = auto()
    RESET = auto()
    EMPTY_BODY = auto()
    ERROR_PAGE = auto()
    CUT = auto()
    CUT_AT_ROW = auto()
    SHORT = auto()
    FEW_ROWS = auto()
    EMPTY_TABLE = auto()
    LATEST = auto()
    LOGIN = auto()


class FaultyServer:
    """Each `passing` fault strikes its address once. `lasting` strikes after half of the tables."""

    def __init__(self, site: Site, passing: Mapping[str, Fault], lasting: Fault | None) -> None:
        self._site, self._passing, self._lasting = site, dict(passing), lasting
        self._served: set[str] = set()
        self._lock = threading.Lock()
        self.requests = 0
        """All but those for robots.txt."""

    def __enter__(self) -> Self:
        self._server = Server(self._handle)
        self.url = self._server.url
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def _handle(self, request: Request) -> Response:
        address = request.path + (f"?{urlencode(request.params)}" if request.params else "")
        with self._lock:
            self.requests += address != "/robots.txt"
            if not (page := self._site.tables.get(address)):
                return _LOGIN if address == "/login" else self._site.others.get(address, _NOT_FOUND)
            fault = self._next_fault(address)
        return self._spoiled(page, fault) if fault else page.render(page.rows)

    def _next_fault(self, address: str) -> Fault | None:
        if self._lasting and len(self._served) >= len(self._site.tables) // 2:
            would_loop = self._lasting == Fault.LATEST and address == self._site.latest
            return None if would_loop else self._lasting
        self._served.add(address)
        return self._passing.pop(address, None)

    def _spoiled(self, page: Page, fault: Fault) -> Response:
        rows, whole, row_end = page.rows, page.render(page.rows), self._site.row_end
        middle = len(whole.body) // 2
        match fault:
            case Fault.UNAVAILABLE:
                return Response(b"Service Unavailable", 503, content_type="text/plain")
            case Fault.RESET:
                return Response(delivery="reset")
            case Fault.EMPTY_BODY:
                return replace(whole, body=b"")
            case Fault.ERROR_PAGE:
                return html("<h1>系统繁忙，请稍后再试</h1>")
            case Fault.CUT | Fault.CUT_AT_ROW:
                end = whole.body.index(row_end, middle) + len(row_end)
                end -= 20 if fault == Fault.CUT else 0  # inside that row
                return replace(whole, body=whole.body[:end], delivery="unframed")
            case Fault.SHORT:
                return page.render(rows[: len(rows) * 3 // 4])
            case Fault.FEW_ROWS:
                return page.render(rows[: len(rows) // 5])
            case Fault.EMPTY_TABLE:
                return page.render([])
            case Fault.LATEST:
                return Response(status=302, headers={"Location": self._site.latest})
            case Fault.LOGIN:
                return Response(status=302, headers={"Location": "/login"})
