"""The fast path gives the same result as the parser, or no result."""

import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from marketday.extract import html_style, html_text
from marketday.extract.formats import html
from marketday.extract.formats.html_fast_path import HtmlFastPath
from marketday.practice import COLUMNS, generate
from marketday.practice.render import PagedQuotes, as_html

HIDING = "script style title textarea xmp iframe noscript noframes noembed select template svg math"
FRAGMENTS = """<!-- --> <!--a--> <!--> <![CDATA[ ]]> <? <! < > " ' = <SCRIPT> </scripts> <plaintext>
<frameset> <table> </table> <tr> <td> </td> <b> </b> <p> </p> <a> <div> </body> 菜 İ"""
DECOYS = ["<table id=t class=c><tr><td>decoy</td></tr></table>", '<span id="n" class=m>0</span>']
AROUND = [
    *(form % name for name in HIDING.split() for form in ("<%s>", "</%s>", "<%s x>")),
    *(f"<{name}>a</{name}>" for name in HIDING.split()),
    *FRAGMENTS.split(),
    *['<a title="', "<a title='", "<a title=", '">', '<a title=">" ', "<!DOCTYPE html>", " t n "],
    *['<a href="/t/n?c=m">', "<TABLE ID=T CLASS='x C'></TABLE>", "<i id = 'N'>1</i>", *DECOYS],
]
USUAL = ["fig", "1.5", " ", "\r\n", "\r", "菜", "&nbsp;", "&amp;lt;", ">", "<b>", "</b>", "</span>"]
UNUSUAL = [
    *["<br>", "<p>", "&", "&amp", "&#65;", "&copy;", "\0", "\x1f", "\x0c", "\u3000", "<"],
    *["<!--</td>-->", "</td>", "<td>", "</td><td>", "</tr>", "</TD>", "</table>", "<table>"],
    *["<a href='>'>", '<a href="</td><td>">', "<font\tsize=1>", "<script>1</script>"],
    *["<span hidden>", "<b class=x>", "<b CLASS='y X'>", '<a style="DISPLAY:None">', "<sup>1"],
]
ATTRIBUTES = [
    ' class="a b"',
    " nowrap",
    " colspan=2",
    " ROWSPAN='2'",
    ' title="</td>"',
    "/",
    " x=1/",
]


def page(rng):
    def some(usual, rare, most=3):
        pieces = (rare if rng.random() < 0.02 else usual for _ in range(rng.randint(0, most)))
        return "".join(map(rng.choice, pieces))

    def element(tag, content):
        return (
            f"<{tag}{some([''], ATTRIBUTES)}>{content}</{tag}>{some([' ', ''], UNUSUAL + USUAL, 1)}"
        )

    def row():
        tags = rng.choices(["td", "th"], k=rng.randint(0, 3))
        return element("tr", "".join(element(tag, some(USUAL, UNUSUAL)) for tag in tags))

    rows = "".join(row() + some(["", "<tbody>", "</thead>"], UNUSUAL, 1) for _ in range(3))
    names = rng.choice(["id=t class=c", "class='x c' id=\"t\"", "id=u id=t data-class=c", "id=T"])
    tag = rng.choice(["span", "div", "b", "p", "td"])
    parts = [
        f"<table {names}>{rows}</table>",
        f"<{tag} id=n class='m'>{some(USUAL, UNUSUAL)}</{tag}>",
    ]
    rng.shuffle(parts)
    parts[0] = rng.choice(["", "<style>td .x { display: none }</style>"]) + parts[0]
    return "".join(some(AROUND, DECOYS) + part for part in [*parts, "</html>"])


@pytest.mark.slow
@pytest.mark.parametrize("seed, codec", [(0, "utf-8"), (1, "utf-8"), (2, "gb18030")])
def test_fast_path_finds_what_the_parser_finds(seed, codec):
    rng, tables, values = random.Random(seed), 0, 0
    for text in (page(rng) for _ in range(500)):
        fast_path, parsed = (
            HtmlFastPath(text.encode(codec, "replace"), codec),
            LexborHTMLParser(text),
        )
        html_style.apply_rules(parsed)
        for selector in ("table", "#t", "table#t", "table.c", "div.c"):
            if rows := fast_path.table(selector):
                tables += 1
                assert [rows] == [html.lines(node) for node in parsed.css(selector)], text
        for selector in ("#n", "span#n", ".m", "b"):
            if (value := fast_path.text(selector)) is not None:
                values += 1
                assert [value] == [html_text.text(node) for node in parsed.css(selector)], text
    assert min(tables, values) > 30


def test_ordinary_page_needs_no_parser():
    listing = PagedQuotes(quotes := generate(days=2), range(len(quotes)), 20)
    options = {"columns": COLUMNS, "table_id": "prices", "declares_total": True}
    fast_path = HtmlFastPath(as_html(listing.page(2), encoding="utf-8", **options).body, "utf-8")
    assert (len(fast_path.table("table#prices")), fast_path.text("#total")) == (21, "共 66 条记录")
