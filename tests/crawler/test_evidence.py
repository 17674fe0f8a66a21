"""Sites with no total: what is believed, and what is not. `test_model.py` has the random faults."""

import json
import random
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import Response
from tests.support import harness as sites
from tests.support.clock import at
from tests.support.harness import by_day, html_page, json_page

JSON = f'[table]\nformat = "json"\nat = "rows"\n{sites.JSON_COLUMNS}'
BY_DATE = (
    f'[request]\nurl = "http://127.0.0.1/x?d={{date}}"\n[dates]\nearliest = 2025-06-11\n{JSON}'
)
ONE_FILE = f'[request]\nurl = "http://127.0.0.1/x"\n{JSON}'
CURSOR = ONE_FILE.replace(
    '/x"', '/x?c={cursor}"\n[paging]\nby = "cursor"\nnext = { json = "next" }'
)


@pytest.fixture(autouse=True)
def last_evening():
    with at("2025-07-01"):
        yield


def redirect(location):
    return Response(status=302, headers={"Location": location})


def on_day(market, day):
    return [quote for quote in market.quotes if quote.date == day]


def asked_for(market, name):
    return [request.params[name] for request in market.requests if name in request.params]


def close(market, first, last):
    market.quotes = [
        q for q in market.quotes if not f"2025-06-{first}" <= q.date <= f"2025-06-{last}"
    ]


class TestClosedDays:
    @pytest.fixture(autouse=True)
    def latest_when_closed(self, harness, market):
        def answer(request):
            return json_page(on_day(market, request.params["d"]) or on_day(market, "2025-06-30"))

        market.route("/x", answer)
        harness.define(BY_DATE)

    def test_short_run_between_answered_days_is_closed(self, harness, market):
        close(market, 15, 24)
        assert harness.crawl().complete and harness.days() == harness.truth

    def test_long_run_is_held_back_until_the_definition_explains_it(self, harness, market):
        close(market, 14, 24)
        (held,) = harness.crawl().missing
        assert (held.first, held.last) == (date(2025, 6, 14), date(2025, 6, 24))
        assert "shows the prices of 2025-06-30" in held.reason
        harness.define("closed_shows_other_day = true\n" + BY_DATE)
        assert harness.crawl().complete and harness.days() == harness.truth

    @pytest.mark.slow
    def test_days_around_a_requested_closed_day_are_checked_but_not_stored(self, harness, market):
        close(market, 15, 16)
        assert harness.crawl(start="2025-06-15", end="2025-06-15").complete
        assert {*asked_for(market, "d")} == {f"2025-06-{n}" for n in (14, 15, 16, 17)}
        assert harness.days() == {}


