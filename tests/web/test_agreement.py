"""Every page, download and API route agrees with a plain calculation over `export`."""

import csv
import io
from collections import Counter
from datetime import date, timedelta
from urllib.parse import parse_qsl, unquote, urlsplit

import openpyxl
import pytest
from pytest import approx

from marketday.web import i18n
from marketday.web.api import ROUTERS
from tests.support import plain_answers
from tests.support.plain_answers import PlainAnswers, Series
from tests.web.conftest import serving, texts

pytestmark = pytest.mark.slow

VIEWS = [(None, None), (date(2024, 3, 16), None), (date(2024, 3, 29), None), (None, "portal")]
TOMATO = "product=西红柿&market=城南"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serving(plain_answers.build(tmp_path_factory.mktemp("overlap"))) as client:
        yield client


class Asked:
    """The dashboard and the plain answers, for one source and date."""

    def __init__(self, site, end, source):
        self.site, self.end, self.source = site, end, source
        self.plain = PlainAnswers(site.workspace, end, source)

    def api(self, address):
        return self.site.all_rows(self._with_view(f"/api/{address}", "to") + "&limit=5000")

    def page(self, address):
        return self.site.get(self._with_view(address, "date") + "&lang=en").html

    def download(self, page, name):
        """The table's rows by header. The CSV and the workbook must hold the same."""
        links = [a.attributes["href"] for a in page.css(f"a[href*='download={name}']")]
        text, workbook = (self.site.get(link).body for link in links)
        lines = list(csv.reader(io.StringIO(text.decode("utf-8-sig"))))
        cells = list(openpyxl.load_workbook(io.BytesIO(workbook)).active.values)
        for line, row in zip(lines, cells, strict=True):
            for written, value in zip(line, row, strict=False):
                is_number = isinstance(value, int | float)
                assert (
                    float(written) == value if is_number else str(value or "").startswith(written)
                )
        header, *rows = lines[lines.index([]) + 1 :]
        notes = [" ".join(note.text().split()) for note in page.css(".notes li")]
        assert {line[0].replace("`", "") for line in lines[2 : lines.index([])]} <= {*notes}
        return [dict(zip(header, row, strict=True)) for row in rows]

    def series(self, market, product, spec=None):
        return next(
            s for s in self.plain.days if (s.market, s.product, s.spec) == (market, product, spec)
        )

    def _with_view(self, address, name):
        view = {name: self.end, "source": self.source}
        given = "".join(f"&{key}={value}" for key, value in view.items() if value)
        return address + ("" if "?" in address else "?") + given


@pytest.fixture(scope="module", params=VIEWS, ids=str)
def asked(request, site):
    return Asked(site, *request.param)


def test_a_new_route_must_be_checked_here():
    stored = {"sources", "coverage", "prices", "products", "search"}  # a search hit has no prices
    analyses = {"series", "history", "index", "movers", "average", "seasons", "alerts", "forecast"}
    routes = {route.path.removeprefix("/api/") for router in ROUTERS for route in router.routes}
    elsewhere = {"baskets", "basket", "basket_items", "reports", "report", "report_items"}
    assert routes == {*stored, *analyses, "compare", *elsewhere}  # see test_baskets, test_reports


def test_quotes(asked):
    def key(row):
        return *(str(row[name]) for name in ("source", "market", "region", "date")), float(
            row["avg"]
        )

    assert Counter(map(key, asked.api("prices"))) == Counter(map(key, asked.plain.quotes))
    if not (asked.end or asked.source):
        in_sql = asked.site.workspace.query("FROM quotes").to_dicts()
        assert Counter(map(key, in_sql)) == Counter(map(key, asked.plain.quotes))
        assert len(in_sql) < len(asked.plain.exported)


def test_sources_coverage_and_day(site):
    exported = PlainAnswers(site.workspace).exported
    sizes = {row["source"]: row["rows"] for row in site.all_rows("/api/sources?")}
    assert sizes == Counter(row["source"] for row in exported)
    days = {
        row["date"]: row["rows"] for row in site.all_rows("/api/coverage?source=veg") if row["rows"]
    }
    assert days == Counter(str(row["date"]) for row in exported if row["source"] == "veg")
    asked = Asked(site, date(2024, 3, 5), "portal")
    own = [float(row["avg"]) for row in asked.plain.quotes if row["date"] == asked.end]
    page = asked.page("/day")
    assert [float(row["Average"]) for row in asked.download(page, "quotes")] == own
    assert all(i18n.price(price) in texts(page, "td") for price in own)


