import pytest
from selectolax.lexbor import LexborHTMLParser

from marketday.web import sanitize

TABLE = "<table><tr><td>葱</td><td>2.50</td></tr></table>"
HOSTILE_MARKUP = [
    "<script>bad()</script>",
    "<ScRiPt src=/bad></sCrIpT>",
    "<body onload=bad() background=/bad>",
    "<meta http-equiv=refresh content='0;url=/bad'><base href=/bad><link rel=preload href=/bad>",
    "<style>@import '/bad'</style><p style='background:url(/bad)'></p>",
    "<img src=/bad onerror=bad()><image src=/bad><picture><source srcset=/bad></picture>",
    "<a href=javascript:bad() ping=/bad></a>",
    "<iframe srcdoc='<script>bad()</script>'></iframe><object data=/bad></object><embed src=/bad>",
    "<form action=/bad><input type=hidden value=bad><button formaction=/bad></button></form>",
    "<svg onload=bad()><use href=/bad /><script>bad()</script></svg>",
    "<video poster=/bad><track src=/bad></video><bgsound src=/bad>",
    "<details open ontoggle=bad()></details><marquee onstart=bad()></marquee>",
    "<new-element src=/bad></new-element><portal src=/bad></portal>",
    "<blockquote cite=/bad id=marked class=marked></blockquote>",
    "<!--[if IE]><script>bad()</script><![endif]--><template><img src=/bad></template>",
    "<math><mtext><mglyph><style><img src=/bad></style></mglyph></mtext></math>",
    "<noscript><p title='</noscript><img src=/bad>'></p></noscript>",
]


def body_of(text, media_type="text/html", marked=""):
    return LexborHTMLParser(sanitize.as_html(text, media_type, marked)).body


@pytest.mark.parametrize("markup", HOSTILE_MARKUP)
def test_nothing_that_could_run_or_load_is_left(markup):
    body = body_of(f"<html>{markup}{TABLE}")
    assert "bad" not in body.html
    nodes = body.css("body *")
    assert {node.tag for node in nodes} <= {"table", "tbody", "tr", "td", "p", "blockquote"}
    assert [node.attributes for node in nodes if node.attributes] == []
    assert [cell.text() for cell in body.css("td")] == ["葱", "2.50"]


def test_text_and_table_layout_are_kept():
    body = body_of(
        "<html><head><title>Tab</title></head><h1>Prices</h1><form><table>"
        "<tr><th colspan=2 width=9><font color=red>Leek</font> <a href=/x>&lt;b&gt;</a></table>"
    )
    assert body.inner_html == (
        '<h1>Prices</h1><table><tbody><tr><th colspan="2">Leek &lt;b&gt;</th></tr></tbody></table>'
    )


def test_innermost_matching_rows_are_marked_and_the_first_is_the_anchor():
    rows = "<tr><td>蒜<tr><td>大葱<tr><td>小葱"
    body = body_of(f"<table><tr><td><table>{rows}</table></table>", marked="葱")
    assert [row.text() for row in body.css(".marked")] == ["大葱", "小葱"]
    assert [row.text() for row in body.css("#marked")] == ["大葱"]


def test_json_sent_as_html_is_shown_as_text():
    text = '{"name": "<img src=x>葱"}'
    body = body_of(text, marked="葱")
    assert body.text() == text
    assert [node.tag for node in body.css("body *")] == ["pre", "mark"]
