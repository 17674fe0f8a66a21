import gzip

import pytest

from marketday.http.refresh import refresh_target
from marketday.messages import Response

SITE = "http://example.org/a/"


def meta(content):
    return f'<meta http-equiv="Refresh" content="{content}">'


def target(page, headers=(), encoding="utf-8"):
    return refresh_target(Response(f"{SITE}old", 200, headers, page.encode(encoding)))


@pytest.mark.parametrize(
    "page",
    [
        meta("0;url=new"),
        meta("0.5, URL = 'new' "),
        meta("0; ..\\a\\new#top"),
        "<META CONTENT=0;URL=new HTTP-EQUIV=REFRESH>",
        "Moved." + meta("1;url=new"),
        meta("5;url=new") + "<table><td>Wait 5 seconds, or go to <a href=new>10.0.0.1</a></table>",
        meta("3;url=new") + f"<script>{'var a = 1.5;' * 99}</script>",
        meta("0;url=new") + "<table><td>Last year's onions<td>3</table>",
        '<base href="/a/b/">' + meta("0;url=../new"),
    ],
)
def test_page_that_only_leads_on_is_followed(page):
    assert target(page) == f"{SITE}new"


@pytest.mark.parametrize(
    "page",
    [
        meta("0"),
        meta("5;url="),
        meta("0;url=old#again"),
        meta("1800;url=login"),
        meta("0;url=javascript:go()"),
        meta("soon;url=new"),
        f"<head><noscript>{meta('0;url=no-script')}</noscript></head>",
        f"<body><noscript><p>{meta('0;url=no-script')}</noscript>",
        f"<!-- {meta('0;url=new')} -->",
        f"<script>document.write('{meta('0;url=new')}')</script>",
        '{"notice": "<meta http-equiv=refresh content=0;url=new>"}',
        meta("5;url=next-board") + "<table><td>Onion<td>3</table>",
        meta("5;url=login") + "<p>Onions cost 3,50 a kilogram.",
        meta("5;url=login") + "<a href=1.pdf>Prices</a>" * 9,
        meta("5;url=login") + "<p>A long report. " * 50,
    ],
)
def test_other_page_is_kept(page):
    assert target(page) is None


def test_header_counts_like_the_tag_but_not_on_data():
    header = (("Refresh", "0; url=new"),)
    assert target("", header) == f"{SITE}new"
    assert target("product,price\nonion,3.5\n", header) is None
    assert target("[]", header) is None


def test_packed_page_is_read_and_its_query_keeps_its_encoding():
    body = gzip.compress(f"<meta charset=gbk>{meta('0;url=?q=菜')}".encode("gbk"))
    response = Response(SITE, 200, (("Content-Encoding", "gzip"),), body)
    assert refresh_target(response) == f"{SITE}?q=%B2%CB"
