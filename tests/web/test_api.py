import csv
import io

import openpyxl
import pytest

from marketday.web.api import ROUTERS
from tests.support.web_client import HOSTILE

ROUTES = {route.path: route for router in ROUTERS for route in router.routes}
REQUIRED_QUERY = {
    "/api/coverage": "source=mine",
    "/api/products": "q=fanqie",
    "/api/search": "q=tomato",
    "/api/forecast": "product=tomato&by=month",
    "/api/alerts": "normal=true",
    "/api/basket": "name=veg",
    "/api/basket_items": "name=veg",
}


@pytest.mark.parametrize("path", ROUTES)
def test_every_response_matches_its_schema(client, path):
    answer = client.get(f"{path}?{REQUIRED_QUERY.get(path, '')}")
    assert ROUTES[path].response_model.model_validate_json(answer.body).rows


@pytest.mark.slow
def test_openapi_description_lists_every_route(client):
    assert client.get("/api/openapi.json").json["paths"].keys() == ROUTES.keys()
    assert all(path in client.get("/api/docs").text for path in ROUTES)


@pytest.mark.slow
def test_following_next_gives_each_quote_once(client):
    rows = client.all_rows("/api/prices?from=2025-06-01&limit=7")
    stored = client.workspace.quotes(start="2025-06-01")
    assert [(r["date"], r["market"], r["product"]) for r in rows] == [
        (str(day), *rest) for day, *rest in stored.select("date", "market", "product").rows()
    ]


def test_index_matches_the_python_api(client):
    rows = client.all_rows("/api/index?by=week&limit=50")
    assert [row["index"] for row in rows] == client.workspace.analyze.index("week")[
        "index"
    ].to_list()


def test_downloads_keep_text_as_text(client):
    address = "/api/prices?from=2025-06-30&format="
    lines = csv.DictReader(io.StringIO(client.get(address + "csv").body.decode("utf-8-sig")))
    assert f"'{HOSTILE}" in [line["product"] for line in lines]
    sheet = openpyxl.load_workbook(io.BytesIO(client.get(address + "xlsx").body)).active
    assert [c.data_type for row in sheet for c in row if c.value == HOSTILE] == ["s"]


def test_line_break_in_a_name_reaches_no_header(client):
    answer = client.get("/api/prices?format=csv&market=a%0d%0aSet-Cookie:%20x")
    assert "Set-Cookie" not in answer.headers
    assert answer.headers["Content-Disposition"].endswith("prices-a-Set-Cookie-x.csv")


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/api/prices?limit=0", 400, "limit"),
        ("/api/prices?form=2025-01-01", 400, "form"),
        ("/api/prices?from=yesterday", 400, "from"),
        ("/api/coverage?source=mien", 400, 'Did you mean "mine"'),
        ("/api/index?from=2025-06-30", 422, "An index needs two months"),
        ("/api/nothing", 404, "/api/docs"),
    ],
)
def test_invalid_request_gets_an_explanation(client, address, status, words):
    assert words in client.get(address, status).json["error"]


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_nothing_can_be_written(client, method):
    assert client.get("/api/prices", 405, method).headers["Allow"] == "GET, HEAD"


def test_metrics_report_freshness_and_held_back_days(client):
    lines = client.get("/metrics").body.decode().splitlines()
    samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    held = client.workspace.coverage("mine").filter(state="held_back")
    assert int(samples['marketday_days{source="mine",state="held_back"}']) == len(held) > 0
    assert samples['marketday_last_day_timestamp_seconds{source="mine"}'] == "1751241600"
    assert samples['marketday_alarm{source="mine",kind="gap"}'] == "1"


def test_documentation_explains_every_field_and_parameter(client):
    page = client.get("/api/docs").html
    assert len(page.css(".fields dd")) > 100
    assert [
        node.parent.text() for node in page.css(".fields dd, td.muted") if not node.text().strip()
    ] == []


def test_documentation_form_works_without_javascript(client):
    (form,) = client.get("/api/docs").html.css("form[action$='/series']")
    blank = "&".join(f"{field.attributes['name']}=" for field in form.css("[name]"))
    assert client.get(f"{form.attributes['action']}?{blank}").json == client.get("/api/series").json


def test_workbook_has_the_notes(client):
    notes = client.get("/api/alerts").json["notes"]
    workbook = openpyxl.load_workbook(io.BytesIO(client.get("/api/alerts?format=xlsx").body))
    assert [note for (note,) in workbook["Notes"].values] == ["Notes", *notes]
