import json
import sys
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.analysis import plots
from marketday.doctor import examine
from tests.support.postgres import database, postgres  # noqa: F401

DEFINITION = """
[request]
url = "http://127.0.0.1:1/prices"
query = { key = "${SITE_KEY}", id = "${SITE_ID}" }
[columns]
date = "Date"
product = "Product"
avg = "Price"
"""


@pytest.fixture(autouse=True)
def no_font_search(monkeypatch):
    monkeypatch.setattr(plots, "fonts_for", lambda _: (["Some Font"], set()))


def configure(text):
    Path("marketday.toml").write_text(text, encoding="utf-8")


def load(source="mine"):
    Path("a.csv").write_text("date,market,product,unit,price\n2025-03-01,M,Leek,kg,2\n")
    Workspace().import_files("a.csv", source=source, currency="EUR")


def found(state):
    return [(each.check, each.message) for each in examine(Path()) if each.state == state]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_new_folder_has_no_error_and_stays_empty(run):
    ran = run("doctor")
    assert "warning  definitions" in ran.out and ran.err == "0 errors, 1 warning.\n"
    assert not Path("marketday-data").exists()


def test_sound_installation_is_not_changed_and_gets_no_message(run, webhook):
    load()
    configure('sources = ["xinfadi"]\n[alerts.leek]\nproduct = "Leek"\nabove = 1\nunit = "kg"')
    before = files()
    lines = [json.loads(line) for line in run("doctor", "--json").out.splitlines()]
    assert [line["state"] for line in lines if line["check"] == "notifications"] == ["ok"]
    assert files() == before and webhook.messages == []
    assert "s3cret" not in str(lines)


def test_every_problem_is_named_in_one_run(run, monkeypatch):
    load()
    Path("site.toml").write_text(DEFINITION)
    Path("bad.toml").write_text("[request]\nurll = 1")
    configure("""
        sources = ["site.toml", "bad.toml", "xinfady"]
        vocabulary = ["gone.toml"]
        documents = "articles"
        engine = "spark"
        [reports.veg]
        basket = "none"
        [notify.team]
        kind = "wecom"
        url = "${TEAM_URL}"
    """)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.setenv("MARKETDAY_PASSWORD", "")
    next(Path("marketday-data/prices").rglob("*.parquet")).write_bytes(b"cut")
    expected = [
        ("settings", "gone.toml"),
        ("definitions", 'Did you mean "url"?'),
        ("definitions", 'Did you mean "xinfadi"?'),
        ("keys", "SITE_ID"),
        ("keys", "SITE_KEY"),
        ("store", "mend mine"),
        ("reports", "[baskets.none]"),
        ("extras", 'pip install ".[spark]"'),
        ("search", "articles"),
        ("notifications", "TEAM_URL"),
        ("dashboard", "is set, but empty"),
    ]
    for (check, message), (name, words) in zip(found("error"), expected, strict=True):
        assert check == name and words in message
    assert run("doctor", status=1).err.startswith("11 errors")


def test_invalid_settings_are_the_only_finding():
    configure("sorces = []")
    ((check, message),) = found("error")
    assert check == "settings" and 'Did you mean "sources"?' in message
    assert found("ok") == []


@pytest.mark.parametrize(
    ("setting", "module", "check", "extra"),
    [
        ('store = "hdfs://127.0.0.1:1/a"', "hdfs_native", "store", "hdfs"),
        ('search = "http://127.0.0.1:1/a"', "opensearchpy", "search", "opensearch"),
        ('sync = "postgresql://127.0.0.1:1/a"', "psycopg", "database", "postgres"),
    ],
)
def test_missing_extra_is_one_error(monkeypatch, setting, module, check, extra):
    configure(setting)
    monkeypatch.setitem(sys.modules, module, None)
    ((name, message),) = found("error")
    assert name == check and f'pip install ".[{extra}]"' in message


def test_store_that_cannot_be_created_is_an_error():
    Path("file").touch()
    configure('store = "file/store"')
    assert [check for check, _ in found("error")] == ["store"]


def test_configured_source_that_cannot_be_crawled_into_the_store_is_an_error():
    load("xinfadi")
    configure('sources = ["xinfadi"]')
    assert "holds imported files" in dict(found("error"))["store"]
    Workspace().remove("xinfadi")
    assert "marketday restore xinfadi" in dict(found("error"))["store"]


def test_report_that_cannot_be_built_is_an_error():
    load()
    Path("file").touch()
    configure("""
        reports.a = { source = "mien" }
        reports.b = { real = "2025-01" }
        reports.c = { output = "file/{period}.docx" }
        reports.d = { output = "new/{period}.docx" }
    """)
    a, b, c = (message for _, message in found("error"))
    assert 'Did you mean "mine"?' in a and "index" in b and "cannot be created" in c


def test_damaged_bulletins_and_index_are_errors():
    load()
    Workspace().build()
    for path in Path("marketday-data").glob("[bs][ue]*/**/*.*"):
        path.write_bytes(b"cut" * 100)
    errors = dict(found("error"))
    assert "bulletins/mine/" in errors["store"] and "is damaged" in errors["search"]


def test_folder_of_another_user_is_an_error(monkeypatch):
    load()
    monkeypatch.setattr("os.access", lambda path, _: not str(path).endswith("archive/mine"))
    assert "archive/mine. Give" in dict(found("error"))["store"]


def test_unmounted_store_and_socks_proxy_are_warnings(monkeypatch):
    configure('store = "disk/store"\nsources = ["xinfadi"]')
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    warnings = dict(found("warning"))
    assert "is mounted" in warnings["store"] and "ALL_PROXY is a SOCKS" in warnings["definitions"]


def test_settings_with_no_effect_are_warnings():
    load()
    configure('precedence = ["mien"]\ncurrency = "USD"\nallowed_hosts = ["a.example"]')
    text = str(found("warning"))
    assert 'Did you mean "mine"?' in text and 'Add "ecb"' in text and "no password" in text
    assert found("error") == []


def test_missing_chinese_font_is_a_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "None is needed" in dict(found("ok"))["fonts"]
    monkeypatch.setattr("marketday.extras.is_installed", lambda _: True)
    monkeypatch.setattr(plots, "fonts_for", lambda characters: ([], characters))
    assert "fonts-noto-cjk" in dict(found("warning"))["fonts"]


@pytest.mark.slow
def test_database_is_checked_without_a_write(database):  # noqa: F811
    load()
    configure(f'sync = "{database.url}"')
    assert "public.prices" in dict(found("ok"))["database"]
    database.run("CREATE TABLE prices (id int)")
    assert "was not created by marketday" in dict(found("error"))["database"]
