"""Each test inspects a site, and crawls it with the definition as written."""

import pytest

from marketday.practice import PASSING, Response, generate
from tests.support.unknown_sites import (
    PAGES,
    QUOTES,
    SIZE,
    as_json,
    crawl,
    infer,
    link,
    on_page,
    page,
    records,
    table,
    truth,
)

TOTAL = len(QUOTES)


def assert_crawls_all_rows(site, proof, quotes=QUOTES):
    report, rows = crawl(site)
    assert (report.proof, rows) == (proof, truth(quotes))


def serve_numbered_list(site, pager, quotes=QUOTES, size=SIZE):
    def answer(request):
        n = int(request.params.get("pg", 1))
        return page(table(on_page(n, quotes, size)) + pager(n))

    site.route("/list", answer)
    return f"{site.url}/list?kind=7"


def next_link(n, label="Next"):
    return link(f"?kind=7&pg={n + 1}", label, n < PAGES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wording", "label"),
    [
        ("共<b>{total}</b>条记录 页次:{n}/7", "[下页]"),
        ("Showing {n}-20 of {total} entries", "Next &raquo;"),
        ("Página {n} de 7. Total de registros: {total}", "Siguiente"),
        ("Foram encontrados {total} resultados", "Próxima página"),
        ("{total} résultats, page {n} sur 7", "Page suivante"),
        ("Toplam {total} kayıt", "&gt;"),
        ("<script>var recordCount = {total};</script>", "<img alt='next page'>"),
    ],
)
def test_pager_and_total_are_found_in_any_wording(site, wording, label):
    url = serve_numbered_list(
        site, lambda n: wording.format(total=TOTAL, n=n) + next_link(n, label)
    )
    _, source = infer(url)
    assert (source.paging.by, source.paging.size, source.paging.order) == (
        "page",
        20,
        "newest-first",
    )
    assert_crawls_all_rows(site, "counted")


@pytest.mark.slow
def test_total_is_still_read_when_it_gains_a_thousands_separator(site):
    quotes = list(QUOTES)
    infer(serve_numbered_list(site, lambda n: f"{len(quotes):,} records" + next_link(n), quotes))
    quotes[:] = generate(days=40, products=9)
    assert_crawls_all_rows(site, "counted", quotes)


def test_total_that_the_last_page_contradicts_is_not_used(site):
    found, source = infer(serve_numbered_list(site, lambda n: "130 records" + next_link(n)))
    assert source.paging.total is None
    assert "declares 130 rows, but its pages end after 127" in " ".join(found.warnings)
    assert not crawl(site)[0].complete


@pytest.mark.slow
@pytest.mark.parametrize("past_end", ["repeat", "empty", "404"])
def test_end_of_a_list_without_a_total_is_found(serve, past_end):
    site = serve(QUOTES, declares_total=False, past_end=past_end)
    _, source = infer(f"{site.url}/prices/3.html")
    assert source.request.url == f"{site.url}/prices/{{page}}.html"
    assert_crawls_all_rows(site, "exhausted")


@pytest.mark.slow
@pytest.mark.parametrize("fault", PASSING)
def test_temporary_fault_while_inspecting_does_no_harm(serve, fault):
    site = serve(QUOTES)
    for number in (1, 2, PAGES):
        site.spoil(number, fault)
    _, source = infer(f"{site.url}/prices/1.html")
    assert (source.paging.by, source.paging.size) == ("page", SIZE)
    assert source.paging.total


@pytest.mark.slow
def test_list_that_is_not_in_date_order_gets_no_order(site):
    quotes = QUOTES[20:] + QUOTES[:20]
    _, source = infer(serve_numbered_list(site, next_link, quotes))
    assert source.paging.order is None
    assert_crawls_all_rows(site, "exhausted")


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 1])
def test_offset_in_links_is_found_from_the_last_page(site, first):
    def answer(request):
        start = max(int(request.params["s"]) - first, 0)
        links = "".join(link(f"?s={n * SIZE + first}", n + 1) for n in range(PAGES))
        return page(f"{table(QUOTES[start : start + SIZE])}<p>{links}</p>")

    site.route("/list", answer)
    _, source = infer(f"{site.url}/list?s={120 + first}")
    assert (source.paging.by, source.paging.first or 0) == ("offset", first)
    assert_crawls_all_rows(site, "exhausted")


