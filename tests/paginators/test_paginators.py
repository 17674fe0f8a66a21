"""Every way of paging, against a site that pages that way."""

import json
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from html import escape

import pytest

from marketday.practice import Fault, Response
from tests.support import harness as sites
from tests.support.harness import by_day, html_page, json_page

LINKED = sites.HTML.replace("{page}", "1").replace(
    'by = "page"', 'by = "link"\nnext = { css = "a.next", attribute = "href" }'
)
UNCOUNTED = LINKED.replace('total = { css = "#total" }', "")


def json_source(request, paging):
    table = '[table]\nformat = "json"\nat = "rows"'
    return f'[request]\nurl = "http://127.0.0.1/x"\n{request}\n[paging]\n{paging}\n{table}\n{sites.JSON_COLUMNS}'


def test_offsets_in_a_json_body(harness, market):
    def answer(request):
        body = json.loads(request.body)
        return json_page(market.quotes[body["skip"] : body["skip"] + body["top"]])

    market.route("/x", answer)
    harness.define(
        json_source('json = { skip = "{offset}", top = "{size}" }', 'by = "offset"\nsize = 100')
    )
    assert harness.crawl().proof == "exhausted" and harness.days() == harness.truth


@pytest.mark.slow
@pytest.mark.parametrize("never_ends", [False, True])
@pytest.mark.parametrize(
    ("request_keys", "paging"),
    [
        ('query = { after = "{cursor}" }', 'by = "cursor"\nnext = { json = "cursor" }'),
        ("", 'by = "link"\nnext = { json = "next" }'),
        ("", 'by = "link"'),
    ],
    ids=["cursor", "json-link", "link-header"],
)
def test_chains(harness, market, request_keys, paging, never_ends):
    def answer(request):
        start = int(request.params.get("after", 0))
        stop = start + 40 + start % 7  # pages of any length
        if stop >= len(market.quotes) and not never_ends:
            return json_page(market.quotes[start:], cursor=None, next=None)
        response = json_page(market.quotes[start:stop], cursor=stop, next=f"/x?after={stop}")
        return replace(
            response, headers={"Link": f'</x>; rel="first", </x?after={stop}>; rel="next"'}
        )

    market.route("/x", answer)
    harness.define(json_source(request_keys, paging))
    assert harness.crawl(retries=0).complete and harness.days() == harness.truth


@pytest.mark.slow
@pytest.mark.parametrize("definition", [LINKED, UNCOUNTED], ids=["counted", "uncounted"])
def test_next_links_survive_faults_and_later_crawls_stop_early(harness, market, definition):
    harness.define(definition)
    for page, fault in [
        (1, Fault.SHORT),
        (5, Fault.SHORT),
        (9, Fault.WRONG_PAGE),
        (27, Fault.SHORT),
    ]:
        market.spoil(page, fault)
    assert harness.crawl().complete and harness.days() == harness.truth
    market.quotes[30] = market.quotes[30]._replace(high="99")
    assert harness.crawl().days_written == 1
    assert len(harness.asked) < 9


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Fault.ERROR_PAGE, Fault.SHORT, Fault.WRONG_PAGE])
def test_broken_chain_is_not_taken_for_its_end(harness, market, fault):
    harness.define(UNCOUNTED)
    market.spoil(13, fault, times=99)
    (held,) = harness.crawl(retries=1).missing
    assert "page 13" in held.reason
    assert harness.days() == by_day(q for q in market.quotes if q.date > "2025-06-22")
    market.heal()
    assert harness.crawl().complete and harness.days() == harness.truth


def test_asp_net_postbacks_with_their_state_and_cookie(harness, market):
    def answer(request):
        page = int(request.params.get("__EVENTARGUMENT", "Page$1").removeprefix("Page$"))
        posted = [request.params.get(name) for name in ("__VIEWSTATE", "kind", "go")]
        if page > 1 and (posted, request.headers["Cookie"]) != (
            [f"a+/={page - 1}", "all", None],
            "s=1",
        ):
            return Response(status=500)
        call = escape(f"javascript:__doPostBack('grid','Page${page + 1}')")
        form = f"""<form action="./x"><input type="hidden" name="__VIEWSTATE" value="a+/={page}">
            <select name="kind"><option>some<option selected>all</select>
            <input type="submit" name="go">
            {f'<a href="{call}">…</a>' if page < 6 else ""}</form>"""
        response = html_page(market.quotes[(page - 1) * 100 : page * 100], form)
        return replace(response, headers={"Set-Cookie": "s=1"})

    market.route("/x", answer)
    harness.define(
        f'[request]\nurl = "http://127.0.0.1/x"\n[paging]\nby = "postback"\n{sites.HTML_LAYOUT}'
    )
    assert harness.crawl(retries=0).complete and harness.days() == harness.truth


