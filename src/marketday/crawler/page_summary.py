"""Parses a response into its rows, and into the summary that the proof works with."""

import re
import unicodedata
from array import array
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus

from xxhash import xxh3_64_intdigest

from marketday.crawler import delivery
from marketday.errors import Cause, PageError
from marketday.extract import Cells, Document
from marketday.extract.layout import Pick
from marketday.http import links
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.messages import RecordRef, Request, Response
from marketday.prove import PageRequest, PageSummary
from marketday.sources import Source

_BLANK_CELLS = frozenset(["", "-", "--", "—", "–", "0", "0.0", "0.00", "0,00", "N/A", "null"])
_COUNT = re.compile(r"\d{1,3}(?:[,. '\xa0]\d{3})+(?!\d)|\d+")


def read_page(
    source: Source,
    expected: PageRequest,
    response: Response,
    ref: RecordRef,
    fetched: datetime,
    request: Request | None = None,
) -> tuple[PageSummary, ParsedPage]:
    """Raise PageError if the response alone shows that it is not the whole page requested.

    The `request` is needed only if it was redirected.
    """
    body, at = xxh3_64_intdigest(response.body), delivery.produced_at(response, fetched)
    redirect = delivery.find_redirect(source.request, request, response) if request else None
    if redirect and request and source.follow and links.is_alias(request, response, source.follow):
        redirect = None
    if response.status == HTTPStatus.NO_CONTENT or response.status in source.request.empty:
        total = 0 if source.paging.total else None
        nothing = PageSummary(ref, at, (), (), body, total=total, more=False, redirect=redirect)
        expected.check(nothing)
        return nothing, ParsedPage(Cells(0, {}), (), source)
    paging, follow, encoding = source.paging, source.follow, source.request.encoding
    document = Document(response, source.table.encoding, encoding)
    page, paginator = _parse(document, source, expected), paging.paginator
    cells = page.cells
    next_page = paginator.next_page(document, expected.number, encoding)
    sign = paginator.sign_of_more(document, source.table, cells.listed, encoding)
    has_pager = paging.next or paginator.is_chained
    summary = PageSummary(
        record=ref,
        at=at,
        days=page.days,
        row_hashes=_row_hashes(cells),
        body=body,
        ids=None if cells.ids is None else _hashes(cells.ids),
        total=_total(document, source, cells),
        pages=read_count(document, paging.pages, "number of pages") if cells.count else None,
        more=True if next_page or sign else False if has_pager and document.is_whole else None,
        next_page=next_page if paginator.is_chained else None,
        links=links.links_on(document, follow, encoding)
        if follow and not paginator.is_paged
        else (),
        fingerprint=_fingerprint(cells, source),
        prices=_count_prices(cells),
        end_marked=delivery.is_end_marked(document),
        redirect=redirect,
    )
    expected.check(summary)
    within_list = cells.count and (summary.total is None or expected.offset < summary.total)
    if within_list and (expected.exact or paginator.is_chained):
        shown = read_count(document, paging.number, "page number")
        if shown is not None and str(shown) != response.context["page"]:
            raise PageError(f"says that it is page {shown}", cause=Cause.WRONG_PAGE)
    return summary, page


def summarize_document(page: ParsedPage, delivered: PageSummary) -> PageSummary:
    """Adds a listed document's rows to the facts of its delivery."""
    rows, prices = _row_hashes(page.cells), _count_prices(page.cells)
    return replace(delivered, days=page.days, row_hashes=rows, prices=prices)


def _parse(document: Document, source: Source, expected: PageRequest) -> ParsedPage:
    def check_success(*, has_rows: bool) -> None:
        if has_rows or not (source.table.empty and document.pick_all(source.table.empty)):
            delivery.check_success(document, source.request, has_rows=has_rows)

    try:
        page = parse_page(document, source)
    except PageError as error:
        if error.cause != Cause.TRUNCATED:
            check_success(has_rows=False)
        # Some APIs write the empty list after their last page as null. On page 1 it is an error.
        if error.cause != Cause.NULL_LIST or expected.number == 1:
            raise
        return ParsedPage(Cells(0, {}), (), source)
    check_success(has_rows=bool(page.days))
    return page


def _fingerprint(cells: Cells, source: Source) -> int | None:
    """Leaves out `extra`, which may show the time of the request, and what the request supplies."""
    left_out = cells.fields.keys() & {"extra", *source.fields_from_request}
    paging = source.paging
    is_seldom_compared = paging.total and paging.paginator.is_paged and not source.confirm
    if not left_out or (left_out == {"extra"} and is_seldom_compared):
        return None
    return sum(_row_hashes(cells, left_out))


def _count_prices(cells: Cells) -> int:
    columns = [cells.fields[name] for name in ("low", "avg", "high") if name in cells.fields]
    return sum(len(texts) - sum(map(_BLANK_CELLS.__contains__, texts)) for texts in columns)


def _row_hashes(cells: Cells, left_out: Container[str] = ()) -> Sequence[int]:
    columns = (
        t for name, t in cells.fields.items() if name != "rejection" and name not in left_out
    )
    lines = list(map("\x1f".join, zip(*columns, strict=True)))
    if cells.listed != cells.count:  # a wide table: all of its rows change together
        (whole,) = _hashes(["\n".join(lines)])
        lines = [f"{whole} {row}" for row in range(cells.listed)]
    return _hashes(lines)


def _total(document: Document, source: Source, cells: Cells) -> int | None:
    empty = source.table.empty
    if source.paging.total and not cells.count and empty and document.pick_all(empty):
        return 0
    return read_count(document, source.paging.total, "total")


def _hashes(texts: Iterable[str]) -> Sequence[int]:
    return array("Q", [xxh3_64_intdigest(text.encode(errors="replace")) for text in texts])


def read_count(document: Document, pick: Pick | None, what: str) -> int | None:
    if pick is None:
        return None
    text = unicodedata.normalize("NFKC", document.require(pick, what))
    numbers = _COUNT.findall(text)
    if len(numbers) != 1:
        detail = f'it reads "{text[:60]}"; use a pattern to select the number'
        raise PageError(
            f'must have exactly one number for the {what} at "{pick}"',
            cause=Cause.CHANGED_LAYOUT,
            detail=detail,
        )
    return int(re.sub(r"\D", "", numbers[0]))