def test_series_and_their_days(asked):
    days = asked.plain.days
    listed = {
        Series.of(row): (row["days"], row["last"], row["price"]) for row in asked.api("series")
    }
    assert listed == {s: (len(d), str(max(d)), approx(d[max(d)])) for s, d in days.items()}
    history = {(Series.of(row), row["date"]): row["avg"] for row in asked.api("history")}
    assert history == approx({(s, str(day)): p for s in days for day, p in days[s].items()})


def test_product_list(asked):
    page, days = asked.page("/products"), asked.plain.days
    rows = asked.download(page, "products")
    assert sorted(row["Product"].lower() for row in rows) == sorted({s.product for s in days})
    for row, shown in zip(rows, texts(page, "td a.sourced"), strict=True):
        own = [
            d
            for s, d in days.items()
            if (s.market, s.product) == (row["Market"], row["Product"].lower())
        ]
        assert shown in [i18n.price(d.get(date.fromisoformat(row["Date"]))) for d in own]
        assert shown == i18n.price(float(row["Last price"]))
    if not (asked.end or asked.source):
        (found,) = asked.api("products?q=garlic")
        assert found["markets"] == 2
        assert found["price"] == approx([*days[Series.of(found)].values()][-1])


@pytest.mark.parametrize("over", ["day", "week", "month"])
def test_movers(asked, over):
    changes = {s: asked.plain.change(s, over) for s in asked.plain.days}
    expected = {s: (str(c[0]), approx(c[1], abs=1e-8)) for s, c in changes.items() if c and c[1]}
    rows = asked.api(f"movers?over={over}")
    assert {Series.of(row): (row["since"], row["change"]) for row in rows} == expected
    page = asked.page(f"/movers?over={over}")
    shown = sorted((str(c[0]), i18n.change(c[1])) for c in changes.values() if c and c[1])
    cells = (texts(row, "td") for row in page.css("tbody tr"))
    assert sorted((before[-10:], change) for before, _, change in cells) == shown
    saved = asked.download(page, "movers")
    assert (
        sorted((r["Earlier date"], i18n.change(float(r["Change (%)"]) / 100)) for r in saved)
        == shown
    )


@pytest.mark.parametrize("by", ["week", "month"])
def test_averages(asked, by):
    means = asked.plain.means(by)
    rows = asked.api(f"average?by={by}&from=2024-02-01")
    first = min(row["period"] for row in rows)
    assert {(Series.of(row), row["period"]): row["price"] for row in rows} == approx(
        {(s, str(p)): price for s in means for p, price in means[s].items() if str(p) >= first}
    )
    for row in rows:
        periods = means[Series.of(row)]
        period = date.fromisoformat(row["period"])
        before = period - timedelta(7) if by == "week" else (period - timedelta(1)).replace(day=1)
        if row["change"] is not None:
            assert row["change"] == approx(periods[period] / periods[before] - 1, abs=1e-8)


def test_page_of_averages_shows_the_whole_period(asked):
    month = (asked.end or date(2024, 4, 1)).replace(day=1)
    days = PlainAnswers(
        asked.site.workspace, (month + timedelta(31)).replace(day=1) - timedelta(1), asked.source
    )
    means = [own[month] for own in days.means("month").values() if month in own]
    pages = [asked.page(f"/averages?across={n}") for n in (1, 2)[: 1 if asked.source else 2]]
    assert sorted(t for page in pages for t in texts(page, "a.sourced")) == sorted(
        map(i18n.price, means)
    )
    saved = asked.download(pages[0], "averages")
    prices = [
        float(v) for row in saved for name, v in row.items() if name.endswith(": Average") and v
    ]
    assert sorted(prices) == approx(sorted(means), abs=1e-4)


