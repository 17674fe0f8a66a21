"""Each test inspects an address with a date, and crawls it with the definition as written."""

from datetime import UTC, datetime, timedelta

import pytest

from marketday.practice import Response
from tests.support.dated_sites import (
    DAYS,
    EXAMPLE,
    TODAY,
    assert_crawls,
    grid,
    objects,
    open_days,
    parsed,
    quotes,
)
from tests.support.unknown_sites import as_json, infer, page

pytestmark = pytest.mark.slow

SUNDAY = next(day for n in range(9, 16) if (day := TODAY - timedelta(n)).weekday() == 6)
EARLY_DAY = next(day for day in DAYS if day.day <= 12 and day.day != day.month)


def serve_days(site, answer, format="%Y-%m-%d", given=EXAMPLE):
    site.route("/day", lambda request: answer(parsed(request.params.get("d"), format)))
    return f"{site.url}/day?d={given:{format}}"


def serve_ranges(site, answer, first=DAYS[9], last=EXAMPLE):
    def route(request):
        bounds = (parsed(request.params.get(name)) for name in ("startDate", "endDate"))
        return answer(*bounds, int(request.params["page"]))

    site.route("/api", route)
    return f"{site.url}/api?startDate={first}&endDate={last}&page=1"


def paged(rows, number, size=25):
    shown = rows[max(number - 1, 0) * size :][:size]
    return as_json({"total": len(rows), "rows": objects(shown)})


