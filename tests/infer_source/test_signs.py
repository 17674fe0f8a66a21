"""A sign of more rows is followed. If it cannot be, it is reported and the crawl holds back."""

import json
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.infer_source import probe
from marketday.practice import Response, generate
from tests.support.unknown_sites import (
    QUOTES,
    as_csv,
    as_json,
    as_xml,
    crawl,
    infer,
    link,
    on_page,
    page,
    records,
    table,
    truth,
)

ROWS = QUOTES[:17]
SIZE = 7  # not a round number, so that only the sign under test shows that there is more


def body(rows, **keys):
    return as_json({"items": records(rows), **keys})


def serve_api(site, parameter, reply, rows=ROWS, size=SIZE):
    """`reply` gets a page's rows, and the value of `parameter` for the next page or None."""
    is_number = parameter in ("page", "pageNo")
    is_token = parameter.lower().endswith(("token", "cursor", "marker", "id"))

    def answer(request):
        headers = {name.lower(): value for name, value in dict(request.headers).items()}
        sent = request.params.get(parameter) or headers.get(parameter)
        position = len(sent or "") if is_token else int(sent or is_number)
        start = max(position - 1, 0) * size if is_number else position
        following = position + 1 if is_number else start + size
        following = "t" * following if is_token else following
        return reply(rows[start : start + size], following if start + size < len(rows) else None)

    site.route("/api", answer)
    return f"{site.url}/api"


def assert_complete(site, rows=ROWS):
    report, stored = crawl(site)
    assert (report.complete, stored) == (True, truth(rows))


def assert_held_back(site, found):
    assert "NOT THE WHOLE LIST" in " ".join(found.warnings)
    assert "is the whole list" not in " ".join(found.guesses)
    report, stored = crawl(site)
    assert (report.complete, stored) == (False, {})


def header(name, value):
    return {"headers": {name: str(value)} if value else {}}


FOLLOWED = {
    "flag only when true": (
        "resultOffset",
        lambda rows, n: body(rows, **({"exceededTransferLimit": True} if n else {})),
    ),
    "last flag": ("pageNo", lambda rows, n: body(rows, isLastPage=not n)),
    "dotted link": (
        "$skiptoken",
        lambda rows, n: body(
            rows, **({"@odata.nextLink": f"/api?a=1&$skiptoken={n}"} if n else {})
        ),
    ),
    "dotted count": ("$skip", lambda rows, n: body(rows, **{"odata.count": len(ROWS)})),
    "list of links": (
        "token",
        lambda rows, n: body(
            rows,
            links=[{"href": "/api", "rel": "self"}]
            + [{"href": f"/api?token={n}", "rel": "next"}] * bool(n),
        ),
    ),
    "token": ("continuationToken", lambda rows, n: body(rows, continuation=n)),
    "header cursor": ("cursor", lambda rows, n: as_csv(rows, **header("X-Next-Cursor", n))),
    "header page": ("page", lambda rows, n: as_csv(rows, **header("X-Next-Page", n))),
    "header sent back": (
        "x-continuation-token",
        lambda rows, n: as_json(records(rows), **header("X-Continuation-Token", n)),
    ),
    "header with fields": (
        "page",
        lambda rows, n: as_csv(rows, **header("X-Pagination", json.dumps({"HasNext": bool(n)}))),
    ),
    "xml token": ("marker", lambda rows, n: as_xml(rows, f"<NextMarker>{n or ''}</NextMarker>")),
    "xml total": ("pageNo", lambda rows, n: as_xml(rows, f"<totalCount>{len(ROWS)}</totalCount>")),
    "script count": ("page", lambda rows, n: page(f"{table(rows)}<script>pageCount = 3</script>")),
    "number as flag": ("pageNo", lambda rows, n: body(rows, more=int(bool(n)))),
    "short name": ("pageNo", lambda rows, n: body(rows, totCnt=len(ROWS))),
    "total as float": ("pageNo", lambda rows, n: body(rows, total=float(len(ROWS)))),
    "total in each row": (
        "pageNo",
        lambda rows, n: as_json([row | {"total_count": len(ROWS)} for row in records(rows)]),
    ),
    "last link": (
        "page",
        lambda rows, n: as_csv(rows, **header("Link", '</api?page=3>; rel="last"')),
    ),
    "htmx": (
        "page",
        lambda rows, n: page(table(rows) + f"<div hx-get='/api?page={n}'></div>" * bool(n)),
    ),
    **{
        label: ("from", lambda rows, n, a=label: page(table(rows) + link(f"?from={n}", a, n)))
        for label in ("Weiter", "次へ", "Older entries")
    },
    "load more": ("offset", lambda rows, n: page(table(rows) + "<button>Load more</button>")),
}


