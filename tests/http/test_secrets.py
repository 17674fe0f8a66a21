import base64
import gzip
import json
import logging
from urllib.parse import quote

import pytest

from marketday import Workspace, messages
from marketday.http import Secrets, requests
from marketday.practice import Response
from marketday.sources import RequestTemplate, Source, catalog
from marketday.sources.literal_secrets import LiteralSecrets

KEY = "Zm9vXq/YmFy+c2VjcmV0=="
LAYOUT = """
[columns]
date = "date"
product = "product"
avg = "price"
[values]
unit = "kg"
currency = "CNY"
"""


def page(*products, more=""):
    rows = "".join(f"<tr><td>2026-03-02<td>{name}<td>2" for name in products)
    return Response(
        f"<html><table><tr><th>date<th>product<th>price{rows}</table>{more}</html>".encode()
    )


def define(harness, keys, values=""):
    harness.define(f'[request]\nurl = "http://127.0.0.1/list"\n{keys}\n{LAYOUT}{values}')


def everything_stored(harness):
    files = (path for path in (harness.path.parent / "store").rglob("*") if path.is_file())
    contents = (
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    )
    return b"".join(contents).decode(errors="replace")


def products(workspace):
    return workspace.prices()["product"].to_list()


@pytest.mark.parametrize("written", ["${KEY}", KEY])
def test_links_that_echo_the_key_are_followed_and_it_is_kept_nowhere(
    harness, market, monkeypatch, caplog, written
):
    def answer(request):
        inner = request.params.get("back", "")
        if request.params["key"] != KEY or inner not in ("", f"/list?key={quote(KEY, safe='')}"):
            return Response(status=403)
        if "page" in request.params:
            return page("onion", more=json.dumps(KEY).replace("/", "\\/"))
        escaped = quote(KEY, safe="").replace("%2F", "%2f")
        link = f"/list?page=2&amp;key={escaped}&amp;back={quote(f'/list?key={escaped}', safe='')}"
        return page("garlic", more=f'<a rel="next" href="{link}">Next</a>')

    market.route("/list", answer)
    monkeypatch.setenv("KEY", KEY)
    define(harness, f'query = {{ key = "{written}" }}\n[paging]\nby = "link"')
    with caplog.at_level(logging.DEBUG, "marketday"):
        assert harness.crawl().complete
    assert "Zm9vXq" not in everything_stored(harness) + caplog.text
    harness.path.unlink()
    monkeypatch.delenv("KEY")
    rebuilt = Workspace(harness.workspace.store)
    assert rebuilt.reparse("mine").complete
    assert products(rebuilt) == ["garlic", "onion"]


@pytest.mark.slow
@pytest.mark.parametrize("query", ["key=${LOGIN}", "key=k3y-1a2b3c4d"])
def test_token_given_for_a_key_is_not_archived(harness, market, monkeypatch, query):
    monkeypatch.setenv("LOGIN", "k3y-1a2b3c4d")
    token = "t0k3n-9f8e7d6c"
    market.route("/login", lambda _: Response(json.dumps({"token": token}).encode()))
    market.route("/list", lambda _: page("leek"))
    step = f'[[steps]]\nurl = "http://127.0.0.1/login?{query}"\ntake.token.json = "token"'
    define(harness, f'headers = {{ Authorization = "Bearer {{token}}" }}\n{step}')
    assert harness.crawl().complete
    assert market.requests[-1].headers["Authorization"] == f"Bearer {token}"
    assert token not in everything_stored(harness)


def test_login_leaves_neither_its_password_nor_its_token(harness, market):
    token, password = "t0k3n-9f8e7d6c", "hunter2-literal"

    def log_in(request):
        assert request.params == {"username": "farmer", "password": password}
        return Response(json.dumps({"token": token, "echo": dict(request.params)}).encode())

    market.route("/login", log_in)
    market.route("/list", lambda r: page("farmer", more=r.headers["Authorization"]))
    define(
        harness,
        f"""headers = {{ Authorization = "Bearer {{t}}" }}
[[steps]]
url = "http://127.0.0.1/login"
form = {{ username = "farmer", password = "{password}" }}
take = {{ t = {{ json = "token" }} }}""",
    )
    assert harness.crawl().complete
    assert market.requests[-1].headers["Authorization"] == f"Bearer {token}"
    stored = everything_stored(harness)
    assert not [text for text in (token, password, "username=farmer") if text in stored]
    assert products(harness.workspace) == ["farmer"]


