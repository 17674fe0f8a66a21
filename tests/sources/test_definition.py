import re
from datetime import date
from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from marketday.config import template
from marketday.http import requests
from marketday.paginators.paging import Paging
from marketday.practice import DEFINITION
from marketday.sources import Dates, Earlier, Follow, RequestTemplate, Source, Step, catalog
from marketday.sources.calendar import Calendar
from tests.support import harness as sites


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[columns]", "[colums]", 'unknown key "colums". Did you mean "columns"?'),
        ("size = 20", "szie = 20", 'paging: unknown key "szie". Did you mean "size"?'),
        ("size = 20", "", "give size"),
        ("{page}", "{pgae}", "needs {page}"),
        ("{page}", "{page}{year}", "the placeholder {year} is not defined"),
        ("http://127", "ftp://127", "request.url: write a full URL"),
        ('"#total"', '"##"', "paging.total.css"),
        ('product = "品名"', "", "give product"),
        ('product = "品名"', 'prodcut = "品名"', "prodcut"),
        ("[request]", 'timezone = "Mars/Olympus"\n[request]', "not a known time zone"),
        ("[request]", 'name = "../up"\n[request]', "not a valid name"),
        ("[request]", "[request", "not valid TOML"),
    ],
)
def test_mistake_is_named_with_its_file_and_key(tmp_path, old, new, message):
    (path := tmp_path / "mine.toml").write_text(sites.HTML.replace(old, new), encoding="utf-8")
    with pytest.raises(UsageError) as raised:
        catalog.load(path)
    assert message in str(raised.value) and "mine.toml" in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_definition_saved_on_windows_is_read(tmp_path, encoding):
    (path := tmp_path / "Mine.toml").write_bytes(sites.HTML.replace("\n", "\r\n").encode(encoding))
    assert catalog.load(path).name == "mine"


def test_invalid_option_is_named_as_its_caller_wrote_it(run, market):
    with pytest.raises(UsageError, match=r"^`base_url`: write a full URL"):
        Workspace().crawl(DEFINITION, base_url="127.0.0.1")
    with pytest.raises(UsageError, match=r"^`retries`: "):
        Workspace().crawl(DEFINITION, base_url=market.url, retries=-1)
    assert run("crawl", DEFINITION, "--base-url", "127.0.0.1", status=2).err.startswith(
        "--base-url: "
    )


@pytest.mark.parametrize(
    "model", [Source, RequestTemplate, Step, Paging, Dates, Follow, Calendar, Earlier]
)
def test_manual_describes_every_key(model):
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("sources.md", "connections.md"))
    first_cells = " ".join(re.findall(r"^\| ([^|]+) \|", manual, re.MULTILINE))
    keys = [field.alias or name for name, field in model.model_fields.items()]
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", first_cells)] == []


def test_dates_are_written_as_the_site_wants_them():
    filled = template.fill("{d} {d:%K.%m.%d} {d:%-m/%-d/%Y}", {"d": date(2017, 8, 5)})
    assert filled == "2017-08-05 106.08.05 8/5/2017"


def test_values_are_escaped_for_their_place_and_never_read_as_templates():
    request_template = RequestTemplate(
        url="http://127.0.0.1/{p}", form={"name": "{p}", "from": "{from}"}, encoding="gbk"
    )
    request = requests.build(request_template, {"p": "葱/&${HOME}", "from": None})
    assert request.url == "http://127.0.0.1/%B4%D0%2F%26%24%7BHOME%7D"
    assert request.body == b"name=%B4%D0%2F%26%24%7BHOME%7D"


def test_page_number_in_a_json_body_is_a_number():
    request_template = RequestTemplate.model_validate(
        {"url": "http://127.0.0.1/", "json": {"page": "{page}", "q": ["p{page}"]}}
    )
    assert requests.build(request_template, {"page": 2}).body == b'{"page": 2, "q": ["p2"]}'
