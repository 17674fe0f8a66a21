import pytest

from marketday.reports.document import Column, Table
from marketday.reports.formats.charts import price_ticks
from marketday.reports.formats.layout import fitted_widths, line_count
from marketday.reports.formats.text import Labels
from tests.support.report_documents import line_chart

TABLE = Table("T", (Column("0"), Column("00 00 00 00 00 00", "count")), (("000 " * 5, 123),))


@pytest.mark.parametrize(
    ("total", "widths"),
    [(50, [25.9, 24.1]), (34.5, [20, 14.5]), (20, [14.8, 5.2]), (5.1, [2.5, 2.6])],
)
def test_titles_wrap_before_text_does(total, widths):
    assert fitted_widths(TABLE, total) == pytest.approx(widths, abs=0.1)


@pytest.mark.parametrize(
    ("text", "lines"), [("", 1), ("000000 000000 000000", 3), ("0" * 25, 3), ("价格" * 6, 3)]
)
def test_lines_break_between_words_or_chinese_characters(text, lines):
    assert line_count(text, 10) == lines


def test_chinese_sections_are_numbered_past_ten():
    words = Labels("zh")
    assert [words.heading("") for _ in range(21)][8::2] == [
        "九、",
        "十一、",
        "十三、",
        "十五、",
        "十七、",
        "十九、",
        "二十一、",
    ]


def test_a_tiny_change_does_not_fill_the_chart():
    ticks = price_ticks(line_chart(99.8, 100))
    assert (ticks[0][1], ticks[-1][1]) == ("97", "103")
