import gzip
import json
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.errors import UsageError
from marketday.practice import DEFINITION
from marketday.sources import catalog
from tests.support import builtin_archives, builtin_files
from tests.support import builtin_samples as samples

BUILT_IN = {source.name: source for source in catalog.built_in()}
LAYOUTS = catalog.built_in_layouts()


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


def assert_same_rows(rows, expected):
    found = rows.select(*expected[0]).rows()
    assert Counter(found) == Counter(tuple(row.values()) for row in expected)


@pytest.mark.parametrize("name", [name for name in BUILT_IN if not BUILT_IN[name].documents])
def test_built_in_source_reads_its_sample_site(name, site, crawl):
    expected = getattr(samples, name.replace("-", "_"))(site)
    assert_same_rows(crawl(name, min(samples.DAYS), max(samples.DAYS)), expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in BUILT_IN if BUILT_IN[name].documents])
def test_built_in_list_of_documents_reads_its_sample_site(name, site, crawl):
    expected = getattr(builtin_archives, name.replace("-", "_"))(site)
    assert_same_rows(crawl(name), expected)


@pytest.mark.parametrize("name", LAYOUTS)
def test_built_in_layout_reads_its_sample_file(name):
    content, expected = getattr(builtin_files, name.replace("-", "_"))()
    Path("file").write_bytes(content)
    assert_same_rows(Workspace("store").inspect("file", layout=name).rows, expected)


@pytest.mark.parametrize("name", BUILT_IN | LAYOUTS)
def test_manual_says_what_each_was_checked_against_and_which_key_it_needs(name):
    manual = Path(__file__).parents[2] / "docs/built-in-sources.md"
    lines = manual.read_text(encoding="utf-8").splitlines()
    (line,) = [line for line in lines if line.startswith(f"| `{name}` |")]
    about = (BUILT_IN | LAYOUTS)[name]
    variables = BUILT_IN[name].variables if name in BUILT_IN else ()
    assert all(word in line for word in [f"| {about.country} |", about.checked, *variables])


def test_a_layout_cannot_be_crawled():
    with pytest.raises(UsageError, match=r"layout for files.*marketday import"):
        Workspace("store").crawl("tcb")


def test_a_configured_source_overrides_a_layout_of_the_same_name():
    Path("tcb.toml").write_bytes(DEFINITION.read_bytes().replace(b'"practice"', b'"tcb"'))
    own = catalog.load(Path("tcb.toml"))
    assert catalog.Catalog(listed=["tcb.toml"]).find_layout("tcb") == own


def test_a_misspelt_layout_gets_a_suggestion():
    with pytest.raises(UsageError, match='Did you mean "namdevco"'):
        catalog.Catalog().find_layout("namdevko")


def serve_file(site, address, path):
    samples.serve_file(site, address, path.read_bytes())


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


@pytest.mark.slow
def test_taiwan_reads_recorded_rows_over_three_pages(shared, site, crawl):
    saved = shared / "data/china/taiwan/farmtrans-2017-08.json"
    samples.serve_farm_trans(site, json.loads(saved.read_bytes())["data"])
    rows = crawl("taiwan", "2017-08-26", "2017-08-28")
    assert (len(rows), str(rows["date"].unique().item())) == (2224, "2017-08-27")
    assert [18.7, 23.7, 29.6] in prices(rows, "椰子")


@pytest.mark.slow
def test_wfp_reads_the_recorded_file_without_its_row_of_tags(shared, site, crawl):
    serve_file(site, samples.HDX, shared / "data/world/histories/wfp-kenya-2006-2023.csv")
    rows = crawl("wfp")
    assert (len(rows), set(rows["spec"])) == (15_995, {"Wholesale", "Retail"})
    assert [None, 16.13, None] in prices(rows, "Maize")