@pytest.mark.slow
def test_user_and_ordinary_password_change_no_row(harness, market, monkeypatch):
    market.route("/list", lambda r: page("garlic01", "tomato", more=r.headers["Authorization"]))
    monkeypatch.setenv("MY_USER", "garlic01")
    define(harness, 'user = "${MY_USER}"\npassword = "tomato"')
    assert harness.crawl().complete
    assert products(harness.workspace) == ["garlic01", "tomato"]
    basic, stored = base64.b64encode(b"garlic01:tomato").decode(), everything_stored(harness)
    assert market.requests[-1].headers["Authorization"] == f"Basic {basic}"
    assert basic not in stored and '"password":"SECRET.' in stored


def test_list_of_documents_from_an_older_release_loses_its_key_and_no_row(
    harness, market, monkeypatch
):
    link = f'<html><a href="/issue?key={quote(KEY)}">Prices 2026-03-02</a></html>'
    market.route("/list", lambda _: Response(link.encode()))
    market.route("/issue", lambda _: page("garlic"))
    define(harness, f'query = {{ key = "{KEY}" }}\n[documents]\nlinks = "a"')
    index = harness.path.parent / "store/lists/mine.json"
    with monkeypatch.context() as older:
        older.setattr(Source, "redacted", lambda source: source)
        assert harness.crawl().complete
    assert "Zm9vXq" in index.read_text()
    report = harness.crawl()
    assert (report.complete, report.days_written) == (True, 0)
    assert products(harness.workspace) == ["garlic"]
    assert "Zm9vXq" not in index.read_text()
    assert len(json.loads(index.read_text())["documents"]) == 1


def test_row_that_would_show_a_placeholder_is_held_back(harness, market):
    market.route("/list", lambda _: page("x9-k2-p7-q4"))
    define(harness, 'query = { key = "x9-k2-p7-q4" }')
    (held,) = harness.crawl(retries=0).missing
    assert 'has the secret "key" as the product of a row' in held.reason
    define(harness, 'query = { key = "{item}" }\n[each]\nitem = ["x9-k2-p7-q4"]')
    assert harness.crawl().complete
    assert products(harness.workspace) == ["x9-k2-p7-q4"]


@pytest.mark.parametrize(
    "keys",
    [
        {"url": "http://a.test/?q=1&api_key=s3cr3t/a+b%2f"},
        {"query": {"key": "s3cr3t a/b"}},
        {"form": {"ctl00$txtPassword": "密码s3cr3t"}, "encoding": "gbk"},
        {"form": {"data": '{"appSecret": "s3cr3t/x", "page": 1}'}},
        {"json": {"auth": {"pin": 530003, "token": 's3cr3t"é'}, "page": 1}},
        {"headers": {"Authorization": "Bearer s3cr3t", "Ocp-Apim-Subscription-Key": "s3cr3t2"}},
        {"headers": {"Cookie": "lang=zh; JSESSIONID=s3cr3t", "Referer": "http://a/?token=s3cr3t"}},
    ],
)
def test_literal_is_taken_out_and_the_same_bytes_are_sent(keys):
    written, literals = RequestTemplate(**{"url": "http://a.test/"} | keys), LiteralSecrets()
    redacted = literals.take_from(written)
    assert not [text for text in ("s3cr3t", "530003") if text in redacted.model_dump_json()]
    secrets = Secrets(redacted, set(), literals=literals.found)
    assert secrets.inject(requests.build(redacted, {})) == requests.build(written, {})


def test_literals_that_are_no_secrets_stay():
    query = {"page": "1", "keyword": "x1y2z3", "auth": "false", "pageToken": "first"}
    request = RequestTemplate(url="http://a.test/?design=2", query=query | {"token": "{token}"})
    assert LiteralSecrets().take_from(request) == request


@pytest.mark.parametrize(
    "name", ["loginPass", "passcode", "p_cert_key", "jwt", "credential", "ak", "passport", "key"]
)
@pytest.mark.parametrize("value", ["Winter#2026", "sunshine", "20262026"])
def test_literal_under_a_name_that_may_be_a_secret_is_taken_out(name, value):
    written = RequestTemplate(url="http://a.test/", form={name: value})
    assert value not in LiteralSecrets().take_from(written).model_dump_json()


ORDINARY = [
    "BJ-XFD-001",
    "红富士80mm",
    "Tomato-Hybrid-No.1",
    "priceList2026",
    "McIntosh",
    "110105A001",
]


