"""The page of a quote's original, its download, and the table that links to it."""

from urllib.parse import unquote

import pytest

from marketday import Workspace
from marketday.web.i18n import translator_for
from marketday.web.request_context import TEMPLATES
from tests.support.document_sites import DAYS, pdf
from tests.support.web_client import HOSTILE
from tests.web.conftest import serving

NAME = '价格 "a";b.csv'
QUOTED = HOSTILE.replace('"', '""')
CSV = f'date,product,unit,price\n2024-03-04,"{QUOTED}",kg,9\n' + "2024-03-04,Żurek,kg,2.5\n" * 101


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    workspace = Workspace(folder / "store", folder=folder)
    (folder / NAME).write_bytes(CSV.encode("cp1250"))
    (folder / "b.pdf").write_bytes(pdf(DAYS[0]).body)
    workspace.import_files(folder / NAME, source="a", market="M", encoding="cp1250")
    workspace.import_files(folder / "b.pdf", source="b", market="N")
    with serving(workspace) as client:
        yield client


def links(site, address="/day?source=a&date=2024-03-04", start="/archive?"):
    return [a.attributes["href"] for a in site.get(address).html.css(f"main a[href^='{start}']")]


@pytest.mark.slow
def test_row_is_marked_as_text_and_its_price_is_singled_out(site):
    page = site.get(links(site)[0]).html
    assert [mark.text() for mark in page.css("mark")] == ["2024-03-04", HOSTILE, "kg", "9"]
    assert [mark.text() for mark in page.css("mark.price")] == ["9"]
    assert page.css_first(".marked .name").text() == page.css_first("h1").text().strip()
    assert not page.css("main img") and "private-folder" not in page.html


@pytest.mark.slow
def test_identical_rows_on_two_pages_of_a_day_lead_to_different_lines(site):
    last = [links(site)[-1], *links(site, "/day?source=a&date=2024-03-04&page=2")]
    places = [site.get(link).html.css_first("#place").text() for link in last]
    assert places == ["Line 101", "Line 102", "Line 103"]
    assert "101 identical rows" in site.get(last[0]).text


@pytest.mark.slow
def test_link_to_no_row_says_so_and_marks_nothing(site):
    page = site.get(links(site)[0].replace("row=", "row=0"))
    assert "nothing is marked" in page.text and not page.html.css("mark")
    site.get(links(site)[0].replace("id=", "id=0"), 404)
    site.get(links(site)[0].replace("date=", "day="), 400)
    site.get("/archive/download?source=../a&id=x", 404)


def test_download_is_the_file_and_is_never_rendered(site):
    [link] = links(site, links(site)[0], "/archive/download")
    headers, body = site.get(link)
    assert body == CSV.encode("cp1250")
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert unquote(headers["Content-Disposition"]) == (
        "attachment; filename=\"__ _a__b.csv\"; filename*=UTF-8''价格 _a__b.csv"
    )


def test_whole_page_is_decoded_as_it_was_imported(site):
    [link] = links(site, links(site)[0])
    frame = site.get(f"{link}&mark=Żurek").html.css_first("iframe").attributes["src"]
    assert site.get(frame.partition("#")[0]).html.css_first("#marked").text() == "Żurek"


@pytest.mark.slow
def test_pdf_page_is_shown_as_an_image(site):
    [image] = links(site, links(site, f"/day?source=b&date={DAYS[0]}")[0], "/archive/image")
    headers, body = site.get(image)
    assert (headers["Content-Type"], body[1:4]) == ("image/png", b"PNG")
    site.get(links(site)[0].replace("/archive", "/archive/image"), 404)


@pytest.mark.parametrize(
    ("by_date", "other", "shown"),
    [
        (True, {}, set()),
        (True, {"unit": "box", "source": "second"}, {"box", "second"}),
        (False, {}, {"Kent"}),
    ],
)
def test_table_shows_the_region_and_the_units_and_sources_that_differ(site, by_date, other, shown):
    row = site.workspace.quotes(source="a").row(1, named=True) | {"region": "Kent"}
    context = {
        "tr": translator_for("en"),
        "ctx": type("Context", (), {"series_link": str, "translated_name": str}),
        "original_links": lambda _, rows, __: [""] * len(rows),
    }
    module = TEMPLATES.get_template("quotes.html").make_module(context)
    html = module.quotes([row, row | other], by_date)
    assert {word for word in ("Kent", "box", "second") if word in html} == shown
