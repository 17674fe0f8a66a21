from datetime import date

import pytest

from marketday import UsageError
from marketday.config import template
from marketday.http import requests
from marketday.sources import RequestTemplate, catalog
from tests.support import harness as sites


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("[columns]", "[colums]", 'unknown key "colums". Did you mean "columns"?'),
        ("size = 20", "szie = 20", 'paging: unknown key "szie". Did you mean "size"?'),
        ("size = 20", "", "give size"),
        ("{page}", "{pgae}", "needs {page}"),
        ("{page}", "{page}{year}", "nothing gives {year} a value"),
        ("http://127", "ftp://127", "request.url: write a whole address"),
        ('"#total"', '"##"', "paging.total.css"),
        ('product = "品名"', "", "give product"),
        ('product = "品名"', 'prodcut = "品名"', "prodcut"),
        ("[request]", 'timezone = "Mars/Olympus"\n[request]', "not a time zone"),
        ("[request]", 'name = "../up"\n[request]', "not a name"),
        ("[request]", "[request", "not valid TOML"),
    ],
)
def test_mistake_is_named_with_its_file_and_key(tmp_path, old, new, told):
    (path := tmp_path / "mine.toml").write_text(sites.HTML.replace(old, new), encoding="utf-8")
    with pytest.raises(UsageError) as raised:
        catalog.load(path)
    assert told in str(raised.value) and "mine.toml" in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_definition_saved_on_windows_is_read(tmp_path, encoding):
    (path := tmp_path / "Mine.toml").write_bytes(sites.HTML.replace("\n", "\r\n").encode(encoding))
    assert catalog.load(path).name == "mine"


def test_dates_are_written_as_the_site_wants_them():
    filled = template.fill("{d} {d:%K.%m.%d} {d:%-m/%-d/%Y}", {"d": date(2017, 8, 5)})
    assert filled == "2017-08-05 106.08.05 8/5/2017"


def test_values_are_escaped_for_their_place_and_never_read_as_templates():
    call = RequestTemplate(
        url="http://127.0.0.1/{p}", form={"name": "{p}", "from": "{from}"}, encoding="gbk"
    )
    request = requests.build(call, {"p": "葱/&${HOME}", "from": None})
    assert request.url == "http://127.0.0.1/%B4%D0%2F%26%24%7BHOME%7D"
    assert request.body == b"name=%B4%D0%2F%26%24%7BHOME%7D"


def test_page_number_in_a_json_body_is_a_number():
    call = RequestTemplate.model_validate(
        {"url": "http://127.0.0.1/", "json": {"page": "{page}", "q": ["p{page}"]}}
    )
    assert requests.build(call, {"page": 2}).body == b'{"page": 2, "q": ["p2"]}'