@pytest.mark.parametrize("format", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("is_shown", [True, False])
def test_order_of_day_and_month_is_settled_by_test(site, format, is_shown):
    def answer(day):
        return page(grid(quotes(day), format=format * is_shown, empty="No data"))

    _, source = infer(serve_days(site, answer, format, EARLY_DAY))
    assert source.request.url.endswith(f"?d={{date:{format}}}")
    assert_crawls()


def test_path_without_leading_zeros_whose_given_day_is_not_found(site):
    for day in DAYS:
        reply = page(grid(quotes(day), format=None))
        site.route(f"/p/{day.year}/{day.month}/{day.day}.html", lambda _, reply=reply: reply)
    _, source = infer(f"{site.url}/p/{SUNDAY.year}/{SUNDAY.month}/{SUNDAY.day}.html")
    assert source.request.empty == (404,)
    assert_crawls()


@pytest.mark.parametrize(
    "empty",
    [
        "<p>Hakuna bei kwa siku hii</p>",
        "",
        "<table id=grid><tr><td>Date<td>Product<td>Unit<td>Price<tr><td colspan=4>Hakuna</table>",
    ],
    ids=["unknown words", "no words", "row"],
)
def test_marker_of_an_empty_day_does_not_match_an_error_page(site, empty):
    broken = set()

    def answer(day):
        content = "<p>Jaribu tena</p>" if day in broken else grid(quotes(day), empty=empty)
        return page(f"<h1>Bei za soko</h1>{content}<p>Wizara</p>")

    infer(serve_days(site, answer, given=SUNDAY))
    broken.add(DAYS[7])
    with pytest.raises(AssertionError, match="complete"):
        assert_crawls()
    broken.clear()
    assert_crawls()


def test_error_page_is_never_taken_for_an_empty_day(site):
    found, source = infer(serve_days(site, lambda d: page(grid(quotes(d), empty="Server error"))))
    assert source.table.empty is None
    assert any("holds such days back" in warning for warning in found.warnings)


def test_null_list_is_an_empty_day_only_with_its_own_code(site):
    def answer(day):
        return as_json(
            {"code": 200, "at": f"{datetime.now(UTC)}", "data": objects(quotes(day)) or None}
        )

    _, source = infer(serve_days(site, answer, "%Y%m%d"))
    assert "200" in source.table.empty.pattern
    assert_crawls()


def test_closed_day_that_shows_the_latest(site):
    _, source = infer(serve_days(site, lambda day: page(grid(quotes(day) or quotes(DAYS[0])))))
    assert source.closed_shows_other_day
    assert_crawls()


@pytest.mark.parametrize("format", ["%Y-%m-%d", None])
def test_ignored_date_is_not_written(site, format):
    found, source = infer(serve_days(site, lambda _: page(grid(quotes(EXAMPLE), format=format))))
    assert source.dates is None
    assert any("fixed date" in warning for warning in found.warnings)


def test_undated_prices_that_are_carried_forward_get_no_dates(site):
    def answer(day):
        return page(grid(quotes(next((d for d in DAYS if d <= day), None)), format=None))

    found, source = infer(serve_days(site, answer))
    assert source.dates is None
    assert any("day in the future" in warning for warning in found.warnings)


def test_requested_date_above_the_latest_prices_is_not_believed(site):
    def answer(day):
        rows = quotes(day) or quotes(DAYS[0]) * (day <= TODAY)
        return page(f"<h2>Prices for {day}</h2>{grid(rows, format=None, empty='No data')}")

    found, source = infer(serve_days(site, answer))
    assert source.dates is None
    assert any("the same prices for" in warning for warning in found.warnings)


def test_closed_day_that_redirects(site):
    def answer(day):
        rows = quotes(day)
        return page(grid(rows)) if rows else Response(status=302, headers={"Location": "/home"})

    site.route("/home", lambda _: page("<h1>Welcome</h1>"))
    infer(serve_days(site, answer))
    assert_crawls()


def test_history_is_found_across_a_gap_in_few_requests(site):
    days = [day for day in open_days(1500) if not 100 < (TODAY - day).days < 300]
    _, source = infer(serve_days(site, lambda d: page(grid(quotes(d, days=days), empty="No data"))))
    assert days[-1] - timedelta(366) < source.dates.earliest <= days[-1]
    assert len(site.requests) < 60


def test_dates_that_the_site_refuses_are_not_requested(site):
    def answer(day):
        return Response(status=400) if day < DAYS[-1] else page(grid(quotes(day), empty="No data"))

    infer(serve_days(site, answer))
    assert_crawls()


def test_month(site):
    def answer(day):
        last = (day + timedelta(31)).replace(day=1) - timedelta(1)
        return page(grid(quotes(day, last), empty="No data"))

    assert infer(serve_days(site, answer, "%Y%m"))[1].dates.each == "month"
    assert_crawls()


@pytest.mark.parametrize("given", [(DAYS[9], EXAMPLE), ("", "")], ids=["filled", "empty"])
def test_range_with_pages(site, given):
    def answer(first, last, number):
        return paged(quotes(first or DAYS[-1], last or TODAY), number)

    _, source = infer(serve_ranges(site, answer, *given))
    assert source.request.url.endswith("?startDate={from}&endDate={to}&page={page}")
    assert_crawls()


def test_range_that_excludes_its_end(site):
    url = serve_ranges(site, lambda first, last, n: paged(quotes(first, last - timedelta(1)), n))
    assert "{to+1}" in infer(url)[1].request.url
    assert_crawls()


def test_range_that_is_silently_shortened(site):
    url = serve_ranges(site, lambda a, b, n: paged(quotes(max(a, b - timedelta(9)), b), n))
    assert infer(url)[1].dates.longest == 7
    assert_crawls()


def test_range_with_a_limit_on_rows(site):
    url = serve_ranges(site, lambda first, last, _: as_json(objects(quotes(first, last)[:100])))
    assert infer(url)[1].paging.cap == 100
    assert_crawls()


def test_paging_is_found_although_each_day_fits_on_a_page(site):
    def answer(request):
        day, number, size = (request.params[name] for name in ("day", "page", "size"))
        return paged(quotes(parsed(day)), int(number), int(size))

    site.route("/api", answer)
    paging = infer(f"{site.url}/api?day={EXAMPLE}&page=1&size=20")[1].paging
    assert (paging.by, paging.size) == ("page", 20)
    assert_crawls()
