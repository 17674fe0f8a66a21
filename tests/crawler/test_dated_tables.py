from datetime import date

import pytest

from marketday.crawler.dated_tables import names_day


@pytest.mark.parametrize(
    ("path", "is_named"),
    [
        ("/t20250603_17.html", True),
        ("/2025/6/3/", True),
        ("/?d=03%2F06%2F2025", True),
        ("/?y=2025&m=06&d=03", True),
        ("/2025/06/17.html", False),
        ("/report/120250603", False),
    ],
)
def test_url_names_a_day(path, is_named):
    assert names_day(f"http://127.0.0.1{path}", date(2025, 6, 3)) == is_named