class TestEmptyDays:
    @pytest.fixture(autouse=True)
    def daily(self, harness, market):
        market.route("/x", lambda request: json_page(on_day(market, request.params["d"])))
        harness.define(BY_DATE)

    @pytest.mark.slow
    @pytest.mark.parametrize(("day", "crawls"), [(29, 1), (14, 11)], ids=["look-back", "recheck"])
    def test_day_that_the_site_fills_in_later_is_found(self, harness, market, day, crawls):
        Path("marketday.toml").write_text('recheck = "10h"')
        harness.workspace, whole = Workspace(), market.quotes
        close(market, day, day)
        harness.crawl()
        harness.crawl()
        market.quotes = whole
        for hour in range(crawls):
            with at("2025-07-02", hour):
                assert harness.crawl().complete
        assert harness.days() == harness.truth

    def test_unusual_empty_day_is_requested_by_the_next_crawl_only(self, harness, market):
        close(market, 14, 14)
        for is_requested in (True, True, False):
            assert harness.crawl().complete
            assert ("2025-06-14" in asked_for(market, "d")) == is_requested

    @pytest.mark.slow
    def test_crawl_that_finds_nothing_checks_a_stored_day(self, harness, market):
        close(market, 14, 15)
        harness.crawl(start="2025-06-25")
        assert harness.crawl(start="2025-06-14", end="2025-06-15").complete
        market.quotes = []
        (held,) = harness.crawl(start="2025-06-16", end="2025-06-20").missing
        assert "also none for 2025-06-30" in held.reason

    def test_empty_reply_from_a_cache_closes_no_later_day(self, harness, market):
        def answer(request):
            day = request.params["d"]
            cached = replace(json_page([]), headers={"Age": str(30 * 86_400)})
            return cached if day in stale else json_page(on_day(market, day))

        stale = {"2025-06-11"}
        market.route("/x", answer)
        harness.crawl()
        stale.clear()
        assert harness.crawl().complete and harness.days() == harness.truth

    def test_expired_session_is_named_once_for_all_its_days(self, harness, market):
        market.route("/latest", lambda _: json_page(on_day(market, "2025-06-30")))
        market.after(6, lambda: market.route("/x", lambda _: redirect("/latest")))
        report = harness.crawl(retries=0, concurrency=1, end="2025-06-30")
        assert (report.missing[0].first, report.missing[0].last) == (
            date(2025, 6, 11),
            date(2025, 6, 24),
        )
        assert "redirected to /latest (a session may have expired" in report.missing[0].reason
        assert report.mended == {}

    def test_calendar_explains_an_empty_day_without_a_second_request(self, harness, market):
        close(market, 15, 15)
        harness.define(BY_DATE + '[calendar]\nholidays = ["06-15"]')
        harness.crawl()
        assert asked_for(market, "d").count("2025-06-15") == 1

    def test_other_requests_read_the_stored_days_again(self, harness, market):
        harness.crawl()
        market.quotes[-1] = market.quotes[-1]._replace(high="99")
        harness.define(BY_DATE.replace("?d=", "?market=2&d="))
        assert harness.crawl().days_written == 1
        harness.crawl()
        assert min(asked_for(market, "d")) == "2025-06-28"

    @pytest.mark.slow
    def test_crawl_that_never_finds_a_row_says_so_and_closes_no_day(self, harness, market):
        whole, market.quotes = market.quotes, []
        assert "no rows at all" in harness.crawl().notes[0]
        market.quotes = whole
        assert harness.crawl().complete and harness.days() == harness.truth


@pytest.mark.parametrize("target", ["/new?day={d}", "/new?id={id}"])
def test_site_that_has_moved_is_read_like_any_other(harness, market, target):
    days = sorted(harness.truth)

    def old(request):
        return redirect(target.format(d=(day := request.params["d"]), id=days.index(day) + 500))

    def new(request):
        day = request.params.get("day") or days[int(request.params["id"]) - 500]
        return json_page(on_day(market, day))

    market.route("/x", old)
    market.route("/new", new)
    harness.define(BY_DATE)
    assert harness.crawl(end="2025-06-30").complete and harness.days() == harness.truth
    assert len(asked_for(market, "d")) == 21  # one is read twice, as a sample


@pytest.mark.parametrize(
    ("envelope", "keys", "is_error"),
    [
        ({"status": "error"}, "", True),
        ({"Success": False}, "", True),
        ({"meta": {"status": "fail"}}, "", True),
        ({"code": 503}, "", False),
        ({"errors": [{"message": "quota"}]}, "", True),
        ({"status": "ok", "code": 0, "error": None, "errors": []}, "", False),
        ({"error": {"code": 0, "message": ""}}, "", False),
        ({"ret": 1}, 'success = { json = "ret", pattern = "^0$" }', True),
        ({"ret": 0, "code": 500}, 'success = { json = "ret", pattern = "^0{1}$" }', False),
    ],
)
def test_error_in_a_good_envelope(harness, market, envelope, keys, is_error):
    market.route("/x", lambda _: json_page(market.quotes, **envelope))
    harness.define(ONE_FILE.replace("[table]", f"{keys}\n[table]"))
    assert harness.crawl(retries=0).complete != is_error
    assert harness.days() == ({} if is_error else harness.truth)