def test_page_zero_that_shows_the_last_page_is_not_the_first(site):
    quotes = QUOTES[:120]

    def answer(request):
        n = int(request.params.get("page", 1))
        n = n if 1 <= n <= 6 else 6
        pager = link(f"?page={n - 1}", "previous", n > 1) + link(f"?page={n + 1}", "next", n < 6)
        return page(table(on_page(n, quotes)) + pager)

    site.route("/list", answer)
    _, source = infer(f"{site.url}/list")
    assert (source.paging.by, source.paging.first) == ("page", None)


@pytest.mark.slow
@pytest.mark.parametrize("with_next", [True, False])
def test_first_page_with_a_different_url_is_followed_by_links(site, with_next):
    def address(n):
        return "/index.html" if n == 1 else f"/index_{n - 1}.html"

    for n in range(1, PAGES + 1):
        numbers = (f"<b>{m}</b>" if m == n else link(address(m), m) for m in range(1, PAGES + 1))
        pager = "".join(numbers) + link(address(n + 1), "下一页", with_next and n < PAGES)
        response = page(
            f"{table(on_page(n), 'zh')}共{TOTAL}条<div class=pager>{pager}</div>", "gbk"
        )
        site.route(address(n), lambda _, response=response: response)
    _, source = infer(site.url + address(3))
    assert (source.paging.by, source.request.url) == ("link", site.url + address(1))
    assert_crawls_all_rows(site, "counted")


@pytest.mark.slow
def test_api_that_counts_pages_from_zero_is_read_from_zero(site):
    def answer(request):
        n = int(request.params.get("page", 0))
        rows = records(on_page(n + 1))
        return as_json({"content": rows, "number": n, "totalElements": TOTAL, "count": len(rows)})

    site.route("/api", answer)
    _, source = infer(f"{site.url}/api?page=1")
    assert (source.paging.first, source.paging.total.json_path) == (0, "totalElements")
    assert_crawls_all_rows(site, "counted")


@pytest.mark.slow
def test_bare_array_is_tried_with_the_usual_parameters(site):
    def answer(request):
        rows = QUOTES[int(request.params.get("offset", 0)) :][:SIZE]
        return as_json(records(rows), headers={"X-Total-Count": str(TOTAL)})

    site.route("/api", answer)
    _, source = infer(f"{site.url}/api")
    assert source.paging.by == "offset"
    assert_crawls_all_rows(site, "counted")


@pytest.mark.parametrize(("way", "by"), [("key", "cursor"), ("url", "link"), ("header", "link")])
def test_opaque_cursor_is_followed(site, way, by):
    def answer(request):
        n = len(request.params.get("pageToken", "x"))
        token = "x" * (n + 1) if n < PAGES else None
        url = token and f"{site.url}/api?pageToken={token}"
        meta = {"key": {"nextPageToken": token}, "url": {"next": url}}.get(way, {})
        headers = {"Link": f'<{url}>; rel="next"'} if url and way == "header" else {}
        return as_json(
            {"data": records(on_page(n)), "meta": {"total": TOTAL, **meta}}, headers=headers
        )

    site.route("/api", answer)
    _, source = infer(f"{site.url}/api")
    assert source.paging.by == by
    assert_crawls_all_rows(site, "counted")


@pytest.mark.slow
@pytest.mark.parametrize("control", ["numbers", "link", "button"])
def test_asp_net_postback_is_followed(site, control):
    def answer(request):
        sent = request.params
        argument = sent.get("__EVENTARGUMENT", "").removeprefix("Page$")
        n = int(argument or int(sent.get("__VIEWSTATE", 0)) + 1)
        call = "javascript:__doPostBack('{}','{}')".format
        pager = {
            "numbers": "".join(link(call("grid", f"Page${m}"), m) for m in range(1, PAGES + 1)),
            "link": link(call("lbNext", ""), "下一页", n < PAGES),
            "button": f"<input type=submit name=go value=Siguiente {'disabled' * (n == PAGES)}>",
        }[control]
        state = f"<input type=hidden name=__VIEWSTATE value={n}>"
        return page(f"<form method=post>{state}{table(on_page(n))}<div>{pager}</div></form>")

    site.route("/Price.aspx", answer)
    _, source = infer(f"{site.url}/Price.aspx")
    assert source.paging.by == "postback"
    assert_crawls_all_rows(site, "exhausted")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["post", "get"])