@pytest.mark.parametrize("case", FOLLOWED)
@pytest.mark.slow
def test_sign_of_more_rows_is_followed(site, case):
    found, _ = infer(serve_api(site, *FOLLOWED[case]))
    assert "WHOLE LIST" not in " ".join(found.warnings)
    assert_complete(site)


@pytest.mark.slow
def test_round_number_of_rows_is_tried_on_a_site_that_refuses_unknown_parameters(site):
    def answer(request):
        if set(request.params) - {"$offset"}:
            return Response(status=400)
        return as_csv(QUOTES[int(request.params.get("$offset", 0)) :][:50])

    site.route("/api", answer)
    infer(f"{site.url}/api")
    assert_complete(site, QUOTES)


def test_two_pages_counted_from_zero_are_found_without_a_sign(site):
    site.route("/api", lambda r: body(ROWS[int(r.params.get("page", 0)) * 9 :][:9]))
    infer(f"{site.url}/api")
    assert_complete(site)


@pytest.mark.parametrize("rows", [ROWS, ROWS[:14], ROWS[:5]], ids=len)
def test_chain_may_end_with_a_null_list(site, rows):
    def answer(request):
        start = len(request.params.get("cursor", ""))
        items = records(rows[start : start + SIZE]) or None
        return as_json({"items": items, "next_cursor": items and "t" * (start + SIZE)})

    site.route("/api", answer)
    found, source = infer(f"{site.url}/api")
    assert source.paging.by == "cursor"
    assert "could not be read" not in " ".join(found.warnings)
    assert_complete(site, rows)


@pytest.mark.slow
def test_empty_page_that_leads_on_does_not_end_a_chain(site):
    pages = [ROWS[:7], [], ROWS[7:14], ROWS[14:]]

    def answer(request):
        n = len(request.params.get("cursor", ""))
        return body(pages[n], next_cursor="t" * (n + 1) if n < 3 else None)

    site.route("/api", answer)
    infer(f"{site.url}/api")
    assert_complete(site)


FIRST = ROWS[:SIZE]


def html(extra, rows=FIRST):
    return page(table(rows) + extra)


UNFOLLOWABLE = {
    "flag beats total": body(FIRST, total=SIZE, truncated=True),
    "last is false": body(FIRST, meta=[{"last": False}]),
    "token": body(FIRST, _scroll_id="c2Nhbg"),
    "link to the same rows": body(FIRST, next="/api?from=x"),
    "wrapped total": body(FIRST, total={"value": 17}),
    "full page": body(FIRST, per_page=SIZE),
    "status 206": as_csv(FIRST, status=206, headers={"Content-Range": "0-6/*"}),
    "xml flag": as_xml(FIRST, "<IsTruncated>true</IsTruncated>"),
    "call": html("<script>createPageHTML(3, 0, 'index', 'html')</script>"),
    "library": html("<script>laypage.render({elem: 'p', count: 17})</script>"),
    "server side": html("<script>$('table').DataTable({serverSide: true})</script>"),
    "hidden field": html("<input type=hidden id=totalPage value=3>"),
    "page menu": html("<select name=jumpPage><option>1<option>2</select>"),
    "more in a div": html("<div class=list-more>加载更多</div>"),
    "notice": html("Only the first 7 results are shown."),
    "rows remain": body(FIRST, remaining=10),
    "full page links to itself": html("<a href=?x=y>Next</a>", QUOTES[:20]),
    "range": html("Showing 7 results of 17"),
    "page size is no total": html("20 rows <button>Next</button>", QUOTES[:20]),
    "list as cursor": body(FIRST, search_after=[1, 2]),
    "German": html("Seite 1 von 3"),
    "Japanese": html("全17件中"),
    "fraction": html("<button>‹</button> 1 / 3 <button>›</button>"),
    "show all": html("<button>Show all</button>"),
    "open range": as_csv(FIRST, headers={"Content-Range": "0-6/*"}),
    "limit is no total": html("Results are limited to 7 rows"),
    "latest is no total": html("Showing the latest 7 entries"),
    "larger total": body(FIRST, total=SIZE, grandTotal=17),
    "summary may count rows": body(FIRST, summary={"total": 17}),
    "limit of an API": body(generate(days=60, products=9)[:500]),
}


