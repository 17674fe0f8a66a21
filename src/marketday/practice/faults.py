"""The faults that the practice market can inject into a response."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Final

from marketday.practice.render import PagedQuotes, QuotePage
from marketday.practice.server import Response


class Fault(StrEnum):
    """Each value completes the sentence "The site answered with …"."""

    UNAVAILABLE = "status 503"
    RESET = "a reset connection"
    STALL = "endless silence"
    EMPTY = "an empty body"
    ERROR_PAGE = "an error page marked OK"
    CUT = "a body cut off in the middle"
    SHORT = "a page that lacks rows"
    WRONG_PAGE = "the wrong page"
    SHUFFLED = "rows in an unstable order"
    SLOW_DOWN = "a request to slow down"


# Temporary faults that a quick retry fixes. The other three make a crawler wait, or can be detected
# only if the rows have ids.
PASSING: Final = tuple(f for f in Fault if f not in (Fault.STALL, Fault.SLOW_DOWN, Fault.SHUFFLED))

_ERROR_PAGE: Final = (
    "<html><head><title>系统繁忙</title></head><body><h1>系统繁忙，请稍后再试</h1></body></html>"
)


def spoiled_response(
    fault: Fault, paged: PagedQuotes, page: QuotePage, render: Callable[[QuotePage], Response]
) -> Response:
    """The response with the fault. A fault may change nothing, such as SHORT on an empty page."""
    match fault:
        case Fault.UNAVAILABLE:
            return Response(b"Service Unavailable", 503, content_type="text/plain")
        case Fault.SLOW_DOWN:
            return Response(b"Too Many Requests", 429, {"Retry-After": "1"}, "text/plain")
        case Fault.RESET:
            return Response(delivery="reset")
        case Fault.STALL:
            return Response(delivery="stall")
        case Fault.ERROR_PAGE:
            return Response(_ERROR_PAGE.encode())
        case Fault.EMPTY:
            return replace(render(page), body=b"")
        case Fault.CUT:
            return _truncated(render(page))
        case Fault.SHORT:
            return render(replace(page, rows=page.rows[: len(page.rows) * 3 // 4]))
        case Fault.WRONG_PAGE:
            return render(paged.page(1 if page.number > 1 else min(2, paged.last)))
        case Fault.SHUFFLED:
            return render(_shuffled(page, paged))


def _truncated(response: Response) -> Response:
    body = response.body
    start, end = (body.find(b"<tbody>"), body.find(b"</tbody>"))
    middle = (start + end) // 2 if start >= 0 else len(body) // 2
    return replace(response, body=body[:middle], delivery="unframed")


def _shuffled(page: QuotePage, paged: PagedQuotes) -> QuotePage:
    # The first page has no previous page, so it repeats rows of the second.
    neighbour = paged.page(page.number - 1 or 2)
    repeats = neighbour.rows[-max(1, len(page.rows) // 4) :][: len(page.rows)]
    return replace(page, rows=repeats + page.rows[len(repeats) :])