def test_script_that_submits_a_form_is_imitated_with_a_fresh_token(site, method):
    token = ["one"]

    def answer(request):
        if request.params and request.params.get("_csrf") != token[0]:
            return Response(status=403)
        n = int(request.params.get("yema", 1))
        fields = f"<input type=hidden name=_csrf value={token[0]}><input type=hidden name=yema>"
        script = "<script>function go(n) { f.yema.value = n; f.submit() }</script>"
        pager = f"共{TOTAL}条" + link(f"javascript:go({n + 1})", "下一页", n < PAGES)
        return page(
            f"<form name=f method={method}>{fields}</form>{script}{table(on_page(n))}{pager}"
        )

    site.route("/list", answer)
    infer(f"{site.url}/list")
    token[0] = "two"
    assert_crawls_all_rows(site, "counted")


def test_get_form_is_sent_in_the_sites_encoding(site):
    def answer(request):
        n = int(request.params.get("yema", 1))
        fields = "<input name=pname value='白菜 &amp; 葱'><input name=note><input name=yema>"
        script = "<script>function go(n) { f.yema.value = n; f.submit() }</script>"
        pager = link(f"javascript:go({n + 1})", "下一页", n < PAGES)
        form = f"<form name=f action='/list?old=1'>{fields}</form>"
        return page(form + script + table(on_page(n), "zh") + pager, "gbk")

    site.route("/list", answer)
    _, source = infer(f"{site.url}/list")
    assert (
        source.request.url == f"{site.url}/list?pname=%B0%D7%B2%CB+%26+%B4%D0&note=&yema={{page}}"
    )


@pytest.mark.slow
def test_script_that_builds_a_url_is_imitated(site):
    script = "<script>function go(n) { location.href = 'list?kind=7&pg=' + n }</script>"
    infer(
        serve_numbered_list(
            site, lambda n: script + link(f"javascript:go({n + 1})", "Next", n < PAGES)
        )
    )
    assert_crawls_all_rows(site, "exhausted")


@pytest.mark.parametrize("pager", [link("javascript:turn(2)", "Next"), "Page 1 of 7"])
def test_pager_that_cannot_be_followed_is_marked_incomplete(site, pager):
    found, _ = infer(serve_numbered_list(site, lambda n: pager))
    assert "NOT THE WHOLE LIST" in " ".join(found.warnings)
    report, rows = crawl(site)
    assert (report.complete, rows) == (False, {})


@pytest.mark.slow
def test_site_that_shows_only_its_first_pages_is_marked_incomplete(site):
    found, _ = infer(
        serve_numbered_list(site, lambda n: "5,000 results" + next_link(n), QUOTES[:60])
    )
    assert "NOT THE WHOLE LIST" in " ".join(found.warnings)
    assert not crawl(site)[0].complete


@pytest.mark.slow
def test_single_page_keeps_its_total_so_that_growth_is_noticed(site):
    quotes = QUOTES[:15]
    idle = link("javascript:go(1)", "下一页")
    found, _ = infer(serve_numbered_list(site, lambda n: f"共{len(quotes)}条 {idle}", quotes))
    assert "WHOLE LIST" not in " ".join(found.warnings)
    assert_crawls_all_rows(site, "counted", quotes)
    quotes += QUOTES[15:]
    assert not crawl(site)[0].complete


@pytest.mark.slow
def test_next_link_on_a_list_of_one_page_is_kept_for_when_it_grows(site):
    quotes = QUOTES[:15]
    infer(serve_numbered_list(site, next_link, quotes))
    quotes += QUOTES[15:]
    assert_crawls_all_rows(site, "exhausted")
