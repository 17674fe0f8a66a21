"""The ways in which a market's server spoils a page."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Final

from marketday.practice.render import Listing, Page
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


# The other three cost a crawler time, or can be noticed only where the rows have ids.
PASSING: Final = tuple(f for f in Fault if f not in (Fault.STALL, Fault.SLOW_DOWN, Fault.SHUFFLED))

BUSY: Final = (
    "<html><head><title>系统繁忙</title></head><body><h1>系统繁忙，请稍后再试</h1></body></html>"
)


def spoiled_response(
    fault: Fault, listing: Listing, page: Page, render: Callable[[Page], Response]
) -> Response:
    """The page with the fault. It stays sound if, say, it has no rows to lose."""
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
            return Response(BUSY.encode())
        case Fault.EMPTY:
            return replace(render(page), body=b"")
        case Fault.CUT:
            return _cut(render(page))
        case Fault.SHORT:
            return render(replace(page, rows=page.rows[: len(page.rows) * 3 // 4]))
        case Fault.WRONG_PAGE:
            return render(listing.page(1 if page.number > 1 else min(2, listing.last)))
        case Fault.SHUFFLED:
            return render(_shuffled(page, listing))


def _cut(response: Response) -> Response:
    body = response.body
    start, end = (body.find(b"<tbody>"), body.find(b"</tbody>"))
    middle = (start + end) // 2 if start >= 0 else len(body) // 2
    return replace(response, body=body[:middle], delivery="unframed")


def _shuffled(page: Page, listing: Listing) -> Page:
    # The first page has none before it, so it borrows from the second.
    neighbour = listing.page(page.number - 1 or 2)
    repeats = neighbour.rows[-max(1, len(page.rows) // 4) :][: len(page.rows)]
    return replace(page, rows=repeats + page.rows[len(repeats) :])
