import io
import zipfile
from urllib.parse import unquote

import pytest
from pytest import approx

from marketday import Workspace
from tests.web import price_bureau
from tests.web.conftest import link, serving, texts

pytestmark = pytest.mark.slow

MARCH = "by=month&source=shops&date=2023-03-20"


def file_text(answer):
    if "html" in answer.headers["Content-Type"]:
        return answer.body.decode()
    with zipfile.ZipFile(io.BytesIO(answer.body)) as archive:
        return "".join(archive.read(n).decode() for n in archive.namelist() if n.endswith(".xml"))


def test_preview_and_each_file_have_the_same_headline_in_the_pages_language(bureau):
    page = bureau.get(f"/reports?{MARCH}&lang=zh").html
    (headline,) = texts(page, ".headline")
    assert "87.50" in headline and "环比" in headline
    assert texts(page, "#preview .badge") == ["数据完整"]
    assert texts(page, "#preview td") == ["120.00", "130.00", "+8.3%", "50.00", "45.00", "−10.0%"]
    for format in ("docx", "xlsx", "html"):
        file = bureau.get(link(page, f"#preview a[href$='format={format}']"))
        assert headline in file_text(file)
        plain, own = file.headers["Content-Disposition"].split("; filename*=UTF-8''")
        assert plain == f'attachment; filename="report-2023-03.{format}"'
        assert own.isascii() and unquote(own).endswith(f"月报-2023-03.{format}")


def test_week_starts_on_the_chosen_day(bureau):
    assert "2023-03-10 to 2023-03-16" in bureau.get("/reports?date=2023-03-15&week_start=fri").text


def test_report_that_lacks_an_item_is_marked(bureau):
    page = bureau.get("/reports?by=month&basket=food").html
    assert texts(page, "#preview .badge") == ["Incomplete"]
    assert "no price for sugar" in texts(page, "#preview .notes")[0]


def test_several_currencies_and_a_period_without_prices_are_explained(bureau):
    assert "several currencies" in bureau.get("/reports?by=month").text
    page = bureau.get("/reports?date=2020-01-01").html
    assert "that week has no prices" in texts(page, "#preview")[0]
    assert bureau.get(link(page, "#preview a")).html.css(".headline")
    assert "has no prices" in bureau.get("/reports?date=2020-01-01&format=docx", 422).text


def test_request_cannot_name_a_path(bureau, tmp_path):
    paths = f"template={tmp_path}/none.docx&to={tmp_path}/out.docx"
    assert "87.50" in file_text(bureau.get(f"/reports?{MARCH}&format=docx&{paths}"))
    assert "template" in bureau.get(f"/api/report?{paths}", 400).json["error"]
    bureau.get("/reports/stored?name=../monthly&period=2023-03-01&format=html", 404)
    assert not [*tmp_path.iterdir()]


def test_api_gives_the_figures_and_the_items(bureau):
    (row,) = bureau.all_rows(f"/api/report?{MARCH}")
    assert (row["period"], row["average"], row["rose"], row["fell"]) == ("2023-03-01", 87.5, 1, 1)
    assert row["change"] == approx((130 / 120 * 45 / 50) ** 0.5 - 1)
    items = bureau.all_rows(f"/api/report_items?{MARCH}")
    assert {item["product"]: item["price"] for item in items} == {"Rice": 130, "Sugar": 45}


def test_stored_report_is_served_as_built_and_says_when_to_build_it_again(tmp_path):
    workspace = price_bureau.build(tmp_path)
    with serving(workspace) as client:
        assert not client.get("/reports").html.css("#stored .notice")
        price_bureau.add_prices(workspace, tmp_path, "shops", ["2023-04-15,Nairobi,Rice,150,KES"])
        page = client.get("/reports").html
        assert texts(page, "#stored .command") == [workspace.command("build")]
        assert client.all_rows("/api/reports")[0]["outdated"]
        file = client.get(link(page, "#stored a[href*='format=html']"))
        assert "140.00" in file_text(file)
        assert unquote(file.headers["Content-Disposition"]).endswith("''粮食-价格月报-2023-04.html")
        workspace.build()
        assert "150.00" in file_text(client.get(link(page, "#stored a[href*='format=html']")))
    (tmp_path / "marketday.toml").write_text("[reports.other]", encoding="utf-8")
    with serving(Workspace(workspace.store, folder=tmp_path)) as client:
        page = client.get("/reports").html
    assert "Not built" in texts(page, "#stored .badge") and page.css("#stored .command")
