"""Input over a limit is refused quickly and clearly. Memory and CPU are capped in each test."""

import io
import re
import sys
import time
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import xlsxwriter
from isal import igzip

from marketday import limits
from marketday.clean import Vocabulary, kilograms, parse_date, parse_price
from marketday.errors import Cause, PageError
from marketday.extract import Document, extract, patterns
from marketday.extract.layout import Layout
from marketday.messages import Response as Received
from marketday.practice import Response
from tests.support import harness as sites

HEAD = "<table><tr><th>Name<th>Price"
SPREADSHEET = '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet>'
ENDLESS = "^(a|aa)+$"
BAIT = "a" * 60 + "!"


@pytest.fixture(autouse=True)
def capped(monkeypatch):
    """One more GB of memory and 20 more seconds of CPU, where the system can enforce that."""
    monkeypatch.setattr(patterns, "PATTERN_SECONDS", 0.02)
    if sys.platform != "linux":
        yield
        return
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    caps = {
        resource.RLIMIT_DATA: in_use + 2**30,
        resource.RLIMIT_CPU: int(time.process_time()) + 20,
    }
    before = {kind: resource.getrlimit(kind) for kind in caps}
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, before[kind][1]))
    yield
    for kind in caps:
        resource.setrlimit(kind, before[kind])


def read(body, product="Name", **table):
    layout = {"table": table, "columns": {"product": product, "avg": "Price"}}
    response = Received(
        "http://market.test/", 200, (), body.encode() if type(body) is str else body
    )
    return extract(
        Document(response), Layout.model_validate(layout | {"values": {"date": "20240506"}})
    )


@cache
def gzip_bomb():
    return igzip.compress(bytes(limits.MAX_BODY_BYTES + 1), 1)


def zipped(files, declared=None):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.filelist[-1].file_size = declared or archive.filelist[-1].file_size
    return buffer.getvalue()


def workbook(old=b"", new=b"", declared=None):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, [1, 2])
    parts = {
        name: zipfile.ZipFile(buffer).read(name) for name in zipfile.ZipFile(buffer).namelist()
    }
    sheet = parts.pop(name := "xl/worksheets/sheet1.xml")
    return zipped(parts | {name: sheet.replace(old, new)}, declared)


def merges(count):
    ranges = b'<mergeCell ref="C1:Z9000"/>' * count
    return (
        b'<row r="9000"><c r="Z9000"><v>1</v></c></row></sheetData><mergeCells>%b</mergeCells>'
        % (ranges)
    )