def test_comparison(asked):
    expected = asked.plain.per_kg("tomato")
    rows = asked.api("compare?product=tomato")
    assert {Series.of(row): row["price_per_kg"] for row in rows} == approx(expected)
    page, ordered = asked.page("/compare?product=tomato"), sorted(expected.values())
    assert texts(page, "tbody td:nth-of-type(3)") == [*map(i18n.price, ordered)]
    assert [float(row["Per kg"]) for row in asked.download(page, "compare")] == approx(ordered)


def test_index_has_one_base_on_the_market_page(asked):
    expected = asked.plain.index("城南")
    rows = asked.api("index?market=城南")
    assert [row["index"] for row in rows] == approx([*expected.values()])
    page = asked.page("/market?market=城南&by=month")
    *_, before, last = expected.values()
    level, month = texts(page, ".figures dd")[:2]
    assert level.split() == [i18n.level(last), f"{max(expected):%Y-%m}"]
    assert texts(page, "figcaption [data-reading]")[1] == i18n.level(last)
    assert month.startswith(i18n.change(last / before - 1))
    saved = [float(row["Index, 2024-01 = 100"]) for row in asked.download(page, "index")]
    assert saved == approx([*expected.values()], abs=1e-4)


def test_home_page_agrees_with_each_markets_page(asked):
    for card in asked.page("/?over=month").css(".market-summary"):
        own = asked.site.get(unquote(card.css_first("h2 a").attributes["href"])).html
        assert texts(own, ".figures dd")[0].split()[0] == card.css_first(".level b").text()
        for item in card.css(".brief li:has(.up, .down)"):
            names = dict(parse_qsl(urlsplit(item.css_first("a").attributes["href"]).query))
            series = Series.of({"spec": None} | names)
            assert texts(item, ".up, .down") == [
                i18n.change(asked.plain.change(series, "month")[1])
            ]


def test_product_page(asked):
    series = asked.series("城南", "西红柿")
    days, page = asked.plain.days[series], asked.page(f"/product?{TOMATO}")
    price, *shown = texts(page, ".figures dd")
    assert price.split()[0] == i18n.price(days[max(days)])
    changes = (asked.plain.change(series, over) for over in ("day", "week", "month", "year"))
    assert shown == [f"{i18n.change(c[1])} {c[0]} → {max(days)}" if c else "–" for c in changes]
    saved = {row["Date"]: float(row["Average"]) for row in asked.download(page, "history")}
    assert saved == approx({str(day): price for day, price in days.items()}, abs=1e-4)


def test_seasons_and_forecast(site):
    asked = Asked(site, None, None)
    series = next(s for s in asked.plain.days if s.region == "Rajasthan")
    normal = [*asked.plain.normal_year(series).values()]
    assert [row["normal"] for row in asked.api("seasons?region=rajasthan")] == approx(normal)
    page = asked.page("/product?product=onion&market=Fatehpur&region=Rajasthan")
    assert [float(row["Normal year"]) for row in asked.download(page, "seasons")] == approx(normal)
    assert [row["forecast"] for row in asked.api("forecast?product=salt")] == [9] * 3
    saved = asked.download(asked.page("/forecast?product=salt"), "forecast")
    assert [(row["Date"], float(row["Forecast"])) for row in saved] == [
        (f"2024-0{month}-01", 9) for month in (5, 6, 7)
    ]


def test_alert_is_explained_and_marked_on_the_chart(site):
    asked, day = Asked(site, date(2024, 4, 2), None), date(2024, 4, 2)
    series = asked.series("城南", "黄瓜")
    price, usual = asked.plain.days[series][day], asked.plain.usual_price(series, day)
    (row,) = asked.api("alerts?method=spike")
    assert (Series.of(row), row["price"], row["expected"]) == (series, approx(price), approx(usual))
    page = asked.page("/alerts?method=spike")
    (saved,) = asked.download(page, "alerts")
    sentence = saved["Why"]
    assert f"{price:.2f} CNY/公斤, which is {price / usual - 1:.0%} above" in sentence
    assert sentence in texts(page, "tbody td")[1]
    product = site.get(unquote(page.css_first("tbody th a").attributes["href"])).html
    assert texts(product, "circle.mark title") == [f"Spike: {sentence}"]
