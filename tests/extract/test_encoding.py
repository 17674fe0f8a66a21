import subprocess
import sys
from pathlib import Path

import pytest

from marketday import practice
from marketday.config import toml
from marketday.extract import Document
from marketday.extract.encoding import EncodingError
from marketday.messages import Response

CHINESE = "品名,价格\n白菜,1\n朱镕基,2\n"
NAMES = {
    "cp1251": ["Капуста", "Картофель", "Морковь"],
    "cp932": ["だいこん", "キャベツ", "白菜"],
    "cp949": ["배추", "양파", "감자"],
    "gb18030": ["白菜", "土豆", "黄瓜", "西红柿"],
    "big5hkscs": ["蘿蔔", "菜心", "芥蘭", "西洋菜"],
    "cp1252": ["plátano", "limón", "piña", "pêche", "céleri"],
    "cp1254": ["soğan", "fıstık", "çilek"],
}


def text(body, content_type="", setting=None):
    response = Response("http://market.test/", 200, (("Content-Type", content_type),), body)
    return Document(response, setting).text


@pytest.mark.parametrize("codec", NAMES)
def test_import_detects_the_encoding_and_names_it(run, codec):
    rows = "".join(f"{name},1,2024-05-16\n" for name in NAMES[codec])
    Path("prices.csv").write_bytes(f"product,price,date\n{rows}".encode(codec))
    assert (
        f'detected as {codec}. It gives "{NAMES[codec][0]}'
        in run("import", "prices.csv", "--source", "mine").err
    )
    stored = run("query", "select product from prices", "--format", "csv").out
    assert sorted(stored.splitlines()[1:]) == sorted(NAMES[codec])


@pytest.mark.parametrize(
    ("written", "codec"),
    [
        ("品名,价格\n白菜,1\n土豆,2\n", "gbk"),
        ("品名,價格\n蘿蔔,1\n", "big5hkscs"),
        ("fig,1\n" * 100_000 + CHINESE, "gbk"),
        ("Item,Price (£)\nfig,1\n", "cp1252"),
        (CHINESE, "utf-8-sig"),
        (CHINESE, "utf-16"),
        (CHINESE, "utf-32"),
    ],
    ids=range(7),
)
def test_auto_reads_short_files_late_names_and_byte_order_marks(written, codec):
    assert text(written.encode(codec), setting="auto") == written


@pytest.mark.parametrize(
    ("content_type", "head", "setting"),
    [
        ("text/html; charset=gb2312", "<meta charset=big5>", None),
        ("text/html; Charset = 'GBK'", "", None),
        ("text/html", "<!-- <meta charset=big5> --><meta charset=gb2312>", None),
        ("", '<meta http-equiv="Content-Type" content="text/html; charset=gbk">', None),
        ("", '\n<?xml version="1.0" encoding="GBK"?>', None),
        ("", "<body>" + "<p>menu" * 500 + "<META CHARSET=GBK>", None),
        ("", '<meta name="Content-Type" content="text/html; charset=gb2312">', None),
        ("text/html; charset=utf-8", "", "gb2312"),
    ],
    ids=range(8),
)
def test_gbk_labels_mean_gb18030(content_type, head, setting):
    written = f"{head}{CHINESE}𠀀"
    assert text(written.encode("gb18030"), content_type, setting) == written


@pytest.mark.parametrize(
    "name", ["大白菜", "西红柿", "黄瓜", "土豆", "茄子", "青椒", "洋葱", "菠菜"]
)
def test_word_that_a_table_repeats_does_not_decide_its_encoding(name):
    written = "日期,品名,最低价,平均价,最高价,单位\n" + f"2024-06-01,{name},1.5,2,2.5,斤\n" * 300
    assert text(written.encode("gbk"), setting="auto") == written


def test_latin_1_means_cp1252():
    assert text(b"\x80", "text/csv; charset=iso-8859-1") == text(b"\x80", "", "latin-1") == "€"