@pytest.mark.slow
@pytest.mark.parametrize("paging", ["cap = 100", 'total = { json = "total" }'])
def test_site_that_caps_its_results_is_split_by_date(harness, market, paging):
    def answer(request):
        first, last = request.params["from"], request.params["to"]
        rows = [quote for quote in market.quotes if first <= quote.date <= last]
        return json_page(rows[:100], total=len(rows))

    market.route("/x", answer)
    request = 'query = { from = "{from}", to = "{to}" }\n[dates]\nearliest = 2025-01-01'
    harness.define(json_source(request, paging))
    assert harness.crawl().complete and harness.days() == harness.truth

    market.quotes[:0] = [market.quotes[0]._replace(date="2025-07-01")] * 150
    (held,) = harness.crawl(retries=0).missing
    assert (held.first, held.last) == (date(2025, 7, 1),) * 2
    assert "2025-07-01" not in harness.days()


class TestOneRequestADate:
    @pytest.fixture(autouse=True)
    def daily(self, harness, market):
        def answer(request):
            day = request.params["d"]
            rows = [quote for quote in market.quotes if quote.date == self.instead.get(day, day)]
            return (
                Response(status=503)
                if day in self.dead
                else json_page(rows)
                if rows
                else Response(status=404)
            )

        self.dead, self.instead = set(), {}
        market.route("/x", answer)
        market.quotes = [quote for quote in market.quotes if quote.date != "2025-06-15"]
        harness.define(
            json_source(
                'query = { d = "{date}" }\nempty = [404]\n[dates]\nearliest = 2025-06-01', ""
            )
        )

    def asked(self, market):
        return sorted(request.params["d"] for request in market.requests)

    @pytest.mark.slow
    def test_only_empty_days_are_asked_for_twice_and_old_ones_not_again(self, harness, market):
        assert harness.crawl(end="2025-07-02").complete and harness.days() == harness.truth
        days = [str(date(2025, 6, 1) + timedelta(days=n)) for n in range(32)]
        empty = [day for day in days if day not in harness.truth]
        extra = Counter(self.asked(market)) - Counter([*days, *empty])
        assert len(self.asked(market)) == len(days) + len(empty) + extra.total()
        assert extra.total() == 2  # a control and a sample
        harness.crawl(end="2025-07-02")
        assert harness.crawl(end="2025-07-02").days_written == 0
        assert self.asked(market)[0] == "2025-06-28"

    @pytest.mark.slow
    def test_dead_day_holds_back_itself_alone_and_is_asked_for_again(self, harness, market):
        self.dead = {"2025-06-20"}
        (held,) = harness.crawl(end="2025-06-30", retries=0).missing
        assert str(held.first) == str(held.last) == "2025-06-20"
        self.dead = set()
        assert harness.crawl(end="2025-06-30").days_written == 1
        assert {*self.asked(market)} == {f"2025-06-{n}" for n in (15, 20, 28, 29, 30)}

    def test_another_days_list_is_not_filed_under_the_day_asked_for(self, harness):
        self.instead = {"2025-06-15": "2025-06-14"}
        assert "returned the prices of other days" in harness.crawl(end="2025-06-30").notes[0]
        assert harness.days() == harness.truth


def test_wide_table_is_paged_by_its_own_rows(harness, market):
    def answer(request):
        first = 2 * int(request.params["p"]) - 2
        rows = "".join(
            f"<tr><td>菜{n}<td>1.5<td>{n or ''}" for n in range(first, min(first + 2, 5))
        )
        return Response(
            f"<b>5</b><table><tr><th>品名<th>2025-06-01<th>2025-06-02{rows}</table>".encode()
        )

    market.route("/x", answer)
    harness.define("""
        request = { url = "http://127.0.0.1/x?p={page}" }
        paging = { by = "page", size = 2, total = { css = "b" } }
        table = { across = { field = "date" } }
        columns = { product = "品名" }
    """)
    assert harness.crawl().complete
    assert harness.workspace.prices()["avg"].to_list() == [1.5] * 5 + [1, 2, 3, 4]