@pytest.mark.parametrize("code", [503, -1])
def test_error_code_without_rows_is_not_an_empty_list(harness, market, code):
    market.route("/x", lambda _: json_page([], code=code))
    harness.define(ONE_FILE)
    assert 'error in "code"' in harness.crawl(retries=0).missing[0].reason


def test_column_that_changes_with_each_request_does_not_keep_readings_apart(harness, market):
    def answer(request):
        rows = [quote._asdict() | {"now": request.at} for quote in market.quotes]
        return Response(json.dumps({"rows": random.sample(rows, len(rows))}).encode())

    market.route("/x", answer)
    harness.define(ONE_FILE)
    assert harness.crawl().complete and harness.days() == harness.truth


def test_copy_from_a_cache_does_not_make_a_day_final(harness, market):
    market.route("/x", lambda _: replace(json_page(market.quotes), headers={"Age": "90000"}))
    harness.define(ONE_FILE)
    harness.crawl()
    assert harness.workspace.status()[0].provisional == (date(2025, 6, 30),)


class TestChains:
    def serve(self, harness, market, page):
        def answer(request):
            rows, following = page(int(request.params.get("c") or 0))
            return json_page(rows, next=following) if rows is not None else json_page([], rows=None)

        market.route("/x", answer)
        harness.define(CURSOR)
        return harness.crawl(retries=1)

    def test_empty_pages_that_lead_on_are_followed(self, harness, market):
        pages = [market.quotes[:300], *[[]] * 20, market.quotes[300:]]
        report = self.serve(harness, market, lambda n: (pages[n], n + 1 if n < 21 else None))
        assert report.complete and harness.days() == harness.truth

    def test_null_list_ends_the_chain(self, harness, market):
        report = self.serve(harness, market, lambda n: (market.quotes[n : n + 90] or None, n + 90))
        assert report.complete and harness.days() == harness.truth

    def test_last_page_may_lead_to_itself(self, harness, market):
        report = self.serve(harness, market, lambda n: (market.quotes[n:][:100], min(n + 100, 500)))
        assert report.complete and harness.days() == harness.truth

    def test_cursor_that_is_ignored_is_not_the_end(self, harness, market):
        (held,) = self.serve(harness, market, lambda _: (market.quotes[:100], 100)).missing
        assert "page 2 repeats rows" in held.reason and harness.days() == {}


class TestRowsOnTwoPages:
    def crawl(self, harness, market, query, order):
        def answer(request):
            page, size = int(request.params["p"]), int(request.params.get("size", 10))
            first, last = request.params.get("from", ""), request.params.get("to", "z")
            rows = order([q for q in market.quotes if first <= q.date <= last], page)
            return json_page(rows[(page - 1) * size : page * size], total=len(rows))

        market.route("/x", answer)
        paging = 'by = "page"\nsize = 10\norder = "newest-first"\ntotal = { json = "total" }'
        harness.define(ONE_FILE.replace('/x"', f'/x?p={{page}}"\n{query}\n[paging]\n{paging}'))
        return harness.crawl(retries=0)

    def shuffled(self, rows, page):
        rng = random.Random(page)
        return sorted(rows, key=lambda quote: (quote.date, rng.random()), reverse=True)

    @pytest.fixture
    def small_days(self, market):
        market.quotes = [quote for n, quote in enumerate(market.quotes) if n % 27 < 9]

    def test_unstable_order_is_held_back(self, harness, market, small_days):
        report = self.crawl(harness, market, "", self.shuffled)
        assert "unstable order" in report.missing[0].reason
        assert harness.days().items() < harness.truth.items()

    def test_narrower_filter_overcomes_it(self, harness, market, small_days):
        query = 'query = { from = "{from}", to = "{to}" }'
        assert self.crawl(harness, market, query, self.shuffled).complete
        assert harness.days() == harness.truth

    @pytest.mark.parametrize("query", ['query = { size = "{size}" }', "paging.stable"])
    def test_real_duplicates_are_confirmed_or_declared(self, harness, market, query):
        for position in (30, 60, 90, 120):
            market.quotes.insert(position, market.quotes[position - 1])
        if query == "paging.stable":
            assert not self.crawl(harness, market, "", lambda rows, _: rows).complete
            harness.define(
                harness.path.read_text().replace("size = 10", "size = 10\nstable = true")
            )
            assert harness.crawl().complete
        else:
            assert self.crawl(harness, market, query, lambda rows, _: rows).complete
        assert harness.days() == harness.truth


