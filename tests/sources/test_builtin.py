import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import Response
from marketday.sources import catalog
from tests.support import builtin_samples as samples

BUILT_IN = {source.name: source for source in catalog.built_in()}


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def crawl(site, monkeypatch):
    def crawl(name, start=None, end=None):
        for variable in BUILT_IN[name].variables:
            monkeypatch.setenv(variable, samples.KEY)
        workspace = Workspace("store")
        (report,) = workspace.crawl(
            name, base_url=site.url, rate=0, retries=0, start=start, end=end
        )
        assert (report.missing, report.rejected) == ((), 0)
        assert [note for note in report.notes if "new column" in note] == []
        return workspace.prices(source=name)

    return crawl


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_source_reads_its_sample_site(name, site, crawl):
    expected = getattr(samples, name.replace("-", "_"))(site)
    rows = crawl(name, min(samples.DAYS), max(samples.DAYS)).select(*expected[0]).rows()
    assert Counter(rows) == Counter(tuple(row.values()) for row in expected)


@pytest.mark.parametrize("name", BUILT_IN)
def test_manual_says_what_a_source_was_checked_against_and_which_key_it_needs(name):
    manual = Path(__file__).parents[2] / "docs/built-in-sources.md"
    lines = manual.read_text(encoding="utf-8").splitlines()
    (line,) = [line for line in lines if line.startswith(f"| `{name}` |")]
    assert all(word in line for word in [BUILT_IN[name].checked, *BUILT_IN[name].variables])


def serve_file(site, address, path):
    site.route(
        address, lambda _: Response(path.read_bytes(), content_type="application/octet-stream")
    )


def prices(rows, product):
    found = rows.filter(product=product).select("low", "avg", "high").rows()
    return [[price and float(price) for price in row] for row in found]


@pytest.mark.parametrize("language", ["en", "np"])
def test_kalimati_reads_a_recorded_response(shared, site, crawl, language):
    path = shared / f"data/world/replies/kalimati-{language}-2026-08-22.json"
    serve_file(site, "/api/daily-prices/en", path)
    rows = crawl("kalimati")
    listed = json.loads(path.read_bytes())["prices"]
    assert (len(rows), str(rows["date"].unique().item())) == (len(listed), "2026-08-22")
    assert prices(rows, listed[0]["commodityname"]) == [[80, 85, 90]]


def test_hongkong_reads_the_recorded_file_in_big5(shared, site, crawl):
    serve_file(site, samples.AFCD, shared / "data/china/hongkong/afcd-2016-05-26.csv")
    rows = crawl("hongkong")
    assert (len(rows), str(rows["date"].unique().item())) == (33, "2016-05-26")
    assert Decimal("44.3129") in rows.filter(product="活雞")["price_per_kg"].to_list()


def test_taiwan_reads_recorded_rows_over_three_pages(shared, site, crawl):
    saved = shared / "data/china/taiwan/farmtrans-2017-08.json"
    samples.serve_farm_trans(site, json.loads(saved.read_bytes())["data"])
    rows = crawl("taiwan", "2017-08-26", "2017-08-28")
    assert (len(rows), str(rows["date"].unique().item())) == (2224, "2017-08-27")
    assert [18.7, 23.7, 29.6] in prices(rows, "椰子")


def test_wfp_reads_the_recorded_file_without_its_row_of_tags(shared, site, crawl):
    serve_file(site, samples.HDX, shared / "data/world/histories/wfp-kenya-2006-2023.csv")
    rows = crawl("wfp")
    assert (len(rows), set(rows["spec"])) == (15_995, {"Wholesale", "Retail"})
    assert [None, 16.13, None] in prices(rows, "Maize")


def test_xinfadi_reads_a_recorded_response(shared, site, crawl):
    serve_file(site, "/getPriceData.html", shared / "data/china/xinfadi-api/reply-2026-10-06.json")
    rows = crawl("xinfadi", "2026-10-06", "2026-10-06")
    assert (len(rows), rows["avg"].null_count()) == (474, 0)