def open_document(repeats):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    content = (
        f'<office:document-content xmlns:office="{space}:office:1.0" '
        f'xmlns:table="{space}:table:1.0">'
        '<office:body><office:spreadsheet><table:table table:name="A">'
        f'<table:table-row table:number-rows-repeated="{repeats}">'
        '<table:table-cell table:number-columns-repeated="90" office:value-type="float" '
        'office:value="1"/></table:table-row></table:table></office:spreadsheet></office:body>'
        "</office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


BOMBS = {
    "gzip": ("csv", gzip_bomb, "unpacks to more than 256 MB"),
    "zip": ("csv", lambda: zipped({"a": "x"}, 2**31), "unpacks to more than 256 MB"),
    "xlsx size": ("sheet", lambda: workbook(declared=2**31), "unpacks to more than 1,024 MB"),
    "xlsx far cell": ("sheet", lambda: workbook(b'r="A2"', b'r="XFD1048576"'), "column 16,384"),
    "xlsx merges": ("sheet", lambda: workbook(b"</sheetData>", merges(9000)), "span more than"),
    "ods repeats": ("sheet", lambda: open_document(1_000_000), "row 1,000,000"),
    "xml sheet": (
        "sheet",
        lambda: (
            f"{SPREADSHEET}<Row>{'<Cell/>' * 9000}</Row>{'<Row/>' * 9000}</Worksheet></Workbook>"
        ),
        "too large to read",
    ),
    "json": ("json", lambda: "[" * 101 + "]" * 101, "nested more than 100"),
    "json past the parser": ("json", lambda: '{"a":' * 10**6, "nested more than 100"),
    "json keys": (
        "json",
        lambda: str([{n: 1} for n in map(str, range(9000))]).replace("'", '"'),
        "mostly empty",
    ),
    "xml": ("xml", lambda: "<a>" * 10**5 + "</a>" * 10**5, "nested more than 100"),
    "html": ("html", lambda: "<div>" * 10**6, "nested more than 2,000"),
    "html lists": ("html", lambda: "<ul><li>" * 10**6, "nested more than 2,000"),
    "html false ends": ("html", lambda: "<div></b><!--</div>-->" * 10**5, "nested more than"),
    "html styles": (
        "html",
        lambda: "".join(f"<p><b id={n}>x</p>" for n in range(10**5)),
        "nested more than",
    ),
    "html attributes": (
        "html",
        lambda: f"<a {' '.join(f'a{n}' for n in range(10**5))}>",
        "10,000 attributes",
    ),
    "html spans": (
        "html",
        lambda: f"{HEAD}<tr><td rowspan=9999 colspan=99999>x{'<tr>' * 6000}</table>",
        "span more than 5,000,000",
    ),
    "columns": ("csv", lambda: "Name,Price\n" + "," * 10**6, "more than 16,384 columns"),
    "ragged": ("csv", lambda: "Name,Price\n" + "," * 9000 + "\na,1" * 9000, "mostly empty"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_small_document_that_would_cost_much_is_refused(name):
    format, make, message = BOMBS[name]
    with pytest.raises(PageError, match=message) as error:
        read(make(), format=format, at="a" if format == "xml" else "")
    assert error.value.cause == Cause.OVER_LIMIT


def test_packed_file_is_not_unpacked_past_the_size_that_it_declares():
    for body in (zipped({"a": bytes(10**6)}, 9), workbook(b"<row ", b"<row" + b" " * 10**6, 9)):
        with pytest.raises(PageError, match=r"cut short"):
            read(body, format="sheet")


@pytest.mark.parametrize(
    "row", ["<tr><td><font color=red>fig<td><p>1", "<tr><td><div><a href=x>fig</td><td>1<br></tr>"]
)
def test_long_page_that_omits_end_tags_is_still_read(row):
    menu = "<ul>" + "<li><a href=x>more" * 3000 + "</ul>"
    assert read(f"{menu}{HEAD}{row * 3000}</table>").count == 3000


@pytest.mark.parametrize(
    "table",
    [
        {"skip": [ENDLESS]},
        {"product": {"header": "Name", "pattern": ENDLESS}},
        {"format": "regex", "at": "(?P<Name>(a|aa)+)$"},
        {"format": "json", "empty": {"pattern": "(a|aa)+$"}},
    ],
)
def test_pattern_that_would_never_end_is_stopped(table):
    with pytest.raises(PageError, match="to search with the pattern"):
        read(f"Name,Price\n{BAIT},1\n", **{"format": "csv"} | table)


def test_pattern_is_stopped_on_a_link_too(harness, market):
    request = "[request]\nurl = 'http://127.0.0.1/start'"
    harness.define(f"{request}\n[follow]\ntables = '(a|aa)+$'\n{sites.HTML_LAYOUT}")
    market.route("/start", lambda _: Response(f'<html><a href="/{BAIT}">x</a></html>'.encode()))
    assert "to search with the pattern" in harness.crawl().missing[0].reason
    assert len(market.requests) == 1


def test_endless_value_is_unreadable():
    assert parse_date("1 " * 10**6) is kilograms("1 " * 10**6 + "kg", None) is None
    assert Vocabulary.load().commodity("鲜" * 10**6) is None
    with pytest.raises(ValueError, match="longer than 1,000"):
        parse_price("1" + "-" * 10**6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: replace(r, headers={"Content-Length": str(2**40)}), "larger than 256 MB"),
        (lambda r: Response(gzip_bomb(), headers={"Content-Encoding": "gzip"}), "unpacks to more"),
    ],
)
@pytest.mark.slow
def test_huge_response_is_not_retried_and_holds_back_only_its_days(harness, market, spoil, message):
    del market.quotes[189:]
    market.spoil(9, lambda _, response: spoil(response), times=9)
    assert message in harness.crawl().missing[0].reason
    assert harness.asked.count(9) == 1
    assert harness.days() and harness.days().items() < harness.truth.items()


def test_response_of_no_declared_length_is_cut_off_at_the_limit(harness, market, monkeypatch):
    monkeypatch.setattr("marketday.http.client.MAX_BODY_BYTES", 2**20)
    for page in (1, 2):
        market.spoil(page, lambda *_: Response(bytes(2**21), delivery="unframed"))
    assert "larger than 1 MB" in harness.crawl().missing[0].reason


@pytest.mark.parametrize(("total", "message"), [("9" * 15, "more than 2,097,152 pages")])
def test_list_with_too_many_pages_is_not_crawled(harness, market, total, message):
    page = sites.html_page(market.quotes[:20], f"<p id=total>{total}")
    for number in (1, 2):
        market.spoil(number, lambda *_: page)
    assert message in harness.crawl(retries=0).missing[0].reason
    assert len(market.requests) <= 2


@pytest.mark.slow
def test_huge_or_endlessly_nested_file_is_refused(run):
    for name in ("huge.csv", "huge.toml"):
        with Path(name).open("wb") as file:
            file.truncate(limits.MAX_BODY_BYTES + 1)
    Path("deep.toml").write_text("a = " + "[" * 10**5)
    Path("deep.json").write_text("[" * 900 + "]" * 900)
    assert "larger than 256 MB" in run("import", "huge.csv", "--source", "a", status=1).err
    assert "nested more than" in run("import", "deep.json", "--source", "a", status=1).err
    assert "larger than 16 MB" in run("crawl", "huge.toml", status=2).err
    assert "nested too deeply" in run("crawl", "deep.toml", status=2).err


def test_manual_states_every_limit():
    manual = (Path(__file__).parents[1] / "docs/limits.md").read_text(encoding="utf-8")
    stated = set(re.findall(r"\d[\d,]*\d|\d", manual))
    numbers = {n: v for n, v in vars(limits).items() if n.isupper() and not isinstance(v, str)}
    written = {n: f"{v / 2**20 if n.endswith('_BYTES') else v:,.0f}" for n, v in numbers.items()}
    assert {name for name, number in written.items() if number not in stated} == set()