class TestHistory:
    @pytest.fixture(autouse=True)
    def one_file(self, harness, market):
        market.route("/x", lambda _: json_page(market.quotes))
        harness.define(ONE_FILE)

    @pytest.mark.parametrize("blank", [["low", "avg", "high"], ["avg"]])
    def test_day_that_loses_its_prices_waits_for_a_decision(self, harness, market, blank):
        harness.crawl()
        before = harness.workspace.prices()
        market.quotes[27:54] = [
            q._replace(**dict.fromkeys(blank, "")) for q in market.quotes[27:54]
        ]
        (held,) = harness.crawl().missing
        assert held.first == held.last == date(2025, 6, 29)
        assert harness.workspace.prices().equals(before)
        harness.workspace.accept("mine", held.first, reason="the market withdrew them")
        assert harness.workspace.prices()["avg"].null_count() == 27

    def test_newest_day_without_prices_waits_for_a_later_day(self, harness, market):
        market.quotes[:27] = [q._replace(low="", avg="", high="") for q in market.quotes[:27]]
        assert "no price" in harness.crawl().missing[0].reason
        market.quotes.insert(0, market.quotes[-1]._replace(date="2025-07-01"))
        assert harness.crawl().complete and len(harness.workspace.prices()) == 541

    @pytest.mark.slow
    def test_accepting_one_loss_does_not_accept_the_next(self, harness, market):
        harness.crawl()
        del market.quotes[:15]
        harness.crawl()
        harness.workspace.accept("mine", "2025-06-30", reason="confirmed")
        del market.quotes[:10]
        assert not harness.crawl().complete

    @pytest.mark.slow
    def test_with_many_lists_a_correction_is_published_but_a_lost_list_is_kept(
        self, harness, market
    ):
        def answer(request):
            return html_page(
                [q for q in market.quotes if q.product == names[int(request.params["p"])]]
            )

        names = sorted({quote.product for quote in market.quotes})
        young = str(date(2025, 6, 30) - timedelta(days=2))
        market.quotes = [q for q in market.quotes if q.product != names[0] or q.date > young]
        market.route("/x", answer)
        request = f'each.p = {[*range(9)]}\n[request]\nurl = "http://127.0.0.1/x?p={{p}}"\n'
        harness.define(request + sites.HTML_LAYOUT)
        harness.crawl()
        del market.quotes[200]
        assert harness.crawl().days_written == 1 and harness.days() == by_day(market.quotes)

        before, whole = harness.truth, market.quotes
        market.quotes = [quote for quote in whole if quote.product != names[1]]
        assert f"no longer lists {names[1]}" in harness.crawl().notes[0]
        market.quotes = [quote for quote in whole if quote.product == names[2]]
        market.quotes.insert(0, market.quotes[0]._replace(date="2025-07-01"))
        assert not harness.crawl().complete and harness.days() == before

    @pytest.mark.slow
    def test_with_many_lists_rows_that_gain_a_region_are_not_lost(self, harness, market):
        def answer(request):
            return html_page(
                [q for q in market.quotes if q.product == names[int(request.params["p"])]]
            )

        names = sorted({quote.product for quote in market.quotes})
        market.route("/x", answer)
        request = f'each.p = {[*range(9)]}\n[request]\nurl = "http://127.0.0.1/x?p={{p}}"\n'
        harness.define(request + sites.HTML_LAYOUT)
        harness.crawl()
        del market.quotes[200], market.quotes[100]
        harness.define(request + sites.HTML_LAYOUT.replace("[values]", '[values]\nregion = "N"'))
        assert harness.crawl().complete and harness.days() == by_day(market.quotes)
        assert set(harness.workspace.prices()["region"]) == {"N"}


