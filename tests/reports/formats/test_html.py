from selectolax.lexbor import LexborHTMLParser

from marketday.reports.document import BarChart
from marketday.reports.formats import render
from tests.support.report_documents import document_of, full_report, line_chart


def opened(document):
    return LexborHTMLParser(render(document, "html"))


def test_the_page_needs_nothing_else_and_has_no_comment_box():
    page = opened(full_report("zh"))
    assert not page.css("script, link, [src], [href]")
    assert "url(" not in page.html
    assert page.css_first("meta[http-equiv]").attrs["content"].startswith("default-src 'none';")
    assert page.css_first("html").attrs["lang"] == "zh-CN"
    assert "Write the reasons" not in page.html


def test_a_line_breaks_at_a_gap_and_a_lone_point_is_a_dot():
    plot = opened(document_of(line_chart(4, 6, *[None] * 17, 5))).css_first(".plot")
    assert plot.css_first("path").attrs["d"] == "M2.5,100.0 7.5,-0.0M97.5,50.0"
    assert [(dot.attrs["cx"], dot.attrs["cy"]) for dot in plot.css("circle")] == [
        ("97.5%", "50.0%")
    ]
    assert plot.css_first("svg").attrs["aria-label"] == (
        "Line chart from 2023-11-05 to 2024-03-17. Latest values: This year 5.00."
    )


def test_bars_start_at_zero_and_have_the_printed_sign():
    page = opened(document_of(BarChart("Movers", ("a", "b", "c"), (0.3, -0.00016, -0.1))))
    assert [
        (bar.attrs["class"], bar.css_first("rect").attrs["width"], bar.text(strip=True))
        for bar in page.css(".bars svg")
    ] == [("rise", "75.0%", "+30.0%"), ("", "0.04%", "0.0%"), ("fall", "25.0%", "-10.0%")]
