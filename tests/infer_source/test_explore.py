"""Exploring from a request with a body and headers, as a browser's script would send it."""

import json

import pytest

from marketday.clean import Vocabulary
from marketday.http import FetchSettings, Network, Secrets
from marketday.infer_layout import Hints
from marketday.infer_source.explore import explore_request
from marketday.infer_source.probe import ProbeClient
from marketday.practice import Response
from marketday.sources import RequestTemplate
from tests.support.unknown_sites import (
    PAGES,
    QUOTES,
    SIZE,
    as_json,
    crawl,
    infer,
    on_page,
    page,
    records,
    table,
    truth,
)

pytestmark = pytest.mark.slow


def explore(**keys):
    template = RequestTemplate(**keys)
    vocabulary, settings = Vocabulary.load(), FetchSettings(0, 2, 1, 10)
    with Network() as network:
        client = ProbeClient(network, settings, Secrets(template, set()), Hints(), vocabulary)
        return explore_request(template, client).plan


def rows_from(start, **more):
    return as_json({"total": len(QUOTES), "rows": records(QUOTES[start : start + SIZE]), **more})


@pytest.mark.parametrize(
    ("sent", "written"), [(2, "{page}"), ("2", "{page:%s}")], ids=["number", "text"]
)
def test_page_number_in_nested_json_keeps_its_type(site, sent, written):
    def answer(request):
        number = json.loads(request.body)["pager"]["pageNo"]
        if type(number) is not type(sent) or request.headers["X-App"] != "web":
            return Response(status=400)
        return rows_from(max(int(number) - 1, 0) * SIZE)

    site.route("/api", answer)
    body = {"pager": {"pageNo": sent, "pageSize": SIZE}, "kind": 1}
    plan = explore(url=f"{site.url}/api", json=body, headers={"X-App": "web"})
    assert plan.request.json_body == {"pager": {"pageNo": written, "pageSize": SIZE}, "kind": 1}
    assert (plan.paging.by, plan.total) == ("page", len(QUOTES))


def test_offset_in_json_inside_a_form_field(site):
    site.route("/api", lambda request: rows_from(json.loads(request.params["q"])["start"]))
    plan = explore(url=f"{site.url}/api", form={"q": '{"start":0,"limit":20}'})
    assert (plan.request.form, plan.total) == ({"q": '{"start":{offset},"limit":20}'}, len(QUOTES))


def test_cursor_in_graphql_variables(site):
    def answer(request):
        body = json.loads(request.body)
        assert body["query"].replace(" ", "") == "{prices{rows}}"
        start = int(body["variables"].get("after", "c0")[1:])
        return rows_from(start, endCursor=f"c{start + SIZE}" if start + SIZE < len(QUOTES) else "")

    site.route("/api", answer)
    body = {"query": "{prices{rows}}", "variables": {"after": "c0", "first": SIZE}}
    plan = explore(url=f"{site.url}/api", json=body)
    assert plan.request.json_body["variables"] == {"after": "{cursor}", "first": SIZE}
    assert plan.total == len(QUOTES)


def test_cursor_that_needs_a_first_value(site):
    def answer(request):
        cursor = request.params.get("cursor")
        end = SIZE + (0 if cursor in (None, "*") else int(cursor[1:]))
        following = f"t{end}" if cursor and end < len(QUOTES) else None
        return as_json({"items": records(QUOTES[end - SIZE : end]), "next_cursor": following})

    site.route("/api", answer)
    assert infer(f"{site.url}/api?cursor=*")[1].paging.first_cursor == "*"
    assert crawl(site)[1] == truth()


@pytest.mark.parametrize(
    ("script", "second", "given"),
    [
        ('createPageHTML({pages}, {index}, "index", "html");', 1, "index.html"),
        ('createPageHTML({pages}, {index}, "index", "html");', 1, "index_1.html"),
        ("createPageHTML('bar', {pages}, {index} + 1, 'index', 'html');", 2, "index.html"),
        ("var currentPage = {index}; var countPage = {pages};", 1, ""),
    ],
)
def test_first_page_without_a_number_and_a_pager_in_a_script(site, script, second, given):
    names = ["index.html", *(f"index_{n}.html" for n in range(second, second + PAGES - 1))]
    for index, name in [*enumerate(names), (0, "")]:
        code = script.format(pages=PAGES, index=index)
        reply = page(f"{table(on_page(index + 1))}<script>{code}</script>")
        site.route(f"/list/{name}", lambda _, reply=reply: reply)
    paging = infer(f"{site.url}/list/{given}")[1].paging
    assert (paging.by, bool(paging.first_url), bool(paging.pages)) == ("page", True, True)
    assert crawl(site)[1] == truth()
