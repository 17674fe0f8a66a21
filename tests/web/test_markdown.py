import pytest
from selectolax.lexbor import LexborHTMLParser

from marketday.web.markdown import render_markdown


def render(markdown):
    return str(render_markdown(markdown, "Title", lambda path: f"{path}?lang=zh")).strip()


@pytest.mark.parametrize(
    "html",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "<b>bold</b><br/>",
        "<div\nclass=x>",
        "<table",
        "<!-- comment --> <?php ?> <![CDATA[x]]>",
        '<i title="<b>">',
    ],
)
def test_raw_html_stays_text(html):
    (paragraph,) = LexborHTMLParser(render(html)).css("body *")
    assert (paragraph.tag, paragraph.text()) == ("p", html)


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("<div>\n**a**", "<p>&lt;div&gt;\n<strong>a</strong></p>"),
        ("`<b>` \\<b\\>", "<p><code>&lt;b&gt;</code> &lt;b&gt;</p>"),
        ("```\n<b>\n```", "<pre><code>&lt;b&gt;\n</code></pre>"),
        ("<https://a.example>", '<p><a href="https://a.example">https://a.example</a></p>'),
        ("[a](</b c>)", '<p><a href="/b%20c">a</a></p>'),
        ("~~a~~ 3~5元, 6~8元", "<p><del>a</del> 3~5元, 6~8元</p>"),
        ("# Title\n\n# Other", "<h1>Other</h1>"),
        ("# Other", "<h1>Other</h1>"),
        ("[a](/articles/b.html#c)", '<p><a href="/articles/b.html?lang=zh#c">a</a></p>'),
        ("", ""),
    ],
)
def test_markdown_is_rendered(markdown, html):
    assert render(markdown) == html


def test_image_becomes_a_link():
    assert render("![<b>chart](/a.png) ![](/b.png)") == (
        '<p><a href="/a.png">&lt;b&gt;chart</a> <a href="/b.png">/b.png</a></p>'
    )


@pytest.mark.parametrize(
    "markdown",
    ["[a](javascript:alert(1))", "![a](JaVaScRiPt:alert(1))", "[a](data:text/html,x)"],
)
def test_link_that_could_run_loses_its_url(markdown):
    assert render(markdown) == "<p><a>a</a></p>"


def test_table_scrolls_and_is_aligned_without_inline_styles():
    tree = LexborHTMLParser(render("| a | b |\n|---|--:|\n| <b> | 2 |"))
    assert [(cell.text(), cell.attributes) for cell in tree.css(".scroll > table td")] == [
        ("<b>", {}),
        ("2", {"class": "align-right"}),
    ]
