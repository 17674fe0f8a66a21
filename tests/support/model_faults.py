"""The faults of the model test. Each returns None where the rules cannot tell it from the truth."""

from dataclasses import dataclass, replace

from marketday.practice import Response
from tests.support.model_site import Index, Kind, Table, content, redirect, render


@dataclass(frozen=True)
class Exchange:
    """A request, the site's true answer, and what a fault may need to know."""

    kind: Kind
    rows: list
    path: str
    params: dict
    page: Table | Index | Response
    login_url: str
    is_stored: bool
    """The store has exactly the rows of this page."""

    @property
    def table(self):
        return self.page if isinstance(self.page, Table) and self.page.rows else None

    @property
    def is_only_page(self):
        return self.kind.split == "all" and self.kind.paging == "none"

    def instead(self, **params):
        return content(self.kind, self.rows, self.path, self.params | params)


def unavailable(x):
    return Response(status=503)


def reset(x):
    return Response(delivery="reset")


def empty_body(x):
    return replace(render(x.kind, x.page), body=b"", status=200)


def busy_page(x):
    return Response(b'<html><h1>Server busy</h1><a href="/">Home</a></html>')


def error_envelope(x):
    body = b'{"status": "error", "message": "Try later", "total": 0, "rows": []}'
    return Response(body, content_type="application/json")


def to_login(x):
    return redirect(f"{x.login_url}/login")


def to_latest(x):
    """The latest page has no pager, so for its own day it would claim that the day is shorter."""
    is_own_day = x.kind.paging != "none" and x.params.get("d") == x.rows[0].date
    return None if is_own_day else redirect("/latest")


def cut_unframed(x):
    """The body stops at the end of a line, and there is no Content-Length."""
    whole = render(x.kind, x.page)
    end = whole.body.find(b"\n", len(whole.body) * 3 // 4) + 1
    return replace(whole, body=whole.body[:end], delivery="unframed") if end else None


def no_rows(x):
    return x.page.cut_to(0) if isinstance(x.page, Index) else Table([], 0)


def one_row(x):
    return None if isinstance(x.page, Response) else x.page.cut_to(1)


def one_row_less(x):
    kind = x.kind
    is_checked = kind.total or kind.confirm or kind.numbered or x.is_only_page
    is_inside_chain = x.table and x.table.next and kind.states_size
    had_more = x.is_stored and kind.split in ("date", "links") and kind.paging == "none"
    return x.table.cut_to(-1) if x.table and (is_checked or is_inside_chain or had_more) else None


def no_next_link(x):
    is_known_full = x.table and (x.table.start or x.kind.states_size)
    return replace(x.table, next=None) if is_known_full and x.table.next else None


def another_day(x):
    """The oldest day, at the same position in its list."""
    if x.kind.split != "date" or not x.kind.shows_date or not x.table:
        return None
    return x.instead(d=x.rows[-1].date)


def date_dropped_by_pager(x):
    if x.kind.split != "date" or not x.kind.shows_date or not x.table or not x.table.start:
        return None
    newest = x.instead(d=x.rows[0].date)
    return newest if newest.rows and x.params["d"] != x.rows[0].date else None


def another_product(x):
    if x.kind.split not in ("product", "steps") or not x.table:
        return None
    if x.table.start and (x.kind.chained or len(x.table.rows) < x.kind.size):
        return None
    return x.instead(p="bean" if x.params["p"] == "apple" else "apple")


def newer_rows(x):
    """In the middle of a newest-first chain, rows of some other list."""
    is_chain = x.kind.split == "all" and x.kind.chained and x.kind.ordered
    if not is_chain or not x.table or x.rows[x.table.start - 1].date == x.rows[0].date:
        return None
    rows = [row._replace(date=x.rows[0].date, spec="other") for row in x.table.rows]
    return replace(x.table, rows=rows) if x.table.start else None


def redirect_of_one_address(x):
    """A lone address has simply moved, and one date that shows another is a closed day."""
    starts_list = not isinstance(x.page, Table) or not x.page.start
    has_peers = x.kind.split in ("product", "steps", "links") and x.path not in ("/", "/form")
    return to_latest(x) if has_peers or not starts_list else None


def stuck_cursor(x):
    if not x.kind.chained or not x.table or x.table.start < x.kind.size:
        return None
    return x.instead(cursor=x.table.start - x.kind.size)


def blank_prices(x):
    return x.table and replace(x.table, rows=[row._replace(price="") for row in x.table.rows])


def unstable_order(x):
    """Each page begins with the last row of the page before, if that is of the same day."""
    if not x.table or not x.table.start:
        return None
    before, (first, *rest) = x.rows[x.table.start - 1], x.table.rows
    return replace(x.table, rows=[before, *rest]) if before.date == first.date else None


ERRORS = [unavailable, reset, empty_body, busy_page, error_envelope, to_login]
PASSING = [
    *ERRORS,
    *(to_latest, cut_unframed, no_rows, one_row, one_row_less, no_next_link),
    *(another_day, another_product, newer_rows, blank_prices),
]
"""These strike one request."""
LASTING = [*ERRORS, to_latest, no_rows, one_row]
"""These strike every request, once the site has given some good replies."""
AT_ONE_ADDRESS = [*ERRORS, redirect_of_one_address, stuck_cursor, date_dropped_by_pager]
"""These strike every request for one address."""
