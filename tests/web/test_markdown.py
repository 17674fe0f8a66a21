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
        "<?php ?> <![CDATA[x]]>",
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
        (
            "<!-- a -->\n# Title\n\nb<!-- c --> `<!-- d -->`",
            "<p>b <code>&lt;!-- d --&gt;</code></p>",
        ),
        ("[a](/articles/b.html#c)", '<p><a href="/articles/b.html?lang=zh#h.c">a</a></p>'),
        ("", ""),
    ],
)
def test_markdown_is_rendered(markdown, html):
    assert render(markdown) == html


@pytest.mark.parametrize(
    ("written", "href"),
    [
        ("[a](/movers?over=week)", "/prices/movers?over=week"),
        ("![a](/a.png)", "/prices/a.png"),
        ("[a](/articles/b.html?lang=en#c)", "/prices/articles/b.html?lang=en#h.c"),
        ("[a](//a.example/b)", "//a.example/b"),
        ("[a](https://a.example/b)", "https://a.example/b"),
        ("[a](#c)", "#h.c"),
    ],
)
def test_only_a_path_of_the_dashboard_gets_the_root_path(written, href):
    assert f'href="{href}"' in render_markdown(written, "Title", str, "/prices")


def test_footnote_is_no_part_of_a_headings_id():
    assert '<h2 id="h.with-note">' in render("## With *note*[^1]\n\n[^1]: a")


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


def attributes(tree, selector, name):
    return [node.attributes[name] for node in tree.css(selector)]


def test_headings_get_distinct_ids_that_the_page_does_not_use():
    headings = ["Title", "Main", "价格 走势（上）", "Main", "Main 1", "`q`", "!"]
    tree = LexborHTMLParser(render("\n\n".join(f"# {heading}" for heading in headings)))
    ids = ["h.main", "h.价格-走势上", "h.main-1", "h.main-1-1", "h.q", "h."]
    assert attributes(tree, "h1", "id") == ids
    assert attributes(tree, "h1 > a", "href") == [f"#{id}" for id in ids]


@pytest.mark.parametrize(
    ("written", "href"),
    [
        ("#价格-走势", "#h.价格-走势"),
        ("#%E8%91%B1", "#h.葱"),
        ("#Main", "#h.main"),
        ("#h.main", "#h.main"),
        ("#title", "#main"),
        ("b.html#c", "b.html?lang=zh#h.c"),
        ("/articles/b.html?lang=en#c", "/articles/b.html?lang=en#h.c"),
        ("/product?product=a#quotes", "/product?product=a#quotes"),
        ("https://a.example/#c", "https://a.example/#c"),
    ],
)
def test_link_to_a_heading_leads_to_its_id(written, href):
    assert attributes(LexborHTMLParser(render(f"# Title\n\n[a]({written})")), "a", "href") == [href]


def test_footnotes_are_listed_at_the_end_in_the_order_of_reference():
    markdown = '[^main]: Two.\n\n[^x]: Unused.\n\na[^注"] b[^Main] c[^注"]\n\n[^注"]: One.\n\nEnd.'
    tree = LexborHTMLParser(render(markdown))
    assert [node.text() for node in tree.css("body > p")] == ["a1 b2 c1", "End."]
    assert attributes(tree, "sup a", "href") == ["#fn.1", "#fn.2", "#fn.1"]
    assert [(note.id, note.text().strip()[:4]) for note in tree.css(".footnotes > li")] == [
        ("fn.1", "One."),
        ("fn.2", "Two."),
    ]
    assert attributes(tree, ".back", "href") == [f"#{a.id}" for a in tree.css("sup a[id]")]


def test_task_list_has_boxes_that_cannot_be_changed():
    boxes = LexborHTMLParser(render('- [x] a\n- [ ] b <input type="text">')).css("input")
    assert [sorted(box.attributes) for box in boxes] == [
        ["checked", "disabled", "type"],
        ["disabled", "type"],
    ]