class TestLinks:
    @pytest.fixture(autouse=True)
    def linked(self, harness, market):
        def table(request):
            return html_page(on_day(market, request.params["d"]))

        def page_of(*links):
            return html_page([], "".join(f'<a href="{link}">x</a>' for link in links))

        self.tables = [f"/t?d={day}" for day in harness.truth]
        market.route("/", lambda _: page_of("/news/1", "/news/2", *self.tables))
        market.route("/news/1", lambda _: page_of("/", self.tables[3]))
        market.route("/news/2", lambda _: page_of("/"))
        market.route("/t", table)
        follow = '[follow]\ntables = "^/t"\ndepth = 2'
        harness.define(f'request.url = "http://127.0.0.1/"\n{follow}\n{sites.HTML_LAYOUT}')

    def test_news_and_a_link_to_the_latest_table_do_no_harm(self, harness, market):
        market.route("/today", lambda _: redirect(self.tables[0]))
        self.tables.append("/today")
        assert harness.crawl().complete and harness.days() == harness.truth

    @pytest.mark.parametrize("status", [301, 302])
    def test_one_table_may_move_only_permanently(self, harness, market, status):
        day = self.tables.pop().partition("=")[2]
        self.tables.append("/t1?id=7")
        market.route("/t1", lambda _: replace(redirect("/old"), status=status))
        market.route("/old", lambda _: html_page(on_day(market, day)))
        assert harness.crawl(retries=0).complete == (status == 301)
        assert harness.days() == (harness.truth if status == 301 else {})


@pytest.mark.slow
def test_days_that_lost_a_list_are_read_again_outside_the_look_back(harness, market):
    def answer(request):
        day, name = request.params["d"], names[int(request.params["p"])]
        return json_page([q for q in on_day(market, day) if q.product == name and name not in down])

    names, down = sorted({quote.product for quote in market.quotes}), []
    market.route("/x", answer)
    harness.define(
        f"each.p = {[*range(9)]}\n" + BY_DATE.replace("?d=", "?p={p}&d=").replace("06-11", "06-24")
    )
    harness.crawl(end="2025-06-26")
    down.append(names[0])
    assert "fewer rows" in harness.crawl().notes[0]
    down.clear()
    assert harness.crawl().complete
    assert harness.days() == by_day(q for q in market.quotes if q.date >= "2025-06-24")


@pytest.mark.slow
@pytest.mark.parametrize(("closes", "is_missing"), [("18:00:00", True), ("23:00:00", False)])
def test_site_without_history_may_be_empty_until_closing_time(harness, market, closes, is_missing):
    market.route("/x", lambda _: json_page(market.quotes[:27]))
    harness.define(f"keeps_history = false\ncloses = {closes}\ncalendar = {{}}\n{ONE_FILE}")
    harness.crawl()
    market.quotes = []
    held = [held.first for held in harness.crawl().missing]
    assert held == [date(2025, 7, 1)] * is_missing


def test_wide_table_that_once_lacks_most_prices_is_read_again(harness, market):
    def answer(request):
        day = int(request.params["d"][-2:])
        prices = [f"{day}.{n}" if n == 1 or day not in blank else "" for n in range(1, 5)]
        blank.discard(day)
        return Response(f"product,a,b,c,d\nleek,{','.join(prices)}\n".encode())

    blank = {20}
    market.route("/x", answer)
    layout = 'table = { format = "csv", across = { field = "market", pattern = "^.$" } }\n'
    layout += 'columns.product = "product"\n'
    harness.define(layout + 'values.date = "{date}"\n' + BY_DATE.removesuffix(JSON))
    assert harness.crawl(end="2025-06-30").rows == 20 * 4
