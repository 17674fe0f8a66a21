"""The practice market: its routes, its options and its queue of faults."""

import random
import re
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle
from typing import Final, Literal, Self

from marketday.practice.faults import PASSING, Fault, spoiled_response
from marketday.practice.generate import Quote
from marketday.practice.render import COLUMNS, PagedQuotes, QuotePage, as_html, as_json
from marketday.practice.server import Handler, Request, Response, Server

_API_PATH: Final = "/api/prices"
_HTML_PATH: Final = re.compile(r"/prices/(\d+)\.html")
_NOT_FOUND: Final = Response(b"Not Found", 404, content_type="text/plain")
_BAD_PAGING: Final = Response(b"page and size count from 1", 400, content_type="text/plain")

FaultFunction = Callable[[Request, Response], Response]
Action = Callable[[], object]


@dataclass(eq=False, repr=False)
class PracticeMarket:
    """Serves `quotes`, newest first, at /prices/N.html and /api/prices inside a `with` block.

    Any field may be changed while it runs. To edit `quotes` in place in the middle of a
    crawl, use `after` or `every`, whose actions run between two pages.
    """

    quotes: Sequence[Quote]
    page_size: int = 20
    declares_total: bool = True
    encoding: str = "utf-8"
    table_id: str = "prices"
    columns: Mapping[str, str] = field(default_factory=lambda: dict(COLUMNS))
    past_end: Literal["repeat", "empty", "404"] = "repeat"
    largest_page: int = 1000
    filters_by_date: bool = True
    robots: Response = _NOT_FOUND
    delay: float = 0.0

    def __post_init__(self) -> None:
        self.requests: list[Request] = []
        self.spoiled: Counter[Fault] = Counter()
        self._routes: dict[str, Handler] = {}
        self._faults: defaultdict[int, deque[Fault | FaultFunction]] = defaultdict(deque)
        self._actions: defaultdict[int, list[Action]] = defaultdict(list)
        self._served = 0
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._server = Server(self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        return self._server.url

    @property
    def pages(self) -> int:
        """The number of HTML pages."""
        return self._whole_list().last

    def route(self, path: str, handler: Handler) -> None:
        """Add a page, or replace one of the market's own."""
        self._routes[path] = handler

    def after(self, requests: int, action: Action) -> None:
        """Run `action` once that many further requests have been answered."""
        with self._lock:
            self._actions[self._served + requests].append(action)

    def every(self, requests: int, action: Action) -> None:
        """Run `action` each time that many further requests have been answered."""

        def run_and_repeat() -> None:
            action()
            self.after(requests, run_and_repeat)

        self.after(requests, run_and_repeat)

    def spoil(self, page: int, fault: Fault | FaultFunction, times: int = 1) -> None:
        """Inject a fault into the next `times` responses for that page, as HTML or JSON."""
        with self._lock:
            self._faults[page].extend([fault] * times)

    def storm(self, share: float, seed: int = 0, faults: Sequence[Fault] = PASSING) -> None:
        """Inject one fault each into a random `share` of the HTML pages, cycling over `faults`."""
        chosen = random.Random(seed).sample(range(1, self.pages + 1), round(self.pages * share))
        for page, fault in zip(chosen, cycle(faults)):
            self.spoil(page, fault)

    def heal(self) -> None:
        """Drop the faults that have not been served yet."""
        with self._lock:
            self._faults.clear()

    def _handle(self, request: Request) -> Response:
        handler = self._routes.get(request.path)
        if request.path == "/robots.txt":
            return handler(request) if handler else self.robots
        request = replace(request, page=_page_number(request))
        with self._lock:
            self.requests.append(request)
            self._served += 1
            respond = partial(handler, request) if handler else self._prepare(request)
            for action in self._actions.pop(self._served, ()):
                action()
        if self.delay:
            time.sleep(self.delay)
        return respond()

    def _prepare(self, request: Request) -> Callable[[], Response]:
        """Read the quotes now, under the lock. A fault function may block, so it runs later."""
        faults = self._faults.get(request.page or 0)
        fault = faults.popleft() if faults else None
        if callable(fault):
            return partial(fault, request, self._response(request, None))
        response = self._response(request, fault)
        return lambda: response

    def _response(self, request: Request, fault: Fault | None) -> Response:
        if request.path == _API_PATH:
            size = _positive_int(request.params.get("size") or str(self.page_size))
            if not (request.page and size):
                return _BAD_PAGING
            paged = self._filtered_list(request.params, min(size, self.largest_page))
            return self._render_page(paged, request.page, self._as_json, fault)
        paged = self._whole_list()
        if not request.page or (request.page > paged.last and self.past_end == "404"):
            return _NOT_FOUND
        number = min(request.page, paged.last) if self.past_end == "repeat" else request.page
        return self._render_page(paged, number, self._as_html, fault)

    def _render_page(
        self,
        paged: PagedQuotes,
        number: int,
        render: Callable[[QuotePage], Response],
        fault: Fault | None,
    ) -> Response:
        page = paged.page(number)
        intact = render(page)
        if fault is None:
            return intact
        response = spoiled_response(fault, paged, page, render)
        if response != intact:
            self.spoiled[fault] += 1
        return response

    def _whole_list(self) -> PagedQuotes:
        quotes = self.quotes
        return PagedQuotes(quotes, range(len(quotes)), self.page_size)

    def _filtered_list(self, params: Mapping[str, str], size: int) -> PagedQuotes:
        quotes, first, last = self.quotes, params.get("from", ""), params.get("to", "")
        if not (self.filters_by_date and (first or last)):
            return PagedQuotes(quotes, range(len(quotes)), size)
        last = last or "9999-12-31"
        return PagedQuotes(
            quotes, [i for i, q in enumerate(quotes) if first <= q.date <= last], size
        )

    def _as_json(self, page: QuotePage) -> Response:
        return as_json(page, declares_total=self.declares_total)

    def _as_html(self, page: QuotePage) -> Response:
        return as_html(
            page,
            columns=self.columns,
            table_id=self.table_id,
            declares_total=self.declares_total,
            encoding=self.encoding,
        )


def _page_number(request: Request) -> int | None:
    if request.path == _API_PATH:
        return _positive_int(request.params.get("page") or "1")
    if match := _HTML_PATH.fullmatch(request.path):
        return _positive_int(match[1])
    return 1 if request.path == "/" else None


def _positive_int(text: str) -> int | None:
    return (int(text) or None) if text.isdecimal() else None