@pytest.mark.parametrize(
    ("name", "value", "is_kept"),
    [
        *(("key", value, True) for value in ORDINARY),
        *((name, "garlic", True) for name in ("key", "user", "session", "pin")),
        ("auth_user", "secretary@example.org", True),
        *(("key", value, False) for value in (KEY, "9f8e7d6c5b4a", "kJhGfDsAqW", "my-secret-1")),
        *((name, "Summer2026", False) for name in ("loginPass", "passcode", "jwt")),
        ("password", "87654321", False),
    ],
)
def test_response_keeps_only_ordinary_values(name, value, is_kept):
    literals = LiteralSecrets()
    redacted = literals.take_from(RequestTemplate(url="http://a.test/", query={name: value}))
    body = json.dumps({name: value, "link": f"/?{name}={quote(value)}"}).encode()
    echo = messages.Response("http://a.test/", 200, (), body)
    seen = Secrets(redacted, set(), literals=literals.found).redact(echo).body
    assert seen == body if is_kept else seen.count(b".HIDDEN") == 2


@pytest.mark.parametrize("written", ["${WHO}", "farmer"])
@pytest.mark.parametrize("way", ['[paging]\nby = "link"', '[follow]\ntables = "user=[a-z]+$"'])
def test_link_with_an_ordinary_value_is_known_as_the_page_itself(
    harness, market, monkeypatch, written, way
):
    monkeypatch.setenv("WHO", "farmer")
    market.route("/list", lambda _: page("leek", more='<a rel="next" href="?user=farmer">1</a>'))
    define(harness, f'query = {{ user = "{written}" }}\n{way}')
    assert harness.crawl().complete
    assert products(harness.workspace) == ["leek"]
    assert "/list?user=farmer" not in everything_stored(harness)


@pytest.mark.parametrize("written", ["${PLACE}", "North"])
@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("", '{ url = true, pattern = "user=(.+)" }'),
        ('[documents]\nlinks = "a"', '{ text = "{link_url}", pattern = "user=(.+)" }'),
        (
            """[[steps]]
url = "http://127.0.0.1/list"
take.m = { css = "a", attribute = "href", pattern = "user=(.+)" }""",
            '"{m}"',
        ),
    ],
    ids=["url", "document", "step"],
)
def test_row_is_made_from_the_real_ordinary_value(
    harness, market, monkeypatch, written, keys, value
):
    monkeypatch.setenv("PLACE", "North")
    market.route("/list", lambda _: page("leek", more='<a href="/issue?user=North">2026-03-02</a>'))
    market.route("/issue", lambda _: page("leek"))
    define(harness, f'query = {{ user = "{written}" }}\n{keys}', f"market = {value}")
    assert harness.crawl().complete
    assert "?user=North HTTP" not in everything_stored(harness)
    assert harness.workspace.reparse("mine").complete
    assert harness.workspace.prices()["market"].to_list() == ["North"]


def test_key_reaches_no_row_through_a_value(harness, market):
    market.route("/list", lambda _: page("leek"))
    define(harness, f'query = {{ token = "{KEY}" }}', 'spec = { url = true, pattern = "=(.+)" }')
    (held,) = harness.crawl(retries=0).missing
    assert 'has the secret "token" as the spec of a row' in held.reason


def test_key_in_another_column_is_masked_with_a_warning(harness, market, caplog):
    row = f"<tr><td>2026-03-02<td>leek<td>2<td>/item?row_key={KEY}<td>BJ-XFD-001"
    table = f"<html><table><tr><th>date<th>product<th>price<th>link<th>code{row}</table></html>"
    market.route("/list", lambda _: Response(table.encode()))
    define(harness, f'query = {{ row_key = "{KEY}", key = "BJ-XFD-001" }}')
    assert harness.crawl().complete
    extra = json.loads(harness.workspace.prices()["extra"].item())
    assert extra == {"link": "/item?row_key=***", "code": "BJ-XFD-001"}
    assert 'Rows repeat the secret "row_key"' in caplog.text


def test_built_in_sources_are_unchanged():
    for path in catalog._BUILT_IN_FOLDER.glob("*.toml"):
        source = catalog.load(path)
        assert source.redacted() is source, path.name


def test_redacted_source_has_the_scope_that_earlier_crawls_recorded(harness):
    define(harness, 'query = { api_key = "s3cr3t-key" }')
    source = catalog.load(harness.path)
    assert source.redacted().scope == source.scope
    archived = source.redacted().model_dump_json(by_alias=True, exclude_unset=True)
    again = Source.model_validate(json.loads(archived))
    assert again.redacted() is again