def test_xinfadi_reads_a_recorded_response(shared, site, crawl):
    serve_file(site, "/getPriceData.html", shared / "data/china/xinfadi-api/reply-2026-10-06.json")
    rows = crawl("xinfadi", "2026-10-06", "2026-10-06")
    assert (len(rows), rows["avg"].null_count()) == (474, 0)


@pytest.mark.slow
def test_conab_reads_the_real_file(shared, site, crawl):
    saved = shared / "data/published/br-conab-semanal-uf.txt.gz"
    samples.serve_file(site, samples.CONAB, gzip.decompress(saved.read_bytes()))
    rows = crawl("conab")
    assert (len(rows), set(rows["date"].dt.weekday())) == (89_699, {1})
    assert [None, 18.33, None] in prices(rows.filter(market="BA", date=date(2025, 8, 11)), "BOI")


def test_kamis_korea_reads_a_clients_sample(shared, site, crawl):
    saved = json.loads((shared / "data/published/kr-kamis-2026-07-13.json").read_bytes())
    samples.serve_kamis(site, "2026-07-13", saved)
    rows = crawl("kamis-korea", "2026-07-13", "2026-07-13")
    assert (len(rows), prices(rows, "배추")) == (len(saved["data"]["item"]), [[None, 3513, None]])


REAL_FILES = [
    ("agmarknet", "in-agmarknet2-2026-03-29.csv", 12, "Onion", [None, 1931.27, None]),
    ("kamis-kenya", "ke-kamis-2025-02.xls", 20, "Dry Maize", [None, 49.44, None]),
    ("namdevco", "tt-namdevco-macoya-2023-02-28.xls", 113, "Carrot", [None, 9.7, None]),
    ("tcb", "bd-tcb-2025-04-09.xlsx", 55, "চিনি", [115, None, 120]),
    ("wfp", "../world/histories/wfp-kenya-2006-2023.csv", 15_995, "Maize", [None, 16.13, None]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "file", "count", "product", "quote"), REAL_FILES)
def test_layout_imports_a_real_file(shared, name, file, count, product, quote):
    workspace = Workspace("store")
    workspace.import_files(shared / "data/published" / file, source=name, layout=name)
    rows = workspace.prices()
    assert len(rows) == count
    assert quote in prices(rows, product)


REAL_ISSUES = [
    ("caraga", "ph-caraga-surigao-2026-07-24.pdf", 153, "Premium", [56, 58, 60]),
    ("cbsl", "lk-cbsl-2023-11-30.pdf", 182, "Green Chilli", [None, 1200, None]),
    ("ceasa-rj", "br-ceasa-rj-2023-03-01.pdf", 247, "ABACATE", [40, 60, 70]),
    ("harti", "lk-harti-2022-07-01.pdf", 336, "Carrot", [260, None, 300]),
    ("harti", "lk-harti-2023-01-01.pdf", 174, "Leeks", [280, None, 320]),
    ("tanzania", "tz-moa-weekly-2024-12-02.pdf", 119, "Rice", [None, 2200, None]),
    ("tanzania", "tz-moa-weekly-2026-01-05.pdf", 140, "Rice", [None, 3300, None]),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "file", "count", "product", "quote"), REAL_ISSUES)
def test_list_of_documents_reads_a_real_issue(
    shared, site, crawl, name, file, count, product, quote
):
    path = shared / "data/published" / file
    day = date.fromisoformat(path.stem[-10:])
    getattr(builtin_archives, name.replace("-", "_"))(site, path.read_bytes(), day)
    rows = crawl(name)
    assert (len(rows), rows["date"].max()) == (count, day)
    assert quote in prices(rows, product)


@pytest.mark.slow
def test_defra_reads_the_real_file(shared, site, crawl):
    builtin_archives.defra(site, (shared / "data/published/uk-defra-2017-2022.csv").read_bytes())
    rows = crawl("defra")
    assert (len(rows), str(rows["date"].min())) == (9647, "2017-11-03")
    assert [None, 2.05, None] in prices(rows, "apples")
