"""The pages of bulletins, articles and search results."""

import shlex
from pathlib import Path

import pytest

from marketday import Workspace
from tests.support.articles import write
from tests.web.conftest import serving


def links(response, within):
    return [a.text() for a in response.html.css(f"{within} :is(td, li) > a")]


def load(workspace, *rows):
    Path("a.csv").write_text("\n".join(["date,market,product,unit,price", *rows]), encoding="utf-8")
    workspace.import_files("a.csv", source="town", currency="CNY", replace=True)


@pytest.mark.slow
def test_outdated_bulletin_keeps_its_figures_and_names_the_command(empty_client):
    client, workspace = empty_client, empty_client.workspace
    url = "/articles/bulletins/town/2025-06-30.html"
    load(workspace, "2025-06-30,North,Tomato,kg,4.44")
    assert links(client.get("/articles"), "#bulletins") == []
    workspace.build()
    page = client.get(f"{url}?lang=zh")
    assert page.html.css_first("h1").text() == "town 2025-06-30 价格日报"
    assert page.html.css_first(".prose td").text() == "番茄 Tomato"
    assert not page.html.css(".notice")

    load(workspace, "2025-06-30,North,Tomato,kg,5.55", "2025-07-01,North,Tomato,kg,6")
    page = client.get(url)
    assert "4.44" in page.text and "5.55" not in page.text
    command = shlex.split(page.html.css_first(".notice code").text())
    assert command == ["marketday", "build", "--store", workspace.store]
    assert links(client.get("/articles"), "#bulletins") == ["2025-06-30"]
    client.get("/bulletin?source=town&date=2025-07-01", 404)

    workspace.build()
    assert "5.55" in client.get(url).text and not client.get(url).html.css(".notice")
    workspace.withdraw("town", "2025-06-30")
    client.get(url, 404)


def test_list_of_bulletins_has_pages_a_source_and_a_date(client):
    days = [str(day) for day in client.workspace.bulletins()["date"].reverse()]
    assert links(client.get("/articles?page=2"), "#bulletins") == days[20:40]
    assert links(client.get(f"/articles?source=mine&date={days[50]}"), "#bulletins") == days[50:70]
    assert links(client.get("/articles?source=other"), "#bulletins") == []
    assert days[0] in client.get("/bulletin?source=mine").html.css_first("h1").text()


@pytest.mark.slow
def test_search_lists_articles_and_bulletins_apart(client):
    built = len(client.workspace.bulletins())
    first, second = (client.get(f"/search?q=xhs&lang=zh&bulletin_page={n}") for n in (1, 2))
    counts = [first.html.css_first(f"#{id} h2 small").text() for id in ("articles", "bulletins")]
    assert counts == ["1", f"{built:,}"]
    assert links(first, "#articles") == links(second, "#articles") == ["How we read prices"]
    titles = {*links(first, "#bulletins"), *links(second, "#bulletins")}
    assert len(titles) == 20 and all(title.endswith("价格日报") for title in titles)


@pytest.mark.slow
def test_api_counts_and_pages_each_kind(client):
    built = len(client.workspace.bulletins())
    both = client.get("/api/search?q=tomato&limit=2").json
    assert [row["kind"] for row in both["rows"]] == ["article", "bulletin"]
    bulletins = client.get(f"/api/search?q=tomato&kind=bulletin&offset={built - 1}").json
    assert (both["total"], bulletins["total"]) == (built + 1, built)
    assert (len(bulletins["rows"]), bulletins["next"]) == (1, None)
    assert client.get("/api/search?q=tomato&offset=999999").json["rows"] == []


def test_query_that_matches_nothing_gets_the_nearest_names(client):
    assert client.get("/search?q=tomtao").html.css_first("#nearest a").text() == "西红柿"
    assert "西红柿" in client.get("/api/products?q=tomtao").json["notes"][0]


@pytest.mark.slow
def test_comment_reaches_no_page_and_no_api(empty_client):
    write("a", "Garlic <!-- margin\n\nmargin --> bulbs.\n\n<!-- margin")
    empty_client.workspace.docs.index("articles")
    for address in ("/articles/a.html", "/search?q=garlic", "/api/search?q=garlic"):
        body = empty_client.get(address).body
        assert b"bulbs" in body and b"margin" not in body


@pytest.mark.slow
def test_day_without_a_bulletin_gives_the_real_reason(harness):
    Path("marketday.toml").write_text('currency = "USD"')
    with serving(workspace := Workspace(harness.workspace.store)) as client:
        client.get("/bulletin?source=town", 404)
        assert "currency" not in client.get("/bulletin?source=marketday.toml", 404).text
        load(workspace, "2025-06-27,North,Tomato,kg,4", "2025-06-30,North,Tomato,kg,5")
        workspace.import_files("a.csv", source="port", currency="USD")
        workspace.withdraw("town", "2025-06-27")
        for query, english, chinese, command in [
            ("town&date=2025-06-27", "withdrawn", "已撤回", ["restore", "town", "2025-06-27"]),
            ("town&date=2025-06-28", "no published day", "没有已发布", ["status"]),
            ("town&date=2025-06-30", "rate from CNY to USD", "CNY 兑 USD", ["build"]),
            ("town", "rate from CNY to USD", "CNY 兑 USD", ["build"]),
            ("port&date=2025-06-30", "not been built", "尚未生成", ["build"]),
            ("../other", "no published prices", "没有已发布", ["status"]),
        ]:
            for language, reason in (("en", english), ("zh", chinese)):
                page = client.get(f"/bulletin?source={query}&lang={language}", 404)
                assert reason in page.text
                assert page.html.css_first("main code").text() == workspace.command(*command)


@pytest.mark.slow
def test_empty_list_of_articles_names_a_command_that_fills_it(harness, run):
    Path("marketday.toml").write_text('documents = "team docs"')
    write("a", within=Path("team docs"))
    with serving(Workspace(harness.workspace.store)) as client:
        command = shlex.split(client.get("/articles").html.css_first("#articles code").text())
        assert run(*command[command.index("index") :]).status == 0
        assert links(client.get("/articles"), "#articles") == ["Note"]