@pytest.mark.parametrize("case", UNFOLLOWABLE)
@pytest.mark.slow
def test_sign_that_cannot_be_followed_holds_the_crawl_back(site, case):
    site.route("/api", lambda _: UNFOLLOWABLE[case])
    assert_held_back(site, infer(f"{site.url}/api")[0])


def test_larger_limit_that_gives_more_rows_is_a_sign(site):
    site.route("/api", lambda request: as_csv(QUOTES[: int(request.params.get("limit", 20))]))
    found, _ = infer(f"{site.url}/api")
    assert "more rows with limit=40" in " ".join(found.warnings)
    assert_held_back(site, found)


@pytest.mark.slow
def test_link_to_all_rows_is_a_sign(site):
    site.route("/api", lambda r: html(link("?all=y", "Show all"), ROWS if r.params else FIRST))
    assert_held_back(site, infer(f"{site.url}/api")[0])


def test_open_range_is_complete_if_the_next_offset_is_empty(site):
    url = serve_api(
        site, "offset", lambda rows, _: as_csv(rows, **header("Content-Range", "0-6/*")), FIRST
    )
    infer(url)
    assert_complete(site, FIRST)


@pytest.mark.parametrize("wrong", [body([]), Response(status=404), body(FIRST)])
def test_one_wrong_reply_to_a_guess_is_not_believed(site, wrong):
    faults = [wrong]

    def answer(request):
        number = int(request.params.get("page", 1))
        return faults.pop() if number == 2 and faults else body(on_page(number, ROWS, SIZE))

    site.route("/api", answer)
    infer(f"{site.url}/api")
    assert_complete(site)


@pytest.mark.parametrize("served", [17, 14])
def test_chain_longer_than_the_walk_keeps_its_total(site, monkeypatch, served):
    monkeypatch.setattr(probe, "_MAX_PAGES", 3)
    url = serve_api(
        site, "cursor", lambda rows, n: body(rows, total=17, next_cursor=n), ROWS[:served], 2
    )
    assert infer(url)[1].paging.total
    assert crawl(site)[0].complete == (served == 17)


@pytest.mark.parametrize("keys", [{"note": "Limited to 17 rows"}, {"total": 17, "grandTotal": 40}])
def test_pages_that_end_at_a_limit_are_not_the_whole_list(site, keys):
    assert_held_back(site, infer(serve_api(site, "page", lambda rows, _: body(rows, **keys)))[0])


def test_offset_may_start_in_the_middle_of_a_page(site):
    infer(serve_api(site, "offset", lambda rows, _: body(rows), size=6) + "?offset=3")
    assert_complete(site)


@pytest.mark.slow
def test_unreadable_page_after_the_last_is_reported(site):
    found, _ = infer(serve_api(site, "page", lambda rows, _: body(rows) if rows else as_json({})))
    assert "The page after the last has no list" in " ".join(found.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "extra",
    [
        "<aside><a href=?news=2>2</a> <a href=?news=3>3</a> <a href=?news=2>Next</a></aside>",
        "<a rel=next href=/news>Next: the market is closed on Monday</a>",
    ],
)
def test_pager_of_other_content_is_only_reported(site, extra):
    site.route("/api", lambda _: html(extra))
    assert "other content" in " ".join(infer(f"{site.url}/api")[0].warnings)
    assert_complete(site, FIRST)


