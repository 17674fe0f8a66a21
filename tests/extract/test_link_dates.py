from datetime import date

import pytest

from marketday.extract.link_dates import link_dates
from marketday.extract.link_list import Link


@pytest.mark.parametrize(
    ("text", "row", "path", "day", "is_named"),
    [
        ("12月31日蔬菜价格", "2025-01-02", "/a/1", "2024-12-31", True),
        ("12月31日蔬菜价格 2025-01-02", "", "/a/1", "2024-12-31", True),
        ("31 December 2025-01-02", "", "/a/1", "2024-12-31", True),
        ("31 December", "", "/202501/a.html", "2024-12-31", True),
        ("31 de diciembre", "", "/2023/a.pdf", "2023-12-31", True),
        ("Prices of 30 Dec 2024", "2025-01-02", "/2025-01-03.pdf", "2024-12-30", True),
        ("November 2024", "2024-12-15", "/a/1", "2024-11-01", True),
        ("Daily prices, December 2024", "2024-12-15", "/a/1", "2024-12-15", False),
        ("Download", "14/12/2024 16/12/2024", "/a/1", "2024-12-14", False),
        ("Download", "2024-12-16", "/prices-2024-12-14.pdf", "2024-12-14", False),
        ("Download", "2024-12-16", "/2024/12/20/a.pdf", "2024-12-16", False),
        ("Download", "", "/uploads/2024/12/a.pdf", None, False),
        ("31 December", "", "/a/1", None, False),
        ("蔬菜价格(12.28)", "2024-12-29", "/a/1", "2024-12-28", True),
        ("Prices 31/12", "2025-01-02", "/a/1", "2024-12-31", True),
        ("Prices (1.1 MB)", "2025-01-02", "/a/1", "2025-01-02", False),
        ("Download", "2024-12-27", "/f/25-12.pdf", "2024-12-25", False),
        ("14", "mars 2025 |", "/a/1", "2025-03-14", True),
        ("4", "2025年3月 | 3 5", "/a/1", "2025-03-04", True),
        ("31", "April 2025 |", "/a/1", None, False),
        ("가격동향('24.12.9.)", "2024.12.10", "/a/1", "2024-12-09", True),
        ("가격동향(241209)", "2024.12.10", "/a/1", "2024-12-09", True),
        ("市況（R6.12.10）", "2024.12.11", "/a/1", "2024-12-10", True),
        ("Bulletin 1209", "2024-12-10", "/a/1", "2024-12-10", False),
        ("20 May", "2023 |", "/uploads/2024/06/a.pdf", "2023-05-20", True),
        ("20 May", "2023 | 15/06/2024", "/a/1", "2023-05-20", True),
        ("28 February", "2023 |", "/uploads/2024/03/a.pdf", "2024-02-28", True),
        ("2 January", "2023 | 2024-01-03", "/a/1", "2024-01-02", True),
        ("31 December", "2025 | 2025-01-02", "/a/1", "2024-12-31", True),
        ("10", "Prices 2024 | December 11 12 13", "/a/1", "2024-12-10", True),
        ("05/06/2024", "", "/a/1", None, False),
    ],
)
def test_date_of_a_link(text, row, path, day, is_named):
    found = link_dates(Link(f"http://site.example{path}", text, row), None, None)
    assert (found.first, found.is_named) == (day and date.fromisoformat(day), is_named)


@pytest.mark.parametrize(("format", "day"), [("%d%m%y", date(2024, 6, 5)), ("", None)])
def test_format_for_urls(format, day):
    link = Link("http://site.example/2023-01-01/cot050624.pdf", "PDF")
    assert link_dates(link, None, format).first == day
