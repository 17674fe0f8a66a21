"""Each page takes a source and a date, keeps them in its links, and finds a date with an answer."""

import os
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from marketday import Workspace
from tests.web.conftest import serving

OLD = [f"2017-05-{day:02},,Old,Leek,kg,{9 if day == 20 else 2}" for day in range(1, 21)]
OLD += ["2017-05-19,,Other,Leek,kg,3", "2017-01-01,,Old,Leek,kg,2"]
NEW = ["2024-01-05,A,Twin,Zzyx,kg,4", "2024-01-05,B,Twin,Plum,kg,5"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dates")


@pytest.fixture(scope="module")
def site(folder):
    (folder / "marketday.toml").write_text(
        'vocabulary = ["words.toml"]\nmarkets = { Former = "Old" }'
    )
    (folder / "words.toml").write_text("")
    workspace = Workspace(folder / "store", folder=folder)
    for source, lines in {"old": OLD, "new": NEW}.items():
        (folder / "a.csv").write_text("\n".join(["date,state,market,product,unit,price", *lines]))
        workspace.import_files(folder / "a.csv", source=source, currency="EUR")
    workspace.build()
    with serving(workspace) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/movers", "/alerts", "/compare"])
def test_page_opens_on_the_latest_date_that_has_an_answer(site, path):
    page = site.get(path).html
    assert "as of 2017-05-20" in page.css_first(".notice").text()
    assert "date=2017-05-20" in page.css_first("tbody a[href^='/product']").attributes["href"]
    saved = site.get(f"{path}?download={path[1:]}&lang=zh").body.decode("utf-8-sig")
    assert "截至 2017-05-20" in saved and "品种" in saved and "Leek" in saved


def test_averages_step_over_periods_without_prices(site):
    page = site.get("/averages?date=2020-06-01").html
    assert "2017-05-01 to 2017-05-31" in page.css_first(".heading").text()
    (later,) = [a for a in page.css("a.button") if "Later" in a.text()]
    assert "date=2024-01-05" in later.attributes["href"]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/?", "/products?", "/product?product=leek&", "/alerts?"])
def test_links_keep_the_source_and_the_date(site, path):
    page = site.get(f"{path}source=old&date=2017-05-19").html
    assert "2017-05-20" not in page.css_first("main").text()
    for link in page.css("nav a, a[href^='/market?'], .brief a[href^='/product?']"):
        query = parse_qs(urlsplit(link.attributes["href"]).query)
        assert (query["source"], query["date"]) == (["old"], ["2017-05-19"])


@pytest.mark.parametrize("path", ["/?", "/market?market=Old&", "/product?product=leek&"])
def test_date_before_the_first_price_is_explained(site, path):
    assert "no prices from this source up to this date" in site.get(f"{path}date=2001-01-01").text


def test_markets_of_one_name_have_a_page_each(site):
    links = {a.text(): a.attributes["href"] for a in site.get("/").html.css("h2 a")}
    assert [*links] == ["Twin (A)", "Twin (B)", "Old", "Other"]
    own = site.get(unquote(links["Twin (B)"])).text
    assert "Plum" in own and "Zzyx" not in own


def test_unknown_names_get_the_nearest_ones_in_the_pages_language(site):
    assert '您要找的是不是 "leek"' in site.get("/product?product=leeq&lang=zh", 404).text.lower()
    assert 'Did you mean "Other"' in site.get("/market?market=Othr", 404).text


def test_lone_point_is_drawn_as_a_dot_and_months_have_their_year(site):
    chart = site.get("/product?product=leek&market=Old").html.css_first(".chart")
    assert chart.css_first("path.dots").attributes["d"].count("M") == 1
    assert "2017-03" in [label.text() for label in chart.css("text")]


def test_alias_finds_its_market(site):
    assert site.get("/market?market=Former").html.css_first("h1").text().startswith("Old")
    assert site.get("/search?q=Former").html.css_first("#markets a").text() == "Old"


def test_running_dashboard_picks_up_a_changed_vocabulary(site, folder):
    assert "番茄" not in site.get("/products?lang=zh").text
    (folder / "words.toml").write_text("[products")
    os.utime(folder / "words.toml", (2, 2))
    assert "words.toml" in site.get("/movers", 503).text
    assert "words.toml" in site.get("/bulletin?source=new", 503).text
    (folder / "words.toml").write_text('[products]\ntomato = ["Zzyx"]')
    os.utime(folder / "words.toml", (1, 1))
    assert "番茄" in site.get("/products?lang=zh").text
    assert "Zzyx" in site.get("/search?q=tomato").text


@pytest.mark.slow
def test_market_opens_on_its_latest_index_and_links_to_the_earlier_one(tmp_path):
    months = [
        f"{month}-15,M,Leek,kg,{n}"
        for n, month in enumerate(["2015-01", "2015-02", "2020-01", "2020-02"], 1)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["date,market,product,unit,price", *months]))
    workspace = Workspace(tmp_path / "store", folder=tmp_path)
    workspace.import_files(tmp_path / "a.csv", source="a", currency="EUR")
    with serving(workspace) as client:
        page = client.get("/market?market=M&by=month")
        assert "2020-01 = 100" in page.text and "133.3" in page.text
        earlier = client.get(page.html.css_first(".notice a").attributes["href"]).text
        assert "2015-01 = 100" in earlier and "200.0" in earlier
        assert b"2015-01 to 2015-02" in client.get("/market?market=M&by=month&download=index").body