def test_last_page_that_still_says_more_is_not_the_end(site):
    url = serve_api(site, "page", lambda rows, _: body(rows, has_more=True))
    assert_held_back(site, infer(url)[0])


def test_token_that_gives_another_page_each_time_is_not_used(site):
    sent = [0]

    def answer(request):
        sent[0] = sent[0] + SIZE if "scroll_id" in request.params else 0
        return body(QUOTES[sent[0] : 45][:SIZE], scroll_id="c2Nhbg")

    site.route("/api", answer)
    assert_held_back(site, infer(f"{site.url}/api")[0])


COMPLETE = {
    "no more": body(FIRST, has_more=False, cursor="c2Nhbg"),
    "total": body(QUOTES[:20], total=20, nextPage=2),
    "other values": body(FIRST, next_update="tomorrow", count=SIZE, next=None),
    "pager of one page": html("<script>createPageHTML(1, 0, 'index', 'html')</script>"),
    "other scripts": html("<script>var count = 300, done = false; trackPageView(12)</script>"),
    "limit not reached": html("最多显示200条"),
    "slide show": html("<button class=slick-next>Next</button><a href=/news>View more</a>"),
    "quota": body(FIRST, quota={"total": 1000}),
    "sum": body(FIRST, summary={"total": 9120, "unit": "kg"}),
    "total of shards": body(FIRST, total=SIZE, _shards={"total": 50}, summary={"total": 9120}),
    "total before a filter": body(FIRST, recordsTotal=830, recordsFiltered=SIZE),
    "weight": html("Total: 830 kg"),
    "comments": html("<button>Load more comments</button>"),
    "link to itself as the last": as_csv(FIRST, **header("Link", '</api?page=1>; rel="last"')),
    "hidden button": html("<div class=load-more><button hidden>Load more</button></div>"),
    "file": as_csv(FIRST, headers={"Retry-After": "5", "X-RateLimit-Limit": "7"}),
}


@pytest.mark.parametrize("case", COMPLETE)
def test_complete_page_is_crawled_without_a_warning(site, case):
    site.route("/api", lambda _: COMPLETE[case])
    found, _ = infer(f"{site.url}/api")
    assert "list" not in " ".join(found.warnings).lower()
    assert ("is the whole list" in " ".join(found.guesses)) == case.startswith(("no more", "total"))
    assert_complete(site, QUOTES[: len(found.rows)])


@pytest.mark.slow
def test_round_number_of_rows_alone_is_only_reported(site):
    site.route("/api", lambda _: html("", QUOTES[:100]))
    found, _ = infer(f"{site.url}/api")
    assert "exactly 100 rows" in " ".join(found.warnings)
    assert_complete(site, QUOTES[:100])


@pytest.mark.parametrize(
    ("today", "later"),
    [
        ({"hasMore": 0}, {"hasMore": 1}),
        ({"last": True}, {"last": False}),
        ({"nextPage": 0}, {"nextPage": 2}),
        ({"limit": 9}, {"limit": 9}),
    ],
)
def test_crawl_notices_when_one_page_is_no_longer_enough(site, today, later):
    replies = [body(FIRST, **today)]
    site.route("/api", lambda _: replies[-1])
    infer(f"{site.url}/api")
    assert_complete(site, FIRST)
    replies.append(body(ROWS[:9], **later))
    assert not crawl(site)[0].complete


def test_saved_page_of_a_longer_list_gets_a_warning():
    Path("saved.json").write_bytes(body(FIRST, total=17).body)
    found = Workspace("store").inspect("saved.json")
    assert "one page of a longer list: it declares 17 rows" in " ".join(found.warnings)