@pytest.mark.parametrize("label", ["utf-8", "iso-8859-1"])
def test_auto_overrides_a_wrong_declaration(label):
    assert text(CHINESE.encode("gbk"), f"text/csv; charset={label}", "auto") == CHINESE


def test_a_stray_byte_is_marked_but_a_wrong_encoding_is_an_error():
    assert text(CHINESE.encode() * 3 + b"\xe8", setting="auto") == CHINESE * 3 + "\ufffd"
    with pytest.raises(EncodingError, match="not valid utf-8"):
        text(CHINESE.encode("gbk"))


@pytest.mark.slow
def test_declared_and_utf_8_pages_do_not_load_the_detector():
    script = """
import sys
from marketday.extract import Document
from marketday.messages import Response
def codec(written, content_type=""):
    body = "\\u767d\\u83dc".encode(written)
    return Document(Response("", 200, (("Content-Type", content_type),), body), "auto").codec
assert codec("utf-8") == "utf-8"
assert codec("gbk", "text/html; charset=gbk") == "gb18030"
assert "chardetng_py" not in sys.modules
codec("gbk")
assert "chardetng_py" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_toml_file_may_start_with_a_byte_order_mark(tmp_path, codec):
    (path := tmp_path / "a.toml").write_bytes('\ufefftitle = "菜"'.encode(codec))
    assert toml.read(path) == {"title": "菜"}


@pytest.mark.parametrize(
    "headline", [b"", "今日".encode("gbk")[:3]], ids=["short", "half-character"]
)
def test_crawl_prefers_the_sites_known_encoding_to_detection(harness, market, headline):
    names = ["白菜", "番茄"] if not headline else ["白菜", "番茄", "黄瓜", "土豆", "茄子", "青椒"]
    rows = "".join(f"<tr><td>2025-06-30<td>{name}<td>1" for name in names).encode("gbk")
    page = b"<h1>%s</h1><table><tr><th>date<th>product<th>avg%s</table>" % (headline, rows)
    market.route("/x", lambda _: practice.Response(page, content_type="text/html"))
    harness.define("""
        request = { url = "http://127.0.0.1/x", encoding = "gb18030" }
        table = { encoding = "auto" }
        columns = { date = "date", product = "product", avg = "avg" }
    """)
    report = harness.crawl()
    assert report.complete and not report.notes
    assert harness.workspace.prices()["product"].to_list() == names
    assert harness.workspace.reparse("mine").days_written == 0


@pytest.mark.parametrize(
    ("domain", "name", "codec"),
    [
        ("gov.cn", "青椒", "gbk"),
        ("go.jp", "りんご", "cp932"),
        ("or.kr", "배", "cp949"),
        ("gov.hk", "芥蘭", "big5hkscs"),
        ("ru", "Лук", "cp1251"),
        ("gouv.fr", "pêche", "cp1252"),
        ("gov.tr", "soğan", "cp1254"),
    ],
)
def test_country_domain_settles_the_encoding_of_a_single_name(domain, name, codec):
    response = Response(f"http://MARKET.{domain}:8080/a.de", 200, (), f"{name},1".encode(codec))
    assert Document(response, "auto").text == f"{name},1"


def test_crawl_and_reparse_name_a_detected_encoding(harness, market):
    rows = "".join(f"2025-06-30,{name},1\n" for name in NAMES["cp1251"])
    page = f"date,product,avg\n{rows}".encode("cp1251")
    market.route("/x", lambda _: practice.Response(page, content_type="text/csv"))
    harness.define("""
        request = { url = "http://127.0.0.1/x" }
        table = { format = "csv", encoding = "auto" }
        columns = { date = "date", product = "product", avg = "avg" }
    """)
    for report in (harness.crawl(), harness.workspace.reparse("mine")):
        (note,) = report.notes
        assert "detected as cp1251" in note and "table.encoding" in note
    assert harness.workspace.prices()["product"].to_list() == NAMES["cp1251"]
